// time_to_open.js FILE: prints the seconds from navigation to the page's first complete frame.
import { launch, open } from "./browser.js";

const browser = await launch();
const page = await open(browser, process.argv[2]);
const drawn = () => new Promise((done) => requestAnimationFrame(() => setTimeout(() => done(performance.now()))));
console.log((await page.evaluate(drawn)) / 1000);
await browser.close();
