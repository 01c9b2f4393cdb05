// SPDX-License-Identifier: GPL-2.0-only
// Puts the page together. The findings come first, before the timeline's data is unpacked.
/* global KINDS, Track, address, byId, fillFindings, fillTables, loadTracks, readTheme */
/* global startCharts, startControls, startFlames, timeline, trace, view */

function setTheme(dark) {
	document.documentElement.classList.toggle("dark", dark);
	byId("theme").textContent = dark ? "Light" : "Dark";
	readTheme();
	view.redraw();
}

async function main() {
	const prefersDark = matchMedia("(prefers-color-scheme: dark)");

	setTheme(prefersDark.matches);
	prefersDark.addEventListener("change", () => setTheme(prefersDark.matches));
	byId("theme").addEventListener("click",
		() => setTheme(!document.documentElement.classList.contains("dark")));
	fillFindings();
	startFlames();
	fillTables();

	await loadTracks();
	timeline.start();
	startControls();
	startCharts();
	document.querySelector("main").inert = false;
	address.start();
	addEventListener("resize", () => view.redraw());
}

// Scripts that drive Firefox see a window's properties, but not a page's constants.
Object.assign(window, { KINDS, Track, address, timeline, trace });

main().catch(error => {
	byId("failure").textContent = `This report cannot be shown in full: ${error.message}`;
	throw error;
});
