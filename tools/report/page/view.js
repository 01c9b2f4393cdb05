// SPDX-License-Identifier: GPL-2.0-only
// What the reader is looking at. The address holds it, so a link can point at a moment.
/* global trace */
/* exported view */

const SHORTEST_VIEW_NS = 100;

const view = {
	whole: { from: 0, to: Math.max(trace.duration_ns, SHORTEST_VIEW_NS) },
	from: 0,
	to: Math.max(trace.duration_ns, SHORTEST_VIEW_NS),
	// { start, end, utid, others: utids, incident: its index }, whose rows go first; or null.
	focus: null,
	painters: [],
	frame: 0,
	saving: 0,

	get length() {
		return this.to - this.from;
	},

	redraw() {
		this.frame = this.frame || requestAnimationFrame(() => {
			this.frame = 0;
			this.painters.forEach(paint => paint());
		});
	},

	show(from, to) {
		const length = Math.min(Math.max(to - from, SHORTEST_VIEW_NS), this.whole.to);

		this.from = Math.max(0, Math.min(from, this.whole.to - length));
		this.to = this.from + length;
		this.redraw();
		// Browsers limit how often the address may change.
		clearTimeout(this.saving);
		this.saving = setTimeout(() => this.save(), 300);
	},

	// With some room on both sides.
	frameRange(from, to) {
		const room = Math.max((to - from) * 0.6, 1000);

		this.show(from - room, to + room);
	},

	zoom(factor, pivot = (this.from + this.to) / 2) {
		const scale = Math.max(factor, SHORTEST_VIEW_NS / this.length);

		this.show(pivot - (pivot - this.from) * scale, pivot + (this.to - pivot) * scale);
	},

	pan(ns) {
		this.show(this.from + ns, this.to + ns);
	},

	save() {
		const state = new URLSearchParams({
			from: Math.round(this.from),
			to: Math.round(this.to),
		});

		if (this.focus?.incident !== undefined)
			state.set("incident", this.focus.incident + 1);
		history.replaceState(null, "", `#${state}`);
	},
};
