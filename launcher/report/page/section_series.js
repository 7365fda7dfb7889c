// A profiled run over time, and what sets a range of it apart.
import { inColor, roundTicks, shape } from "./chart_frame.js";
import { lineChart, seriesColor } from "./charts.js";
import { button, fill, note, sideBySide, tag } from "./dom.js";
import { asNumber, asSeconds, asShare, readableName } from "./format.js";
import { functionKey, loadProfilePart } from "./profile.js";
import { chosenThreads } from "./profile_panel.js";
import { THREAD_STATES } from "./section_resources.js";
import { chosenRange, following, goTo, onChange, setState } from "./state.js";
import { table } from "./table.js";

const LEAST_DRAG_PIXELS = 4;
/** Smaller changes of a function's share are not listed. */
const LEAST_RANGE_CHANGE = 0.05;
/** Nor are those of fewer samples, or of fewer standard errors. */
const LEAST_RANGE_SAMPLES = 10;
const LEAST_RANGE_ERRORS = 3;
/** A wait profile is in microseconds, and comes from about 100 looks a second. */
const LOOKS_PER_WEIGHT = 1e-4;

/** @param {number} from @param {number} to */
const chooseRange = (from, to) =>
	setState({ from: String(Number(from.toFixed(4))), to: String(Number(to.toFixed(4))) });
const clearRange = () => setState({ from: "", to: "" });

/** Each interval's amount per second. A last interval that is much shorter would be mostly noise. @param {Series} series @param {number[] | null} amounts */
function perSecond({ interval, seconds }, amounts) {
	return (amounts ?? []).flatMap((amount, index) => {
		const length = Math.min(interval, seconds - index * interval);
		return length >= interval / 2 ? [{ x: index * interval + length / 2, y: amount / length }] : [];
	});
}

/**
 * Shades the chosen range and the stalls, and lets a drag choose another range.
 * @param {Series} series @param {import("./chart_frame.js").Scale} x @param {import("./chart_frame.js").PlotArea} area
 */
function rangeOverlay({ seconds, stalls }, x, { top, bottom }) {
	const band = (/** @type {number} */ from, /** @type {number} */ to, opacity = 0.18) => {
		const [left, right] = [from, to].map((time) => x.place(Math.min(time, seconds)));
		return shape("rect", { x: left, y: top, width: right - left, height: bottom - top, opacity });
	};
	const shade = inColor("series-0");
	const showChosen = () => {
		const range = chosenRange();
		fill(shade, range && band(range.from, range.to));
	};
	const surface = band(0, seconds, 0);
	surface.classList.add("drag");
	surface.addEventListener("pointerdown", (down) => {
		const box = surface.getBoundingClientRect();
		const timeAt = (/** @type {number} */ at) => seconds * Math.max(0, Math.min(1, (at - box.left) / box.width));
		const ends = (/** @type {PointerEvent} */ { clientX }) =>
			/** @type {[number, number]} */ ([
				timeAt(Math.min(down.clientX, clientX)),
				timeAt(Math.max(down.clientX, clientX)),
			]);
		surface.setPointerCapture(down.pointerId);
		surface.onpointermove = (move) => fill(shade, band(...ends(move)));
		surface.onpointerup = surface.onpointercancel = (up) => {
			surface.onpointermove = surface.onpointerup = surface.onpointercancel = null;
			if (up.type === "pointercancel") showChosen();
			else if (Math.abs(up.clientX - down.clientX) < LEAST_DRAG_PIXELS) clearRange();
			else chooseRange(...ends(up));
			showChosen();
		};
	});
	onChange(shade, ["from", "to"], showChosen);
	showChosen();
	return [
		inColor(
			"blocked",
			stalls?.map(([from, to]) => band(from, to, 0.12)),
		),
		shade,
		surface,
	];
}

/** @param {Series} series */
function seriesCharts(series) {
	const marks = series.warm_up ? [{ at: series.warm_up, label: "warm-up" }] : [];
	const width = Math.max(360, Math.min(900, innerWidth - 48));
	const time = {
		title: "Time in the window",
		format: (/** @type {Figure} */ at) => (at ? asSeconds(at) : "0"),
		ticks: roundTicks(0, series.seconds, width / 60),
		marks,
	};
	/** @type {Parameters<typeof lineChart>[4]} */
	const options = {
		width,
		height: 130,
		left: 64,
		overlay: (x, area) => rangeOverlay(series, x, area),
	};
	const style = /** @type {const} */ ("curve");
	const rate = { label: "throughput", color: seriesColor(2), style, data: perSecond(series, series.operations) };
	const client = { ...rate, label: "the client", data: perSecond(series, series.client_cpu ?? null) };
	const states = THREAD_STATES.map(([key, label]) => ({
		label,
		color: key,
		style,
		data: perSecond(series, series[key]),
	}));
	const stalls = series.stalls?.length ? " Stalls are shaded in orange." : "";
	const step = `in steps of ${asSeconds(series.interval)}`;
	return [
		lineChart(
			`Throughput of one profiled run, ${step}.${stalls}`,
			[rate],
			time,
			{ title: "Operations/s", format: asNumber },
			options,
		),
		lineChart(
			`The client's CPU use, which follows the throughput, ${step}.${stalls}`,
			[client],
			time,
			{ title: "Client's CPUs", format: asNumber },
			options,
		),
		lineChart(
			`Threads in each state, ${step}. Blocked ones include the idle.`,
			states,
			time,
			{ title: "Threads", format: asNumber },
			options,
		),
	].filter(Boolean);
}

/** Tests two proportions. @param {{ share: number, other: number }} shares @param {number[]} samples In the range, and outside. */
function exceedsNoise({ share, other }, [inside, outside]) {
	const pooled = (share * inside + other * outside) / (inside + outside);
	const error = Math.sqrt(pooled * (1 - pooled) * (1 / inside + 1 / outside));
	return (
		share * inside >= LEAST_RANGE_SAMPLES &&
		share - other >= Math.max(LEAST_RANGE_CHANGE, LEAST_RANGE_ERRORS * error)
	);
}

/** The functions whose share is larger in the range than outside. @param {ProfileEntry | undefined} entry @param {ProfilePart} range @param {string} title */
function rangeTable(entry, range, title) {
	if (!entry) return null;
	const part = { ...range, threads: chosenThreads() };
	const [inside, outside] = [part, { ...part, outside: true }].map((one) => loadProfilePart(entry.id, one));
	if (typeof inside === "string" || typeof outside === "string") return null;
	const rest = new Map(
		outside.functions.map(([name, kind, , total]) => [functionKey(name, kind), total / outside.totals[0]]),
	);
	const samples = [inside, outside].map(({ totals }) => totals[0] * (entry.key === "wait" ? LOOKS_PER_WEIGHT : 1));
	const rows = inside.functions
		.map(([name, kind, , total]) => ({
			name,
			share: total / inside.totals[0],
			other: rest.get(functionKey(name, kind)) ?? 0,
		}))
		.filter((shares) => exceedsNoise(shares, samples))
		.sort((a, b) => b.share - b.other - (a.share - a.other));
	const show = (/** @type {string} */ search) => goTo({ view: `${entry.key}-rest`, search, section: "flamegraph" });
	return table(
		rows,
		[
			{ title, kind: "code", cell: ({ name }) => button(readableName(name), () => show(name)) },
			{ title: "In the range", cell: ({ share }) => asShare(share) },
			{ title: "In the rest", cell: ({ other }) => asShare(other) },
		],
		{ limit: 8 },
	);
}

/** For a range without a pointer. @param {Series} series */
function rangeFields({ seconds }) {
	const fields = ["From", "To"].map((name) =>
		tag("input", { type: "number", name, min: "0", step: "any", autocomplete: "off" }),
	);
	const clear = button("Whole window", clearRange);
	const show = () => {
		const range = chosenRange();
		fields[0].value = String(range?.from ?? 0);
		fields[1].value = String(range?.to ?? Number(seconds.toFixed(4)));
		clear.disabled = !range;
	};
	for (const field of fields)
		field.addEventListener("change", () => chooseRange(Number(fields[0].value), Number(fields[1].value)));
	onChange(clear, ["from", "to"], show);
	show();
	return tag(
		"div",
		{ class: "toolbar" },
		fields.map((field) => tag("label", {}, field.name, field, "s")),
		clear,
	);
}

/** @param {ProfileEntry[]} entries */
function rangeDetails(entries) {
	const range = chosenRange();
	if (!range)
		return tag(
			"p",
			{ class: "note on-screen" },
			"Drag over a chart to see that range's flamegraphs, and what sets it apart.",
		);
	const tables = [
		["cpu", "More of the CPU time"],
		["wait", "More of the waiting"],
	].map(([key, title]) =>
		rangeTable(
			entries.find((entry) => entry.key === key),
			range,
			title,
		),
	);
	return tables.some(Boolean)
		? [sideBySide(tables), note("Shares of samples, with callees, where they differ by more than sampling noise.")]
		: note(
				`No function's share is ${100 * LEAST_RANGE_CHANGE} points larger in this range than in the rest, beyond sampling noise.`,
			);
}

/** @param {Point} point @param {ProfileEntry[]} entries */
export function seriesSection({ series }, entries) {
	const charts = series && series.seconds > 3 * series.interval ? seriesCharts(series) : [];
	if (!series || !charts.length) return null;
	return [
		charts,
		!series.client_cpu && series.why_no_operations && note(`No throughput over time: ${series.why_no_operations}.`),
		rangeFields(series),
		following(["from", "to", "only"], () => rangeDetails(entries)),
	];
}
