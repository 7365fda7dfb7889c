// Tables of functions.
import { button, note, stretch, tag, track } from "./dom.js";
import { asChange, asCount, asSeconds, asShare, readableName, shortPlace } from "./format.js";
import { KIND_NAMES, functionKey } from "./profile.js";
import { table } from "./table.js";

/** @param {FunctionCost} cost */
function hotLines([, , self, , file, line, lines]) {
	if (!file) return null;
	const listed = lines.map(([path, number, weight]) => tag("div", {}, `${asShare(weight / self)} ${path}:${number}`));
	const content = listed.length
		? [tag("div", { class: "note" }, "Of its own time:"), listed]
		: `Its busiest call: ${file}:${line}`;
	return tag("details", { class: "lines" }, tag("summary", {}, shortPlace(file, line)), content);
}

/** @param {import("./profile.js").Subject} subject @returns {(cost: FunctionCost) => Figure} */
function changeOfSelf({ profile, before, scale, swapped }) {
	if (!before) return () => null;
	const earlier = new Map(before.functions.map(([name, kind, self]) => [functionKey(name, kind), self]));
	// A function that a shortened list lacks need not be new.
	const unlisted = before.functions.length < before.function_count ? NaN : 0;
	const whole = swapped ? -profile.totals[0] : before.totals[0] * scale;
	return ([name, kind, self]) => (self - (earlier.get(functionKey(name, kind)) ?? unlisted) * scale) / whole;
}

/** Those that only the other profile has. @param {import("./profile.js").Subject} subject @returns {FunctionCost[]} */
function absentFunctions({ profile, before }) {
	if (!before || profile.functions.length < profile.function_count) return [];
	const present = new Set(profile.functions.map(([name, kind]) => functionKey(name, kind)));
	return before.functions
		.filter(([name, kind]) => !present.has(functionKey(name, kind)))
		.map(([name, kind]) => [name, kind, 0, 0, "", 0, []]);
}

/**
 * @param {import("./profile.js").Subject} subject
 * @param {((name: string) => boolean) | null} test
 * @param {{ title: string, ascending: boolean }} order
 * @param {(name: string) => void} pick
 */
export function functionTable(subject, test, order, pick) {
	const { functions, function_count: count, totals } = subject.profile;
	const change = changeOfSelf(subject);
	const share = (/** @type {number} */ weight) => weight / totals[0];
	const rows = [...functions, ...absentFunctions(subject)].filter(([name]) => test?.(name) ?? true);
	/** @type {import("./table.js").Column<FunctionCost>[]} */
	const columns = [
		{ title: "Self", cell: (cost) => asShare(share(cost[2])), sortBy: (cost) => cost[2] },
		{ title: "Total", cell: (cost) => asShare(share(cost[3])), sortBy: (cost) => cost[3] },
		{
			title: "",
			kind: "graphic short",
			cell: (cost) => track(stretch(0, share(cost[3]), "span"), stretch(0, share(cost[2]), "cpu")),
		},
		{ title: "Change", cell: (cost) => asChange(change(cost)), sortBy: (cost) => Math.abs(change(cost) || 0) },
		{
			title: "Function",
			kind: "code",
			cell: ([name, kind]) => [
				button(readableName(name), () => pick(name)),
				kind > 0 && name !== `[${KIND_NAMES[kind]}]` && tag("small", {}, KIND_NAMES[kind]),
			],
			sortBy: (cost) => cost[0],
		},
		{ title: "Hot lines", kind: "code", cell: hotLines, sortBy: (cost) => cost[6][0]?.[2] ?? 0 },
	];
	return [
		table(rows, columns, { limit: 12, order }) ?? note("No function matches."),
		functions.length < count &&
			note(`The page lists the ${asCount(functions.length)} largest of ${asCount(count)} functions.`),
	];
}

/** Functions whose cost changed beyond sampling noise. @param {Growth[] | undefined} functions @param {string} before @param {string} after */
export function growthTable(functions, before, after, asCost = asSeconds) {
	return table(
		functions ?? [],
		[
			{ title: "Function", kind: "code", cell: (grown) => readableName(grown.name) },
			{ title: before, cell: (grown) => asCost(grown.before) },
			{ title: after, cell: (grown) => asCost(grown.after) },
			{ title: "Change in the whole", cell: (grown) => asChange(grown.share) },
			{ title: "Source", kind: "code", cell: (grown) => shortPlace(grown.file, grown.line) },
		],
		{ limit: 5 },
	);
}
