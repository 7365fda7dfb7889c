// runtimes.js CASE THREADS: the workers share the steps. tests/planted.txt has the answers.
import { Worker, isMainThread, workerData } from "node:worker_threads";

const [LOCK, STEPS] = [0, 16];

function compute() {
	let x = 1;
	for (let i = 0; i < 1e5; i++) x = (x * 31 + i) | 0;
	return x;
}

function post(words) {
	while (Atomics.exchange(words, LOCK, 1)) Atomics.wait(words, LOCK, 1);
	compute();
	Atomics.store(words, LOCK, 0);
	Atomics.notify(words, LOCK, 1);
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
	for (let i = 0; i < Number(process.argv[3]); i++)
		new Worker(new URL(import.meta.url), { workerData: { name, words } });
	if (name === "busy-collector") {
		globalThis.kept = longList();
		// Memory outside the heap starts the helpers marking, with no pause to speak of.
		setInterval(() => new ArrayBuffer(20 << 20), 10).unref();
	}
} else {
	const state = { list: name === "collector" && longList() };
	const step = { lock: post, collector: tidy }[name] ?? compute;
	while (Atomics.sub(workerData.words, STEPS, 1) > 0) step(workerData.words, state);
}
