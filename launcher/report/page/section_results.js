// The results of every thread count and configuration.
import { embeddedChart } from "./chart_frame.js";
import { barChart, lineChart, seriesColor, threadAxis } from "./charts.js";
import { button, note, sideBySide, tag } from "./dom.js";
import {
	asCount,
	asFactor,
	asInterval,
	asNumber,
	asShare,
	asText,
	counted,
	isNumber,
	quantityName,
	resultFormat,
	swept,
	sweptTitle,
	threadCount,
	threadPhrase,
	withUnit,
} from "./format.js";
import { setState } from "./state.js";
import { table } from "./table.js";

/** @returns {import("./table.js").Column<Point>} */
export const threadsColumn = () => ({
	title: sweptTitle(),
	cell: (point) => point.thread_cnt !== null && threadCount(point),
});

/** @param {Result} result */
const betterWay = ({ measure }) => `${measure?.lower_is_better ? "lower" : "higher"} is better`;

/** @param {Result} result @returns {import("./chart_frame.js").Axis} */
const resultAxis = (result) => ({
	title: `${quantityName(result.unit)} (${betterWay(result)})`,
	format: resultFormat(result.unit),
});

/** @param {Result[]} shown @param {string} title @param {string[]} keys Those of the value and its interval's ends. @param {(value: Figure) => string} format */
function plottedFigures(shown, title, [value, low, high], format) {
	return table(
		shown.flatMap(({ config, bench_results: points }) => points.map((point) => ({ ...point, name: config.name }))),
		[
			{ title: "Configuration", kind: "words", cell: ({ name }) => name },
			threadsColumn(),
			{ title, cell: ({ summary }) => format(summary?.[value]) },
			{ title: "95% interval", cell: ({ summary }) => asInterval(summary?.[low], summary?.[high], format) },
		],
	);
}

/** @param {ChartGroup} charts @param {Result[]} shown @param {Result} result */
function scalingCharts(charts, shown, result) {
	const hasIntervals = shown.some((other) => other.bench_results.some((point) => isNumber(point.summary?.low)));
	const bars = hasIntervals ? " Bars are 95% intervals." : "";
	const baselines = new Set(shown.map(({ scaling }) => scaling?.baseline).filter(isNumber));
	const baseline = baselines.size === 1 ? counted([...baselines][0], swept.noun) : "each one's lowest count";
	const assumption = result.scaling?.assumes_same_work ? ", assuming the same total work" : "";
	return sideBySide(
		charts.result &&
			embeddedChart(charts.result, `The median result; ${betterWay(result)}.${bars}`, "result", () =>
				plottedFigures(shown, "Median", ["median", "low", "high"], resultFormat(result.unit)),
			),
		charts.speedup &&
			embeddedChart(charts.speedup, `Speed-up over ${baseline}${assumption}.`, "speed-up", () =>
				plottedFigures(shown, "Speed-up", ["speedup", "speedup_low", "speedup_high"], asFactor),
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

/** The names of the figures that were captured from the output. @param {Point[]} points */
const capturedNames = (points) => [...new Set(points.flatMap((point) => Object.keys(point.captured ?? {})))];

/** Each captured figure, such as a 99th percentile, against the result. @param {Result[]} shown @param {Result} result */
function capturedCharts(shown, result) {
	const chart = (/** @type {string} */ name) => {
		const series = shown.map(({ config, bench_results: points }, index) => ({
			label: config.name,
			color: seriesColor(index),
			data: points.flatMap((point) => {
				const [x, y] = [point.summary?.median, point.captured?.[name]];
				return isNumber(x) && isNumber(y) ? [{ x, y, label: String(point.thread_cnt ?? "") }] : [];
			}),
		}));
		const caption = `The mean of ${name} against the median result. Each point has its number of ${swept.noun}s.`;
		return lineChart(caption, series, resultAxis(result), { title: name, format: asNumber });
	};
	return sideBySide(capturedNames(result.bench_results).map(chart));
}

/** @param {Result} result */
function pointTable({ bench_results: points, unit }) {
	const format = resultFormat(unit);
	const scales = points.length > 1;
	return table(points, [
		threadsColumn(),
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
		...capturedNames(points).map((name) => ({
			title: name,
			cell: (/** @type {Point} */ point) => asNumber(point.captured?.[name]),
		})),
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
				`The universal scalability law fits within ${asShare(usl.error)}, and peaks near ${asCount(usl.peak_threads)} ${swept.noun}s.`,
			),
	];
}

/** @param {PageData} data @param {Result} result */
export function resultsSection({ results = [], charts: groups = [] }, result) {
	const points = result.bench_results;
	if (results.length === 1 && points.length === 1 && points[0].runs?.length === 1) return null;
	const [group] = groups.filter(({ members }) => members.some((index) => results[index] === result));
	const shown = group.members.map((index) => results[index]);
	const sweeps = (threadAxis(shown.flatMap((other) => other.bench_results)).ticks?.length ?? 0) > 1;
	const charts = sweeps ? scalingCharts(group, shown, result) : shown.length > 1 && configurationBars(shown, result);
	return [
		charts,
		sweeps && capturedCharts(shown, result),
		results.length > 1 && tag("h3", {}, result.config.name),
		pointTable(result),
		resultNotes(result),
	];
}

/** @param {Result[]} results @param {Result} chosen */
export function configurationsSection(results, chosen) {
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
			: button(result.config.name, () => setState({ config: result.config.name }));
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
