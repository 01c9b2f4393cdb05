// SPDX-License-Identifier: GPL-2.0-only
/* guest: full patches kernels=debug timeout=1800 */
/*
 * Fails each allocation, and each copy to or from userspace, that the module's code causes, in
 * turn. The runner looks for leaks.
 */
#include <fcntl.h>
#include <sys/syscall.h>

#include "lib/harness.h"
#include "kernel/load.h"

/* Where x86-64 puts modules. */
#define MODULES_START	"0xffffffffa0000000"
#define MODULES_END	"0xffffffffff000000"

static void set_fault(const char *kind, const char *name, const char *value)
{
	char *path = xasprintf("/sys/kernel/debug/%s/%s", kind, name);

	write_file(path, value);
	free(path);
}

static void aim_at_modules(void)
{
	static const char *const kinds[] = { "failslab", "fail_page_alloc", "fail_usercopy" };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		set_fault(kinds[i], "verbose", "0");
		set_fault(kinds[i], "require-start", MODULES_START);
		set_fault(kinds[i], "require-end", MODULES_END);
	}
	set_fault("failslab", "ignore-gfp-wait", "N");
	set_fault("fail_page_alloc", "ignore-gfp-wait", "N");
	set_fault("fail_page_alloc", "min-order", "0");
}

/* Makes allocation @nth of @action fail. Gives false if it did not make that many. */
static bool with_failure(int nth, int (*action)(void), int *error)
{
	int fd = open("/proc/thread-self/fail-nth", O_RDWR);
	char left[16] = "";

	must(fd >= 0 && dprintf(fd, "%d", nth) > 0, "arm the fault");
	*error = action() ? errno : 0;
	must(pread(fd, left, sizeof(left) - 1, 0) > 0 && write(fd, "0", 1) == 1,
	     "disarm the fault");
	close(fd);
	return !atoi(left);
}

static int module_fd;

static int insert(void)
{
	return syscall(SYS_finit_module, module_fd, "buffer_kb=64 max_tasks=16", 0);
}

TEST(a_load_fails_cleanly_or_works_whichever_allocation_fails)
{
	int nth, error, refused = 0;
	bool injected = true;

	aim_at_modules();
	module_fd = open(getenv("SCHEDMON_KO"), O_RDONLY);
	for (nth = 1; injected; nth++) {
		injected = with_failure(nth, insert, &error);
		refused += !!error;
		ASSERT_EQ(!error, module_is_loaded());
		if (!error)
			ASSERT_EQ(0, syscall(SYS_delete_module, "schedmon", 0));
		ASSERT_NE(0, access(SCHEDMON_DEVICE, F_OK));
	}
	TH_LOG("%d of %d failures stopped the load", refused, nth - 2);
	EXPECT_GT(refused, 40);
	EXPECT_EQ(0, error);
}

static int read_file(const char *path)
{
	char text[64];
	int fd = open(path, O_RDONLY), failed = fd < 0 || read(fd, text, sizeof(text)) < 0;

	close(fd);
	return failed;
}

static int use_every_door(void)
{
	struct device *device = device_open(false);
	struct source *source = device ? live_open(device) : NULL;
	int failed = !source || live_finish(source);

	if (source)
		source->close(source);
	device_close(device);
	return failed | read_file(DEBUGFS "cost") | read_file(DEBUGFS "trace");
}

TEST(so_does_each_request)
{
	int nth = 1, error;

	aim_at_modules();
	load_module("buffer_kb=64");
	while (with_failure(nth, use_every_door, &error))
		nth++;
	EXPECT_GT(nth, 10);
	EXPECT_EQ(0, error);
}

TEST_HARNESS_MAIN
