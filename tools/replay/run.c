// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

#include "base/error.h"
#include "base/units.h"
#include "replay/primitives.h"
#include "replay/run.h"
#include "replay/starvation.h"
#include "replay/workload.h"

/* A whole number of ticks at any HZ. Starting on the recording's phase repeats its preemptions. */
#define TICKS_NS		(20 * NSEC_PER_MSEC)
/* Sampling each wait costs about a sleep, and is done where a burst is this many of those. */
#define SAMPLING_SHARE		8
#define SHORTEST_SLICE_NS	(50 * NSEC_PER_USEC)
#define SPARE_FILES		64

struct supervisor {
	const struct plan *plan;
	struct meter *meter;
	struct caveats *caveats;
	u64 max_starvation_ns;
	struct starvation_guard guard;
	struct cgroups cgroups;
	struct workload *workload;
	size_t workload_size;
	u64 refill_ns;			/* as plan.refill_ns, but of the replay's own group */
	size_t nr_group_steps;		/* that have been taken */
	pid_t pid;
	int signal_fd;
	int signal;			/* that is to end this process */

	/* To be restored. */
	sigset_t mask;
	struct cpulist cpus;
	int policy;
	struct sched_param param;
};

/* Only a supervisor above every thread can stop them at once. Returns the highest left to them. */
static int outrank_threads(void)
{
	struct sched_param param = { sched_get_priority_max(SCHED_FIFO) };
	int policy = SCHED_FIFO | SCHED_RESET_ON_FORK;
	struct rlimit limit;

	if (!sched_setscheduler(0, policy, &param))
		return param.sched_priority - 1;
	if (getrlimit(RLIMIT_RTPRIO, &limit) || limit.rlim_cur >= (rlim_t)param.sched_priority)
		return 0;
	param.sched_priority = limit.rlim_cur;
	return sched_setscheduler(0, policy, &param) ? 0 : param.sched_priority - 1;
}

/* This fails, harmlessly, if the plan leaves no CPU free. */
static void move_to_spare_cpus(const struct supervisor *supervisor)
{
	struct cpulist spare;

	for (size_t i = 0; i < ARRAY_SIZE(spare.words); i++)
		spare.words[i] = supervisor->cpus.words[i] & ~supervisor->plan->cpus.words[i];
	sched_setaffinity(0, sizeof(spare), (cpu_set_t *)&spare);
}

static bool has_files_for(u32 nr_threads)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_NOFILE, &limit))
		return false;
	limit.rlim_cur = limit.rlim_max;
	return !setrlimit(RLIMIT_NOFILE, &limit) &&
	       limit.rlim_max > 2ULL * nr_threads + SPARE_FILES;
}

static u64 room_for_waits(const struct plan_thread *thread, const struct overhead *overhead)
{
	if (thread->work_ns / (thread->steps.nr + 1) < SAMPLING_SHARE * overhead->sleep_ns)
		return 0;
	return 2 * (thread->steps.nr + 1) +
	       max(thread->work_ns, thread->loop.stop_ns) / SHORTEST_SLICE_NS;
}

static int map_workload(struct supervisor *supervisor, const struct overhead *overhead)
{
	const struct plan *plan = supervisor->plan;
	bool samples = !supervisor->meter && has_files_for(plan->peak_threads);
	size_t size = sizeof(struct workload) + plan->threads.nr * sizeof(struct thread_report);
	struct workload *workload;
	u64 *waits_ns;

	array_for_each(thread, &plan->threads)
		size += samples ? room_for_waits(thread, overhead) * sizeof(*waits_ns) : 0;
	workload = mmap(NULL, size, PROT_READ | PROT_WRITE,
			MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
	if (workload == MAP_FAILED)
		return pr_errno("cannot map %s for the replay", size_text(size));
	*workload = (struct workload){
		plan, overhead, &supervisor->cgroups,
		.counts = !supervisor->meter,
		.notify_fd = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK | TFD_CLOEXEC),
		.nr_unfinished = plan->threads.nr,
	};
	supervisor->workload = workload;
	supervisor->workload_size = size;

	waits_ns = (u64 *)&workload->reports[plan->threads.nr];
	for (size_t i = 0; i < plan->threads.nr; i++) {
		const struct plan_thread *thread = &plan->threads.items[i];

		workload->nr_unready += !thread->spawned;
		workload->reports[i].waits_ns = waits_ns;
		workload->reports[i].max_waits = samples ? room_for_waits(thread, overhead) : 0;
		waits_ns += workload->reports[i].max_waits;
	}
	return workload->notify_fd < 0 ? pr_errno("cannot create a timer") : 0;
}

static const char *hint_for(int error)
{
	return error == EPERM || error == EACCES ? " (needs root)" : "";
}

static u64 quota_period_ns(const struct plan *plan)
{
	return plan->groups.items[plan->throttled_group].limits.period_us * NSEC_PER_USEC;
}

static int make_cgroups(struct supervisor *supervisor)
{
	const struct plan *plan = supervisor->plan;
	int error = plan->needs_groups ? cgroups_create(&supervisor->cgroups, plan) : 0;
	const char *cause = error == EOPNOTSUPP || error == ENOENT ?
				    "/sys/fs/cgroup does not offer the CPU controller" :
			    error == ESRCH ? "systemd-run gave no delegated scope" :
					     errno_text(error);

	if (error && plan->demands_groups)
		return pr_err("%s: cannot create a cgroup: %s%s", plan->demands_groups, cause,
			      hint_for(error));
	if (error)
		grave_caveat(supervisor->caveats, "cgroups and autogroups: %s%s", cause,
			     hint_for(error));
	else if (plan->refill_ns)
		supervisor->refill_ns = cgroups_await_refill(&supervisor->cgroups,
							     plan->throttled_group,
							     quota_period_ns(plan));
	return 0;
}

static int watch_signals(struct supervisor *supervisor)
{
	static const int watched[] = { SIGINT, SIGTERM, SIGQUIT, SIGCHLD };
	struct sigaction hangup;
	sigset_t signals;

	sigemptyset(&signals);
	for (size_t i = 0; i < ARRAY_SIZE(watched); i++)
		sigaddset(&signals, watched[i]);
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &signals, &supervisor->mask);
	supervisor->signal_fd = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
	return supervisor->signal_fd < 0 ? pr_errno("cannot watch for signals") : 0;
}

static int fork_workload(struct supervisor *supervisor)
{
	pid_t parent = getpid();

	if (supervisor->plan->realtime || supervisor->meter || supervisor->plan->group_steps.nr)
		supervisor->workload->max_rt_priority = outrank_threads();
	supervisor->pid = fork();
	if (supervisor->pid < 0)
		return pr_errno("cannot create a process");
	if (!supervisor->pid) {
		if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent)
			_exit(EXIT_FAILURE);
		workload_run(supervisor->workload);
	}
	move_to_spare_cpus(supervisor);
	if (!supervisor->plan->realtime || !supervisor->workload->max_rt_priority ||
	    kernel_throttles_realtime(supervisor->max_starvation_ns))
		return 0;
	return starvation_start(&supervisor->guard, &supervisor->plan->cpus,
				supervisor->max_starvation_ns);
}

static int report_failure(const struct workload *workload)
{
	static const char *const attempts[] = {
		[FAILED_PRIORITY] = "set the priority of",
		[FAILED_CPUS] = "set the CPUs of",
		[FAILED_GROUP] = "set the cgroup of",
		[FAILED_THREAD] = "create a thread for",
	};
	const struct task *task = workload->plan->threads.items[workload->failed_thread].task;

	return pr_err("cannot %s %s (%u): %s%s", attempts[workload->failure], task->name, task->tid,
		      errno_text(workload->error),
		      workload->error == EAGAIN ?
			      " (see 'ulimit -u', pids.max and the free memory)" :
			      hint_for(workload->error));
}

static int take_signals(struct supervisor *supervisor)
{
	struct signalfd_siginfo info;
	int status;

	while (read(supervisor->signal_fd, &info, sizeof(info)) > 0) {
		if (info.ssi_signo != SIGCHLD) {
			supervisor->signal = info.ssi_signo;
			return pr_err("the replay was interrupted");
		}
	}
	if (waitpid(supervisor->pid, &status, WNOHANG) <= 0)
		return 0;
	supervisor->pid = 0;
	return pr_err("the replay's threads were ended from outside: %s",
		      WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "they exited");
}

/* Takes those that are due. Returns the time of the next, or U64_MAX. */
static u64 take_group_steps(struct supervisor *supervisor)
{
	const struct plan *plan = supervisor->plan;

	if (!supervisor->workload->started || !supervisor->cgroups.paths.nr)
		return U64_MAX;
	for (; supervisor->nr_group_steps < plan->group_steps.nr; supervisor->nr_group_steps++) {
		const struct group_step *step =
			&plan->group_steps.items[supervisor->nr_group_steps];
		u64 due_ns = supervisor->workload->start_ns + step->time_ns;
		int error;

		if (due_ns > clock_ns(CLOCK_MONOTONIC))
			return due_ns;
		error = cgroups_take_step(&supervisor->cgroups, step);
		if (error)
			grave_caveat(supervisor->caveats, "a change of a cgroup's limits: %s",
				     errno_text(error));
	}
	return U64_MAX;
}

/* Sleeps until it is notified, with @count at zero. Each wakeup disturbs the replay. */
static int supervise(struct supervisor *supervisor, const u32 *count, struct meter *meter)
{
	struct workload *workload = supervisor->workload;
	struct pollfd fds[] = {
		{ supervisor->signal_fd, POLLIN },
		{ meter ? meter->fd : -1, POLLIN },
		{ workload->notify_fd, POLLIN },
	};
	u64 ticks;

	for (;;) {
		u64 due_ns = take_group_steps(supervisor);
		struct timespec left;

		/* No timerfd: under PREEMPT_RT, a thread that may be starved would run it. */
		if (supervisor->guard.nr)
			due_ns = min(due_ns, supervisor->guard.due_ns);
		left = to_timespec(sub_floor(due_ns, clock_ns(CLOCK_MONOTONIC)));
		if (ppoll(fds, ARRAY_SIZE(fds), due_ns == U64_MAX ? NULL : &left, NULL) < 0 &&
		    errno != EINTR)
			return pr_errno("cannot wait for the replay");
		if (fds[0].revents && take_signals(supervisor))
			return -1;
		if (starvation_check(&supervisor->guard))
			return -1;
		if (fds[1].revents && meter->read(meter, workload->start_ns))
			return -1;
		if (!fds[2].revents || read(workload->notify_fd, &ticks, sizeof(ticks)) < 0)
			continue;
		if (__atomic_load_n(&workload->error, __ATOMIC_ACQUIRE))
			return report_failure(workload);
		if (!__atomic_load_n(count, __ATOMIC_ACQUIRE))
			return 0;
	}
}

/*
 * The threads need less time to get to their first sleeps than it took to create them. Under a
 * quota, the phase of its periods counts for more than that of the ticks.
 */
static void start_threads(const struct supervisor *supervisor, u64 setup_ns)
{
	u64 earliest_ns = clock_ns(CLOCK_MONOTONIC) + setup_ns + TICKS_NS;
	struct workload *workload = supervisor->workload;
	const struct plan *plan = supervisor->plan;
	u64 beat_ns = TICKS_NS, phase_ns = plan->start_ns;

	if (supervisor->refill_ns) {
		beat_ns = quota_period_ns(plan);
		phase_ns += supervisor->refill_ns + beat_ns - plan->refill_ns % beat_ns;
	}
	workload->start_ns = earliest_ns + (phase_ns + beat_ns - earliest_ns % beat_ns) % beat_ns;
	__atomic_store_n(&workload->started, 1, __ATOMIC_RELEASE);
	futex(&workload->started, FUTEX_WAKE, INT_MAX);
}

static struct metrics counted_metrics(const struct thread_report *report)
{
	struct task_totals totals = { .run_ns = report->run_ns, .switches = { report->switches } };
	struct metrics metrics;

	for (u64 i = 0; i < report->nr_waits && report->nr_waits <= report->max_waits; i++)
		histogram_add(&totals.waits, report->waits_ns[i]);
	totals.waits.sum = report->wait_ns;
	metrics = metrics_of(&totals);
	if (!report->has_wait)
		metrics.known &= ~BIT(METRIC_WAIT);
	histogram_free(&totals.waits);
	return metrics;
}

static void note_refusals(const struct workload *workload, struct caveats *caveats)
{
	static const char *const parts[NR_PARTS] = { "policy or priority", "affinity", "cgroup" };

	for (size_t i = 0; i < workload->plan->threads.nr; i++) {
		const struct thread_report *report = &workload->reports[i];

		for (int part = 0; part < NR_PARTS; part++) {
			int error = report->refused[part];

			if (error)
				grave_caveat(caveats, "the %s of some threads: %s%s", parts[part],
					     *hint_for(error) ? "no privilege" : errno_text(error),
					     hint_for(error));
		}
		if (report->capped)
			caveat(caveats, "real-time priorities over %d: %s",
			       workload->max_rt_priority,
			       "the replayer stays above its threads, to be able to stop them");
	}
}

static void note_brief_bursts(const struct workload *workload, struct caveats *caveats)
{
	const struct overhead *overhead = workload->overhead;
	u64 work_ns = 0, excess_ns = 0;

	array_for_each(thread, &workload->plan->threads) {
		u64 cost_ns = 0;

		array_for_each(step, &thread->steps)
			cost_ns += step_sleeps(step) ? overhead->sleep_ns :
				   step->type == STEP_WAKE ? overhead->wake_ns :
				   step->type == STEP_SPAWN ? overhead->spawn_ns : 0;
		excess_ns += sub_floor(cost_ns, thread->work_ns);
		work_ns += thread->work_ns;
	}
	if (excess_ns > work_ns / 100)
		caveat(caveats, "bursts that are shorter than the replayer's own overhead");
}

static void collect(const struct workload *workload, struct result *result)
{
	result->nr_threads = workload->plan->threads.nr;
	result->threads = xcalloc(result->nr_threads, sizeof(*result->threads));
	for (size_t i = 0; i < result->nr_threads; i++) {
		const struct thread_report *report = &workload->reports[i];

		result->threads[i] = (struct thread_result){ report->first_tid, report->birth };
		if (workload->counts)
			result->threads[i].metrics = counted_metrics(report);
		if (report->finish_ns > workload->start_ns + result->wall_ns)
			result->wall_ns = report->finish_ns - workload->start_ns;
	}
}

static int run_and_measure(struct supervisor *supervisor, struct result *result)
{
	u64 setup_ns = clock_ns(CLOCK_MONOTONIC);
	struct workload *workload = supervisor->workload;
	struct meter *meter = supervisor->meter;
	int ret;

	if (fork_workload(supervisor) || supervise(supervisor, &workload->nr_unready, NULL))
		return -1;
	setup_ns = clock_ns(CLOCK_MONOTONIC) - setup_ns;
	ret = meter ? meter->attach(meter, supervisor->pid) : 0;
	if (!ret) {
		start_threads(supervisor, setup_ns);
		ret = supervise(supervisor, &workload->nr_unfinished, meter);
	}
	if (!ret) {
		collect(workload, result);
		note_refusals(workload, supervisor->caveats);
		note_brief_bursts(workload, supervisor->caveats);
		ret = meter ? meter->finish(meter, workload->start_ns, result) : 0;
	}
	/* Detaching may need the kernel's own threads, which the replay's could be starving. */
	if (supervisor->pid > 0)
		kill(supervisor->pid, SIGKILL);
	if (meter)
		meter->detach(meter);
	return ret;
}

static void clean_up(struct supervisor *supervisor)
{
	if (supervisor->pid > 0) {
		kill(supervisor->pid, SIGKILL);
		cgroups_lift_quotas(&supervisor->cgroups);
		waitpid(supervisor->pid, NULL, 0);
	}
	starvation_stop(&supervisor->guard);
	cgroups_remove(&supervisor->cgroups);
	if (supervisor->workload) {
		close(supervisor->workload->notify_fd);
		munmap(supervisor->workload, supervisor->workload_size);
	}
	close(supervisor->signal_fd);
	/* Without privilege, the flag cannot be cleared again. */
	if (sched_setscheduler(0, supervisor->policy, &supervisor->param))
		sched_setscheduler(0, supervisor->policy | SCHED_RESET_ON_FORK, &supervisor->param);
	sched_setaffinity(0, sizeof(supervisor->cpus), (cpu_set_t *)&supervisor->cpus);
	sigprocmask(SIG_SETMASK, &supervisor->mask, NULL);
	if (supervisor->signal)
		raise(supervisor->signal);
}

int run_plan(const struct plan *plan, const struct overhead *overhead, struct meter *meter,
	     u64 max_starvation_ns, struct result *result, struct caveats *caveats)
{
	struct supervisor supervisor = {
		plan, meter, caveats, max_starvation_ns, .policy = sched_getscheduler(0),
	};
	int ret;

	*result = (struct result){};
	sched_getparam(0, &supervisor.param);
	run_usable_cpus(&supervisor.cpus);
	ret = watch_signals(&supervisor) ?: map_workload(&supervisor, overhead) ?:
	      make_cgroups(&supervisor) ?: run_and_measure(&supervisor, result);
	clean_up(&supervisor);
	return ret;
}
