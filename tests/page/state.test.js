import assert from "node:assert/strict";
import { browserTests, choose, chosen, frameDetails, pointAt, rowsOf, urlOf } from "./browser.js";

const check = browserTests();

/** What the controls say, and what the figures are. */
async function whatIsShown(page) {
	await page.mouse.move(0, 0);
	return [
		await page.innerText("h1"),
		await chosen(page, "Threads"),
		(await rowsOf(page, "#timeline")).length,
		(await page.locator("[name=View]").count()) ? await chosen(page, "View") : "CPU",
		await page.getByLabel("Reverse").isChecked(),
		await page.inputValue("input[type=search]"),
		(await frameDetails(page)).split(",")[0],
	];
}

check("every section follows one state, which outlasts a reload and Back", "sweep/report.html", async (page) => {
	await choose(page, "Threads", "1");
	await pointAt(page, 3, 0.9, "click");
	await page.fill("input[type=search]", "hash");
	await choose(page, "Configuration", "store-16");
	const expected = ["store-16", "1", 1, "CPU", false, "hash", "lookup: 70.0%"];
	assert.deepEqual(await whatIsShown(page), expected);
	assert.match(await page.innerText(".finding"), /^1M ops\/s with 1 thread/);
	await page.reload();
	assert.deepEqual(await whatIsShown(page), expected);

	await page.getByLabel("Reverse").check();
	await page.evaluate(() => history.back());
	await page.waitForFunction(() => !document.querySelector("[type=checkbox]").checked);
	assert.deepEqual(await whatIsShown(page), expected);
});

check("Back from another page shows controls and figures that agree", "sweep/report.html", async (page) => {
	await choose(page, "Threads", "1");
	await page.fill("input[type=search]", "hash");
	await page.getByLabel("Reverse").check();
	const expected = ["store-1", "1", 1, "CPU", true, "hash", "all: 100.0%"];
	assert.deepEqual(await whatIsShown(page), expected);
	await page.goto(urlOf("failed/report.html"));
	await page.goBack({ waitUntil: "commit" });
	await page.waitForSelector("#flamegraph output");
	assert.deepEqual(await whatIsShown(page), expected);
	assert.equal(await page.innerText("output"), "35.0% matched");
});

check("a link restores its choices", "sweep/report.html#config=store-16&view=wait&reverse=1", async (page) => {
	assert.deepEqual(await whatIsShown(page), ["store-16", "4", 4, "Wait", true, "", "all: 100.0%"]);
});

check(
	"what a link names in vain is ignored",
	"sweep/report.html#config=x&threads=9&view=y&zoom=z&to=w",
	async (page) => {
		assert.deepEqual(await whatIsShown(page), ["store-1", "4", 4, "CPU", false, "", "all: 100.0%"]);
	},
);
