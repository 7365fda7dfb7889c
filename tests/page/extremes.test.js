import assert from "node:assert/strict";
import { browserTests, frameDetails, inFirefox, pointAt, press, rowsOf } from "./browser.js";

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

check("a thread count whose runs all failed leads the page, and has no figures", "partly/report.html", async (page) => {
	assert.match(await page.innerText(".finding"), /^No result with 4 threads: every run failed\./);
	assert.ok((await rowsOf(page, "#counters")).includes("instructions|4.5G|–"));
	assert.equal((await rowsOf(page, "#bandwidth")).length, 1);
	assert.doesNotMatch(await page.innerText("main"), /scales well/);
	const chart = page.locator("#results svg").first();
	assert.deepEqual((await chart.locator("text").allTextContents()).slice(-3), ["4", "1", "Threads"]);
	for (const reset of await page.getByRole("button", { name: "Reset zoom" }).all())
		await reset.dispatchEvent("click");
});

check("a name is searched for as it is, and a long one keeps its end", "awkward/report.html", async (page) => {
	const matches = { "operator[]": "70.0%", "validate(long)": "70.0%", "[not sampled]": "0.0%", "^con.*r$": "30.0%" };
	for (const [text, share] of Object.entries(matches)) {
		await page.fill("input[type=search]", text);
		assert.equal(await page.innerText("output"), `${share} matched`, text);
	}
	assert.match(await pointAt(page, 5, 0.1), /^db::List::FindLast: /);
	await page.fill("input[type=search]", "operator+");
	assert.match((await rowsOf(page, "#flamegraph"))[0], /\|db::operator\+\(int\)$/);
});

check("a search leads to a match below the rows in view", "huge/report.html#search=deepest", async (page) => {
	await page.waitForFunction(() => document.querySelector(".flame").scrollTop > 50000);
});

check("the command repeats the same part of the sweep, in a new folder", "part/report.html", async (page) => {
	const command = `SHUMAI_FILTER='16$' SHUMAI_THREAD=4 shumai-exec -o "shumai-results/$(date +%s)" -c part.toml`;
	assert.equal((await page.locator("#reproduce pre").first().innerText()).split("\n").at(-1), command);
	await press(page, "Copy");
	assert.ok((await page.evaluate(() => getSelection().toString())).endsWith(command));
});

check("the command of merged shards repeats them all", "merged/report.html", async (page) => {
	assert.match(await page.locator("#reproduce pre").first().innerText(), /shumai-exec -t 1,4 true$/);
});

if (!inFirefox)
	check("paper says what it lacks of a flamegraph and its table", "huge/report.html", async (page) => {
		await page.emulateMedia({ media: "print" });
		assert.match(await page.innerText("#flamegraph"), /\d+ deeper rows are not printed[^]*12 of [\d,]+ rows/);
	});
