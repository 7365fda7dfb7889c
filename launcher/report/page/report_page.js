// The page of a result folder.
import { fill, tag } from "./dom.js";
import { asCommand, asText, swept, sweptTitle, threadCount } from "./format.js";
import { metricLabels } from "./metrics.js";
import { characterSection } from "./section_character.js";
import { heapSection, locksSection, sharedLinesSection } from "./section_contention.js";
import { findingSection } from "./section_finding.js";
import { reproductionSection, runsSection } from "./section_origin.js";
import { profileSection } from "./section_profile.js";
import {
	bandwidthSection,
	countersSection,
	genericSection,
	ranksSection,
	regionsSection,
	timeSection,
} from "./section_resources.js";
import { configurationsSection, resultsSection } from "./section_results.js";
import { seriesSection } from "./section_series.js";
import { sourceSection } from "./section_source.js";
import { timelineSection } from "./section_timeline.js";
import { chosenPoint, following, section, state, stateChooser } from "./state.js";

/** Each result's plan and environment come as changes to the previous one's. @param {Result[]} results */
function restoreShared(results) {
	results.forEach((result, index) => {
		result.plan = { ...results[index - 1]?.plan, ...result.plan };
		result.env = { ...results[index - 1]?.env, ...result.env };
	});
}

/** @param {Result} result */
function contextLine({ config, env, bench_results: points }) {
	const point = points.at(-1);
	const facts = [
		...Object.entries(config.params ?? {}).map(([key, value]) => `${key}: ${asText(value)}`),
		point?.window?.kind && `window: ${point.window.kind}`,
		env.cpu_model,
		env.cpu_num && `${env.cpu_num} CPUs`,
		env.os_release && `Linux ${env.os_release}`,
		point?.runs?.[0]?.started?.slice(0, 10),
	];
	return tag("p", { class: "context" }, facts.filter(Boolean).map(asText).join(" · "));
}

/** @param {PageData} data @param {Result} result */
function configurationSections(data, result) {
	const { results = [], profiles = [] } = data;
	document.title = `${result.config.name} · shumai-exec`;
	swept.noun = result.plan.counts_clients ? "client" : "thread";
	const command = result.plan.command?.length ? tag("code", {}, asCommand(result.plan.command)) : null;
	const load =
		result.plan.load && tag("p", { class: "context" }, "under the load of ", tag("code", {}, result.plan.load));
	const entries = profiles.filter((entry) => results[entry.result] === result);
	/** @param {string} title @param {(point: Point, entries: ProfileEntry[]) => Content} build */
	const ofChosenPoint = (title, build) => {
		const own = () => entries.filter((entry) => result.bench_results[entry.point] === chosenPoint(result));
		return section(title, () => chosenPoint(result) && build(chosenPoint(result), own()), ["threads"]);
	};
	const flamegraph = [
		ofChosenPoint("Over time", seriesSection),
		ofChosenPoint("Flamegraph", () => profileSection(result, entries)),
		ofChosenPoint("Source", (point) => sourceSection(results.indexOf(result), result, point)),
	];
	// Without a speed-up to explain, the flamegraph is what a reader came for.
	const scales = result.bench_results.length > 1;
	return [
		tag("header", {}, tag("h1", {}, result.config.name), command, load, contextLine(result)),
		ofChosenPoint("Finding", (_, own) => findingSection(result, own)),
		section("Results", () => resultsSection(data, result)),
		section("Configurations", () => configurationsSection(results, result)),
		ofChosenPoint("Characterization", () => characterSection(result)),
		!scales && flamegraph,
		ofChosenPoint("Thread time", () => timeSection(result)),
		ofChosenPoint("Locks", locksSection),
		ofChosenPoint("Shared lines", sharedLinesSection),
		ofChosenPoint("Heap", (point, own) => heapSection(result, point, own)),
		scales && flamegraph,
		section("Bandwidth", () => bandwidthSection(result)),
		section("Counters", () => countersSection(result)),
		section("Other metrics", () => genericSection(result)),
		ofChosenPoint("Regions", regionsSection),
		ofChosenPoint("Ranks", (point) => ranksSection(point, result.unit)),
		ofChosenPoint("Timeline", timelineSection),
		section("Runs", () => runsSection(result)),
		section("Reproduce", () => reproductionSection(result, results)),
	];
}

/** @param {Result[]} results @param {Result} result */
function reportChoosers(results, result) {
	const points = result.bench_results;
	return [
		stateChooser(
			"Configuration",
			"config",
			results.map(({ config }) => [config.name, config.name]),
			result.config.name,
		),
		points.length > 1 &&
			stateChooser(
				sweptTitle(),
				"threads",
				points.map((point) => [threadCount(point), threadCount(point)]),
				threadCount(chosenPoint(result)),
			),
	];
}

/** @param {PageData} data @param {HTMLElement} body @returns {Content} The page's own controls. */
export function showReport(data, body) {
	const results = data.results ?? [];
	if (!results.length) return null;
	restoreShared(results);
	Object.assign(metricLabels, data.labels);
	const chosen = () => results.find(({ config }) => config.name === state.config) ?? results[0];
	fill(
		body,
		following(["config"], () => configurationSections(data, chosen())),
	);
	return following(["config", "threads"], () => reportChoosers(results, chosen()));
}
