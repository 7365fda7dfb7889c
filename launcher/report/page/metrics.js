// A point's metrics by path. Their titles, units and marks are decided by the program that wrote the page.
import { asByteRate, asBytes, asNumber, asSeconds, asShare } from "./format.js";

/** @type {Labels} */
export const metricLabels = {};

/** @type {Record<string, (value: Figure) => string>} */
const UNIT_FORMATS = { seconds: asSeconds, bytes: asBytes, bytes_per_second: asByteRate, share: asShare };

/** "" if it was not measured. @param {Point} point @param {string} path */
export function metricCell(point, path, format = UNIT_FORMATS[metricLabels[path]?.unit ?? ""] ?? asNumber) {
	const [value, mark = ""] = point.metrics[path] ?? [];
	return mark.replace("~", "≈").replace(">=", "≥") + format(value);
}

/** @typedef {[title: string, cell: (point: Point) => string]} MetricRow */

/** @param {string} path @param {string} [context] Comes before the title. @returns {MetricRow} */
export const metricRow = (path, context = "") => [
	context + (metricLabels[path]?.title ?? ""),
	(point) => metricCell(point, path),
];

/** @param {string} path @returns {import("./table.js").Column<Point>} */
export function metricColumn(path) {
	const [title, cell] = metricRow(path);
	return { title: title.replace(/^./, (first) => first.toUpperCase()), cell };
}

/** The paths of the measured numbers directly in a group. @param {string} group */
export const pathsIn = (group) =>
	Object.keys(metricLabels).filter((path) => path.slice(0, path.lastIndexOf(".")) === group);

/** @param {Point[]} points @param {string[]} paths */
export const anyEstimate = (points, paths) => points.some(({ metrics }) => paths.some((path) => metrics[path]?.[1]));
