import { showComparison } from "./comparison_page.js";
import { button, fill, note, tag } from "./dom.js";
import { showReport } from "./report_page.js";
import { followHistory, following, goTo, linkTo, scrollToSection } from "./state.js";

function themeSwitch() {
	const prefersDark = matchMedia("(prefers-color-scheme: dark)");
	const root = document.documentElement;
	const control = button("", () => setDark(!root.classList.contains("dark")));
	const setDark = (/** @type {boolean} */ dark) => {
		root.classList.toggle("dark", dark);
		control.textContent = dark ? "Light" : "Dark";
	};
	prefersDark.addEventListener("change", () => setDark(prefersDark.matches));
	setDark(prefersDark.matches);
	return control;
}

/** @param {KeyboardEvent} event */
function searchOnSlash(event) {
	const search = document.querySelector("input[type=search]");
	if (event.key !== "/" || !(search instanceof HTMLElement) || event.target === search) return;
	event.preventDefault();
	search.focus();
}

/** @param {Element} target */
function sectionLink({ id, firstChild }) {
	const link = tag("a", { href: linkTo({ section: id }) }, firstChild?.textContent);
	link.addEventListener("pointerdown", () => (link.href = linkTo({ section: id })));
	link.addEventListener("click", (event) => {
		if (event.ctrlKey || event.metaKey) return;
		event.preventDefault();
		goTo({ section: id });
	});
	return link;
}

/** @param {HTMLElement} body */
function sectionLinks(body) {
	const links = tag("span", { class: "links" });
	const update = () => fill(links, [...body.querySelectorAll("section:not(#finding, [hidden])")].map(sectionLink));
	// The sections follow the same keys, so the links wait until those are built.
	return [links, following(["config", "threads"], () => void queueMicrotask(update))];
}

function start() {
	/** @type {PageData} */
	const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
	const body = tag("div");
	const bar = tag("nav");
	const page = /** @type {HTMLElement} */ (document.getElementById("page"));
	fill(page, bar, body, note(`Made by shumai-exec ${data.version}.`));
	const theme = themeSwitch();
	const choosers = data.comparison ? showComparison(data.comparison, body) : showReport(data, body);
	fill(bar, sectionLinks(body), tag("div", { class: "choices" }, choosers, theme));
	addEventListener("keydown", searchOnSlash);
	followHistory();
	requestAnimationFrame(scrollToSection);
}

start();
