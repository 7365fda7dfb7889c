// What `characterize` found.
import { barChart, heatMap, lineChart, seriesColor } from "./charts.js";
import { note, sideBySide, tag } from "./dom.js";
import { asBytes, asCapacity, asCount, asNumber, asPercent, isNumber } from "./format.js";
import { metricCell, metricRow } from "./metrics.js";
import { chosenPoint } from "./state.js";
import { figuresByThreads, table } from "./table.js";

const MOST_MATRIX_THREADS = 32;

const CHARACTER_PATHS = [
	"bytes_read",
	"bytes_written",
	"dram_bytes_read",
	"dram_bytes_written",
	"footprint_bytes",
	"shared_footprint_bytes",
	"communication.bytes",
	"communication.falsely_shared_lines",
	"flops",
	"arithmetic_intensity",
	"spatial_locality",
	"branch_entropy.global",
	"branch_entropy.local",
	"misprediction_rate.global",
	"misprediction_rate.local",
	"ilp",
	"ilp_at_least",
];

/** @param {Characterization} found @param {string} key */
const isEstimate = (found, key) => found.sampling?.estimates.includes(key);

/** @param {Point[]} points */
function characterTable(points) {
	const windows = points[0].characterization?.ilp_windows ?? [];
	/** @type {import("./metrics.js").MetricRow[]} */
	const limited = windows.map(({ window }, index) => [
		`parallelism within ${window} instructions`,
		({ characterization: found }) => {
			const text = asNumber(found?.ilp_windows?.[index]?.ilp);
			return found && text && isEstimate(found, "ilp_windows") ? `≈${text}` : text;
		},
	]);
	return figuresByThreads("In the window", points, [
		["instructions", (point) => metricCell(point, "characterization.instructions", asCount)],
		...CHARACTER_PATHS.map((path) => metricRow(`characterization.${path}`)),
		...limited,
	]);
}

/** @param {Characterization} found */
function mixChart({ mix, instructions }) {
	if (!mix || !instructions) return null;
	const parts = ["scalar", "vector"].map((label, index) => ({
		label,
		color: seriesColor(index),
		data: Object.values(mix).map((counts) => (counts?.[label] ?? 0) / instructions),
	}));
	const kinds = Object.keys(mix).map((kind) => kind.replace("_", " "));
	return barChart("The instruction mix.", kinds, parts, { title: "Share of instructions", format: asPercent });
}

/** Powers of `base` from at most `low` to at least `high`. @param {number} base @param {number} low @param {number} high */
function powersAround(base, low, high) {
	const exponent = (/** @type {number} */ value) => Math.log2(value) / Math.log2(base);
	const first = Math.floor(exponent(low));
	return Array.from({ length: Math.ceil(exponent(high)) - first + 1 }, (_, index) => base ** (first + index));
}

/** @param {Characterization} found */
function missRatioChart(found) {
	const data = found.miss_ratio_curve?.map((step) => ({ x: step.bytes, y: step.miss_ratio }));
	if (!data?.length) return null;
	const marks = (found.caches ?? []).map(({ level, bytes }) => ({
		at: bytes,
		label: `L${level}`,
	}));
	const caches = marks.map(({ at, label }) => `${label} ${asCapacity(at)}`).join(", ");
	const sizes = [...data.map(({ x }) => x), ...marks.map(({ at }) => at)];
	return lineChart(
		`${isEstimate(found, "miss_ratio_curve") ? "Estimated miss" : "Miss"} ratio of a fully associative LRU cache.${caches && ` This machine's caches are marked: ${caches}.`}`,
		[{ label: "miss ratio", color: seriesColor(0), style: "curve", data }],
		{
			title: "Cache size",
			format: asCapacity,
			log: true,
			marks,
			ticks: powersAround(16, Math.min(...sizes), Math.max(...sizes)),
		},
		{ title: "Miss ratio", format: asPercent },
	);
}

/** A characterization has no native time, so the program is a place on the roof, not a point below it. @param {Characterization} found */
function rooflineChart({ peak, dram_arithmetic_intensity: intensity }) {
	const { bandwidth, flops } = peak ?? {};
	if (!intensity || !bandwidth) return null;
	const ridge = flops ? flops / bandwidth : intensity;
	const ticks = powersAround(10, Math.min(intensity, ridge) / 4, Math.max(intensity, ridge) * 4);
	const onRoof = (/** @type {number} */ x) => ({ x, y: Math.min(x * bandwidth, flops ?? Infinity) });
	const roof = [ticks[0], ridge, ticks[ticks.length - 1]].map(onRoof);
	const limit = !flops ? "memory alone allows" : intensity < ridge ? "memory allows" : "arithmetic allows";
	return lineChart(
		`The roofline: at ${asNumber(intensity)} flops per DRAM byte, ${limit} at most ${asNumber(onRoof(intensity).y)} flop/s.`,
		[
			{ label: "this machine's roof", color: "muted", style: "curve", data: roof },
			{ label: "the program's bound", color: seriesColor(1), style: "dots", data: [onRoof(intensity)] },
		],
		{ title: "Flops per DRAM byte", format: asNumber, log: true, ticks },
		{ title: "Flop/s", format: asNumber, log: true, ticks: powersAround(10, roof[0].y, roof[2].y * 1.2) },
	);
}

/** @param {Characterization} found */
function trafficMatrix({ communication, threads = [] }) {
	const flows = [...(communication?.matrix ?? [])].sort((a, b) => b.bytes - a.bytes);
	if (!flows.length) return null;
	const involved = [...new Set(flows.flatMap(({ from, to }) => [from, to]))];
	const shown = involved.slice(0, MOST_MATRIX_THREADS).sort((a, b) => a - b);
	const bytesOf = new Map(flows.map(({ from, to, bytes }) => [`${from} ${to}`, bytes]));
	const name = (/** @type {number} */ index) => `${index}: ${threads[index]?.name} ${threads[index]?.tid}`;
	const part = involved.length > shown.length ? ` The busiest ${shown.length} of ${involved.length} threads.` : "";
	return heatMap(
		`Bytes that one thread wrote and another read; the most is ${asBytes(flows[0].bytes)}.${part}`,
		shown.map(String),
		shown.map((from) => shown.map((to) => bytesOf.get(`${from} ${to}`) ?? 0)),
		{ rows: "Writing thread", columns: "Reading thread", format: asBytes },
		() =>
			table(flows, [
				{ title: "Writer", kind: "words", cell: ({ from }) => name(from) },
				{ title: "Reader", kind: "words", cell: ({ to }) => name(to) },
				{ title: "Bytes", cell: ({ bytes }) => asBytes(bytes) },
			]),
	);
}

/** @param {Characterization} found */
function sharingTables({ communication }) {
	const calls = [
		...Object.entries(communication?.openmp ?? {}).map(([name, count]) => ({
			name,
			figures: /** @type {Figures} */ ({ calls: count }),
		})),
		...Object.entries(communication?.mpi ?? {}).map(([name, figures]) => ({ name, figures })),
	];
	return [
		table(communication?.false_sharing ?? [], [
			{
				title: "False sharing between",
				kind: "code",
				cell: ({ functions, sources }) =>
					functions.map((name, index) => tag("div", {}, name, tag("small", {}, sources[index]))),
			},
			{ title: "Data", kind: "code", cell: ({ fields }) => (fields ?? []).join(", ") },
			{ title: "Cache lines", cell: ({ lines }) => asCount(lines) },
			{ title: "Transfers", cell: ({ transfers }) => asCount(transfers) },
		]),
		table(calls, [
			{ title: "OpenMP and MPI", kind: "words", cell: ({ name }) => name },
			{ title: "Calls", cell: ({ figures }) => asCount(figures.calls) },
			{ title: "Sent", cell: ({ figures }) => asBytes(figures.bytes_sent) },
			{ title: "Received", cell: ({ figures }) => asBytes(figures.bytes_received) },
		]),
	];
}

/** @param {Point} point */
function characterCharts({ characterization: found, unavailable }) {
	const noRoofline = found?.flops === 0 ? "the program did no floating-point arithmetic" : unavailable?.roofline;
	return (
		found && [
			sideBySide(mixChart(found), missRatioChart(found), rooflineChart(found), trafficMatrix(found)),
			noRoofline && note(`No roofline: ${noRoofline}.`),
		]
	);
}

/** @param {Result} result */
export function characterSection(result) {
	const points = result.bench_results.filter((point) => isNumber(point.characterization?.instructions));
	if (!points.length) return null;
	const sampled = points.some((point) => point.characterization?.sampling);
	const point = chosenPoint(result);
	return [
		characterCharts(point),
		characterTable(points),
		sampled &&
			note("From a sample of the instructions, ≈ marks an estimate and ≥ a lower bound; --exact takes them all."),
		point.characterization && sharingTables(point.characterization),
	];
}
