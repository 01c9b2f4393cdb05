// SPDX-License-Identifier: GPL-2.0-only
// The data in the page. All times are nanoseconds since the start of the report.
/* global Track, byId, printable, secondsText */
/* exported why, trace, KINDS, KIND, NR_COLOURS, loadTracks, threadText, timeText, isWait */
/* exported wholeWait */

function readJson(id) {
	return JSON.parse(byId(id).textContent,
		(key, value) => typeof value === "string" ? printable(value) : value);
}

// The first is the document of "schedmon why --json", whose times are on the trace's clock.
const why = readJson("why");
const trace = readJson("data");

// In the order of track.h.
const NR_COLOURS = 7;
const KINDS = [
	...Array.from({ length: NR_COLOURS },
		(_, colour) => ({ key: `run${colour}`, label: "running", status: "running" })),
	...trace.reasons,
	{ key: "gap", label: "gap", help: "the trace does not say what happened" },
	{ key: "elsewhere", label: "elsewhere", help: "on a CPU that this report leaves out" },
];
const KIND = Object.fromEntries(KINDS.map((kind, index) => [kind.key, index]));

trace.names = new Map(trace.timeline.names.map(([utid, tid, name]) => [utid, { tid, name }]));
trace.tasks.forEach((task, i) => {
	task.longestWait = trace.timeline.longest_waits[i];
	trace.names.set(task.utid, task);
});

// Sets trace.pathTrack, each CPU's .track and .queue, and each task's .track.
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

	trace.pathTrack = next();
	for (const cpu of trace.cpus) {
		cpu.track = next();
		cpu.queue = next();
	}
	for (const task of trace.tasks)
		task.track = next();
}

function threadText(thread) {
	if (!thread)
		return "a thread";
	return `${thread.name ?? "?"} (${thread.tid ?? "an interrupt"})`;
}

// Since the start of the trace, as --from takes it.
function timeText(time, stepNs) {
	return `+${secondsText(trace.timeline.offset_ns + time, stepNs)} s`;
}

function isWait(kind) {
	return KINDS[kind]?.status === "waiting" || kind === KIND.unknown;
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
