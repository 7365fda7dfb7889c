import { button, fill, tag } from "./dom.js";
import { threadPhrase } from "./format.js";

/**
 * @template Row
 * @typedef {object} Column
 * @property {string} title
 * @property {(row: Row) => Content} cell
 * @property {string} [kind] "words", "code", "graphic", or "sparse" for a figure that most rows lack.
 * @property {(row: Row) => number | string} [sortBy]
 */

/** @template Row @param {Row[]} rows @param {(row: Row) => number | string} key @param {boolean} ascending */
function sortRows(rows, key, ascending) {
	const { compare } = new Intl.Collator("en", { numeric: true });
	const order = (/** @type {number | string} */ a, /** @type {number | string} */ b) =>
		typeof a === "string" ? compare(a, String(b)) : Number(a > Number(b)) - Number(a < Number(b));
	return [...rows].sort((a, b) => order(key(a), key(b)) * (ascending ? 1 : -1));
}

/**
 * A column with nothing in it is left out. Long tables grow on request.
 * @template Row
 * @param {Row[]} rows
 * @param {Column<Row>[]} allColumns
 * @param {{ limit?: number, order?: { title: string, ascending: boolean } }} options `order` is updated.
 */
export function table(rows, allColumns, { limit = 25, order = { title: "", ascending: false } } = {}) {
	if (!rows.length) return null;
	const columns = allColumns.filter((column) => rows.some((row) => column.cell(row)));
	const body = tag("tbody");
	const more = button("", () => {
		limit *= 4;
		show();
	});
	const headings = columns.map((column) => {
		const sort = () => {
			order.ascending =
				order.title === column.title ? !order.ascending : typeof column.sortBy?.(rows[0]) === "string";
			order.title = column.title;
			show();
		};
		const title = column.sortBy ? button(column.title, sort) : column.title;
		return tag("th", { scope: "col", class: column.kind ?? "" }, title);
	});

	function show() {
		const sorting = columns.find((column) => column.title === order.title);
		const sorted = sorting?.sortBy ? sortRows(rows, sorting.sortBy, order.ascending) : rows;
		const cells = (/** @type {Row} */ row) =>
			columns.map((column) =>
				tag("td", { class: column.kind ?? "" }, column.cell(row) || (column.kind ? "" : "–")),
			);
		fill(
			body,
			sorted.slice(0, limit).map((row) => tag("tr", {}, cells(row))),
		);
		headings.forEach((heading, index) => {
			heading.ariaSort = columns[index] !== sorting ? null : order.ascending ? "ascending" : "descending";
		});
		more.hidden = rows.length <= limit;
		more.textContent = `${limit} of ${rows.length.toLocaleString("en-US")} rows; show more`;
	}

	show();
	const grid = tag("table", {}, tag("thead", {}, tag("tr", {}, headings)), body);
	return tag("div", { class: "table" }, tag("div", { class: "scroller" }, grid), more);
}

/**
 * A row for each figure, and a column for each thread count.
 * @param {string} title
 * @param {Point[]} points
 * @param {[name: string, cell: (point: Point) => string][]} figures
 */
export function figuresByThreads(title, points, figures) {
	const rows = figures.filter(([, cell]) => points.some(cell));
	/** @type {Column<(typeof rows)[number]>[]} */
	const columns = points.map((point) => ({
		title: threadPhrase(point) || "Value",
		cell: ([, cell]) => cell(point) || "–",
	}));
	return table(rows, [{ title, kind: "words", cell: ([name]) => name }, ...columns], { limit: 60 });
}
