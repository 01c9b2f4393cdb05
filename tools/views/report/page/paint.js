// SPDX-License-Identifier: GPL-2.0-only
// Draws the timeline's rows: span by span where there is room, and else as shares of each column.
/* global GUTTER, KIND, KINDS, NR_COLOURS, inkOn, theme, threadText, trace, view */
/* exported CPU_BAR, paintRow, paintWakeups, paintPath */

const CPU_BAR = 22;
const COLUMN_WIDTH = 2;
const MAX_ARROWS = 60;
const MAX_STEPS = 2000;
const WAKEUP_WIDTH = 7;

function spanText(row, span) {
	const name = trace.names.get(span.utid)?.name ?? "?", { label } = KINDS[span.kind];

	if (span.kind < NR_COLOURS)
		return row.task ? `CPU ${span.cpu}` : name;
	if (row.cpu)
		return trace.names.get(span.culprit)?.name ?? label;
	return row.path ? `${name}: ${label}` : label;
}

function paintSpan(surface, row, span, top, height) {
	const left = surface.x(span.start), width = surface.x(span.end) - left;
	const asleep = row.task && KINDS[span.kind]?.status === "asleep";
	const inset = asleep ? Math.round(height / 3) : 0;

	if (span.sums) {
		surface.stack(span.sums, left, width, top + height, height, span.end - span.start,
			row.path);
		return;
	}
	if (asleep && span.kind === KIND.asleep)
		return;
	surface.box(theme.kinds[span.kind], left, top + inset,
		width > 4 ? width - 0.5 : Math.max(width, 0.5), height - 2 * inset);
	if (width >= 36 && !inset && span.kind !== KIND.gap)
		surface.label(spanText(row, span), left + 4, top + height / 2 + 0.5,
			{ fill: inkOn(span.kind), room: width - 8, whole: row.task });
}

// Returns the spans that a wakeup starts, as far as there is room to mark them.
function paintTrack(surface, row, top, height) {
	const { track } = row, { plotWidth } = surface;
	const first = track.find(view.from), last = Math.min(track.find(view.to) + 1, track.length);
	const woken = [];
	let markFrom = view.from;

	if (last - first > plotWidth / COLUMN_WIDTH) {
		const count = Math.ceil(plotWidth / COLUMN_WIDTH);

		surface.stack(track.columns(view.from, view.to, count), GUTTER, plotWidth,
			top + height, height, view.length / count, row.path);
		return woken;
	}
	for (let i = first; i < last && track.starts[i] < view.to; i++) {
		const span = track.span(i);

		paintSpan(surface, row, span, top, height);
		if (span.woken && span.start >= markFrom) {
			woken.push(span);
			markFrom = span.start + WAKEUP_WIDTH * surface.pixelNs;
		}
	}
	return woken;
}

function paintQueue(surface, cpu, top, height) {
	const count = Math.ceil(surface.plotWidth / COLUMN_WIDTH), columnNs = view.length / count;
	const sums = cpu.queue.columns(view.from, view.to, count);
	const slices = cpu.track.columns(view.from, view.to, count);
	let most = 0;

	for (let i = 0; i < sums.length; i += KINDS.length)
		most = Math.max(most, sums[i + KIND.quota] + sums[i + KIND.contended]);
	const scale = Math.max(1, Math.ceil(most / columnNs - 0.01));

	for (let i = 0; i < sums.length; i += KINDS.length)
		sums[i + KIND.gap] = Math.min(scale * slices[i + KIND.gap],
			scale * columnNs - sums[i + KIND.quota] - sums[i + KIND.contended]);
	surface.stack(sums, GUTTER, surface.plotWidth, top + height, height, scale * columnNs);
	surface.label(`queue, 0 to ${scale}`, GUTTER - 10, top + height / 2, { align: "right" });
}

function paintThread(surface, row, top) {
	const { track, task } = row, middle = top + row.height / 2;

	surface.label(task.name ?? "?", 12, middle,
		{ fill: theme.text, room: GUTTER - 76, bold: task.utid === view.focus?.utid });
	surface.label(task.tid.toString(), GUTTER - 10, middle, { align: "right" });
	track.decode();
	if (track.length) {
		const left = surface.x(track.starts[0]);

		surface.box(theme.kinds[KIND.asleep], left, middle,
			surface.x(track.ends[track.length - 1]) - left, 1);
	}
	return paintTrack(surface, row, top + 4, row.height - 7);
}

// Returns the row's wakeups.
function paintRow(surface, row, top) {
	if (row.task)
		return paintThread(surface, row, top).map(span => ({ row, span }));
	if (row.path) {
		surface.label("Critical path", 12, top + row.height / 2,
			{ fill: theme.text, bold: true });
		paintTrack(surface, row, top + 4, CPU_BAR);
	} else if (row.cpu) {
		surface.label(`CPU ${row.cpu.cpu}`, 12, top + 4 + CPU_BAR / 2,
			{ fill: theme.text, bold: true });
		paintTrack(surface, row, top + 4, CPU_BAR);
		paintQueue(surface, row.cpu, top + CPU_BAR + 6, row.height - CPU_BAR - 9);
	} else {
		const focus = row.focus?.utid && threadText(trace.names.get(row.focus.utid));

		surface.box(theme.band, 0, top, surface.width, row.height);
		surface.label(focus ? `${row.title} ${focus}` : row.title, 12,
			top + row.height / 2 + 1, { bold: true });
	}
	return [];
}

// Underlines each step in its thread's row, and joins it to the next. Not where they crowd.
function paintPath(surface, bottomOf) {
	const track = trace.pathTrack, first = track.find(view.from), last = track.find(view.to);
	let before;

	if (last - first > MAX_STEPS)
		return;
	for (let i = first; i <= last && i < track.length; i++) {
		const { utid, start, end } = track.span(i);
		const y = bottomOf(utid), left = surface.x(start);

		if (y && before && y !== before) {
			surface.pen.globalAlpha = 0.25;
			surface.box(theme.hot, left, Math.min(y, before), 1, Math.abs(y - before));
			surface.pen.globalAlpha = 1;
		}
		if (y)
			surface.box(theme.hot, left, y - 2, surface.x(end) - left, 2);
		before = y;
	}
}

// A mark for each wakeup, and a line from its waker. Among many, only one row keeps its lines.
function paintWakeups(surface, wakeups, middleOf, chosenRow) {
	const { pen } = surface;
	const crowded = wakeups.filter(({ span }) => span.utid).length > MAX_ARROWS;

	pen.fillStyle = pen.strokeStyle = theme.text;
	for (const { row, span } of wakeups) {
		const x = Math.round(surface.x(span.start)) + 0.5, middle = middleOf(row);
		const from = span.utid && (!crowded || row === chosenRow) ?
			middleOf(null, span.utid, span.wakerCpu) : undefined;
		const side = from > middle ? 1 : -1, edge = middle + side * (row.height / 2 - 1);

		pen.beginPath();
		pen.moveTo(x - 3, edge);
		pen.lineTo(x + 3, edge);
		pen.lineTo(x, edge - side * 5);
		pen.fill();
		if (from === undefined)
			continue;
		pen.globalAlpha = 0.55;
		pen.fillRect(x - 0.5, Math.min(from, edge), 1, Math.abs(from - edge));
		pen.globalAlpha = 1;
		pen.beginPath();
		pen.arc(x, from, 2, 0, 2 * Math.PI);
		pen.fill();
	}
}
