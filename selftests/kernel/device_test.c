// SPDX-License-Identifier: GPL-2.0-only
/* /dev/schedmon, used as uapi/ring.h says, and in every other way. */
#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "lib/harness.h"
#include "../tools/lib/random.h"

/* Gives the errno of a call that returns -1, and 0 if it works. */
#define ERROR_OF(call)	((long)(call) == -1 ? errno : 0)

FIXTURE(device) {
	struct schedmon_info info;
	int fd;
};

FIXTURE_SETUP(device)
{
	need_module();
	self->fd = open(SCHEDMON_DEVICE, O_RDWR);
	ASSERT_EQ(0, ioctl(self->fd, SCHEDMON_IOC_INFO, &self->info));
}

FIXTURE_TEARDOWN(device)
{
	close(self->fd);
}

TEST_F(device, a_ring_maps_only_whole_shared_and_read_only)
{
	size_t size = self->info.ring_size, page = getpagesize();
	void *ring = mmap(NULL, size, PROT_READ, MAP_SHARED, self->fd, 0);

	ASSERT_NE(MAP_FAILED, ring);
	EXPECT_EQ(EACCES, ERROR_OF(mprotect(ring, size, PROT_READ | PROT_WRITE)));
	EXPECT_EQ(EPERM,
		  ERROR_OF(mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, self->fd, 0)));
	EXPECT_EQ(EINVAL, ERROR_OF(mmap(NULL, size, PROT_READ, MAP_PRIVATE, self->fd, 0)));
	EXPECT_EQ(EINVAL, ERROR_OF(mmap(NULL, size + page, PROT_READ, MAP_SHARED, self->fd, 0)));
	EXPECT_EQ(EINVAL, ERROR_OF(mmap(NULL, page, PROT_READ, MAP_SHARED, self->fd, 0)));
	EXPECT_EQ(ENXIO, ERROR_OF(mmap(NULL, size, PROT_READ, MAP_SHARED, self->fd,
				       self->info.nr_cpus * page)));
	EXPECT_EQ(ENXIO, ERROR_OF(mmap(NULL, size, PROT_READ, MAP_SHARED, self->fd, page << 32)));
	EXPECT_EQ(EFAULT, ERROR_OF(mremap(ring, size, 2 * size, MREMAP_MAYMOVE)));
	EXPECT_NE(0, ERROR_OF(pwrite(open("/proc/self/mem", O_RDWR), "x", 1, (uintptr_t)ring)));
	EXPECT_EQ(EINVAL, ERROR_OF(write(self->fd, "x", 1)));
}

TEST_F(device, bad_ioctls_are_refused)
{
	struct schedmon_cursor cursor = { .cpu = self->info.nr_cpus };
	struct schedmon_cursors report = { (uintptr_t)&cursor, 1 };
	struct schedmon_stall stall;
	u32 tid = 0x7fffffff;

#define IOCTL(name, ...) ERROR_OF(ioctl(self->fd, SCHEDMON_IOC_##name, __VA_ARGS__))
	EXPECT_EQ(EFAULT, IOCTL(INFO, NULL));
	EXPECT_EQ(EINVAL, IOCTL(SYNC, &(struct schedmon_sync){ .flags = 2 }));
	EXPECT_EQ(EINVAL, IOCTL(SYNC, &(struct schedmon_sync){ .reserved[2] = 1 }));
	EXPECT_EQ(EINVAL, IOCTL(CURSORS, &report));
	EXPECT_EQ(EINVAL,
		  IOCTL(CURSORS, &(struct schedmon_cursors){ (uintptr_t)&cursor, U32_MAX }));
	EXPECT_EQ(EFAULT, IOCTL(CURSORS, &(struct schedmon_cursors){ 8, 1 }));
	EXPECT_EQ(ESRCH, IOCTL(TID, &tid));
	EXPECT_EQ(ERANGE, IOCTL(TRIGGER, &(struct schedmon_trigger){ 1 }));
	EXPECT_EQ(ERANGE, IOCTL(TRIGGER, &(struct schedmon_trigger){ U64_MAX }));
	EXPECT_EQ(EAGAIN, IOCTL(STALL, &stall));
	EXPECT_EQ(ENOTTY, ERROR_OF(ioctl(self->fd, _IOR(SCHEDMON_IOC_MAGIC, 0x60, u64), &stall)));
}

TEST_F(device, random_ioctls_do_no_harm)
{
	static const unsigned long known[] = {
		SCHEDMON_IOC_INFO, SCHEDMON_IOC_SYNC, SCHEDMON_IOC_CURSORS, SCHEDMON_IOC_TID,
		SCHEDMON_IOC_TRIGGER, SCHEDMON_IOC_STALL,
	};
	u64 random = 1, words[32], worked = 0;
	struct module_stats totals;

	for (int i = 0; i < 1500; i++) {
		unsigned long command = known[random_below(&random, ARRAY_SIZE(known))];

		for (size_t w = 0; w < ARRAY_SIZE(words); w++)
			words[w] = random_below(&random, 3) ? 0 : random_u64(&random) >> i % 64;
		if (i % 2 && command == SCHEDMON_IOC_CURSORS)
			memcpy(words, (u64 []){ (uintptr_t)&words[8], 1 }, 16);
		if (i % 5 == 0)
			command ^= 1UL << (16 + random_below(&random, 16));
		worked += !ioctl(self->fd, command, words);
	}
	EXPECT_GT(worked, 300);
	totals = read_totals();
	EXPECT_LE(totals.counters[SCHEDMON_COUNTER_LOST],
		  totals.counters[SCHEDMON_COUNTER_RECORDS]);
}

TEST_F(device, the_watermark_follows_the_clock_without_disturbing_any_cpu)
{
	struct schedmon_sync first = {}, later = {};

	ASSERT_EQ(0, ioctl(self->fd, SCHEDMON_IOC_SYNC, &first));
	EXPECT_EQ(0, first.watermark.ns);
	while (!later.watermark.ns) {
		sleep_ms(10);
		ASSERT_EQ(0, ioctl(self->fd, SCHEDMON_IOC_SYNC, &later));
	}
	EXPECT_EQ(first.now.ticks, later.watermark.ticks);
	EXPECT_GT(later.now.ticks, first.now.ticks);
}

TEST_F(device, there_is_a_limit_to_the_readers)
{
	int opened = 1;

	while (opened < 1000 && open(SCHEDMON_DEVICE, O_RDONLY) >= 0)
		opened++;
	EXPECT_EQ(EUSERS, errno);
	EXPECT_EQ(64, opened);
}

TEST(an_open_file_or_a_mapping_keeps_the_module)
{
	struct schedmon_info info;
	void *ring;
	int fd;

	need_module();
	fd = open(SCHEDMON_DEVICE, O_RDONLY);
	ASSERT_EQ(0, ioctl(fd, SCHEDMON_IOC_INFO, &info));
	EXPECT_EQ(EWOULDBLOCK, ERROR_OF(syscall(SYS_delete_module, "schedmon", O_NONBLOCK)));
	ring = mmap(NULL, info.ring_size, PROT_READ, MAP_SHARED, fd, 0);
	close(fd);
	EXPECT_EQ(EWOULDBLOCK, ERROR_OF(syscall(SYS_delete_module, "schedmon", O_NONBLOCK)));
	EXPECT_NE(0, ((struct schedmon_ring *)ring)->head);
	munmap(ring, info.ring_size);

	fd = open(DEBUGFS "trace", O_RDONLY);
	EXPECT_EQ(EWOULDBLOCK, ERROR_OF(syscall(SYS_delete_module, "schedmon", O_NONBLOCK)));
	close(fd);
	EXPECT_EQ(0, ERROR_OF(syscall(SYS_delete_module, "schedmon", O_NONBLOCK)));
}

static void flood(void)
{
	pin_to(0);
	execlp("relay", "relay", "2", "batch", "100000000", "1", NULL);
}

TEST(a_reader_is_woken_at_a_quarter_full_and_not_before)
{
	struct device *device;
	struct pollfd ready;
	struct ring *ring;
	pid_t pid;

	load_module("buffer_kb=256");
	device = device_open(false);
	ring = &device->rings.items[0];
	ring->at.seq = ring_head(ring);
	ASSERT_EQ(0, device_report_cursors(device));
	ready = (struct pollfd){ device->fd, POLLIN };
	EXPECT_EQ(0, poll(&ready, 1, 100));

	pid = fork();
	if (!pid) {
		setpgid(0, 0);
		flood();
	}
	EXPECT_EQ(1, poll(&ready, 1, -1));
	EXPECT_GE(ring_head(ring) - ring->at.seq, 16);
	kill(-pid, SIGKILL);
	join(pid);
}

TEST_HARNESS_MAIN
