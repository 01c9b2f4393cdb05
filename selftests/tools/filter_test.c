// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/no_match.h"
#include "analysis/totals.h"
#include "cli/common/reading.h"
#include "kselftest_harness.h"
#include "lib/capture.h"
#include "lib/script.h"

enum { REDIS = 157, WORKER, HOG = 200, NAMESPACE_TID = 7 };

#define fixture_data FIXTURE_DATA(filter)

FIXTURE(filter) {
	struct script *s;
	struct model *model;
	struct filter filter;
	struct totals totals;
};

/*
 * From 1 s: the hog has CPU 0 for 60 ms while redis waits, throttled from 20 to 50, and then redis
 * has it until 100. Its worker has CPU 1 throughout, and takes its name only at the end.
 */
FIXTURE_SETUP(filter)
{
	struct event_identity contained = { IDENTITY_NS_TID, .ns_tid = NAMESPACE_TID };
	struct script *s = script_new();

	at(s, 1000 * MS, 1);
	identify(s, REDIS, REDIS, "redis-server");
	identify(s, WORKER, REDIS, "unnamed");
	identify(s, HOG, HOG, "stress-ng-cpu-1");
	identify(s, 300, 300, "sleeper");
	add_event(s, EVENT_IDENTITY, REDIS, &contained, sizeof(contained));
	join_cgroup(s, REDIS, 2);
	running(s, WORKER);
	at(s, 1000 * MS, 0);
	running(s, HOG);
	waking(s, REDIS, 0);
	at(s, 1020 * MS, 0);
	throttle(s, 2, REDIS);
	at(s, 1050 * MS, 0);
	unthrottle(s, 2);
	at(s, 1060 * MS, 0);
	switch_to(s, REDIS, STATE_SLEEPING);
	at(s, 1100 * MS, 1);
	identify(s, WORKER, REDIS, "io[1]");
	new_cgroup(s, 2, 1, "/svc/web");
	self->s = s;
}

FIXTURE_TEARDOWN(filter)
{
	model_free(self->model);
	totals_free(&self->totals);
	script_free(self->s);
}

/* Returns the message, if the options are wrong or match nothing. */
static const char *read_with(fixture_data *self, const char *options)
{
	char *argv[16] = { "test" };
	static char words[128];
	int argc = 1;

	for (char *rest = strcpy(words, options); rest;)
		argv[argc++] = strsep(&rest, " ");
	array_for_each(path, &chosen_filter.cgroups)
		free((char *)*path);
	array_for_each(path, &chosen_filter.not_cgroups)
		free((char *)*path);
	array_free(&chosen_filter.processes);
	array_free(&chosen_filter.not_comms);
	array_free(&chosen_filter.not_cgroups);
	array_free(&chosen_filter.tids);
	array_free(&chosen_filter.pids);
	array_free(&chosen_filter.comms);
	array_free(&chosen_filter.cgroups);
	chosen_filter = (struct filter_spec){};
	model_free(self->model);
	totals_free(&self->totals);
	self->model = model_new(&self->s->source.info);
	self->s->nr_read = 0;

	capture_begin();
	if (options_parse(filter_options, argc, argv, false) > 0) {
		filter_attach(&self->filter, &chosen_filter, self->model, NULL);
		totals_attach(&self->totals, &self->filter);
		model_read(self->model, &self->s->source);
		check_filter_matches(&self->filter);
		model_finish(self->model);
	}
	return capture_end();
}

/* The tids that are listed, or the message. */
static const char *chosen(fixture_data *self, const char *options)
{
	const char *message = read_with(self, options);
	static char tids[64];
	int length = 0;

	if (*message)
		return message;
	model_for_each_task(task, self->model) {
		if (totals_lists(&self->totals, task))
			length += sprintf(tids + length, " %u", task->tid);
	}
	return length ? tids + 1 : "";
}

#define EXPECT_SAYS(options, text)						\
	EXPECT_NE(NULL, strstr(read_with(self, options), text))		\
		TH_LOG("%s", read_with(self, options))

TEST_F(filter, a_task_must_match_one_of_each_kind)
{
	EXPECT_STREQ("157 200", chosen(self, "--tid 200,157"));
	EXPECT_STREQ("157 158", chosen(self, "--pid 157"));
	EXPECT_STREQ("157 200", chosen(self, "--comm redis* --comm *-ng-*"));
	EXPECT_STREQ("157", chosen(self, "--pid 157 --comm redis* --comm *-ng-*"));
	EXPECT_STREQ("158", chosen(self, "--cpu 1"));
}

TEST_F(filter, any_name_that_a_task_held_matches)
{
	EXPECT_STREQ("158", chosen(self, "--comm unnamed"));
	EXPECT_STREQ("158", chosen(self, "--comm io[1]"));
}

TEST_F(filter, a_name_matches_what_the_kernel_kept_of_it)
{
	EXPECT_STREQ("200", chosen(self, "--comm stress-ng-cpu-12345"));
	EXPECT_SAYS("--comm redis-server-1", "nearest: redis-server");
}

TEST_F(filter, a_process_is_all_its_threads)
{
	EXPECT_STREQ("157 158", chosen(self, "--process redis*"));
	EXPECT_SAYS("--process io*", "in a process named");
}

TEST_F(filter, a_main_thread_that_never_runs_points_to_its_process)
{
	identify(self->s, 400, 400, "java");
	identify(self->s, 401, 400, "GC Thread#0");
	switch_to(self->s, 401, STATE_SLEEPING);
	EXPECT_SAYS("--comm java", "use --process java");
	EXPECT_STREQ("401", chosen(self, "--process java"));
}

TEST_F(filter, exclusions_go_by_the_last_name_and_cgroup)
{
	EXPECT_STREQ("157 158 200", chosen(self, "--not-comm unnamed"));
	EXPECT_STREQ("157", chosen(self, "--pid 157 --not-comm io*"));
	EXPECT_STREQ("158 200", chosen(self, "--not-cgroup /svc"));
	EXPECT_SAYS("--not-comm *", "leave no task");
}

TEST_F(filter, a_cgroup_takes_in_those_below_it)
{
	EXPECT_STREQ("157", chosen(self, "--cgroup /svc"));
	EXPECT_STREQ("157", chosen(self, "--cgroup svc/web/"));
	EXPECT_STREQ("157", chosen(self, "--cgroup /sys/fs/cgroup/s*"));
	EXPECT_STREQ("157", chosen(self, "--cgroup /sys/fs/cgroup"));
	EXPECT_SAYS("--cgroup /sv", "nearest: /svc/web");
}

TEST_F(filter, a_window_cuts_a_wait_that_began_before_it)
{
	static const char *const windows[] = {
		"--from 30ms --to 70ms", "--from @1.03s --to +70ms",
	};

	for (size_t i = 0; i < ARRAY_SIZE(windows); i++) {
		const struct task_totals *redis;

		ASSERT_STREQ("", read_with(self, windows[i]));
		redis = task_totals(&self->totals, model_task_by_tid(self->model, REDIS));
		EXPECT_EQ(30 * MS, redis->waits.sum);
		EXPECT_EQ(20 * MS, redis->throttled_ns);
		EXPECT_EQ(10 * MS, redis->run_ns);
		EXPECT_EQ(40 * MS, self->totals.cpus[0].busy_ns);
		EXPECT_EQ(1, self->totals.switches);
	}
}

TEST_F(filter, a_second_reading_knows_later_names_from_the_start)
{
	struct model *again = model_new(&self->s->source.info);
	struct filter filter;

	ASSERT_STREQ("158", chosen(self, "--comm io*"));
	filter_attach(&filter, &chosen_filter, again, &self->filter);
	model_feed(again, self->s->events.items, 3);
	EXPECT_TRUE(filter_task(&filter, model_task_by_tid(again, WORKER)));
	EXPECT_FALSE(filter_task(&filter, model_task_by_tid(again, REDIS)));
	model_free(again);
}

TEST_F(filter, matching_nothing_names_what_comes_near)
{
	EXPECT_SAYS("--comm redis", "named 'redis'; nearest: redis-server");
	EXPECT_SAYS("--process redis", "process named 'redis'; nearest: redis-server");
	EXPECT_SAYS("--comm sleeper", "sleeper (which never ran)");
	EXPECT_SAYS("--tid 199", "nearest: 200 (stress-ng-cpu-1), 158");
	EXPECT_SAYS("--pid 7", "nearest: 157 (redis-server, which is 7 in its pid namespace)");
	EXPECT_SAYS("--pid 158", "157 (redis-server, which has a thread 158)");
	EXPECT_SAYS("--tid 200 --comm redis*", "all of the filters at once");
	EXPECT_SAYS("--cpu 5", "only 0-1");
	EXPECT_SAYS("--from 2s", "lasts 100 ms");
}

TEST_F(filter, junk_is_refused)
{
	EXPECT_SAYS("--tid 1,,2", "--tid: '' is not a whole number");
	EXPECT_SAYS("--from 5", "needs a unit");
	EXPECT_SAYS("--to 1s --from 2s", "--from must be earlier");
	EXPECT_SAYS("--cpu", "--cpu needs a value");
}

TEST_HARNESS_MAIN
