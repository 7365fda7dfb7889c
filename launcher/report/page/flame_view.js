// A flamegraph that answers to the pointer and to keys.
import { tag } from "./dom.js";
import { ROW_HEIGHT, layOutFlame, paintFlame } from "./flame_paint.js";
import { Frame } from "./profile.js";

const MOST_ROWS_IN_VIEW = 32;

export class FlameView {
	#canvas = tag("canvas", {
		tabindex: "0",
		role: "application",
		"aria-label": "Flamegraph. Arrow keys move, Enter zooms, Escape zooms out.",
	});
	#spacer = tag("div", {}, this.#canvas);
	element = tag("div", { class: "flame", tabindex: "-1" }, this.#spacer);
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
		new ResizeObserver(() => this.#zoom(this.#focus)).observe(this.#canvas);
	}

	/**
	 * The zoom stays, as far as the new tree has the same frames.
	 * @param {import("./profile.js").Subject} subject @param {boolean} cool
	 */
	show(subject, cool) {
		let focus = Frame.rootOf(subject);
		for (const { name, kind } of this.#focus?.subject.reversed === subject.reversed ? this.#focus.path : []) {
			const same = focus.children.find((child) => child.name === name && child.kind === kind);
			if (!same) break;
			focus = same;
		}
		this.#cool = cool;
		this.#current = undefined;
		this.#zoom(focus);
	}

	/** @param {((name: string) => boolean) | null} test */
	highlight(test) {
		this.#test = test;
		this.#paint();
	}

	zoomOut() {
		this.#zoom(this.#rows[0][0].frame);
	}

	/** @param {Frame | undefined} focus */
	#zoom(focus) {
		if (!focus) return;
		this.#focus = focus;
		this.#rows = layOutFlame(focus, this.#canvas.clientWidth || 1);
		this.#spacer.style.height = `${this.#rows.length * ROW_HEIGHT}px`;
		const height = `${Math.min(this.#rows.length, MOST_ROWS_IN_VIEW) * ROW_HEIGHT}px`;
		this.element.style.height = this.#canvas.style.height = height;
		this.#paint();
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
