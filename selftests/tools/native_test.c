// SPDX-License-Identifier: GPL-2.0-only
/* The trace file: what goes in comes out, and no fault in it goes unmentioned. */
#include <sys/mman.h>

#include "import/open.h"
#include "import/text/annotation.h"
#include "kselftest_harness.h"
#include "lib/capture.h"
#include "lib/random.h"
#include "native/columns.h"
#include "native/decode.h"
#include "native/encode.h"
#include "native/write.h"
#include "trace/table.h"

#define FILE_CPUS		3
#define CHUNK_NS	NSEC_PER_MSEC

struct file {
	struct native_writer writer;
	ARRAY(u8) bytes;
	ARRAY(struct event) events;	/* as they were written, with no details */
};

struct outcome {
	ARRAY(struct event) events;
	bool failed;
	const char *messages;
	struct event_cost cost;
};

static void begin_file(struct file *file)
{
	struct trace_info info = { .nr_cpus = FILE_CPUS, .kernel = "6.12",
				   .command = "a \"b\"\n\xff" };

	*file = (struct file){};
	native_write_start(&file->writer, memfd_create("trace", 0), "trace", &info,
			   &(struct trace_settings){});
}

static void end_file(struct file *file)
{
	native_write_end(&file->writer, &(struct trace_info){ .cost = { 123, 456 } });
	array_reserve(&file->bytes, file->writer.bytes);
	file->bytes.nr = pread(file->writer.fd, file->bytes.items, file->writer.bytes, 0);
	close(file->writer.fd);
	native_writer_free(&file->writer);
}

static void free_file(struct file *file)
{
	array_free(&file->bytes);
	array_free(&file->events);
}

static void add_random(struct file *file, struct batch *batch, u64 *random, u16 cpu, u64 time_ns)
{
	struct event event = {
		.time_ns = time_ns, .cpu = cpu, .current = random_below(random, 3),
		.tid = 4194304 - random_below(random, 5),
	};
	struct schedmon_identity record = {
		{ SCHEDMON_REC_SWITCH, 1, .running = event.current, .tid = event.tid },
	};

	switch (random_below(random, 10)) {
	case 0:
		record.head.type = SCHEDMON_REC_IDENTITY;
		record.head.slots = sizeof(record) / SCHEDMON_SLOT_SIZE;
		event.type = EVENT_IDENTITY;
		break;
	case 1 ... 4:
		record.head.type = SCHEDMON_REC_WAKING;
		record.head.info = random_below(random, MAX_CPUS);
		event.type = EVENT_WAKING;
		break;
	default:
		event.type = EVENT_SWITCH;
	}
	batch_add(batch, cpu, time_ns, &record.head);
	array_push(&file->events, event);
}

static int compare_times(const void *left, const void *right)
{
	const struct event *a = left, *b = right;

	return compare_numbers(a->time_ns, b->time_ns) ?: compare_numbers(a->cpu, b->cpu);
}

/* Each chunk has some records from beyond its watermark. */
static void make_file(struct file *file, u64 seed, int nr_chunks, u64 longest_step_ns)
{
	u64 clocks[FILE_CPUS] = { CHUNK_NS, CHUNK_NS, CHUNK_NS };
	struct batch batch = {};

	begin_file(file);
	for (int chunk = 0; chunk < nr_chunks; chunk++) {
		batch.watermark_ns = (chunk + 2) * CHUNK_NS;
		for (int cpu = 0; cpu < FILE_CPUS; cpu++)
			while (clocks[cpu] <= batch.watermark_ns) {
				clocks[cpu] += 1 + random_below(&seed, longest_step_ns);
				add_random(file, &batch, &seed, cpu, clocks[cpu]);
			}
		native_write_batch(&file->writer, &batch);
		batch_clear(&batch);
	}
	batch_free(&batch);
	end_file(file);
	array_sort(&file->events, compare_times);
}

static struct outcome read_bytes(const u8 *bytes, size_t size)
{
	struct outcome outcome = {};
	const struct event *events;
	struct source *source;
	int count = -1;

	capture_begin();
	source = format_open(input_open_memory("trace", bytes, size));
	while (source && (count = source->read(source, &events)) > 0)
		for (int i = 0; i < count; i++)
			array_push(&outcome.events, events[i]);
	if (source) {
		outcome.cost = source->info.cost;
		source->close(source);
	}
	outcome.failed = count < 0;
	outcome.messages = capture_end();
	return outcome;
}

static bool are_alike(const struct event *a, const struct event *b)
{
	return a->time_ns == b->time_ns && a->cpu == b->cpu && a->type == b->type &&
	       a->current == b->current && a->tid == b->tid;
}

/* Whether all that was read is true and in order, and every hole in it is marked as a loss. */
static bool is_truthful(const struct file *file, const struct outcome *outcome)
{
	bool after_loss = false;
	size_t next = 0;

	array_for_each(event, &outcome->events) {
		after_loss |= event->type == EVENT_LOSS;
		if (event->flags & EVENT_F_IMPLIED)
			continue;
		while (after_loss && next < file->events.nr &&
		       !are_alike(event, &file->events.items[next]))
			next++;
		if (next == file->events.nr || !are_alike(event, &file->events.items[next++]))
			return false;
	}
	return true;
}

TEST(the_vector_path_gives_the_same_bytes_as_the_portable_one)
{
	for (u64 count = 1; count < 200; count++) {
		size_t size = count * NR_COLUMNS;
		struct schedmon_record *records = xmalloc(size), *back = xmalloc(size);
		u8 *fast = xmalloc(size), *slow = xmalloc(size);
		u64 random = count;

		for (size_t i = 0; i < size; i++)
			((u8 *)records)[i] = i % NR_COLUMNS ? random_u64(&random) :
							      random_below(&random, 3);
		columns_split(records, count, fast);
		columns_split_portable(records, count, slow);
		ASSERT_EQ(0, memcmp(fast, slow, size));
		columns_join(back, count, fast);
		ASSERT_EQ(0, memcmp(records, back, size));
		columns_join_portable(memset(back, 0, size), count, fast);
		ASSERT_EQ(0, memcmp(records, back, size));
		free(records);
		free(back);
		free(fast);
		free(slow);
	}
}

TEST(every_record_comes_back_in_order_of_time)
{
	for (u64 seed = 0; seed < 30; seed++) {
		struct outcome outcome;
		struct file file;

		make_file(&file, seed, 1 + seed % 7, seed % 3 ? 2000 : 3 * CHUNK_NS);
		outcome = read_bytes(file.bytes.items, file.bytes.nr);
		ASSERT_STREQ("", outcome.messages);
		ASSERT_EQ(file.events.nr, outcome.events.nr);
		ASSERT_TRUE(is_truthful(&file, &outcome));
		ASSERT_EQ(456, outcome.cost.reader_ns);
		array_free(&outcome.events);
		free_file(&file);
	}
}

TEST(a_cut_at_any_byte_is_reported_and_keeps_the_whole_chunks)
{
	size_t most_events = 0;
	struct file file;

	make_file(&file, 1, 4, CHUNK_NS / 4);
	for (size_t size = 0; size < file.bytes.nr; size++) {
		struct outcome outcome = read_bytes(file.bytes.items, size);

		ASSERT_NE('\0', *outcome.messages) TH_LOG("cut at %zu", size);
		ASSERT_TRUE(is_truthful(&file, &outcome));
		ASSERT_GE(outcome.events.nr, most_events);
		most_events = outcome.events.nr;
		array_free(&outcome.events);
	}
	/* Less the one beyond the last watermark on each CPU, and with a tick at that. */
	ASSERT_EQ(file.events.nr - FILE_CPUS + 1, most_events);
	free_file(&file);
}

TEST(a_flip_of_any_byte_is_reported_and_costs_only_its_chunk)
{
	size_t nr_recovered = 0;
	struct file file;

	make_file(&file, 2, 4, CHUNK_NS / 4);
	for (size_t at = 0; at < file.bytes.nr; at++) {
		struct outcome outcome;

		file.bytes.items[at] ^= 1 << at % 8;
		outcome = read_bytes(file.bytes.items, file.bytes.nr);
		file.bytes.items[at] ^= 1 << at % 8;
		ASSERT_NE('\0', *outcome.messages) TH_LOG("flip at %zu", at);
		ASSERT_TRUE(is_truthful(&file, &outcome)) TH_LOG("flip at %zu", at);
		nr_recovered += outcome.events.nr &&
				are_alike(array_last(&outcome.events), array_last(&file.events));
		array_free(&outcome.events);
	}
	ASSERT_GT(nr_recovered, file.bytes.nr / 2);
	free_file(&file);
}

static const char *open_with_header(struct file *file, u32 version, u32 incompatible,
				    u32 compatible)
{
	struct file_header header = { FILE_MAGIC, version, incompatible, compatible };
	struct outcome outcome;

	header.crc = chunk_crc(&header, offsetof(struct file_header, crc));
	memcpy(file->bytes.items, &header, sizeof(header));
	outcome = read_bytes(file->bytes.items, file->bytes.nr);
	array_free(&outcome.events);
	return outcome.failed == !!*outcome.messages ? outcome.messages : "a warning";
}

TEST(only_an_unknown_version_or_incompatible_feature_is_refused)
{
	struct file file;

	make_file(&file, 3, 1, CHUNK_NS);
	ASSERT_STREQ("", open_with_header(&file, 1, 0, 0xf0));
	ASSERT_NE(NULL, strstr(open_with_header(&file, 2, 0, 0), "format version 2"));
	ASSERT_NE(NULL, strstr(open_with_header(&file, 1, 4, 0), "features (0x4)"));
	free_file(&file);
}

TEST(a_record_of_a_new_type_or_length_keeps_its_time_and_harms_no_other)
{
	union whole_record novel = { { 99, 5 } }, grown = { { SCHEDMON_REC_SWITCH, 2, .tid = 7 } };
	struct batch batch = {};
	struct outcome outcome;
	struct file file;

	begin_file(&file);
	batch_add(&batch, 0, 100, &novel.head);
	batch_add(&batch, 0, 150, &grown.head);
	batch_add(&batch, 0, 150 + (1ULL << 40), &grown.head);
	native_write_batch(&file.writer, &batch);
	end_file(&file);

	outcome = read_bytes(file.bytes.items, file.bytes.nr);
	ASSERT_EQ(3, outcome.events.nr);
	ASSERT_EQ(EVENT_OTHER, outcome.events.items[0].type);
	ASSERT_EQ(EVENT_SWITCH, outcome.events.items[1].type);
	ASSERT_EQ(150, outcome.events.items[1].time_ns);
	ASSERT_EQ(150 + (1ULL << 40), outcome.events.items[2].time_ns);
	array_free(&outcome.events);
	batch_free(&batch);
	free_file(&file);
}

TEST(a_size_beyond_the_limits_is_refused_before_it_is_allocated)
{
	struct {
		u32 plain_size, stored_size;
		struct run run;
	} payload = { sizeof(struct run), sizeof(struct run), { 1, CHUNK_MAX_RECORDS + 1 } };
	struct chunk_coder coder = {};
	struct batch batch = {};

	ASSERT_FALSE(chunk_decode_batch(&coder, (u8 *)&payload, sizeof(payload), false, &batch));
	payload.plain_size = U32_MAX - 15;
	ASSERT_FALSE(chunk_decode_batch(&coder, (u8 *)&payload, sizeof(payload), false, &batch));
	ASSERT_EQ(NULL, chunk_decode_bytes(&coder, (u8 *)&payload, sizeof(payload),
					   &(size_t){ 0 }));
	ASSERT_EQ(1, batch.runs.capacity + batch.heads.capacity + coder.columns.capacity);
	batch_free(&batch);
	chunk_coder_free(&coder);
}

static void fill_fields(const struct field *fields, void *object, u64 *random)
{
	for_each_field(field, fields) {
		u64 value = random_u64(random) >> random_below(random, 64);

		if (field->kind == FIELD_NAME)
			snprintf(object + field->offset, field->size, "a %%\n%llx", value);
		else if (random_below(random, 3) && field_allows(field, value))
			memcpy(object + field->offset, &value, field->size);
	}
}

static struct event random_event(enum event_type type, u64 *random, struct arena *arena)
{
	const u64 array[] = { random_u64(random), random_u64(random) };
	struct event event = EVENT_INIT;

	event.type = type;
	fill_fields(event_fields, &event, random);
	event.cpu = random_below(random, 4) ?: CPU_UNKNOWN;
	event.flags = !random_below(random, 4);
	event.state %= is_wakeup_type(type) ? CONTEXT_UNKNOWN + 1 : NR_STATES;
	if (event_kinds[type].size)
		fill_fields(event_kinds[type].fields,
			    event_add_detail(&event, array, 8 * random_below(random, 3), arena),
			    random);
	return event;
}

static char *annotation_of(const struct event *event)
{
	char *text;
	size_t size;
	FILE *file = open_memstream(&text, &size);

	annotate_event(file, event, NULL);
	fclose(file);
	return text;
}

static bool same_detail(const struct event *a, const struct event *b)
{
	const struct event_kind *kind = &event_kinds[a->type];

	if (!a->detail || !b->detail)
		return a->detail == b->detail;
	return !memcmp(a->detail, b->detail,
		       kind->array.key ? kind->array.offset + event_array_size(a) : kind->size);
}

static bool same_in_all(const struct event *a, const struct event *b)
{
	return !memcmp(a, b, offsetof(struct event, from_cpu) + sizeof(a->from_cpu)) &&
	       same_detail(a, b);
}

TEST(an_event_of_each_type_comes_back_whole_from_a_record_and_from_an_annotation)
{
	for (u64 seed = 0; seed < 300 * NR_EVENT_TYPES; seed++) {
		struct merge *merge = merge_new();
		struct arena arena = {};
		struct batch batch = {};
		u64 random = seed;
		struct event event = random_event(seed % NR_EVENT_TYPES, &random, &arena), parsed;
		char *text = annotation_of(&event);
		struct span line = { text + strlen(ANNOTATION_MARK), text + strlen(text) - 1 };
		const struct event *decoded;

		encode_event(&batch, &event);
		decode_batch(&batch, merge);
		ASSERT_EQ(1, merge_read(merge, U64_MAX, &decoded));
		ASSERT_TRUE(same_in_all(&event, decoded)) TH_LOG("%s", text);
		ASSERT_TRUE(annotation_parse_event(line, &parsed, &arena)) TH_LOG("%s", text);
		ASSERT_TRUE(same_in_all(&event, &parsed)) TH_LOG("%s", text);
		free(text);
		merge_free(merge);
		batch_free(&batch);
		arena_free(&arena);
	}
}

TEST_HARNESS_MAIN
