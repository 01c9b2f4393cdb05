// SPDX-License-Identifier: GPL-2.0-only
// What there is to say of a place in the timeline, as lines for the tooltip.
/* global KIND, KINDS, NR_COLOURS, durationText, isWait, shareText, swatch, threadText */
/* global timeText, timeline, trace, wholeWait */
/* exported kindText, describeSpan, describeRange, describeQueue */

const MAX_HOLDERS = 3;
const MAX_SLICES_READ = 20000;

function kindText(kind) {
	if (kind >= NR_COLOURS)
		return KINDS[kind].label;
	return trace.timeline.legend[kind] ?? "other threads";
}

function labelsOf(span) {
	return span.labels.map(number => trace.timeline.labels[number - 1]);
}

function nameOf(utid) {
	return threadText(trace.names.get(utid));
}

function rowText(row) {
	if (row.path)
		return "The critical path";
	return row.cpu ? `CPU ${row.cpu.cpu}` : threadText(row.task);
}

function whenText(start, end) {
	return `from ${timeText(start, Math.max(1, (end - start) / 100))}`;
}

function exactText(start, end) {
	const stepNs = [start, end].every(time => (trace.timeline.offset_ns + time) % 1000 === 0) ?
		1000 : 1;

	return `from ${timeText(start, stepNs)} to ${timeText(end, stepNs)}`;
}

function describeSums(row, sums, length) {
	return KINDS.flatMap(({ key, label }, kind) => sums[kind] ? [[
		swatch(key),
		`${row.task ? label : kindText(kind)} ${durationText(sums[kind])}`,
		` (${shareText(Math.min(1, sums[kind] / length))})`,
	]] : []);
}

// Adds who had the CPU in one part of a wait. Where its row is summed, they are known by colour.
function addHolders(holders, { cpu, start, end, culprit }) {
	const add = (who, ns) => ns > 0 && holders.set(who, (holders.get(who) ?? 0) + ns);
	const track = timeline.cpuRows.get(cpu)?.track;

	if (culprit || !track) {
		add(culprit ? nameOf(culprit) : "other threads", end - start);
		return;
	}
	const first = track.find(start), last = Math.min(track.find(end), track.length - 1);
	const addColours = (from, to) => track.columns(from, to, 1).slice(0, NR_COLOURS)
		.forEach((ns, kind) => add(kindText(kind), ns));

	if (last - first > MAX_SLICES_READ) {
		addColours(start, end);
		return;
	}
	for (let i = first; i <= last; i++) {
		const slice = track.span(i);
		const from = Math.max(start, slice.start), to = Math.min(end, slice.end);

		if (slice.sums && from < to)
			addColours(from, to);
		else if (slice.culprit || slice.utid)
			add(nameOf(slice.culprit || slice.utid), to - from);
	}
}

// A line for each reason, CPU and cgroup, with who had the CPU.
function describeParts(parts) {
	const groups = new Map();

	for (const part of parts) {
		const key = [part.kind, part.cpu, part.labels[1]].join();
		const group = groups.get(key) ?? { ...part, ns: 0, holders: new Map() };

		groups.set(key, group);
		group.ns += part.end - part.start;
		if (KINDS[part.kind].cause === "contended")
			addHolders(group.holders, part);
	}
	return [...groups.values()].map(group => {
		const holders = [...group.holders].sort((a, b) => b[1] - a[1]).map(([who, ns]) =>
			group.holders.size > 1 ? `${who} ${durationText(ns)}` : who);
		const rest = holders.splice(MAX_HOLDERS).length;
		const detail = labelsOf(group)[1] ?? holders.join(", ");

		return [
			swatch(KINDS[group.kind].key),
			`${durationText(group.ns)} ${kindText(group.kind)} (CPU ${group.cpu})`,
			detail && `: ${detail}${rest ? `, and ${rest} more` : ""}`,
		];
	});
}

function describeWait(row, span) {
	const parts = wholeWait(row.track, span), first = parts[0];
	const end = parts[parts.length - 1].end, [origin] = labelsOf(first);

	return [
		`${rowText(row)} waited ${durationText(end - first.start)}`,
		exactText(first.start, end),
		first.utid ? `woken by ${nameOf(first.utid)}` :
			origin && `${first.woken ? "" : "it left its CPU: "}${origin}`,
		...describeParts(parts),
	];
}

// The heading, and then what follows the times.
function describeReason(row, span) {
	const length = durationText(span.end - span.start);
	const { key, label, status } = KINDS[span.kind];
	const [first, place] = labelsOf(span), culprit = span.culprit && nameOf(span.culprit);
	const reason = [swatch(key), label, place && `: ${place}`];

	if (row.path)
		return [`${nameOf(span.utid)}: ${length} of the critical path`,
			first, reason, culprit];
	if (status === "asleep")
		return [`${rowText(row)} ${first ?? "slept"} for ${length}`,
			(place || key !== "asleep") && reason, culprit && `woken by ${culprit}`];
	if (span.kind < NR_COLOURS)
		return [`${nameOf(span.utid)} ran ${length} on CPU ${span.cpu}`, first];
	if (status === "running")
		return [`${span.utid ? nameOf(span.utid) : "idle"}: ${length} on CPU ${span.cpu}`,
			reason, culprit && `by ${culprit}`];
	if (span.kind === KIND.elsewhere)
		return [`${rowText(row)}: ${length} elsewhere, on CPU ${span.cpu}`,
			KINDS[span.kind].help];
	return [`${rowText(row)}: a gap of ${length}`, KINDS[KIND.gap].help];
}

function describeSpan(row, span) {
	const ns = span.end - span.start;

	if (span.sums)
		return [`${rowText(row)}: ${durationText(ns)}, summed`,
			whenText(span.start, span.end), ...describeSums(row, span.sums, ns)];
	if (row.task && isWait(span.kind))
		return describeWait(row, span).filter(line => line);
	const [heading, ...rest] = describeReason(row, span);

	return [heading, exactText(span.start, span.end), ...rest].filter(line => line);
}

// For a pixel that holds many spans.
function describeRange(row, from, to) {
	return [`${rowText(row)}: this ${durationText(to - from)}`, whenText(from, to),
		...describeSums(row, row.track.columns(from, to, 1), to - from)];
}

// Of the sums of one column of queues, of whose time a share is in gaps.
function describeQueue(title, sums, from, to, gapShare) {
	const mean = kind => Number((sums[kind] / (to - from)).toFixed(2));
	const line = (key, text) =>
		[swatch(key), `${gapShare ? "at least " : ""}${mean(KIND[key])} ${text}`];
	const isKnown = key => KINDS[KIND[key]].recorded && (!gapShare || mean(KIND[key]));

	return [
		`${title}, on average over ${durationText(to - from)}`,
		whenText(from, to),
		isKnown("contended") && line("contended", "waiting for a CPU"),
		isKnown("quota") && line("quota", "throttled"),
		gapShare &&
			[swatch("gap"), `not known: ${shareText(Math.min(1, gapShare))} is a gap`],
	].filter(part => part);
}
