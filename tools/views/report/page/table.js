// SPDX-License-Identifier: GPL-2.0-only
// A table that sorts by any column.
/* global countText, durationText, element, shareText */
/* exported CELL, makeTable */

// How a column's values are shown. All but text are figures: right-aligned, the largest first.
const CELL = {
	text: value => value,
	id: value => value.toString(),
	count: countText,
	signed: value => `${value > 0 ? "+" : ""}${countText(value)}`,
	real: value => value.toFixed(2),
	duration: durationText,
	share: shareText,
};

const COLLATOR = new Intl.Collator("en", { numeric: true });

// What is not known goes last, whichever way the rest goes.
function compareCells(a, b, direction) {
	if (a === null || b === null)
		return (a === null) - (b === null);
	return direction * (typeof a === "string" ? COLLATOR.compare(a, b) : a - b);
}

function makeRow(columns, row, choose) {
	const node = element("tr", ...columns.map(({ value, cell, show }) =>
		element(cell === CELL.text ? "td" : "td.figure",
			show ? show(row) : value(row) === null ? "\u2013" : cell(value(row)))));

	if (choose) {
		node.tabIndex = 0;
		node.addEventListener("click", () => choose(row));
		node.addEventListener("keydown", event => event.key === "Enter" && choose(row));
	}
	return node;
}

/*
 * A column is [title, key or function of a row, CELL, { show, recorded }], where show makes a row's
 * cell, and a column that is not recorded is named below the table instead. The rows start in the
 * order of the column sortedBy, and are cut at limit until the reader asks for all. The
 * table's keepRows() takes a test of which rows to show.
 */
function makeTable(id, allColumns, allRows, { sortedBy, limit = 16, choose } = {}) {
	const described = allColumns.map(([title, key, cell, more]) => ({
		title, cell, recorded: true, ...more,
		value: typeof key === "function" ? key : row => row[key] ?? null,
	}));
	const columns = described.filter(column => column.recorded);
	const missing = described.filter(column => !column.recorded).map(column => column.title);
	const body = element("tbody"), rows = [...allRows], more = element("button.link");
	let wanted = () => true;

	function fill() {
		const kept = rows.filter(wanted);

		body.replaceChildren(
			...kept.slice(0, limit).map(row => makeRow(columns, row, choose)));
		more.textContent = `Show all ${countText(kept.length)}`;
		more.hidden = kept.length <= limit;
	}

	function sort(column) {
		const before = column.head.getAttribute("aria-sort");
		const up = before ? before === "descending" :
			column.cell === CELL.text || column.cell === CELL.id;

		for (const other of columns)
			other.head.removeAttribute("aria-sort");
		column.head.setAttribute("aria-sort", up ? "ascending" : "descending");
		rows.sort((a, b) => compareCells(column.value(a), column.value(b), up ? 1 : -1));
		fill();
	}

	for (const column of columns) {
		column.head = element(column.cell === CELL.text ? "th" : "th.figure",
			element("button", column.title));
		column.head.addEventListener("click", () => sort(column));
	}
	more.addEventListener("click", () => {
		limit = Infinity;
		fill();
	});
	sort(columns.find(column => column.title === sortedBy) ?? columns[0]);

	const head = element("thead", element("tr", ...columns.map(column => column.head)));
	const node = element("div.table", element("table", head, body), more,
		missing.length && element("p.note", `Not recorded: ${missing.join(", ")}.`));

	node.id = id;
	node.keepRows = test => {
		wanted = test;
		fill();
	};
	return node;
}
