// SPDX-License-Identifier: GPL-2.0-only
// The flame graph of time off the CPU: threads by name on top, and what they called below.
/* global KIND, KINDS, byId, countText, durationText, element, hideTip, makeMatcher, shareText */
/* global showTip, subject, trace, why */
/* exported startFlames */

const FRAME_HEIGHT = 20;
const THINNEST_FRAME = 0.001;

function newFrame(name, parent, reason) {
	return { name, parent, reason, ns: 0, children: new Map() };
}

function frameNames({ name, reason, call, kernel, user }) {
	return [
		name ?? "?",
		...[...user ?? []].reverse(),
		...kernel ? [...kernel].reverse() : [call ?? `[${KINDS[KIND[reason]].label}]`],
	];
}

// A frame has the colour of the reason of its largest stack, and they come largest first.
function buildFlames() {
	const root = newFrame(trace.by_task ? "the chosen threads" : "all threads", null, "gap");

	for (const stack of trace.stacks) {
		let frame = root;

		root.ns += stack.ns;
		for (const name of frameNames(stack)) {
			if (!frame.children.has(name))
				frame.children.set(name, newFrame(name, frame, stack.reason));
			frame = frame.children.get(name);
			frame.ns += stack.ns;
		}
	}
	return root;
}

const flames = {
	root: null,
	zoomed: null,
	matches: () => false,

	frameNode(frame, depth, left, width) {
		const node = element(this.matches(frame.name) ? "button.match" : "button",
			frame.name);
		const lines = [frame.name, `${durationText(frame.ns)}, ` +
			`${shareText(frame.ns / this.root.ns)} of ${this.root.name}`];

		Object.assign(node.style, {
			top: `${depth * FRAME_HEIGHT}px`,
			left: `${100 * left}%`,
			width: `${100 * width}%`,
		});
		node.style.setProperty("--frame", `var(--${frame.reason})`);
		node.setAttribute("aria-label", lines.join(": "));
		node.addEventListener("pointermove", event => showTip(event, lines));
		node.addEventListener("pointerleave", hideTip);
		node.addEventListener("click", () => this.zoom(frame));
		return node;
	},

	// Returns the number of rows down to its deepest frame.
	addFrames(nodes, frame, depth, left) {
		const width = frame.ns / this.zoomed.ns;
		let rows = depth + 1;

		nodes.push(this.frameNode(frame, depth, left, width));
		for (const child of [...frame.children.values()].sort((a, b) => b.ns - a.ns)) {
			if (child.ns < THINNEST_FRAME * this.zoomed.ns)
				break;
			rows = Math.max(rows, this.addFrames(nodes, child, depth + 1, left));
			left += child.ns / this.zoomed.ns;
		}
		return rows;
	},

	matchedNs(frame) {
		return this.matches(frame.name) ? frame.ns : [...frame.children.values()]
			.reduce((ns, child) => ns + this.matchedNs(child), 0);
	},

	zoom(frame) {
		const outer = [];

		this.zoomed = frame;
		for (let above = frame.parent; above; above = above.parent)
			outer.unshift(above);
		const nodes = outer.map((above, depth) => this.frameNode(above, depth, 0, 1));

		nodes.forEach(node => node.classList.add("outer"));
		const rows = this.addFrames(nodes, frame, outer.length, 0);
		const ns = this.matchedNs(frame);

		hideTip();
		byId("flames").replaceChildren(...nodes);
		byId("flames").style.height = `${rows * FRAME_HEIGHT}px`;
		byId("flame-matches").textContent = !byId("flame-search").value.trim() ? "" :
			ns ? `${durationText(ns)}, ${shareText(ns / frame.ns)} of ${frame.name}` :
				`No match in ${frame.name}`;
	},
};

function startFlames() {
	const { stacks, nr_stacks: nrStacks } = trace, input = byId("flame-search");
	const names = new Set(subject.tasks.map(task => task.name));

	byId("stacks").hidden = !stacks.length;
	byId("flame-note").textContent = [
		"Click a frame to zoom to it, and one above to go back.",
		!stacks.some(stack => stack.kernel || stack.user) && "The trace has no stacks.",
		nrStacks > stacks.length &&
			`These are the ${countText(stacks.length)} largest stacks.`,
	].filter(text => text).join(" ");
	input.addEventListener("input", () => {
		flames.matches = input.value.trim() ? makeMatcher(input.value) : () => false;
		flames.zoom(flames.zoomed);
	});
	flames.root = buildFlames();
	// It opens on the verdict's threads, if they have one name.
	flames.zoom((why.picked.length && names.size === 1 && flames.root.children.get(...names)) ||
		flames.root);
}
