// Time, bandwidth, counters and regions.
import { barChart, lineChart, seriesByThreads, seriesColor, threadAxis } from "./charts.js";
import { note, oneAtATime, sideBySide, tag } from "./dom.js";
import {
	asByteRate,
	asBytes,
	asCount,
	asFactor,
	asNumber,
	asSeconds,
	asShare,
	counted,
	counterFormat,
	isNumber,
	threadCount,
	threadPhrase,
	withUnit,
} from "./format.js";
import { growthTable } from "./function_tables.js";
import { THREADS_COLUMN } from "./section_results.js";
import { figuresByThreads, table } from "./table.js";

/** The keys are also the names of their colours. @type {[key: string, label: string][]} */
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
/** Their reasons are given where the figure would have been. */
const EXPLAINED_ELSEWHERE = ["result", "speedup", "interval", "scaling", "bandwidth", "roofline"];

/** @param {Point[]} points */
function threadTimeChart(points) {
	const spent = (/** @type {Point} */ { time }, /** @type {string} */ key) =>
		isNumber(time?.[key]) ? time[key] - (key === "blocked" ? (time.idle ?? 0) : 0) : null;
	const parts = THREAD_STATES.map(([key, label]) => ({
		label,
		color: key,
		data: points.map((point) => spent(point, key)),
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
		label,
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
function growthByThreads({ bench_results: points, scaling }) {
	const grown = points.filter((point) => point.scaling?.functions?.length);
	const build = (/** @type {Point} */ point) =>
		growthTable(point.scaling?.functions, counted(scaling?.baseline ?? 1, "thread"), threadPhrase(point));
	return (
		grown.length > 0 && [
			tag("h3", {}, "Functions whose cost grew"),
			oneAtATime("Threads", grown, threadCount, build),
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
		THREADS_COLUMN,
		{ title: "Window", cell: (point) => asSeconds(point.window?.seconds) },
		{ title: "On a CPU", cell: (point) => asSeconds(point.time?.cpu) },
		{ title: "Blocked", cell: (point) => asSeconds(point.time?.blocked) },
		{ title: "Of it idle", cell: (point) => asSeconds(point.time?.idle || null) },
		{ title: "Waiting for a CPU", cell: (point) => asSeconds(point.time?.runnable) },
		{ title: "Speed-up lost", cell: ({ scaling }) => asFactor(scaling?.lost) },
	]);
	return [sideBySide(threadTimeChart(points), explained && lossChart(points)), figures, growthByThreads(result)];
}

/** The best of the machine's measured rates, as far as they compare with what was counted. @param {Point} point */
function peakBandwidth({ bandwidth }) {
	const { read, write, triad } = bandwidth?.peak ?? {};
	return isNumber(bandwidth?.total) && read ? Math.max(read, write ?? 0, triad ?? 0) : read;
}

/** @param {Point[]} points */
function bandwidthChart(points) {
	const axis = { title: "Memory bandwidth", format: asByteRate };
	if (points.length === 1) {
		const { read, write } = points[0].bandwidth ?? {};
		const peak = peakBandwidth(points[0]);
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
		seriesByThreads(key, seriesColor(index), points, (point) => [point.bandwidth?.[key]]),
	);
	const peaks = seriesByThreads("peak", "muted", points, (point) => [peakBandwidth(point)]);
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
		THREADS_COLUMN,
		{ title: "Total", cell: ({ bandwidth }) => asByteRate(bandwidth?.total) },
		{ title: "Read", cell: ({ bandwidth }) => asByteRate(bandwidth?.read) },
		{ title: "Write", cell: ({ bandwidth }) => asByteRate(bandwidth?.write) },
		{ title: "Peak", cell: (point) => asByteRate(peakBandwidth(point)) },
		{ title: "Of the peak", cell: ({ bandwidth }) => asShare(bandwidth?.peak?.share) },
		{ title: "When idle", cell: ({ bandwidth }) => asByteRate(bandwidth?.idle?.total) },
		{
			title: "Source",
			kind: "words",
			cell: ({ bandwidth }) =>
				bandwidth?.source && `${bandwidth.source}${bandwidth.estimated ? " (an estimate)" : ""}`,
		},
		{ title: "Scope", kind: "words", cell: ({ bandwidth }) => bandwidth?.scope },
	]);
	const biases = new Set(points.map((point) => point.bandwidth?.bias));
	return [sideBySide(bandwidthChart(points)), figures, [...biases].map((bias) => bias && note(bias))];
}

/** An estimate is marked. @param {{ perf?: Figures, coverage?: Figures }} counts @param {string} name */
function counterCell({ perf, coverage }, name, value = perf?.[name]) {
	return isNumber(value) ? `${(coverage?.[name] ?? 1) < 1 ? "≈" : ""}${counterFormat(name)(value)}` : "";
}

/** @param {{ perf?: Figures }[]} holders */
const counterNames = (holders) => [...new Set(holders.flatMap(({ perf }) => Object.keys(perf ?? {})))];

/** @param {{ coverage?: Figures }[]} holders */
function estimateNote(holders) {
	const any = holders.some(({ coverage }) => Object.values(coverage ?? {}).some((share) => Number(share) < 1));
	return any && note("≈ marks an estimate, scaled up from a part of the window.");
}

/** @param {Point[]} points */
function unmeasuredNotes(points) {
	/** @type {Map<string, Set<string>>} */
	const namesByReason = new Map();
	for (const [name, reason] of points.flatMap((point) => Object.entries(point.unavailable ?? {}))) {
		if (!EXPLAINED_ELSEWHERE.includes(name))
			namesByReason.set(reason, (namesByReason.get(reason) ?? new Set()).add(name));
	}
	return [...namesByReason].map(([reason, names]) => note(`Not measured, ${[...names].join(", ")}: ${reason}.`));
}

/** One window for each thread is the run's length again, and no distribution. @param {Point} point */
const windowLatency = ({ window, thread_cnt: threads }) =>
	Number(window?.count) > (threads ?? 1) ? window?.latency : null;

/** @param {Result} result @param {PageData["derived"]} derived */
export function countersSection({ bench_results: points }, derived = []) {
	const names = counterNames(points);
	const label = (/** @type {string} */ name) =>
		points[0].event_labels?.[name] ? `${name} (${points[0].event_labels[name]})` : name;
	/** @typedef {Parameters<typeof figuresByThreads>[2][number]} FigureRow */
	const perRun = figuresByThreads("Per run", points, [
		...names.map((name) => /** @type {FigureRow} */ ([label(name), (point) => counterCell(point, name)])),
		...derived.map(
			({ key, title, share }) =>
				/** @type {FigureRow} */ ([title, (point) => (share ? asShare : asNumber)(point.derived?.[key])]),
		),
		["peak memory", (point) => asBytes(point.peak_memory)],
		...["disk_read", "disk_written", "file_read", "file_written"].map(
			(key) =>
				/** @type {FigureRow} */ ([
					key.replace("_", " "),
					(point) => asBytes(points.some(({ io }) => io?.[key]) ? point.io?.[key] : null),
				]),
		),
		["windows", (point) => asCount(point.window?.count)],
		...["min", "median", "p99", "max"].map(
			(key) =>
				/** @type {FigureRow} */ ([`window length, ${key}`, (point) => asSeconds(windowLatency(point)?.[key])]),
		),
	]);
	const perOperation = figuresByThreads(
		"Per operation",
		points,
		names.map((name) => [
			label(name),
			(point) => counterCell(point, name, point.derived?.per_operation?.[name] ?? null),
		]),
	);
	return (
		perRun && [
			points.length > 3 ? [perRun, perOperation] : sideBySide(perRun, perOperation),
			estimateNote(points),
			unmeasuredNotes(points),
		]
	);
}

/** @param {Point} point */
function regionTable(point) {
	const regions = Object.entries(point.regions ?? {});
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
				(_, region) => counterCell(region, name),
			),
		),
	];
	return [table(regions, columns, { order: { title: "Time", ascending: false } }), estimateNote(counts)];
}

/** @param {Result} result */
export function regionsSection(result) {
	const points = result.bench_results.filter((point) => Object.keys(point.regions ?? {}).length);
	return oneAtATime("Threads", points, threadCount, regionTable);
}

/** @param {Result} result */
export function ranksSection({ bench_results: points, unit }) {
	return oneAtATime(
		"Threads",
		points.filter((point) => point.ranks?.length),
		threadCount,
		({ ranks }) =>
			table(ranks ?? [], [
				{ title: "Rank", cell: (rank) => asCount(rank.rank), sortBy: (rank) => rank.rank ?? 0 },
				{ title: "Host", kind: "words", cell: (rank) => rank.hostname },
				{ title: "Result", cell: (rank) => withUnit(rank.result, unit), sortBy: (rank) => rank.result ?? 0 },
				{ title: "Window", cell: (rank) => asSeconds(rank.seconds), sortBy: (rank) => rank.seconds ?? 0 },
				{ title: "On a CPU", cell: (rank) => asSeconds(rank.cpu), sortBy: (rank) => rank.cpu ?? 0 },
				{ title: "Blocked", cell: (rank) => asSeconds(rank.blocked) },
				{ title: "Waiting for a CPU", cell: (rank) => asSeconds(rank.runnable) },
			]),
	);
}
