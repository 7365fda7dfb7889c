import assert from "node:assert/strict";
import { browserTests, choose, chooseView, chosen, frameDetails, press, rowsOf } from "./browser.js";

const check = browserTests();
const PAGE = "explained/report.html";

check("each bottleneck has its evidence, and leads to its flamegraph", PAGE, async (page) => {
	const [lock, sharing] = await page.locator(".bottlenecks li").all();
	assert.match(await lock.innerText(), /table_lock in insert \(store\.c:25\), held by lookup[^]*38%.*3\.10×.*96%/);
	assert.match(await page.innerText(".finding"), /flamegraph\s+The evidence is from profiled runs\.$/);
	await press(lock, "Show in the flamegraph");
	assert.deepEqual([await chosen(page, "View"), await page.innerText("output")], ["Wait", "100.0% matched"]);
	assert.ok((await page.locator(".flame").boundingBox()).y < 400);
	await press(sharing, "Show in the flamegraph");
	assert.deepEqual([await chosen(page, "View"), await page.innerText("output")], ["Difference", "17.5% matched"]);
});

check("with too few CPUs, a cause has its share of what they allow", "crowded/report.html", async (page) => {
	const [lock, cpus] = await page.locator(".bottlenecks li").allInnerTexts();
	assert.match(lock, /A lock: mutex in insert\s+Costs 50% of the 2\.00× that the CPUs allow;.* at most 2\.00×/);
	assert.match(cpus, /Costs 50% of the ideal/);
});

check("locks, shared lines and the heap have a section where there are any", PAGE, async (page) => {
	assert.deepEqual(await rowsOf(page, "#locks"), ["table_lockmutex|300 ms|96.0%|insert|lookup"]);
	assert.deepEqual(await rowsOf(page, "#shared-lines"), ["totals|possibly false sharing|12.0%|1|4|hash"]);
	assert.ok((await rowsOf(page, "#heap")).includes("allocated|–|≈2 MB"));
	await choose(page, "Threads", "1");
	assert.ok(await page.isHidden("#locks"));
	assert.doesNotMatch(await page.innerText("nav"), /Locks/);
});

check("a drag over time, and a thread, narrow the flamegraph", "stalled/report.html#view=wait", async (page) => {
	const whole = await frameDetails(page);
	const surface = page.locator("#over-time .drag").first();
	await surface.scrollIntoViewIfNeeded();
	const { x, y, width } = await surface.boundingBox();
	await page.mouse.move(x + 0.7 * width, y + 20);
	await page.mouse.down();
	await page.mouse.move(x + 0.3 * width, y + 20);
	await page.mouse.up();
	const [from, to] = await Promise.all(["From", "To"].map((name) => page.inputValue(`[name=${name}]`)));
	assert.ok(Math.abs(from / to - 3 / 7) < 0.01, `${from} to ${to}`);
	assert.notEqual(await frameDetails(page), whole);
	await chooseView(page, "Wait against the rest");
	assert.match(await frameDetails(page), /change/);
	await press(page, "Whole window");
	await chooseView(page, "Wait");
	assert.equal(await frameDetails(page), whole);
	await page.selectOption("[name=Of]", "threads flusher");
	await page.fill("input[type=search]", "^serve$");
	assert.equal(await page.innerText("output"), "0.0% matched");
});

check("a range of a few samples sets no function apart", "stalled/report.html#from=0.3&to=0.31", async (page) => {
	assert.deepEqual(await rowsOf(page, "#over-time"), []);
	assert.match(await page.innerText("#over-time"), /No function's share/);
});

check(
	"a server's clients are not threads, and its figures are plotted against throughput",
	"served/report.html",
	async (page) => {
		assert.equal(await chosen(page, "Clients"), "4");
		assert.doesNotMatch(await page.innerText("#results"), /thread/i);
		await press(page.locator("#results figure").last(), "Figures");
		assert.deepEqual(await rowsOf(page, "#results figure"), ["true|1M|3", "true|1.6M|12"]);
	},
);
