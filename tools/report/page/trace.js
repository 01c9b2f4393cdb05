// SPDX-License-Identifier: GPL-2.0-only
// The data in the page. All times are nanoseconds since the start of the report.
/* global KIND, Track, byId, printable, secondsText */
/* exported trace, loadTracks, threadText, timeText, kindRecorded, isWait, wholeWait */

const trace = JSON.parse(byId("data").textContent,
	(key, value) => typeof value === "string" ? printable(value) : value);

trace.names = new Map(trace.timeline.names.map(([utid, tid, name]) => [utid, { tid, name }]));
for (const task of trace.tasks)
	trace.names.set(task.utid, task);

// Gives each of trace.cpus its .track and .queue, and each of trace.tasks its .track.
async function loadTracks() {
	const text = atob(byId("tracks").textContent);
	const packed = new Uint8Array(text.length);

	for (let i = 0; i < text.length; i++)
		packed[i] = text.charCodeAt(i);
	const inflater = new self.DecompressionStream("deflate");
	const stream = new Response(packed).body.pipeThrough(inflater);
	const bytes = new Uint8Array(await new Response(stream).arrayBuffer());
	let offset = 0, index = 0;

	function next() {
		const [length, size] = trace.timeline.tracks[index++];

		return new Track(bytes.subarray(offset, offset += size), length);
	}

	for (const cpu of trace.cpus) {
		cpu.track = next();
		cpu.queue = next();
	}
	for (const task of trace.tasks)
		task.track = next();
}

function threadText(thread) {
	return thread ? `${thread.name ?? "?"} (${thread.tid})` : "a thread";
}

// Since the start of the trace, as --from takes it.
function timeText(time, stepNs) {
	return `+${secondsText(trace.timeline.offset_ns + time, stepNs)} s`;
}

function kindRecorded(kind) {
	return kind !== KIND.throttled || trace.has_throttling;
}

function isWait(kind) {
	return kind >= KIND.throttled && kind <= KIND.unknown;
}

// All the parts of the wait that a span is one of.
function wholeWait(track, span) {
	const parts = [span];

	while (parts[0].continues && parts[0].index && isWait(track.span(parts[0].index - 1).kind))
		parts.unshift(track.span(parts[0].index - 1));
	for (let i = span.index + 1; i < track.length && track.span(i).continues; i++)
		parts.push(track.span(i));
	return parts;
}
