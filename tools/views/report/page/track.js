// SPDX-License-Identifier: GPL-2.0-only
// One row's spans, encoded as track.h says.
/* global KINDS */
/* exported Track */

const NR_KINDS = KINDS.length;
const MIXED = NR_KINDS;

// Sums of this many spans are kept, so that drawing takes time by the pixel and not by the span.
const BLOCK = 16;

class Track {
	constructor(bytes, length) {
		this.bytes = bytes;
		this.length = length;
		this.starts = null;
	}

	// Times pass 32 bits, so this cannot shift.
	number() {
		let value = 0;

		for (let scale = 1; ; scale *= 128) {
			const byte = this.bytes[this.cursor++];

			value += (byte & 127) * scale;
			if (byte < 128)
				return value;
		}
	}

	// Done when the row is first drawn: most of a large trace's rows never are.
	decode() {
		if (this.starts)
			return;
		this.starts = new Float64Array(this.length);
		this.ends = new Float64Array(this.length);
		this.offsets = new Uint32Array(this.length);
		this.blocks = new Float32Array(Math.ceil(this.length / BLOCK) * NR_KINDS);
		this.cursor = 0;
		for (let i = 0, time = 0; i < this.length; i++) {
			this.starts[i] = time += this.number();
			this.ends[i] = time += this.number();
			this.offsets[i] = this.cursor;
			if (this.add(i, 1, this.blocks, Math.floor(i / BLOCK) * NR_KINDS) === MIXED)
				continue;
			for (let field = 0; field < 6; field++)
				this.number();
		}
	}

	// Adds a part of a span's time to the sums of each kind at an offset. Returns its kind.
	add(index, part, sums, offset) {
		this.cursor = this.offsets[index];
		const kind = this.number() >> 2;

		if (kind !== MIXED) {
			sums[offset + kind] += part * (this.ends[index] - this.starts[index]);
			return kind;
		}
		for (let held = this.number(); held; held--)
			sums[offset + this.number()] += part * this.number();
		return kind;
	}

	// The index of the first span that ends after a time.
	find(time) {
		let low = 0, high = this.length;

		this.decode();
		while (low < high) {
			const middle = (low + high) >>> 1;

			if (this.ends[middle] > time)
				high = middle;
			else
				low = middle + 1;
		}
		return low;
	}

	// A mixed span has .sums, and any other has .kind.
	span(index) {
		const span = { index, start: this.starts[index], end: this.ends[index] };

		this.cursor = this.offsets[index];
		const head = this.number();

		if (head >> 2 === MIXED) {
			span.sums = new Float64Array(NR_KINDS);
			this.add(index, 1, span.sums, 0);
			return span;
		}
		return Object.assign(span, {
			kind: head >> 2,
			woken: Boolean(head & 1),
			continues: Boolean(head & 2),
			cpu: this.number() - 1,
			utid: this.number(),
			wakerCpu: this.number() - 1,
			culprit: this.number(),
			labels: [this.number(), this.number()],
		});
	}

	// Adds the time of each kind in each of some equal columns to sums, and returns that.
	columns(from, to, count, sums = new Float64Array(count * NR_KINDS)) {
		const width = (to - from) / count;
		let index = this.find(from);

		for (let column = 0; column < count; column++) {
			const left = from + column * width;

			index = this.addRange(index, left, left + width, sums, column * NR_KINDS);
		}
		return sums;
	}

	// Returns the first span that reaches beyond the range.
	addRange(index, left, right, sums, offset) {
		const { starts, ends, blocks } = this;

		while (index < this.length && starts[index] < right) {
			const start = starts[index], end = ends[index];
			const startsBlock = index % BLOCK === 0 && index + BLOCK <= this.length;

			if (startsBlock && start >= left && ends[index + BLOCK - 1] <= right) {
				const block = index / BLOCK * NR_KINDS;

				for (let kind = 0; kind < NR_KINDS; kind++)
					sums[offset + kind] += blocks[block + kind];
				index += BLOCK;
				continue;
			}
			const within = Math.min(end, right) - Math.max(start, left);

			if (within > 0)
				this.add(index, within / (end - start), sums, offset);
			if (end > right)
				break;
			index++;
		}
		return index;
	}
}
