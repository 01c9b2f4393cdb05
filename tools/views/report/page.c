// SPDX-License-Identifier: GPL-2.0-only
#include <zlib.h>

#include "views/report/page.h"

#define WHY_MARK	"@WHY@"
#define DATA_MARK	"@DATA@"
#define TRACKS_MARK	"@TRACKS@"

static void write_template(FILE *file, const char *after, const char *before)
{
	const char *start = after ? strstr(page_template, after) + strlen(after) : page_template;

	fwrite(start, 1, before ? (size_t)(strstr(start, before) - start) : strlen(start), file);
}

/* Without padding, which browsers do not need. */
static void write_base64(FILE *file, const u8 *bytes, size_t size)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	u32 bits = 0, nr_bits = 0;

	for (size_t i = 0; i < size; i++) {
		bits = bits << 8 | bytes[i];
		for (nr_bits += 8; nr_bits >= 6; nr_bits -= 6)
			putc_unlocked(digits[bits >> (nr_bits - 6) & 63], file);
	}
	if (nr_bits)
		putc_unlocked(digits[bits << (6 - nr_bits) & 63], file);
}

/* Deflate is the one compression that every browser can undo by itself. */
static void write_tracks(FILE *file, struct track *const *tracks, size_t nr_tracks)
{
	u8 buffer[3 * 4096];
	z_stream stream = { .next_out = buffer, .avail_out = sizeof(buffer) };

	if (deflateInit(&stream, 3) != Z_OK)
		out_of_memory();
	for (size_t i = 0; i <= nr_tracks; i++) {
		stream.next_in = i < nr_tracks ? tracks[i]->bytes.items : NULL;
		stream.avail_in = i < nr_tracks ? tracks[i]->bytes.nr : 0;
		while (deflate(&stream, i < nr_tracks ? Z_NO_FLUSH : Z_FINISH) == Z_OK &&
		       !stream.avail_out) {
			write_base64(file, buffer, sizeof(buffer));
			stream.next_out = buffer;
			stream.avail_out = sizeof(buffer);
		}
	}
	write_base64(file, buffer, sizeof(buffer) - stream.avail_out);
	deflateEnd(&stream);
}

struct output page_begin_why(FILE *file)
{
	write_template(file, NULL, WHY_MARK);
	return (struct output){ file, OUTPUT_JSON, .in_script = true };
}

struct output page_begin_data(FILE *file)
{
	write_template(file, WHY_MARK, DATA_MARK);
	return (struct output){ file, OUTPUT_JSON, .in_script = true };
}

void page_end(FILE *file, struct track *const *tracks, size_t nr_tracks)
{
	write_template(file, DATA_MARK, TRACKS_MARK);
	write_tracks(file, tracks, nr_tracks);
	write_template(file, TRACKS_MARK, NULL);
}
