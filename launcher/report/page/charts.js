// The page's look for Chart.js, with error bars and marked positions.
import { tag, themeColor } from "./dom.js";
import { isNumber } from "./format.js";

/**
 * @typedef {{ x: number, y: number, low?: Figure, high?: Figure }} Datum
 * @typedef {object} Series
 * @property {string} label
 * @property {Datum[]} data
 * @property {string} color The name of a theme colour.
 * @property {"guide" | "dots" | "curve"} [style] A dashed line, no line, or no dots.
 *
 * @typedef {object} Axis
 * @property {string} title
 * @property {(value: Figure) => string} format
 * @property {number[]} [ticks] Ascending.
 * @property {boolean} [log]
 * @property {{ at: number, label: string }[]} [marks]
 */

export const SERIES_COLORS = 8;
const POINT_STYLES = ["circle", "rect", "triangle", "rectRot"];

/** @param {number} index */
export const seriesColor = (index) => `series-${index % SERIES_COLORS}`;

/** Chart.js asks for the colour at every update, so a new theme needs no new chart. @param {string} name */
const themed = (name) => () => themeColor(name);

export function recolorCharts() {
	const { Chart } = window;
	if (!Chart) return;
	Chart.defaults.color = themeColor("muted");
	for (const chart of Object.values(Chart.instances)) chart.update();
}

/** @param {import("chart.js").Chart} chart */
function drawErrorBars(chart) {
	const { ctx: pen, scales } = chart;
	chart.data.datasets.forEach((dataset, index) => {
		if (!chart.isDatasetVisible(index)) return;
		pen.strokeStyle = String(chart.getDatasetMeta(index).data[0].options.borderColor);
		pen.lineWidth = 1;
		pen.beginPath();
		for (const { x, low, high } of /** @type {Datum[]} */ (dataset.data)) {
			if (!isNumber(low) || !isNumber(high) || low === high) continue;
			const middle = scales.x.getPixelForValue(x);
			const ends = [low, high].map((y) => Math.min(scales.y.getPixelForValue(y), chart.chartArea.bottom));
			pen.moveTo(middle, ends[0]);
			pen.lineTo(middle, ends[1]);
			for (const end of ends) {
				pen.moveTo(middle - 4, end);
				pen.lineTo(middle + 4, end);
			}
		}
		pen.stroke();
	});
}

/** @param {import("chart.js").Chart} chart @param {Axis} axis */
function drawMarks({ ctx: pen, scales, chartArea }, axis) {
	pen.save();
	pen.strokeStyle = pen.fillStyle = themeColor("muted");
	pen.setLineDash([2, 3]);
	pen.textAlign = "right";
	axis.marks?.forEach((mark, index) => {
		const x = scales.x.getPixelForValue(mark.at);
		pen.beginPath();
		pen.moveTo(x, chartArea.top);
		pen.lineTo(x, chartArea.bottom);
		pen.stroke();
		pen.fillText(mark.label, x - 4, chartArea.top + 12 + 14 * index);
	});
	pen.restore();
}

/** @param {Axis} axis */
function scaleOptions(axis) {
	const { ticks } = axis;
	const margin = ticks && !axis.log ? (ticks[ticks.length - 1] - ticks[0]) / 25 : 0;
	return {
		type: axis.log ? "logarithmic" : "linear",
		title: { display: true, text: axis.title, color: themed("muted") },
		grid: { color: themed("rule"), borderColor: themed("muted"), tickLength: 5 },
		ticks: {
			color: themed("muted"),
			callback: axis.format,
			maxRotation: 0,
			autoSkipPadding: 14,
			maxTicksLimit: ticks ? 17 : 7,
			padding: 5,
		},
		...(ticks && {
			min: ticks[0] - margin,
			max: ticks[ticks.length - 1] + margin,
			afterBuildTicks: (/** @type {import("chart.js").Scale} */ scale) => {
				scale.ticks = ticks.map((value) => ({ value }));
			},
		}),
	};
}

/**
 * @param {string} caption
 * @param {"scatter" | "bar"} type
 * @param {{ labels?: string[], datasets: object[] }} data
 * @param {{ scales: object, indexAxis?: string }} options
 * @param {(item: import("chart.js").TooltipItem<"scatter">) => string} describe
 * @param {(chart: import("chart.js").Chart) => void} [decorate]
 */
function chartFigure(caption, type, data, options, describe, decorate) {
	const { Chart } = window;
	if (!Chart) return null;
	for (const chart of Object.values(Chart.instances))
		if (chart.attached && !chart.canvas.isConnected) chart.destroy();
	Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;

	const canvas = tag("canvas", { role: "img", "aria-label": caption });
	const height = data.labels ? Math.min(125 + 34 * data.labels.length, 520) : 300;
	const frame = tag("div", { class: "chart", style: `height:${height}px` }, canvas);
	const plugins = {
		legend: {
			position: "bottom",
			display: type === "scatter" || data.datasets.length > 1,
			labels: { usePointStyle: true, boxWidth: 6, boxHeight: 8, padding: 12 },
		},
		tooltip: { callbacks: { label: describe } },
	};
	const configuration = {
		type,
		data,
		// The ratio keeps a chart that is saved as an image sharp in print.
		options: {
			...options,
			plugins,
			animation: false,
			maintainAspectRatio: false,
			devicePixelRatio: Math.max(2, devicePixelRatio),
		},
		plugins: [{ id: "decorations", afterDatasetsDraw: decorate }],
	};
	new Chart(canvas, /** @type {import("chart.js").ChartConfiguration} */ (/** @type {unknown} */ (configuration)));
	return tag("figure", {}, frame, tag("figcaption", {}, caption));
}

/** @param {string} caption @param {Series[]} allSeries @param {Axis} x @param {Axis} y */
export function lineChart(caption, allSeries, x, y) {
	const series = allSeries.filter(({ data }) => data.length);
	if (series.every(({ style }) => style === "guide")) return null;
	const datasets = series.map(({ label, data, color, style }, index) => ({
		label,
		data,
		borderColor: themed(color),
		backgroundColor: themed(color),
		showLine: style !== "dots",
		borderWidth: style === "guide" ? 1 : 2,
		borderDash: style === "guide" ? [5, 4] : [],
		pointStyle: style === "guide" || style === "curve" ? "line" : POINT_STYLES[index % POINT_STYLES.length],
		pointRadius: style === "guide" || style === "curve" ? 0 : style === "dots" ? 4.5 : 3.5,
		pointHitRadius: 8,
		clip: style === "guide" ? 0 : 8,
	}));
	const highs = series.flatMap(({ data }) => data.map((datum) => datum.high).filter(isNumber));
	const fromZero = !y.log && series.some(({ style }) => style !== "dots");
	const scales = {
		x: scaleOptions(x),
		y: { ...scaleOptions(y), beginAtZero: fromZero, suggestedMax: highs.length ? Math.max(...highs) : undefined },
	};
	return chartFigure(
		caption,
		"scatter",
		{ datasets },
		{ scales },
		(item) => `${item.dataset.label}: ${y.format(item.parsed.y)} at ${x.format(item.parsed.x)}`,
		(chart) => {
			drawErrorBars(chart);
			drawMarks(chart, x);
		},
	);
}

/**
 * Horizontal bars, each stacked from parts.
 * @param {string} caption
 * @param {string[]} labels
 * @param {{ label: string, color: string, data: Figure[] }[]} allParts
 * @param {Axis} axis
 */
export function barChart(caption, labels, allParts, axis) {
	const parts = allParts.filter(({ data }) => data.some(isNumber));
	if (!parts.length) return null;
	const datasets = parts.map(({ label, color, data }) => ({
		label,
		data,
		backgroundColor: themed(color),
		pointStyle: "rect",
		maxBarThickness: 24,
	}));
	const scales = {
		x: { ...scaleOptions(axis), stacked: true },
		y: { stacked: true, ticks: { color: themed("muted") }, grid: { display: false, borderColor: themed("muted") } },
	};
	return chartFigure(
		caption,
		"bar",
		{ labels, datasets },
		{ scales, indexAxis: "y" },
		(item) => `${item.dataset.label}: ${axis.format(item.parsed.x)}`,
	);
}

/** @param {Point[]} points @returns {Axis} */
export function threadAxis(points) {
	const ticks = [...new Set(points.map((point) => point.thread_cnt).filter(isNumber))].sort((a, b) => a - b);
	return { title: "Threads", format: String, ticks };
}

/**
 * Points that were measured on different hardware are never joined by a line.
 * @param {string} label
 * @param {string} color
 * @param {Point[]} points
 * @param {(point: Point) => Figure[]} figures The value, then the ends of its interval.
 * @returns {Series[]}
 */
export function seriesByThreads(label, color, points, figures) {
	return [...new Set(points.map((point) => point.hardware))].map((hardware) => ({
		label: hardware ? `${label} (${hardware})` : label,
		color,
		data: points.flatMap((point) => {
			const [y, low, high] = figures(point);
			return point.hardware === hardware && point.thread_cnt && isNumber(y)
				? [{ x: point.thread_cnt, y, low, high }]
				: [];
		}),
	}));
}
