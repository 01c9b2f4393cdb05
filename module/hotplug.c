// SPDX-License-Identifier: GPL-2.0-only
#include <linux/cpu.h>

#include "emit.h"
#include "hotplug.h"

static enum cpuhp_state hotplug_state;
static bool all_recording;	/* under the hotplug lock */

/* Runs before the CPU does: probes fire there earlier than any online callback. */
static int prepare_cpu(unsigned int id)
{
	int err = sm_cpu_add_ring(id);

	if (!err)
		per_cpu_ptr(sm_cpus, id)->recording = all_recording;
	return err;
}

/* Runs elsewhere, once the CPU has stopped and so left its ring without a writer. */
static int cpu_dead(unsigned int id)
{
	struct sm_cpu *cpu = per_cpu_ptr(sm_cpus, id);
	unsigned long flags;

	local_irq_save(flags);
	if (cpu->recording)
		sm_emit_pause(cpu, SCHEDMON_PAUSE_OFFLINE, 0);
	cpu->recording = false;
	local_irq_restore(flags);
	return 0;
}

static void set_recording(void *unused)
{
	struct sm_cpu *cpu = this_cpu_ptr(sm_cpus);

	cpu->recording = all_recording;
	if (all_recording)
		sm_emit_resume(cpu);
	else
		sm_emit_pause(cpu, SCHEDMON_PAUSE_DISABLED, 0);
}

/* Called with all the probes registered, so that no trace has some events without the others. */
void sm_cpus_set_recording(bool recording)
{
	cpus_read_lock();
	all_recording = recording;
	on_each_cpu(set_recording, NULL, true);
	cpus_read_unlock();
}

int sm_hotplug_init(void)
{
	int state = cpuhp_setup_state(CPUHP_BP_PREPARE_DYN, "schedmon:prepare", prepare_cpu,
				      cpu_dead);

	if (state < 0)
		return state;
	hotplug_state = state;
	return 0;
}

void sm_hotplug_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
}
