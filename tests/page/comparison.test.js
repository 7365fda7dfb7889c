import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { browserTests, chooseView, cutTables, inFirefox, pointAt, press, rowsOf } from "./browser.js";

const check = browserTests();

check("a comparison", "comparison/report.html", async (page) => {
	assert.match(await page.innerText("#finding"), /Slower: ops\/s −50\.0%/);
	assert.match((await rowsOf(page, "#changes"))[0], /^true, 1 thread\|slower\|−50\.0%\|.*\|1M ops\/s\|500k ops\/s$/);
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

check("a difference has one figure, in the page and in its SVG", "comparison/report.html", async (page) => {
	const [name] = readdirSync("comparison", { recursive: true }).filter((file) => file.endsWith(".svg"));
	assert.match(readFileSync(`comparison/${name}`, "utf8"), /<title>take_lock \([^<]*\+100\.00%/);
	assert.match(await pointAt(page, 4, 0.5), /^take_lock: .* of it self \+100\.0%/);
});

check("a function that now sleeps is named", "sleeping/report.html", async (page) => {
	assert.match(await page.innerText(".finding"), /^Slower[^]*more waiting in flush_log \(log\.c:3\)/);
	assert.ok((await rowsOf(page, "#details")).some((row) => /^flush_log\|0 s\|.*\|log\.c:3$/.test(row)));
});

check("microseconds are no seconds, and one run has no interval", "microseconds/report.html", async (page) => {
	assert.match((await rowsOf(page, "#changes"))[0], /one run has no interval.*\n*\|\+[\d.]+%\|95\.59 µs\|2\.5 ms$/);
});

check("instructions are no seconds", "instructions/report.html", async (page) => {
	assert.match((await rowsOf(page, "#changes"))[0], /\|\+150\.0%\|1M instructions\|2\.5M instructions$/);
	assert.match(await page.innerText(".finding"), /more instructions in grown/);
	assert.ok((await rowsOf(page, "#details")).some((row) => row.startsWith("grown|1M|2M|")));
});

check("sides in unlike units have no figures", "unlike/report.html", async (page) => {
	assert.match(await page.innerText(".finding"), /^Cannot tell\.\s+Why: the two sides measure different things/);
	assert.doesNotMatch((await rowsOf(page, "#changes")).join().replace("1 thread", ""), /\d/);
	assert.ok(await page.isHidden("#details"));
});

check("a noisy row does not flatten the plot of the others", "noisy/report.html", async (page) => {
	assert.match((await rowsOf(page, "#changes")).join(), /1 thread\|slower.*−20\.0%[^]*4 threads\|cannot tell/);
	const place = await page
		.locator("#changes .estimate")
		.first()
		.evaluate((mark) => parseFloat(mark.style.left));
	assert.ok(place < 15, `at ${place}%`);
});

check(
	"a phone shows each name and verdict whole",
	"noisy/report.html",
	async (page) => {
		const edges = await page
			.locator("#changes td.words")
			.evaluateAll((cells) => cells.map((cell) => cell.getBoundingClientRect().left + cell.scrollWidth));
		assert.ok(edges.length === 4 && Math.max(...edges) <= 390, String(edges));
	},
	{ viewport: { width: 390, height: 800 } },
);

if (!inFirefox)
	check("paper has every column of a comparison", "noisy/report.html", async (page) => {
		await page.setViewportSize({ width: 700, height: 900 });
		await page.emulateMedia({ media: "print" });
		assert.deepEqual(await cutTables(page), []);
	});
