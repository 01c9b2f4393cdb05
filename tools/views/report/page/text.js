// SPDX-License-Identifier: GPL-2.0-only
// Figures and names as people read them, in the same forms as on the command line.
/* exported durationText, roundText, countText, shareText, secondsText, counted, printable */
/* exported element, byId */

function durationText(ns) {
	const figures = (value, unit) =>
		`${value.toFixed(value < 9.995 ? 2 : value < 99.95 ? 1 : 0)} ${unit}`;

	if (ns < 999.5)
		return ns ? `${Math.round(ns)} ns` : "0";
	if (ns < 999500)
		return figures(ns / 1e3, "\u00b5s");
	if (ns < 999500000)
		return figures(ns / 1e6, "ms");
	return `${(ns / 1e9).toFixed(ns < 1e12 ? 2 : 0)} s`;
}

function roundText(ns) {
	return durationText(ns).replace(/\.0+ /, " ");
}

function countText(count) {
	return count.toLocaleString("en-US");
}

function counted(count, noun, ending = "s") {
	return `${countText(count)} ${noun}${count === 1 ? "" : ending}`;
}

// Never looks like none or all unless it is.
function shareText(fraction) {
	const percent = 100 * fraction;

	if (percent === 0 || percent >= 100)
		return `${Math.round(percent)}%`;
	if (percent < 0.001)
		return "<0.001%";
	return `${Math.min(percent, 99.9).toFixed(percent >= 1 ? 1 : percent >= 0.1 ? 2 : 3)}%`;
}

// With as many decimals as tell apart times that are stepNs from each other.
function secondsText(ns, stepNs) {
	return (ns / 1e9).toFixed(Math.max(0, Math.min(9, 9 - Math.floor(Math.log10(stepNs)))));
}

// Control characters, and those that reorder the rest of a line, as \xNN.
function printable(text) {
	return text.replace(/[\p{Cc}\u200e\u200f\u2028-\u202e\u2066-\u2069]/gu, character =>
		Array.from(new TextEncoder().encode(character),
			byte => `\\x${byte.toString(16).padStart(2, "0")}`).join(""));
}

// "tag.class.class". The page is built with this alone, so no name is ever parsed as HTML.
function element(selector, ...children) {
	const [tag, ...classes] = selector.split(".");
	const node = document.createElement(tag);

	node.classList.add(...classes);
	node.append(...children.filter(child => child));
	return node;
}

function byId(id) {
	return document.getElementById(id);
}
