// Headless Chromium or, with PAGE_BROWSER=firefox-esr, Firefox, for the tests and the benchmark of the page.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium, firefox } from "playwright-core";

const BROWSER = process.env.PAGE_BROWSER ?? "chromium";
export const inFirefox = BROWSER !== "chromium";

export function launch() {
	const executablePath = execFileSync("sh", ["-c", 'command -v "$0"', BROWSER], { encoding: "utf8" }).trim();
	// Firefox's own services would otherwise reach for the network. The driver misses a
	// return to a page that Firefox kept in memory, so it keeps none.
	const firefoxUserPrefs = {
		"network.dns.disabled": true,
		"network.proxy.type": 0,
		"browser.sessionhistory.max_total_viewers": 0,
	};
	if (inFirefox) return firefox.launch({ executablePath, channel: "moz-firefox", firefoxUserPrefs });
	return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

export const urlOf = (file) => pathToFileURL(resolve(file)).href;

/** The page's `faults` collects script errors, and every request for a file that the test did not go to. */
export async function open(browser, path, options = {}) {
	const [file, fragment] = path.split("#");
	const url = urlOf(file);
	const page = await browser.newPage({ viewport: { width: 1200, height: 900 }, offline: true, ...options });
	page.setDefaultTimeout(Number(process.env.PAGE_TIMEOUT_MS ?? 60000));
	page.faults = [];
	page.on("pageerror", (error) => page.faults.push(error.stack || error.message));
	page.on("console", (message) => message.type() === "error" && page.faults.push(message.text()));
	page.on(
		"request",
		(request) =>
			!(request.isNavigationRequest() && request.url().startsWith("file:")) &&
			request.url().split("#")[0] !== url &&
			!request.url().startsWith("data:") &&
			page.faults.push(`fetched ${request.url()}`),
	);
	await page.goto(fragment ? `${url}#${fragment}` : url);
	return page;
}

let shared;
let closesBrowser = false;

/** Declares tests that each get a fresh page of one browser, and fail on any fault of that page. */
export function browserTests() {
	if (!closesBrowser) after(async () => (await shared)?.close());
	closesBrowser = true;
	return (name, path, check, options) =>
		test(name, async () => {
			const page = await open(await (shared ??= launch()), path, options);
			try {
				await check(page);
				assert.deepEqual(page.faults, []);
			} finally {
				await page.close();
			}
		});
}

/** The text of each row of the tables under a selector, with a bar between cells. */
export function rowsOf(page, selector) {
	return page.locator(`${selector} tbody tr`).evaluateAll((rows) =>
		rows.map((row) =>
			[...row.cells]
				.map((cell) => cell.innerText)
				.filter(Boolean)
				.join("|"),
		),
	);
}

/** The tables whose columns reach past their box. */
export const cutTables = (page) =>
	page
		.locator(".scroller")
		.evaluateAll((boxes) =>
			boxes.filter((box) => box.scrollWidth > box.clientWidth + 1).map((box) => box.innerText),
		);

/** Presses a figure's button, and returns the file's text. */
export async function downloadOf(page, figure) {
	const [download] = await Promise.all([page.waitForEvent("download"), press(figure, "Download SVG")]);
	return readFileSync(await download.path(), "utf8");
}

/** Moves the pointer to a frame of the page's flamegraph, and returns what the page says of it. */
export async function pointAt(page, depth, share, action = "hover") {
	const canvas = page.locator(".flame canvas");
	const { width } = await canvas.boundingBox();
	await canvas[action]({ position: { x: share * width, y: 19 * depth + 9 } });
	return frameDetails(page);
}

export async function frameDetails(page) {
	return (await page.locator(".frame-details > *").allTextContents()).join(": ");
}

export const choose = (page, label, name) =>
	page.getByRole("radiogroup", { name: label }).getByRole("radio", { name, exact: true }).click();

/** The chosen text of the chooser with this label, be it a menu or buttons. */
export const chosen = (page, label) =>
	page.locator(`select[name="${label}"] :checked, [name="${label}"]:checked + span`).textContent();

export async function chooseView(page, label) {
	if (await page.locator("select[name=View]").count()) await page.selectOption("select[name=View]", { label });
	else await choose(page, "View", label);
}

export const press = (page, name) => page.getByRole("button", { name, exact: true }).first().click();
