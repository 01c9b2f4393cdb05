// SPDX-License-Identifier: GPL-2.0-only
/* The format has no magic, and its first byte is a newline: it is told by its structure. */
#include "base/error.h"
#include "import/perfetto/perfetto.h"

enum wire_type { WIRE_VARINT, WIRE_64, WIRE_SIZED, WIRE_32 = 5 };

size_t varint_read(const u8 *bytes, size_t size, u64 *number)
{
	*number = 0;
	for (size_t i = 0; i < min(size, (size_t)VARINT_MAX_SIZE); i++) {
		*number |= (u64)(bytes[i] & 0x7f) << 7 * i;
		if (bytes[i] < 0x80)
			return i + 1;
	}
	return 0;
}

/* Whether fields fill a message of @size bytes exactly, as far as the @seen first ones show. */
static bool is_message(const u8 *bytes, u64 size, size_t seen)
{
	u64 at = 0, tag, value;

	while (at < size && (size <= seen || at + 2 * VARINT_MAX_SIZE <= seen)) {
		size_t end = min(size, (u64)seen), used = varint_read(bytes + at, end - at, &tag);

		if (!used || !(tag >> 3))
			return false;
		at += used;
		if ((tag & 7) == WIRE_64 || (tag & 7) == WIRE_32) {
			at += (tag & 7) == WIRE_64 ? sizeof(u64) : sizeof(u32);
			continue;
		}
		used = varint_read(bytes + at, end - at, &value);
		if (!used ||
		    ((tag & 7) != WIRE_VARINT && ((tag & 7) != WIRE_SIZED || value > size)))
			return false;
		at += used + ((tag & 7) == WIRE_SIZED ? value : 0);
	}
	return at <= size;
}

static bool has_control_bytes(const u8 *start, size_t size)
{
	for (size_t i = 0; i < size; i++) {
		if (start[i] < '\t' || (start[i] > '\r' && start[i] < '\033'))
			return true;
	}
	return false;
}

bool perfetto_probe(const u8 *start, size_t size)
{
	size_t used;
	u64 length;

	if (!size || *start != PERFETTO_PACKET_TAG || !has_control_bytes(start, size))
		return false;
	used = varint_read(start + 1, size - 1, &length);
	start += 1 + used;
	size -= 1 + used;
	return used && length <= U32_MAX && is_message(start, length, size) &&
	       (length >= size || start[length] == PERFETTO_PACKET_TAG);
}

#ifndef HAVE_PROTOBUF
struct source *perfetto_open(struct input *input)
{
	pr_missing_library("reading Perfetto's traces", "protobuf-c");
	return NULL;
}
#endif
