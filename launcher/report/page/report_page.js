// The page of a result folder.
import { chooser, fill, section, tag } from "./dom.js";
import { asCommand, asText } from "./format.js";
import { metricLabels } from "./metrics.js";
import { characterSection } from "./section_character.js";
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
import { configurationsSection, findingSection, resultsSection } from "./section_results.js";
import { timelineSection } from "./section_timeline.js";

/** Each result's plan and environment come as changes to the previous one's. @param {Result[]} results */
function restoreShared(results) {
	results.forEach((result, index) => {
		result.plan = { ...results[index - 1]?.plan, ...result.plan };
		result.env = { ...results[index - 1]?.env, ...result.env };
	});
}

/** @param {Result} result */
function contextLine({ env, bench_results: points }) {
	const point = points.at(-1);
	const facts = [
		point?.window?.kind && `window: ${point.window.kind}`,
		env.cpu_model,
		env.cpu_num && `${env.cpu_num} CPUs`,
		env.os_release && `Linux ${env.os_release}`,
		point?.runs?.[0]?.started?.slice(0, 10),
	];
	return tag("p", { class: "context" }, facts.filter(Boolean).map(asText).join(" · "));
}

/** @param {PageData} data @param {number} index @param {(index: number) => void} choose */
function configurationSections({ results = [], profiles = [] }, index, choose) {
	const result = results[index];
	const command = result.plan.command?.length && tag("code", {}, asCommand(result.plan.command));
	const flamegraph = section("Flamegraph", () =>
		profileSection(
			result,
			profiles.filter((entry) => entry.result === index),
		),
	);
	// Without a speed-up to explain, the flamegraph is what a reader came for.
	const scales = result.bench_results.length > 1;
	return [
		tag("header", {}, tag("h1", {}, result.config.name), command || null, contextLine(result)),
		section("Finding", () => findingSection(result)),
		section("Results", () => resultsSection(results, result)),
		section("Configurations", () => configurationsSection(results, result, choose)),
		section("Characterization", () => characterSection(result)),
		!scales && flamegraph,
		section("Thread time", () => timeSection(result)),
		section("Bandwidth", () => bandwidthSection(result)),
		section("Counters", () => countersSection(result)),
		section("Other metrics", () => genericSection(result)),
		section("Regions", () => regionsSection(result)),
		section("Ranks", () => ranksSection(result)),
		scales && flamegraph,
		section("Timeline", () => timelineSection(result)),
		section("Runs", () => runsSection(result)),
		section("Reproduce", () => reproductionSection(result)),
	];
}

/** @param {PageData} data @param {HTMLElement} body @returns {Content} The page's own controls. */
export function showReport(data, body) {
	const results = data.results ?? [];
	restoreShared(results);
	Object.assign(metricLabels, data.labels);
	const names = results.map((result) => result.config.name);
	const control = tag("span");
	const show = (/** @type {number} */ index) => {
		document.title = `${names[index]} · shumai-exec`;
		fill(body, configurationSections(data, index, showAndMark));
	};
	const showAndMark = (/** @type {number} */ index) => {
		fill(control, chooser("Configuration", names, index, show));
		show(index);
	};
	if (results.length) showAndMark(0);
	return control;
}
