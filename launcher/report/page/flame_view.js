// A flamegraph that answers to the pointer and to keys.
import { fill, tag } from "./dom.js";
import { ROW_HEIGHT, layOutFlame, paintFlame } from "./flame_paint.js";
import { Frame } from "./profile.js";
import { onChange, setState, state } from "./state.js";

const MOST_ROWS_IN_VIEW = 32;
const MOST_ROWS_ON_PAPER = 46;
/** The canvas is painted before the paper's layout is known, and then stretched to it. */
const WIDTH_ON_PAPER = "680px";

/** Stands for a frame in the URL, where a path of whole names would be too long. @param {Frame} frame */
function frameHash({ name, kind }) {
	let hash = kind;
	for (let at = 0; at < name.length; at++) hash = Math.imul(hash ^ name.charCodeAt(at), 0x01000193) + 1;
	return (hash >>> 0).toString(36);
}

/** Each direction keeps its own zoom. @param {Frame} frame */
const zoomKey = ({ subject }) => (subject.reversed ? "reverse_zoom" : "zoom");

/** @param {Frame} root @param {(name: string) => boolean} test */
function widestMatch(root, test) {
	let widest;
	for (let frame, waiting = [root]; (frame = waiting.pop());) {
		if (widest && frame.total <= widest.total) continue;
		if (frame.parent && test(frame.name)) widest = frame;
		else for (const child of frame.children) waiting.push(child);
	}
	return widest;
}

export class FlameView {
	#canvas = tag("canvas", {
		tabindex: "0",
		role: "application",
		"aria-label": "Flamegraph. Arrow keys move, Enter zooms, Escape zooms out.",
	});
	#spacer = tag("div", {}, this.#canvas);
	element = tag("div", { class: "flame", tabindex: "-1" }, this.#spacer);
	unprinted = tag("p", { class: "note on-paper" });
	#mostRows = MOST_ROWS_IN_VIEW;
	#wantsMatchInView = false;
	/** @type {Frame | undefined} */
	#root;
	/** @type {Frame | undefined} */
	#focus;
	/** @type {Frame | undefined} */
	#current;
	/** @type {import("./flame_paint.js").Box[][]} */
	#rows = [];
	#cool = false;
	/** @type {((name: string) => boolean) | null} */
	#test = null;
	#report;

	/** @param {(current: Frame, zoomed: boolean) => void} report Told of the frame that is pointed at. */
	constructor(report) {
		this.#report = report;
		this.#canvas.addEventListener("mousemove", (event) => this.#pointAt(this.#frameUnder(event)));
		this.#canvas.addEventListener("mouseleave", () => this.#pointAt(undefined));
		this.#canvas.addEventListener("click", (event) => this.#zoom(this.#frameUnder(event)));
		this.#canvas.addEventListener("keydown", (event) => this.#press(event));
		this.element.addEventListener("scroll", () => this.#paint());
		new ResizeObserver(() => this.#layOut()).observe(this.#canvas);
		onChange(this.element, ["zoom", "reverse_zoom"], () => this.#layOut());
		// The window's handlers are replaced, so that they keep no earlier graph alive.
		window.onbeforeprint = () => this.#fit(MOST_ROWS_ON_PAPER, WIDTH_ON_PAPER);
		window.onafterprint = () => this.#fit(MOST_ROWS_IN_VIEW, "");
	}

	/** @param {import("./profile.js").Subject} subject @param {boolean} cool */
	show(subject, cool) {
		this.#root = Frame.rootOf(subject);
		this.#cool = cool;
		this.#current = undefined;
		this.#layOut();
	}

	/** Scrolls to a match if none is in view. @param {((name: string) => boolean) | null} test */
	highlight(test) {
		this.#test = test;
		this.#wantsMatchInView = true;
		this.#scrollToMatch();
		this.#paint();
	}

	zoomToMatch() {
		if (this.#root && this.#test) this.#zoom(widestMatch(this.#root, this.#test));
		this.highlight(this.#test);
	}

	zoomOut() {
		this.#zoom(this.#root);
	}

	/** @param {Frame | undefined} focus */
	#zoom(focus) {
		if (focus) setState({ [zoomKey(focus)]: focus.path.map(frameHash).join(".") });
	}

	/** @param {number} rows @param {string} width */
	#fit(rows, width) {
		this.#canvas.style.width = width;
		this.#mostRows = rows;
		this.element.scrollTop = 0;
		this.#layOut();
	}

	/** The zoom holds as far as this tree has the same frames. */
	#layOut() {
		if (!this.#root) return;
		let focus = this.#root;
		for (const hash of state[zoomKey(focus)]?.split(".") ?? []) {
			const same = focus.children.find((child) => frameHash(child) === hash);
			if (!same) break;
			focus = same;
		}
		this.#focus = focus;
		this.#rows = layOutFlame(focus, this.#canvas.clientWidth || 1);
		this.#spacer.style.height = `${this.#rows.length * ROW_HEIGHT}px`;
		const height = `${Math.min(this.#rows.length, this.#mostRows) * ROW_HEIGHT}px`;
		this.element.style.height = this.#canvas.style.height = height;
		const deeper = this.#rows.length - this.#mostRows;
		fill(this.unprinted, deeper > 0 && `${deeper} deeper rows are not printed; the exported SVG has them.`);
		this.#scrollToMatch();
		this.#paint();
	}

	/** Waits for the layout of a graph that is not in the page yet. */
	#scrollToMatch() {
		if (!this.#wantsMatchInView || !this.element.isConnected) return;
		this.#wantsMatchInView = false;
		const hasMatch = (/** @type {import("./flame_paint.js").Box[]} */ row) =>
			row.some(({ frame }) => frame.parent && this.#test?.(frame.name));
		const first = Math.ceil(this.element.scrollTop / ROW_HEIGHT);
		if (!this.#test || this.#rows.slice(first, first + this.#mostRows - 1).some(hasMatch)) return;
		const depth = this.#rows.findIndex(hasMatch);
		if (depth >= 0) this.element.scrollTop = (depth - this.#mostRows / 2) * ROW_HEIGHT;
	}

	#currentBox() {
		return this.#rows[this.#current?.path.length ?? 0]?.find((box) => box.frame === this.#current);
	}

	#paint() {
		if (!this.#focus) return;
		const zoomDepth = this.#focus.path.length;
		const look = { cool: this.#cool, test: this.#test, zoomDepth, outlined: this.#currentBox() };
		paintFlame(this.#canvas, this.#rows, this.element.scrollTop, look);
		this.#report(this.#current ?? this.#focus, zoomDepth > 0);
	}

	/** @param {MouseEvent} event */
	#frameUnder({ offsetX, offsetY }) {
		const row = this.#rows[Math.floor((offsetY + this.element.scrollTop) / ROW_HEIGHT)];
		return row?.find((box) => box.x <= offsetX && offsetX < box.x + box.width)?.frame;
	}

	/** @param {Frame | undefined} frame */
	#pointAt(frame) {
		if (frame === this.#current) return;
		this.#current = frame;
		this.#paint();
	}

	/** @param {import("./flame_paint.js").Box} box @param {string} key */
	#neighbour(box, key) {
		const row = this.#rows[box.depth];
		if (key === "ArrowLeft") return row[row.indexOf(box) - 1];
		if (key === "ArrowRight") return row[row.indexOf(box) + 1];
		if (key === "ArrowUp") return this.#rows[box.depth - 1]?.find(({ frame }) => frame === box.frame.parent);
		const below = this.#rows[box.depth + 1]?.filter(({ frame }) => frame.parent === box.frame);
		return below?.sort((a, b) => b.width - a.width)[0];
	}

	/** @param {KeyboardEvent} event */
	#press(event) {
		if (event.key === "Enter" || event.key === " ") {
			this.#zoom(this.#current);
		} else if (event.key === "Escape") {
			this.zoomOut();
		} else if (event.key.startsWith("Arrow") && !event.altKey) {
			const from = this.#currentBox() ?? this.#rows[this.#focus?.path.length ?? 0][0];
			const { frame, depth } = this.#neighbour(from, event.key) ?? from;
			const { scrollTop, clientHeight } = this.element;
			this.element.scrollTop = Math.min(
				depth * ROW_HEIGHT,
				Math.max(scrollTop, (depth + 1) * ROW_HEIGHT - clientHeight),
			);
			this.#pointAt(frame);
		} else {
			return;
		}
		event.preventDefault();
	}
}
