// Figures as people read them. What was not measured gives "", which a table shows as a dash.

/** @param {unknown} value @returns {value is number} */
export const isNumber = (value) => Number.isFinite(value);

/** @param {(value: number) => string} format @returns {(value: Figure) => string} */
const ifMeasured = (format) => (value) => (isNumber(value) ? format(value).replace("-", "−") : "");

/**
 * Four digits, and the prefix for the power of 1,000 that is left.
 * @param {number} value @param {string[]} prefixes @param {number} lowestPower
 */
function withPrefix(value, prefixes, lowestPower = 0) {
	const rounded = Number(value.toPrecision(4));
	const power = rounded ? Math.floor(Math.log10(Math.abs(rounded)) / 3) : 0;
	const index = Math.max(0, Math.min(prefixes.length - 1, power - lowestPower));
	return `${Number((rounded / 1000 ** (index + lowestPower)).toPrecision(4))}${prefixes[index]}`;
}

export const asNumber = ifMeasured((value) =>
	value && Math.abs(value) < 0.001 ? value.toExponential(2) : withPrefix(value, ["", "k", "M", "G", "T", "P"]),
);
export const asCount = ifMeasured((value) => Math.round(value).toLocaleString("en-US"));
export const asSeconds = ifMeasured((value) => withPrefix(value, [" ns", " µs", " ms", " s"], -3));
export const asBytes = ifMeasured((value) => withPrefix(value, [" B", " kB", " MB", " GB", " TB"]));
export const asByteRate = ifMeasured((value) => `${asBytes(value)}/s`);
export const asShare = ifMeasured((value) => `${(100 * value).toFixed(1)}%`);
export const asPercent = ifMeasured((value) => `${asNumber(100 * value)}%`);
export const asChange = ifMeasured((value) =>
	Math.abs(value) < 0.0005 ? "0.0%" : `${value > 0 ? "+" : ""}${(100 * value).toFixed(1)}%`,
);
export const asFactor = ifMeasured((value) => `${value.toFixed(2)}×`);

/** Sizes of caches, which are powers of two or close to them. */
export const asCapacity = ifMeasured((value) => {
	const power = Math.max(0, Math.min(4, Math.floor(Math.log2(value) / 10)));
	return `${Number((value / 1024 ** power).toPrecision(3))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
});

/** In seconds. @type {Map<string | undefined, number>} */
const TIME_UNITS = new Map(Object.entries({ s: 1, ms: 1e-3, us: 1e-6, µs: 1e-6, ns: 1e-9 }));

/** What a result in this unit is called. @param {string | undefined} unit */
export const quantityName = (unit) => (TIME_UNITS.has(unit) ? "time" : (unit ?? "result"));

/** A time has its unit, and any other result none. @param {string | undefined} unit */
export function resultFormat(unit) {
	const seconds = TIME_UNITS.get(unit);
	return seconds ? ifMeasured((value) => asSeconds(value * seconds)) : asNumber;
}

/** @param {Figure} value @param {string | undefined} unit */
export function withUnit(value, unit) {
	const text = resultFormat(unit)(value);
	return text && unit && !TIME_UNITS.has(unit) ? `${text} ${unit}` : text;
}

/** @param {Figure} low @param {Figure} high @param {(value: Figure) => string} format */
export const asInterval = (low, high, format) =>
	isNumber(low) && isNumber(high) ? `${format(low)} to ${format(high)}` : "";

/** @param {string} name The kernel counts clocks in nanoseconds. */
export const counterFormat = (name) =>
	/-clock(:|$)/.test(name) ? ifMeasured((value) => asSeconds(value / 1e9)) : asNumber;

/** @param {number} count @param {string} noun */
export const counted = (count, noun) => `${asCount(count)} ${noun}${count === 1 ? "" : "s"}`;

/** @param {{ thread_cnt: number | null }} point */
export const threadCount = (point) => String(point.thread_cnt ?? "as is");

/** What the chosen configuration's `thread_cnt` counts. */
export const swept = { noun: "thread" };
export const sweptTitle = () => (swept.noun === "client" ? "Clients" : "Threads");

/** @param {{ thread_cnt: number | null, counts_clients?: boolean }} point */
export const threadPhrase = (point) =>
	point.thread_cnt ? counted(point.thread_cnt, point.counts_clients ? "client" : swept.noun) : "";

/** Innermost template arguments or parameters; not an operator's own signs, nor a scope such as Go's `.(*T)`. */
const NAME_GROUP = /(?<=[^\s:.,(])((?<!operator<?)<[^<>]*>|(?<!operator)\([^()]*\))/;

/**
 * A long name loses its template arguments and parameters, and then its leading scopes: the end identifies it.
 * @param {string} name @param {number} width @param {string} [plainName] As the profile has it.
 */
export function readableName(name, width = 100, plainName) {
	let text = name.length > width ? (plainName ?? name) : name;
	for (let group; !plainName && text.length > width && (group = NAME_GROUP.exec(text));)
		text = text.slice(0, group.index) + text.slice(group.index + group[0].length);
	for (let scope; text.length > width && (scope = /^.*?::(?=[^{])/.exec(text));) text = text.slice(scope[0].length);
	return text;
}

/** @param {Place} place */
export const placedName = ({ name, file, line }) =>
	`${readableName(name)}${file ? ` (${shortPlace(file, line)})` : ""}`;

/** @param {string} [file] @param {number} [line] */
export const shortPlace = (file, line) =>
	file ? `${file.slice(file.lastIndexOf("/") + 1)}${line ? `:${line}` : ""}` : "";

/** @param {unknown} value @returns {string} */
export function asText(value) {
	if (value === null || value === undefined) return "";
	if (Array.isArray(value)) return value.map(asText).join(typeof value[0] === "object" ? "; " : ", ");
	if (typeof value !== "object") return String(value);
	const members = Object.entries(value).filter(([, member]) => member !== null);
	return members.map(([key, member]) => `${key} ${asText(member)}`).join(", ");
}

/** @param {string[]} words */
export function asCommand(words) {
	return words.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}
