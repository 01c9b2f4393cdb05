// SPDX-License-Identifier: GPL-2.0-only
/*
 * schedmon watch. A stall that the module reports, and that passes the filter, is a suspect. It is
 * looked up in the rings, and caught if the rules want it. A snapshot follows --after later, and
 * then the stalls of that cgroup are only counted for --cooldown.
 */
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/error.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/common/chosen.h"
#include "cli/common/live_command.h"
#include "cli/common/live_filter.h"
#include "cli/watch/watch.h"
#include "io/outfile.h"

/* While stalls keep coming, they are taken in rounds of at most this many, this far apart. */
#define ROUND_STALLS	512
#define ROUND_NS	(10 * NSEC_PER_MSEC)
/* After a search that caught nothing, the next waits this long, unless the rings cannot. */
#define SEARCH_NS	(500 * NSEC_PER_MSEC)
/* The module has reported an open wait by this long after it became overdue. */
#define NOTICE_NS	(250 * NSEC_PER_MSEC)
/* Background work stalls all the time, so once it is known as that it is let be for this long. */
#define EXCUSED_NS	(5 * NSEC_PER_SEC)
#define MAX_SUSPECTS	4096
/* Of the cgroups in one snapshot. Each means reading it again. */
#define MAX_EXPLAINED	4

static const char *dir;
static struct watch_rules rules;
static u64 before_ns = 5 * NSEC_PER_SEC, after_ns = 100 * NSEC_PER_MSEC;
static u64 cooldown_ns = 5 * NSEC_PER_SEC, max_bytes = 256 << 20, count = U64_MAX, priority;

/* A job that reads the rings. */
struct job {
	u64 due_ns;			/* 0 if there is none */
	u64 since_ns;			/* what it needs of them */
};

struct watch {
	struct device *device;
	const struct watch_log *log;
	struct inventory inventory;
	int signal_fd;
	bool busy;			/* the last round found stalls, wanted or not */
	bool by_hand, ending;		/* asked for by signals */

	struct job search, snapshot;
	ARRAY(struct schedmon_stall) suspects;
	u64 next_search_ns;		/* at the earliest */
	struct map excused_tasks, excused_cgroups;	/* by tid and by id */
	u64 excused_until_ns;

	struct map cgroups;		/* struct watched, by id */
	u64 next_cooled_ns;		/* when the first cooldown ends; 0 if there is none */
	u64 nr_unchecked, nr_saved;

	u64 armed_ns;
	u64 drained_ns;			/* when the module's queue was last empty */
	u64 overflow_ns;		/* the same, before it overflowed; 0 if it has not */
	u64 overflow_since_ns;		/* how far back to search for what was missed */
	bool warned_of_flood;
};

static u64 now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static void plan(struct job *job, u64 due_ns, u64 since_ns)
{
	job->since_ns = job->due_ns ? min(job->since_ns, since_ns) : since_ns;
	job->due_ns = min(job->due_ns ?: U64_MAX, due_ns);
}

static bool is_due(const struct watch *watch, const struct job *job)
{
	return job->due_ns && (watch->ending || now_ns() >= job->due_ns ||
			       snapshot_is_urgent(watch->device, job->since_ns));
}

/* Points @cgroup at the stall's, or at NULL if it does not pass the filter. */
static int look_up(struct watch *watch, const struct schedmon_stall *stall, struct watched **cgroup)
{
	u64 id = stall->task.cgroup_id;
	struct watched *known = map_get(&watch->cgroups, id);
	const char *path = known ? known->caught.cgroup : NULL;

	*cgroup = NULL;
	if ((!known && inventory_cgroup_path(&watch->inventory, id, &path)) ||
	    live_filter_refresh())
		return -1;
	if (stall->task.head.tid != watch->device->info.recorder_tid &&
	    (!chosen_filter.by_cpu || cpulist_has(&chosen_filter.cpus, stall->cpu)) &&
	    live_filter_task(&stall->task, path))
		*cgroup = watched_get(&watch->cgroups, id, path, &watch->inventory);
	return 0;
}

/* Deals with a stall that is in a snapshot already, or in a cooldown, and says if it was. */
static bool is_settled(struct watch *watch, struct watched *cgroup,
		       const struct schedmon_stall *stall, bool counts)
{
	bool is_wait = stall->kind == SCHEDMON_STALL_WAIT;

	if ((is_wait ? stall_start_ns(stall) + rules.threshold_ns : stall->time_ns) <=
	    cgroup->saved_until_ns) {
		if (is_wait && stall->task.head.tid == cgroup->followed_tid &&
		    !stall_is_open(stall) && stall->time_ns > cgroup->saved_until_ns) {
			watch->log->ended(stall, cgroup->caught.cgroup);
			cgroup->followed_tid = 0;
		}
		return true;
	}
	/* An open one is counted when it ends. A sleep may not be of a kind that is wanted. */
	if (cgroup->cooling_until_ns && counts && !stall_is_open(stall) &&
	    stall->kind != SCHEDMON_STALL_SLEEP)
		stalls_add(&cgroup->skipped, stall, REASON_LATE_TIMER);
	return cgroup->cooling_until_ns;
}

static void note_overflow(struct watch *watch, u64 missed)
{
	bool just_armed = watch->drained_ns < watch->armed_ns + NOTICE_NS;
	u64 since_ns = sub_floor(watch->drained_ns, just_armed ? cooldown_ns : 0);

	watch->nr_unchecked += watch->next_cooled_ns ? missed : 0;
	if (watch->overflow_ns)
		return;
	/*
	 * A wait that the module could not report either began shortly before, or has already been
	 * reported as open. Just after arming, those reports may be what was missed.
	 */
	watch->overflow_ns = watch->drained_ns;
	plan(&watch->search, watch->overflow_ns + SEARCH_NS, watch->overflow_ns);
	watch->overflow_since_ns = sub_floor(since_ns, rules.threshold_ns + NOTICE_NS);
}

static void suspect(struct watch *watch, const struct schedmon_stall *stall)
{
	bool is_wait = stall->kind == SCHEDMON_STALL_WAIT;

	if (is_wait && now_ns() < watch->excused_until_ns &&
	    (map_get(&watch->excused_tasks, stall->task.head.tid) ||
	     map_get(&watch->excused_cgroups, stall->task.cgroup_id)))
		return;
	array_push(&watch->suspects, *stall);
	plan(&watch->search, watch->suspects.nr >= MAX_SUSPECTS ? now_ns() :
	     max(stall->time_ns + after_ns, watch->next_search_ns),
	     is_wait ? stall_start_ns(stall) : stall->time_ns);
}

static int take_stalls(struct watch *watch)
{
	u64 start_ns = now_ns();
	struct schedmon_stall stall;
	struct watched *cgroup;
	int taken = 0;

	watch->busy = false;
	for (int i = 0; i < ROUND_STALLS; i++) {
		taken = device_take_stall(watch->device, &stall);
		if (taken <= 0)
			break;
		if (look_up(watch, &stall, &cgroup))
			return -1;
		if (stall.missed)
			note_overflow(watch, stall.missed);
		if (cgroup && !is_settled(watch, cgroup, &stall, true))
			suspect(watch, &stall);
		watch->busy = true;
	}
	if (!taken)
		watch->drained_ns = start_ns;
	return min(taken, 0);
}

static int catch(struct watch *watch, const struct schedmon_stall *stall, enum reason reason,
		 bool counts)
{
	struct watched *cgroup;

	if (look_up(watch, stall, &cgroup))
		return -1;
	if (cgroup && !is_settled(watch, cgroup, stall, counts)) {
		stalls_add(&cgroup->caught, stall, reason);
		plan(&watch->snapshot, stall->time_ns + after_ns, stall_start_ns(stall));
	}
	return 0;
}

static void excuse(struct watch *watch, const struct found_stall *found)
{
	if (now_ns() >= watch->excused_until_ns) {
		map_free(&watch->excused_tasks);
		map_free(&watch->excused_cgroups);
		watch->excused_until_ns = now_ns() + EXCUSED_NS;
	}
	if (found->background_cgroup)
		map_put(&watch->excused_cgroups, found->stall.task.cgroup_id, watch);
	else
		map_put(&watch->excused_tasks, found->stall.task.head.tid, watch);
}

/* Marks in @found what it has dealt with. */
static int judge(struct watch *watch, const struct schedmon_stall *stall,
		 struct found_stalls *found)
{
	struct found_stall *seen = watch_find(found, stall);
	u64 possible = stall_reasons(stall->kind);

	/* What the rings no longer show is caught, unless that needs its reason. */
	if (!seen || (stall->kind == SCHEDMON_STALL_WAIT && !seen->whole && seen->wanted)) {
		if (stall->kind == SCHEDMON_STALL_SLEEP && (rules.reasons & possible) != possible)
			return 0;
		return catch(watch, stall, stall->kind == SCHEDMON_STALL_SLEEP ? REASON_ASLEEP :
			     REASON_LATE_TIMER, true);
	}
	seen->reported = true;
	if (seen->background)
		excuse(watch, seen);
	return seen->wanted ? catch(watch, stall, seen->reason, true) : 0;
}

static int catch_unreported(struct watch *watch, const struct found_stalls *found)
{
	array_for_each(seen, &found->list) {
		if (seen->wanted && seen->whole && !seen->reported &&
		    seen->stall.wait_ns >= rules.threshold_ns &&
		    seen->stall.time_ns >= watch->overflow_ns &&
		    catch(watch, &seen->stall, seen->reason, false))
			return -1;
	}
	if ((found->since_ns > sub_floor(watch->overflow_ns, rules.threshold_ns) ||
	     rules.reasons & stall_reasons(SCHEDMON_STALL_SLEEP)) && !watch->warned_of_flood) {
		pr_warn("stalls come faster than they can be checked, and some may be missed "
			"(raise --threshold or buffer_kb, or give --priority)");
		watch->warned_of_flood = true;
	}
	return 0;
}

static int search_rings(struct watch *watch)
{
	u64 since_ns = min(watch->search.since_ns,
			   watch->overflow_ns ? watch->overflow_since_ns : U64_MAX);
	struct found_stalls found;
	int err = watch_search(watch->device, since_ns, &rules, &found);

	array_for_each(stall, &watch->suspects)
		err = err ?: judge(watch, stall, &found);
	if (!err && watch->overflow_ns)
		err = catch_unreported(watch, &found);
	array_free(&found.list);
	watch->suspects.nr = 0;
	watch->overflow_ns = 0;
	watch->search = (struct job){};
	watch->next_search_ns = watch->snapshot.due_ns ? 0 : now_ns() + SEARCH_NS;
	watched_prune(&watch->cgroups, &watch->inventory);
	return err;
}

/* Setting the threshold has the module report again the waits that are overdue and open. */
static int arm(struct watch *watch)
{
	u32 kinds = 0;

	for (int kind = 0; kind < SCHEDMON_NR_STALL_KINDS; kind++)
		kinds |= rules.reasons & stall_reasons(kind) ? BIT(kind) : 0;
	watch->armed_ns = now_ns();
	return device_set_threshold(watch->device, rules.threshold_ns, kinds);
}

static void end_cooldowns(struct watch *watch, u64 by_ns)
{
	watch->next_cooled_ns = 0;
	map_for_each(entry, &watch->cgroups) {
		struct watched *cgroup = entry->value;

		if (cgroup->cooling_until_ns > by_ns) {
			watch->next_cooled_ns = min(watch->next_cooled_ns ?: U64_MAX,
						    cgroup->cooling_until_ns);
		} else if (cgroup->cooling_until_ns) {
			if (cgroup->skipped.nr_ended || watch->nr_unchecked)
				watch->log->skipped(&cgroup->skipped, watch->nr_unchecked);
			stalls_clear(&cgroup->skipped);
			cgroup->cooling_until_ns = 0;
			watch->nr_unchecked = 0;
		}
	}
}

static int compare_caught(const void *left, const void *right)
{
	const struct watched *a = *(void *const *)left, *b = *(void *const *)right;

	return compare_numbers(b->caught.longest.wait_ns, a->caught.longest.wait_ns);
}

/* Logs each cgroup that is in a snapshot, and starts its cooldown. */
static void log_caught(struct watch *watch, struct watch_entry entry)
{
	ARRAY(struct watched *) caught = {};

	map_for_each(each, &watch->cgroups) {
		if (((struct watched *)each->value)->caught.longest.wait_ns)
			array_push(&caught, each->value);
	}
	array_sort(&caught, compare_caught);
	for (size_t i = 0; i < caught.nr; i++) {
		struct watched *cgroup = caught.items[i];
		const struct schedmon_stall *longest = &cgroup->caught.longest;

		entry.stalls = &cgroup->caught;
		entry.first = !i;
		entry.explain = i < MAX_EXPLAINED ? watch_explain : NULL;
		watch->log->snapshot(&entry);
		if (entry.saved) {
			cgroup->saved_until_ns = entry.saved->end_ns;
			cgroup->followed_tid = stall_is_open(longest) ? longest->task.head.tid : 0;
		}
		stalls_clear(&cgroup->caught);
		cgroup->cooling_until_ns = now_ns() + cooldown_ns;
		watch->next_cooled_ns = watch->next_cooled_ns ?: cgroup->cooling_until_ns;
	}
	array_free(&caught);
}

/* A snapshot that cannot be written, as on a full disk, is reported, and the watch goes on. */
static void save(struct watch *watch)
{
	bool caught = watch->snapshot.due_ns;
	u64 since_ns = sub_floor(caught ? watch->snapshot.since_ns : now_ns(), before_ns);
	char *path = watch_dir_new_path(dir);
	struct snapshot_result saved;
	int err = snapshot_save(watch->device, path, since_ns, &saved);
	struct watch_entry entry = {
		&(struct stalls){}, path, err ? NULL : &saved, true, watch_explain,
	};

	if (!err)
		watch_dir_prune(dir, max_bytes, path);
	if (caught)
		log_caught(watch, entry);
	else
		watch->log->snapshot(&entry);
	watch->nr_saved += !err;
	watch->snapshot = (struct job){};
	watch->by_hand = false;
	free(path);
}

static int act(struct watch *watch)
{
	if (take_stalls(watch))
		return -1;
	if ((is_due(watch, &watch->search) || (watch->by_hand && watch->search.due_ns)) &&
	    search_rings(watch))
		return -1;
	if (watch->by_hand || is_due(watch, &watch->snapshot)) {
		save(watch);
		return 0;
	}
	if (!watch->next_cooled_ns || now_ns() < watch->next_cooled_ns)
		return 0;
	end_cooldowns(watch, now_ns());
	return arm(watch);
}

/* With nothing to do, it sleeps with no time-out. */
static void sleep_until_needed(struct watch *watch)
{
	bool in_rounds = watch->busy || watch->search.due_ns || watch->snapshot.due_ns;
	struct timespec timeout =
		to_timespec(in_rounds ? ROUND_NS : sub_floor(watch->next_cooled_ns, now_ns()));
	struct pollfd fds[] = {
		{ watch->signal_fd, POLLIN },
		{ in_rounds ? -1 : watch->device->fd, POLLPRI },
	};
	struct signalfd_siginfo info;

	ppoll(fds, ARRAY_SIZE(fds), in_rounds || watch->next_cooled_ns ? &timeout : NULL, NULL);
	while (fds[0].revents && read(watch->signal_fd, &info, sizeof(info)) == sizeof(info))
		*(info.ssi_signo == SIGUSR1 ? &watch->by_hand : &watch->ending) = true;
}

static int keep_watch(struct watch *watch)
{
	int err;

	if (!watch->device->config.enable)
		return pr_err("the module is disabled (run 'schedmon config --enable')");
	watch->drained_ns = now_ns();
	if (take_priority(priority) || live_filter_prepare(watch->device) ||
	    watch_dir_prepare(dir) || arm(watch))
		return -1;
	pr_info("watching for %s over %s, to save in %s",
		rules.reasons & stall_reasons(SCHEDMON_STALL_WAIT) ? "waits" : "stalls",
		round_text(rules.threshold_ns), dir);
	do {
		sleep_until_needed(watch);
		err = act(watch);
		/* The log may be on the full disk too. */
		if (flush_checked(stdout, "standard output") && errno != ENOSPC && errno != EDQUOT)
			err = -1;
	} while (!err && !watch->ending && watch->nr_saved < count);
	end_cooldowns(watch, U64_MAX);
	return err;
}

static int check_usage(void)
{
	if (!rules.threshold_ns || !dir)
		return pr_err("watch needs --threshold DURATION and --dir DIR");
	if (rules.threshold_ns > SCHEDMON_MAX_THRESHOLD_NS)
		return pr_err("--threshold must be at most 1h");
	return 0;
}

static int run_watch(int argc, char **argv)
{
	struct watch watch = {};
	int err;

	if (check_usage())
		return STATUS_USAGE;
	if (!rules.reasons)
		rules.reasons = stall_reasons(SCHEDMON_STALL_WAIT) | 1ULL << REASON_LATE_TIMER;
	watch.signal_fd = signals_open(SIGUSR1, NULL, NULL);
	watch.device = watch.signal_fd < 0 ? NULL : device_open(true);
	if (!watch.device)
		return -1;
	watch.log = chosen_format == OUTPUT_JSON ? &watch_json_log : &watch_text_log;
	watch.inventory.client = watch.device->client;
	err = keep_watch(&watch);
	array_free(&watch.suspects);
	map_free(&watch.excused_tasks);
	map_free(&watch.excused_cgroups);
	watched_free(&watch.cgroups);
	inventory_free(&watch.inventory);
	device_close(watch.device);
	return err;
}

static u64 reasons_named(const char *word)
{
	u64 waits = stall_reasons(SCHEDMON_STALL_WAIT),
	    sleeps = stall_reasons(SCHEDMON_STALL_SLEEP);

	if (!strcmp(word, "wait") || !strcmp(word, "sleep"))
		return *word == 'w' ? waits : sleeps;
	return 1ULL << find_reason(word) & (waits | sleeps | 1ULL << REASON_LATE_TIMER);
}

static int refuse_reason(const char *what, const char *word)
{
	char list[NR_REASONS * UNIT_TEXT_SIZE], *end = stpcpy(list, "wait, sleep");

	for_each_reason(reason) {
		if (reasons_named(reason_info[reason].key))
			end += sprintf(end, ", %s", reason_info[reason].key);
	}
	return pr_err("%s: '%s' is not one of %s", what, word, list);
}

static int option_on(const struct cli_option *option, const char *what, const char *text)
{
	char *copy = xstrdup(text), *rest = copy;
	int err = 0;

	while (rest && !err) {
		const char *word = strsep(&rest, ",");

		rules.reasons |= reasons_named(word);
		err = reasons_named(word) ? 0 : refuse_reason(what, word);
	}
	free(copy);
	return err;
}

static const struct cli_option options[] = {
	OPT_DURATION('t', "threshold", "a wait this long is a stall", &rules.threshold_ns,
		     SCHEDMON_MIN_THRESHOLD_NS),
	OPT_CALLBACK(0, "on", "REASON,...",
		     "what to catch, such as wait, sleep or disk (default: wait,late_timer)",
		     option_on, NULL),
	OPT_FLAG(0, "any-priority", "also catch a task that waits as its priority asks",
		 &rules.any_priority),
	OPT_STRING(0, "dir", "DIR", "where snapshots go; it is made if need be", &dir),
	OPT_NUMBER('n', "count", "N", "end after this many snapshots", &count, 1, U64_MAX),
	OPT_DURATION(0, "before", "save this much before a stall (default: 5s)", &before_ns,
		     NSEC_PER_MSEC),
	OPT_DURATION(0, "after", "and this much after it (default: 100ms)", &after_ns, 0),
	OPT_DURATION(0, "cooldown", "then only count that cgroup's stalls (default: 5s)",
		     &cooldown_ns, 0),
	OPT_SIZE(0, "max-size", "delete old snapshots to keep DIR under this (default: 256M)",
		 &max_bytes, 4 << 10),
	OPT_CALLBACK(0, "json", NULL, "print each entry as a line of JSON", option_format, NULL),
	OPT_PRIORITY(&priority),
	OPT_LIVE_FILTER,
	OPT_END
};

const struct command watch_command = {
	.name = "watch",
	.summary = "save and explain each long wait, as it happens",
	.operands = "--threshold DURATION --dir DIR",
	.description =
		"Sleep until a thread has waited for a CPU for as long as --threshold, whether\n"
		"or not it has got one since, or its timer has been that late. Then save a\n"
		"snapshot in DIR, and say why. SIGUSR1 saves one at once. The module is loaded\n"
		"if need be.\n",
	.examples =
		"schedmon watch --threshold 5ms --dir stalls\n"
		"schedmon watch --threshold 500us --dir stalls --comm 'audio*' --count 1\n"
		"schedmon watch --threshold 20ms --dir stalls --on disk --process postgres\n"
		"schedmon watch --threshold 50ms --dir stalls --cgroup /svc --cooldown 1m\n",
	.options = options,
	.run = run_watch,
};
