// Embedded profiles, and the trees that are drawn from them.

/**
 * @typedef {EmbeddedProfile & { parents: Int32Array, ends: Int32Array, totals: Float64Array, keys: string[] }} Profile
 *
 * @typedef {object} Subject What a flamegraph shows.
 * @property {Profile} profile
 * @property {Profile} [before] To compare with.
 * @property {number} scale Of `before`.
 * @property {boolean} reversed
 * @property {boolean} [swapped] Whether `before` is the later profile, so that changes have the other sign.
 */

const ROW_SIZE = 3;
const INLINED = 1;
export const KIND_NAMES = ["", "inlined", "kernel", "JIT"];

/** @type {Map<string, Profile>} */
const loadedProfiles = new Map();

/** @param {EmbeddedProfile} profile @param {number} row */
const labelOfRow = (profile, row) => profile.rows[ROW_SIZE * row + 1];
/** @param {EmbeddedProfile} profile @param {number} row */
const selfOfRow = (profile, row) => profile.rows[ROW_SIZE * row + 2];

/** Inlined copies of a function count with it. @param {string} name @param {number} kind */
export const functionKey = (name, kind) => `${kind === INLINED ? 0 : kind}${name}`;

/** @param {EmbeddedProfile} embedded @returns {Profile} */
function linkRows(embedded) {
	const count = embedded.rows.length / ROW_SIZE;
	const parents = new Int32Array(count);
	const ends = new Int32Array(count);
	const totals = new Float64Array(count);
	const path = [0];
	for (let row = 1; row < count; row++) {
		const depth = embedded.rows[ROW_SIZE * row];
		parents[row] = path[depth - 1];
		path[depth] = row;
	}
	for (let row = count - 1; row > 0; row--) {
		totals[row] += selfOfRow(embedded, row);
		totals[parents[row]] += totals[row];
		ends[row] ||= row + 1;
		ends[parents[row]] ||= ends[row];
	}
	return { ...embedded, parents, ends, totals, keys: embedded.labels.map(([name, kind]) => `${kind}${name}`) };
}

/** @param {string} id @returns {Profile | string} The profile, or why there is none. */
export function loadProfile(id) {
	let profile = loadedProfiles.get(id);
	if (!profile) {
		/** @type {EmbeddedProfile} */
		const embedded = JSON.parse(document.getElementById(id)?.textContent ?? '{"error":"none was recorded"}');
		if (embedded.error) return `No profile: ${embedded.error}.`;
		profile = linkRows(embedded);
		loadedProfiles.set(id, profile);
	}
	return profile.totals[0] ? profile : "Nothing was sampled here.";
}

/** @type {Map<string, Breakdown | null>} */
const loadedBreakdowns = new Map();

/** A profile's threads and time slices; null if it has none. They are parsed on first use. @param {string} id */
export function loadBreakdown(id) {
	if (!loadedBreakdowns.has(id))
		loadedBreakdowns.set(id, JSON.parse(document.getElementById(`${id}-breakdown`)?.textContent ?? "null"));
	return loadedBreakdowns.get(id) ?? null;
}

/** A slice that the range cuts counts in proportion. @param {Breakdown} breakdown @param {number} slice @param {ProfilePart} part */
function shareOfSlice({ slice_seconds: length }, slice, { from = 0, to = Infinity, outside = false }) {
	const inside = Math.min(slice + 1, to / length) - Math.max(slice, from / length);
	const share = Math.round(Math.max(0, inside) * 1e9) / 1e9;
	return outside ? 1 - share : share;
}

/** The functions of a part. Hot lines are known only of the whole. @param {Profile} profile */
function countFunctions(profile) {
	const places = new Map(profile.functions.map((cost) => [functionKey(cost[0], cost[1]), cost]));
	/** @type {Map<string, { cost: FunctionCost, end: number }>} */
	const byKey = new Map();
	const byLabel = profile.labels.map(([name, kind]) => {
		const key = functionKey(name, kind);
		const [, knownKind = kind, , , file = "", line = 0] = places.get(key) ?? [];
		const entry = byKey.get(key) ?? { cost: [name, knownKind, 0, 0, file, line, []], end: 0 };
		byKey.set(key, entry);
		return entry;
	});
	for (let row = 1; row < profile.totals.length; row++) {
		const entry = byLabel[labelOfRow(profile, row)];
		entry.cost[2] += selfOfRow(profile, row);
		// A recursive call is in its caller's total already.
		if (row < entry.end) continue;
		entry.cost[3] += profile.totals[row];
		entry.end = profile.ends[row];
	}
	const costs = [...byKey.values()].map(({ cost }) => cost).filter((cost) => cost[3] > 0);
	return costs.sort((a, b) => b[2] - a[2] || b[3] - a[3]);
}

/**
 * As loadProfile, for a range of time, some threads, or both. For what sets a range apart from the rest:
 *
 *     const part = { from: 1.2, to: 1.5, threads: (thread) => thread.pool === "worker-*" };
 *     const profile = loadProfilePart(id, part);
 *     const before = loadProfilePart(id, { ...part, outside: true });
 *     const scale = profile.totals[0] / before.totals[0];
 *
 * loadBreakdown(id) lists the threads to offer. Where its `unplaced` is above 0, say that a part lacks that weight.
 * @param {string} id @param {ProfilePart} part @returns {Profile | string}
 */
export function loadProfilePart(id, part) {
	const whole = loadProfile(id);
	const breakdown = loadBreakdown(id);
	if (typeof whole === "string") return whole;
	if (!breakdown) return "This profile has no threads or times.";
	const rows = whole.rows.slice();
	for (let at = 2; at < rows.length; at += ROW_SIZE) rows[at] = 0;
	const chosen = breakdown.threads.map((thread) => part.threads?.(thread) ?? true);
	for (const cell of breakdown.cells) {
		const share = chosen[cell[0]] ? shareOfSlice(breakdown, cell[1], part) : 0;
		for (let at = 2, row = 0; share && at < cell.length; at += 2) {
			row += cell[at];
			rows[ROW_SIZE * row + 2] += share * cell[at + 1];
		}
	}
	const profile = linkRows({ ...whole, rows });
	profile.functions = countFunctions(profile);
	profile.function_count = profile.functions.length;
	return profile.totals[0] ? profile : "Nothing was sampled here.";
}

/** The share of the weight that is in stacks with a frame that passes. @param {Profile} profile @param {(name: string) => boolean} test */
export function matchedShare(profile, test) {
	const matches = profile.labels.map(([name]) => test(name));
	let weight = 0;
	for (let row = 1; row < profile.totals.length;) {
		const matched = matches[labelOfRow(profile, row)];
		if (matched) weight += profile.totals[row];
		row = matched ? profile.ends[row] : row + 1;
	}
	return weight / profile.totals[0];
}

/**
 * Calls `visit` for each row that follows one of `places` in the direction of the view.
 * @param {Profile} profile
 * @param {boolean} reversed
 * @param {number[]} places Pairs of a row and the weight that came this way.
 * @param {(row: number, weight: number) => void} visit
 */
function stepOutward(profile, reversed, places, visit) {
	for (let at = 0; at < places.length; at += 2) {
		const row = places[at];
		if (!reversed) {
			for (let child = row + 1; child < profile.ends[row]; child = profile.ends[child])
				if (profile.totals[child]) visit(child, profile.totals[child]);
		} else if (row === 0) {
			for (let leaf = 1; leaf < profile.totals.length; leaf++)
				if (selfOfRow(profile, leaf)) visit(leaf, selfOfRow(profile, leaf));
		} else if (profile.parents[row]) {
			visit(profile.parents[row], places[at + 1]);
		}
	}
}

/** A frame of a flamegraph. Its children are found when first needed, so a view costs only what it draws. */
export class Frame {
	total = 0;
	totalBefore = 0;
	/** @type {number[]} */
	places = [];
	/** @type {number[]} */
	placesBefore = [];
	/** @type {Frame[] | undefined} */
	#children;
	#weightBelow = 0;
	#weightBelowBefore = 0;

	/**
	 * @param {Subject} subject @param {Frame | null} parent @param {string} name @param {number} kind
	 * @param {string} plainName Without template arguments and parameters.
	 */
	constructor(subject, parent, name, kind, plainName = name) {
		this.plainName = plainName;
		this.subject = subject;
		this.parent = parent;
		this.name = name;
		this.kind = kind;
	}

	/** @param {Subject} subject */
	static rootOf(subject) {
		const root = new Frame(subject, null, "all", 0);
		root.total = subject.profile.totals[0];
		root.totalBefore = (subject.before?.totals[0] ?? 0) * subject.scale;
		root.places = root.placesBefore = [0, 0];
		return root;
	}

	get children() {
		this.#children ??= this.#findChildren();
		return this.#children;
	}

	get self() {
		return this.children.length ? Math.max(0, this.total - this.#weightBelow) : this.total;
	}

	get growth() {
		return (this.total - this.totalBefore) * (this.subject.swapped ? -1 : 1);
	}

	/** What the colour of a difference shows: the function's own growth, or in reverse that of the path. */
	get change() {
		if (this.subject.reversed) return this.growth;
		return (this.self - (this.totalBefore - this.#weightBelowBefore)) * (this.subject.swapped ? -1 : 1);
	}

	/** The line with most of this frame's weight. In reverse, a caller's is where it called the frame above. */
	get sourceLine() {
		const { profile, reversed } = this.subject;
		const { source_lines: lines = [], row_lines: rowLines = [] } = profile;
		/** @type {Map<number, number>} */
		const weights = new Map();
		const add = (/** @type {number} */ line, /** @type {number} */ weight) =>
			line && weights.set(line, (weights.get(line) ?? 0) + weight);
		if (reversed && this.parent?.parent) {
			const { places } = this.parent;
			for (let at = 0; at < places.length; at += 2) {
				const key = profile.keys[labelOfRow(profile, profile.parents[places[at]])];
				if (key === `${this.kind}${this.name}`) add(rowLines[2 * places[at]], places[at + 1]);
			}
		} else if (this.parent) {
			for (let at = 0; at < this.places.length; at += 2)
				add(rowLines[2 * this.places[at] + 1], selfOfRow(profile, this.places[at]));
			if (!reversed) stepOutward(profile, false, this.places, (row, weight) => add(rowLines[2 * row], weight));
		}
		const [heaviest] = [...weights].sort((a, b) => b[1] - a[1]);
		return /** @type {[file?: string, line?: number]} */ (heaviest ? lines[heaviest[0] - 1] : []);
	}

	/** From below the root down to this frame. */
	get path() {
		const frames = [];
		for (let frame = /** @type {Frame} */ (this); frame.parent; frame = frame.parent) frames.push(frame);
		return frames.reverse();
	}

	#findChildren() {
		const { profile, before, scale, reversed } = this.subject;
		/** @type {Map<string, Frame>} */
		const byKey = new Map();
		stepOutward(profile, reversed, this.places, (row, weight) => {
			const label = labelOfRow(profile, row);
			const child = byKey.get(profile.keys[label]) ?? new Frame(this.subject, this, ...profile.labels[label]);
			if (!child.total) byKey.set(profile.keys[label], child);
			child.places.push(row, weight);
			child.total += weight;
			this.#weightBelow += weight;
		});
		if (before) {
			stepOutward(before, reversed, this.placesBefore, (row, weight) => {
				this.#weightBelowBefore += weight * scale;
				const child = byKey.get(before.keys[labelOfRow(before, row)]);
				if (!child) return;
				child.placesBefore.push(row, weight);
				child.totalBefore += weight * scale;
			});
		}
		const children = [...byKey.values()];
		return reversed ? children.sort((a, b) => b.total - a.total) : children;
	}
}
