// SPDX-License-Identifier: GPL-2.0-only
#include <linux/capability.h>
#include <linux/mutex.h>
#include <linux/suspend.h>

#include "control.h"
#include "cost.h"
#include "hotplug.h"
#include "probes.h"
#include "readers.h"
#include "sleeps.h"
#include "trigger.h"

BLOCKING_NOTIFIER_HEAD(sm_config_notifier);

/* Guards these, and the clock's epoch. */
static DEFINE_MUTEX(control_lock);
static struct sm_config settings;
static bool force_monotonic, suspended, running;

/* The rings show every task on the machine, so privilege in a user namespace is not enough. */
bool sm_permitted(void)
{
	return capable(CAP_SYS_ADMIN);
}

static int start(void)
{
	unsigned int id;
	int err;

	sm_clock_new_epoch(force_monotonic);
	sm_tasks_clear(&sm_tasks);
	for_each_possible_cpu(id)
		sm_cost_restart(per_cpu_ptr(sm_cpus, id));
	err = sm_probes_attach();
	if (err)
		return err;
	sm_cpus_set_recording(true);
	sm_trigger_start();
	return 0;
}

static void stop(void)
{
	unsigned int id;

	sm_trigger_stop();
	sm_cpus_set_recording(false);
	sm_probes_detach();
	sm_for_each_ring(id)
		irq_work_sync(&per_cpu_ptr(sm_cpus, id)->wake_readers);
}

static int set_running(bool run)
{
	int err = 0;

	if (run && !running)
		err = start();
	else if (!run && running)
		stop();
	running = run && !err;
	return err;
}

/* After a suspend or a change of clock. There is no caller to return an error to. */
static void restart(void)
{
	int err = set_running(settings.enable && !suspended);

	if (err) {
		pr_err("schedmon: cannot attach the probes again (%pe): now disabled\n",
		       ERR_PTR(err));
		settings.enable = false;
	}
}

/* The counter can start again from zero after a suspend, so that needs a new epoch. */
static int power_changed(struct notifier_block *block, unsigned long event, void *unused)
{
	mutex_lock(&control_lock);
	suspended = event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
		    event == PM_RESTORE_PREPARE;
	restart();
	mutex_unlock(&control_lock);
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = { .notifier_call = power_changed };

/* The kernel tells no module when it finds the counter unstable, so each reading looks. */
void sm_control_read_clock(struct schedmon_clock *now)
{
	mutex_lock(&control_lock);
	if (running && sm_clock_untrusted()) {
		set_running(false);
		restart();
	}
	sm_clock_read(now);
	mutex_unlock(&control_lock);
}

void sm_control_get(struct sm_config *config)
{
	mutex_lock(&control_lock);
	*config = settings;
	mutex_unlock(&control_lock);
}

/* A reader has come or gone, or has asked for a sleep_min_us of its own. */
void sm_control_readers_changed(void)
{
	mutex_lock(&control_lock);
	sm_sleeps_set_min(sm_readers_sleep_min(settings.sleep_min_us));
	mutex_unlock(&control_lock);
}

/* The caller has checked the ranges. After an error, nothing has changed. */
int sm_control_change(const struct sm_config *change)
{
	struct sm_config next;
	int err;

	mutex_lock(&control_lock);
	next = settings;
	if (change->enable != SM_UNCHANGED)
		next.enable = change->enable;
	if (change->cost_sample != SM_UNCHANGED)
		next.cost_sample = change->cost_sample;
	if (change->budget_ppm != SM_UNCHANGED)
		next.budget_ppm = change->budget_ppm;
	if (change->sleep_min_us != SM_UNCHANGED)
		next.sleep_min_us = change->sleep_min_us;
	sm_sleeps_set_min(sm_readers_sleep_min(next.sleep_min_us));
	err = set_running(next.enable && !suspended);
	if (!err) {
		settings = next;
		sm_cost_configure(settings.cost_sample, settings.budget_ppm);
	} else {
		sm_sleeps_set_min(sm_readers_sleep_min(settings.sleep_min_us));
	}
	mutex_unlock(&control_lock);

	if (!err)
		blocking_notifier_call_chain(&sm_config_notifier, 0, NULL);
	return err;
}

int sm_control_init(const struct sm_config *config, bool monotonic)
{
	int err;

	force_monotonic = monotonic;
	err = register_pm_notifier(&power_notifier);
	if (err)
		return err;
	err = sm_control_change(config);
	if (err)
		sm_control_exit();
	return err;
}

void sm_control_exit(void)
{
	unregister_pm_notifier(&power_notifier);
	mutex_lock(&control_lock);
	set_running(false);
	mutex_unlock(&control_lock);
}
