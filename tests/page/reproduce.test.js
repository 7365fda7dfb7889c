import { writeFileSync } from "node:fs";
import { browserTests } from "./browser.js";

browserTests()("the command is saved, for page.bats to run", "out/report.html", async (page) => {
	writeFileSync("repeat.sh", await page.locator("#reproduce pre").first().textContent());
});
