import assert from "node:assert/strict";
import { browserTests, pointAt, rowsOf } from "./browser.js";

browserTests()("a comparison", "comparison/report.html", async (page) => {
	assert.match(await page.innerText("#finding"), /Slower: ops\/s −50\.0%/);
	assert.match((await rowsOf(page, "#changes"))[0], /^true, 1 thread\|1M ops\/s\|500k ops\/s\|−50\.0%\|.*\|slower$/);
	assert.ok((await rowsOf(page, "#details")).includes("task-clock|1 µs|2 µs|+100.0%"));
	assert.match(await page.innerText("#details"), /Per operation/);
	assert.match(await pointAt(page, 4, 0.5), /^take_lock: .* of it self \+100\.0%/);
	await page.getByRole("radio", { name: "Base" }).check();
	assert.match(await pointAt(page, 4, 0.25), /^take_lock: 10\.0%/);
});
