// Where a result comes from: its runs, its machine and its command.
import { copyable, folded, note, tag } from "./dom.js";
import {
	asCapacity,
	asCommand,
	asCount,
	asNumber,
	asSeconds,
	asText,
	isNumber,
	sweptTitle,
	withUnit,
} from "./format.js";
import { table } from "./table.js";

/** @param {Result} result */
export function runsSection({ bench_results: points, unit, load_results: before, cleanup_results: after }) {
	const runs = points.flatMap((point) => (point.runs ?? []).map((run) => ({ ...run, threads: point.thread_cnt })));
	const listing = table(runs, [
		{ title: sweptTitle(), cell: (run) => asCount(run.threads) },
		{ title: "Purpose", kind: "words", cell: (run) => (run.timed ? null : "profile only") },
		{ title: "Result", cell: (run) => withUnit(run.result, unit) },
		{ title: "Wall time", cell: (run) => asSeconds(run.wall_seconds) },
		{ title: "Status", cell: (run) => asCount(run.status) },
		{ title: "Started", kind: "words whole", cell: (run) => run.started, sortBy: (run) => run.started ?? "" },
		{ title: "Failure", kind: "words", cell: (run) => run.failure },
		{ title: "Log", kind: "code", cell: (run) => run.log },
	]);
	const noted = Object.entries({ before, after }).flatMap(([when, notes]) =>
		Object.entries(notes ?? {}).map(([key, value]) => ({ when, key, value })),
	);
	return [
		points.some((point) => point.failed_runs) ? listing : folded("Every run", listing),
		table(noted, [
			{ title: "Noted by the program", kind: "words", cell: ({ key }) => key },
			{ title: "When", kind: "words", cell: ({ when }) => `${when} the first window` },
			{ title: "Value", cell: ({ value }) => asNumber(value) },
		]),
	];
}

/**
 * The folder that holds this page would be refused, so the options that name it are dropped. So is the shard of a merged result's first part.
 * @param {Result} result
 */
function argumentsToRepeat({ plan, config }) {
	const words = plan.arguments ?? [];
	const command = config.command ?? [];
	const tail = words.slice(words.length - command.length);
	const optionCount = words.length - (command.every((word, index) => word === tail[index]) ? command.length : 0);
	const namesFolder = (/** @type {string} */ word) => word === "-o" || word === "--output";
	const namesShard = (/** @type {number} */ index) =>
		!isNumber(plan.shard) && (/^--shard(=|$)/.test(words[index]) || words[index - 1] === "--shard");
	const dropped = (/** @type {string} */ word, /** @type {number} */ index) =>
		index < optionCount &&
		(namesFolder(word) ||
			namesFolder(words[index - 1]) ||
			namesShard(index) ||
			/^(-o.|--output=|--resume$)/.test(word));
	return words.filter((word, index) => !dropped(word, index));
}

/** With the variables that chose a part of the sweep, and a new folder if the config names this one. @param {Result} result */
function commandToRepeat(result) {
	const { selection, config_text: text } = result.plan;
	const words = argumentsToRepeat(result).map((word) => asCommand([word]));
	const configAt = words.findIndex((word) => /^'?(-c|--config)/.test(word));
	if (configAt > 0 && /^\s*["']?output["']?\s*=/m.test(text ?? ""))
		words.splice(configAt, 0, '-o "shumai-results/$(date +%s)"');
	const variables = (selection ?? []).map((setting) =>
		setting.replace(/=(.*)/s, (_, value) => `=${asCommand([value])}`),
	);
	return [...variables, ...words].join(" ");
}

/** @param {string} key @param {unknown} value */
function environmentText(key, value) {
	if (key === "caches" && Array.isArray(value))
		return value.map((cache) => `L${cache.level} ${cache.type} ${asCapacity(cache.bytes)}`).join(", ");
	if (key === "command" && Array.isArray(value)) return asCommand(value);
	if (typeof value !== "number") return asText(value);
	if (/^memory|^swap$|_bytes$/.test(key)) return asCapacity(value);
	return key.endsWith("_speed") ? `${Math.round(value)} MHz` : String(value);
}

/** @param {Record<string, unknown>} members @returns {Content} */
function environmentEntries(members, prefix = "") {
	return Object.entries(members).map(([key, value]) => {
		if (key === "unavailable_codes") return null;
		const title = prefix + (prefix === "variables: " ? key : key.replaceAll("_", " "));
		if (value && typeof value === "object" && !Array.isArray(value))
			return environmentEntries({ ...value }, `${title}: `);
		const text = environmentText(key, value);
		return text && tag("div", {}, tag("dt", {}, title), tag("dd", {}, text));
	});
}

/** @param {Result} result @param {Result[]} results Only the first of a config has its text. */
export function reproductionSection(result, results) {
	const { plan, env } = result;
	plan.config_text ??= results.find(
		(other) => other.plan.config_text && other.plan.config_sha256 === plan.config_sha256,
	)?.plan.config_text;
	const lines = [plan.directory && asCommand(["cd", plan.directory]), commandToRepeat(result)];
	return [
		plan.arguments && copyable(lines.filter(Boolean).join("\n")),
		isNumber(plan.merged_ranks) && note(`Start it on ${plan.merged_ranks} ranks, and merge their results.`),
		plan.config_text
			? [note(`With this as ${plan.config_path}:`), copyable(plan.config_text)]
			: plan.config_path && note(`The text of ${plan.config_path} is with the first configuration.`),
		tag("h3", {}, "Environment"),
		tag("dl", {}, environmentEntries(env)),
	];
}
