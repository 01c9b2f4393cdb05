// SPDX-License-Identifier: GPL-2.0-only
#include "base/error.h"
#include "import/perfetto/packets.h"
#include "import/perfetto/perfetto.h"
#include "io/layer.h"

int packets_damaged(const struct packets *packets, const char *how)
{
	return pr_err("%s is damaged: the packet at byte %llu %s", input_name(packets->input),
		      packets->offset, how);
}

static int refuse_large(const struct packets *packets, const char *as, int limit)
{
	return pr_err("%s: the packet at byte %llu is damaged, or %s more than the limit of %d MiB",
		      input_name(packets->input), packets->offset, as, limit >> 20);
}

static void *allocate(void *context, size_t size)
{
	struct decoded *memory = context;

	memory->size += size;
	return memory->size > PERFETTO_MAX_DECODED ? NULL : arena_alloc(&memory->arena, size);
}

static void keep(void *context, void *pointer)
{
}

static int end_within_packet(struct packets *packets, const struct input *input)
{
	if (input == packets->inner)
		return packets_damaged(packets, "holds only a part of another");
	if (!input_cut_short(input))
		pr_warn("%s is cut short: reading up to its last whole packet", input_name(input));
	packets->cut_short = true;
	return 0;
}

static int read_packet(struct packets *packets, struct input *input, struct decoded *memory,
		       const Pfin__Packet **packet)
{
	ProtobufCAllocator allocator = { allocate, keep, memory };
	const u8 *bytes;
	ssize_t size = input_peek(input, 1 + VARINT_MAX_SIZE, &bytes);
	size_t header;
	u64 length;

	if (size <= 0)
		return size;
	header = 1 + varint_read(bytes + 1, size - 1, &length);
	if (*bytes != PERFETTO_PACKET_TAG || (header == 1 && size > VARINT_MAX_SIZE))
		return packets_damaged(packets, "does not start as one");
	if (header == 1)
		return end_within_packet(packets, input);
	if (length > PERFETTO_MAX_PACKET)
		return refuse_large(packets, "takes", PERFETTO_MAX_PACKET);
	size = input_peek(input, header + length, &bytes);
	if (size < (ssize_t)(header + length))
		return size < 0 ? -1 : end_within_packet(packets, input);

	arena_free(&memory->arena);
	memory->size = 0;
	*packet = pfin__packet__unpack(&allocator, length, bytes + header);
	if (memory->size > PERFETTO_MAX_DECODED)
		return refuse_large(packets, "decodes to", PERFETTO_MAX_DECODED);
	if (!*packet)
		return packets_damaged(packets, "cannot be decoded");
	input_skip(input, header + length);
	return 1;
}

static const ProtobufCBinaryData *compressed_part(const Pfin__Packet *packet)
{
	if (packet->deflated_packets.len)
		return &packet->deflated_packets;
	return packet->zstd_packets.len ? &packet->zstd_packets : NULL;
}

static int open_inner(struct packets *packets, const Pfin__Packet *packet)
{
	const ProtobufCBinaryData *part = compressed_part(packet);

	packets->inner = input_open_memory(input_name(packets->input), part->data, part->len);
	if (part == &packet->zstd_packets)
		return min(input_decompress(packets->inner), 0);
	input_inflate(packets->inner);
	return 0;
}

/* Each may be small, so the limit on decompression is applied to their sum too. */
static int close_inner(struct packets *packets)
{
	packets->inflated += input_offset(packets->inner);
	packets->cut_short |= input_cut_short(packets->inner);
	input_close(packets->inner);
	packets->inner = NULL;
	return input_check_growth(packets->input, packets->inflated);
}

int packets_next(struct packets *packets, const Pfin__Packet **packet)
{
	for (;;) {
		int ret;

		if (packets->inner) {
			ret = read_packet(packets, packets->inner, &packets->inner_memory, packet);
			if (ret > 0 && compressed_part(*packet))
				return packets_damaged(packets, "is compressed twice over");
			if (ret || close_inner(packets))
				return ret ?: -1;
		}
		packets->offset = input_offset(packets->input);
		ret = read_packet(packets, packets->input, &packets->outer_memory, packet);
		packets->cut_short |= input_cut_short(packets->input);
		if (ret <= 0 || !compressed_part(*packet))
			return ret;
		if (open_inner(packets, *packet))
			return -1;
	}
}

void packets_free(struct packets *packets)
{
	input_close(packets->inner);
	input_close(packets->input);
	arena_free(&packets->outer_memory.arena);
	arena_free(&packets->inner_memory.arena);
}
