// SPDX-License-Identifier: GPL-2.0-only
/* What the module says of a sleep holds no kernel address, and none of the program's data. */
#include <ctype.h>
#include <linux/futex.h>
#include <linux/userfaultfd.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "lib/harness.h"

/* Its low bits would pass for the number of a system call, and of a descriptor. */
#define SECRET	0x5ec2e75ec2e70003ULL

static ARRAY(struct schedmon_sleep) records;
static u32 word;
static int fds[2];

static void in_call_without_object(void)
{
	syscall(SYS_ppoll, SECRET, 0, NULL, NULL, SECRET, SECRET);
}

/* The kernel ignores the top half of a descriptor. */
static void in_read(void)
{
	syscall(SYS_read, SECRET << 32 | fds[0], &word, 1, SECRET, SECRET, SECRET);
}

static void in_futex(void)
{
	word = (u32)SECRET;
	syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, word, NULL, SECRET, SECRET);
}

static __attribute__((__noipa__)) void touch(u64 a, u64 b, u64 c, u64 d, u64 e, u64 *page)
{
	*page = a + b + c + d + e;
}

static void in_fault(void)
{
	void *page = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			  -1, 0);
	struct uffdio_register range = { { (uintptr_t)page, getpagesize() },
					 UFFDIO_REGISTER_MODE_MISSING };
	int fd = syscall(SYS_userfaultfd, 0);

	must(!ioctl(fd, UFFDIO_API, &(struct uffdio_api){ UFFD_API }) &&
	     !ioctl(fd, UFFDIO_REGISTER, &range), "userfaultfd");
	touch(SECRET, SECRET, SECRET, SECRET, SECRET, page);
}

static void take_record(const void *record, size_t size, void *context)
{
	must(size == sizeof(struct schedmon_sleep), "a record's size");
	memcpy(array_add(&records), record, size);
}

static int take_batch(const struct batch *batch, void *context)
{
	struct batch_cursor cursor = { .batch = batch };

	while (batch_next(&cursor))
		if (cursor.record.head.type == SCHEDMON_REC_SLEEP)
			take_record(&cursor.record, cursor.record.head.slots * SCHEDMON_SLOT_SIZE,
				    NULL);
	return 0;
}

static bool has_address(const char *text)
{
	for (int digits = 0; *text; text++) {
		digits = isxdigit(*text) ? digits + 1 : 0;
		if (digits == 12)
			return true;
	}
	return false;
}

TEST(in_a_dump_or_a_ring)
{
	void (*const ways[])(void) = { in_call_without_object, in_read, in_futex, in_fault };
	const enum schedmon_object kinds[] = { 0, SCHEDMON_OBJECT_PIPE, SCHEDMON_OBJECT_FUTEX, 0 };
	const int calls[] = { SYS_ppoll, SYS_read, SYS_futex, SCHEDMON_NO_CALL };
	int seen[ARRAY_SIZE(ways)] = {};
	struct drain drain = { .sink = take_batch };
	struct schedmon_sync sync;
	pid_t pids[ARRAY_SIZE(ways)];
	struct device *device;

	load_module("");
	must(!pipe(fds), "pipe");
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		pids[i] = spawn(ways[i]);
		await_state(pids[i], 'S');
	}
	sleep_ms(10);
	device = device_open(false);
	ASSERT_EQ(0, client_dump(device->client, SCHEDMON_CMD_GET_SLEEPS, take_record, NULL));
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		kill(pids[i], SIGKILL);
		join(pids[i]);
	}
	ASSERT_EQ(0, device_sync(device, SCHEDMON_SYNC_NOW, &sync));
	clockmap_add(&drain.clocks, &sync.now, 0);
	drain_rings(&drain, device->rings.items, device->rings.nr, &sync.now, U64_MAX);
	drain_flush(&drain);

	array_for_each(record, &records) {
		u16 info = record->head.info;
		char *frames;

		EXPECT_FALSE(memmem(record, sizeof(*record), &(u32){ SECRET >> 32 }, sizeof(u32)));
		EXPECT_FALSE(memmem(record, sizeof(*record), &(u32){ (u32)SECRET }, sizeof(u32)));
		EXPECT_NE(0xffff, record->object >> 48);
		EXPECT_GT(1U << 24, record->stack);
		if (!SCHEDMON_SLEEP_KIND(info))
			EXPECT_EQ(0, record->object | record->device);
		ASSERT_EQ(0, client_get_stack(device->client, record->stack, &frames));
		EXPECT_NE(0, *frames);
		EXPECT_FALSE(has_address(frames));
		free(frames);
		for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
			seen[i] += record->head.tid == (u32)pids[i] &&
				   SCHEDMON_SLEEP_CALL(info) == calls[i] &&
				   SCHEDMON_SLEEP_KIND(info) == kinds[i];
	}
	for (size_t i = 0; i < ARRAY_SIZE(ways); i++)
		EXPECT_LE(2, seen[i]);
}

TEST(an_id_that_was_never_given_has_no_frames)
{
	const u32 ids[] = { 0, 1, 4095, 1U << 31, U32_MAX };
	struct client *client;
	char *frames;

	need_module();
	client = client_open();
	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		ASSERT_EQ(0, client_get_stack(client, ids[i], &frames));
		EXPECT_STREQ("", frames);
	}
}

TEST_HARNESS_MAIN
