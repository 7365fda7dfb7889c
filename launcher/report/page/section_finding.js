// What leads the page: the headline, each bottleneck with its evidence, and the warnings.
import { button, findingBox, note, tag, warningList } from "./dom.js";
import {
	asFactor,
	asInterval,
	asShare,
	counted,
	isNumber,
	placedName,
	resultFormat,
	threadPhrase,
	withUnit,
} from "./format.js";
import { showInFlamegraph } from "./section_profile.js";
import { chosenPoint } from "./state.js";

const WAIT_VIEWS = ["wait", "cpu"];
const COST_VIEWS = ["difference", "cpu"];

/** Each kind's title, and the views that show the code that suffers, best first. @type {Record<string, [string, string[]]>} */
const BOTTLENECK_KINDS = {
	lock: ["A lock", WAIT_VIEWS],
	dependency: ["Waiting for another thread", WAIT_VIEWS],
	io: ["I/O or a timer", WAIT_VIEWS],
	serial: ["A serial part", ["alone", "cpu"]],
	imbalance: ["Uneven work", ["alone", "cpu"]],
	oversubscribed: ["Too few CPUs", ["cpu"]],
	false_sharing: ["False sharing", COST_VIEWS],
	true_sharing: ["A shared cache line", COST_VIEWS],
	memory: ["Memory bandwidth or cache", COST_VIEWS],
	shared_core: ["A shared core or clock", COST_VIEWS],
	extra_work: ["Extra work", COST_VIEWS],
	client: ["The load generator", []],
	unknown: ["Not explained", COST_VIEWS],
};

/** @param {Point} point */
const allFailed = (point) => Boolean(point.failed_runs) && !isNumber(point.summary?.median);

/** The finding where there is no scaling to explain. @param {Result} result @param {Point} point */
function plainFinding(result, point) {
	const { median, low, high, count } = point.summary ?? {};
	if (!isNumber(median)) return [`No result: ${point.unavailable?.result ?? "no run succeeded"}.`];
	const where = point.thread_cnt ? ` with ${threadPhrase(point)}` : "";
	const interval = asInterval(low, high, resultFormat(result.unit));
	const runs = count === 1 ? "from one run" : `the median of ${counted(count ?? 0, "run")}`;
	const basis = result.measure?.kind === "instructions" ? "counted under Valgrind" : runs;
	const hottest = point.profile?.hottest_own?.[0] ?? point.profile?.hottest?.[0];
	return [
		`${withUnit(median, result.unit)}${where}, ${basis}${interval && ` (95% interval: ${interval})`}.`,
		hottest && `The hottest function is ${placedName(hottest)}, with ${asShare(hottest.share)}.`,
	];
}

/** Failure comes first, whichever thread count is chosen. @param {Result} result @param {Point} point */
function findingLines(result, point) {
	const failed = result.bench_results.filter(allFailed);
	const where = failed.map(threadPhrase).filter(Boolean).join(", ");
	const failure = `No result${where && ` with ${where}`}: every run failed.`;
	if (allFailed(point)) {
		const cause = point.runs?.find((run) => run.failure)?.failure;
		return [failure, cause && `The first failure: ${cause}.`];
	}
	const { finding, bottlenecks } = point.scaling ?? {};
	const lines = finding?.length ? finding.slice(0, bottlenecks?.length ? 1 : undefined) : plainFinding(result, point);
	return failed.length ? [failure, ...lines] : lines;
}

/** With too few CPUs, the other causes share what the CPUs allow. @param {Bottleneck} bottleneck @param {Point} point */
function costPhrase({ kind, object, lost }, point) {
	if (!isNumber(lost)) return false;
	const attainable = kind === "oversubscribed" && !object ? undefined : point.scaling?.attainable;
	const share = Math.round((100 * lost) / Number(attainable ?? point.summary?.ideal));
	return `Costs ${share}% of the ${attainable ? `${asFactor(attainable)} that the CPUs allow` : "ideal"}`;
}

/** @param {Bottleneck} bottleneck @param {Point} point @param {ProfileEntry[]} entries The point's. */
function bottleneckItem(bottleneck, point, entries) {
	const { kind, function: name, file, line, object, holder, evidence } = bottleneck;
	const [title, usualViews] = BOTTLENECK_KINDS[kind] ?? [kind, COST_VIEWS];
	const lock = point.locks?.find((other) => other.name === object);
	const burnsCpu = kind === "lock" && lock && (lock.spun ?? 0) + (lock.calls ?? 0) > (lock.slept ?? 0);
	const views = burnsCpu ? COST_VIEWS : usualViews;
	const code = (/** @type {string} */ words, /** @type {string | undefined} */ text) =>
		text && [words, tag("code", {}, text)];
	const gain = asFactor(bottleneck.speedup_without);
	const hedge = bottleneck.speedup_is_bound ? "at most" : "about";
	const cost = costPhrase(bottleneck, point);
	// An object that has no better name is called after its waiter, who is named next.
	const shownObject = name ? object?.replace(/ first seen in .*/, "") : object;
	/** @param {string} label @param {string[]} keys @param {string | undefined} shown */
	const link = (label, keys, shown) =>
		entries.length > 0 && keys.length > 0 && button(label, () => showInFlamegraph(point, entries, keys, shown));
	return tag(
		"li",
		{},
		tag(
			"p",
			{},
			tag("strong", {}, title),
			code(": ", shownObject),
			code(" in ", name && placedName({ name, file, line })),
			code(kind === "lock" ? ", held by " : ", waiting for ", holder && placedName({ name: holder })),
		),
		tag(
			"p",
			{ class: "note" },
			cost && `${cost}${gain && `; without it, the speed-up would be ${hedge} ${gain}`}. `,
			evidence && `Evidence: ${evidence.replace(/\.$/, "")}.`,
		),
		tag(
			"span",
			{ class: "actions" },
			link("Show in the flamegraph", views, name),
			holder && link("Show who held it up", ["blame", "cpu"], holder),
		),
	);
}

/** @param {Result} result @param {ProfileEntry[]} entries The chosen point's. */
export function findingSection(result, entries) {
	const point = chosenPoint(result);
	const items = point.scaling?.bottlenecks?.map((bottleneck) => bottleneckItem(bottleneck, point, entries));
	// A finding has its headline, a line for each bottleneck, and then its caveats.
	const caveats = point.scaling?.finding?.slice(1 + (items?.length ?? 0)).map((line) => note(line));
	const failed = result.bench_results.reduce((sum, other) => sum + (other.failed_runs ?? 0), 0);
	const failures = failed ? [`Failed, and left out of the figures: ${counted(failed, "run")}. See Runs, below.`] : [];
	return [
		findingBox(
			findingLines(result, point),
			Boolean(items?.length) && [tag("ol", { class: "bottlenecks" }, items), caveats],
		),
		warningList([...failures, ...(result.warnings ?? [])]),
	];
}
