// The page of `compare`.
import { lineChart, seriesColor } from "./charts.js";
import { fill, note, oneAtATime, section, sideBySide, stretch, tag, track, warningList } from "./dom.js";
import {
	asChange,
	asCount,
	asInterval,
	asPercent,
	asShare,
	asText,
	counted,
	counterFormat,
	isNumber,
	resultFormat,
	threadPhrase,
	withUnit,
} from "./format.js";
import { growthTable } from "./function_tables.js";
import { ProfilePanel } from "./profile_panel.js";
import { table } from "./table.js";

/** @param {ComparedPoint} point */
const comparedName = (point) => [point.name, threadPhrase(point)].filter(Boolean).join(", ");

/** The point to open with: the largest regression, else the largest gain. @param {ComparedPoint[]} points */
function mostTelling(points) {
	const rank = (/** @type {ComparedPoint} */ point) => ["faster", "slower"].indexOf(point.verdict);
	return [...points].sort((a, b) => rank(b) - rank(a) || Math.abs(b.change ?? 0) - Math.abs(a.change ?? 0))[0];
}

/** @param {Comparison} comparison */
function comparisonFinding({ comparisons: points, warnings }) {
	const point = mostTelling(points);
	const interval = asInterval(point.low, point.high, asChange);
	const change = `${point.unit === "s" ? "time" : point.unit} ${asChange(point.change)}${interval && ` (${interval})`}`;
	const verdict = point.verdict[0].toUpperCase() + point.verdict.slice(1);
	const verdicts = [...new Set(points.map((other) => other.verdict))];
	const tally = verdicts
		.map((kind) => `${kind}: ${points.filter((other) => other.verdict === kind).length}`)
		.join(", ");
	const lines = [
		`${verdict}${points.length > 1 ? ` for ${comparedName(point)}` : ""}${isNumber(point.change) ? `: ${change}` : ""}.`,
		point.reason && `Why: ${point.reason}.`,
		points.length > 1 && `Of ${counted(points.length, "comparison")}, ${tally}.`,
	];
	return [
		tag(
			"div",
			{ class: "finding" },
			lines.map((line) => line && tag("p", {}, line)),
		),
		warningList(warnings),
	];
}

/** @param {Comparison} comparison */
function changesTable({ comparisons: points, confidence, threshold, paired }) {
	const reach =
		1.1 *
		Math.max(
			0.01,
			...points
				.flatMap((point) => [point.change, point.low, point.high])
				.filter(isNumber)
				.map(Math.abs),
		);
	const place = (/** @type {number} */ change) => 0.5 + change / reach / 2;
	const plot = (/** @type {ComparedPoint} */ { change, low, high, verdict }) =>
		isNumber(change) &&
		track(
			isNumber(low) &&
				isNumber(high) &&
				stretch(place(low), place(high), verdict === "faster" || verdict === "slower" ? verdict : "span"),
			stretch(0.5, 0.5, "zero"),
			stretch(place(change), place(change), "estimate"),
		);
	return [
		table(points, [
			{ title: "Configuration", kind: "words", cell: comparedName, sortBy: comparedName },
			{ title: "Base", cell: (point) => withUnit(point.base?.median, point.unit) },
			{ title: "New", cell: (point) => withUnit(point.new?.median, point.unit) },
			{
				title: "Failed runs",
				cell: (point) => asCount((point.base?.failed ?? 0) + (point.new?.failed ?? 0) || null),
			},
			{ title: "CPU wait", cell: (point) => asShare(point.cpu_wait_removed || null) },
			{ title: "Change", cell: (point) => asChange(point.change), sortBy: (point) => point.change ?? 0 },
			{ title: "Interval", cell: (point) => asInterval(point.low, point.high, asChange) },
			{ title: `From ${asChange(-reach)} to ${asChange(reach)}`, kind: "graphic", cell: plot },
			{ title: "Verdict", kind: "words whole", cell: (point) => point.verdict, sortBy: (point) => point.verdict },
		]),
		note(
			`Intervals are at ${asPercent(confidence)} confidence, from ${paired ? "paired" : "unpaired"} runs. The threshold is ${asPercent(threshold)}.`,
			points.some((point) => point.cpu_wait_removed) &&
				" The change leaves out the share of the time that was spent waiting for a CPU; the medians include it.",
		),
	];
}

/** @param {ComparedPoint} point */
function runsChart(point) {
	/** @type {import("./charts.js").Series[]} */
	const series = /** @type {const} */ (["base", "new"]).map((label, index) => ({
		label,
		color: seriesColor(index),
		style: "dots",
		data: (point[label]?.values ?? []).map((y, run) => ({ x: run + 1, y })),
	}));
	const result = { title: point.unit === "s" ? "Time" : (point.unit ?? ""), format: resultFormat(point.unit) };
	return lineChart(
		"Every run, in order.",
		series,
		{ title: "Run", format: (run) => (Number.isInteger(run) ? String(run) : "") },
		result,
	);
}

/** @param {ComparedPoint} point @param {number} index */
function comparedProfiles({ baseline_scale: scale }, index) {
	const amount = (/** @type {number} */ weight) => `${asCount(weight)} samples`;
	const [base, changed] = [`base-${index}`, `new-${index}`];
	const caption =
		"For the same work, red frames take more CPU time themselves than in the base, blue ones less. Widths follow the new profile; changes are shares of the base's whole.";
	const views = [
		...(isNumber(scale) ? [{ title: "Difference", id: changed, beforeId: base, scale, amount, caption }] : []),
		{ title: "Base", id: base, amount, caption: "" },
		{ title: "New", id: changed, amount, caption: "" },
	].filter((view) => document.getElementById(view.id));
	if (!views.length) return null;
	const panel = new ProfilePanel(null);
	panel.offer(views);
	return [tag("h3", {}, "Flamegraph"), panel.element];
}

/** @param {ComparedPoint} point @param {number} index */
function comparedDetails(point, index) {
	const counters = table(point.counters ?? [], [
		{
			title: point.counters?.[0]?.per_operation ? "Per operation" : "Per run",
			kind: "words",
			cell: (counter) => counter.name,
		},
		{ title: "Base", cell: (counter) => counterFormat(counter.name)(counter.base) },
		{ title: "New", cell: (counter) => counterFormat(counter.name)(counter.new) },
		{ title: "Change", cell: (counter) => asChange(counter.change) },
	]);
	const functions = growthTable(point.functions, "Base", "New");
	const waits = growthTable(point.waits, "Base", "New");
	return [
		sideBySide(runsChart(point), counters),
		functions && [
			tag("h3", {}, "Functions whose cost changed"),
			functions,
			note("CPU time per unit of work, where it changed by more than sampling noise."),
		],
		waits && [
			tag("h3", {}, "Waits that changed"),
			waits,
			note("Blocked time per unit of work. A change is a share of the base's window."),
		],
		comparedProfiles(point, index),
	];
}

/** @param {Comparison} comparison @param {HTMLElement} body */
export function showComparison(comparison, body) {
	const points = comparison.comparisons;
	const details = (/** @type {ComparedPoint} */ point) => comparedDetails(point, points.indexOf(point));
	const side = (/** @type {string} */ role, /** @type {string} */ label) =>
		tag("p", { class: "context" }, `${role}: `, tag("code", {}, label));
	document.title = "Comparison · shumai-exec";
	fill(
		body,
		tag("header", {}, tag("h1", {}, "Comparison"), side("Base", comparison.base), side("New", comparison.new)),
		section("Finding", () => comparisonFinding(comparison)),
		section("Changes", () => changesTable(comparison)),
		section("Details", () =>
			oneAtATime("Configuration", points, comparedName, details, points.indexOf(mostTelling(points))),
		),
		section("Environment", () =>
			table(comparison.environment ?? [], [
				{ title: "What differs", kind: "words", cell: (entry) => entry.key },
				{ title: "Base", kind: "words", cell: (entry) => asText(entry.base) },
				{ title: "New", kind: "words", cell: (entry) => asText(entry.new) },
			]),
		),
	);
}
