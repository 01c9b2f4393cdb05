// SPDX-License-Identifier: GPL-2.0-only
/*
 * schedmon watch repeats three phases. It listens until a stall passes the filter, lingers for
 * --after so that the snapshot has what followed, and then only counts stalls for --cooldown.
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
#include "kernel/inventory.h"

/* While stalls keep coming, they are taken in rounds of at most this many, this far apart. */
#define ROUND_STALLS	512
#define ROUND_NS	(10 * NSEC_PER_MSEC)
/* In a flood, the rings are searched this often, unless they cannot wait. */
#define SEARCH_NS	(500 * NSEC_PER_MSEC)
/* The module has reported an open wait by this long after it became overdue. */
#define NOTICE_NS	(250 * NSEC_PER_MSEC)

static const char *dir;
static u64 threshold_ns, before_ns = 5 * NSEC_PER_SEC, after_ns = 100 * NSEC_PER_MSEC;
static u64 cooldown_ns = 5 * NSEC_PER_SEC, max_bytes = 256 << 20, count = U64_MAX, priority;

enum phase { LISTENING, LINGERING, COOLING };

struct watch {
	struct device *device;
	const struct watch_log *log;
	struct inventory inventory;
	int signal_fd;
	enum phase phase;
	u64 phase_end_ns;
	bool busy;			/* the last round found stalls, wanted or not */
	bool by_hand, ending;		/* asked for by signals */

	struct stalls caught;		/* for the next snapshot */
	u64 caught_since_ns;		/* when the earliest of them began */
	struct stalls skipped;
	u64 nr_unchecked;

	u64 nr_saved;
	u64 saved_until_ns;		/* all that was overdue by then is in a snapshot */
	u32 followed_tid;		/* was still waiting in the last one */

	u64 listening_since_ns;
	u64 drained_ns;			/* when the module's queue was last empty */
	u64 overflow_ns;		/* the same, before it overflowed; 0 if it has not */
	bool warned_of_flood;
};

static u64 now_ns(void)
{
	return clock_ns(CLOCK_MONOTONIC);
}

static void add_stall(struct stalls *stalls, const struct schedmon_stall *stall, const char *cgroup)
{
	stalls->nr_ended += !stall_is_open(stall);
	if (stall->wait_ns <= stalls->longest.wait_ns)
		return;
	stalls->longest = *stall;
	snprintf(stalls->cgroup, sizeof(stalls->cgroup), "%s", cgroup ?: "");
}

static void consider(struct watch *watch, const struct schedmon_stall *stall, const char *cgroup)
{
	if (stall->task.head.tid == watch->device->info.recorder_tid ||
	    (chosen_filter.by_cpu && !cpulist_has(&chosen_filter.cpus, stall->cpu)) ||
	    !live_filter_task(&stall->task, cgroup))
		return;

	if (stall_start_ns(stall) + threshold_ns <= watch->saved_until_ns) {
		if (stall->task.head.tid == watch->followed_tid && !stall_is_open(stall)) {
			watch->log->ended(stall, cgroup);
			watch->followed_tid = 0;
		}
	} else if (watch->phase == COOLING) {
		/* An open one is counted when it ends, or reported again after the cooldown. */
		if (!stall_is_open(stall))
			add_stall(&watch->skipped, stall, cgroup);
	} else {
		if (watch->phase == LISTENING) {
			watch->phase = LINGERING;
			watch->phase_end_ns = stall->time_ns + after_ns;
			watch->caught_since_ns = U64_MAX;
		}
		watch->caught_since_ns = min(watch->caught_since_ns, stall_start_ns(stall));
		add_stall(&watch->caught, stall, cgroup);
	}
}

static int take_stalls(struct watch *watch)
{
	u64 start_ns = now_ns();
	struct schedmon_stall stall;
	const char *cgroup;
	int taken = 0;

	watch->busy = false;
	for (int i = 0; i < ROUND_STALLS; i++) {
		taken = device_take_stall(watch->device, &stall);
		if (taken <= 0)
			break;
		if (inventory_cgroup_path(&watch->inventory, stall.task.cgroup_id, &cgroup))
			return -1;
		if (stall.missed && watch->phase == COOLING)
			watch->nr_unchecked += stall.missed;
		else if (stall.missed && !watch->overflow_ns)
			watch->overflow_ns = watch->drained_ns;
		consider(watch, &stall, cgroup);
		watch->busy = true;
	}
	if (!taken)
		watch->drained_ns = start_ns;
	return min(taken, 0);
}

static void consider_found(const struct schedmon_stall *stall, const char *cgroup, void *context)
{
	struct watch *watch = context;

	if (stall->time_ns >= watch->listening_since_ns)
		consider(watch, stall, cgroup);
}

/*
 * A wait that the module could not report either began shortly before its queue overflowed, or has
 * already been reported as open. Just after a cooldown, those reports may be what was missed.
 */
static int search_rings(struct watch *watch)
{
	u64 overflow_ns = watch->overflow_ns;
	bool just_armed = overflow_ns < watch->listening_since_ns + NOTICE_NS;
	u64 since_ns = sub_floor(just_armed ? watch->saved_until_ns : overflow_ns,
				 threshold_ns + NOTICE_NS);

	watch->overflow_ns = 0;
	if (watch_search(watch->device, &since_ns, threshold_ns, consider_found, watch))
		return -1;
	if (since_ns > sub_floor(overflow_ns, threshold_ns) && !watch->warned_of_flood) {
		pr_warn("stalls come faster than they can be checked, and some may be missed "
			"(raise --threshold or buffer_kb, or give --priority)");
		watch->warned_of_flood = true;
	}
	return 0;
}

/* Setting the threshold has the module report again the waits that are overdue and open. */
static int start_listening(struct watch *watch)
{
	watch->phase = LISTENING;
	watch->listening_since_ns = watch->drained_ns = now_ns();
	watch->overflow_ns = 0;
	return device_set_threshold(watch->device, threshold_ns, BIT(SCHEDMON_STALL_WAIT));
}

static void report_skipped(struct watch *watch)
{
	if (watch->skipped.nr_ended || watch->nr_unchecked)
		watch->log->skipped(&watch->skipped, watch->nr_unchecked);
	watch->skipped = (struct stalls){};
	watch->nr_unchecked = 0;
}

/* A snapshot that cannot be written, as on a full disk, is reported, and the watch goes on. */
static void save(struct watch *watch)
{
	bool caught = watch->phase == LINGERING;
	u64 since_ns = sub_floor(caught ? watch->caught_since_ns : now_ns(), before_ns);
	char *path = watch_dir_new_path(dir);
	struct snapshot_result saved;
	int err = snapshot_save(watch->device, path, since_ns, &saved);

	if (!err)
		watch_dir_prune(dir, max_bytes, path);
	watch->log->snapshot(&watch->caught, path, err ? NULL : &saved);
	watch->nr_saved += !err;
	if (!err && caught) {
		const struct schedmon_stall *longest = &watch->caught.longest;

		watch->saved_until_ns = saved.end_ns;
		watch->followed_tid = stall_is_open(longest) ? longest->task.head.tid : 0;
	}
	if (caught) {
		watch->caught = (struct stalls){};
		watch->phase = COOLING;
		watch->phase_end_ns = now_ns() + cooldown_ns;
	}
	watch->by_hand = false;
	free(path);
}

/* Whether it is time for a job that reads the rings from @since_ns. */
static bool is_due(const struct watch *watch, u64 due_ns, u64 since_ns)
{
	return watch->ending || now_ns() >= due_ns || snapshot_is_urgent(watch->device, since_ns);
}

static int act(struct watch *watch)
{
	if (take_stalls(watch))
		return -1;
	if (watch->phase == LISTENING && watch->overflow_ns &&
	    is_due(watch, watch->overflow_ns + SEARCH_NS, watch->overflow_ns) &&
	    search_rings(watch))
		return -1;
	if (watch->by_hand ||
	    (watch->phase == LINGERING &&
	     is_due(watch, watch->phase_end_ns, watch->caught_since_ns))) {
		save(watch);
		return 0;
	}
	if (watch->phase != COOLING || now_ns() < watch->phase_end_ns)
		return 0;
	report_skipped(watch);
	return start_listening(watch);
}

/* With nothing to do, it sleeps with no time-out. */
static void sleep_until_needed(struct watch *watch)
{
	bool in_rounds = watch->busy || watch->phase == LINGERING ||
			 (watch->phase == LISTENING && watch->overflow_ns);
	struct timespec timeout =
		to_timespec(in_rounds ? ROUND_NS : sub_floor(watch->phase_end_ns, now_ns()));
	struct pollfd fds[] = {
		{ watch->signal_fd, POLLIN },
		{ in_rounds ? -1 : watch->device->fd, POLLPRI },
	};
	struct signalfd_siginfo info;

	ppoll(fds, ARRAY_SIZE(fds), in_rounds || watch->phase == COOLING ? &timeout : NULL, NULL);
	while (fds[0].revents && read(watch->signal_fd, &info, sizeof(info)) == sizeof(info))
		*(info.ssi_signo == SIGUSR1 ? &watch->by_hand : &watch->ending) = true;
}

static int keep_watch(struct watch *watch)
{
	int err;

	if (!watch->device->config.enable)
		return pr_err("the module is disabled (run 'schedmon config --enable')");
	if (take_priority(priority) || live_filter_prepare(watch->device) ||
	    watch_dir_prepare(dir) || start_listening(watch))
		return -1;
	pr_info("watching for waits over %s, to save in %s", round_text(threshold_ns), dir);
	do {
		sleep_until_needed(watch);
		err = act(watch);
		/* The log may be on the full disk too. */
		if (flush_checked(stdout, "standard output") && errno != ENOSPC && errno != EDQUOT)
			err = -1;
	} while (!err && !watch->ending && watch->nr_saved < count);
	report_skipped(watch);
	return err;
}

static int check_usage(void)
{
	if (!threshold_ns || !dir)
		return pr_err("watch needs --threshold DURATION and --dir DIR");
	if (threshold_ns > SCHEDMON_MAX_THRESHOLD_NS)
		return pr_err("--threshold must be at most 1h");
	return 0;
}

static int run_watch(int argc, char **argv)
{
	struct watch watch = {};
	int err;

	if (check_usage())
		return STATUS_USAGE;
	watch.signal_fd = signals_open(SIGUSR1, NULL, NULL);
	watch.device = watch.signal_fd < 0 ? NULL : device_open(true);
	if (!watch.device)
		return -1;
	watch.log = chosen_format == OUTPUT_JSON ? &watch_json_log : &watch_text_log;
	watch.inventory.client = watch.device->client;
	err = keep_watch(&watch);
	inventory_free(&watch.inventory);
	device_close(watch.device);
	return err;
}

static const struct cli_option options[] = {
	OPT_DURATION('t', "threshold", "a wait this long is a stall", &threshold_ns,
		     SCHEDMON_MIN_THRESHOLD_NS),
	OPT_STRING(0, "dir", "DIR", "where snapshots go; it is made if need be", &dir),
	OPT_NUMBER('n', "count", "N", "end after this many snapshots", &count, 1, U64_MAX),
	OPT_DURATION(0, "before", "save this much before a stall (default: 5s)", &before_ns,
		     NSEC_PER_MSEC),
	OPT_DURATION(0, "after", "and this much after it (default: 100ms)", &after_ns, 0),
	OPT_DURATION(0, "cooldown", "then only count stalls for this long (default: 5s)",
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
		"or not it has got one since. Then save a snapshot in DIR, and say why it\n"
		"waited. SIGUSR1 saves one at once. The module is loaded if need be.\n",
	.examples =
		"schedmon watch --threshold 5ms --dir stalls\n"
		"schedmon watch --threshold 500us --dir stalls --comm 'audio*' --count 1\n"
		"schedmon watch --threshold 50ms --dir stalls --cgroup /svc --cooldown 1m\n",
	.options = options,
	.run = run_watch,
};
