// SPDX-License-Identifier: GPL-2.0-only
#include <sched.h>
#include <sys/resource.h>

#include "base/error.h"
#include "base/units.h"
#include "replay/primitives.h"
#include "replay/run.h"
#include "replay/starvation.h"

enum { CANARY_ASLEEP, CANARY_WOKEN, CANARY_ENDING };

bool kernel_throttles_realtime(u64 limit_ns)
{
	/* -1, which turns it off, reads as U64_MAX. */
	u64 runtime_us = read_limit("/proc/sys/kernel/sched_rt_runtime_us");
	u64 period_us = read_limit("/proc/sys/kernel/sched_rt_period_us");

	return runtime_us <= min(period_us - period_us / 100, limit_ns / NSEC_PER_USEC);
}

static void *run_canary(void *argument)
{
	u32 *state = &((struct canary *)argument)->state;

	/* If it is allowed, so that a crowd of ordinary threads is not taken for starvation. */
	setpriority(PRIO_PROCESS, 0, -20);
	while (__sync_val_compare_and_swap(state, CANARY_WOKEN, CANARY_ASLEEP) != CANARY_ENDING)
		futex(state, FUTEX_WAIT_PRIVATE, CANARY_ASLEEP);
	return NULL;
}

static int start_canary(struct canary *canary, u32 cpu)
{
	pthread_attr_t attributes;
	struct cpulist own = {};
	int error;

	canary->cpu = cpu;
	cpulist_add(&own, cpu);
	thread_attributes(&attributes);
	pthread_attr_setaffinity_np(&attributes, sizeof(own), (cpu_set_t *)&own);
	error = pthread_create(&canary->thread, &attributes, run_canary, canary);
	pthread_attr_destroy(&attributes);
	return error ? pr_err("cannot create a thread on CPU %u: %s", cpu, errno_text(error)) : 0;
}

int starvation_start(struct starvation_guard *guard, const struct cpulist *cpus, u64 limit_ns)
{
	guard->due_ns = clock_ns(CLOCK_MONOTONIC) + STARVATION_CHECK_NS;
	guard->limit_ns = limit_ns;
	guard->canaries = xcalloc(CPU_COUNT_S(sizeof(*cpus), (const cpu_set_t *)cpus),
				  sizeof(*guard->canaries));
	for (u32 cpu = 0; cpu < MAX_CPUS; cpu++) {
		if (!cpulist_has(cpus, cpu))
			continue;
		if (start_canary(&guard->canaries[guard->nr], cpu))
			return -1;
		guard->nr++;
	}
	return 0;
}

static u32 signal_canary(struct canary *canary, u32 state)
{
	u32 before = __atomic_exchange_n(&canary->state, state, __ATOMIC_ACQ_REL);

	futex(&canary->state, FUTEX_WAKE_PRIVATE, 1);
	return before;
}

/* It counts checks and not time, so that a replay that was suspended with Ctrl-Z can go on. */
int starvation_check(struct starvation_guard *guard)
{
	u64 now_ns = clock_ns(CLOCK_MONOTONIC);

	if (!guard->nr || now_ns < guard->due_ns)
		return 0;
	guard->due_ns = now_ns + STARVATION_CHECK_NS;
	for (struct canary *canary = guard->canaries; canary < guard->canaries + guard->nr;
	     canary++) {
		bool ran = signal_canary(canary, CANARY_WOKEN) == CANARY_ASLEEP;

		canary->nr_missed = ran ? 0 : canary->nr_missed + 1;
		/* It may have begun one interval before the first wakeup. One more is to spare. */
		if ((canary->nr_missed + 2) * STARVATION_CHECK_NS >= guard->limit_ns)
			return pr_err("stopped the replay: real-time threads shut ordinary tasks "
				      "out of CPU %u for nearly %s, which the kernel's real-time "
				      "throttling does not prevent here (raise --max-starvation)",
				      canary->cpu, round_text(guard->limit_ns));
	}
	return 0;
}

void starvation_stop(struct starvation_guard *guard)
{
	for (size_t i = 0; i < guard->nr; i++) {
		signal_canary(&guard->canaries[i], CANARY_ENDING);
		pthread_join(guard->canaries[i].thread, NULL);
	}
	free(guard->canaries);
}
