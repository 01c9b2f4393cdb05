// SPDX-License-Identifier: GPL-2.0-only
/* A damaged chunk is a gap on every CPU, and a file cut short ends at its last watermark. */
#include "base/error.h"
#include "base/units.h"
#include "native/decode.h"
#include "native/index.h"
#include "native/notes.h"
#include "native/read.h"
#include "trace/chain.h"

struct native {
	struct source source;
	struct input *input;
	struct chunk_coder coder;
	struct batch batch;
	struct merge *merge;
	struct decoded decoded;	/* not yet yielded */
	struct notes notes;
	struct index *index;	/* with one, the file is a single piece, and owns its input */
	u32 next_number;
	u64 watermark_ns;
	bool in_damage;		/* since the last good chunk */
	bool has_rubbish;
	bool ended;
	bool followed;		/* by another file's header, at which the input now is */
	bool cpu_seen[MAX_CPUS];
};

enum chunk_status {
	CHUNK_FAILED = -1,
	CHUNK_NONE,
	CHUNK_READ,
};

static void warn_once(struct native *native, const char *fault, const char *outcome)
{
	if (!native->source.info.incomplete)
		pr_warn("%s %s at byte %s: %s", native->source.info.name, fault,
			count_text(input_offset(native->input)), outcome);
	native->source.info.incomplete = true;
}

static void note_damage(struct native *native)
{
	warn_once(native, "is damaged", "what cannot be read is a gap");
	native->in_damage = true;
}

/* In an exported file it may have been a checkpoint. If not, the next chunk's number will tell. */
static void note_rubbish(struct native *native)
{
	if (native->source.info.is_piece)
		note_damage(native);
	else
		native->has_rubbish = true;
}

static bool header_is_sound(const struct chunk_header *header)
{
	return !memcmp(header->magic, CHUNK_MAGIC, sizeof(header->magic)) &&
	       header->crc == chunk_crc(header, offsetof(struct chunk_header, crc)) &&
	       header->size <= CHUNK_MAX_BYTES && header->watermark_ns <= TRACE_MAX_TIME_NS;
}

static bool starts_file(const u8 *bytes, ssize_t size)
{
	struct file_header header;

	if (size < (ssize_t)sizeof(header))
		return false;
	memcpy(&header, bytes, sizeof(header));
	return !memcmp(header.magic, FILE_MAGIC, sizeof(header.magic)) &&
	       header.crc == chunk_crc(&header, offsetof(struct file_header, crc));
}

/* How many of @size bytes, and at least one, can be the start of neither a chunk nor a file. */
static size_t count_rubbish(const u8 *bytes, size_t size)
{
	const u8 *chunk = memmem(bytes + 1, size - 1, CHUNK_MAGIC, strlen(CHUNK_MAGIC));
	const u8 *end = chunk ?: bytes + size;
	const u8 *file = memmem(bytes + 1, end - bytes - 1, FILE_MAGIC, strlen(FILE_MAGIC));

	return file ? (size_t)(file - bytes) : chunk ? (size_t)(chunk - bytes) :
	       size - strlen(FILE_MAGIC);
}

/* Finds and takes the next chunk whose checksums are right. @payload lasts until the next call. */
static enum chunk_status next_chunk(struct native *native, struct chunk_header *header,
				    const u8 **payload)
{
	for (;;) {
		const u8 *bytes, *file;
		ssize_t size = input_peek(native->input, sizeof(*header), &bytes), whole;

		if (size < (ssize_t)sizeof(*header))
			return size < 0 ? CHUNK_FAILED : CHUNK_NONE;
		memcpy(header, bytes, sizeof(*header));
		if (!header_is_sound(header)) {
			native->followed = starts_file(bytes, size);
			if (native->followed)
				return CHUNK_NONE;
			note_rubbish(native);
			input_skip(native->input, count_rubbish(bytes, size));
			continue;
		}

		whole = sizeof(*header) + header->size;
		size = input_peek(native->input, whole, &bytes);
		if (size < 0)
			return CHUNK_FAILED;
		*payload = bytes + sizeof(*header);
		if (size >= whole && header->payload_crc == chunk_crc(*payload, header->size)) {
			if (header->number != native->next_number)
				note_damage(native);
			input_skip(native->input, whole);
			if (header->number < native->next_number)
				continue;
			native->next_number = header->number + !chunk_is_optional(header->type);
			return CHUNK_READ;
		}

		/* A piece that was cut short within a chunk may have another joined to it. */
		file = memmem(bytes, min(size, whole + (ssize_t)strlen(FILE_MAGIC)), FILE_MAGIC,
			      strlen(FILE_MAGIC));
		if (!file && size < whole)
			return CHUNK_NONE;
		if (!file)
			note_rubbish(native);
		input_skip(native->input, file ? file - bytes : whole);
	}
}

/* What lies beyond the watermark is there for only some CPUs, and would tell of false waits. */
static void stop_at_watermark(struct native *native, bool gap_follows)
{
	struct record_loss loss = { record_head(RECORD_LOSS, sizeof(loss), LOSS_DAMAGED) };
	struct schedmon_record tick = record_head(RECORD_TICK, sizeof(tick), 0);
	struct batch batch = {};

	merge_free(native->merge);
	native->merge = merge_new();
	if (!native->watermark_ns)
		return;
	batch_add(&batch, CPU_UNKNOWN, native->watermark_ns, &tick);
	for (u32 cpu = 0; gap_follows && cpu < MAX_CPUS; cpu++)
		if (native->cpu_seen[cpu])
			batch_add(&batch, cpu, native->watermark_ns, &loss.head);
	decode_batch(&batch, native->merge);
	batch_free(&batch);
}

static int take_records(struct native *native, const struct chunk_header *header, const u8 *payload)
{
	bool ordered = header->type == CHUNK_EVENTS;
	u64 earliest_ns = header->watermark_ns;

	if (!chunk_decode_batch(&native->coder, payload, header->size, ordered, &native->batch) ||
	    (ordered && !decode_in_order(&native->batch, &native->decoded))) {
		note_damage(native);
		return 0;
	}
	array_for_each(run, &native->batch.runs) {
		if (run->cpu != CPU_UNKNOWN)
			native->cpu_seen[run->cpu] = true;
		earliest_ns = min(earliest_ns, run->start_ns);
	}
	if (native->in_damage) {
		native->watermark_ns = native->watermark_ns ?: earliest_ns;
		stop_at_watermark(native, true);
	}
	native->in_damage = false;
	if (merge_pending(native->merge) + native->batch.heads.nr > NATIVE_MAX_PENDING)
		return pr_err("%s has over %s events with no watermark among them",
			      native->source.info.name, count_text(NATIVE_MAX_PENDING));
	if (!ordered)
		decode_batch_in(&native->batch, native->notes.pid_namespace, native->merge);
	native->watermark_ns = max(native->watermark_ns, header->watermark_ns);
	return 0;
}

static int take_end(struct native *native, const struct chunk_header *header, const u8 *payload)
{
	char *text = chunk_decode_bytes(&native->coder, payload, header->size, &(size_t){ 0 });
	struct trace_info *info = &native->source.info;
	bool warned = info->incomplete;
	bool parsed = text && notes_parse_end(&native->notes, text, info);
	ssize_t more;

	free(text);
	if (native->has_rubbish && !warned)
		pr_warn("the index of %s is damaged, but none of its events (export it again)",
			info->name);
	info->incomplete |= warned;
	if (!parsed)
		note_damage(native);
	native->ended = true;
	if (native->in_damage)
		stop_at_watermark(native, false);
	native->watermark_ns = U64_MAX;
	more = input_peek(native->input, sizeof(struct file_header), &payload);
	native->followed = starts_file(payload, more);
	if (more > 0 && !native->followed)
		warn_once(native, "has more after its end", "that is ignored");
	return more < 0 ? -1 : 0;
}

static int take_chunk(struct native *native)
{
	struct chunk_header header;
	const u8 *payload;
	enum chunk_status status = next_chunk(native, &header, &payload);

	if (status == CHUNK_FAILED)
		return -1;
	if (status == CHUNK_NONE) {
		warn_once(native, "was cut short", "reading up to its last whole chunk");
		stop_at_watermark(native, false);
		native->ended = true;
		return 0;
	}
	if (header.type == CHUNK_RECORDS || header.type == CHUNK_EVENTS)
		return take_records(native, &header, payload);
	return header.type == CHUNK_END ? take_end(native, &header, payload) : 0;
}

/* A file with no end chunk still has its samples of the cost. */
static void keep_cost(struct native *native, const struct event *events, int count)
{
	for (int i = 0; i < count; i++)
		if (unlikely(events[i].type == EVENT_COST) && events[i].cost)
			native->source.info.cost = *events[i].cost;
}

static int native_read(struct source *source, const struct event **events)
{
	struct native *native = container_of(source, struct native, source);

	for (;;) {
		int count = merge_read(native->merge, native->watermark_ns, events);

		/* With those, the merge has only the marks of a gap that came before them. */
		if (!count && native->decoded.events.nr) {
			*events = native->decoded.events.items;
			count = native->decoded.events.nr;
			native->decoded.events.nr = 0;
		}
		if (count && !native->notes.end)
			keep_cost(native, *events, count);
		if (count || native->ended)
			return count;
		if (take_chunk(native))
			return -1;
		source->info.share_read = input_progress(native->input);
	}
}

static void native_close(struct source *source)
{
	struct native *native = container_of(source, struct native, source);

	chunk_coder_free(&native->coder);
	batch_free(&native->batch);
	merge_free(native->merge);
	decoded_free(&native->decoded);
	notes_free(&native->notes);
	if (native->index)
		input_close(native->input);
	free(native->index);
	free(native);
}

static int read_file_header(struct input *input, struct trace_info *info)
{
	struct file_header header;
	ssize_t size = input_read(input, &header, sizeof(header));

	if (size < 0)
		return -1;
	if (size < (ssize_t)sizeof(header))
		return pr_err("%s was cut short within its header", input_name(input));
	if (header.crc != chunk_crc(&header, offsetof(struct file_header, crc)))
		return pr_err("the header of %s is damaged", input_name(input));
	if (header.version != FILE_VERSION)
		return pr_err("%s has format version %u, and this schedmon reads only %u "
			      "(upgrade it)", input_name(input), header.version, FILE_VERSION);
	if (header.incompatible & ~FILE_KNOWN_INCOMPATIBLE)
		return pr_err("%s needs features (%#x) that this schedmon lacks (upgrade it)",
			      input_name(input), header.incompatible & ~FILE_KNOWN_INCOMPATIBLE);
	info->is_piece = !(header.incompatible & FILE_EXPORTED);
	return 0;
}

static int read_start(struct native *native)
{
	struct chunk_header header;
	enum chunk_status status;
	const u8 *payload;
	char *text = NULL;
	bool parsed;

	/* Damage here is an error, which says all that the warning would. */
	native->source.info.incomplete = true;
	status = next_chunk(native, &header, &payload);
	native->source.info.incomplete = false;
	if (status == CHUNK_FAILED)
		return -1;
	if (status == CHUNK_READ && header.type == CHUNK_START && !native->in_damage)
		text = chunk_decode_bytes(&native->coder, payload, header.size, &(size_t){ 0 });
	parsed = text && notes_parse_start(&native->notes, text, &native->source.info);
	free(text);
	return parsed ? 0 : pr_err("the header of %s is damaged or cut short",
				   native->source.info.name);
}

/* Leaves @input to the caller. */
static struct source *open_piece(struct input *input)
{
	struct native *native = xzalloc(sizeof(*native));

	native->source.read = native_read;
	native->source.close = native_close;
	native->source.info.name = input_name(input);
	native->source.info.format = "schedmon";
	native->input = input;
	native->merge = merge_new();
	if (!read_file_header(input, &native->source.info) && !read_start(native))
		return &native->source;
	native_close(&native->source);
	return NULL;
}

/* Returns 1 and what the chunk at @offset holds; 0 if no whole one of @type is there; or -1. */
static int read_chunk_at(struct native *native, u64 offset, enum chunk_type type,
			 struct chunk_header *header, struct bytes *bytes)
{
	const u8 *payload;
	ssize_t size;

	if (offset > (u64)input_size(native->input))
		return 0;
	size = input_seek(native->input, offset) ?:
	       input_read(native->input, header, sizeof(*header));
	if (size < (ssize_t)sizeof(*header) || !header_is_sound(header) || header->type != type)
		return size < 0 ? -1 : 0;
	size = input_peek(native->input, header->size, &payload);
	if (size < header->size || header->payload_crc != chunk_crc(payload, header->size))
		return size < 0 ? -1 : 0;
	input_skip(native->input, header->size);
	array_free(bytes);
	bytes->items = chunk_decode_bytes(&native->coder, payload, header->size, &bytes->nr);
	return !!bytes->items;
}

int native_read_checkpoint(struct source *source, u64 offset, bool resume, struct bytes *bytes)
{
	struct native *native = container_of(source, struct native, source);
	u64 before = input_offset(native->input);
	struct chunk_header header;
	int ret = read_chunk_at(native, offset, CHUNK_CHECKPOINT, &header, bytes);

	if (ret <= 0 || !resume)
		return input_seek(native->input, before) ?: ret;
	native->next_number = header.number;
	native->watermark_ns = header.watermark_ns;
	return 1;
}

u64 native_offset(struct source *source)
{
	return input_offset(container_of(source, struct native, source)->input);
}

const struct index *native_index(struct source *source)
{
	return source->read == native_read ? container_of(source, struct native, source)->index :
					     NULL;
}

/* The file's last bytes point to the index, and only the end chunk follows that. */
static int load_index(struct native *native)
{
	u64 before = input_offset(native->input), offset = 0;
	s64 size = input_size(native->input);
	struct bytes bytes = {}, end = {};
	struct chunk_header header;
	const struct index *index;
	int ret;

	if (size < 0 || native->source.info.is_piece)
		return 0;
	if (input_seek(native->input, size - sizeof(offset)) ||
	    input_read(native->input, &offset, sizeof(offset)) < 0)
		return -1;
	ret = read_chunk_at(native, offset, CHUNK_INDEX, &header, &bytes);
	if (ret > 0)
		ret = read_chunk_at(native, input_offset(native->input), CHUNK_END, &header, &end);
	index = (const void *)bytes.items;
	if (ret > 0 && input_offset(native->input) == (u64)size && bytes.nr >= sizeof(*index) &&
	    index->nr_entries == (bytes.nr - sizeof(*index)) / sizeof(*index->entries))
		native->index = xmemdup(index, bytes.nr);
	array_free(&bytes);
	array_free(&end);
	return ret < 0 ? -1 : input_seek(native->input, before);
}

/* Files that have been joined end to end. */
struct joined {
	struct piece_supply supply;
	struct input *input;
};

static int open_next(struct piece_supply *supply, struct source *last, struct source **next)
{
	struct native *native = container_of(last, struct native, source);

	if (!native->followed)
		return 0;
	*next = open_piece(native->input);
	return *next ? 1 : -1;
}

static void release(struct piece_supply *supply)
{
	struct joined *joined = container_of(supply, struct joined, supply);

	input_close(joined->input);
	free(joined);
}

struct source *native_open(struct input *input)
{
	struct source *first = open_piece(input);
	struct joined joined = { { open_next, release }, input };
	struct native *native;

	if (!first)
		return NULL;
	native = container_of(first, struct native, source);
	if (!load_index(native))
		return native->index ? first : chain_open(first, xmemdup(&joined, sizeof(joined)));
	free(native->index);
	native->index = NULL;
	native_close(first);
	return NULL;
}
