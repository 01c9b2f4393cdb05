// SPDX-License-Identifier: GPL-2.0-only
/* The layouts are those of trace-cmd.dat.v6(5) and trace-cmd.dat.v7(5). */
#include "import/tracedat/options.h"
#include "import/tracedat/tracedat.h"
#include "trace/event.h"

#define TEXT_SIZE	1024
#define TAG_SIZE	10
#define MAX_OPTIONS	65536

enum {
	OPTION_DONE	= 0,
	OPTION_CPUSTAT	= 2,
	OPTION_BUFFER	= 3,
	OPTION_CLOCK	= 4,
	OPTION_TSC2NSEC	= 14,
};

struct reader {
	FILE *file;
	struct tracedat_options *options;
	bool big_endian, is_v6, has_clocks;
	u64 nr_cpus;
	size_t stats_of;		/* the buffer that CPU statistics are now about */
	char text[TEXT_SIZE];
};

struct tracedat_buffer *tracedat_buffer(struct tracedat_options *options, const char *name)
{
	array_for_each(buffer, &options->buffers) {
		if (!strcmp(buffer->name, name))
			return buffer;
	}
	array_push(&options->buffers, { xstrdup(name) });
	return array_last(&options->buffers);
}

/* Past the end of the file, every number is 0 and every string is empty. */
static u64 read_number(struct reader *reader, int size)
{
	u64 number = 0;

	for (int i = 0; i < size; i++) {
		int byte = getc(reader->file);

		if (byte == EOF)
			return 0;
		number |= (u64)byte << 8 * (reader->big_endian ? size - 1 - i : i);
	}
	return number;
}

/* Up to a NUL or @limit bytes. It lasts until the next. */
static char *read_string(struct reader *reader, u64 limit)
{
	size_t size = 0;
	int byte;

	while (size < min(limit, (u64)TEXT_SIZE - 1) && (byte = getc(reader->file)) > 0)
		reader->text[size++] = byte;
	reader->text[size] = '\0';
	return reader->text;
}

static void skip(struct reader *reader, u64 size)
{
	if (size > INT64_MAX || fseeko(reader->file, size, SEEK_CUR))
		fseeko(reader->file, 0, SEEK_END);
}

static void skip_formats(struct reader *reader)
{
	for (u64 nr = read_number(reader, 4); nr && !feof(reader->file); nr--)
		skip(reader, read_number(reader, 8));
}

/* @text is the clock's name, or a list with that one in brackets. */
static void set_clock(struct tracedat_buffer *buffer, const char *text)
{
	text = strchr(text, '[') ? strchr(text, '[') + 1 : text;
	snprintf(buffer->clock, sizeof(buffer->clock), "%.*s",
		 (int)strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_-"), text);
}

/* In version 6, the clock follows the table of where each CPU's data is. */
static void read_v6_clock(struct reader *reader, struct tracedat_buffer *buffer)
{
	if (strcmp(read_string(reader, TAG_SIZE), "flyrecord"))
		return;
	skip(reader, reader->nr_cpus * 2 * sizeof(u64));
	if (strchr(read_string(reader, read_number(reader, 8)), '['))
		set_clock(buffer, reader->text);
}

static void read_buffer(struct reader *reader)
{
	u64 offset = read_number(reader, 8);
	struct tracedat_buffer *buffer = tracedat_buffer(reader->options,
							 read_string(reader, TEXT_SIZE));

	if (!reader->is_v6)
		set_clock(buffer, read_string(reader, TEXT_SIZE));
	else if (!fseeko(reader->file, offset, SEEK_SET))
		read_v6_clock(reader, buffer);
}

static u64 number_after(const char *text, const char *label)
{
	text = strstr(text, label);
	return text ? strtoull(text + strlen(label), NULL, 10) : 0;
}

/* The text of one CPU's stats file, or a heading for those of an instance. */
static void take_stats(struct reader *reader, char *text)
{
	struct tracedat_options *options = reader->options;
	u64 cpu = number_after(text, "CPU: ");
	u64 count = number_after(text, "dropped events: ") + number_after(text, "commit overrun: ");
	char *name = strstr(text, "Buffer: ");

	if (name) {
		struct tracedat_buffer *buffer;

		name += strlen("Buffer: ");
		buffer = tracedat_buffer(options, strsep(&name, "\n"));
		reader->stats_of = buffer - options->buffers.items;
	} else if (count && cpu < MAX_CPUS) {
		array_push(&options->buffers.items[reader->stats_of].dropped, { cpu, count });
	}
}

/* In version 7, options come in sections, and each ends with the offset of the next. */
static bool enter_section(struct reader *reader)
{
	u64 offset = read_number(reader, 8);

	/* Its type and its flags, which would say that it is compressed; its name and size. */
	if (!offset || fseeko(reader->file, offset, SEEK_SET) || read_number(reader, 4))
		return false;
	skip(reader, 4 + 8);
	return true;
}

static void read_options(struct reader *reader)
{
	for (int i = 0; i < MAX_OPTIONS; i++) {
		u64 id = read_number(reader, 2), size, end;

		if (id == OPTION_DONE && reader->is_v6)
			return;
		size = read_number(reader, 4);
		end = ftello(reader->file) + size;
		switch (id) {
		case OPTION_DONE:
			if (!enter_section(reader))
				return;
			continue;
		case OPTION_CPUSTAT:
			take_stats(reader, read_string(reader, size));
			break;
		case OPTION_BUFFER:
			read_buffer(reader);
			break;
		case OPTION_CLOCK:
			reader->has_clocks = true;
			if (!reader->options->buffers.items->clock[0])
				set_clock(reader->options->buffers.items,
					  read_string(reader, size));
			break;
		case OPTION_TSC2NSEC:
			reader->options->converts_tsc = true;
			break;
		}
		fseeko(reader->file, end, SEEK_SET);
	}
}

static void read_v6(struct reader *reader)
{
	/* The layouts of a page and of a record. */
	for (int i = 0; i < 2; i++) {
		read_string(reader, TEXT_SIZE);
		skip(reader, read_number(reader, 8));
	}
	skip_formats(reader);
	for (u64 systems = read_number(reader, 4); systems && !feof(reader->file); systems--) {
		read_string(reader, TEXT_SIZE);
		skip_formats(reader);
	}
	/* Symbols, printk formats and task names. */
	skip(reader, read_number(reader, 4));
	skip(reader, read_number(reader, 4));
	skip(reader, read_number(reader, 8));
	reader->nr_cpus = read_number(reader, 4);
	if (strcmp(read_string(reader, TAG_SIZE), "options  "))
		return;
	read_options(reader);
	if (reader->has_clocks)
		read_v6_clock(reader, reader->options->buffers.items);
}

void tracedat_read_options(FILE *file, struct tracedat_options *options)
{
	struct reader reader = { file, options };

	tracedat_buffer(options, "");
	skip(&reader, strlen(TRACEDAT_MAGIC));
	reader.is_v6 = !strcmp(read_string(&reader, TEXT_SIZE), "6");
	reader.big_endian = read_number(&reader, 1);
	/* The sizes of a long and of a page. */
	skip(&reader, 1 + 4);
	if (reader.is_v6)
		return read_v6(&reader);
	/* The name and version of the compression. */
	read_string(&reader, TEXT_SIZE);
	read_string(&reader, TEXT_SIZE);
	if (enter_section(&reader))
		read_options(&reader);
}
