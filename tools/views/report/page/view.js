// SPDX-License-Identifier: GPL-2.0-only
// What the reader is looking at.
/* global trace */
/* exported view */

const SHORTEST_VIEW_NS = 100;

const view = {
	whole: { from: 0, to: Math.max(trace.duration_ns, SHORTEST_VIEW_NS) },
	from: 0,
	to: Math.max(trace.duration_ns, SHORTEST_VIEW_NS),
	// Whose rows go first: { title, utid, start, end, others, incident or finding }, or null.
	focus: null,
	painters: [],
	frame: 0,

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
};
