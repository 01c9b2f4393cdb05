// SPDX-License-Identifier: GPL-2.0-only
/*
 * Takes known amounts of time from the tasks of a test guest. Write nanoseconds to a file of
 * /sys/module/burn/parameters:
 *
 *	irqs_off, preempt_off	LENGTH		the writer spins for so long, in burn_irqs_off()...
 *	locked			LENGTH		or under a spinlock that keeps interrupts off
 *	hardirq, softirq, steal	LENGTH PERIOD	so long in each period, on the writer's CPU; 0 stops
 *
 * The hardirq is the handler "burn-device", and the softirq is NET_RX. For steal, the time is added
 * to the kernel's count of it, as a host's report would be. burnt_ns is the total of these three.
 *
 * To measure a tracer, write a COUNT to vectors, handlers or softirqs. That many empty interrupts
 * of the kind are made, one after another, and burnt_ns is set to the time that they took.
 */
#include <linux/etherdevice.h>
#include <linux/hrtimer.h>
#include <linux/interrupt.h>
#include <linux/irq.h>
#include <linux/irq_work.h>
#include <linux/kernel_stat.h>
#include <linux/module.h>

#include "features.h"

#define MAX_LENGTH_NS	(100 * NSEC_PER_MSEC)

static struct hrtimer timer;
static void (*each_period)(void);
static u64 length_ns, period_ns;
static struct net_device *device;
static struct napi_struct napi;
static int irq;

static unsigned long burnt_ns;
module_param(burnt_ns, ulong, 0644);

/* A row of no-ops costs an emulator far less than reading the clock does. */
static noinline u64 spin(u64 ns)
{
	u64 start = ktime_get_ns(), spent;

	while ((spent = ktime_get_ns() - start) < ns)
		asm volatile(".rept 500\nnop\n.endr");
	return spent;
}

/* The no-ops keep an interrupt that was held off from landing in the caller. */
static noinline void burn_irqs_off(u64 ns)
{
	local_irq_disable();
	spin(ns);
	local_irq_enable();
	asm volatile("nop\nnop");
}

static noinline void burn_locked(u64 ns)
{
	static DEFINE_RAW_SPINLOCK(lock);
	unsigned long flags;

	raw_spin_lock_irqsave(&lock, flags);
	spin(ns);
	raw_spin_unlock_irqrestore(&lock, flags);
	asm volatile("nop\nnop");
}

static noinline void burn_preempt_off(u64 ns)
{
	preempt_disable();
	spin(ns);
	preempt_enable();
}

static irqreturn_t handle(int number, void *unused)
{
	burnt_ns += spin(length_ns);
	return IRQ_HANDLED;
}

static int receive(struct napi_struct *unused, int budget)
{
	burnt_ns += spin(length_ns);
	napi_complete(&napi);
	return 0;
}

static void burn_hardirq(void)
{
	generic_handle_irq(irq);
}

static void burn_softirq(void)
{
	napi_schedule(&napi);
}

static void burn_steal(void)
{
	kcpustat_this_cpu->cpustat[CPUTIME_STEAL] += length_ns;
	burnt_ns += length_ns;
}

static enum hrtimer_restart tick(struct hrtimer *unused)
{
	each_period();
	hrtimer_forward_now(&timer, period_ns);
	return HRTIMER_RESTART;
}

static int set_once(const char *text, const struct kernel_param *param)
{
	void (*burn)(u64 ns) = param->arg;
	u64 ns;

	if (kstrtou64(text, 10, &ns) || ns > MAX_LENGTH_NS)
		return -EINVAL;
	/* Otherwise the writer, if it is preempted in here, keeps all others from the files. */
	kernel_param_unlock(THIS_MODULE);
	burn(ns);
	kernel_param_lock(THIS_MODULE);
	return 0;
}

static int set_periodic(const char *text, const struct kernel_param *param)
{
	u64 length, period = 0;

	if (!device || sscanf(text, "%llu %llu", &length, &period) < 1 || length > MAX_LENGTH_NS ||
	    (length && period < length + 10 * NSEC_PER_USEC))
		return -EINVAL;
	hrtimer_cancel(&timer);
	each_period = param->arg;
	length_ns = length;
	period_ns = period;
	if (length)
		hrtimer_start(&timer, period, HRTIMER_MODE_REL_PINNED_HARD);
	return 0;
}

static void do_nothing(struct irq_work *unused)
{
}

static void make_vector(void)
{
	static struct irq_work work = IRQ_WORK_INIT_HARD(do_nothing);

	irq_work_queue(&work);
	while (irq_work_is_busy(&work))
		cpu_relax();
}

static void make_handler(void)
{
	generic_handle_irq_safe(irq);
}

static void empty_tasklet(struct tasklet_struct *unused)
{
}

static DECLARE_TASKLET(tasklet, empty_tasklet);

/* Linux 6.1 leaves any other kind to ksoftirqd, whenever that is waiting to run. */
static void make_softirq(void)
{
	local_bh_disable();
	tasklet_schedule(&tasklet);
	local_bh_enable();
}

static int set_repeated(const char *text, const struct kernel_param *param)
{
	void (*make)(void) = param->arg;
	u64 start;
	u16 count;

	if (!device || length_ns || kstrtou16(text, 10, &count))
		return -EINVAL;
	start = ktime_get_ns();
	while (count--)
		make();
	burnt_ns = ktime_get_ns() - start;
	return 0;
}

static const struct kernel_param_ops once = { .set = set_once }, periodic = { .set = set_periodic };
static const struct kernel_param_ops repeated = { .set = set_repeated };

module_param_cb(irqs_off, &once, burn_irqs_off, 0200);
module_param_cb(locked, &once, burn_locked, 0200);
module_param_cb(preempt_off, &once, burn_preempt_off, 0200);
module_param_cb(hardirq, &periodic, burn_hardirq, 0200);
module_param_cb(softirq, &periodic, burn_softirq, 0200);
module_param_cb(steal, &periodic, burn_steal, 0200);
module_param_cb(vectors, &repeated, make_vector, 0200);
module_param_cb(handlers, &repeated, make_handler, 0200);
module_param_cb(softirqs, &repeated, make_softirq, 0200);

static int __init burn_init(void)
{
	int err;

#ifdef HAVE_HRTIMER_SETUP
	hrtimer_setup(&timer, tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
#else
	hrtimer_init(&timer, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	timer.function = tick;
#endif
	/* A descriptor that had an owner would keep it loaded. */
	irq = __irq_alloc_descs(-1, 1, 1, NUMA_NO_NODE, NULL, NULL);
	if (irq < 0)
		return irq;
	irq_set_chip_and_handler(irq, &dummy_irq_chip, handle_simple_irq);
	irq_clear_status_flags(irq, IRQ_NOREQUEST);
	err = request_irq(irq, handle, IRQF_NO_THREAD, "burn-device", NULL);
	if (err)
		goto no_handler;
	device = alloc_etherdev(0);
	if (device) {
		netif_napi_add(device, &napi, receive);
		napi_enable(&napi);
		return 0;
	}
	err = -ENOMEM;
	free_irq(irq, NULL);
no_handler:
	irq_free_desc(irq);
	return err;
}

static void __exit burn_exit(void)
{
	tasklet_kill(&tasklet);
	hrtimer_cancel(&timer);
	napi_disable(&napi);
	free_netdev(device);
	free_irq(irq, NULL);
	irq_free_desc(irq);
}

module_init(burn_init);
module_exit(burn_exit);
MODULE_DESCRIPTION("Takes known amounts of time, for schedmon's tests");
MODULE_LICENSE("GPL");
