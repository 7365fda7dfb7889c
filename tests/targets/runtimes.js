// runtimes.js CASE THREADS: the workers share the steps. tests/planted.txt has the answers.
import { Worker, isMainThread, workerData } from "node:worker_threads";

const [TICKETS, TURN, STEPS] = [0, 1, 16];

function compute() {
	let x = 1;
	for (let i = 0; i < 1e5; i++) x = (x * 31 + i) | 0;
	return x;
}

// A ticket lock. With an unfair one, one worker would do nearly all the waiting.
function post(words) {
	const ticket = Atomics.add(words, TICKETS, 1);
	for (let turn; (turn = Atomics.load(words, TURN)) !== ticket;) Atomics.wait(words, TURN, turn);
	compute();
	Atomics.add(words, TURN, 1);
	Atomics.notify(words, TURN);
}

// Each worker has a heap of its own, so more of them make more to collect.
function tidy(words, state) {
	compute();
	const round = Math.floor(Atomics.load(words, STEPS) / 250);
	if (round !== state.round) globalThis.gc();
	state.round = round;
}

function longList() {
	let list = null;
	for (let i = 0; i < 300000; i++) list = { next: list };
	return list;
}

const name = workerData?.name ?? process.argv[2];
if (isMainThread) {
	const words = new Int32Array(new SharedArrayBuffer(256));
	words[STEPS] = 3000;
	globalThis.kept = name === "busy-collector" && longList();
	for (let i = 0; i < Number(process.argv[3]); i++)
		new Worker(new URL(import.meta.url), { workerData: { name, words } });
	// Memory outside the heap starts the helpers marking, with no pause to speak of.
	if (globalThis.kept) setInterval(() => new ArrayBuffer(20 << 20), 10).unref();
} else {
	const state = { list: name === "collector" && longList() };
	const step = { lock: post, collector: tidy }[name] ?? compute;
	while (Atomics.sub(workerData.words, STEPS, 1) > 0) step(workerData.words, state);
}
