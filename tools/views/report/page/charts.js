// SPDX-License-Identifier: GPL-2.0-only
// The whole trace at a glance: a heat map of waits, queue lengths, and the cost of measuring.
/* global GUTTER, KIND, KINDS, Surface, byId, countText, counted, describeQueue, durationText */
/* global roundStep, roundText, shareText, swatch, theme, threadText, timeText, timeline */
/* global trace, view, watchPointer */
/* exported startCharts */

const CHART_TOP = 8;
const CHART_AXIS = 22;

function paintTitle(surface, title, ...lines) {
	surface.label(title, 0, CHART_TOP + 6, { fill: theme.text, bold: true });
	lines.forEach(([text, fill], i) => {
		if (fill)
			surface.box(fill, 0, CHART_TOP + 19 + 16 * i, 9, 9);
		surface.label(text, fill ? 14 : 0, CHART_TOP + 24 + 16 * i);
	});
}

function paintScale(surface, text, y) {
	surface.box(theme.line, GUTTER, Math.round(y), surface.plotWidth, 1);
	surface.label(text, GUTTER - 8, y, { align: "right" });
}

function paintNothing(surface, text) {
	surface.label(text, GUTTER, CHART_TOP + 6);
}

function heatColour(heat) {
	const channel = (colour, i) => parseInt(colour.slice(1 + 2 * i, 3 + 2 * i), 16);
	const mix = i => channel(theme.cold, i) * (1 - heat) + channel(theme.hot, i) * heat;

	return `rgb(${[0, 1, 2].map(mix)})`;
}

function paintGaps(surface, height) {
	for (const { start_ns: start, end_ns: end, unknown_ns: ns } of trace.queue_steps) {
		surface.pen.globalAlpha = ns && Math.max(0.4, gapShare(ns, start, end));
		surface.box(theme.kinds[KIND.gap], surface.x(start), CHART_TOP,
			surface.x(end) - surface.x(start), height);
	}
	surface.pen.globalAlpha = 1;
}

// Of all the chosen CPUs' time.
function gapShare(ns, start, end) {
	return ns / (end - start) / trace.cpus.length || 0;
}

function gapLines(time) {
	const step = trace.queue_steps.find(({ end_ns: end }) => time < end);

	return step?.unknown_ns ? ["A gap: waits here are not known"] : null;
}

// A cell's colour says how long its waits are. A few short ones are faint, but no long one is.
function heatChart() {
	const { cells, column_ns: columnNs, levels_per_decade: decade } = trace.heat;
	const decades = cells.map(cell => Math.floor(cell.level / decade));
	const low = Math.min(...decades) * decade, high = (Math.max(...decades) + 1) * decade;
	const most = Math.max(2, ...cells.map(cell => cell.count));
	const worst = Math.max(low + 1, ...cells.map(cell => cell.level));
	const levelNs = level => 10 ** (level / decade);
	const y = (surface, level) =>
		CHART_TOP + (high - level) / (high - low) * (surface.height - 2 * CHART_TOP);
	const cellAt = (surface, point) => cells.find(({ column, level }) =>
		column === Math.floor(surface.time(point.x) / columnNs) &&
		point.y >= y(surface, level + 1) && point.y < y(surface, level));

	return {
		empty: !cells.length,
		paint(surface) {
			if (this.empty) {
				paintTitle(surface, "Waits");
				paintNothing(surface, "None of known length.");
				return;
			}
			paintTitle(surface, "Waits, by length",
				["longest", theme.hot], ["shortest", theme.cold], ["faint: few"]);
			for (let level = low; level <= high; level += decade)
				paintScale(surface, roundText(levelNs(level)), y(surface, level));
			paintGaps(surface, surface.height - 2 * CHART_TOP);
			for (const { column, level, count } of cells) {
				const heat = ((level - low) / (worst - low)) ** 2;

				surface.pen.globalAlpha = 0.25 +
					0.75 * Math.max(heat, Math.log(count) / Math.log(most));
				surface.snappedBox(heatColour(heat), surface.x(column * columnNs),
					surface.x((column + 1) * columnNs),
					y(surface, level + 1), y(surface, level));
			}
			surface.pen.globalAlpha = 1;
		},
		hover(surface, point) {
			const cell = cellAt(surface, point);

			return !cell ? gapLines(surface.time(point.x)) : [
				`${counted(cell.count, "wait")} of ` +
				(cell.level > trace.heat.lowest_level ?
					`${durationText(levelNs(cell.level))} to ` : "under ") +
				durationText(levelNs(cell.level + 1)),
				`from ${timeText(cell.column * columnNs, columnNs)}`,
				`longest: ${durationText(cell.wait_ns)}, ` +
				threadText(trace.names.get(cell.utid)),
			];
		},
		click(surface, point) {
			const cell = cellAt(surface, point);

			if (cell)
				timeline.jump({
					title: "A wait of",
					utid: cell.utid,
					start: cell.start_ns,
					end: cell.start_ns + cell.wait_ns,
				});
		},
	};
}

// Each step is { start, end, sums }, and is drawn as a stack on which fullLevel is the top.
function paintSteps(surface, steps, bottom, fullLevel) {
	for (const { start, end, sums } of steps)
		surface.stack(sums, surface.x(start), surface.x(end) - surface.x(start), bottom,
			bottom - CHART_TOP, fullLevel * (end - start));
}

function makeStep(start, end, parts) {
	const sums = new Float64Array(KINDS.length);

	for (const [kind, ns] of parts)
		sums[kind] = ns;
	return { start, end, sums, level: sums.reduce((a, b) => a + b) / (end - start) || 0 };
}

function stepAt(steps, surface, point) {
	return steps.find(({ start, end }) =>
		start <= surface.time(point.x) && surface.time(point.x) < end);
}

function queueChart() {
	const steps = trace.queue_steps.map(step => Object.assign(
		makeStep(step.start_ns, step.end_ns,
			[[KIND.contended, step.waiting_ns], [KIND.quota, step.throttled_ns]]),
		{ unknown: gapShare(step.unknown_ns, step.start_ns, step.end_ns) }));
	const full = roundStep(Math.max(1, ...steps.map(step => step.level - 0.001)));

	return {
		paint(surface) {
			const bottom = surface.height - CHART_TOP, height = bottom - CHART_TOP;

			paintTitle(surface, "Threads in queues",
				["waiting for a CPU", theme.kinds[KIND.contended]],
				KINDS[KIND.quota].recorded ?
					["throttled", theme.kinds[KIND.quota]] :
					["throttling not recorded"]);
			paintScale(surface, "0", bottom);
			paintScale(surface, countText(full), CHART_TOP);
			paintGaps(surface, height);
			paintSteps(surface, steps, bottom, full);
		},
		hover(surface, point) {
			const step = stepAt(steps, surface, point);

			return step && describeQueue("All queues", step.sums, step.start, step.end,
				step.unknown);
		},
	};
}

function costChart() {
	// The colours of two kinds serve for the two parts.
	const parts = [["probes", KIND.run0, "probe_ns"], ["reader", KIND.run1, "reader_ns"]];
	const steps = trace.cost_steps.map(step => makeStep(step.start_ns, step.end_ns,
		parts.map(([, kind, key]) => [kind, step[key] / trace.nr_cpus])));
	const full = roundStep(Math.max(1e-5, ...steps.map(step => step.level)));

	return {
		empty: !steps.length,
		paint(surface) {
			const bottom = surface.height - CHART_TOP;

			if (this.empty) {
				paintTitle(surface, "Cost of measuring");
				paintNothing(surface, trace.cost ? "No samples." : "Not recorded.");
				return;
			}
			paintTitle(surface, "Cost of measuring",
				...parts.map(([text, kind]) => [text, theme.kinds[kind]]));
			paintScale(surface, "0", bottom);
			paintScale(surface, `${Number((100 * full).toPrecision(1))}%`, CHART_TOP);
			paintSteps(surface, steps, bottom, full);
		},
		hover(surface, point) {
			const step = stepAt(steps, surface, point);
			const length = step?.end - step?.start;

			return step && [
				`${shareText(step.level)} of all CPU time`,
				`for ${durationText(length)} from ${timeText(step.start, 1e6)}`,
				...parts.map(([text, kind]) => [swatch(KINDS[kind].key),
					`${text} ${shareText(step.sums[kind] / length)}`]),
			];
		},
	};
}

// A chart is drawn again only for a new size or theme: the mark of the view moves over it.
function startChart(id, chart) {
	const surface = new Surface(byId(id), view.whole);
	let drawn = null;

	surface.canvas.classList.toggle("empty", Boolean(chart.empty));
	view.painters.push(() => {
		const look = `${surface.canvas.clientWidth} ${devicePixelRatio} ${theme.card}`;

		if (look === drawn)
			return;
		drawn = look;
		surface.clear();
		chart.paint(surface);
	});
	watchPointer(surface, {
		hover: point => chart.hover?.(surface, point),
		click: point => chart.click?.(surface, point),
		drag: (press, point) => view.show(...[press.x, point.x].sort((a, b) => a - b).map(
			x => Math.max(0, Math.min(view.whole.to, surface.time(x))))),
	});
	return surface;
}

function startCharts() {
	const surface = startChart("heat", heatChart()), { style } = byId("window");

	startChart("queues", queueChart());
	startChart("cost", costChart());
	startChart("axis", { paint: axis => axis.axis(CHART_AXIS / 2) });
	view.painters.push(() => {
		byId("window").hidden = view.length === view.whole.to;
		style.left = `${surface.x(view.from)}px`;
		style.width = `${surface.x(view.to) - surface.x(view.from)}px`;
	});
}
