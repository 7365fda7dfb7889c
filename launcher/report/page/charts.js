// Line charts, bar charts and heat maps, as SVG. The result and the speed-up against threads are drawn by report/chart.c.
import {
	CHART_WIDTH,
	chartFigure,
	chartSvg,
	chartText,
	horizontalAxis,
	inColor,
	scaleOf,
	shape,
	stroked,
	textWidth,
	ticksOf,
	verticalAxis,
} from "./chart_frame.js";
import { isNumber, sweptTitle } from "./format.js";
import { table } from "./table.js";

/**
 * @typedef {{ x: number, y: number, label?: string }} Datum
 * @typedef {object} ChartSeries
 * @property {string} label
 * @property {Datum[]} data
 * @property {string} color The name of a theme colour.
 * @property {"guide" | "dots" | "curve"} [style] A dashed line, no line, or no dots.
 *
 * @typedef {import("./chart_frame.js").Axis} ChartAxis
 * @typedef {import("./chart_frame.js").Scale} ChartScale
 * @typedef {import("./chart_frame.js").PlotArea} ChartArea
 */

const SERIES_COLORS = 8;
/** Markers and dashes keep the series apart in grey. */
const MARKERS = [
	"m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
	"m-3.2-3.2h6.4v6.4h-6.4z",
	"m0-4.5l4.3 7.5h-8.6z",
	"m0-4.6l4.6 4.6l-4.6 4.6l-4.6-4.6z",
];
const DASHES = ["none", "7 2", "2 2"];

/** @param {number} index */
export const seriesColor = (index) => `series-${index % SERIES_COLORS}`;

/** @param {ChartSeries} series @param {number} index @param {string} path */
function seriesLine({ style }, index, path) {
	if (style === "guide") return stroked(path, { "stroke-dasharray": "5 4" });
	const dashes = DASHES[index % DASHES.length];
	return (
		style !== "dots" &&
		stroked(path, { "stroke-width": 1.8, "stroke-dasharray": dashes, "stroke-linejoin": "round" })
	);
}

/** @param {ChartSeries} series @param {number} index @param {string} at @param {string} [tooltip] */
function seriesMarker({ style }, index, at, tooltip) {
	const d = `M${at}${MARKERS[index % MARKERS.length]}`;
	return style !== "guide" && style !== "curve" && shape("path", { d }, tooltip && shape("title", {}, tooltip));
}

/** @param {ChartSeries} series @param {number} index @param {ChartScale} x @param {ChartScale} y */
function drawSeries(series, index, x, y) {
	const at = (/** @type {number} */ across, /** @type {number} */ up) =>
		`${x.place(across).toFixed(1)} ${y.place(Math.max(up, y.ticks[0])).toFixed(1)}`;
	const details = series.data.map((datum) => [
		seriesMarker(
			series,
			index,
			at(datum.x, datum.y),
			`${series.label}: ${y.format(datum.y)} at ${x.format(datum.x)}`,
		),
		datum.label && chartText(x.place(datum.x) - 6, y.place(datum.y) - 6, datum.label, "end"),
	]);
	const path = `M${series.data.map((datum) => at(datum.x, datum.y)).join("L")}`;
	return inColor(series.color, seriesLine(series, index, path), details);
}

/** @param {ChartScale} x @param {ChartArea} area */
function drawMarks(x, { top, bottom }) {
	const marks = x.marks?.map(({ at, label }, index) => [
		stroked(`M${x.place(at)} ${top}V${bottom}`, { "stroke-dasharray": "2 3" }),
		chartText(x.place(at) - 4, top + 12 + 14 * index, label, "end"),
	]);
	return marks && inColor("muted", marks);
}

/** @param {ChartSeries[]} series @param {ChartAxis} x @param {ChartAxis} y */
function seriesTable(series, x, y) {
	return table(
		series.flatMap(({ label, data }) => data.map((datum) => ({ ...datum, label }))),
		[
			{ title: "Series", kind: "words", cell: (datum) => datum.label },
			{ title: x.title, cell: (datum) => x.format(datum.x) },
			{ title: y.title, cell: (datum) => y.format(datum.y) },
		],
	);
}

/**
 * @param {string} caption @param {ChartSeries[]} allSeries @param {ChartAxis} xAxis @param {ChartAxis} yAxis
 * @param {{ width?: number, height?: number, left?: number, overlay?: (x: ChartScale, area: ChartArea) => Content }} options
 */
export function lineChart(caption, allSeries, xAxis, yAxis, { width = CHART_WIDTH, height = 230, left, overlay } = {}) {
	const series = allSeries.filter(({ data }) => data.length);
	if (series.every(({ style }) => style === "guide")) return null;
	const data = series.flatMap((one) => one.data);
	const fromZero = series.some(({ style }) => style !== "dots");
	const heights = [...data.map((datum) => datum.y), ...(fromZero ? [0] : [])];
	const yTicks = ticksOf(yAxis, heights);
	left ??= 28 + Math.max(...yTicks.map((tick) => textWidth(yAxis.format(tick))));
	const area = { left, right: width - 12, top: 10, bottom: 10 + height };
	const xTicks = ticksOf(
		xAxis,
		data.map((datum) => datum.x),
	);
	const x = scaleOf(xAxis, xTicks, area.left + 10, area.right - 12);
	const y = scaleOf(yAxis, yTicks, area.bottom, area.top);
	const drawing = [
		verticalAxis(y, area),
		horizontalAxis(x, area),
		drawMarks(x, area),
		series.map((one, index) => drawSeries(one, index, x, y)),
		overlay?.(x, area),
	];
	/** @type {[string, Content][]} */
	const entries = series.map((one, index) => [
		one.label,
		inColor(one.color, seriesLine(one, index, "M-12 0h24"), seriesMarker(one, index, "0 0")),
	]);
	const svg = chartSvg(caption, width, area, drawing, entries.length > 1 ? entries : []);
	return chartFigure(svg, yAxis.title, () => seriesTable(series, x, y));
}

/** @typedef {{ label: string, color: string, data: Figure[] }} BarPart */

/** Negative parts are stacked to the left of zero. @param {BarPart[]} parts @param {number} row */
function stackParts(parts, row) {
	const ends = [0, 0];
	return parts.map((part) => {
		const value = part.data[row] ?? 0;
		const side = Number(value > 0);
		return { part, row, value, from: ends[side], to: (ends[side] += value) };
	});
}

/** Horizontal bars, each stacked from parts. @param {string} caption @param {string[]} labels @param {BarPart[]} allParts @param {ChartAxis} axis */
export function barChart(caption, labels, allParts, axis) {
	const parts = allParts.filter(({ data }) => data.some(isNumber));
	if (!parts.length) return null;
	const pitch = Math.max(16, Math.min(32, 400 / labels.length));
	const names = labels.map((label) => (label.length > 28 ? `${label.slice(0, 10)}…${label.slice(-17)}` : label));
	const left = 10 + Math.max(...names.map(textWidth));
	const area = { left, right: CHART_WIDTH - 26, top: 4, bottom: 4 + pitch * labels.length };
	const pieces = labels.flatMap((_, row) => stackParts(parts, row));
	const x = scaleOf(axis, ticksOf(axis, [0, ...pieces.map(({ to }) => to)]), area.left, area.right);
	const middle = (/** @type {number} */ row) => area.top + pitch * (row + 0.5);
	const bars = pieces.map(({ part, row, value, from, to }) => {
		const d = `M${x.place(from)} ${middle(row) - 0.35 * pitch}H${x.place(to)}v${0.7 * pitch}H${x.place(from)}z`;
		const tooltip = shape("title", {}, `${part.label}: ${axis.format(value)}`);
		return value !== 0 && inColor(part.color, shape("path", { d }, tooltip));
	});
	const rowNames = inColor(
		"text",
		names.map((name, row) => chartText(left - 6, middle(row) + 4, name, "end")),
	);
	/** @type {[string, Content][]} */
	const entries = parts.map(({ label, color }) => [label, inColor(color, shape("path", { d: "M2-5h10v10h-10z" }))]);
	const drawing = [horizontalAxis(x, area), bars, rowNames];
	/** @type {import("./table.js").Column<number>[]} */
	const columns = parts.map(({ label, data }) => ({ title: label, cell: (row) => axis.format(data[row]) }));
	return chartFigure(chartSvg(caption, CHART_WIDTH, area, drawing, parts.length > 1 ? entries : []), axis.title, () =>
		table([...labels.keys()], [{ title: "", kind: "words", cell: (row) => labels[row] }, ...columns]),
	);
}

/**
 * A square of cells, each shaded by the root of its value, so that small ones show too.
 * @param {string} caption @param {string[]} labels Of the rows, and of the columns. @param {number[][]} values
 * @param {{ rows: string, columns: string, format: (value: Figure) => string }} axes @param {() => Content} figures
 */
export function heatMap(caption, labels, values, { rows, columns, format }, figures) {
	const area = { left: 48, right: CHART_WIDTH - 12, top: 10, bottom: 240 };
	const [width, height] = [area.right - area.left, area.bottom - area.top].map((length) => length / labels.length);
	/** @param {string} title @param {number} start @param {number} pitch @param {number} room That a label needs. */
	const scale = (title, start, pitch, room) => ({
		title,
		format: (/** @type {Figure} */ index) => labels[Number(index)],
		ticks: [...labels.keys()].filter((index) => index % Math.ceil(room / pitch) === 0),
		place: (/** @type {number} */ index) => start + (index + 0.5) * pitch,
	});
	const [x, y] = [scale(columns, area.left, width, 26), scale(rows, area.top, height, 14)];
	const most = Math.max(...values.flat());
	const cell = (/** @type {number} */ value, /** @type {number} */ row, /** @type {number} */ column) => {
		const box = {
			x: x.place(column) - width / 2,
			y: y.place(row) - height / 2,
			width: width - 1,
			height: height - 1,
		};
		const text = format(value);
		return [
			inColor("panel", shape("rect", box)),
			inColor(
				"series-0",
				shape("rect", { ...box, opacity: 0.6 * Math.sqrt(value / most) }, shape("title", {}, text)),
			),
			value > 0 && textWidth(text) < width && inColor("text", chartText(x.place(column), y.place(row) + 4, text)),
		];
	};
	const cells = values.map((line, row) => line.map((value, column) => cell(value, row, column)));
	const drawing = [verticalAxis(y, area), horizontalAxis(x, area), cells];
	return chartFigure(chartSvg(caption, CHART_WIDTH, area, drawing, []), rows, figures);
}

/** @param {Point[]} points @returns {ChartAxis} */
export function threadAxis(points) {
	const ticks = [...new Set(points.map((point) => point.thread_cnt).filter(isNumber))].sort((a, b) => a - b);
	return { title: sweptTitle(), format: String, ticks };
}

/**
 * Points that were measured on different hardware are never joined by a line.
 * @param {string} label
 * @param {string} color
 * @param {Point[]} points
 * @param {(point: Point) => Figure} figure
 * @returns {ChartSeries[]}
 */
export function seriesByThreads(label, color, points, figure) {
	return [...new Set(points.map((point) => point.hardware))].map((hardware) => ({
		label: hardware ? `${label} (${hardware})` : label,
		color,
		data: points.flatMap((point) => {
			const y = figure(point);
			return point.hardware === hardware && point.thread_cnt && isNumber(y) ? [{ x: point.thread_cnt, y }] : [];
		}),
	}));
}
