/* SPDX-License-Identifier: GPL-2.0-only */
/* Reads Perfetto's protobuf trace, one packet at a time. */
#ifndef IMPORT_PERFETTO_PERFETTO_H
#define IMPORT_PERFETTO_PERFETTO_H

#include "io/input.h"
#include "trace/source.h"

/* Of one packet: as it is stored, and decoded. Perfetto's own are mostly of 32 KiB. */
#define PERFETTO_MAX_PACKET	(64 << 20)
#define PERFETTO_MAX_DECODED	(512 << 20)

/* Each packet follows this byte and its size. */
#define PERFETTO_PACKET_TAG	0x0a
#define VARINT_MAX_SIZE		10

/* Returns how many of the @size bytes the number takes, or 0 if it does not end within them. */
size_t varint_read(const u8 *bytes, size_t size, u64 *number);

bool perfetto_probe(const u8 *start, size_t size);
struct source *perfetto_open(struct input *input);

#endif
