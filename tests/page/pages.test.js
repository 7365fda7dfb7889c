// Every test of report.html, so that one start of a browser serves them all.
import "./comparison.test.js";
import "./extremes.test.js";
import "./findings.test.js";
import "./report.test.js";
import "./state.test.js";
