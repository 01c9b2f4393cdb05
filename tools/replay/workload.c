// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <fcntl.h>
#include <linux/sched.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/timerfd.h>

#include "replay/links.h"
#include "replay/primitives.h"
#include "replay/workload.h"

/* Long enough for the last thread to get off its CPU before the supervisor wants one. */
#define NOTIFY_DELAY_NS	(2 * NSEC_PER_MSEC)
/* Two readings of the clock this far apart, or a few turns, may have had a switch between them. */
#define MIN_GAP_NS	700

struct worker {
	const struct plan_thread *thread;
	struct thread_report *report;
	struct setting setting;		/* what it has asked for so far, or has inherited */
	u64 base_cpu_ns, base_wait_ns, base_switches;
	u64 work_ns, as_of_ns;		/* its CPU time since the base, and when that was so */
	s64 extra_ns;			/* the work that it has done beyond its plan */
	u64 stop_ns;			/* of the loop that it is in; or U64_MAX */
	u32 lap;
	bool deferring;			/* it has SCHED_BATCH in place of SCHED_OTHER */
	u64 wait_ns, turns;		/* the last reading of @schedstat_fd */
	int schedstat_fd;
};

/* The process has one workload. */
static struct workload *workload;
static struct worker *workers;
static pthread_mutex_t *locks;
static u8 rt_priorities[PRIO_FIRST_NORMAL];	/* by the plan's */
static u64 gap_ns;
static u64 lead_ns[NR_STEP_TYPES];	/* from starting a step to the event that it stands for */

static void notify_supervisor(u64 delay_ns)
{
	struct itimerspec once = { .it_value = to_timespec(delay_ns) };

	timerfd_settime(workload->notify_fd, 0, &once, NULL);
}

static __noreturn void park(void)
{
	for (;;)
		pause();
}

static __noreturn void fail(const struct worker *worker, enum workload_failure failure, int error)
{
	if (!__atomic_test_and_set(&workload->failing, __ATOMIC_ACQ_REL)) {
		workload->failure = failure;
		workload->failed_thread = worker - workers;
		store(&workload->error, error);
		notify_supervisor(1);
	}
	park();
}

static int rt_priority(const struct setting *setting)
{
	if (!policy_is_realtime(setting->policy))
		return 0;
	return rt_priorities[setting->level];
}

/* The kernel wants such a thread free to run on every CPU, and its children to be normal ones. */
static int set_reservation(const struct reservation *reservation)
{
	struct {
		u32 size, policy;
		u64 flags;
		s32 nice;
		u32 priority;
		struct reservation reservation;
	} attributes = {
		sizeof(attributes), SCHED_DEADLINE, SCHED_FLAG_RESET_ON_FORK,
		.reservation = *reservation,
	};
	struct cpulist every_cpu;

	memset(&every_cpu, 0xff, sizeof(every_cpu));
	sched_setaffinity(0, sizeof(every_cpu), (cpu_set_t *)&every_cpu);
	return syscall(SYS_sched_setattr, 0, &attributes, 0) ? errno : 0;
}

static int set_priority(struct worker *worker, const struct setting *setting)
{
	struct sched_param param = { rt_priority(setting) };
	bool realtime = policy_is_realtime(setting->policy);

	worker->deferring = false;
	if (setting->policy == SCHED_DEADLINE)
		return set_reservation(&workload->plan->reservations.items[setting->reservation]);
	if (!realtime && setpriority(PRIO_PROCESS, 0, setting->level))
		return errno;
	worker->report->capped |= param.sched_priority && param.sched_priority < setting->level;
	return realtime && !param.sched_priority ? EPERM :
	       sched_setscheduler(0, setting->policy, &param) ? errno : 0;
}

static const cpu_set_t *cpu_set(const struct setting *setting)
{
	return (const cpu_set_t *)&workload->plan->cpu_sets.items[setting->cpus];
}

static void check_part(struct worker *worker, const struct setting *setting, int part, int error)
{
	if (error && setting->demanded & BIT(part))
		fail(worker, part, error);
	if (error)
		worker->report->refused[part] = error;
}

static bool same_priority(const struct setting *a, const struct setting *b)
{
	return a->policy == b->policy && a->level == b->level && a->policy != SCHED_DEADLINE;
}

/* The priority comes first, since it decides how long the rest will take. */
static void apply(struct worker *worker, const struct setting *setting)
{
	const struct setting *old = &worker->setting;

	if (!same_priority(old, setting) || setting->demanded & ~old->demanded & BIT(PART_PRIORITY))
		check_part(worker, setting, PART_PRIORITY, set_priority(worker, setting));
	if ((old->cpus != setting->cpus || old->policy == SCHED_DEADLINE) &&
	    setting->policy != SCHED_DEADLINE &&
	    sched_setaffinity(0, sizeof(struct cpulist), cpu_set(setting)))
		check_part(worker, setting, PART_CPUS, errno);
	if (old->group != setting->group && workload->cgroups->paths.nr)
		check_part(worker, setting, PART_GROUP,
			   cgroups_move(workload->cgroups, setting->group));
	worker->setting = *setting;
}

static int open_schedstat(void)
{
	return open("/proc/thread-self/schedstat", O_RDONLY);
}

/* The file has the time run, the time waited, and the number of turns on a CPU. */
static bool read_schedstat(int fd, u64 *wait_ns, u64 *turns)
{
	char text[80], *rest;
	ssize_t size = pread(fd, text, sizeof(text) - 1, 0);

	if (size <= 0)
		return false;
	text[size] = '\0';
	strtoull(text, &rest, 10);
	*wait_ns = strtoull(rest, &rest, 10);
	*turns = strtoull(rest, NULL, 10);
	return true;
}

/* After a gap, the growth of the total is one wait. */
static void sample_wait(struct worker *worker)
{
	struct thread_report *report = worker->report;
	u64 wait_ns, turns;

	if (!read_schedstat(worker->schedstat_fd, &wait_ns, &turns) || turns == worker->turns)
		return;
	if (report->nr_waits++ < report->max_waits)
		report->waits_ns[report->nr_waits - 1] = wait_ns - worker->wait_ns;
	worker->wait_ns = wait_ns;
	worker->turns = turns;
}

static void read_counters(struct worker *worker, u64 *cpu_ns, u64 *wait_ns, u64 *switches)
{
	int fd = worker->schedstat_fd < 0 ? open_schedstat() : worker->schedstat_fd;
	struct rusage usage;

	worker->report->has_wait = read_schedstat(fd, wait_ns, &worker->turns);
	if (fd >= 0 && fd != worker->schedstat_fd)
		close(fd);
	getrusage(RUSAGE_THREAD, &usage);
	*switches = usage.ru_nvcsw + usage.ru_nivcsw;
	*cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

/*
 * Reading the CPU clock makes the scheduler check the thread's slice and quota, which it would
 * otherwise leave to the next tick: a loop on that clock is preempted quite unlike real work. So it
 * is read only after a gap, when the scheduler has just made that check. Between gaps, it keeps
 * pace with the monotonic clock. A thread that was preempted in that way reads it all the time.
 *
 * The target is the thread's total, so the cost of each step comes out of the burst that follows.
 */
static void work_until(struct worker *worker, u64 work_ns)
{
	while ((s64)(worker->work_ns - work_ns) < worker->extra_ns &&
	       worker->as_of_ns < worker->stop_ns) {
		u64 now_ns = spin();

		if (now_ns - worker->as_of_ns < gap_ns) {
			if (worker->thread->polls)
				clock_ns(CLOCK_THREAD_CPUTIME_ID);
			worker->work_ns += now_ns - worker->as_of_ns;
			worker->as_of_ns = now_ns;
			continue;
		}
		if (worker->schedstat_fd >= 0)
			sample_wait(worker);
		worker->work_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - worker->base_cpu_ns;
		worker->as_of_ns = clock_ns(CLOCK_MONOTONIC);
	}
}

static void *run_thread(void *argument);

/* The child must not queue under its parent's settings, if it did not in the trace. */
static int create_as_recorded(struct worker *child, const struct setting *parent)
{
	const struct setting *first = &child->thread->first;
	pthread_attr_t attributes;
	pthread_t id;
	int error;

	thread_attributes(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	if (parent && rt_priority(first) != rt_priority(parent)) {
		struct sched_param param = { rt_priority(first) };

		pthread_attr_setinheritsched(&attributes, PTHREAD_EXPLICIT_SCHED);
		pthread_attr_setschedpolicy(&attributes, rt_priority(first) ? first->policy :
									      SCHED_OTHER);
		pthread_attr_setschedparam(&attributes, &param);
	}
	if (parent && first->cpus != parent->cpus)
		pthread_attr_setaffinity_np(&attributes, sizeof(struct cpulist), cpu_set(first));
	error = pthread_create(&id, &attributes, run_thread, child);
	pthread_attr_destroy(&attributes);
	return error;
}

/* Where the settings are refused, the child tries them again and reports that. */
static void spawn(struct worker *child, const struct setting *parent)
{
	static const struct setting unset = { .cpus = U32_MAX, .policy = POLICY_UNKNOWN };
	int error;

	child->setting = parent ? *parent : unset;
	error = create_as_recorded(child, parent);
	if (error == EPERM || error == EINVAL)
		error = create_as_recorded(child, NULL);
	if (error)
		fail(child, FAILED_THREAD, error);
}

/* Small errors would add up over sleeps that each start from the present: those are taken out. */
static u64 end_of_sleep(const struct step *step)
{
	u64 recorded_ns = workload->start_ns + step->time_ns, leeway_ns, end_ns;

	if (step->type == STEP_SLEEP_UNTIL)
		return recorded_ns;
	leeway_ns = step->leeway_us * NSEC_PER_USEC;
	end_ns = clock_ns(CLOCK_MONOTONIC) + lead_ns[step->type] + step->length_ns;
	return end_ns + leeway_ns > recorded_ns && end_ns < recorded_ns + leeway_ns ? recorded_ns :
										     end_ns;
}

/* The one effect of SCHED_BATCH is that the thread's wakeup preempts nobody. */
static void defer(struct worker *worker, bool defers)
{
	if (worker->deferring != defers && worker->setting.policy == SCHED_OTHER &&
	    !sched_setscheduler(0, defers ? SCHED_BATCH : SCHED_OTHER, &(struct sched_param){}))
		worker->deferring = defers;
}

static void take_step(struct worker *worker, const struct step *step)
{
	switch (step->type) {
	case STEP_SPAWN:
		spawn(&workers[step->thread], &worker->setting);
		break;
	case STEP_WAKE:
		if (link_wake(step->link, worker->lap) && step->keeps_turn)
			sched_yield();
		break;
	case STEP_AWAIT:
		if (worker->lap)
			link_await_again(step->link, worker->lap, worker->stop_ns);
		else
			link_await(step->link,
				   step->lends ? load(&workload->reports[step->thread].tid) : 0);
		break;
	case STEP_SLEEP_UNTIL:
	case STEP_SLEEP_FOR:
		sleep_until(min(end_of_sleep(step) - workload->overhead->late_ns, worker->stop_ns));
		break;
	case STEP_YIELD:
		sched_yield();
		break;
	case STEP_SET:
		apply(worker, &step->setting);
		break;
	case STEP_LOCK:
		pthread_mutex_lock(&locks[step->lock]);
		break;
	case STEP_UNLOCK:
		pthread_mutex_unlock(&locks[step->lock]);
		break;
	}
}

/*
 * Before a timer: does a job in each earlier period that it is now in time for. If it is then too
 * late for the timer, the job that follows is skipped.
 */
static void fill_periods(struct worker *worker, const struct step *timer)
{
	u64 due_ns = workload->start_ns + timer->time_ns, period_ns = worker->thread->period_ns;
	u64 now_ns;

	while ((now_ns = clock_ns(CLOCK_MONOTONIC)) + period_ns < due_ns) {
		sleep_until(due_ns - (due_ns - now_ns) / period_ns * period_ns);
		worker->extra_ns += worker->thread->job_ns;
		work_until(worker, timer->at.work_ns);
	}
	if (now_ns > due_ns)
		worker->extra_ns -= worker->thread->job_ns;
}

/*
 * A burst that is no longer than the steps around it is skipped, and the next one is longer: even
 * reading the clock would stretch it, and with it the wait of a thread that has just been woken.
 *
 * Returns the first step that it did not take, which is @end unless its loop's time is up.
 */
static size_t take_steps(struct worker *worker, size_t first, size_t end)
{
	u64 brief_ns = workload->overhead->wake_ns + workload->overhead->sleep_ns, last_ns = 0;
	bool skipped = true, held = false;

	for (size_t i = first; i < end; i++) {
		const struct step *step = &worker->thread->steps.items[i];
		u64 work_ns = step->at.work_ns;

		if (worker->lap && !step->repeats)
			continue;
		if (step_sleeps(step) || step->type == STEP_SPAWN || step->type == STEP_LOCK)
			defer(worker, step->keeps_turn);
		skipped = !skipped && !step_uses_lock(step) && work_ns - last_ns <= brief_ns;
		if (!skipped)
			work_until(worker, sub_floor(work_ns, lead_ns[step->type]));
		if (worker->stop_ns != U64_MAX && !held &&
		    clock_ns(CLOCK_MONOTONIC) >= worker->stop_ns)
			return i;
		/* A longer sleep was the program's own choice. */
		if (worker->thread->loop.kind == WORK_PERIODS && step->timer &&
		    step->type == STEP_SLEEP_UNTIL && step->length_ns <= worker->thread->period_ns)
			fill_periods(worker, step);
		take_step(worker, step);
		held ^= step_uses_lock(step);
		last_ns = work_ns;
	}
	return end;
}

/* After its last timer: a job in each period that has come before it stopped in the trace. */
static void fill_last_periods(struct worker *worker)
{
	const struct plan_thread *thread = worker->thread;
	u64 end_ns = workload->start_ns + thread->end_ns, period_ns = thread->period_ns, due_ns = 0;

	array_for_each(step, &thread->steps)
		due_ns = step->timer ? workload->start_ns + step->time_ns : due_ns;
	while (due_ns) {
		u64 missed = sub_floor(clock_ns(CLOCK_MONOTONIC), due_ns) / period_ns;

		due_ns += (missed + 1) * period_ns;
		if (due_ns + thread->job_ns > end_ns)
			break;
		sleep_until(due_ns);
		worker->extra_ns += thread->job_ns;
		work_until(worker, thread->work_ns);
	}
}

/* Others may depend on the steps of the first lap, so those are taken even once the time is up. */
static void run_loop(struct worker *worker, const struct loop *loop)
{
	size_t next;

	worker->stop_ns = workload->start_ns + loop->stop_ns;
	for (;; worker->lap++) {
		next = take_steps(worker, loop->first, loop->end);
		work_until(worker, loop->to_work_ns);
		if (clock_ns(CLOCK_MONOTONIC) >= worker->stop_ns)
			break;
		worker->extra_ns += loop->to_work_ns - loop->from_work_ns;
	}
	for (; !worker->lap && next < loop->end; next++) {
		const struct step *step = &worker->thread->steps.items[next];

		if (step->type == STEP_WAKE || step->type == STEP_SPAWN || step->type == STEP_SET)
			take_step(worker, step);
	}
	worker->extra_ns = worker->work_ns - loop->to_work_ns;
	worker->stop_ns = U64_MAX;
	worker->lap = 0;
}

static void wait_for_start(struct worker *worker)
{
	if (!__atomic_sub_fetch(&workload->nr_unready, 1, __ATOMIC_ACQ_REL))
		notify_supervisor(1);
	while (!load(&workload->started))
		futex(&workload->started, FUTEX_WAIT, 0);
	if (workload->counts)
		read_counters(worker, &worker->base_cpu_ns, &worker->base_wait_ns,
			      &worker->base_switches);
	else
		worker->base_cpu_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	worker->wait_ns = worker->base_wait_ns;
}

static void finish(struct worker *worker)
{
	struct thread_report *report = worker->report;

	if (workload->counts) {
		if (worker->schedstat_fd >= 0)
			sample_wait(worker);
		read_counters(worker, &report->run_ns, &report->wait_ns, &report->switches);
		report->run_ns -= worker->base_cpu_ns;
		report->wait_ns -= worker->base_wait_ns;
		/* Its last switch is still to come, but a sleep before the start was counted. */
		report->switches += worker->thread->spawned - worker->base_switches;
		if (worker->schedstat_fd >= 0)
			close(worker->schedstat_fd);
	}
	report->finish_ns = clock_ns(CLOCK_MONOTONIC);
	store(&report->tid, 0);
	if (!__atomic_sub_fetch(&workload->nr_unfinished, 1, __ATOMIC_ACQ_REL))
		notify_supervisor(NOTIFY_DELAY_NS);
}

static void *run_thread(void *argument)
{
	struct worker *worker = argument;
	const struct plan_thread *thread = worker->thread;
	struct thread_report *report = worker->report;
	u64 end_ns = thread->exits ? workload->overhead->exit_ns : lead_ns[STEP_AWAIT];

	report->birth = __atomic_fetch_add(&workload->nr_born, 1, __ATOMIC_RELAXED);
	report->first_tid = gettid();
	store(&report->tid, report->first_tid);
	if (thread->task->named)
		prctl(PR_SET_NAME, thread->task->name);
	apply(worker, &thread->first);
	/* A thread that was created by a real-time one has no slack of its own to inherit. */
	prctl(PR_SET_TIMERSLACK, 1);
	worker->schedstat_fd = report->max_waits ? open_schedstat() : -1;
	if (!thread->spawned)
		wait_for_start(worker);

	worker->stop_ns = U64_MAX;
	take_steps(worker, 0, thread->loop.first);
	if (thread->loop.kind == WORK_BUSY || thread->loop.kind == WORK_LOOP)
		run_loop(worker, &thread->loop);
	take_steps(worker, thread->loop.end, thread->steps.nr);
	/* The counters are read before the end, and so cannot allow for it. */
	work_until(worker, thread->work_ns - (workload->counts ? 0 : min(end_ns, thread->work_ns)));
	if (thread->loop.kind == WORK_PERIODS)
		fill_last_periods(worker);
	finish(worker);
	if (!thread->exits)
		park();
	return NULL;
}

/* A new thread is woken at the end of its creation, and the other events come about halfway. */
static void allow_for(const struct overhead *overhead)
{
	gap_ns = max(MIN_GAP_NS + overhead->spin_ns, 4 * overhead->spin_ns);
	lead_ns[STEP_SPAWN] = overhead->spawn_ns;
	lead_ns[STEP_WAKE] = overhead->wake_ns / 2;
	lead_ns[STEP_AWAIT] = overhead->sleep_ns / 2;
	lead_ns[STEP_SLEEP_UNTIL] = overhead->sleep_ns / 2;
	lead_ns[STEP_SLEEP_FOR] = overhead->sleep_ns / 2;
}

static void note_priority(const struct setting *setting)
{
	if (policy_is_realtime(setting->policy))
		rt_priorities[setting->level] = 1;
}

/* Those that are too high move down, and push others before them, so that their order holds. */
static void fit_priorities(const struct plan *plan)
{
	int highest = workload->max_rt_priority;

	array_for_each(thread, &plan->threads) {
		note_priority(&thread->first);
		array_for_each(step, &thread->steps) {
			if (step->type == STEP_SET)
				note_priority(&step->setting);
		}
	}
	for (int level = PRIO_FIRST_NORMAL - 1; level; level--) {
		if (!rt_priorities[level])
			continue;
		rt_priorities[level] = min(level, highest);
		highest = rt_priorities[level] - (rt_priorities[level] > 1);
	}
}

void workload_run(struct workload *shared)
{
	const struct plan *plan = shared->plan;
	int error;

	workload = shared;
	allow_for(workload->overhead);
	fit_priorities(plan);
	workers = xcalloc(plan->threads.nr, sizeof(*workers));
	locks = xcalloc(plan->nr_locks + 1, sizeof(*locks));
	links_init(plan->nr_links, plan->grows);
	for (u32 i = 0; i < plan->nr_locks; i++)
		pthread_mutex_init(&locks[i], NULL);
	for (size_t i = 0; i < plan->threads.nr; i++) {
		workers[i].thread = &plan->threads.items[i];
		workers[i].report = &workload->reports[i];
		store(&workers[i].report->tid, 0);
	}

	error = workload->cgroups->paths.nr ? cgroups_enter(workload->cgroups) : 0;
	if (error)
		fail(workers, FAILED_GROUP, error);
	for (size_t i = 0; i < plan->threads.nr; i++) {
		if (!plan->threads.items[i].spawned)
			spawn(&workers[i], NULL);
	}
	park();
}
