// SPDX-License-Identifier: GPL-2.0-only
// The address holds the view, so that a link, a reload, Back and Forward all come to the same one.
/* global search, timeline, trace, view */
/* exported address */

// Browsers limit how often the address may change.
const SAVE_INTERVAL_MS = 400;

function focusState({ incident, finding, utid, start, end }) {
	if (incident !== undefined)
		return { incident: incident + 1 };
	if (finding !== undefined)
		return { finding: finding + 1 };
	return { thread: utid, start, end };
}

function selectionState({ row, span }) {
	return { row: row.path ? "path" : row.task?.utid, cpu: row.cpu?.cpu, span: span?.index };
}

const address = {
	saved: "",
	savedAt: -Infinity,
	isStep: false,
	timer: 0,

	get text() {
		const state = {
			...view.length < view.whole.to &&
				{ from: Math.round(view.from), to: Math.round(view.to) },
			...view.focus && focusState(view.focus),
			...timeline.selected && selectionState(timeline.selected),
			search: search.text || undefined,
		};

		return new URLSearchParams(Object.entries(state)
			.filter(([, value]) => value !== undefined)).toString();
	},

	save() {
		const { text } = this;

		clearTimeout(this.timer);
		if (text !== this.saved) {
			history[this.isStep ? "pushState" : "replaceState"](null, "", `#${text}`);
			this.saved = text;
			this.savedAt = performance.now();
		}
		this.isStep = false;
	},

	saveSoon() {
		const waitMs = this.savedAt + SAVE_INTERVAL_MS - performance.now();

		clearTimeout(this.timer);
		if (this.isStep || waitMs <= 0)
			this.save();
		else
			this.timer = setTimeout(() => this.save(), waitMs);
	},

	// Call it before a change that Back should undo.
	step() {
		this.save();
		this.isStep = true;
	},

	follow() {
		const state = new URLSearchParams(location.hash.slice(1));
		const number = key =>
			/^-?[\d.]+$/.test(state.get(key)) ? Number(state.get(key)) : undefined;
		const [from, to, utid, start, end, index] =
			["from", "to", "thread", "start", "end", "span"].map(number);
		const focus = trace.incidents[number("incident") - 1] ??
			trace.findings[number("finding") - 1] ??
			(trace.names.has(utid) &&
				{ title: "Thread", utid, ...start <= end && { start, end } });
		const row = state.get("row") === "path" ? timeline.pathRow :
			timeline.threadRows.get(number("row")) ??
			timeline.cpuRows.get(number("cpu"));

		view.focus = null;
		search.set(state.get("search") ?? "");
		timeline.select(null, null);
		if (focus)
			timeline.goTo(focus);
		if (row) {
			row.track.decode();
			timeline.select(row,
				index in row.track.starts ? row.track.span(index) : null);
		}
		if (from < to && Number.isFinite(to - from))
			view.show(from, to);
		else if (!focus || row)
			view.show(view.whole.from, view.whole.to);
		clearTimeout(this.timer);
		this.saved = this.text;
		this.isStep = false;
	},

	start() {
		this.follow();
		view.painters.push(() => this.saveSoon());
		addEventListener("popstate", () => this.follow());
	},
};
