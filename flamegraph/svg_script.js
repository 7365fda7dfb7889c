// Zoom, search and details for a flamegraph in SVG.
"use strict";

(() => {
	const MARGIN = 10;
	const LABEL_INDENT = 3;
	const FULL_WEIGHT = 1e9;

	/**
	 * @typedef {object} Frame
	 * @property {Element} group
	 * @property {Element} box
	 * @property {string} name
	 * @property {string} figures
	 * @property {number} depth
	 * @property {number} offset
	 * @property {number} weight
	 * @property {number} end The index after its last callee.
	 */

	/** @param {string} id */
	const part = (id) => /** @type {Element} */ (document.getElementById(id));
	/** @param {Element} element @param {string} name */
	const numberOf = (element, name) => Number(element.getAttribute(name));

	const picture = document.documentElement;
	const fullWidth = numberOf(picture, "width") - 2 * MARGIN;
	const characterWidth = numberOf(picture, "data-character-width");
	const countName = picture.getAttribute("data-count-name");
	const frames = readFrames();
	const indexOfGroup = new Map(frames.map((frame, index) => [frame.group, index]));
	let pattern = "";
	let ignoreCase = false;

	function readFrames() {
		/** @type {Frame[]} */
		const all = [];
		/** @type {Frame[]} */
		const path = [];
		const offsets = [0];
		for (const group of part("frames").children) {
			const [depth, weight] = String(group.getAttribute("data-at")).split(" ").map(Number);
			const tooltip = group.children[0].textContent ?? "";
			const nameEnd = tooltip.lastIndexOf(" (", tooltip.lastIndexOf(` ${countName}, `) - 1);
			const wholeName = group.getAttribute("data-name");
			const name = wholeName ? String(part(wholeName).textContent) : tooltip.slice(0, nameEnd);
			const figures = tooltip.slice(nameEnd);
			const offset = offsets[depth];
			const frame = { group, box: group.children[1], name, figures, depth, offset, weight, end: Infinity };
			offsets[depth + 1] = offset;
			offsets[depth] += weight;
			for (const finished of path.splice(depth)) finished.end = all.length;
			path.push(frame);
			all.push(frame);
		}
		return all;
	}

	/** A long name loses its arguments, then its scopes, then its end. @param {Frame} frame @param {number} room */
	function nameWithin(frame, room) {
		let name = frame.name.length <= room ? frame.name : (frame.group.getAttribute("data-plain") ?? frame.name);
		for (let scope; name.length > room && (scope = /^.*?::(?=[^{])/.exec(name));)
			name = name.slice(scope[0].length);
		const characters = [...name];
		return characters.length <= room ? name : `${characters.slice(0, Math.max(1, room - 2)).join("")}..`;
	}

	/** The name gives way, so that the figures stay in the picture. @param {Frame} frame */
	function showDetails(frame) {
		const line = /** @type {SVGTextElement} */ (part("details"));
		const kind = `${picture.getAttribute("data-name-type")} `;
		let room = Math.floor(fullWidth / characterWidth) - kind.length - frame.figures.length;
		do {
			line.textContent = kind + nameWithin(frame, room) + frame.figures;
			room = Math.floor(0.9 * room);
		} while (room > 2 && line.getComputedTextLength() > fullWidth);
	}

	/** @param {Frame} frame @param {number} x @param {number} width */
	function place(frame, x, width) {
		frame.box.setAttribute("x", x.toFixed(2));
		frame.box.setAttribute("width", width.toFixed(2));
		frame.group.children[2]?.remove();
		const room = Math.floor((width - LABEL_INDENT) / characterWidth);
		if (room < Math.min(3, frame.name.length)) return;
		const middle = numberOf(frame.box, "y") + numberOf(frame.box, "height") / 2;
		const label = document.createElementNS(picture.namespaceURI, "text");
		label.setAttribute("x", (x + LABEL_INDENT).toFixed(2));
		label.setAttribute("y", (middle + 0.35 * numberOf(picture, "font-size")).toFixed(2));
		label.textContent = nameWithin(frame, room);
		frame.group.append(label);
	}

	/** @param {number} chosen */
	function zoom(chosen) {
		const focus = frames[chosen];
		const scale = fullWidth / (chosen ? focus.weight : FULL_WEIGHT);
		frames.forEach((frame, index) => {
			const isCaller = index < chosen && frame.end > chosen;
			const isInside = index >= chosen && index < focus.end;
			frame.group.classList.toggle("hidden", !isCaller && !isInside);
			frame.group.classList.toggle("caller", isCaller);
			if (isCaller) place(frame, MARGIN, fullWidth);
			if (isInside) place(frame, MARGIN + (frame.offset - focus.offset) * scale, frame.weight * scale);
		});
		part("unzoom").textContent = chosen ? "Reset zoom" : "";
	}

	/** Text that some name holds, such as `operator[]`, or that is no pattern, is looked for as it is. */
	function makeTest() {
		const fold = (/** @type {string} */ text) => (ignoreCase ? text.toLowerCase() : text);
		const holdsText = (/** @type {string} */ name) => fold(name).includes(fold(pattern));
		if (frames.some((frame) => holdsText(frame.name))) return holdsText;
		try {
			const expression = new RegExp(pattern, ignoreCase ? "i" : "");
			return (/** @type {string} */ name) => expression.test(name);
		} catch {
			return holdsText;
		}
	}

	/** @param {string} text */
	function search(text) {
		pattern = text;
		const test = makeTest();
		let matched = 0;
		let countedUntil = 0;
		frames.forEach((frame, index) => {
			const matches = pattern !== "" && index > 0 && test(frame.name);
			frame.group.classList.toggle("match", matches);
			if (matches && index >= countedUntil) {
				matched += frame.weight;
				countedUntil = frame.end;
			}
		});
		const bound = picture.hasAttribute("data-incomplete") ? "at least " : "";
		const share = ((100 * matched) / FULL_WEIGHT).toFixed(1);
		part("matched").textContent = pattern && `Matched${ignoreCase ? ", in any case" : ""}: ${bound}${share}%`;
		part("search").textContent = pattern ? "Reset search" : "Search";
	}

	function ask() {
		search(prompt("Search for a name or a regular expression:", pattern) ?? pattern);
	}

	/** @param {Event} event */
	function indexAt(event) {
		const group = /** @type {Element} */ (event.target).closest("g");
		return group ? indexOfGroup.get(group) : undefined;
	}

	part("frames").addEventListener("click", (event) => zoom(indexAt(event) ?? 0));
	picture.addEventListener("mouseover", (event) => {
		const index = indexAt(event);
		if (index === undefined) part("details").textContent = "";
		else showDetails(frames[index]);
	});
	part("unzoom").addEventListener("click", () => zoom(0));
	part("search").addEventListener("click", () => (pattern ? search("") : ask()));
	window.addEventListener("keydown", (event) => {
		const command = event.ctrlKey || event.metaKey;
		if (event.key === "/" || (command && event.key === "f")) {
			ask();
		} else if (command && event.key === "i") {
			ignoreCase = !ignoreCase;
			search(pattern);
		} else if (event.key === "Escape") {
			zoom(0);
			search("");
		} else {
			return;
		}
		event.preventDefault();
	});
	search(picture.getAttribute("data-search") ?? "");
	// Deep stacks would leave the root, and all that is wide, below the screen.
	if (window === window.top) frames[0].box.scrollIntoView({ block: "center", inline: "start" });
})();
