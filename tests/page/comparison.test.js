import assert from "node:assert/strict";
import { browserTests, chooseView, pointAt, press, rowsOf } from "./browser.js";

const check = browserTests();

check("a comparison", "comparison/report.html", async (page) => {
	assert.match(await page.innerText("#finding"), /Slower: ops\/s −50\.0%/);
	assert.match((await rowsOf(page, "#changes"))[0], /^true, 1 thread\|slower\|1M ops\/s\|500k ops\/s\|−50\.0%\|/);
	assert.ok((await rowsOf(page, "#details")).includes("task-clock|1 µs|2 µs|+100.0%"));
	assert.match(await page.innerText("#details"), /Per operation/);
	assert.match(await pointAt(page, 4, 0.5), /^take_lock: .* of it self \+100\.0%/);
	await chooseView(page, "Base");
	assert.match(await pointAt(page, 4, 0.2), /^take_lock: 10\.0%/);
});

check("a function that was removed shows in the difference", "comparison/report.html", async (page) => {
	assert.ok((await rowsOf(page, "#flamegraph")).some((row) => /^0\.0%\|0\.0%\|−\d.*\|zap$/.test(row)));
	await chooseView(page, "What shrank");
	assert.match(await pointAt(page, 2, 0.99), /^zap: .* change −/);
});

check("a side that failed leads, and each doubt has its reason", "broken/report.html", async (page) => {
	assert.match(await page.innerText(".finding"), /^Every run of the new side failed for true, 16 threads\./);
	await press(page, "Configuration");
	const rows = await rowsOf(page, "#changes");
	assert.deepEqual(
		rows.map((row) => row.split("|")[0]),
		["true, 4 threads", "true, 16 threads"],
	);
	assert.match(rows[1], /cannot tell\n+\w+/);
});
