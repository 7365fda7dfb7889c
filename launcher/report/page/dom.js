// Elements and controls. Text only ever enters the page as text nodes and attribute values.

/**
 * @template {Element} T
 * @param {T} element
 * @param {Content[]} content
 */
export function fill(element, ...content) {
	const parts = /** @type {unknown[]} */ (content).flat(Infinity).filter(Boolean);
	element.replaceChildren(.../** @type {(Node | string)[]} */ (parts));
	return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Name
 * @param {Name} name
 * @param {Record<string, string>} attributes
 * @param {Content[]} content
 */
export function tag(name, attributes = {}, ...content) {
	const element = document.createElement(name);
	for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
	return fill(element, content);
}

/** @param {Content[]} content */
export const note = (...content) => tag("p", { class: "note" }, content);

/** @param {Content[]} content */
export const sideBySide = (...content) => tag("div", { class: "side-by-side" }, content);

/** @param {string} title @param {Content[]} content */
export const folded = (title, ...content) => tag("details", {}, tag("summary", {}, title), content);

/** @param {string[] | undefined} warnings */
export function warningList(warnings) {
	if (!warnings?.length) return null;
	return tag(
		"ul",
		{ class: "warnings", "aria-label": "Warnings" },
		warnings.map((text) => tag("li", {}, text)),
	);
}

/**
 * A section is left out if it has nothing to show. A damaged result costs only those that read it.
 * @param {string} title
 * @param {() => Content} build
 */
export function section(title, build) {
	let content;
	try {
		content = build();
	} catch (error) {
		console.error(error);
		content = note(`This part of the result cannot be shown: ${error}`);
	}
	const id = title.toLowerCase().replaceAll(" ", "-");
	return content ? tag("section", { id }, tag("h2", {}, title), content) : null;
}

/** @param {string} label @param {() => void} act */
export function button(label, act) {
	const element = tag("button", { type: "button" }, label);
	element.addEventListener("click", act);
	return element;
}

let radioGroups = 0;

/**
 * A choice of one: buttons for a few short ones, else a menu.
 * @param {string} label
 * @param {string[]} choices
 * @param {number} chosen
 * @param {(index: number) => void} choose
 */
export function chooser(label, choices, chosen, choose) {
	if (choices.length < 2) return null;
	const caption = tag("span", { class: "caption" }, label);
	if (choices.length > 8 || choices.join("").length > 40) {
		const menu = tag(
			"select",
			{},
			choices.map((text) => tag("option", {}, text)),
		);
		menu.selectedIndex = chosen;
		menu.addEventListener("change", () => choose(menu.selectedIndex));
		return tag("label", { class: "chooser" }, caption, menu);
	}
	const name = `choice-${radioGroups++}`;
	const buttons = choices.map((text, index) => {
		const radio = tag("input", { type: "radio", name });
		radio.checked = index === chosen;
		radio.addEventListener("change", () => choose(index));
		return tag("label", {}, radio, tag("span", {}, text));
	});
	const group = tag("span", { class: "segments" }, buttons);
	return tag("span", { class: "chooser", role: "radiogroup", "aria-label": label }, caption, group);
}

/**
 * Shows one item at a time, under a chooser.
 * @template T
 * @param {string} label
 * @param {T[]} items
 * @param {(item: T) => string} nameOf
 * @param {(item: T) => Content} build
 */
export function oneAtATime(label, items, nameOf, build, first = items.length - 1) {
	if (!items.length) return null;
	const slot = tag("div", {}, build(items[first]));
	const control = chooser(label, items.map(nameOf), first, (index) => fill(slot, build(items[index])));
	return [control && tag("div", { class: "toolbar" }, control), slot];
}

/**
 * A stretch of a horizontal track, between two shares of its width.
 * @param {number} from @param {number} to @param {string} kind
 */
export function stretch(from, to, kind) {
	return tag("span", { class: kind, style: `left:${100 * from}%;width:${100 * (to - from)}%` });
}

/** @param {Content[]} stretches */
export const track = (...stretches) => tag("div", { class: "track", "aria-hidden": "true" }, stretches);

/** @param {[kind: string, text: string, ...unknown[]][]} entries */
export function legend(entries) {
	const items = entries.map(([kind, text]) => tag("span", {}, tag("i", { class: kind }), text));
	return tag("p", { class: "legend" }, items);
}

/** @param {string} name */
export function themeColor(name) {
	return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}
