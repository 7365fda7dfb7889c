// The flamegraphs of a configuration.
import { asBytes, asCount, asNumber, asSeconds, counted, isNumber, threadPhrase } from "./format.js";
import { note } from "./dom.js";
import { loadProfile } from "./profile.js";
import { ProfilePanel, differenceViews, exactSearch } from "./profile_panel.js";
import { chosenPoint, chosenRange, goTo } from "./state.js";

/** @type {Record<string, [title: string, caption: string]>} */
const PROFILE_KINDS = {
	wait: ["Wait", "Where threads were blocked, by time."],
	blame: ["Blame", "Waiting for locks and signals, under the stacks of the threads that were waited for."],
	alone: ["Alone", "CPU time, times the number of workers that had nothing to do meanwhile."],
	idle: ["Idle", "Where the threads waited that did nothing in the whole window."],
	heap: ["Heap", "Bytes allocated in the window, estimated from samples and added over the profiled runs."],
	heap_calls: ["Allocations", "Calls of the allocator, estimated from samples and added over the profiled runs."],
	heap_peak: ["Heap peak", "Bytes live at the peak, estimated from samples and added over the profiled runs."],
	instructions: ["Instructions", "Instructions executed."],
	dram_bytes: ["DRAM bytes", "Traffic to and from memory, in a model of this machine's caches."],
};

/** @param {ProfileEntry} entry @returns {(weight: number) => string} */
function amountFormat({ unit, quantity, per_weight: perWeight }) {
	if (unit === "nanoseconds") return (weight) => asSeconds((weight * perWeight) / 1e9);
	if (unit === "microseconds") return (weight) => asSeconds((weight * perWeight) / 1e6);
	return (weight) => (unit === "bytes" ? asBytes(weight * perWeight) : `${asNumber(weight * perWeight)} ${quantity}`);
}

/** @param {Point} point */
function samplingCaption({ profile, runs }) {
	const rate = profile?.event
		? `one per ${asCount(profile.period)} ${profile.event}`
		: `${asCount(profile?.frequency)} Hz`;
	const faults = ["lost", "throttled", "truncated"]
		.filter((key) => profile?.[key])
		.map((key) => `, ${asCount(profile?.[key])} ${key}`);
	const profiled = runs?.filter((run) => run.profiled) ?? [];
	const cost = isNumber(profile?.slowdown)
		? ` The profiled runs took ${profile.slowdown.toFixed(2)}× the time of the timed ones.`
		: profiled.some((run) => run.timed)
			? " The result includes the sampling."
			: "";
	const samples = `${counted(profile?.samples ?? 0, "sample")} from ${counted(profiled.length, "run")}`;
	const failed = profiled.filter((run) => !run.succeeded).length;
	if (failed) faults.push(`; ${asCount(failed)} of those runs failed`);
	return `${samples} (${profile?.sampler ?? "unknown sampler"}, ${rate})${faults.join("")}.${cost}`;
}

/** @param {ProfileEntry} entry @param {Point} point @returns {import("./profile_panel.js").View} */
function viewOfEntry(entry, point) {
	const key = entry.key === "region" ? `region ${entry.name}` : entry.key;
	const view = { key, id: entry.id, amount: amountFormat(entry), cool: entry.quantity === "wait" };
	if (entry.key === "cpu") return { ...view, title: point.profile?.event ?? "CPU", caption: samplingCaption(point) };
	if (entry.key === "region")
		return { ...view, title: `Region ${entry.name}`, caption: "The samples inside this region." };
	const [title, caption] = Object.hasOwn(PROFILE_KINDS, entry.key) ? PROFILE_KINDS[entry.key] : [entry.key, ""];
	return { ...view, title, caption };
}

/** @param {import("./profile_panel.js").View} view @returns {import("./profile_panel.js").View} */
const againstRest = (view) => ({
	...view,
	key: `${view.key}-rest`,
	title: `${view.title} against the rest`,
	againstRest: true,
	caption: "Red frames have a larger share in this range than in the rest of the window, blue ones a smaller.",
});

/** @param {Result} result @param {ProfileEntry[]} entries @param {Point} point */
function viewsOfPoint(result, entries, point) {
	const points = result.bench_results;
	const isResult = (/** @type {ProfileEntry} */ entry) => Number(entry.key === result.measure?.kind);
	const own = entries.filter((entry) => points[entry.point] === point).sort((a, b) => isResult(b) - isResult(a));
	const views = own.map((entry) => viewOfEntry(entry, point));
	const timed = views.filter(({ key }) => key === "cpu" || key === "wait");
	const before = entries.find(
		(entry) => entry.key === "cpu" && points[entry.point].thread_cnt === result.scaling?.baseline,
	);
	const scale = point.scaling?.baseline_scale;
	const differences =
		before && timed[0]?.key === "cpu" && isNumber(scale)
			? differenceViews(timed[0], before.id, scale, threadPhrase(points[before.point]))
			: [];
	views.splice(timed.length, 0, ...(chosenRange() && point.series ? timed.map(againstRest) : []), ...differences);
	return views;
}

/**
 * Goes to the first of some views that has a function, and marks it there.
 * @param {Point} point @param {ProfileEntry[]} entries The point's. @param {string[]} views @param {string} [name]
 */
export function showInFlamegraph(point, entries, views, name = "") {
	const labelsOf = (/** @type {string} */ view) => {
		const key = view === "difference" && isNumber(point.scaling?.baseline_scale) ? "cpu" : view;
		const profile = loadProfile(entries.find((entry) => entry.key === key)?.id ?? "");
		return typeof profile === "string" ? [] : profile.labels.map(([label]) => label);
	};
	const view = views.find((key) => labelsOf(key).some((label) => label.includes(name))) ?? views[0];
	const search = labelsOf(view).includes(name) ? exactSearch(name) : name;
	goTo({ view, search, zoom: "", reverse: "", from: "", to: "", only: "", section: "flamegraph" });
}

/** @param {Result} result @param {ProfileEntry[]} entries */
export function profileSection(result, entries) {
	if (!entries.length) return null;
	const point = chosenPoint(result);
	const views = () => viewsOfPoint(result, entries, point);
	return views().length
		? new ProfilePanel(views).element
		: note(`No profile was recorded with ${threadPhrase(point)}.`);
}
