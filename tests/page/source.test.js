import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { browserTests, choose, chosen, rowsOf } from "./browser.js";

const check = browserTests();
const PAGE = "out/report.html#function=stir&threads=4";

check("a function's lines and instructions have their shares", PAGE, async (page) => {
	const rows = (await rowsOf(page, "#source")).join("\n");
	assert.match(rows, /\d%\|4\|.*the loop/);
	assert.match(rows, /\d%\|[0-9a-f]+\|.*\|hot\.c:4, inlined stir/);
});

check("the difference is that of annotate, and the flamegraph follows", PAGE, async (page) => {
	await choose(page, "Show", "Difference");
	const [, printed] = /(\S+)%.*the loop/.exec(readFileSync("difference.txt", "utf8"));
	const row = (await rowsOf(page, "#source")).find((one) => one.includes("the loop"));
	assert.match(row, /^\+/);
	assert.ok(Math.abs(parseFloat(row) - Number(printed)) < 0.11, `${row} against ${printed}`);
	assert.equal(await chosen(page, "View"), "Difference");
});
