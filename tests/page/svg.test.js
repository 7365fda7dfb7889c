import assert from "node:assert/strict";
import { browserTests } from "./browser.js";

const check = browserTests();

const frame = (page, tooltip) => page.locator("#frames > g", { hasText: tooltip });
const span = (page, tooltip) =>
	frame(page, tooltip)
		.locator("rect")
		.evaluate((box) => [box.getAttribute("x"), box.getAttribute("width")].map(Number));

check("a click zooms, and Escape zooms out", "graph.svg", async (page) => {
	const before = await span(page, "take_lock");
	await frame(page, "insert").click();
	assert.equal(await page.textContent("#details"), "Function: insert (slow) (300 samples, 30.00%)");
	assert.equal(await frame(page, "insert").locator("text").textContent(), "insert (slow)");
	assert.deepEqual(await span(page, "take_lock"), [343.33, 666.67]);
	assert.ok(await frame(page, "lookup").isHidden());
	await page.keyboard.press("Escape");
	assert.deepEqual(await span(page, "take_lock"), before);
	assert.ok(await frame(page, "lookup").isVisible());
});

check("a search counts nested matches once", "graph.svg", async (page) => {
	page.on("dialog", (dialog) => dialog.accept("hash|lookup"));
	await page.click("#search");
	assert.equal(await page.textContent("#matched"), "Matched: 80.0%");
	assert.equal(await page.locator(".match").count(), 3);
	await page.click("#search");
	assert.equal(await page.locator(".match").count(), 0);
});

check("a search finds the end of a long name, and names that look like patterns", "names.svg", async (page) => {
	const shares = { _M_lower_bound: 40, "validate(long)": 30, "operator[]": 20, "[not sampled]": 10, "^v|d]$": 40 };
	for (const [text, share] of Object.entries(shares)) {
		page.once("dialog", (dialog) => dialog.accept(text));
		await page.keyboard.press("/");
		assert.equal(await page.textContent("#matched"), `Matched: ${share}.0%`, text);
	}
});

check("the details of a long name keep its last part and its figures in the picture", "names.svg", async (page) => {
	await frame(page, "std::_Rb_tree").hover();
	assert.equal(await page.textContent("#details"), "Function: std::_Rb_tree::_M_lower_bound (40 samples, 40.00%)");
});
