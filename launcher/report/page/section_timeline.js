// The threads of one run, and when each was inside a window.
import { legend, note, stretch, tag, track } from "./dom.js";
import { asNumber, asSeconds, isNumber } from "./format.js";
import { THREAD_STATES } from "./section_resources.js";
import { table } from "./table.js";

/** A run records no more of a thread's windows. */
const RECORDED_WINDOWS = 64;

/** The page's data has the threads of one run of each point. @param {Point} point */
const timelineRun = (point) => point.runs?.find((run) => run.threads);

/** @param {Thread} thread */
const hasMoreWindows = (thread) => (thread.windows?.length ?? 0) >= RECORDED_WINDOWS;

/** @param {Thread} thread @param {number} length */
function threadLane(thread, length) {
	const part = (/** @type {Figure} */ from, /** @type {Figure} */ to, /** @type {string} */ kind) =>
		isNumber(from) && isNumber(to) && stretch(Math.max(0, from / length), Math.min(1, to / length), kind);
	return track(
		part(thread.start, thread.end, thread.windows?.length ? "span" : "along"),
		thread.windows?.map(([from, to]) => part(from, to, "window")),
		hasMoreWindows(thread) && part(thread.windows?.at(-1)?.[1], thread.end, "unrecorded"),
	);
}

/** @param {Thread} thread */
function stateBar(thread) {
	const whole = THREAD_STATES.reduce((sum, [key]) => sum + (thread[key] ?? 0), 0);
	let end = 0;
	return whole > 0 && track(THREAD_STATES.map(([key]) => stretch(end, (end += (thread[key] ?? 0) / whole), key)));
}

/** @param {Point} point */
export function timelineSection(point) {
	const run = timelineRun(point);
	if (!run) return null;
	const threads = [...(run.threads ?? [])].sort(
		(a, b) => Number(a.idle ?? 0) - Number(b.idle ?? 0) || Number(a.tid) - Number(b.tid),
	);
	const length = Math.max(1e-9, ...threads.map((thread) => thread.end ?? 0));
	/** @param {string} title @param {string} key @returns {import("./table.js").Column<Thread>} */
	const figure = (title, key, format = asSeconds) => ({
		title,
		cell: (thread) => format(thread[key]),
		sortBy: (thread) => thread[key] ?? -1,
	});
	const marked = threads.some((thread) => thread.windows?.length);
	/** @type {[kind: string, text: string, test: (thread: Thread) => unknown][]} */
	const laneKinds = [
		["window", "inside a window", (thread) => thread.windows?.length],
		["span", "between windows", (thread) => Number(thread.windows?.length) > 1],
		["along", marked ? "measured while any thread is inside" : "measured", (thread) => !thread.windows?.length],
		["unrecorded", `after the first ${RECORDED_WINDOWS} windows`, hasMoreWindows],
	];
	return [
		legend([...laneKinds.filter(([, , test]) => threads.some(test)), ...THREAD_STATES]),
		table(threads, [
			{
				title: "Thread",
				kind: "words whole",
				cell: (thread) => [thread.name, tag("small", {}, `${thread.tid}${thread.idle ? ", idle" : ""}`)],
			},
			{ title: `From 0 to ${asSeconds(length)}`, kind: "graphic", cell: (thread) => threadLane(thread, length) },
			{ title: "Its time", kind: "graphic short", cell: stateBar },
			figure("On a CPU", "cpu"),
			figure("Blocked", "blocked"),
			figure("Waiting", "runnable"),
			figure("Operations", "operations", asNumber),
			figure("Pinned to", "pinned_cpu", asNumber),
		]),
		note(
			`Run ${1 + (point.runs?.indexOf(run) ?? 0)} of ${point.runs?.length}${run.timed ? "" : ", a profiled one"}${run.succeeded ? "" : ", which failed"}.`,
		),
	];
}
