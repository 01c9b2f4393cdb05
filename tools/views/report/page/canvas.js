// SPDX-License-Identifier: GPL-2.0-only
// What the timeline and the charts share: colours, the time axis, stacked columns and the tooltip.
/* global KIND, KINDS, byId, element, secondsText, trace */
/* exported GUTTER, theme, readTheme, Surface, roundStep, inkOn, showTip, hideTip, swatch */

const GUTTER = 190;
const MARGIN = 12;
const theme = {};

function hatching(colour) {
	const tile = document.createElement("canvas");
	const pen = tile.getContext("2d");

	tile.width = tile.height = 6;
	pen.fillStyle = colour;
	for (let i = 0; i < 6; i++) {
		pen.fillRect(i, 5 - i, 1, 1);
		pen.fillRect((i + 1) % 6, 5 - i, 1, 1);
	}
	return pen.createPattern(tile, "repeat");
}

function readTheme() {
	const style = getComputedStyle(document.body);
	const read = name => style.getPropertyValue(`--${name}`).trim();

	for (const { key, colour } of trace.reasons)
		document.body.style.setProperty(`--${key}`,
			`#${colour.toString(16).padStart(6, "0")}`);
	for (const name of ["card", "text", "dim", "line", "band", "accent", "cold", "hot"])
		theme[name] = read(name);
	theme.font = style.fontFamily;
	theme.kinds = KINDS.map(kind => read(kind.key));
	theme.kinds[KIND.gap] = hatching(theme.kinds[KIND.gap]);
}

// The colour for text on a kind's own.
function inkOn(kind) {
	const fill = theme.kinds[kind];
	const channel = i => parseInt(fill.slice(1 + 2 * i, 3 + 2 * i), 16);

	return 0.3 * channel(0) + 0.6 * channel(1) + 0.1 * channel(2) > 150 ? "#1a1f27" : "#fff";
}

function swatch(key) {
	const node = element(`i.swatch.${key}`);

	node.style.color = `var(--${key})`;
	return node;
}

// The least of 1, 2, 5, 10, 20... times a power of ten that is not below a value.
function roundStep(value) {
	const power = 10 ** Math.floor(Math.log10(value));

	return power * [1, 2, 5, 10].find(factor => factor * power >= value);
}

// A canvas with labels in a gutter on its left, and a range of time across the rest.
class Surface {
	constructor(canvas, range) {
		this.canvas = canvas;
		this.range = range;
		this.pen = canvas.getContext("2d");
	}

	clear() {
		const { canvas, pen } = this;

		this.width = canvas.clientWidth;
		this.height = canvas.clientHeight;
		this.plotWidth = Math.max(1, this.width - GUTTER - MARGIN);
		canvas.width = Math.round(this.width * devicePixelRatio);
		canvas.height = Math.round(this.height * devicePixelRatio);
		pen.scale(devicePixelRatio, devicePixelRatio);
		pen.textBaseline = "middle";
		this.box(theme.card, 0, 0, this.width, this.height);
	}

	get pixelNs() {
		return (this.range.to - this.range.from) / this.plotWidth;
	}

	// Kept within the plot.
	x(time) {
		const x = (time - this.range.from) / this.pixelNs;

		return GUTTER + Math.max(0, Math.min(this.plotWidth, x));
	}

	time(x) {
		return this.range.from + (x - GUTTER) * this.pixelNs;
	}

	point(event) {
		const box = this.canvas.getBoundingClientRect();

		return { x: event.clientX - box.left, y: event.clientY - box.top };
	}

	box(fill, x, y, width, height) {
		this.pen.fillStyle = fill;
		this.pen.fillRect(x, y, width, height);
	}

	// On whole pixels, so that neighbours have no seam.
	snappedBox(fill, ...edges) {
		const [left, right, top, bottom] = edges.map(Math.round);

		this.box(fill, left, top, right - left || 1, bottom - top);
	}

	// A translucent stretch of time with its two edges.
	highlight(fill, from, to) {
		const left = this.x(from), right = this.x(to);

		if (to < this.range.from || from > this.range.to)
			return;
		this.pen.globalAlpha = 0.09;
		this.box(fill, left, 0, right - left, this.height);
		this.pen.globalAlpha = 0.8;
		if (from >= this.range.from)
			this.box(fill, Math.round(left) - 1, 0, 1, this.height);
		if (to <= this.range.to)
			this.box(fill, Math.round(right), 0, 1, this.height);
		this.pen.globalAlpha = 1;
	}

	// What does not fit its room is cut or, if it must be whole, left out.
	label(text, x, y, { fill = theme.dim, align = "left", room, whole, bold } = {}) {
		const { pen } = this;

		pen.font = `${bold ? "600 " : ""}11.5px ${theme.font}`;
		pen.fillStyle = fill;
		pen.textAlign = align;
		for (let kept = text.length; room && pen.measureText(text).width > room;) {
			if (--kept < 3 || whole)
				return;
			text = `${text.slice(0, kept)}\u2026`;
		}
		pen.fillText(text, x, y);
	}

	// Round times since the start of the trace, as { x, text }.
	ticks() {
		const step = Math.max(1, roundStep(110 * this.pixelNs));
		const offset = trace.timeline.offset_ns, ticks = [];
		const first = Math.ceil((this.range.from + offset) / step) * step;

		for (let i = 0; first + i * step <= this.range.to + offset; i++)
			ticks.push({
				x: Math.round(this.x(first + i * step - offset)),
				text: `${secondsText(first + i * step, step)} s`,
			});
		return ticks;
	}

	grid() {
		for (const { x } of this.ticks())
			this.box(theme.line, x, 0, 1, this.height);
	}

	axis(y) {
		for (const { x, text } of this.ticks())
			this.label(text, x, y, { align: x > this.width - 40 ? "right" : "center" });
	}

	// Stacks the sums of Track.columns() upwards. Whatever is there gets at least a pixel.
	// Sleep is faint or left out, unless it is asked for.
	stack(sums, left, width, bottom, height, fullNs, withSleep = false) {
		const count = sums.length / KINDS.length, step = width / count;
		const filled = new Float64Array(count);

		KINDS.forEach(({ status }, kind) => {
			let first = 0, low = 0, high = 0;

			if (kind === KIND.asleep && !withSleep)
				return;
			this.pen.globalAlpha = status === "asleep" && !withSleep ? 0.3 : 1;
			for (let column = 0; column <= count; column++) {
				const ns = column < count ? sums[column * KINDS.length + kind] : 0;
				let from = 0, to = 0;

				if (ns) {
					from = Math.min(height - 1, Math.round(filled[column]));
					filled[column] += ns / fullNs * height;
					to = Math.max(from + 1, Math.round(filled[column]));
				}
				if (from === low && to === high)
					continue;
				if (high)
					this.snappedBox(theme.kinds[kind], left + first * step,
						left + column * step, bottom - high, bottom - low);
				first = column;
				low = from;
				high = to;
			}
		});
		this.pen.globalAlpha = 1;
	}
}

// The first line is the heading.
function showTip(event, lines) {
	const tip = byId("tip");

	tip.replaceChildren(...lines.map(line => element("div", ...[line].flat())));
	tip.hidden = false;
	const below = event.clientY + 18 + tip.offsetHeight < innerHeight;

	tip.style.left = `${Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 24)}px`;
	tip.style.top = `${event.clientY + (below ? 18 : -tip.offsetHeight - 10)}px`;
}

function hideTip() {
	byId("tip").hidden = true;
}
