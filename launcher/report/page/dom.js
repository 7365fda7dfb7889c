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

const SHOWN_WARNINGS = 3;

/** @param {string[] | undefined} warnings */
export function warningList(warnings) {
	if (!warnings?.length) return null;
	const items = warnings.map((text) => tag("li", {}, text));
	const rest = items.splice(items.length > SHOWN_WARNINGS + 1 ? SHOWN_WARNINGS : items.length);
	const more = rest.length > 0 && tag("li", {}, folded(`${rest.length} more warnings`, tag("ul", {}, rest)));
	return tag("ul", { class: "warnings", "aria-label": "Warnings" }, items, more);
}

/** The first line is the headline. @param {Content[]} lines @param {Content} [more] */
export function findingBox(lines, more) {
	return tag(
		"div",
		{ class: "finding" },
		lines.map((line) => line && tag("p", {}, line)),
		more,
	);
}

/** Text for a terminal or a file, with a button that copies it. @param {string} text */
export function copyable(text) {
	const block = tag("pre", {}, text);
	const copy = button("Copy", () => {
		getSelection()?.selectAllChildren(block);
		// Unlike navigator.clipboard, this also works in a page that is served over plain HTTP.
		if (document.execCommand("copy")) copy.textContent = "Copied";
	});
	return tag("div", { class: "copyable" }, block, copy);
}

/** @param {string} label @param {() => void} act */
export function button(label, act) {
	const element = tag("button", { type: "button" }, label);
	element.addEventListener("click", act);
	return element;
}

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
	if (choices.length > 8 || choices.join("").length > Math.min(56, innerWidth / 16)) {
		const menu = tag(
			"select",
			{ name: label, autocomplete: "off" },
			choices.map((text) => tag("option", {}, text)),
		);
		menu.selectedIndex = chosen;
		menu.addEventListener("change", () => choose(menu.selectedIndex));
		return tag("label", { class: "chooser" }, caption, menu);
	}
	const buttons = choices.map((text, index) => {
		const radio = tag("input", { type: "radio", name: label, autocomplete: "off" });
		radio.checked = index === chosen;
		radio.addEventListener("change", () => choose(index));
		return tag("label", {}, radio, tag("span", {}, text));
	});
	const group = tag("span", { class: "segments" }, buttons);
	return tag("span", { class: "chooser", role: "radiogroup", "aria-label": label }, caption, group);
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
