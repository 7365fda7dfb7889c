// The locks, the shared cache lines and the heap of one thread count.
import { button, note, tag } from "./dom.js";
import { asCount, asNumber, asSeconds, asShare, isNumber, placedName, readableName, threadPhrase } from "./format.js";
import { metricRow, pathsIn } from "./metrics.js";
import { showInFlamegraph } from "./section_profile.js";
import { figuresByThreads, table } from "./table.js";

const MOST_PLACES = 3;

/** Functions that lead to a flamegraph. @param {Place[] | undefined} places @param {Point} point @param {ProfileEntry[]} entries @param {string[]} views */
function placeLinks(places, point, entries, views) {
	const links = (places ?? [])
		.filter((place) => place.name)
		.slice(0, MOST_PLACES)
		.map((place) =>
			tag(
				"div",
				{},
				button(placedName(place), () => showInFlamegraph(point, entries, views, place.name)),
				Number(places?.length) > 1 && tag("small", {}, asSeconds(place.seconds)),
			),
		);
	return links.length > 0 && links;
}

/** @param {Point} point */
const ofPoint = (point) => (point.thread_cnt ? `With ${threadPhrase(point)}. ` : "");

/** @param {Point} point @param {ProfileEntry[]} entries */
export function locksSection(point, entries) {
	const listing = table(
		point.locks ?? [],
		[
			{ title: "Object", kind: "code", cell: (lock) => [lock.name, tag("small", {}, lock.kind)] },
			{ title: "Asleep", cell: (lock) => asSeconds(lock.slept), sortBy: (lock) => lock.slept ?? 0 },
			{ title: "Spinning", cell: (lock) => asSeconds(lock.spun || null), sortBy: (lock) => lock.spun ?? 0 },
			{ title: "In futex calls", cell: (lock) => asSeconds(lock.calls || null) },
			{ title: "Waits", cell: (lock) => asNumber(lock.waits || null) },
			{ title: "Held", cell: (lock) => asShare(lock.held) },
			{
				title: "Waiters",
				kind: "code",
				cell: (lock) => placeLinks(lock.waiters, point, entries, ["wait", "cpu"]),
			},
			{
				title: "Waited for",
				kind: "code",
				cell: (lock) => {
					const links = placeLinks(lock.holders, point, entries, ["blame", "cpu"]);
					return links && [links, lock.basis === "statistical" && note("inferred from what ran meanwhile")];
				},
			},
		],
		{ limit: 6 },
	);
	const held = point.locks?.some((lock) => isNumber(lock.held)) ? "; Held is a share of the window" : "";
	const method = `Estimated from samples. Times are thread time in a run's window${held}.`;
	return listing && [listing, note(ofPoint(point), method)];
}

/** @param {Point} point @param {ProfileEntry[]} entries */
export function sharedLinesSection(point, entries) {
	const users = (/** @type {SharedObject} */ { places }) =>
		places?.map((place) => ({ ...place, name: place.function }));
	const listing = table(
		point.sharing ?? [],
		[
			{
				title: "Object",
				kind: "code",
				cell: ({ object, fields }) => [object, fields && tag("div", { class: "note" }, fields.join(", "))],
			},
			{
				title: "Kind",
				kind: "words",
				cell: ({ kind, certain }) => `${certain ? "" : "possibly "}${kind.replace("_", " ")}`,
			},
			{ title: "Samples", cell: ({ share }) => asShare(share) },
			{ title: "Cache lines", cell: ({ lines }) => asCount(lines) },
			{ title: "Threads", cell: ({ threads }) => asCount(threads) },
			{ title: "Used by", kind: "code", cell: (object) => placeLinks(users(object), point, entries, ["cpu"]) },
		],
		{ limit: 6 },
	);
	const method =
		"Samples are those at the instructions that use the lines, so they include what those cost without contention.";
	return listing && [listing, note(ofPoint(point), method)];
}

/** @param {Result} result @param {Point} point @param {ProfileEntry[]} entries */
export function heapSection(result, point, entries) {
	if (result.bench_results.every(({ metrics }) => metrics["heap.allocations"]?.[0] === 0))
		return note("No allocation was sampled in the window.");
	const rows = pathsIn("heap").map((path) => metricRow(path));
	const figures = figuresByThreads("Per run", result.bench_results, rows);
	const allocators = table(point.profile?.allocators ?? [], [
		{ title: "Allocated by", kind: "code", cell: (place) => placeLinks([place], point, entries, ["heap"]) },
		{ title: "Share of bytes", cell: (place) => asShare(place.share) },
		{ title: "Through", kind: "code", cell: ({ call }) => call && readableName(call, 60) },
	]);
	return figures && [figures, allocators, allocators && note(ofPoint(point), "Estimated from samples.")];
}
