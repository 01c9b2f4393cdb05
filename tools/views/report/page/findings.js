// SPDX-License-Identifier: GPL-2.0-only
// The top of the page: the verdict, its evidence, what to try, and what the trace lacks.
/* global CELL, KIND, KINDS, byId, countText, counted, durationText, element, makeTable */
/* global roundText, swatch, threadText, timeText, timeline, trace, why */
/* exported subject, timeBar, fillFindings */

const FINDINGS_SHOWN = 2;
const MAX_FINDINGS = 10;

// The account of those whom the verdict is about.
const subject = why.picked[why.lead] ?? why;

trace.incidents = subject.incidents.map((incident, index) => ({
	...incident,
	incident: index,
	title: `Incident ${index + 1}:`,
	start: incident.start_ns - why.start_ns,
	end: incident.start_ns - why.start_ns + incident.wait_ns,
	others: incident.blame.map(culprit => culprit.utid),
}));
trace.findings = why.findings.slice(0, MAX_FINDINGS).map((finding, index) => ({
	...finding,
	finding: index,
	title: "Finding:",
	others: finding.other_utids,
	...finding.end_ns &&
		{ start: finding.start_ns - why.start_ns, end: finding.end_ns - why.start_ns },
}));

function sum(values) {
	return values.reduce((a, b) => a + b, 0);
}

function fillOrigin() {
	document.title = `${trace.file}: schedmon report`;
	byId("origin").textContent = [
		trace.file,
		`${durationText(trace.duration_ns)} on ${counted(trace.cpus.length, "CPU")}` +
			(trace.hostname ? ` of ${trace.hostname}` : ""),
		trace.kernel ? `Linux ${trace.kernel}` : `${trace.format} format`,
		trace.command,
		counted(trace.switches, "switch", "es"),
		trace.whole && "nothing lost",
	].filter(part => part).join(" \u00b7 ");
}

function fillNotices() {
	const { slices, cell_ns: cellNs, threads } = trace.timeline;
	const causes = Object.keys(trace.loss).filter(cause => trace.loss[cause].gaps);
	const lost = trace.lost ? `At least ${counted(trace.lost, "event")}` : "Some events";

	byId("notices").append(...[
		trace.gaps && `${lost} ${trace.lost === 1 ? "was" : "were"} lost, in ` +
			`${counted(trace.gaps, "gap")} (${causes.join(", ")}). ` +
			"Gaps are hatched, and the waits that cross one are left out.",
		trace.incomplete && "The file is cut short or damaged.",
		trace.mismatched_switches && `Mismatched switches: ` +
			`${countText(trace.mismatched_switches)}. The slice before each is a gap.`,
		trace.out_of_order && `Events out of order: ${countText(trace.out_of_order)}.`,
		trace.skipped_lines && `Lines that could not be read: ${trace.skipped_lines}.`,
		cellNs && `The timeline is coarsened: ${counted(slices, "slice")} are summed in ` +
			`steps of ${durationText(cellNs)}, except around the worst waits. No ` +
			"figure is affected. For another part in full, use --from and --to.",
		threads > trace.tasks.length && `Only ${countText(trace.tasks.length)} of ` +
			`${counted(threads, "thread")} have a row: those runnable for longest.`,
	].filter(text => text).map(text => element("p.notice", text)));
}

function whoText() {
	const [{ cgroup } = {}] = subject.tasks;

	if (subject.who)
		return subject.who + (cgroup?.length > 1 ? ` of ${cgroup}` : "");
	return (why.picked.length ? "These " : trace.by_task ? "The chosen " : "All ") +
		counted(subject.tasks.length, "thread");
}

function subjectText() {
	return [
		`${whoText()} ran ${durationText(subject.run_ns)} and waited ` +
			`${durationText(subject.wait_ns)} in ${counted(subject.waits, "wait")}`,
		subject.waits > 1 && `: p50 ${durationText(subject.wait_p50_ns)}, ` +
			`p99 ${durationText(subject.wait_p99_ns)}, ` +
			`max ${durationText(subject.wait_max_ns)}`,
		trace.by_place && ", in the chosen time and CPUs",
		".",
		subject.unknown_waits &&
			` Left out: ${counted(subject.unknown_waits, "wait")} of unknown length.`,
	].filter(part => part).join("");
}

function reasonNode(key) {
	const { label, status } = KINDS[KIND[key]];
	const prefixed = status === "waiting" || (status === "asleep" && key !== "asleep");

	return element("span", swatch(key), prefixed ? `${status}: ${label}` : label);
}

// Of time by reason, as summary and why give it.
function timeBar(time, fullNs) {
	const reasons = trace.reasons.filter(({ key }) => time[key]);

	return element("div.bar", ...reasons.map(({ key, label }) => {
		const part = swatch(key);

		part.style.width = `${100 * time[key] / fullNs}%`;
		part.title = `${label}: ${durationText(time[key])}`;
		return part;
	}));
}

function whereText(key) {
	const quotaText = ({ cgroup, quota_ns: quota, period_ns: period }) =>
		quota ? `${cgroup}: ${roundText(quota)} in each ${roundText(period)}` : cgroup;
	const blame = subject.blame_by_pool;

	if (key === "quota")
		return subject.quotas?.slice(0, 4).map(quotaText).join(", ") ?? "";
	if (key === "contended" && blame.length)
		return blame[0].name + (blame.length > 1 ? ", and others" : "");
	return why.reasons.find(({ reason }) => reason === key)?.where ?? "";
}

function accountNodes() {
	const { time, life_ns: lifeNs } = subject;
	const missing = trace.reasons.filter(({ key }) => time[key] === null);

	return [
		timeBar(time, lifeNs),
		makeTable("account", [
			["reason", "label", CELL.text, { show: ({ key }) => reasonNode(key) }],
			["time", ({ key }) => time[key], CELL.duration],
			["share", ({ key }) => time[key] / lifeNs, CELL.share],
			["where", ({ key }) => whereText(key), CELL.text],
		], trace.reasons.filter(({ key }) => time[key]), { sortedBy: "time", limit: 6 }),
		missing.length && element("details.note",
			element("summary", `${counted(missing.length, "reason")} not recorded`),
			missing.map(({ label }) => label).join(", ")),
	];
}

function blameTable() {
	const rows = subject.blame_by_pool, contended = sum(rows.map(row => row.ns));
	// Where every thread is the subject, all are each other's own.
	const isOwn = row => row.own && (why.picked.length || trace.by_task);

	return makeTable("blame", [
		["who ran instead", row => row.text + (isOwn(row) ? ", its own" : ""), CELL.text],
		["cgroup", "cgroup", CELL.text, { recorded: rows.some(row => row.cgroup) }],
		["time", "ns", CELL.duration],
		["share", row => row.ns / contended, CELL.share],
	], rows, {
		sortedBy: "time",
		limit: 3,
		choose: ({ utid }) => timeline.jump({ title: "Thread", utid }),
	});
}

// With the late timer before it.
function incidentNs(incident) {
	return sum(Object.values(incident.time));
}

// The two largest parts of a wait: "out of quota 86%, xz 13%".
function partsText(incident) {
	const { time, blame, open } = incident, whole = incidentNs(incident), parts = new Map();
	const blamed = sum(blame.map(({ ns }) => ns));

	for (const { name, ns } of blame)
		parts.set(name, (parts.get(name) ?? 0) + ns);
	for (const { key, label, cause } of trace.reasons) {
		if (!blamed || cause !== "contended")
			parts.set(label, time[key]);
	}
	return [...parts].filter(([, ns]) => ns > whole / 100).sort((a, b) => b[1] - a[1])
		.slice(0, 2).map(([name, ns]) => `${name} ${Math.floor(100 * ns / whole)}%`)
		.concat(open ? ["still waiting"] : []).join(", ");
}

function incidentTable() {
	const longest = Math.max(...trace.incidents.map(incidentNs));

	return makeTable("incidents", [
		["#", ({ incident }) => incident + 1, CELL.id],
		["at", "start", time => timeText(time, 1e6)],
		["thread", threadText, CELL.text],
		["waited", incidentNs, CELL.duration],
		["reasons", incidentNs, CELL.text, { show: ({ time }) => timeBar(time, longest) }],
		["largest parts", partsText, CELL.text],
	], trace.incidents, { limit: 6, choose: incident => timeline.jump(incident) });
}

function pathTable() {
	const { totals, duration_ns: wholeNs } = trace.path;

	return makeTable("path", [
		["program", "name", CELL.text],
		["reason", "reason", CELL.text, { show: ({ reason }) => reasonNode(reason) }],
		["time", "ns", CELL.duration],
		["share", ({ ns }) => ns / wholeNs, CELL.share],
		["longest step", row => [row.arguments, row.detail].join(" ").trim(), CELL.text],
	], totals, {
		sortedBy: "time",
		limit: 5,
		choose: ({ longest_start_ns: start, longest_ns: ns }) =>
			timeline.jumpToStep(start - why.start_ns, start - why.start_ns + ns),
	});
}

function findingNode(finding) {
	const { text, evidence } = finding, show = element("button.link", "Show");

	show.addEventListener("click", () => timeline.jump(finding));
	return element("div.finding", show, text, evidence && element("div.note", evidence));
}

function findingNodes() {
	const nodes = trace.findings.map(findingNode), rest = nodes.splice(FINDINGS_SHOWN);

	if (rest.length)
		nodes.push(element("details", element("summary", `${rest.length} more`), ...rest));
	return nodes;
}

function addPart(title, ...nodes) {
	if (nodes.some(node => node))
		byId("parts").append(element("div", element("h3", title), ...nodes));
}

function fillFindings() {
	const who = subject.who ?? whoText().toLowerCase();

	fillOrigin();
	fillNotices();
	byId("verdict").textContent = why.verdict;
	byId("subject").textContent = subjectText();
	addPart(`Where the time of ${who} went`, ...subject.life_ns ? accountNodes() : [],
		subject.blame_by_pool.length && blameTable());
	addPart(`Worst waits of ${who}: click one to see it`,
		trace.incidents.length && incidentTable());
	if (trace.path)
		addPart(`Critical path of ${trace.path.command ?? threadText(trace.path)}`,
			pathTable());
	addPart("What to try", ...why.advice.map(({ text, apply, check }) =>
		element("div.advice", text, apply && element("code", apply),
			check && element("code", check))));
	addPart("Findings", ...findingNodes());
}
