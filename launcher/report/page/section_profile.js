// The flamegraphs of a configuration.
import { chooser } from "./dom.js";
import { asBytes, asCount, asNumber, asSeconds, counted, isNumber, threadCount } from "./format.js";
import { ProfilePanel } from "./profile_panel.js";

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
	return `${samples} (${profile?.sampler ?? "unknown sampler"}, ${rate})${faults.join("")}.${cost}`;
}

/** @param {ProfileEntry} entry @param {Point} point @returns {import("./profile_panel.js").View} */
function viewOfEntry(entry, point) {
	const view = { id: entry.id, amount: amountFormat(entry), cool: entry.quantity === "wait" };
	if (entry.key === "cpu") return { ...view, title: point.profile?.event ?? "CPU", caption: samplingCaption(point) };
	if (entry.key === "region")
		return { ...view, title: `Region ${entry.name}`, caption: "The samples inside this region." };
	const [title, caption] = Object.hasOwn(PROFILE_KINDS, entry.key) ? PROFILE_KINDS[entry.key] : [entry.key, ""];
	return { ...view, title, caption };
}

/** @param {Result} result @param {ProfileEntry[]} entries @param {number} index */
function viewsOfPoint(result, entries, index) {
	const point = result.bench_results[index];
	const isResult = (/** @type {ProfileEntry} */ entry) => Number(entry.key === result.measure?.kind);
	const own = entries.filter((entry) => entry.point === index).sort((a, b) => isResult(b) - isResult(a));
	const views = own.map((entry) => viewOfEntry(entry, point));
	const baseline = result.scaling?.baseline;
	const [before, after] = [baseline, point.thread_cnt].map((threads) =>
		entries.find((entry) => entry.key === "cpu" && result.bench_results[entry.point].thread_cnt === threads),
	);
	const scale = point.scaling?.baseline_scale;
	if (baseline && before && after && isNumber(scale)) {
		const caption =
			`Against ${counted(baseline, "thread")}, for the same work: red frames take more CPU time themselves, blue ones less. ` +
			"Widths follow this thread count; changes are shares of the baseline's whole.";
		const position = 1 + views.findIndex((view) => view.title === "Wait") || 1;
		views.splice(position, 0, { ...views[0], title: "Difference", beforeId: before.id, scale, caption });
	}
	return views;
}

/** @param {Result} result @param {ProfileEntry[]} entries */
export function profileSection(result, entries) {
	if (!entries.length) return null;
	const points = result.bench_results;
	const first = entries[entries.length - 1].point;
	const choose = (/** @type {number} */ index) => panel.offer(viewsOfPoint(result, entries, index));
	const panel = new ProfilePanel(chooser("Threads", points.map(threadCount), first, choose));
	choose(first);
	return panel.element;
}
