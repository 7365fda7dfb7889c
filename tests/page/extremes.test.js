import assert from "node:assert/strict";
import { browserTests, frameDetails, pointAt, rowsOf } from "./browser.js";

const check = browserTests();
const MARKUP = "</script><!--<img src=x onerror=alert(1)>";

check("names stay text", "awkward/report.html", async (page) => {
	assert.equal(await page.locator("img").count(), 0);
	for (const part of ["header", "#finding", "#regions", "#flamegraph", "#timeline"])
		assert.ok((await page.innerText(part)).includes(MARKUP), part);
	assert.match(await pointAt(page, 3, 0.9), /^constructor: 30\.0%/);
	await page.fill("input[type=search]", "alert(1");
	assert.equal(await page.innerText("output"), "70.0% matched");
});

check("the command to repeat is quoted, and loses only our own -o", "awkward/report.html", async (page) => {
	assert.ok((await page.innerText("#reproduce pre")).endsWith(`shumai-exec -t 1,4 gcc -o '${MARKUP}' 'it'\\''s'`));
});

check("failed runs give no result, and are listed", "failed/report.html", async (page) => {
	assert.match(await page.innerText("#finding"), /No result[^]*left out of the figures: 3 runs/);
	assert.match((await rowsOf(page, "#runs"))[0], /\|3\|it crashed$/);
	assert.doesNotMatch(await page.innerText("main"), /NaN|undefined|null/);
});

check("damage costs only its own section", "damaged/report.html", async (page) => {
	assert.match(await page.innerText("#thread-time"), /cannot be shown/);
	assert.equal((await rowsOf(page, "#results")).length, 2);
	assert.equal(page.faults.splice(0).length, 1);
});

check("a huge profile is whole, and its deepest frame can be reached", "huge/report.html", async (page) => {
	assert.doesNotMatch(await page.innerText("#flamegraph"), /are merged/);
	await page.locator(".flame").evaluate((flame) => flame.scrollTo(0, flame.scrollHeight));
	assert.match(await pointAt(page, 31, 0.01), /^deepest: .*, 50 s/);
	await page.getByLabel("Reverse").check();
	await page.locator(".flame canvas").press("ArrowDown");
	assert.match(await frameDetails(page), /^deepest: /);
});
