// SPDX-License-Identifier: GPL-2.0-only
// The timeline: which rows it has, where they are, and what is drawn over them.
/* global GUTTER, Surface, address, byId, describeSpan, durationText, element, isWait, paintPath */
/* global paintRow, paintWakeups, search, secondsText, theme, threadText, trace, view, wholeWait */
/* exported AXIS_HEIGHT, timeline */

const AXIS_HEIGHT = 40;
const ROW_HEIGHTS = { title: 22, path: 30, cpu: 48, thread: 24 };
const MAX_FOCUS_ROWS = 4;

const timeline = {
	surface: new Surface(byId("plot"), view),
	scroller: byId("scroller"),
	rows: [],
	hovered: null,		// a row
	selected: null,		// { row, span }, where span may be null
	brush: null,		// { from, to } while a range is being dragged out

	start() {
		const tasks = [...trace.tasks].sort((a, b) => b.wait_ns - a.wait_ns);

		this.cpuRows = new Map(trace.cpus.map(cpu =>
			[cpu.cpu, { cpu, track: cpu.track, height: ROW_HEIGHTS.cpu }]));
		this.threadRows = new Map(tasks.map(task =>
			[task.utid, { task, track: task.track, height: ROW_HEIGHTS.thread }]));
		this.pathRow = trace.path &&
			{ path: true, track: trace.pathTrack, height: ROW_HEIGHTS.path };
		view.painters.push(() => this.paint());
		this.arrange();
	},

	// The thread in focus, the CPUs that it waited for, and who had them.
	focusRows() {
		const { start, end, utid, others } = view.focus;
		const own = this.threadRows.get(utid), cpus = new Set();

		if (own && end !== undefined) {
			const first = own.track.find(start), last = own.track.find(end);

			for (let i = first; i <= last && i < own.track.length; i++)
				cpus.add(this.cpuRows.get(own.track.span(i).cpu));
		}
		const some = rows => rows.filter(row => row).slice(0, MAX_FOCUS_ROWS);
		const threads = others.map(id => this.threadRows.get(id));

		return [...new Set([...some([own]), ...some([...cpus]), ...some(threads)])];
	},

	arrange() {
		const first = view.focus ? this.focusRows() : [];
		const rest = rows => [...rows.values()].filter(row => !first.includes(row));
		const threads = rest(this.threadRows).filter(({ task }) => search.matches(task));
		const part = (title, rows, focus) =>
			rows.length ? [{ title, focus, height: ROW_HEIGHTS.title }, ...rows] : [];
		const cpuPart = part("CPUs", rest(this.cpuRows));
		const threadPart = part("Threads, by time waited", threads);
		const pathPart = !this.pathRow ? [] :
			part(`What held up ${trace.path.command ?? threadText(trace.path)}`,
				[this.pathRow]);
		let top = 0;

		for (const row of this.rows)
			row.top = undefined;
		this.rows = [
			...part(view.focus?.title, first, view.focus),
			...search.text ? [...threadPart, ...pathPart, ...cpuPart] :
				[...pathPart, ...cpuPart, ...threadPart],
		];
		for (const row of this.rows) {
			row.top = top;
			top += row.height;
		}
		byId("spacer").style.height = `${AXIS_HEIGHT + top + 4}px`;
		this.scroller.scrollTop = 0;
		view.redraw();
	},

	top(row) {
		return AXIS_HEIGHT + row.top - this.scroller.scrollTop;
	},

	rowAt(y) {
		return y < AXIS_HEIGHT ? undefined :
			this.rows.find(row => y < this.top(row) + row.height);
	},

	// Where a row is or, without one, a thread's row if that is in sight, or else its CPU's.
	middleOf(row, utid, cpu) {
		const middle = found => found && this.top(found) + (found.cpu ? 15 : 12);
		const inSight = y => y > AXIS_HEIGHT && y < this.surface.height;

		if (row)
			return middle(row);
		return [this.threadRows.get(utid), this.cpuRows.get(cpu)].map(middle).find(inSight);
	},

	// A wait as a whole, though it is drawn in parts.
	extent(row, span) {
		const parts = row.task && isWait(span.kind) ? wholeWait(row.track, span) : [span];

		return [parts[0].start, parts[parts.length - 1].end];
	},

	select(row, span) {
		const lines = span ? describeSpan(row, span) : [];

		this.selected = row ? { row, span } : null;
		byId("selection").replaceChildren(
			...lines.map(line => element("span", ...[line].flat())));
		view.redraw();
	},

	// A focus that is no one moment is its thread's longest wait, if there is one.
	setFocus(focus) {
		const row = this.threadRows.get(focus.utid);
		const [start, end] = row?.task.longestWait ?? [];

		view.focus = { others: [], ...focus, ...focus.end === undefined && { start, end } };
		this.arrange();
	},

	showMoment(row, start, end) {
		const index = row?.track.find((start + end) / 2);

		view.frameRange(start, end);
		this.select(row, index < row?.track.length ? row.track.span(index) : null);
		byId("timeline").scrollIntoView({ block: "nearest" });
		this.scroller.focus({ preventScroll: true });
	},

	goTo(focus) {
		const row = this.threadRows.get(focus.utid);

		this.setFocus(focus);
		row?.track.decode();
		this.showMoment(row, view.focus.start ?? row?.track.starts[0] ?? 0,
			view.focus.end ?? row?.track.ends.at(-1) ?? view.whole.to);
	},

	jump(focus) {
		address.step();
		this.goTo(focus);
	},

	jumpToStep(start, end) {
		const { track } = this.pathRow;
		const { utid } = track.span(track.find((start + end) / 2));

		this.jump({ title: "A step of", utid, start, end });
		this.showMoment(this.pathRow, start, end);
	},

	jumpToIncident(index) {
		if (trace.incidents[index])
			this.jump(trace.incidents[index]);
	},

	reset() {
		address.step();
		view.focus = null;
		view.show(view.whole.from, view.whole.to);
		this.select(null, null);
		this.arrange();
	},

	// The numbered marks of the incidents in view. Where two would overlap, the worse stays.
	flags() {
		const flags = [];

		trace.incidents.forEach(({ start, end }, index) => {
			const x = (this.surface.x(start) + this.surface.x(end)) / 2;
			const free = flags.every(flag => Math.abs(flag.x - x) > 19);

			if (free && end >= view.from && start <= view.to)
				flags.push({ x, index });
		});
		return flags;
	},

	paintAxis() {
		const { surface } = this;

		surface.box(theme.card, 0, 0, surface.width, AXIS_HEIGHT);
		surface.box(theme.line, 0, AXIS_HEIGHT - 1, surface.width, 1);
		surface.axis(11);
		surface.label(`${durationText(view.length)} in view`, 12, 11, { fill: theme.text });
		if (trace.timeline.cell_ns) {
			surface.label("full detail where underlined", 12, 29);
			for (const [from, to] of trace.timeline.exact) {
				if (to > view.from && from < view.to)
					surface.box(theme.accent, surface.x(from), AXIS_HEIGHT - 3,
						Math.max(2, surface.x(to) - surface.x(from)), 3);
			}
		}
		for (const { x, index } of this.flags()) {
			surface.box(index === view.focus?.incident ? theme.accent : theme.dim,
				Math.round(x) - 9, 21, 18, 15);
			surface.label(`${index + 1}`, Math.round(x), 29,
				{ fill: theme.card, align: "center", bold: true });
		}
	},

	paintSelection() {
		const { surface } = this, { row, span } = this.selected, top = this.top(row);

		surface.box(theme.accent, 0, top, 3, row.height);
		if (!span)
			return;
		const [left, right] = this.extent(row, span).map(time => surface.x(time));

		surface.pen.strokeStyle = theme.text;
		surface.pen.lineWidth = 1.5;
		if (right > GUTTER && left < GUTTER + surface.plotWidth)
			surface.pen.strokeRect(left, top + 3.5, right - left,
				!row.task ? 23 : row.height - 6);
	},

	paint() {
		const { surface } = this;
		const option = time =>
			`${secondsText(trace.timeline.offset_ns + time, view.length / 1000)}s`;

		surface.canvas.style.height = `${this.scroller.clientHeight}px`;
		surface.clear();
		surface.grid();
		if (view.focus?.end !== undefined)
			surface.highlight(theme.accent, view.focus.start, view.focus.end);
		const wakeups = this.rows
			.filter(row => this.top(row) + row.height > AXIS_HEIGHT &&
				this.top(row) < surface.height)
			.flatMap(row => paintRow(surface, row, this.top(row)));

		paintPath(surface, utid => {
			const row = this.threadRows.get(utid);
			const y = row && this.top(row) + row.height;

			return y > AXIS_HEIGHT && y <= surface.height && y;
		});
		paintWakeups(surface, wakeups, this.middleOf.bind(this),
			this.hovered ?? this.selected?.row);
		if (this.selected?.row.top !== undefined)
			this.paintSelection();
		this.paintAxis();
		if (this.brush)
			surface.highlight(theme.text, this.brush.from, this.brush.to);
		byId("range").textContent = `--from ${option(view.from)} --to ${option(view.to)}`;
	},
};
