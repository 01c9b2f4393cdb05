// SPDX-License-Identifier: GPL-2.0-only
// Which threads the search box chooses, for the timeline and the table alike.
/* global byId, countText, counted, threadText, trace */
/* exported makeMatcher, search */

// Ignores case. Text is found anywhere, but a glob, with * or ?, must match the whole.
function makeMatcher(text) {
	const wanted = text.trim().toLowerCase();
	const pattern = wanted.replace(/[\\^$.+()[\]{}|]/g, "\\$&").replace(/\?/g, ".")
		.replace(/\*+/g, ".*");
	const glob = /[*?]/.test(wanted) && new RegExp(`^${pattern}$`, "is");

	return name => name.toLowerCase().includes(wanted) || (glob && glob.test(name));
}

const search = {
	text: "",
	outcome: "",
	matcher: () => true,
	listeners: [],

	matches(task) {
		return [task.name ?? "", task.cgroup ?? "", threadText(task)].some(this.matcher);
	},

	set(text) {
		const { tasks } = trace;

		byId("search").value = text;
		this.text = text.trim();
		this.matcher = makeMatcher(text);
		const nr = tasks.filter(task => this.matches(task)).length;

		this.outcome = !this.text ? "" : !nr ? `No thread matches "${this.text}".` :
			`The search shows ${countText(nr)} of ${counted(tasks.length, "thread")}.`;
		byId("matches").textContent = nr ? "" : this.outcome;
		this.listeners.forEach(listener => listener());
	},
};
