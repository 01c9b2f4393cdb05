// SPDX-License-Identifier: GPL-2.0-only
// Puts the page together. The findings come first, before the timeline's data is unpacked.
/* global byId, fillFindings, fillTables, loadTracks, readTheme, startCharts, startControls */
/* global timeline, view */

function setTheme(dark) {
	document.documentElement.classList.toggle("dark", dark);
	byId("theme").textContent = dark ? "Light" : "Dark";
	readTheme();
	view.redraw();
}

function followAddress() {
	const state = new URLSearchParams(location.hash.slice(1));
	const [from, to, incident] = ["from", "to", "incident"].map(key => Number(state.get(key)));

	timeline.jumpToIncident(incident - 1);
	if (from < to && Number.isFinite(to - from))
		view.show(from, to);
}

async function main() {
	const prefersDark = matchMedia("(prefers-color-scheme: dark)");

	setTheme(prefersDark.matches);
	prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
	byId("theme").addEventListener("click",
		() => setTheme(!document.documentElement.classList.contains("dark")));
	fillFindings();
	fillTables();

	await loadTracks();
	timeline.start();
	startControls();
	startCharts();
	document.querySelector("main").inert = false;
	followAddress();
	addEventListener("hashchange", followAddress);
	addEventListener("resize", () => view.redraw());
}

main().catch(error => {
	byId("failure").textContent = `This report cannot be shown in full: ${error.message}`;
	throw error;
});
