// The page of `compare`.
import { lineChart, seriesColor } from "./charts.js";
import { fill, findingBox, note, sideBySide, stretch, tag, track, warningList } from "./dom.js";
import {
	asChange,
	asCount,
	asInterval,
	asNumber,
	asPercent,
	asSeconds,
	asShare,
	asText,
	counted,
	counterFormat,
	isNumber,
	placedName,
	quantityName,
	resultFormat,
	threadPhrase,
	withUnit,
} from "./format.js";
import { growthTable } from "./function_tables.js";
import { ProfilePanel, differenceViews } from "./profile_panel.js";
import { following, section, state, stateChooser } from "./state.js";
import { table } from "./table.js";

/** @param {ComparedPoint} point */
const comparedName = (point) => [point.name, threadPhrase(point)].filter(Boolean).join(", ");

/** Under --instructions, a function's cost and a frame's width are instructions. @param {ComparedPoint} point */
const countsInstructions = (point) => point.unit === "instructions";

/** The side on which every run failed, if any. @param {ComparedPoint} point */
const failedSide = (point) =>
	/** @type {const} */ (["new", "base"]).find((side) => point[side]?.failed && !point[side].count);

/** The point to lead with: a failure, else the largest regression, gain or doubt. @param {ComparedPoint[]} points */
function mostTelling(points) {
	const rank = (/** @type {ComparedPoint} */ point) =>
		failedSide(point) ? 3 : ["cannot tell", "faster", "slower"].indexOf(point.verdict);
	return [...points].sort((a, b) => rank(b) - rank(a) || Math.abs(b.change ?? 0) - Math.abs(a.change ?? 0))[0];
}

/** The function or wait that moved most, in the direction of the verdict. @param {ComparedPoint} point */
function largestMove(point) {
	const { verdict, functions, waits } = point;
	const sign = Number(verdict === "slower") - Number(verdict === "faster");
	const [largest] = [...(functions ?? []), ...(waits ?? [])].sort((a, b) => sign * (b.share - a.share));
	if (!largest || sign * largest.share <= 0) return null;
	const [cost, less] = countsInstructions(point) ? ["instructions", "fewer"] : ["CPU time", "less"];
	const what = waits?.includes(largest) ? "waiting" : cost;
	return `The largest change is ${sign > 0 ? "more" : less} ${what} in ${placedName(largest)}.`;
}

/** @param {Comparison} comparison */
function comparisonFinding({ comparisons: points, warnings }) {
	const point = mostTelling(points);
	const interval = asInterval(point.low, point.high, asChange);
	const change = `${quantityName(point.unit)} ${asChange(point.change)}${interval && ` (${interval})`}`;
	const verdict = failedSide(point)
		? `Every run of the ${failedSide(point)} side failed`
		: point.verdict[0].toUpperCase() + point.verdict.slice(1);
	const verdicts = [...new Set(points.map((other) => other.verdict))];
	const tally = verdicts
		.map((kind) => `${kind}: ${points.filter((other) => other.verdict === kind).length}`)
		.join(", ");
	const lines = [
		`${verdict}${points.length > 1 ? ` for ${comparedName(point)}` : ""}${isNumber(point.change) ? `: ${change}` : ""}.`,
		point.reason && `Why: ${point.reason}.`,
		largestMove(point),
		points.length > 1 && `Of ${counted(points.length, "comparison")}, ${tally}.`,
	];
	return [findingBox(lines), warningList(warnings)];
}

/** The plot's range fits the rows that have a verdict: one noisy row would flatten the rest. @param {ComparedPoint[]} points */
function plotReach(points) {
	const decided = points.filter((point) => point.verdict !== "cannot tell");
	const ends = (decided.length ? decided : points).flatMap((point) => [point.change, point.low, point.high]);
	return 1.1 * Math.max(0.01, ...ends.filter(isNumber).map(Math.abs));
}

/** Sides that measure different things have no common unit. @param {ComparedPoint} point @param {"base" | "new"} side */
const sideMedian = (point, side) =>
	(point.comparable || failedSide(point)) && withUnit(point[side]?.median, point.unit);

/** @param {Comparison} comparison */
function changesTable({ comparisons: points, confidence, threshold, paired }) {
	const reach = plotReach(points);
	const place = (/** @type {number} */ change) => Math.max(0, Math.min(1, 0.5 + change / reach / 2));
	const plot = (/** @type {ComparedPoint} */ { change, low, high, verdict }) =>
		isNumber(change) &&
		track(
			isNumber(low) &&
				isNumber(high) &&
				stretch(place(low), place(high), verdict === "faster" || verdict === "slower" ? verdict : "span"),
			stretch(0.5, 0.5, "zero"),
			Math.abs(change) <= reach && stretch(place(change), place(change), "estimate"),
		);
	return [
		table(points, [
			{ title: "Configuration", kind: "words", cell: comparedName, sortBy: comparedName },
			{
				title: "Verdict",
				kind: "words",
				cell: ({ verdict, reason }) => [verdict, reason && tag("div", { class: "note" }, reason)],
				sortBy: (point) => point.verdict,
			},
			{ title: "Change", cell: (point) => asChange(point.change), sortBy: (point) => point.change ?? 0 },
			{ title: "Interval", cell: (point) => asInterval(point.low, point.high, asChange) },
			{ title: "Base", cell: (point) => sideMedian(point, "base") },
			{ title: "New", cell: (point) => sideMedian(point, "new") },
			{
				title: "Failed runs",
				cell: (point) => asCount((point.base?.failed ?? 0) + (point.new?.failed ?? 0) || null),
			},
			{ title: "CPU wait", cell: (point) => asShare(point.cpu_wait_removed || null) },
			{ title: `From ${asChange(-reach)} to ${asChange(reach)}`, kind: "graphic", cell: plot },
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
	/** @type {import("./charts.js").ChartSeries[]} */
	const series = /** @type {const} */ (["base", "new"]).map((label, index) => ({
		label,
		color: seriesColor(index),
		style: "dots",
		data: (point[label]?.values ?? []).map((y, run) => ({ x: run + 1, y })),
	}));
	const result = { title: quantityName(point.unit), format: resultFormat(point.unit) };
	return lineChart(
		"Every run, in order.",
		series,
		{ title: "Run", format: (run) => (Number.isInteger(run) ? String(run) : "") },
		result,
	);
}

/** @param {ComparedPoint} point @param {number} index */
function comparedProfiles(point, index) {
	const scale = point.baseline_scale;
	const counts = countsInstructions(point) ? "instructions" : "samples";
	const amount = (/** @type {number} */ weight) => `${asCount(weight)} ${counts}`;
	const [base, changed] = ["Base", "New"].map((title) => {
		const key = title.toLowerCase();
		return { key, title, id: `${key}-${index}`, amount, caption: "" };
	});
	const recorded = [base, changed].filter((view) => document.getElementById(view.id));
	const differences =
		recorded.length === 2 && isNumber(scale) ? differenceViews(changed, base.id, scale, "the base") : [];
	return recorded.length > 0 && new ProfilePanel(() => [...differences, ...recorded]).element;
}

/** @param {{ name: string, estimated?: boolean }} counter @param {Figure} value */
const asCounter = ({ name, estimated }, value) => `${estimated ? "≈" : ""}${counterFormat(name)(value)}`;

/** @param {ComparedPoint} point */
function comparedDetails(point) {
	if (!point.comparable) return null;
	const counters = table(point.counters ?? [], [
		{
			title: point.counters?.[0]?.per_operation ? "Per operation" : "Per run",
			kind: "words",
			cell: (counter) => counter.name,
		},
		{ title: "Base", cell: (counter) => asCounter(counter, counter.base) },
		{ title: "New", cell: (counter) => asCounter(counter, counter.new) },
		{ title: "Change", cell: (counter) => asChange(counter.change) },
	]);
	const functions = growthTable(point.functions, "Base", "New", countsInstructions(point) ? asNumber : asSeconds);
	const waits = growthTable(point.waits, "Base", "New");
	return [
		tag("h3", {}, comparedName(point)),
		sideBySide(runsChart(point), counters),
		functions && [
			tag("h3", {}, "Functions whose cost changed"),
			functions,
			note(
				countsInstructions(point)
					? "Instructions in a run."
					: "CPU time per unit of work, where it changed by more than sampling noise.",
			),
		],
		waits && [
			tag("h3", {}, "Waits that changed"),
			waits,
			note("Blocked time per unit of work. A change is a share of the base's window."),
		],
	];
}

/** @param {Comparison} comparison @param {HTMLElement} body @returns {Content} The page's own controls. */
export function showComparison(comparison, body) {
	const points = comparison.comparisons;
	const chosen = () => points.find((point) => comparedName(point) === state.config) ?? mostTelling(points);
	const side = (/** @type {string} */ role, /** @type {string} */ label) =>
		tag("p", { class: "context" }, `${role}: `, tag("code", {}, label));
	document.title = "Comparison · shumai-exec";
	fill(
		body,
		tag("header", {}, tag("h1", {}, "Comparison"), side("Base", comparison.base), side("New", comparison.new)),
		section("Finding", () => comparisonFinding(comparison)),
		section("Changes", () => changesTable(comparison)),
		section("Details", () => comparedDetails(chosen()), ["config"]),
		section("Flamegraph", () => comparedProfiles(chosen(), points.indexOf(chosen())), ["config"]),
		section("Environment", () =>
			table(comparison.environment ?? [], [
				{ title: "What differs", kind: "words", cell: (entry) => entry.key },
				{ title: "Base", kind: "words", cell: (entry) => asText(entry.base) },
				{ title: "New", kind: "words", cell: (entry) => asText(entry.new) },
			]),
		),
	);
	/** @type {[string, string][]} */
	const choices = points.map((point) => [comparedName(point), comparedName(point)]);
	return following(["config"], () => stateChooser("Configuration", "config", choices, comparedName(chosen())));
}
