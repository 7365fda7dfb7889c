// Lays a flamegraph out, and paints it.
import { themeColor } from "./dom.js";
import { readableName } from "./format.js";

/**
 * @typedef {import("./profile.js").Frame} FlameFrame
 * @typedef {{ frame: FlameFrame, depth: number, x: number, width: number }} Box
 * @typedef {object} Look
 * @property {boolean} cool Blue frames, for waits.
 * @property {((name: string) => boolean) | null} test Of the search.
 * @property {number} zoomDepth
 * @property {Box | undefined} outlined
 */

export const ROW_HEIGHT = 19;
const NARROWEST_BOX = 0.6;
/** Were the largest change always the deepest colour, mere noise would look alarming. */
const LEAST_FULL_CHANGE = 0.05;

/** The boxes of each depth, from left to right. @param {FlameFrame} focus @param {number} width */
export function layOutFlame(focus, width) {
	const { path } = focus;
	const callers = [path[0]?.parent ?? focus, ...path];
	/** @type {Box[][]} */
	const rows = callers.map((frame, depth) => [{ frame, depth, x: 0, width }]);
	for (let depth = rows.length; ; depth++) {
		/** @type {Box[]} */
		const row = [];
		for (const parent of rows[depth - 1]) {
			let { x } = parent;
			for (const frame of parent.frame.children) {
				const box = { frame, depth, x, width: (frame.total / focus.total) * width };
				if (box.width < NARROWEST_BOX) continue;
				row.push(box);
				x += box.width;
			}
		}
		if (!row.length) return rows;
		rows.push(row);
	}
}

/** @param {FlameFrame} frame @param {boolean} cool */
function colorByName({ name, kind, parent }, cool) {
	if (!parent || (name.startsWith("[") && !kind)) return "#cfd2d8";
	let hash = 0;
	for (let at = 0; at < Math.min(name.length, 80); at++) hash = Math.imul(hash ^ name.charCodeAt(at), 0x9e3779b1);
	const pick = (hash >>> 24) / 255;
	const hue = [cool ? 195 : 16, cool ? 195 : 24, 255, 100][kind] + 28 * pick;
	return `hsl(${hue} ${kind > 1 ? 55 : cool ? 70 : 88}% ${(kind ? 80 : cool ? 72 : 66) + 3 * pick}%)`;
}

/** @param {number} change From -1 to 1. */
function colorByChange(change) {
	const strength = Math.min(1, Math.abs(change));
	return `hsl(${change > 0 ? 5 : 215} ${85 * Math.sqrt(strength)}% ${88 - 24 * strength}%)`;
}

/** @param {CanvasRenderingContext2D} pen @param {FlameFrame} frame @param {number} room */
function fitText(pen, { name, plainName }, room) {
	const fitting = Math.floor(room / pen.measureText("0").width);
	const text = readableName(name, fitting, plainName);
	return text.length <= fitting ? text : fitting < 3 ? "" : `${text.slice(0, fitting - 1)}…`;
}

/**
 * Paints the rows that are in view: a canvas cannot be as tall as a deep recursion.
 * @param {HTMLCanvasElement} canvas @param {Box[][]} rows @param {number} scrolled @param {Look} look
 */
export function paintFlame(canvas, rows, scrolled, look) {
	const ratio = Math.max(2, devicePixelRatio);
	canvas.width = canvas.clientWidth * ratio;
	canvas.height = canvas.clientHeight * ratio;
	const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
	pen.scale(ratio, ratio);
	pen.translate(0, -scrolled);
	pen.font = `11.5px ${themeColor("monospace")}`;
	pen.textBaseline = "middle";

	const root = rows[0][0].frame;
	const changes = root.subject.before
		? rows
				.flat()
				.slice(1)
				.map((box) => Math.abs(box.frame.change))
		: [];
	const fullChange = changes.reduce((a, b) => Math.max(a, b), LEAST_FULL_CHANGE * root.total);
	const first = Math.floor(scrolled / ROW_HEIGHT);
	for (const { frame, depth, x, width } of rows.slice(first, first + 2 + canvas.clientHeight / ROW_HEIGHT).flat()) {
		const y = depth * ROW_HEIGHT;
		pen.globalAlpha = depth < look.zoomDepth ? 0.6 : 1;
		if (depth && look.test?.(frame.name)) pen.fillStyle = "#ee82e6";
		else
			pen.fillStyle = root.subject.before
				? colorByChange(frame.change / fullChange)
				: colorByName(frame, look.cool);
		pen.fillRect(x, y, width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
		pen.fillStyle = "#16181d";
		if (width > 24) pen.fillText(fitText(pen, frame, width - 7), x + 4, y + ROW_HEIGHT / 2, width - 7);
	}
	if (look.outlined) {
		pen.globalAlpha = 1;
		pen.strokeStyle = themeColor("text");
		pen.lineWidth = 1.5;
		pen.strokeRect(
			look.outlined.x + 0.75,
			look.outlined.depth * ROW_HEIGHT + 0.75,
			look.outlined.width - 2,
			ROW_HEIGHT - 2.5,
		);
	}
}
