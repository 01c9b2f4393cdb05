// SPDX-License-Identifier: GPL-2.0-only
// The timeline's mouse, keys, buttons and legend.
/* global AXIS_HEIGHT, CPU_BAR, GUTTER, KIND, KINDS, NR_COLOURS, address, byId, describeQueue */
/* global describeRange, describeSpan, element, hideTip, kindText, search, showTip, swatch */
/* global threadText, timeline, trace, view */
/* exported watchPointer, startControls */

// Calls whichever of hover, click, drag and drop the handlers have, with points on the surface.
function watchPointer(surface, handlers) {
	const { canvas } = surface;
	let press = null;

	canvas.addEventListener("pointerdown", event => {
		if (event.button)
			return;
		press = { ...surface.point(event), shift: event.shiftKey, dragged: false };
		press.time = surface.time(press.x);
		canvas.setPointerCapture(event.pointerId);
	});
	canvas.addEventListener("pointermove", event => {
		const point = surface.point(event);
		const lines = press ? null : handlers.hover(point);

		if (lines)
			showTip(event, lines);
		else
			hideTip();
		if (press && (press.dragged ||
			Math.hypot(point.x - press.x, point.y - press.y) > 3)) {
			press.dragged = true;
			handlers.drag(press, point);
		}
	});
	canvas.addEventListener("pointerup", event => {
		hideTip();
		if (press?.dragged)
			handlers.drop?.();
		else if (press)
			handlers.click(surface.point(event));
		press = null;
	});
	canvas.addEventListener("pointercancel", () => press = null);
	canvas.addEventListener("pointerleave", hideTip);
}

// The span under a point or, since it may be thinner than a pixel, next to it.
function spanAt(row, x) {
	const { surface } = timeline, { track } = row;
	const index = track.find(surface.time(x));

	return [index, index - 1].filter(i => i >= 0 && i < track.length).map(i => track.span(i))
		.find(span => span.start <= surface.time(x + 1) && span.end >= surface.time(x - 1));
}

function flagAt({ x, y }) {
	return y < AXIS_HEIGHT && timeline.flags().find(flag => Math.abs(flag.x - x) < 10);
}

function hoverTimeline(point) {
	const { x, y } = point, row = timeline.rowAt(y);
	const from = timeline.surface.time(x - 1), to = timeline.surface.time(x + 1);

	if (row !== timeline.hovered) {
		timeline.hovered = row;
		view.redraw();
	}
	if (flagAt(point))
		return [`Go to incident ${flagAt(point).index + 1}`];
	if (!row?.track)
		return null;
	if (x < GUTTER)
		return row.task && [threadText(row.task), row.task.cgroup ?? "cgroup not recorded"];
	if (row.cpu && y > timeline.top(row) + CPU_BAR + 5)
		return describeQueue(`Queue of CPU ${row.cpu.cpu}`,
			row.cpu.queue.columns(from, to, 1), from, to,
			row.track.columns(from, to, 1)[KIND.gap] / (to - from));
	if (row.track.find(to) - row.track.find(from) > 4)
		return describeRange(row, from, to);
	const span = spanAt(row, x);

	return span && describeSpan(row, span);
}

function choose(row, span) {
	address.step();
	timeline.select(row, span);
}

function clickTimeline(point) {
	const row = timeline.rowAt(point.y);

	if (flagAt(point))
		timeline.jumpToIncident(flagAt(point).index);
	else if (row?.task && point.x < GUTTER)
		timeline.jump({ title: "Thread", utid: row.task.utid });
	else if (row?.track)
		choose(row, point.x < GUTTER ? null : spanAt(row, point.x));
}

function dragTimeline(press, point) {
	const time = timeline.surface.time(point.x);

	if (!press.shift && press.y >= AXIS_HEIGHT) {
		press.scrollTop = press.scrollTop ?? timeline.scroller.scrollTop;
		timeline.scroller.scrollTop = press.scrollTop + press.y - point.y;
		view.pan(press.time - time);
		return;
	}
	timeline.brush = { from: Math.min(press.time, time), to: Math.max(press.time, time) };
	view.redraw();
}

function dropTimeline() {
	if (timeline.brush)
		view.show(timeline.brush.from, timeline.brush.to);
	timeline.brush = null;
}

// A plain wheel scrolls the page, which the rows would otherwise trap.
// A pinch arrives as a wheel with Ctrl.
function wheelTimeline(event) {
	const { surface } = timeline, point = surface.point(event);
	const pixels = event.deltaMode ? 30 : 1, pivot = surface.time(Math.max(point.x, GUTTER));

	if (event.ctrlKey || event.metaKey)
		view.zoom(2 ** (event.deltaY * pixels / 200), pivot);
	else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
		view.pan((event.deltaX || event.deltaY) * pixels * surface.pixelNs);
	else
		(event.altKey ? timeline.scroller : window).scrollBy(0, event.deltaY * pixels);
	event.preventDefault();
	hideTip();
}

function stepRow(step) {
	const rows = timeline.rows.filter(row => row.track), { scroller } = timeline;
	const row = rows[rows.indexOf(timeline.selected?.row) + step];

	if (!row)
		return;
	timeline.select(row, null);
	scroller.scrollTop = Math.max(Math.min(scroller.scrollTop, row.top - 22),
		AXIS_HEIGHT + row.top + row.height - scroller.clientHeight);
}

function stepSpan(step) {
	const row = timeline.selected?.row ?? timeline.rows.find(found => found.track);
	const span = timeline.selected?.span;
	const index = span ? span.index + step : row.track.find(view.from);

	if (index < 0 || index >= row.track.length)
		return;
	const next = row.track.span(index);

	timeline.select(row, next);
	if (next.start >= view.to || next.end <= view.from)
		view.pan((step > 0 ? next.start : next.end) - (view.from + view.to) / 2);
}

function zoomToSelection() {
	if (timeline.selected?.span)
		view.frameRange(...timeline.extent(timeline.selected.row, timeline.selected.span));
}

// About the selection, if there is one.
function zoom(factor) {
	const { row, span } = timeline.selected ?? {};

	view.zoom(factor);
	if (span) {
		const [start, end] = timeline.extent(row, span);

		view.pan((start + end - view.from - view.to) / 2);
	}
}

function stepIncident(step) {
	const count = trace.incidents.length, now = view.focus?.incident;

	timeline.jumpToIncident(now === undefined ? 0 : (now + step + count) % count);
}

// The id of each action's button, if it has one, and its keys.
const ACTIONS = [
	["zoom-in", ["w", "+", "="], () => zoom(1 / 2)],
	["zoom-out", ["s", "-"], () => zoom(2)],
	["reset", ["0", "Escape"], () => timeline.reset()],
	["next", ["n"], () => stepIncident(1)],
	["previous", ["p"], () => stepIncident(-1)],
	[null, ["a", "ArrowLeft"], () => view.pan(-view.length / 5)],
	[null, ["d", "ArrowRight"], () => view.pan(view.length / 5)],
	[null, ["ArrowUp"], () => stepRow(-1)],
	[null, ["ArrowDown"], () => stepRow(1)],
	[null, [","], () => stepSpan(-1)],
	[null, ["."], () => stepSpan(1)],
	[null, ["f", "Enter"], zoomToSelection],
	[null, ["/"], () => byId("search").focus()],
];

// Keys with a meaning of their own elsewhere on the page work only inside the timeline.
function pressKey(event) {
	const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
	const action = ACTIONS.find(([, keys]) => keys.includes(key));
	const taken = key.length > 1 ? event.target !== timeline.scroller :
		event.target instanceof HTMLInputElement;

	if (!action || taken || event.ctrlKey || event.metaKey || event.altKey)
		return;
	event.preventDefault();
	hideTip();
	action[2]();
}

// Of the reasons, only those that some thread has.
function fillLegend() {
	const entry = kind => {
		const node = element("span", swatch(KINDS[kind].key), kindText(kind));

		node.title = KINDS[kind].help ?? "";
		return node;
	};
	const reasons = wanted => trace.reasons.filter(({ key, status }) => status === wanted &&
		key !== "running" && trace.tasks.some(task => task.time[key]))
		.map(({ key }) => KIND[key]);
	const group = (title, kinds, ...more) =>
		element("div", element("b", title), ...kinds.map(entry), ...more);

	byId("legend").append(
		group("Running",
			[...trace.timeline.legend.keys(), NR_COLOURS - 1, ...reasons("running")]),
		group("Waiting", reasons("waiting")),
		group("Asleep", reasons("asleep")),
		group("Other", [KIND.gap, ...trace.by_place ? [KIND.elsewhere] : []],
			element("span", element("i.swatch.wakeup"), "wakeup"),
			trace.path && element("span", element("i.swatch.step"), "critical path")));
}

function startControls() {
	const { surface, scroller } = timeline;

	fillLegend();
	watchPointer(surface, {
		hover: hoverTimeline,
		click: clickTimeline,
		drag: dragTimeline,
		drop: dropTimeline,
	});
	surface.canvas.addEventListener("dblclick", zoomToSelection);
	surface.canvas.addEventListener("wheel", wheelTimeline, { passive: false });
	scroller.addEventListener("scroll", () => view.redraw());
	search.listeners.push(() => timeline.arrange());
	byId("search").addEventListener("input", () => {
		if (!search.text)
			address.step();
		search.set(byId("search").value);
	});
	document.addEventListener("keydown", pressKey);
	for (const [id, , action] of ACTIONS.filter(([button]) => button))
		byId(id).addEventListener("click", action);
	byId("next").disabled = byId("previous").disabled = !trace.incidents.length;
}
