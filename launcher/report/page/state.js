// What the reader has chosen. It lives in the URL's fragment, so Back, a reload and a link restore it.
import { chooser, fill, note, tag } from "./dom.js";

/**
 * A choice that the result lacks, such as a thread count of another configuration, is kept but not shown.
 * @typedef {"config" | "threads" | "view" | "reverse" | "zoom" | "reverse_zoom" | "search" | "from" | "to" | "only" | "function" | "section"} StateKey
 * @typedef {Partial<Record<StateKey, string>>} State
 */

const stateOfUrl = () => /** @type {State} */ (Object.fromEntries(new URLSearchParams(location.hash.slice(1))));

export let state = stateOfUrl();

/** @type {Set<{ element: Element, keys: StateKey[], update: () => void }>} */
const followers = new Set();

/** @param {State} next */
function adoptState(next) {
	const previous = state;
	state = next;
	for (const follower of [...followers]) {
		if (!follower.element.isConnected) followers.delete(follower);
		else if (follower.keys.some((key) => previous[key] !== next[key])) follower.update();
	}
}

/** @param {State} changes An empty value removes its key. */
export function linkTo(changes) {
	return `#${new URLSearchParams(Object.entries({ ...state, ...changes }).filter(([, value]) => value))}`;
}

/** @param {State} changes @param {boolean} amend Whether Back skips the state that is left, as it should while typing. */
export function setState(changes, amend = false) {
	const link = linkTo(changes);
	if (link === linkTo({})) return;
	history[amend ? "replaceState" : "pushState"](null, "", link);
	adoptState(stateOfUrl());
}

export const scrollToSection = () => document.getElementById(state.section ?? "")?.scrollIntoView();

/** Changes the state, and scrolls to the section that shows it. @param {State & { section: string }} changes */
export function goTo(changes) {
	setState(changes);
	scrollToSection();
}

export function followHistory() {
	addEventListener("hashchange", () => adoptState(stateOfUrl()));
}

/** Calls `update` after each change of a key, while the element is in the page. @param {Element} element @param {StateKey[]} keys @param {() => void} update */
export function onChange(element, keys, update) {
	followers.add({ element, keys, update });
}

/** Content that is built anew after each change of a key. A chooser in it keeps the focus. @param {StateKey[]} keys @param {() => Content} build */
export function following(keys, build) {
	const slot = tag("div", { class: "slot" });
	onChange(slot, keys, () => {
		const name = slot.contains(document.activeElement) && document.activeElement?.getAttribute("name");
		fill(slot, build());
		const control = name && slot.querySelector(`[name="${name}"]:not([type=radio]:not(:checked))`);
		if (control instanceof HTMLElement) control.focus({ preventScroll: true });
	});
	return fill(slot, build());
}

/**
 * A section is hidden while it has nothing to show. A damaged result costs only those that read it.
 * @param {string} title @param {() => Content} build @param {StateKey[]} keys Those that `build` reads.
 */
export function section(title, build, keys = []) {
	const element = tag("section", { id: title.toLowerCase().replaceAll(" ", "-") });
	const content = () => {
		try {
			const built = build();
			element.hidden = !built;
			return built;
		} catch (error) {
			console.error(error);
			element.hidden = false;
			return note(`This part of the result cannot be shown: ${error}`);
		}
	};
	return fill(element, tag("h2", {}, title), following(keys, content));
}

/**
 * A chooser for one key.
 * @param {string} label @param {StateKey} key @param {[value: string, text: string][]} choices @param {string} chosen
 */
export function stateChooser(label, key, choices, chosen) {
	return chooser(
		label,
		choices.map(([, text]) => text),
		choices.findIndex(([value]) => value === chosen),
		(index) => setState({ [key]: choices[index][0] }),
	);
}

/** The chosen thread count of a result; by default, the one with the leading finding. @param {Result} result */
export function chosenPoint({ bench_results: points, scaling }) {
	const find = (/** @type {unknown} */ threads) => points.find((point) => point.thread_cnt === Number(threads));
	return find(state.threads) ?? find(scaling?.lead) ?? points[points.length - 1];
}

/** In seconds from the window's first opening. @returns {{ from: number, to: number } | null} */
export function chosenRange() {
	const [from, to] = [Number(state.from ?? 0), Number(state.to)];
	return from >= 0 && to > from ? { from, to } : null;
}
