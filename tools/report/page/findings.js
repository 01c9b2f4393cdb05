// SPDX-License-Identifier: GPL-2.0-only
// The top of the page: the verdict, its evidence, what to try, and what the trace lacks.
/* global CELL, KIND, KINDS, byId, countText, counted, durationText, element, kindRecorded */
/* global makeTable, roundText, swatch, threadText, timeText, timeline, trace */
/* exported fillFindings */

// In the order of each list of causes.
const CAUSES = KINDS.slice(KIND.throttled, KIND.unknown + 1);
const FINDINGS_SHOWN = 2;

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

function subjectText() {
	const { subject } = trace, [first] = subject.who;
	const who = subject.parties === 1 ?
		first.text + (first.cgroup?.length > 1 ? ` of ${first.cgroup}` : "") :
		`${trace.by_task ? "The chosen" : "All"} ${counted(subject.threads, "thread")}`;

	return [
		`${who} ran ${durationText(subject.run_ns)} and waited ` +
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

function causeDetail(key) {
	const { quotas, blame } = trace.subject;
	const quotaText = ({ cgroup, quota_ns: quota, period_ns: period }) =>
		quota ? `${cgroup}: ${roundText(quota)} in each ${roundText(period)}` : cgroup;

	if (key === "throttled")
		return quotas.map(quotaText).join(", ");
	if (key === "contended")
		return blame[0].name + (blame.length > 1 ? ", and others" : "");
	return KINDS[KIND[key]].help;
}

function causeTable() {
	const { causes, slow_causes: slow, slow_ns: slowNs } = trace.subject;
	const share = (list, row) => row.ns === null || !sum(list) ? null : list[row.i] / sum(list);
	const rows = CAUSES.map((cause, i) =>
		({ ...cause, i, ns: kindRecorded(KIND[cause.key]) ? causes[i] : null }));
	const show = row => element("span", swatch(row.key), row.text);

	return makeTable("causes", [
		["cause", "text", CELL.text, { show }],
		["time", "ns", CELL.duration],
		["of all", row => share(causes, row), CELL.share],
		[`over ${roundText(slowNs)}`, row => share(slow, row), CELL.share],
		["who", row => row.ns === null ? "not recorded" : causeDetail(row.key), CELL.text],
	], rows.filter(row => row.ns !== 0), { sortedBy: "time" });
}

function blameTable() {
	const contended = trace.subject.causes[KIND.contended - KIND.throttled];
	const recorded = trace.subject.blame.some(row => row.cgroup);

	return makeTable("blame", [
		["who ran instead", row => row.text + (row.own ? ", same process" : ""), CELL.text],
		["cgroup", "cgroup", CELL.text, { recorded }],
		["time", "ns", CELL.duration],
		["share", row => row.ns / contended, CELL.share],
	], trace.subject.blame, {
		sortedBy: "time",
		limit: 3,
		choose: ({ utid }) => timeline.jump({ title: "Thread", utid }),
	});
}

function causeBar(causes, fullNs) {
	return element("div.bar", ...CAUSES.map(({ key, text }, i) => {
		const part = swatch(key);

		part.style.width = `${100 * causes[i] / fullNs}%`;
		part.title = `${text}: ${durationText(causes[i])}`;
		return part;
	}));
}

// The two largest parts of a wait: "throttled 86%, xz 13%".
function partsText({ causes, blame, open }) {
	const parts = CAUSES.flatMap(({ key, text }, i) => key === "contended" ? blame :
		[{ name: text, ns: causes[i] }]);

	return parts.filter(({ ns }) => ns > sum(causes) / 100).sort((a, b) => b.ns - a.ns)
		.slice(0, 2).map(({ name, ns }) => `${name} ${Math.floor(100 * ns / sum(causes))}%`)
		.concat(open ? ["still waiting"] : []).join(", ");
}

function incidentTable() {
	const length = incident => incident.end - incident.start;
	const longest = Math.max(...trace.incidents.map(length));
	const number = incident => trace.incidents.indexOf(incident) + 1;

	return makeTable("incidents", [
		["#", number, CELL.id],
		["at", "start", time => timeText(time, 1e6)],
		["thread", incident => threadText(trace.names.get(incident.utid)), CELL.text],
		["waited", length, CELL.duration],
		["causes", length, CELL.text, { show: ({ causes }) => causeBar(causes, longest) }],
		["largest parts", partsText, CELL.text],
	], trace.incidents, {
		limit: 6,
		choose: incident => timeline.jumpToIncident(number(incident) - 1),
	});
}

function findingNode(finding) {
	const { text, evidence } = finding, show = element("button.link", "Show");

	show.addEventListener("click", () => timeline.jump({ ...finding, title: "Finding:" }));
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
	const { subject, incidents } = trace;

	for (const incident of incidents)
		incident.others = incident.blame.map(party => party.utid);
	fillOrigin();
	fillNotices();
	byId("verdict").textContent = trace.verdict;
	byId("subject").textContent = subjectText();
	addPart("Where the waiting went", subject.wait_ns && causeTable(),
		subject.blame.length && blameTable());
	addPart("Worst waits: click one to see it", incidents.length && incidentTable());
	addPart("What to try", ...trace.advice.map(({ text, apply, check }) =>
		element("div.advice", text, apply && element("code", apply),
			check && element("code", check))));
	addPart("Findings", ...findingNodes());
}
