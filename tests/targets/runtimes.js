// runtimes.js CASE THREADS: the workers share the steps. tests/planted.txt has the answers.
import { Worker, isMainThread, workerData } from "node:worker_threads";

const [TICKETS, TURN, STEPS] = [0, 1, 16];

function compute() {
	let x = 1;
	for (let i = 0; i < 1e5; i++) x = (x * 31 + i) | 0;
	return x;
}

// A ticket lock.
function post(words) {
	const ticket = Atomics.add(words, TICKETS, 1);
	for (let turn; (turn = Atomics.load(words, TURN)) !== ticket;) Atomics.wait(words, TURN, turn);
	compute();
	Atomics.add(words, TURN, 1);
	Atomics.notify(words, TURN);
}

// The holder takes this lock again before the waiter is awake, and so finishes its share first.
function grab(words) {
	while (Atomics.compareExchange(words, TURN, 0, 1) !== 0) Atomics.wait(words, TURN, 1);
	compute();
	Atomics.store(words, TURN, 0);
	Atomics.notify(words, TURN, 1);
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
	const threads = Number(process.argv[3]);
	const share = words[STEPS] / threads;
	for (let i = 0; i < threads; i++) new Worker(new URL(import.meta.url), { workerData: { name, words, share } });
	// Memory outside the heap starts the helpers marking, with no pause to speak of.
	if (globalThis.kept) setInterval(() => new ArrayBuffer(20 << 20), 10).unref();
} else if (name === "unfair-lock") {
	for (let i = 0; i < workerData.share; i++) grab(workerData.words);
} else {
	const state = { list: name === "collector" && longList() };
	const step = { lock: post, collector: tidy }[name] ?? compute;
	while (Atomics.sub(workerData.words, STEPS, 1) > 0) step(workerData.words, state);
}
