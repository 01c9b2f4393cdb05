// SPDX-License-Identifier: GPL-2.0-only
/* What summary and timeline print for a trace whose figures can be worked out by hand. */
#include "cli/command.h"
#include "import/open.h"
#include "kselftest_harness.h"
#include "lib/script.h"
#include "output/json.h"

enum { SERVER = 157, HOG = 4194303 };

static u32 facts = ~0U;

/* Takes the place of the library's, so that the commands read this whatever the file. */
struct source *format_open(struct input *input)
{
	static const struct probe_cost costs[] = {
		{ "switch", 0, 3, 900, 300 }, { "waking", 0, 0, 0, 0 },
		{ "switch", 1, 0, 0, 0 }, { "waking", 1, 1, 300, 100 },
	};
	struct script *s = script_new();

	input_close(input);
	s->source.info.has = facts;
	s->source.info.cost = (struct event_cost){ 400, 2000 };
	s->source.info.probe_costs = costs;
	s->source.info.nr_probe_costs = ARRAY_SIZE(costs);

	at(s, 1000 * MS, 0);
	identify(s, SERVER, SERVER, "sh");
	identify(s, HOG, HOG, "=hog\033\xff");
	running(s, HOG);
	at(s, 1000 * MS, 1);
	running(s, TID_IDLE);
	at(s, 1001 * MS, 1);
	waking(s, SERVER, 0);
	at(s, 1004 * MS, 0);
	switch_to(s, SERVER, STATE_YIELDED);
	at(s, 1005 * MS, 0);
	identify(s, SERVER, SERVER, "server");
	switch_to(s, HOG, STATE_SLEEPING);
	at(s, 1007 * MS, 0);
	add_event(s, EVENT_PRIORITY, HOG, NULL, 0)->prio = 125;
	at(s, 1008 * MS, 1);
	lose_events(s, 12, 0);
	at(s, 1010 * MS, 0);
	tick(s);
	return &s->source;
}

/* Each test is a process of its own, so it may run one command. */
static const char *output_of(const struct command *command, char **argv)
{
	FILE *real_stdout = stdout;
	static char text[16384];
	int argc = 0, status;

	while (argv[argc])
		argc++;
	if (options_parse(command->options, argc, argv, false) != argc)
		return "wrong usage";
	stdout = fmemopen(text, sizeof(text) - 1, "w");
	status = command->run(1, (char *[]){ "/dev/null", NULL });
	fclose(stdout);
	stdout = real_stdout;
	return status ? "failed" : text;
}

#define RUN(name, ...) output_of(&name##_command, (char *[]){ #name, ##__VA_ARGS__, NULL })

static const char *at_pointer(const char *json, const char *pointer)
{
	struct json_object *value;

	if (json_pointer_get(json_tokener_parse(json), pointer, &value))
		return "missing";
	return json_object_to_json_string(value);
}

TEST(summary_as_text)
{
	EXPECT_STREQ("script: 10.0 ms on 2 CPUs\n"
		     "7 events, 2 switches\n"
		     "Lost at least 12 events in 1 gap: "
		     "a buffer was overwritten before it was read.\n"
		     "These figures are in doubt. At least 12 events were lost, against 7 kept, "
		     "so waits are missing.\n"
		     "\n"
		     "Waiting for a CPU, worst first\n"
		     "    tid  name              ran   waited  waits      p50      p99      max\n"
		     "    157  server        1.00 ms  3.00 ms      1  3.00 ms  3.00 ms  3.00 ms\n"
		     "4194303  =hog\\x1b\\xff  9.00 ms  1.00 ms      1  1.00 ms  1.00 ms  1.00 ms\n"
		     "\n"
		     "Why they left the CPU, and how often they were moved to another\n"
		     "    tid  name          priority  switches  preempt  yield  sleep  moved\n"
		     "    157  server        nice 0           1        0      0      1      0\n"
		     "4194303  =hog\\x1b\\xff  nice 5           1        0      1      0      0\n"
		     "\n"
		     "Where their time went\n"
		     "    tid  name             life  mostly\n"
		     "    157  server        10.0 ms  "
		     "unknown 50.0%, behind other tasks 30.0%, running 10.0%\n"
		     "4194303  =hog\\x1b\\xff  10.0 ms  running 90.0%, behind other tasks 10.0%\n"
		     "\n"
		     "Where the time of all threads went\n"
		     "state    reason                 time  share\n"
		     "on_cpu   running             10.0 ms  50.0%\n"
		     "waiting  behind other tasks  4.00 ms  20.0%\n"
		     "asleep   asleep              1.00 ms   5.0%\n"
		     "unknown  unknown             5.00 ms  25.0%\n"
		     "\n"
		     "CPUs\n"
		     "cpu     busy  share     idle  unknown  switches  moved in  moved out\n"
		     "  0  10.0 ms   100%        0        0         2         0          0\n"
		     "  1        0     0%  1.00 ms  9.00 ms         0         0          0\n"
		     "\n"
		     "Cost of measuring: probes 400 ns (0.002% of all CPU time), "
		     "reader 2.00 us (0.010%)\n"
		     "probe   calls  cycles    time  cycles/call  ns/call  CPU time\n"
		     "switch      3     900  300 ns          300      100    0.002%\n"
		     "waking      1     300  100 ns          300      100   <0.001%\n"
		     "\n"
		     "cpu  calls  cycles    time  cycles/call  ns/call  CPU time\n"
		     "0        3     900  300 ns          300      100    0.003%\n"
		     "1        1     300  100 ns          300      100    0.001%\n", RUN(summary));
}

TEST(summary_has_the_promised_keys)
{
	static const char *const expected[][2] = {
		{ "/duration_ns", "10000000" }, { "/events", "7" }, { "/switches", "2" },
		{ "/lost", "12" }, { "/gaps", "1" }, { "/out_of_order", "0" },
		{ "/mismatched_switches", "0" }, { "/skipped_lines", "0" },
		{ "/cost/probe_ns", "400" }, { "/cost/reader_ns", "2000" },
		{ "/cpus/1/cpu", "1" }, { "/cpus/1/busy_ns", "0" },
		{ "/cpus/1/idle_ns", "1000000" },
		{ "/cpus/1/unknown_ns", "9000000" }, { "/tasks/2", "missing" },
		{ "/tasks/1", "{ \"utid\": 3, \"tid\": 4194303, \"pid\": 4194303, "
		  "\"name\": \"=hog\\u001b\\\\xff\", \"cgroup\": null, \"policy\": \"normal\", "
		  "\"priority\": 125, \"run_ns\": 9000000, \"wait_ns\": 1000000, "
		  "\"throttled_ns\": 0, \"waits\": 1, \"wait_p50_ns\": 1000000, "
		  "\"wait_p99_ns\": 1000000, \"wait_max_ns\": 1000000, \"unknown_waits\": 0, "
		  "\"switches\": 1, \"preempted\": 0, \"yielded\": 1, \"throttled\": 0, "
		  "\"slept\": 0, \"blocked\": 0, \"other\": 0, \"migrations\": 0, "
		  "\"life_ns\": 10000000, \"time\": { \"running\": 9000000, \"reclaim\": 0, "
		  "\"interrupted\": 0, \"steal\": 0, \"quota\": 0, \"deadline_budget\": 0, "
		  "\"rt_limit\": 0, \"interrupts\": 0, \"unpreemptible\": 0, "
		  "\"contended\": 1000000, \"idle_cpu\": 0, \"late_timer\": 0, \"futex\": 0, "
		  "\"kernel_lock\": 0, \"disk\": 0, \"fault\": 0, \"socket\": 0, \"pipe\": 0, "
		  "\"poll\": 0, \"timer\": 0, \"child\": 0, \"stopped\": 0, \"asleep\": 0, "
		  "\"unknown\": 0 } }" },
		{ "/groups/0/name", "\"server\"" }, { "/groups/0/threads", "1" },
	};
	const char *json = RUN(summary, "--json", "--by", "process");

	for (size_t i = 0; i < ARRAY_SIZE(expected); i++)
		EXPECT_STREQ(expected[i][1], at_pointer(json, expected[i][0]));
}

TEST(what_a_format_does_not_hold_is_null)
{
	const char *json;

	facts = 0;
	json = RUN(summary, "--json", "--from", "6ms");
	EXPECT_STREQ("null", at_pointer(json, "/cost"));
	EXPECT_STREQ("null", at_pointer(json, "/tasks/0/yielded"));
	EXPECT_STREQ("null", at_pointer(json, "/tasks/0/throttled_ns"));
	EXPECT_STREQ("null", at_pointer(json, "/tasks/0/wait_p99_ns"));
	EXPECT_STREQ("4000000", at_pointer(json, "/duration_ns"));
}

TEST(summary_as_csv_obeys_the_filter)
{
	EXPECT_STREQ("\n3,4194303,4194303,'=hog\\x1b\\xff,,normal,125,9000000,1000000,0,1,1000000,"
		     "1000000,1000000,0,1,0,1,0,0,0,0,0,10000000,"
		     "9000000,0,0,0,0,0,0,0,0,1000000,0,0,0,0,0,0,0,0,0,0,0,0,0,0\n",
		     strchr(RUN(summary, "--csv", "--tid", "4194303"), '\n'));
}

TEST(timeline_knows_a_task_by_the_name_that_it_takes_later)
{
	EXPECT_STREQ("      time  cpu      tid  name             event       waited   length  "
		     "detail\n"
		     "  0.001000    1      157  sh               wakeup                       "
		     "by a hardirq\n"
		     "  0.005000    0      157  server           slice      3.00 ms  1.00 ms  "
		     "nice 0, slept\n", RUN(timeline, "--comm", "server"));
}

TEST(timeline_has_priority_changes_open_slices_and_gaps)
{
	const char *json = RUN(timeline, "--json", "--from", "6ms");

	EXPECT_STREQ("\"priority\"", at_pointer(json, "/0/event"));
	EXPECT_STREQ("125", at_pointer(json, "/0/priority"));
	EXPECT_STREQ("4000000", at_pointer(json, "/1/duration_ns"));
	EXPECT_STREQ("null", at_pointer(json, "/1/end_state"));
	EXPECT_STREQ("\"gap\"", at_pointer(json, "/2/event"));
	EXPECT_STREQ("missing", at_pointer(json, "/3"));
}

TEST_HARNESS_MAIN
