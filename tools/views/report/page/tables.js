// SPDX-License-Identifier: GPL-2.0-only
// The tables of threads, CPUs and probes.
/* global CELL, durationText, element, makeTable, search, shareText, timeBar, timeline, trace */
/* exported fillTables */

function addSection(title, note, table) {
	document.querySelector("main").append(element("section",
		element("div.toolbar", element("h2", title), element("span.note", note)), table));
}

function threadTable() {
	const some = key => ({ recorded: trace.tasks.some(task => task[key] !== null) });

	return makeTable("threads", [
		["thread", "name", CELL.text],
		["tid", "tid", CELL.id],
		["cgroup", "cgroup", CELL.text, some("cgroup")],
		["all its time", "life_ns", CELL.text,
			{ show: task => timeBar(task.time, task.life_ns) }],
		["ran", "run_ns", CELL.duration],
		["waited", "wait_ns", CELL.duration],
		["throttled", "throttled_ns", CELL.duration, some("throttled_ns")],
		["waits", "waits", CELL.count],
		["p50", "wait_p50_ns", CELL.duration],
		["p99", "wait_p99_ns", CELL.duration],
		["max", "wait_max_ns", CELL.duration],
		["unknown waits", "unknown_waits", CELL.count],
		["switches", "switches", CELL.count],
		["preempted", "preempted", CELL.count],
		["yielded", "yielded", CELL.count, some("yielded")],
		["moved", "migrations", CELL.count, some("migrations")],
	], trace.tasks, {
		sortedBy: "waited",
		choose: task => timeline.jump({ title: "Thread", utid: task.utid }),
	});
}

function cpuTable() {
	const net = cpu => cpu.migrations_in - cpu.migrations_out;
	const recorded = trace.cpus.some(cpu => cpu.migrations_in !== null);

	return makeTable("cpus", [
		["CPU", "cpu", CELL.id],
		["busy", "busy_ns", CELL.duration],
		["share", cpu => cpu.busy_ns / trace.duration_ns || 0, CELL.share],
		["idle", "idle_ns", CELL.duration],
		["gaps", "unknown_ns", CELL.duration],
		["mean queue", "mean_waiting", CELL.real],
		["longest queue", "max_waiting", CELL.count],
		["idle while others waited", "idle_while_waiting_ns", CELL.duration],
		["switches", "switches", CELL.count],
		["moved in, net", net, CELL.signed, { recorded }],
	], trace.cpus.map((cpu, i) => ({ ...cpu, ...trace.queues[i] })));
}

function probeTable() {
	return makeTable("probes", [
		["probe", "probe", CELL.text],
		["CPU", "cpu", CELL.id],
		["calls", "calls", CELL.count],
		["time", "ns", CELL.duration],
		["each", probe => probe.calls ? probe.ns / probe.calls : null, CELL.duration],
		["share of the CPU", "share", CELL.share],
	], trace.cost.probes.filter(probe => probe.ns), { sortedBy: "time", limit: 8 });
}

function fillTables() {
	const { cost } = trace, threads = threadTable(), found = element("p.note");

	addSection("Threads", "Click a heading to sort, or a row for its longest wait.", threads);
	threads.append(found);
	search.listeners.push(() => {
		threads.keepRows(task => search.matches(task));
		found.textContent = search.outcome;
	});
	addSection("CPUs", "", cpuTable());
	if (cost)
		addSection("Cost of measuring",
			`Probes ${durationText(cost.probe_ns)} ` +
			`(${shareText(cost.probe_share)} of all CPU time), reader ` +
			`${durationText(cost.reader_ns)} (${shareText(cost.reader_share)}).`,
			cost.probes.length && probeTable());
}
