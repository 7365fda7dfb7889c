// Time, bandwidth, counters and regions.
import { barChart, lineChart, seriesByThreads, seriesColor, threadAxis } from "./charts.js";
import { note, sideBySide, tag } from "./dom.js";
import {
	asByteRate,
	asCount,
	asNumber,
	asSeconds,
	asShare,
	counterFormat,
	isNumber,
	swept,
	threadPhrase,
	withUnit,
} from "./format.js";
import { growthTable } from "./function_tables.js";
import { anyEstimate, metricCell, metricColumn, metricLabels, metricRow, pathsIn } from "./metrics.js";
import { threadsColumn } from "./section_results.js";
import { chosenPoint } from "./state.js";
import { figuresByThreads, table } from "./table.js";

/** The keys are also the names of their colours. @type {[key: "cpu" | "blocked" | "runnable", label: string][]} */
export const THREAD_STATES = [
	["cpu", "on a CPU"],
	["blocked", "blocked"],
	["runnable", "waiting for a CPU"],
];
const LOSS_CAUSES = [
	["serial", "serial, uneven", "serial"],
	["blocking", "blocking", "blocked"],
	["cpu_wait", "CPU wait", "runnable"],
	["cpu_cost", "CPU cost", "cost"],
];
/** These have sections of their own, which give the reason when they are empty. */
const EXPLAINED_ELSEWHERE = ["bandwidth", "roofline"];

/** @param {Point[]} points */
function threadTimeChart(points) {
	const parts = THREAD_STATES.map(([key, label]) => ({
		label,
		color: key,
		data: points.map((point) => point.time?.[key]),
	}));
	const idle = points.some((point) => point.time?.idle) ? ", without threads that idled throughout" : "";
	const labels = points.map((point) => threadPhrase(point) || "All threads");
	return barChart(`Thread time in a run's window${idle}.`, labels, parts, {
		title: "Thread time",
		format: asSeconds,
	});
}

/** @param {Point[]} points */
function lossChart(points) {
	const parts = LOSS_CAUSES.map(([key, label, color]) => ({
		label: key === "serial" && swept.noun === "client" ? "server idle" : label,
		color,
		data: points.map((point) => point.scaling?.causes?.[key]),
	}));
	const achieved = { label: "achieved", color: "cpu", data: points.map((point) => point.summary?.speedup) };
	const gains = parts.some(({ data }) => data.some((loss) => Number(loss) < -0.005))
		? " What lies below zero was gained."
		: "";
	const caption = `The ideal speed-up, split into what was achieved and what was lost.${gains}`;
	return barChart(caption, points.map(threadPhrase), [achieved, ...parts], {
		title: "Speed-up",
		format: (value) => `${asNumber(value)}×`,
	});
}

/** @param {Result} result */
function growthOfPoint(result) {
	const point = chosenPoint(result);
	const baseline = threadPhrase({ thread_cnt: result.scaling?.baseline ?? 1 });
	const grown = growthTable(point.scaling?.functions, baseline, threadPhrase(point));
	return (
		grown && [
			tag("h3", {}, "Functions whose cost grew"),
			grown,
			note("CPU time per unit of work, where it grew by more than sampling noise."),
		]
	);
}

/** @param {Result} result */
export function timeSection(result) {
	const points = result.bench_results.filter((point) => isNumber(point.time?.cpu));
	if (!points.length) return null;
	const explained = points.some((point) => point.scaling?.causes);
	const figures = table(points, [
		threadsColumn(),
		{ ...metricColumn("window.seconds"), title: "Window" },
		metricColumn("time.cpu"),
		{ ...metricColumn("time.blocked"), title: "Blocked" },
		metricColumn("time.runnable"),
		{ title: "Idle", cell: (point) => asSeconds(point.time?.idle || null) },
		{
			title: "Lost of the ideal",
			cell: ({ scaling, summary }) => asShare((scaling?.lost ?? NaN) / (summary?.ideal ?? NaN)),
		},
	]);
	return [
		sideBySide(threadTimeChart(points), explained && lossChart(points)),
		figures,
		estimateNote(anyEstimate(points, pathsIn("time"))),
		growthOfPoint(result),
	];
}

/** @param {Point[]} points */
function bandwidthChart(points) {
	const axis = { title: "Memory bandwidth", format: asByteRate };
	if (points.length === 1) {
		const { read, write } = points[0].bandwidth ?? {};
		const peak = points[0].peak_bandwidth;
		const parts = [
			{ label: "read", color: seriesColor(0), data: [read] },
			{ label: "write", color: seriesColor(1), data: [write] },
			{ label: "peak", color: "muted", data: [null, peak] },
		];
		return (
			isNumber(peak) &&
			barChart("Bandwidth in the window, and the machine's peak.", ["Window", "Peak"], parts, axis)
		);
	}
	const series = ["total", "read", "write"].flatMap((key, index) =>
		seriesByThreads(key, seriesColor(index), points, (point) => point.bandwidth?.[key]),
	);
	const peaks = seriesByThreads("peak", "muted", points, (point) => point.peak_bandwidth);
	return lineChart(
		"Bandwidth in the window.",
		[...series, ...peaks.map((peak) => ({ ...peak, style: /** @type {const} */ ("guide") }))],
		threadAxis(points),
		axis,
	);
}

/** @param {Result} result */
export function bandwidthSection(result) {
	const points = result.bench_results.filter((point) => point.bandwidth);
	if (!points.length) {
		const reason = result.bench_results.at(-1)?.unavailable?.bandwidth;
		return reason && note(`Not measured: ${reason}.`);
	}
	const figures = table(points, [
		threadsColumn(),
		...["total", "read", "write"].map((key) => metricColumn(`bandwidth.${key}`)),
		{ title: "Peak", cell: (point) => asByteRate(point.peak_bandwidth) },
		metricColumn("bandwidth.peak.share"),
		{ title: "When idle", cell: ({ bandwidth }) => asByteRate(bandwidth?.idle?.total) },
		{
			title: "Source",
			kind: "words",
			cell: (point) =>
				point.bandwidth?.source &&
				`${point.bandwidth.source}${anyEstimate([point], pathsIn("bandwidth")) ? " (an estimate)" : ""}`,
		},
		{ title: "Scope", kind: "words", cell: ({ bandwidth }) => bandwidth?.scope },
	]);
	const biases = new Set(points.map((point) => point.bandwidth?.bias));
	return [sideBySide(bandwidthChart(points)), figures, [...biases].map((bias) => bias && note(bias))];
}

/** @param {Region} region @param {string} name */
const regionCount = ({ perf, coverage }, name) =>
	isNumber(perf?.[name]) ? `${(coverage?.[name] ?? 1) < 1 ? "≈" : ""}${counterFormat(name)(perf[name])}` : "";

/** @param {{ perf?: Figures }[]} holders */
const counterNames = (holders) => [...new Set(holders.flatMap(({ perf }) => Object.keys(perf ?? {})))];

/** @param {boolean} any */
const estimateNote = (any) => any && note("≈ marks an estimate, scaled up from a part of the window.");

/** @param {Point[]} points */
function unmeasuredNotes(points) {
	/** @type {Map<string, Set<string>>} */
	const namesByReason = new Map();
	for (const [name, reason] of points.flatMap((point) => Object.entries(point.unmeasured ?? {}))) {
		if (!EXPLAINED_ELSEWHERE.includes(name))
			namesByReason.set(reason, (namesByReason.get(reason) ?? new Set()).add(name));
	}
	return [...namesByReason].map(([reason, names]) => note(`Not measured (${[...names].join(", ")}): ${reason}.`));
}

/** @param {Result} result */
export function countersSection({ bench_results: points }) {
	const names = counterNames(points);
	const label = (/** @type {string} */ name) =>
		points[0].event_labels?.[name] ? `${name} (${points[0].event_labels[name]})` : name;
	/** @param {string} group @returns {import("./metrics.js").MetricRow[]} */
	const countRows = (group) =>
		names.map((name) => [label(name), (point) => metricCell(point, `${group}.${name}`, counterFormat(name))]);
	const transfers = pathsIn("io").filter((path) => points.some(({ metrics }) => metrics[path]?.[0]));
	const perRun = figuresByThreads("Per run", points, [
		...countRows("perf"),
		...[...pathsIn("derived"), "peak_memory", ...transfers].map((path) => metricRow(path)),
		["windows", (point) => metricCell(point, "window.count", asCount)],
		...pathsIn("window.latency").map((path) => metricRow(path, "window length, ")),
	]);
	const perOperation = figuresByThreads("Per operation", points, countRows("derived.per_operation"));
	return (
		perRun && [
			points.length > 3 ? [perRun, perOperation] : sideBySide(perRun, perOperation),
			estimateNote(anyEstimate(points, [...names.map((name) => `perf.${name}`), ...transfers])),
			unmeasuredNotes(points),
		]
	);
}

/** A table for each group of metrics that no other section shows. @param {Result} result */
export function genericSection({ bench_results: points }) {
	const paths = Object.keys(metricLabels).filter(
		(path) => metricLabels[path].generic_table && !/^(heap|captured)\./.test(path),
	);
	const tables = [...new Set(paths.map((path) => metricLabels[path].generic_table ?? ""))].map((title) =>
		figuresByThreads(
			title,
			points,
			paths.filter((path) => metricLabels[path].generic_table === title).map((path) => metricRow(path)),
		),
	);
	return tables.some(Boolean) && [tables, estimateNote(anyEstimate(points, paths))];
}

/** @param {Point} point */
export function regionsSection(point) {
	const regions = Object.entries(point.regions ?? {});
	if (!regions.length) return null;
	const counts = regions.map(([, region]) => region);
	/** @param {string} title @param {(region: Region) => Figure} figure @param {(value: Figure, region: Region) => string} format */
	const column = (title, figure, format) =>
		/** @type {import("./table.js").Column<[string, Region]>} */ ({
			title,
			cell: ([, region]) => format(figure(region), region),
			sortBy: ([, region]) => figure(region) ?? -1,
		});
	/** @type {import("./table.js").Column<[string, Region]>[]} */
	const columns = [
		{ title: "Region", kind: "words", cell: ([name]) => name, sortBy: ([name]) => name },
		column("Calls", (region) => region.calls, asCount),
		column("Time", (region) => region.seconds, asSeconds),
		column("Median call", (region) => region.latency?.median, asSeconds),
		column("p99", (region) => region.latency?.p99, asSeconds),
		...counterNames(counts).map((name) =>
			column(
				name,
				(region) => region.perf?.[name],
				(_, region) => regionCount(region, name),
			),
		),
	];
	const estimated = counts.some(({ coverage }) => Object.values(coverage ?? {}).some((share) => Number(share) < 1));
	return [table(regions, columns, { order: { title: "Time", ascending: false } }), estimateNote(estimated)];
}

/** @param {Point} point @param {string | undefined} unit */
export function ranksSection({ ranks }, unit) {
	const asWait = (/** @type {Figure} */ seconds, estimated = false) =>
		isNumber(seconds) ? `${estimated ? "≈" : ""}${asSeconds(seconds)}` : "";
	return table(ranks ?? [], [
		{ title: "Rank", cell: (rank) => asCount(rank.rank), sortBy: (rank) => rank.rank ?? 0 },
		{ title: "Host", kind: "words", cell: (rank) => rank.hostname },
		{ title: "Result", cell: (rank) => withUnit(rank.result, unit), sortBy: (rank) => rank.result ?? 0 },
		{ title: "Window", cell: (rank) => asSeconds(rank.seconds), sortBy: (rank) => rank.seconds ?? 0 },
		{ title: "On a CPU", cell: (rank) => asSeconds(rank.cpu), sortBy: (rank) => rank.cpu ?? 0 },
		{ title: "Blocked", cell: (rank) => asWait(rank.blocked, rank.estimated) },
		{ title: "Waiting for a CPU", cell: (rank) => asWait(rank.runnable, rank.estimated) },
	]);
}
