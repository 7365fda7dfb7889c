import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import {
	browserTests,
	choose,
	chooseView,
	cutTables,
	downloadOf,
	frameDetails,
	inFirefox,
	pointAt,
	press,
	rowsOf,
} from "./browser.js";

const check = browserTests();
const PAGE = "sweep/report.html";

check("the finding comes first, and the tables hold the figures", PAGE, async (page) => {
	assert.match(await page.locator("section").first().innerText(), /4 threads give 1\.60x/);
	assert.match((await rowsOf(page, "#results"))[1], /^4\|1\.6M ops\/s\|1\.579M to 1\.622M\|.*\|1\.60×\|.*\|40\.0%$/);
	assert.ok((await rowsOf(page, "#thread-time")).includes("take_lock|100 ns|1.1 µs|+100.0%|lock.c:7"));
	assert.match((await rowsOf(page, "#bandwidth"))[1], /^4\|12 GB\/s\|8 GB\/s\|4 GB\/s\|21 GB\/s\|57\.1%\|uncore/);
	assert.deepEqual(await rowsOf(page, "#regions"), ["commit|2,000|400 ms|1G"]);
	assert.equal(await page.locator("#timeline tbody .window").count(), 8);
	assert.equal(await page.locator("#characterization svg text", { hasText: "kB" }).count(), 3);
	assert.match(await page.locator("#reproduce pre").first().innerText(), /shumai-exec -c bench\.toml$/);
});

check("estimates are marked, and what was not measured has a reason", PAGE, async (page) => {
	const counters = await rowsOf(page, "#counters");
	assert.ok(counters.includes("cycles|≈3G|≈6G") && counters.includes("instructions|4.5G|4.5G"));
	assert.ok(!counters.some((row) => row.startsWith("cache-misses")));
	assert.match(await page.innerText("#counters"), /\(cache-misses\): this CPU does not count it/);
	assert.deepEqual((await rowsOf(page, "#characterization")).slice(-3, -1), [
		"instruction-level parallelism, bound|≥3.5|≥3.5",
		"parallelism within 32 instructions|≈2|≈2",
	]);
});

const pathsIn = (file) => [...file.matchAll(/ d="([^"]*)"/g)].map(([, path]) => path);
const pathsOf = (figure) => figure.locator("path").evaluateAll((paths) => paths.map((path) => path.getAttribute("d")));

check("the speed-up's chart is the exported one, in the theme's colours", PAGE, async (page) => {
	const figure = page.locator("#results figure").nth(1);
	await press(figure, "Figures");
	assert.deepEqual(
		(await rowsOf(figure, "table")).map((row) => row.split("|").slice(0, 3).join(" ")),
		["store-1 1 1.00×", "store-1 4 1.60×", "store-16 1 1.00×", "store-16 4 1.60×"],
	);
	await press(page, "Dark");
	const title = figure.locator("text", { hasText: "Speed-up" });
	assert.equal(await title.evaluate((text) => getComputedStyle(text).color), "rgb(228, 230, 235)");
	const exported = readFileSync("speed-up.svg", "utf8");
	assert.deepEqual(await pathsOf(figure), pathsIn(exported));
	assert.equal(await downloadOf(page, figure), exported);
});

check("every chart has a download, which is the same drawing in the light theme", PAGE, async (page) => {
	assert.equal(await page.getByText("Download SVG").count(), await page.locator("figure").count());
	await press(page, "Dark");
	const figure = page.locator("#thread-time figure").first();
	const file = await downloadOf(page, figure);
	assert.match(file, /^<svg xmlns="http:\/\/www.w3.org\/2000\/svg"[^]*color="#0072b2"/);
	assert.doesNotMatch(file, /var\(|NaN/);
	assert.deepEqual(pathsIn(file), await pathsOf(figure));
});

check("a characterization lists its charts' figures, and has a roofline", PAGE, async (page) => {
	for (const button of await page.locator("#characterization").getByText("Figures").all()) await button.click();
	const rows = await rowsOf(page, "#characterization figure");
	for (const row of ["load|20%|10%", "miss ratio|64 B|50%", "0: worker-0 101|1: worker-1 102|4.096 kB"])
		assert.ok(rows.includes(row), row);
	assert.match(await page.innerText("#characterization"), /memory allows at most 5G flop\/s/);
});

check("without flops, no peak is asked for", "whole_numbers/report.html", async (page) => {
	assert.match(await page.innerText("#characterization"), /No roofline: the program did no floating-point/);
	assert.doesNotMatch(await page.innerText("main"), /measure the peak/);
});

check("a frame has its own line, and a caller in reverse that of the call", PAGE, async (page) => {
	assert.match(await pointAt(page, 2, 0.5), /^worker: .*store\.c:44$/);
	await page.getByLabel("Reverse").check();
	assert.match(await pointAt(page, 2, 0.1), /^insert: .*store\.c:25$/);
	assert.match(await pointAt(page, 2, 0.99), /^insert: .*store\.c:28$/);
});

check("another configuration has its own title and the same machine", PAGE, async (page) => {
	const environment = await page.innerText("dl");
	await page.getByRole("button", { name: "store-16" }).click();
	assert.equal(await page.innerText("h1"), "store-16");
	assert.equal(await page.innerText("dl"), environment);
	await choose(page, "Configuration", "store-1");
	assert.equal(await page.innerText("h1"), "store-1");
});

check("a click zooms, and the zoom outlasts a change of thread count", PAGE, async (page) => {
	assert.equal(await pointAt(page, 3, 0.1, "click"), "insert: 65.0%, 1.3 s · self 0.0% · store.c:25");
	assert.match(await pointAt(page, 4, 0.99), /^take_lock: 55\.0%/);
	await choose(page, "Threads", "1");
	assert.match(await pointAt(page, 4, 0.99), /^take_lock: 10\.0%/);
	await page.getByRole("button", { name: "Reset zoom" }).click();
	assert.match(await pointAt(page, 3, 0.99), /^lookup: 70\.0%/);
});

check("the views are waits, the difference and the reverse", PAGE, async (page) => {
	await chooseView(page, "Wait");
	assert.match(await pointAt(page, 5, 0.5), /^futex_wait: 100\.0%, 1\.5 s/);
	await chooseView(page, "DRAM bytes");
	assert.match(await pointAt(page, 3, 0.9), /^lookup: 75\.0%, 3 MB/);
	await chooseView(page, "Difference");
	assert.match(await pointAt(page, 4, 0.5), /^take_lock: .* of it self \+100\.0%/);
	assert.match(await pointAt(page, 3, 0.9), /^lookup: .* change 0\.0%/);
	await page.getByLabel("Reverse").check();
	assert.match(await pointAt(page, 1, 0.1), /^take_lock: 55\.0%.* change \+100\.0%/);
	assert.match(await pointAt(page, 2, 0.1), /^insert: 55\.0%/);
});

check("keys alone search, move and zoom", PAGE, async (page) => {
	await page.keyboard.press("/");
	await page.keyboard.type("hash|lookup");
	assert.equal(await page.innerText("output"), "42.5% matched");
	assert.equal((await rowsOf(page, "#flamegraph")).length, 2);
	for (const key of ["Tab", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight", "Enter", "ArrowDown"])
		await page.keyboard.press(key);
	assert.match(await frameDetails(page), /^hash: 10\.0%.*inlined/);
	assert.ok(await page.getByRole("button", { name: "Reset zoom" }).isEnabled());
	await page.keyboard.press("Escape");
	assert.ok(await page.getByRole("button", { name: "Reset zoom" }).isDisabled());
});

check("the table of functions sorts, and opens to hot lines", PAGE, async (page) => {
	assert.equal((await rowsOf(page, "#flamegraph"))[0], "55.0%|55.0%|take_lock|lock.c:7");
	await page.getByRole("button", { name: "Function", exact: true }).click();
	assert.match((await rowsOf(page, "#flamegraph"))[0], /^17\.5%\|17\.5%\|hash/);
	await page.getByRole("button", { name: "lookup" }).click();
	await page.locator("#flamegraph summary").click();
	assert.match(
		(await rowsOf(page, "#flamegraph")).join(),
		/Of its own time:\s+80\.0% src\/store\.c:12\n20\.0% src\/store\.c:15$/,
	);
});

check("hot lines sort by their weight, not by their path", PAGE, async (page) => {
	await press(page, "Hot lines");
	const places = (await rowsOf(page, "#flamegraph")).map((row) => row.split("|").at(-1));
	assert.deepEqual(places.slice(0, 2), ["lock.c:7", "store.c:12"]);
});

const background = (page) => page.evaluate(() => getComputedStyle(document.body).backgroundColor);

check(
	"on a narrow screen the page needs no scrolling sideways, and the graph stays under the pointer",
	PAGE,
	async (page) => {
		for (const width of [768, 360]) {
			await page.setViewportSize({ width, height: 700 });
			assert.ok((await page.evaluate(() => document.documentElement.scrollWidth)) <= width);
			await chooseView(page, "Difference");
			const top = () => page.locator(".flame").evaluate((flame) => flame.offsetTop);
			await pointAt(page, 0, 0.5);
			const before = await top();
			await pointAt(page, 4, 0.5);
			assert.equal(await top(), before);
		}
	},
);

// Firefox cannot be told to lay a page out for print.
if (!inFirefox)
	check(
		"paper is light and has every column, and the screen stays dark",
		PAGE,
		async (page) => {
			await page.setViewportSize({ width: 700, height: 900 });
			await page.emulateMedia({ media: "print" });
			assert.equal(await background(page), "rgb(255, 255, 255)");
			assert.deepEqual(await cutTables(page), []);
			assert.equal(
				await page
					.locator("pre")
					.last()
					.evaluate((text) => getComputedStyle(text).maxHeight),
				"none",
			);
			await page.pdf();
			await page.emulateMedia({ media: "screen" });
			assert.equal(await background(page), "rgb(20, 22, 26)");
		},
		{ colorScheme: "dark" },
	);
