// SPDX-License-Identifier: GPL-2.0-only
/* Each kind of record, from a task that is made to do just that. */
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

#include "lib/harness.h"
#include "base/clock.h"

#define left_in(watch, pid, how) \
	count_events(watch, e->type == EVENT_SWITCH && e->current == (u32)(pid) && \
		     e->state == (how))
#define is_about(pid, kind)	(e->type == (kind) && e->tid == (u32)(pid))

static struct watch watch;

/* The kernel's own counts of a process that has been waited for. */
static struct rusage join_with_usage(pid_t pid)
{
	struct rusage usage;
	int status;

	must(wait4(pid, &status, 0, &usage) == pid && !status, "the child");
	return usage;
}

static void sleep_forever(void)
{
	for (;;)
		pause();
}

static void nap_twenty_times(void)
{
	for (int i = 0; i < 20; i++)
		sleep_ms(2);
}

TEST(sleeps_are_those_that_the_kernel_counts_and_a_life_has_one_start_and_end)
{
	struct rusage usage;
	int voluntary;
	pid_t pid;

	watch_begin(&watch);
	pid = spawn(nap_twenty_times);
	usage = join_with_usage(pid);
	sleep_ms(200);
	watch_end(&watch);

	/* The kernel's count may or may not have the last switch yet. */
	voluntary = left_in(&watch, pid, STATE_SLEEPING) + left_in(&watch, pid, STATE_BLOCKED);
	EXPECT_GE(left_in(&watch, pid, STATE_SLEEPING), 10);
	EXPECT_TRUE(usage.ru_nvcsw == voluntary || usage.ru_nvcsw == voluntary + 1);
	EXPECT_EQ(1, count_events(&watch, is_about(pid, EVENT_FORK) &&
				  e->current == (u32)getpid() &&
				  e->identity->parent_pid == (u32)getpid()));
	EXPECT_EQ(1, count_events(&watch, is_about(pid, EVENT_WAKEUP_NEW)));
	EXPECT_EQ(1, count_events(&watch, is_about(pid, EVENT_EXIT)));
	EXPECT_EQ(1, left_in(&watch, pid, STATE_DEAD));
}

static void yield_hundred_times(void)
{
	for (int i = 0; i < 100; i++)
		sched_yield();
}

static void spin(void)
{
	burn_ms(100);
}

TEST(a_yield_is_told_from_a_preemption)
{
	pid_t yielders[2], spinners[2];

	watch_begin(&watch);
	pin_to(0);
	set_policy(0, SCHED_FIFO, 10);
	for (int i = 0; i < 2; i++)
		yielders[i] = spawn(yield_hundred_times);
	for (int i = 0; i < 2; i++)
		join(yielders[i]);
	set_policy(0, SCHED_OTHER, 0);
	for (int i = 0; i < 2; i++)
		spinners[i] = spawn(spin);
	for (int i = 0; i < 2; i++)
		join(spinners[i]);
	watch_end(&watch);

	for (int i = 0; i < 2; i++) {
		/* A task that is preempted on its way out of the call adds one. */
		EXPECT_GE(left_in(&watch, yielders[i], STATE_YIELDED), 98);
		EXPECT_LE(left_in(&watch, yielders[i], STATE_YIELDED), 110);
		EXPECT_EQ(0, left_in(&watch, spinners[i], STATE_YIELDED));
		EXPECT_GE(left_in(&watch, spinners[i], STATE_RUNNABLE) +
			  left_in(&watch, spinners[i], STATE_PREEMPTED), 1);
	}
}

static void stop_self(void)
{
	raise(SIGSTOP);
}

static void stop_for_tracer(void)
{
	ptrace(PTRACE_TRACEME, 0, NULL, NULL);
	raise(SIGSTOP);
}

static int sleep_long(void *unused)
{
	return sleep(1);
}

/* The parent of a vfork waits uninterruptibly. */
static void block(void)
{
	static char stack[64 << 10] __attribute__((__aligned__(16)));

	clone(sleep_long, stack + sizeof(stack), CLONE_VFORK | SIGCHLD, NULL);
}

TEST(each_way_of_stopping_has_its_state)
{
	static const struct {
		void (*function)(void);
		char letter;
		enum task_state state;
	} ways[] = {
		{ stop_self, 'T', STATE_STOPPED },
		{ stop_for_tracer, 't', STATE_TRACED },
		{ block, 'D', STATE_BLOCKED },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
		pid_t pid;

		watch_begin(&watch);
		pid = spawn(ways[i].function);
		await_state(pid, ways[i].letter);
		watch_end(&watch);
		kill(pid, SIGKILL);
		EXPECT_GE(left_in(&watch, pid, ways[i].state), 1)
			TH_LOG("state %c", ways[i].letter);
	}
}

static int token[2];

static void read_tokens(void)
{
	char byte;

	while (read(token[0], &byte, 1) == 1 && byte)
		;
}

/* Makes the reader run, and waits for it to sleep again. */
static void poke(pid_t pid)
{
	must(write(token[1], "x", 1) == 1, "poke");
	sleep_ms(5);
	await_state(pid, 'S');
}

static pid_t start_reader(void)
{
	pid_t pid;

	must(!pipe(token), "pipe");
	pid = spawn(read_tokens);
	await_state(pid, 'S');
	return pid;
}

TEST(a_wakeup_names_its_waker_only_in_task_context)
{
	pid_t reader = start_reader(), napper;
	int nr_wakeups;

	watch_begin(&watch);
	poke(reader);
	napper = spawn(nap_twenty_times);
	join(napper);
	watch_end(&watch);
	kill(reader, SIGKILL);

	/* Under PREEMPT_RT it may sleep again, on a lock that its waker still holds. */
	nr_wakeups = count_events(&watch, is_about(reader, EVENT_WAKING));
	EXPECT_GE(nr_wakeups, 1);
	EXPECT_EQ(nr_wakeups, count_events(&watch, is_about(reader, EVENT_WAKING) &&
					   e->context == CONTEXT_TASK &&
					   e->current == (u32)getpid()));
	EXPECT_GE(count_events(&watch, is_about(napper, EVENT_WAKING) &&
			       e->context != CONTEXT_TASK), 10);
}

TEST(every_change_of_policy_priority_or_nice_is_recorded_once)
{
	static const struct {
		int policy, priority, nice, prio;
	} steps[] = {
		{ SCHED_OTHER, 0, 5, 125 }, { SCHED_BATCH, 0, 5, 125 }, { SCHED_IDLE, 0, 5, 125 },
		{ SCHED_FIFO, 30, 5, 69 }, { SCHED_RR, 30, 5, 69 }, { SCHED_RR, 31, 5, 68 },
		{ SCHED_RR, 31, -3, 68 }, { SCHED_OTHER, 0, -3, 117 },
	};
	pid_t pid = start_reader();

	need_module();
	poke(pid);
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++) {
		watch_begin(&watch);
		set_policy(pid, steps[i].policy, steps[i].priority);
		ASSERT_EQ(0, setpriority(PRIO_PROCESS, pid, steps[i].nice));
		poke(pid);
		poke(pid);
		watch_end(&watch);

		EXPECT_EQ(1, count_events(&watch, is_about(pid, EVENT_PRIORITY)));
		EXPECT_EQ(1, count_events(&watch, is_about(pid, EVENT_PRIORITY) &&
					  e->policy == steps[i].policy &&
					  e->prio == steps[i].prio &&
					  e->priority->nice == steps[i].nice &&
					  e->priority->rt_priority == steps[i].priority))
			TH_LOG("step %zu", i);
		EXPECT_GE(count_events(&watch, is_about(pid, EVENT_SWITCH) &&
				       e->policy == steps[i].policy &&
				       e->prio == steps[i].prio), 2);
	}
	kill(pid, SIGKILL);
}

TEST(a_deadline_task_has_priority_minus_one)
{
	struct {
		u32 size, policy;
		u64 flags;
		u32 nice, priority;
		u64 runtime_ns, deadline_ns, period_ns;
	} attr = { sizeof(attr), SCHED_DEADLINE, .runtime_ns = 300 * NSEC_PER_MSEC,
		   .deadline_ns = NSEC_PER_SEC, .period_ns = NSEC_PER_SEC };
	pid_t pid = start_reader();

	watch_begin(&watch);
	ASSERT_EQ(0, syscall(SYS_sched_setattr, pid, &attr, 0));
	poke(pid);
	watch_end(&watch);
	set_policy(pid, SCHED_OTHER, 0);
	kill(pid, SIGKILL);
	EXPECT_GE(count_events(&watch, is_about(pid, EVENT_SWITCH) && e->policy == SCHED_DEADLINE &&
			       e->prio == -1), 1);
}

static pthread_mutex_t lock;
static pid_t thread_tid;
static sem_t started;

static void *take_lock(void *unused)
{
	thread_tid = gettid();
	set_policy(0, SCHED_FIFO, 40);
	sem_post(&started);
	pthread_mutex_lock(&lock);
	pthread_mutex_unlock(&lock);
	return NULL;
}

TEST(inheritance_names_its_donor_and_ends)
{
	pthread_mutexattr_t attr;
	pthread_t thread;
	u64 boost_ns = 0;

	pthread_mutexattr_init(&attr);
	pthread_mutexattr_setprotocol(&attr, PTHREAD_PRIO_INHERIT);
	pthread_mutex_init(&lock, &attr);
	sem_init(&started, 0, 0);
	watch_begin(&watch);
	pthread_mutex_lock(&lock);
	pthread_create(&thread, NULL, take_lock, NULL);
	sem_wait(&started);
	await_state(thread_tid, 'S');
	pthread_mutex_unlock(&lock);
	pthread_join(thread, NULL);
	watch_end(&watch);

	array_for_each(e, &watch.events)
		if (is_about(getpid(), EVENT_PRIORITY) && e->prio == 59 &&
		    e->priority->donor_tid == (u32)thread_tid && e->priority->normal_prio == 120)
			boost_ns = e->time_ns;
	ASSERT_NE(0, boost_ns);
	EXPECT_GE(count_events(&watch, is_about(getpid(), EVENT_PRIORITY) &&
			       e->time_ns > boost_ns &&
			       e->prio == 120 && e->priority->donor_tid == TID_UNKNOWN), 1);
}

TEST(a_move_to_the_last_cpu_is_a_migration_and_a_new_affinity)
{
	int last = sysconf(_SC_NPROCESSORS_ONLN) - 1;
	u32 self = getpid();

	ASSERT_GT(last, 0);
	pin_to(0);
	watch_begin(&watch);
	pin_to(last);
	sleep_ms(5);
	watch_end(&watch);

	EXPECT_EQ(1, count_events(&watch, is_about(self, EVENT_MIGRATE) && e->from_cpu == 0 &&
				  e->target_cpu == last));
	EXPECT_EQ(1, count_events(&watch, is_about(self, EVENT_AFFINITY) &&
				  e->affinity->words[last / 64] == 1ULL << last % 64));
}

static void *exec_true(void *unused)
{
	prctl(PR_SET_NAME, "odd \"name\"\n\xff");
	execl("/bin/true", "true", NULL);
	abort();
}

static void exec_from_thread(void)
{
	pthread_t thread;

	pthread_create(&thread, NULL, exec_true, NULL);
	sleep_forever();
}

TEST(a_thread_that_renames_itself_and_execs_takes_its_leaders_tid)
{
	u32 thread = 0;
	pid_t pid;

	watch_begin(&watch);
	pid = spawn(exec_from_thread);
	ASSERT_EQ(0, join(pid));
	sleep_ms(200);
	watch_end(&watch);

	array_for_each(e, &watch.events)
		if (e->type == EVENT_FORK && e->current == (u32)pid && e->identity->pid == (u32)pid)
			thread = e->tid;
	ASSERT_NE(0, thread);
	EXPECT_EQ(1, count_events(&watch, is_about(thread, EVENT_IDENTITY) &&
				  !strcmp(e->identity->name, "odd \"name\"\n\xff")));
	EXPECT_EQ(1, count_events(&watch, is_about(pid, EVENT_EXEC) &&
				  e->identity->old_tid == thread &&
				  !strcmp(e->identity->name, "true")));
}

TEST(a_cgroup_is_recorded_with_its_settings_and_so_is_who_joins_it)
{
	pid_t pid = spawn(sleep_forever);
	char *number = xasprintf("%d", pid);
	struct stat folder;

	write_file("/sys/fs/cgroup/cgroup.subtree_control", "+cpu");
	watch_begin(&watch);
	ASSERT_EQ(0, mkdir("/sys/fs/cgroup/records test", 0755));
	stat("/sys/fs/cgroup/records test", &folder);
	write_file("/sys/fs/cgroup/records test/cpu.max", "70000 90000");
	write_file("/sys/fs/cgroup/records test/cpu.weight", "250");
	write_file("/sys/fs/cgroup/records test/cgroup.procs", number);
	kill(pid, SIGKILL);
	join(pid);
	while (rmdir("/sys/fs/cgroup/records test") && errno == EBUSY)
		sleep_ms(5);
	watch_end(&watch);

	EXPECT_EQ(3, count_events(&watch, e->type == EVENT_CGROUP &&
				  e->cgroup->id == folder.st_ino &&
				  !strcmp(e->cgroup->path, "/records test")));
	EXPECT_EQ(2, count_events(&watch, e->type == EVENT_CGROUP && e->cgroup->path[0] &&
				  e->cgroup->quota_us == 70000 &&
				  e->cgroup->period_us == 90000 && e->cgroup->weight == 250));
	EXPECT_GE(count_events(&watch, is_about(pid, EVENT_IDENTITY) &&
			       e->identity->cgroup_id == folder.st_ino), 1);
}

/* The clock is read on both sides of each wakeup, which the record must fall between. */
static void expect_monotonic_times(struct __test_metadata *_metadata, const char *parameters)
{
	const u64 slack_ns = 200 * NSEC_PER_USEC;
	u64 before_ns[5], after_ns[5];
	struct utsname kernel;
	int nr_left;
	pid_t pid;

	uname(&kernel);
	load_module(parameters);
	pid = start_reader();
	watch_begin(&watch);
	for (size_t i = 0; i < ARRAY_SIZE(before_ns); i++) {
		before_ns[i] = clock_ns(CLOCK_MONOTONIC) - slack_ns;
		must(write(token[1], "x", 1) == 1, "poke");
		after_ns[i] = clock_ns(CLOCK_MONOTONIC) + slack_ns;
		sleep_ms(30);
		await_state(pid, 'S');
	}
	watch_end(&watch);
	kill(pid, SIGKILL);
	nr_left = count_events(&watch, is_about(pid, EVENT_WAKING) && e->current == (u32)getpid());
	for (size_t i = 0; i < ARRAY_SIZE(before_ns); i++) {
		int nr = count_events(&watch, is_about(pid, EVENT_WAKING) &&
				      e->current == (u32)getpid() &&
				      e->time_ns >= before_ns[i] && e->time_ns <= after_ns[i]);

		/* Under PREEMPT_RT it may sleep again, on a lock that its waker still holds. */
		EXPECT_TRUE(nr == 1 || (nr > 1 && strstr(kernel.version, "PREEMPT_RT")));
		nr_left -= nr;
	}
	EXPECT_EQ(0, nr_left);
}

TEST(times_are_on_the_monotonic_clock_whichever_clock_the_module_reads)
{
	expect_monotonic_times(_metadata, "monotonic=1");
	expect_monotonic_times(_metadata, "");
}

TEST_HARNESS_MAIN
