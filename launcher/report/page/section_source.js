// The source lines and instructions that `report --source` has put into the page.
import { note, tag, warningList } from "./dom.js";
import { asShare, readableName } from "./format.js";
import { following, state, stateChooser } from "./state.js";
import { table } from "./table.js";

/**
 * As report/html_source.c writes them.
 * @typedef {{ label: string, text: string | null, origin: string | null, heading?: string, follows_gap?: boolean, self?: number, total?: number }} SourceRow
 * @typedef {{ name: string, self: number, total: number, notes?: string[], lines?: SourceRow[], instructions?: SourceRow[], cut?: boolean }} SourceFunction
 */

/** A table for each file or symbol. @param {string} label @param {string} title @param {SourceRow[]} rows */
function sourceListings(label, title, rows = []) {
	/** @type {SourceRow[][]} */
	const groups = [];
	for (const row of rows) {
		if (row.heading) groups.push([]);
		if (row.follows_gap) groups.at(-1)?.push({ label: "⋮", text: null, origin: null });
		groups.at(-1)?.push(row);
	}
	const hottest = Math.max(...rows.map((row) => row.total ?? 0));
	const shaded = (/** @type {SourceRow} */ { text, total = 0 }) =>
		text && tag("span", { class: "source", style: `background:rgb(242 85 74 / ${(0.4 * total) / hottest})` }, text);
	return groups.map((group) => [
		tag("h3", {}, group[0].heading),
		table(
			group,
			[
				{ title: "Self", cell: (row) => asShare(row.self || null) },
				{ title: "Total", cell: (row) => asShare(row.total) },
				{ title: label, cell: (row) => row.label },
				{ title, kind: "code whole", cell: shaded },
				{ title: "From", kind: "words whole", cell: (row) => row.origin },
			],
			{ limit: 200 },
		),
	]);
}

/** @param {number} resultIndex @param {Point} point */
export function sourceSection(resultIndex, point) {
	const element = document.getElementById(`source-${resultIndex}-${point.thread_cnt ?? 0}`);
	/** @type {SourceFunction[]} */
	const functions = JSON.parse(element?.textContent ?? "[]");
	if (!functions.length) return null;
	/** @type {[string, string][]} */
	const choices = functions.map(({ name }) => [name, readableName(name, 60)]);
	return following(["function"], () => {
		const chosen = functions.find(({ name }) => name === state.function) ?? functions[0];
		return [
			tag("div", { class: "toolbar" }, stateChooser("Function", "function", choices, chosen.name)),
			note(
				`${readableName(chosen.name)} has ${asShare(chosen.self)} of the profile itself, with what was inlined into it, and ${asShare(chosen.total)} in total, with its callees.`,
				chosen.cut && " The listing is cut short; `shumai-exec annotate` prints all of it.",
			),
			warningList(chosen.notes),
			sourceListings("Line", "Source", chosen.lines),
			sourceListings("Address", "Instruction", chosen.instructions),
		];
	});
}
