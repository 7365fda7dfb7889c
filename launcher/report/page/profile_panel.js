// A flamegraph with its controls and its table of functions.
import { button, chooser, fill, note, tag } from "./dom.js";
import { FlameView } from "./flame_view.js";
import { asChange, asCount, asShare, shortPlace } from "./format.js";
import { functionTable } from "./function_tables.js";
import { KIND_NAMES, functionKey, loadProfile, matchedShare } from "./profile.js";

/**
 * @typedef {object} View One of the flamegraphs on offer.
 * @property {string} title
 * @property {string} id
 * @property {string} [beforeId]
 * @property {number} [scale]
 * @property {boolean} [cool]
 * @property {(weight: number) => string} amount
 * @property {string} caption
 */

/** What is not a pattern, such as `operator(`, is looked for as it is. Capitals make case matter. @param {string} text */
function searchTest(text) {
	if (!text) return null;
	try {
		const pattern = new RegExp(text, text === text.toLowerCase() ? "i" : "");
		return (/** @type {string} */ name) => pattern.test(name) || name.includes(text);
	} catch {
		return (/** @type {string} */ name) => name.includes(text);
	}
}

export class ProfilePanel {
	#flame = new FlameView((frame, zoomed) => this.#describe(frame, zoomed));
	#search = tag("input", { type: "search", placeholder: "Search (regex)", "aria-label": "Search functions" });
	#reverse = tag("input", { type: "checkbox" });
	#zoomOut = button("Reset zoom", () => this.#flame.zoomOut());
	#viewChooser = tag("span");
	#matched = tag("output");
	#details = tag("p", { class: "frame-details", "aria-live": "polite" });
	#caption = note();
	#functions = tag("div");
	#graph = tag("div", {}, this.#details, this.#flame.element);
	#order = { title: "Self", ascending: false };
	/** @type {View | undefined} */
	#view;
	/** @type {import("./profile.js").Subject | undefined} */
	#subject;
	/** @type {Map<string, string>} */
	#places = new Map();

	/** @param {Content} controls Placed before the panel's own. */
	constructor(controls) {
		this.#search.addEventListener("input", () => this.#find());
		this.#reverse.addEventListener("change", () => this.#open(this.#view));
		const reverse = tag(
			"label",
			{ title: "Start from the functions that ran, and show their callers" },
			this.#reverse,
			"Reverse",
		);
		const toolbar = tag(
			"div",
			{ class: "toolbar" },
			controls,
			this.#viewChooser,
			reverse,
			this.#zoomOut,
			this.#search,
			this.#matched,
		);
		this.element = tag("div", {}, toolbar, this.#graph, this.#caption, this.#functions);
	}

	/** Stays with the view of the same title, if there is one. @param {View[]} views */
	offer(views) {
		const chosen = Math.max(
			0,
			views.findIndex((view) => view.title === this.#view?.title),
		);
		fill(
			this.#viewChooser,
			chooser(
				"View",
				views.map((view) => view.title),
				chosen,
				(index) => this.#open(views[index]),
			),
		);
		this.#open(views[chosen]);
	}

	/** @param {View | undefined} view */
	#open(view) {
		this.#view = view;
		const profile = loadProfile(view?.id ?? "");
		const before = view?.beforeId ? loadProfile(view.beforeId) : undefined;
		if (!view || typeof profile === "string" || typeof before === "string") {
			this.#subject = undefined;
			this.#graph.hidden = true;
			fill(this.#caption, String(typeof profile === "string" ? profile : before));
		} else {
			this.#subject = { profile, before, scale: view.scale ?? 1, reversed: this.#reverse.checked };
			this.#places = new Map(
				profile.functions.map((cost) => [functionKey(cost[0], cost[1]), shortPlace(cost[4], cost[5])]),
			);
			this.#graph.hidden = false;
			this.#flame.show(this.#subject, view.cool ?? false);
			const merged = ` ${asCount(profile.left_out)} small frames are merged here; the exports have them all.`;
			fill(this.#caption, view.caption, profile.left_out > 0 && merged);
		}
		this.#find();
	}

	#find() {
		const test = searchTest(this.#search.value);
		const subject = this.#subject;
		this.#flame.highlight(test);
		const bound = subject?.profile.left_out ? "at least " : "";
		fill(this.#matched, test && subject && `${bound}${asShare(matchedShare(subject.profile, test))} matched`);
		fill(this.#functions, subject && functionTable(subject, test, this.#order, (name) => this.#pick(name)));
	}

	/** @param {string} name */
	#pick(name) {
		this.#search.value = `^${name.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")}$`;
		this.#find();
		this.#search.focus();
	}

	/** @param {import("./profile.js").Frame} frame @param {boolean} zoomed */
	#describe(frame, zoomed) {
		const { profile, before, scale, reversed } = frame.subject;
		const [whole] = profile.totals;
		const wholeBefore = (before?.totals[0] ?? 0) * scale;
		const figures = [`${asShare(frame.total / whole)}, ${this.#view?.amount(frame.total)}`];
		if (frame.parent && !reversed) figures.push(`self ${asShare(frame.self / whole)}`);
		if (before) figures.push(`change ${asChange((frame.total - frame.totalBefore) / wholeBefore)}`);
		if (before && frame.parent && !reversed) figures.push(`of it self ${asChange(frame.change / wholeBefore)}`);
		figures.push(KIND_NAMES[frame.kind], this.#places.get(functionKey(frame.name, frame.kind)) ?? "");
		fill(this.#details, tag("code", {}, frame.name), tag("span", {}, figures.filter(Boolean).join(" · ")));
		this.#flame.element.title = frame.parent ? frame.name : "";
		this.#zoomOut.disabled = !zoomed;
	}
}
