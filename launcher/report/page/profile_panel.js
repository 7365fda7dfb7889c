// A flamegraph with its controls and its table of functions. All its choices are in the page's state.
import { button, fill, note, tag } from "./dom.js";
import { FlameView } from "./flame_view.js";
import { asChange, asCount, asSeconds, asShare, readableName, shortPlace } from "./format.js";
import { functionTable } from "./function_tables.js";
import { KIND_NAMES, loadBreakdown, loadProfile, loadProfilePart, matchedShare } from "./profile.js";
import { chosenRange, following, onChange, setState, state, stateChooser } from "./state.js";

/**
 * @typedef {object} View One of the flamegraphs on offer.
 * @property {string} key Its name in the URL.
 * @property {string} title
 * @property {string} id
 * @property {string} [beforeId]
 * @property {number} [scale]
 * @property {boolean} [swapped] Whether `id` is the earlier profile, and `beforeId` the later.
 * @property {boolean} [againstRest] Whether it compares the chosen range with the rest of the window.
 * @property {boolean} [cool]
 * @property {(weight: number) => string} amount
 * @property {string} caption
 */

const MOST_LISTED_THREADS = 200;

/**
 * Text that some name contains, such as `operator[]`, is looked for as it is, and so is a name in
 * brackets. Other text is a pattern, in which capitals make case matter.
 * @param {string | undefined} text @param {EmbeddedProfile} profile
 */
function searchTest(text, { labels }) {
	if (!text) return null;
	const contains = (/** @type {string} */ name) => name.includes(text);
	if (/^\[[^\]]*\]$/.test(text) || (/\W/.test(text) && labels.some(([name]) => contains(name)))) return contains;
	try {
		const pattern = new RegExp(text, text === text.toLowerCase() ? "i" : "");
		return (/** @type {string} */ name) => pattern.test(name);
	} catch {
		return contains;
	}
}

/** The search for this name and no other. @param {string} name */
export const exactSearch = (name) => `^${name.replace(/[$()*+.?[\\\]^{|}]/g, "\\$&")}$`;

/** The values of `only` that select a thread: its process, its pool and itself. @param {ProfileThread} thread */
const threadSelectors = ({ process, pool, name, tid }) => [
	`process ${process}`,
	`threads ${pool}`,
	...(tid ? [`thread ${name} ${tid}`] : []),
];

export function chosenThreads() {
	const { only } = state;
	return only ? (/** @type {ProfileThread} */ thread) => threadSelectors(thread).includes(only) : undefined;
}

/** Offers what selects less than everything, the heaviest first. @param {View} view */
function threadChooser({ id }) {
	const threads = loadBreakdown(id)?.threads ?? [];
	/** @type {Map<string, number>} */
	const counts = new Map();
	for (const selector of [...threads].sort((a, b) => b.weight - a.weight).flatMap(threadSelectors))
		counts.set(selector, (counts.get(selector) ?? 0) + 1);
	const offered = ["process ", "threads ", "thread "].flatMap((kind) =>
		[...counts.keys()]
			.filter((one) => one.startsWith(kind) && counts.get(one) !== threads.length)
			.slice(0, MOST_LISTED_THREADS),
	);
	const values = [...new Set(["", ...offered, state.only ?? ""])];
	return stateChooser(
		"Of",
		"only",
		values.map((value) => [value, value || "all threads"]),
		state.only ?? "",
	);
}

/** What a view shows of the chosen range and threads, and a sentence that says so. @param {View} view */
function loadView({ id, beforeId, scale = 1, againstRest }) {
	const range = chosenRange();
	const part = { ...range, threads: chosenThreads() };
	const breakdown = (range || part.threads) && !beforeId && loadBreakdown(id);
	if (!breakdown) {
		const scope = range || part.threads ? "This view has all threads and the whole window. " : "";
		return { profile: loadProfile(id), before: beforeId ? loadProfile(beforeId) : undefined, scale, scope };
	}
	const profile = loadProfilePart(id, part);
	const before = againstRest ? loadProfilePart(id, { ...part, outside: true }) : undefined;
	const limits = [state.only, range && `${asSeconds(range.from)} to ${asSeconds(range.to)} of each profiled run`];
	const unplaced = breakdown.unplaced > 0 ? ", without the weight that has no thread or time" : "";
	return {
		profile,
		before,
		scale: typeof profile === "object" && typeof before === "object" ? profile.totals[0] / before.totals[0] : 1,
		scope: `Only ${limits.filter(Boolean).join(", ")}${unplaced}. `,
	};
}

export class ProfilePanel {
	#flame = new FlameView((frame, zoomed) => this.#describe(frame, zoomed));
	#search = tag("input", {
		type: "search",
		placeholder: "Search (regex)",
		"aria-label": "Search functions",
		autocomplete: "off",
	});
	#reverse = tag("input", { type: "checkbox", autocomplete: "off" });
	#zoomOut = button("Reset zoom", () => this.#flame.zoomOut());
	#matched = tag("output");
	#details = tag("p", { class: "frame-details", "aria-live": "polite" });
	#scope = tag("strong");
	#caption = tag("span");
	#functions = tag("div");
	#graph = tag("div", {}, this.#details, this.#flame.element, this.#flame.unprinted);
	#order = { title: "Self", ascending: false };
	#views;
	/** @type {import("./profile.js").Subject | undefined} */
	#subject;

	/** @param {() => View[]} views Those on offer in the present state; at least one. */
	constructor(views) {
		this.#views = views;
		this.#search.addEventListener("input", () => setState({ search: this.#search.value }, Boolean(state.search)));
		this.#search.addEventListener("keydown", (event) => event.key === "Enter" && this.#flame.zoomToMatch());
		this.#reverse.addEventListener("change", () => setState({ reverse: this.#reverse.checked ? "1" : "" }));
		const reverse = tag(
			"label",
			{ title: "Start from the functions that ran, and show their callers" },
			this.#reverse,
			"Reverse",
		);
		const choosers = following(["view", "from", "to", "only"], () => [
			stateChooser(
				"View",
				"view",
				views().map(({ key, title }) => [key, title]),
				this.#view.key,
			),
			threadChooser(this.#view),
		]);
		const toolbar = tag("div", { class: "toolbar" }, choosers, reverse, this.#zoomOut, this.#search, this.#matched);
		this.element = tag("div", {}, toolbar, this.#graph, note(this.#scope, this.#caption), this.#functions);
		onChange(this.element, ["view", "reverse", "from", "to", "only"], () => this.#open());
		onChange(this.element, ["search"], () => this.#find());
		this.#open();
	}

	get #view() {
		const views = this.#views();
		return views.find(({ key }) => key === state.view) ?? views[0];
	}

	#open() {
		const view = this.#view;
		const { profile, before, scale, scope } = loadView(view);
		this.#order.title = before ? "Change" : "Self";
		this.#reverse.checked = Boolean(state.reverse);
		fill(this.#scope, scope);
		if (typeof profile === "string" || typeof before === "string") {
			this.#subject = undefined;
			this.#graph.hidden = this.#zoomOut.disabled = true;
			fill(this.#caption, String(typeof profile === "string" ? profile : before));
		} else {
			this.#subject = { profile, before, scale, swapped: view.swapped, reversed: this.#reverse.checked };
			this.#graph.hidden = false;
			this.#flame.show(this.#subject, view.cool ?? false);
			const merged = ` ${asCount(profile.left_out)} small frames are merged here; the exports have them all.`;
			fill(this.#caption, view.caption, profile.left_out > 0 && merged);
		}
		this.#find();
	}

	#find() {
		const subject = this.#subject;
		const test = subject ? searchTest(state.search, subject.profile) : null;
		if (this.#search.value !== (state.search ?? "")) this.#search.value = state.search ?? "";
		this.#flame.highlight(test);
		const bound = subject?.profile.left_out ? "at least " : "";
		fill(this.#matched, test && subject && `${bound}${asShare(matchedShare(subject.profile, test))} matched`);
		fill(this.#functions, subject && functionTable(subject, test, this.#order, (name) => this.#pick(name)));
	}

	/** @param {string} name */
	#pick(name) {
		setState({ search: exactSearch(name) });
		this.#search.focus();
	}

	/** @param {import("./profile.js").Frame} frame @param {boolean} zoomed */
	#describe(frame, zoomed) {
		if (frame.subject !== this.#subject) return;
		const { profile, before, scale, reversed, swapped } = frame.subject;
		const [whole] = profile.totals;
		const wholeBefore = swapped ? whole : (before?.totals[0] ?? 0) * scale;
		const figures = [`${asShare(frame.total / whole)}, ${this.#view.amount(frame.total)}`];
		if (frame.parent && !reversed) figures.push(`self ${asShare(frame.self / whole)}`);
		if (before) figures.push(`change ${asChange(frame.growth / wholeBefore)}`);
		if (before && frame.parent && !reversed) figures.push(`of it self ${asChange(frame.change / wholeBefore)}`);
		figures.push(KIND_NAMES[frame.kind], shortPlace(...frame.sourceLine));
		const room = Math.floor((this.#details.clientWidth || innerWidth) / 7.6);
		fill(
			this.#details,
			tag("code", {}, readableName(frame.name, room, frame.plainName)),
			tag("span", {}, figures.filter(Boolean).join(" · ")),
		);
		this.#flame.element.title = frame.parent ? frame.name : "";
		this.#zoomOut.disabled = !zoomed;
	}
}

/**
 * A difference, and the same with the earlier profile's widths, which shows the code that is gone.
 * @param {View} later @param {string} beforeId @param {number} scale @param {string} earlier Its name. @returns {View[]}
 */
export function differenceViews(later, beforeId, scale, earlier) {
	const caption = `Against ${earlier}, for the same work: red frames cost more themselves, blue ones less. Changes are shares of the whole of ${earlier}.`;
	return [
		{
			...later,
			key: "difference",
			title: "Difference",
			beforeId,
			scale,
			caption: `${caption} Code that is gone shows in the table, and in “What shrank”.`,
		},
		{
			...later,
			key: "shrank",
			title: "What shrank",
			id: beforeId,
			beforeId: later.id,
			scale: 1 / scale,
			swapped: true,
			caption: `${caption} Widths are those of ${earlier}.`,
		},
	];
}
