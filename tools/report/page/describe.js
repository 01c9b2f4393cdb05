// SPDX-License-Identifier: GPL-2.0-only
// What there is to say of a place in the timeline, as lines for the tooltip.
/* global KIND, KINDS, durationText, isWait, shareText, swatch, threadText, timeText, trace */
/* global wholeWait */
/* exported kindText, describeSpan, describeRange, describeQueue */

function kindText(kind) {
	if (kind >= KIND.throttled)
		return KINDS[kind].text;
	return trace.timeline.legend[kind] ?? "other threads";
}

function labelsOf(span) {
	return span.labels.map(number => trace.timeline.labels[number - 1]);
}

function rowText(row) {
	return row.cpu ? `CPU ${row.cpu.cpu}` : threadText(row.task);
}

function whenText(start, end) {
	return `from ${timeText(start, Math.max(1, (end - start) / 100))}`;
}

function describeSums(row, sums, length) {
	return KINDS.flatMap(({ key, text }, kind) => sums[kind] ? [[
		swatch(key),
		`${row.cpu ? kindText(kind) : text} ${durationText(sums[kind])}`,
		` (${shareText(Math.min(1, sums[kind] / length))})`,
	]] : []);
}

function describeWait(row, span) {
	const parts = wholeWait(row.track, span), first = parts[0];
	const end = parts[parts.length - 1].end, [origin] = labelsOf(first);

	return [
		`${rowText(row)} waited ${durationText(end - first.start)}`,
		whenText(first.start, end),
		first.utid ? `woken by ${threadText(trace.names.get(first.utid))}` :
			origin && `${first.woken ? "" : "it left its CPU: "}${origin}`,
		...parts.filter(part => part.end > part.start).map(part => [
			swatch(KINDS[part.kind].key),
			`${durationText(part.end - part.start)} ${kindText(part.kind)}`,
			` (CPU ${part.cpu})`,
			labelsOf(part)[1] && `: ${labelsOf(part)[1]}`,
		]),
	];
}

function describeSpan(row, span) {
	const length = durationText(span.end - span.start), when = whenText(span.start, span.end);

	if (span.sums)
		return [`${rowText(row)}: ${length}, summed`, when,
			...describeSums(row, span.sums, span.end - span.start)];
	if (isWait(span.kind))
		return describeWait(row, span).filter(line => line);
	if (span.kind === KIND.gap)
		return [`${rowText(row)}: a gap of ${length}`, when, KINDS[KIND.gap].help];
	const [first, second] = labelsOf(span);

	if (span.kind >= KIND.asleep)
		return [`${rowText(row)} ${first ?? "slept"} for ${length}`, when];
	return [
		`${threadText(trace.names.get(span.utid))} ran ${length} on CPU ${span.cpu}`,
		when,
		first,
		second ? `then ${second}` : "its end is not in the trace",
	].filter(line => line);
}

// For a pixel that holds many spans.
function describeRange(row, from, to) {
	return [`${rowText(row)}: this ${durationText(to - from)}`, whenText(from, to),
		...describeSums(row, row.track.columns(from, to, 1), to - from)];
}

// Of the sums of one column of queues.
function describeQueue(title, sums, from, to) {
	const mean = kind => Number((sums[kind] / (to - from)).toFixed(2));

	return [
		`${title}, on average over ${durationText(to - from)}`,
		whenText(from, to),
		[swatch("contended"), `${mean(KIND.contended)} waiting for a CPU`],
		...trace.has_throttling ?
			[[swatch("throttled"), `${mean(KIND.throttled)} throttled`]] : [],
	];
}
