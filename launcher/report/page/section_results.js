// What was found, and the results of every thread count and configuration.
import { SERIES_COLORS, barChart, lineChart, seriesByThreads, seriesColor, threadAxis } from "./charts.js";
import { button, note, sideBySide, tag, warningList } from "./dom.js";
import {
	asCount,
	asFactor,
	asInterval,
	asNumber,
	asShare,
	asText,
	counted,
	isNumber,
	resultFormat,
	shortPlace,
	threadCount,
	threadPhrase,
	withUnit,
} from "./format.js";
import { table } from "./table.js";

/** @type {import("./table.js").Column<Point>} */
export const THREADS_COLUMN = { title: "Threads", cell: (point) => point.thread_cnt !== null && threadCount(point) };

/** The finding where there is no scaling to explain. @param {Result} result @param {Point | undefined} point */
function plainFinding(result, point) {
	const { median, low, high, count } = point?.summary ?? {};
	const lines = [`No result: ${point?.unavailable?.result ?? "no run succeeded"}.`];
	if (point && isNumber(median)) {
		const where = point.thread_cnt ? ` on ${threadPhrase(point)}` : "";
		const interval = asInterval(low, high, resultFormat(result.unit));
		const basis =
			result.measure?.kind === "instructions"
				? "counted under Valgrind"
				: count === 1
					? "from one run"
					: `the median of ${counted(count ?? 0, "run")}`;
		lines[0] = `${withUnit(median, result.unit)}${where}, ${basis}${interval && ` (95% interval: ${interval})`}.`;
	}
	const hottest = point?.profile?.hottest_own?.[0] ?? point?.profile?.hottest?.[0];
	if (hottest) {
		const place = shortPlace(hottest.file, hottest.line);
		lines.push(
			`The hottest function is ${hottest.name.slice(0, 200)}${place && ` (${place})`}, with ${asShare(hottest.share)}.`,
		);
	}
	return lines;
}

/** @param {Result} result */
export function findingSection(result) {
	const points = result.bench_results;
	const findings = points.filter((point) => point.scaling?.finding?.length);
	const explained = findings.find((point) => point.thread_cnt === result.scaling?.lead) ?? findings.at(-1);
	const [headline, ...reasons] = explained?.scaling?.finding ?? plainFinding(result, points.at(-1));
	const failed = points.reduce((sum, point) => sum + (point.failed_runs ?? 0), 0);
	const failures = failed ? [`Failed, and left out of the figures: ${counted(failed, "run")}. See Runs, below.`] : [];
	return [
		tag(
			"div",
			{ class: "finding" },
			tag("p", {}, headline),
			reasons.map((line) => tag("p", {}, line)),
		),
		warningList([...failures, ...(result.warnings ?? [])]),
	];
}

/** The configurations that share a chart with this one. @param {Result[]} results @param {Result} result */
function chartCompanions(results, result) {
	const alike = results.filter((other) => other.unit === result.unit);
	const first = alike.indexOf(result) - (alike.indexOf(result) % SERIES_COLORS);
	return alike.slice(first, first + SERIES_COLORS);
}

/** @param {Result} result @returns {import("./charts.js").Axis} */
function resultAxis({ unit, measure }) {
	const title = `${unit === "s" ? "Time" : (unit ?? "Result")} (${measure?.lower_is_better ? "lower" : "higher"} is better)`;
	return { title, format: resultFormat(unit) };
}

/** @param {Result[]} shown @param {Result} result */
function scalingCharts(shown, result) {
	const seriesOf = (/** @type {string[]} */ keys) =>
		shown.flatMap(({ config, bench_results: points }, index) =>
			seriesByThreads(config.name, seriesColor(index), points, (point) =>
				keys.map((key) => point.summary?.[key]),
			),
		);
	const threads = threadAxis(shown.flatMap((other) => other.bench_results));
	const baseline = result.scaling?.baseline ?? 1;
	const ideal = (threads.ticks ?? []).map((x) => ({ x, y: x / baseline }));
	const hasIntervals = shown.some((other) => other.bench_results.some((point) => isNumber(point.summary?.low)));
	const bars = hasIntervals ? " Bars are 95% intervals." : "";
	const assumption = result.scaling?.assumes_same_work ? ", assuming the same total work" : "";
	return sideBySide(
		lineChart(`The median result.${bars}`, seriesOf(["median", "low", "high"]), threads, resultAxis(result)),
		lineChart(
			`Speed-up over ${counted(baseline, "thread")}${assumption}.`,
			[
				...seriesOf(["speedup", "speedup_low", "speedup_high"]),
				{ label: "ideal", color: "muted", style: "guide", data: ideal },
			],
			threads,
			{ title: "Speed-up", format: (value) => `${asNumber(value)}×` },
		),
	);
}

/** @param {Result[]} shown @param {Result} result */
function configurationBars(shown, result) {
	const data = shown.map((other) => other.bench_results[0]?.summary?.median);
	const names = shown.map((other) => other.config.name);
	return barChart(
		"The median result.",
		names,
		[{ label: "median", color: seriesColor(0), data }],
		resultAxis(result),
	);
}

/** @param {Result} result */
function pointTable({ bench_results: points, unit }) {
	const format = resultFormat(unit);
	const scales = points.length > 1;
	return table(points, [
		THREADS_COLUMN,
		{ title: "Median", cell: ({ summary }) => withUnit(summary?.median, unit) },
		{ title: "95% interval", cell: ({ summary }) => asInterval(summary?.low, summary?.high, format) },
		{ title: "Spread", cell: ({ summary }) => summary?.count !== 1 && asShare(summary?.spread) },
		{ title: "Runs", cell: ({ summary }) => asCount(summary?.count) },
		{ title: "Failed", cell: (point) => asCount(point.failed_runs || null) },
		{ title: "Speed-up", cell: ({ summary }) => scales && asFactor(summary?.speedup) },
		{
			title: "Its interval",
			cell: ({ summary: s }) =>
				s?.speedup_low !== s?.speedup_high && asInterval(s?.speedup_low, s?.speedup_high, asFactor),
		},
		{ title: "Efficiency", cell: ({ summary }) => scales && asShare(summary?.efficiency) },
		{ title: "Fairness", cell: (point) => point.fairness?.index?.toFixed(2) },
		{ title: "Hardware", kind: "words", cell: (point) => point.hardware },
	]);
}

/** @param {Result} result */
function resultNotes({ scaling, bench_results: points }) {
	const { amdahl, usl } = scaling ?? {};
	const missing = Object.entries({ interval: "interval", speedup: "speed-up", scaling: "breakdown" }).map(
		([key, what]) => {
			const reason = points.find((point) => point.unavailable?.[key])?.unavailable?.[key];
			return reason && (key === "interval" || points.length > 1) && note(`No ${what}: ${reason}.`);
		},
	);
	return [
		missing,
		amdahl &&
			note(
				`Amdahl's law fits within ${asShare(amdahl.error)}, with a serial share of ${asShare(amdahl.serial)}.`,
			),
		isNumber(usl?.peak_threads) &&
			note(
				`The universal scalability law fits within ${asShare(usl.error)}, and peaks near ${asCount(usl.peak_threads)} threads.`,
			),
	];
}

/** @param {Result[]} results @param {Result} result */
export function resultsSection(results, result) {
	const points = result.bench_results;
	if (results.length === 1 && points.length === 1 && points[0].runs?.length === 1) return null;
	const shown = chartCompanions(results, result);
	const sweeps = (threadAxis(shown.flatMap((other) => other.bench_results)).ticks?.length ?? 0) > 1;
	const charts = sweeps ? scalingCharts(shown, result) : shown.length > 1 && configurationBars(shown, result);
	return [charts, results.length > 1 && tag("h3", {}, result.config.name), pointTable(result), resultNotes(result)];
}

/** @param {Result[]} results @param {Result} chosen @param {(index: number) => void} choose */
export function configurationsSection(results, chosen, choose) {
	if (results.length < 2) return null;
	const counts = new Set(results.flatMap((result) => result.bench_results.map((point) => point.thread_cnt)));
	const keys = new Set(results.flatMap((result) => Object.keys(result.config.params ?? {})));
	const valuesOf = (/** @type {string} */ key) =>
		new Set(results.map((result) => asText(result.config.params?.[key])));
	/** @type {import("./table.js").Column<Result>[]} */
	const parameters = [...keys]
		.filter((key) => valuesOf(key).size > 1)
		.map((key) => ({ title: key, kind: "words", cell: (result) => asText(result.config.params?.[key]) }));
	/** @type {import("./table.js").Column<Result>[]} */
	const medians = [...counts]
		.sort((a, b) => Number(a) - Number(b))
		.map((threads) => {
			const median = (/** @type {Result} */ result) =>
				result.bench_results.find((point) => point.thread_cnt === threads)?.summary?.median;
			const title = threadPhrase({ thread_cnt: threads }) || "Median";
			return {
				title,
				cell: (result) => withUnit(median(result), result.unit),
				sortBy: (result) => median(result) ?? -Infinity,
			};
		});
	const speedup = (/** @type {Result} */ { bench_results: points }) =>
		points.length > 1 ? points.at(-1)?.summary?.speedup : null;
	const name = (/** @type {Result} */ result) =>
		result === chosen
			? tag("strong", {}, result.config.name)
			: button(result.config.name, () => choose(results.indexOf(result)));
	return table(results, [
		{ title: "Configuration", kind: "words", cell: name, sortBy: (result) => result.config.name },
		...parameters,
		...medians,
		{
			title: "Last speed-up",
			cell: (result) => asFactor(speedup(result)),
			sortBy: (result) => speedup(result) ?? -Infinity,
		},
	]);
}
