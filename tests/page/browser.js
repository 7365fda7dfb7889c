// Headless Chromium, for the tests and the benchmark of the page.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { resolve } from "node:path";
import { after, before, test } from "node:test";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

export function launch() {
	const executablePath = execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim();
	return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

/** The page's `faults` collects script errors, and every request for anything but the file itself. */
export async function open(browser, path, options = {}) {
	const url = pathToFileURL(resolve(path)).href;
	const page = await browser.newPage({ viewport: { width: 1200, height: 900 }, offline: true, ...options });
	page.setDefaultTimeout(60000);
	page.faults = [];
	page.on("pageerror", (error) => page.faults.push(error.stack || error.message));
	page.on("console", (message) => message.type() === "error" && page.faults.push(message.text()));
	page.on("request", (request) => request.url() !== url && page.faults.push(`fetched ${request.url()}`));
	await page.goto(url);
	return page;
}

/** Declares tests that each get a fresh page of one browser, and fail on any fault of that page. */
export function browserTests() {
	let browser;
	before(async () => (browser = await launch()));
	after(() => browser.close());
	return (name, path, check, options) =>
		test(name, async () => {
			const page = await open(browser, path, options);
			await check(page);
			assert.deepEqual(page.faults, []);
			await page.close();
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
