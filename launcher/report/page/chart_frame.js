// What the charts share: an SVG with its axes and legend, and a figure that offers it as a file.
import { button, fill, tag, themeColor } from "./dom.js";

/**
 * @typedef {object} Axis
 * @property {string} title
 * @property {(value: Figure) => string} format
 * @property {number[]} [ticks] Ascending. Without them, round ones are chosen.
 * @property {boolean} [log]
 * @property {{ at: number, label: string }[]} [marks]
 *
 * @typedef {Axis & { ticks: number[], place: (value: number) => number }} Scale
 * @typedef {{ left: number, right: number, top: number, bottom: number }} PlotArea
 */

export const CHART_WIDTH = 460;
const CHART_FONT_SIZE = 12;

/** An upper estimate: a chart is laid out before it is in the page. @param {string} text */
export const textWidth = (text) => 0.58 * CHART_FONT_SIZE * text.length;

/** @param {string} name @param {Record<string, string | number>} attributes @param {Content[]} content */
export function shape(name, attributes = {}, ...content) {
	const element = document.createElementNS("http://www.w3.org/2000/svg", name);
	for (const [key, value] of Object.entries(attributes))
		element.setAttribute(key, String(typeof value === "number" ? Number(value.toFixed(2)) : value));
	return fill(element, content);
}

/** @param {string} color The name of a theme colour. @param {Content[]} content */
export const inColor = (color, ...content) =>
	shape("g", { "data-color": color, style: `color:var(--${color})`, fill: "currentColor" }, content);

/** @param {string} path @param {Record<string, string | number>} attributes */
export const stroked = (path, attributes = {}) =>
	shape("path", { d: path, fill: "none", stroke: "currentColor", ...attributes });

/** @param {number} x @param {number} y @param {string} text */
export const chartText = (x, y, text, anchor = "middle") => shape("text", { x, y, "text-anchor": anchor }, text);

/** @param {number} low @param {number} high @param {number} most About as many steps, or fewer. */
export function roundTicks(low, high, most = 6) {
	const span = high - low || Math.abs(high) || 1;
	const power = 10 ** Math.floor(Math.log10(span / most));
	const step = power * ([1, 2, 5].find((factor) => span / (factor * power) <= most) ?? 10);
	const first = Math.floor(low / step + 1e-6);
	const steps = Math.max(1, Math.ceil(high / step - 1e-6) - first);
	return Array.from({ length: steps + 1 }, (_, index) => Number(((first + index) * step).toPrecision(12)));
}

/** @param {Axis} axis @param {number[]} values */
export const ticksOf = (axis, values) =>
	axis.ticks ??
	roundTicks(
		values.reduce((a, b) => Math.min(a, b)),
		values.reduce((a, b) => Math.max(a, b)),
	);

/** Puts the first tick at `start`, and the last at `end`. @param {Axis} axis @param {number[]} ticks @param {number} start @param {number} end @returns {Scale} */
export function scaleOf(axis, ticks, start, end) {
	const warp = axis.log ? Math.log : Number;
	const [low, high] = [warp(ticks[0]), warp(ticks[ticks.length - 1])];
	const share = (/** @type {number} */ value) => (high > low ? (warp(value) - low) / (high - low) : 0.5);
	return { ...axis, ticks, place: (value) => start + share(value) * (end - start) };
}

/** A label that would touch its neighbour is left out. @param {Scale} x @param {PlotArea} area */
export function horizontalAxis(x, { left, right, top, bottom }) {
	let taken = -Infinity;
	const labels = x.ticks.map((tick) => {
		const [at, text] = [x.place(tick), x.format(tick)];
		if (at - textWidth(text) / 2 < taken) return null;
		taken = at + textWidth(text) / 2 + 10;
		return chartText(at, bottom + 16, text);
	});
	return [
		inColor("rule", stroked(x.ticks.map((tick) => `M${x.place(tick)} ${top}V${bottom}`).join(""))),
		inColor("muted", stroked(`M${left} ${top}V${bottom}H${right}`), labels),
		inColor("text", chartText((left + right) / 2, bottom + 34, x.title)),
	];
}

/** @param {Scale} y @param {PlotArea} area */
export function verticalAxis(y, { left, right, top, bottom }) {
	const turned = { transform: `translate(12 ${(top + bottom) / 2}) rotate(-90)`, "text-anchor": "middle" };
	return [
		inColor("rule", stroked(y.ticks.map((tick) => `M${left} ${y.place(tick)}H${right}`).join(""))),
		inColor(
			"muted",
			y.ticks.map((tick) => chartText(left - 6, y.place(tick) + 4, y.format(tick), "end")),
		),
		inColor("text", shape("text", turned, y.title)),
	];
}

/**
 * The drawing, with a legend below its horizontal axis.
 * @param {string} caption @param {number} width @param {PlotArea} area @param {Content} drawing
 * @param {[label: string, sample: Content][]} entries Each sample is drawn around the origin.
 */
export function chartSvg(caption, width, area, drawing, entries) {
	let [x, y] = [area.left, area.bottom + (entries.length ? 54 : 32)];
	const keys = entries.map(([label, sample]) => {
		const room = 42 + textWidth(label);
		if (x > area.left && x + room > width) [x, y] = [area.left, y + 18];
		const transform = `translate(${x + 12} ${y})`;
		x += room;
		return shape("g", { transform }, sample, inColor("text", chartText(17, 4, label, "start")));
	});
	const size = { width, height: y + 10, viewBox: `0 0 ${width} ${y + 10}` };
	const font = { "font-family": "Helvetica, Arial, sans-serif", "font-size": CHART_FONT_SIZE };
	return shape("svg", { ...size, ...font, role: "img", "aria-label": caption }, drawing, keys);
}

/** The file has the light theme's colours, as plain attributes that every SVG program reads. @param {Element} svg */
function svgFile(svg) {
	const copy = /** @type {SVGElement} */ (svg.cloneNode(true));
	const { classList } = document.documentElement;
	const wasDark = classList.contains("dark");
	classList.remove("dark");
	for (const group of copy.querySelectorAll("[data-color]")) {
		group.setAttribute("color", themeColor(group.getAttribute("data-color") ?? ""));
		group.removeAttribute("style");
	}
	classList.toggle("dark", wasDark);
	return new XMLSerializer().serializeToString(copy);
}

/**
 * @param {Element} svg @param {string} name Of the file. @param {() => Content} figures Builds the table of what is drawn.
 * @param {() => string} file
 */
export function chartFigure(svg, name, figures, file = () => svgFile(svg)) {
	const listing = tag("div");
	const download = `${name.toLowerCase().replace(/\W+/g, "-").replace(/-$/, "")}.svg`;
	const actions = [
		button("Figures", () => fill(listing, !listing.firstChild && figures())),
		button("Download SVG", () =>
			tag("a", { href: `data:image/svg+xml,${encodeURIComponent(file())}`, download }).click(),
		),
	];
	const caption = tag(
		"figcaption",
		{},
		`${svg.getAttribute("aria-label")} `,
		tag("span", { class: "actions" }, actions),
	);
	return tag("figure", {}, svg, caption, listing);
}

/**
 * A chart that report/chart.c drew, in the theme's colours. Its download is the file as it came.
 * @param {string} file @param {string} caption @param {string} name @param {() => Content} figures
 */
export function embeddedChart(file, caption, name, figures) {
	const svg = new DOMParser().parseFromString(file, "image/svg+xml").documentElement;
	for (const group of svg.querySelectorAll("[data-color]"))
		group.setAttribute("style", `color:var(--${group.getAttribute("data-color")})`);
	for (const [key, value] of Object.entries({ class: "embedded", role: "img", "aria-label": caption }))
		svg.setAttribute(key, value);
	return chartFigure(svg, name, figures, () => file);
}
