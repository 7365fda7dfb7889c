import { recolorCharts } from "./charts.js";
import { showComparison } from "./comparison_page.js";
import { button, fill, note, tag } from "./dom.js";
import { showReport } from "./report_page.js";

function themeSwitch() {
	const prefersDark = matchMedia("(prefers-color-scheme: dark)");
	const root = document.documentElement;
	const control = button("", () => setDark(!root.classList.contains("dark")));
	const setDark = (/** @type {boolean} */ dark) => {
		root.classList.toggle("dark", dark);
		control.textContent = dark ? "Light" : "Dark";
		recolorCharts();
	};
	prefersDark.addEventListener("change", () => setDark(prefersDark.matches));
	addEventListener("beforeprint", () => setDark(false));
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

/** @param {HTMLElement} body */
function sectionLinks(body) {
	const links = tag("span", { class: "links" });
	const sections = () => [...body.querySelectorAll("section:not(#finding)")];
	const update = () =>
		fill(
			links,
			sections().map(({ id, firstChild }) => tag("a", { href: `#${id}` }, firstChild?.textContent)),
		);
	new MutationObserver(update).observe(body, { childList: true });
	return links;
}

function start() {
	/** @type {PageData} */
	const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
	const bar = tag("nav");
	const body = tag("div");
	const theme = themeSwitch();
	const links = sectionLinks(body);
	fill(
		/** @type {HTMLElement} */ (document.getElementById("page")),
		bar,
		body,
		note(
			`Made by shumai-exec ${data.version}.`,
			!window.Chart && " It was built without Chart.js, so there are no charts.",
		),
	);
	if (data.comparison) showComparison(data.comparison, body);
	fill(bar, links, data.results && showReport(data, body), theme);
	addEventListener("keydown", searchOnSlash);
}

start();
