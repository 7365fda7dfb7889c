// The source lines and instructions that `report --source` has put into the page.
import { note, tag, warningList } from "./dom.js";
import { asChange, asShare, readableName, threadPhrase } from "./format.js";
import { following, state, stateChooser } from "./state.js";
import { table } from "./table.js";

/**
 * As report/html_source.c writes them.
 * @typedef {{ label: string, text: string | null, origin: string | null, heading?: string, follows_gap?: boolean, self?: number, total?: number }} SourceRow
 * @typedef {{ name: string, self: number, total: number, notes?: string[], lines?: SourceRow[], instructions?: SourceRow[], cut?: boolean }} SourceFunction
 */

/** A table for each file or symbol. @param {string} label @param {string} title @param {typeof asShare} format @param {SourceRow[]} rows */
function sourceListings(label, title, format, rows = []) {
	/** @type {SourceRow[][]} */
	const groups = [];
	for (const row of rows) {
		if (row.heading) groups.push([]);
		if (row.follows_gap) groups.at(-1)?.push({ label: "⋮", text: null, origin: null });
		groups.at(-1)?.push(row);
	}
	const largest = Math.max(Number.MIN_VALUE, ...rows.map((row) => Math.abs(row.total ?? 0)));
	const shade = (/** @type {number} */ total) =>
		`background:rgb(${total < 0 ? "74 132 242" : "242 85 74"} / ${(0.4 * Math.abs(total)) / largest})`;
	const shaded = (/** @type {SourceRow} */ { text, total = 0 }) =>
		text && tag("span", { class: "source", style: shade(total) }, text);
	return groups.map((group) => [
		tag("h3", {}, group[0].heading),
		table(
			group,
			[
				{ title: "Self", kind: "sparse", cell: (row) => format(row.self || null) },
				{ title: "Total", kind: "sparse", cell: (row) => format(row.total) },
				{ title: label, cell: (row) => row.label },
				{ title, kind: "code whole", cell: shaded },
				{ title: "From", kind: "words whole", cell: (row) => row.origin },
			],
			{ limit: 200 },
		),
	]);
}

/** @param {SourceFunction} shown @param {string | false} baseline Its name, in a difference. */
function sourceSummary({ name, self, total, cut }, baseline) {
	return note(
		baseline
			? `Against ${baseline}, for the same work, ${readableName(name)} changed by ${asChange(self)} itself and by ${asChange(total)} with its callees. Changes are shares of the CPU time of ${baseline}: red rows take more, blue ones less. Small ones may be sampling noise.`
			: `${readableName(name)} has ${asShare(self)} of the profile itself, with what was inlined into it, and ${asShare(total)} in total, with its callees.`,
		cut && " The listing is cut short; `shumai-exec annotate` prints all of it.",
	);
}

/** It shows the difference whenever the flamegraph does. @param {number} resultIndex @param {Result} result @param {Point} point */
export function sourceSection(resultIndex, result, point) {
	const id = `source-${resultIndex}-${point.thread_cnt ?? 0}`;
	const [shares, changes] = [id, `${id}-difference`].map(
		(one) => /** @type {SourceFunction[]} */ (JSON.parse(document.getElementById(one)?.textContent ?? "[]")),
	);
	if (!shares.length) return null;
	/** @type {[string, string][]} */
	const views = [
		["cpu", "Shares"],
		["difference", "Difference"],
	];
	return following(["function", "view"], () => {
		const differs = changes.length > 0 && (state.view === "difference" || state.view === "shrank");
		const [functions, format] = differs ? [changes, asChange] : [shares, asShare];
		const chosen = functions.find(({ name }) => name === state.function) ?? functions[0];
		/** @type {[string, string][]} */
		const choices = functions.map(({ name }) => [name, readableName(name, 60)]);
		return [
			tag(
				"div",
				{ class: "toolbar" },
				changes.length > 0 && stateChooser("Show", "view", views, differs ? "difference" : "cpu"),
				stateChooser("Function", "function", choices, chosen.name),
			),
			sourceSummary(chosen, differs && threadPhrase({ thread_cnt: result.scaling?.baseline ?? 1 })),
			warningList(chosen.notes),
			sourceListings("Line", "Source", format, chosen.lines),
			sourceListings("Address", "Instruction", format, chosen.instructions),
			chosen.instructions &&
				!point.characterization &&
				note("A sample usually lands on the instruction after the slow one, which may belong to another line."),
		];
	});
}
