// The page's data, as html.c writes it. docs/results.md says what the results' keys mean.

/** A figure that was not measured is null, or missing. */
type Figure = number | null | undefined;
type Figures = Record<string, Figure>;
type Content = Node | string | null | undefined | false | Content[];

interface PageData {
	version: string;
	results?: Result[];
	profiles?: ProfileEntry[];
	labels?: Labels;
	charts?: ChartGroup[];
	comparison?: Comparison;
}

/** Results that share their charts, by index, and those charts as the SVG files of chart.c. */
interface ChartGroup {
	members: number[];
	result: string | null;
	speedup: string | null;
}

/** The title and unit of each metric, by path, from the table in model/metrics.def. */
type Labels = Record<string, { title: string; unit: string | null; generic_table?: string }>;

interface Result {
	config: { name: string; command?: string[]; params?: Record<string, unknown> };
	plan: {
		shard?: Figure;
		merged_ranks?: Figure;
		command?: string[];
		arguments?: string[];
		directory?: string;
		config_path?: string;
		config_text?: string;
		config_sha256?: string;
		selection?: string[];
		counts_clients?: boolean;
		load?: string;
	};
	env: Record<string, unknown>;
	unit?: string;
	measure?: { kind: string; lower_is_better: boolean };
	warnings?: string[];
	load_results?: Figures;
	cleanup_results?: Figures;
	scaling?: { baseline: number; lead?: number; assumes_same_work: boolean; amdahl?: Figures; usl?: Figures };
	bench_results: Point[];
}

interface Point {
	thread_cnt: number | null;
	hardware?: string;
	captured?: Figures;
	locks?: ContendedLock[];
	sharing?: SharedObject[];
	summary?: Figures;
	failed_runs?: number;
	/** Each measured number by its path, such as "time.cpu", with "~" for an estimate or ">=" for a lower bound. */
	metrics: Record<string, [value: number, mark: string]>;
	window?: { kind?: string };
	/** `blocked` leaves out `idle`. */
	time?: Figures;
	perf?: Figures;
	event_labels?: Record<string, string>;
	fairness?: Figures;
	bandwidth?: Bandwidth;
	peak_bandwidth: Figure;
	regions?: Record<string, Region>;
	ranks?: (Figures & { hostname?: string; estimated?: boolean })[];
	profile?: Figures & {
		sampler?: string;
		event?: string;
		hottest?: HotFunction[];
		hottest_own?: HotFunction[];
		allocators?: (HotFunction & { call?: string })[];
	};
	scaling?: Scaling;
	characterization?: Characterization;
	unavailable?: Record<string, string>;
	/** Those of the reasons that are listed together. */
	unmeasured?: Record<string, string>;
	runs?: Run[];
	series?: Series;
}

/** One profiled run over time. Item i is from i × interval on; the last one ends at `seconds`. */
interface Series {
	interval: number;
	seconds: number;
	operations: number[] | null;
	why_no_operations?: string | null;
	/** Seconds of thread time: divided by the interval's length, they are numbers of threads. */
	cpu: number[] | null;
	blocked: number[] | null;
	runnable: number[] | null;
	client_cpu?: number[];
	warm_up?: number;
	stalls?: [from: number, to: number][];
}

type Bandwidth = Figures & { source?: string; scope?: string; bias?: string; idle?: Figures };
type Region = Figures & { perf?: Figures; coverage?: Figures; latency?: Figures };

interface Place {
	name: string;
	file?: string;
	line?: number;
	/** Of a lock's waiter or holder: its part of the waiting. */
	seconds?: Figure;
}

type Growth = Place & { before: number; after: number; share: number };

interface Bottleneck {
	kind: string;
	lost: Figure;
	function?: string;
	file?: string;
	line?: number;
	object?: string;
	holder?: string;
	speedup_without: Figure;
	speedup_is_bound?: boolean;
	evidence?: string;
}

type ContendedLock = Figures & { name: string; kind: string; basis?: string; waiters?: Place[]; holders?: Place[] };

type SharedObject = Figures & {
	kind: string;
	object: string;
	fields?: string[];
	certain: boolean;
	places?: { function: string; file?: string; line?: number }[];
};

interface Scaling {
	bottlenecks?: Bottleneck[];
	attainable?: number;
	lost: Figure;
	causes?: Figures;
	cause?: string;
	finding?: string[];
	baseline_scale: Figure;
	functions?: Growth[];
}

interface Run {
	succeeded: boolean;
	profiled: boolean;
	timed: boolean;
	status: Figure;
	failure?: string;
	result: Figure;
	started?: string;
	wall_seconds: Figure;
	log?: string;
	threads?: Thread[];
}

type Thread = Figures & { name?: string; idle?: boolean; windows?: [number, number][] };

type Characterization = Figures & {
	mix?: Record<string, Figures>;
	miss_ratio_curve?: { bytes: number; miss_ratio: number }[];
	caches?: { level: number; bytes: number }[];
	ilp_windows?: { window: number; ilp: Figure }[];
	peak?: Figures;
	sampling?: { share: number; estimates: string[]; lower_bounds?: string[] };
	threads?: { tid: number; name: string }[];
	communication?: Figures & {
		matrix?: { from: number; to: number; bytes: number }[];
		false_sharing?: {
			functions: string[];
			sources: (string | null)[];
			fields?: string[];
			lines: number;
			transfers: number;
		}[];
		openmp?: Figures;
		mpi?: Record<string, Figures>;
	};
};

interface Comparison {
	base: string;
	new: string;
	paired: boolean;
	threshold: Figure;
	confidence: Figure;
	regression: boolean;
	warnings?: string[];
	environment?: { key: string; base: unknown; new: unknown }[];
	comparisons: ComparedPoint[];
}

type HotFunction = Place & { share: number };

interface ComparedPoint {
	name: string;
	thread_cnt: number | null;
	counts_clients?: boolean;
	unit?: string;
	lower_is_better: boolean;
	base?: Figures & { values?: number[] };
	new?: Figures & { values?: number[] };
	change: Figure;
	low: Figure;
	high: Figure;
	comparable: boolean;
	verdict: string;
	reason?: string;
	counters?: {
		name: string;
		base: Figure;
		new: Figure;
		change: Figure;
		per_operation: boolean;
		estimated?: boolean;
	}[];
	cpu_wait_removed: Figure;
	functions?: Growth[];
	waits?: Growth[];
	baseline_scale: Figure;
}

/** Where a profile belongs, and what its weights stand for. */
interface ProfileEntry {
	id: string;
	result: number;
	point: number;
	key: string;
	name: string;
	quantity: string;
	unit: string;
	per_weight: number;
}

type HotLine = [file: string, line: number, self: number];
type FunctionCost = [name: string, kind: number, self: number, total: number, file: string, line: number, HotLine[]];

interface EmbeddedProfile {
	error?: string;
	labels: [name: string, kind: number, plainName?: string][];
	/** Depth, label and own weight of each frame, depth first, from the root. */
	rows: number[];
	source_lines?: [file: string, line: number][];
	/** For each row, its caller's line and its own busiest one, as places in `source_lines` from 1. */
	row_lines?: number[];
	left_out: number;
	functions: FunctionCost[];
	function_count: number;
}

/** A thread, or with a `tid` of 0 several. `pool` is "worker-*" for worker-12, and otherwise the name. */
interface ProfileThread {
	name: string;
	pool: string;
	process: string;
	pid: number;
	tid: number;
	weight: number;
}

/** A profile's weights by thread and time, as html_breakdown.c writes them. */
interface Breakdown {
	slice_seconds: number;
	slice_count: number;
	threads: ProfileThread[];
	/** The weight that has no thread or time, such as the row [kernel]. No part of the profile has it. */
	unplaced: number;
	/** For each thread and slice: those two, and then pairs of a step to the next row and its weight. */
	cells: number[][];
}

/** What is left out means all. Times are seconds from the window's first opening. */
interface ProfilePart {
	from?: number;
	to?: number;
	threads?: (thread: ProfileThread) => boolean;
	/** The time outside the range instead, of the same threads. */
	outside?: boolean;
}
