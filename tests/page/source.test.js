import assert from "node:assert/strict";
import { browserTests, rowsOf } from "./browser.js";

browserTests()(
	"a function's lines and instructions have their shares",
	"out/report.html#function=stir",
	async (page) => {
		const rows = (await rowsOf(page, "#source")).join("\n");
		assert.match(rows, /\d%\|4\|.*the loop/);
		assert.match(rows, /\d%\|[0-9a-f]+\|.*\|hot\.c:4, inlined stir/);
	},
);
