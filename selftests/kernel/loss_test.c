// SPDX-License-Identifier: GPL-2.0-only
/* guest: icount timeout=300 */
/* Nothing is lost silently, and nothing at all by a reader that is given the CPU. */
#include <sched.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "import/open.h"
#include "lib/harness.h"

#define FLOOD	"relay 2 fifo 20000 1 > /dev/null"

#define COUNTER(stats, id)	((stats).counters[SCHEDMON_COUNTER_##id])

struct content {
	u64 events, lost, dropped;
	u64 start_ns, end_ns;
};

static pid_t start_recorder(const char *path, const char *priority)
{
	struct stat file;
	pid_t pid;

	unlink(path);
	pid = fork();
	if (!pid) {
		execlp("schedmon", "schedmon", "record", "-qo", path, priority, NULL);
		abort();
	}
	while (stat(path, &file))
		sleep_ms(1);
	return pid;
}

static void stop_recorder(pid_t pid)
{
	kill(pid, SIGTERM);
	must(!join(pid), "the recorder");
}

/* Counts from @from_ns on. */
static struct content read_trace(const char *path, u64 from_ns)
{
	struct source *source = format_open(xcheck(input_open(path)));
	struct content content = {};
	const struct event *e;
	int count;

	must(source, path);
	while ((count = source->read(source, &e)) > 0) {
		for (; count--; e++) {
			content.start_ns = content.start_ns ?: e->time_ns;
			content.end_ns = e->time_ns;
			content.events += e->time_ns >= from_ns && !(e->flags & EVENT_F_IMPLIED);
			if (e->type != EVENT_LOSS)
				continue;
			content.lost += e->loss->events;
			content.dropped += e->loss->cause == LOSS_BUDGET ? e->loss->events : 0;
		}
	}
	source->close(source);
	return content;
}

/* Runs @command with the module disabled before and after, so that the counters hold still. */
static u64 run_alone(const char *command, struct module_stats *before, struct module_stats *after)
{
	u64 from_ns;

	write_file(DEBUGFS "enable", "0");
	sleep_ms(300);
	*before = read_totals();
	from_ns = clock_ns(CLOCK_MONOTONIC);
	write_file(DEBUGFS "enable", "1");
	must(!system(command), command);
	write_file(DEBUGFS "enable", "0");
	*after = read_totals();
	return from_ns;
}

TEST(each_reader_has_read_or_knows_that_it_lost_all_that_was_written)
{
	struct module_stats before, after;
	struct content starved, prompt;
	pid_t pids[2];
	u64 from_ns;

	load_module("buffer_kb=64");
	pids[0] = start_recorder("/tmp/loss.starved", NULL);
	pids[1] = start_recorder("/tmp/loss.prompt", "--priority=50");
	from_ns = run_alone(FLOOD, &before, &after);
	stop_recorder(pids[0]);
	stop_recorder(pids[1]);
	starved = read_trace("/tmp/loss.starved", from_ns);
	prompt = read_trace("/tmp/loss.prompt", from_ns);

	EXPECT_GT(starved.lost, 10000);
	EXPECT_EQ(COUNTER(after, RECORDS) - COUNTER(before, RECORDS),
		  starved.events + starved.lost);
	EXPECT_EQ(0, prompt.lost);
	EXPECT_EQ(COUNTER(after, RECORDS) - COUNTER(before, RECORDS), prompt.events);
	after = read_totals();
	EXPECT_EQ(starved.lost, COUNTER(after, LOST));
	EXPECT_GT(COUNTER(after, BACKLOG_MAX_BYTES), 64 << 10);
}

/* Returns what it has lost by reading nothing during a flood. */
static u64 overrun_capture(struct device *device)
{
	struct source *source = live_open(device);
	const struct event *e;
	u64 lost = 0;
	int count;

	must(source && !system("relay 2 fifo 5000 1 > /dev/null") && !live_finish(source), "flood");
	while ((count = source->read(source, &e)) > 0)
		for (; count--; e++)
			lost += e->type == EVENT_LOSS ? e->loss->events : 0;
	source->close(source);
	return lost;
}

TEST(the_counter_has_the_losses_of_all_of_a_readers_captures)
{
	struct device *device;
	u64 first, second;

	load_module("buffer_kb=64");
	device = device_open(false);
	first = overrun_capture(device);
	second = overrun_capture(device);
	EXPECT_GT(min(first, second), 1000);
	EXPECT_EQ(first + second, COUNTER(read_totals(), LOST));
}

TEST(a_recorder_above_a_flood_loses_nothing_and_ends_on_time)
{
	const char *kernel = getenv("SCHEDMON_KERNEL");
	struct content content, late;

	load_module("buffer_kb=256");
	ASSERT_EQ(0, system("schedmon record -qo /tmp/loss.flood --priority 50 -d 300ms -- "
			    "relay 2 fifo 1000000000 1"));
	content = read_trace("/tmp/loss.flood", 0);
	late = read_trace("/tmp/loss.flood", content.end_ns - 100 * NSEC_PER_MSEC);
	/* The other kernels take more instructions for a switch, and so cannot flood as fast. */
	EXPECT_GT(late.events * 10, strcmp(kernel, "6.12") ? 10000 : 300000);
	EXPECT_EQ(0, content.lost);
	EXPECT_LT(content.end_ns - content.start_ns, 350 * NSEC_PER_MSEC);
}

TEST(what_the_budget_drops_is_a_loss_with_that_cause)
{
	struct module_stats before, after;
	struct content content;
	u64 from_ns;
	pid_t pid;

	load_module("");
	pid = start_recorder("/tmp/loss.budget", "--priority=50");
	from_ns = run_alone("schedmon config --budget-ppm 1000 > /dev/null && "
			    "relay 2 fifo 30000 1 > /dev/null", &before, &after);
	stop_recorder(pid);
	content = read_trace("/tmp/loss.budget", from_ns);

	EXPECT_EQ(COUNTER(after, DROPPED), content.lost);
	EXPECT_EQ(content.lost, content.dropped);
	EXPECT_EQ(COUNTER(after, RECORDS) - COUNTER(before, RECORDS), content.events);
	/* A window allows 100 us of probes, which is 500 switches or so of its 17,000. */
	EXPECT_GT(content.events, 750);
	EXPECT_GT(content.dropped, 4 * content.events);
	EXPECT_GE(COUNTER(after, SWITCHES) - COUNTER(before, SWITCHES), 30000);
}

TEST(a_recorder_that_is_killed_leaves_all_but_the_last_second)
{
	load_module("");
	for (int ms = 1100; ms < 1700; ms += 110) {
		pid_t pid = start_recorder("/tmp/loss.killed", NULL);
		u64 killed_ns;

		sleep_ms(ms);
		killed_ns = clock_ns(CLOCK_MONOTONIC);
		kill(pid, SIGKILL);
		join(pid);
		EXPECT_LT(killed_ns - read_trace("/tmp/loss.killed", 0).end_ns, NSEC_PER_SEC);
	}
}

TEST_HARNESS_MAIN
