// SPDX-License-Identifier: GPL-2.0-only
/* /dev/schedmon, as uapi/ring.h describes it. debugfs cannot map anything under lockdown. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/pid.h>
#include <linux/uaccess.h>

#include "compat.h"
#include "control.h"
#include "cpu.h"
#include "interfaces.h"
#include "probes.h"
#include "readers.h"
#include "trigger.h"
#include "uapi/netlink.h"

static int device_open(struct inode *inode, struct file *file)
{
	struct sm_reader *reader;

	if (!sm_permitted())
		return -EPERM;
	reader = sm_reader_attach();
	if (IS_ERR(reader))
		return PTR_ERR(reader);
	file->private_data = reader;
	sm_control_readers_changed();
	return nonseekable_open(inode, file);
}

static int device_release(struct inode *inode, struct file *file)
{
	sm_reader_detach(file->private_data);
	sm_trigger_update();
	sm_control_readers_changed();
	return 0;
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct sm_cpu *cpu = sm_cpu_with_ring(vma->vm_pgoff);

	if (!cpu)
		return -ENXIO;
	if (vma_pages(vma) != sm_ring_pages() || !(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	/* The writer trusts what is in the ring, so not even mprotect() may open it up. */
	if (vma->vm_flags & (VM_WRITE | VM_EXEC))
		return -EPERM;
	vm_flags_mod(vma, VM_DONTEXPAND | VM_DONTDUMP, VM_MAYWRITE | VM_MAYEXEC);
	return vm_map_pages_zero(vma, cpu->pages, sm_ring_pages());
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	return sm_reader_poll(file->private_data, file, table);
}

static int get_info(struct schedmon_info *info)
{
	info->abi_version = SCHEDMON_ABI_VERSION;
	info->nr_cpus = nr_cpu_ids;
	info->features = sm_probes_features();
	info->ring_size = sm_ring_pages() * PAGE_SIZE;
	info->blocks_offset = PAGE_SIZE;
	info->block_size = SM_BLOCK_SIZE;
	info->nr_blocks = sm_ring_blocks;
	return 0;
}

static int sync_clock(struct sm_reader *reader, struct schedmon_sync *sync)
{
	if (sync->flags & ~SCHEDMON_SYNC_NOW ||
	    memchr_inv(sync->reserved, 0, sizeof(sync->reserved)))
		return -EINVAL;
	sm_control_read_clock(&sync->now);
	sm_reader_sync(reader, sync);
	return 0;
}

static int report_cursors(struct sm_reader *reader, const struct schedmon_cursors *report)
{
	struct schedmon_cursor *cursors;
	int err;

	if (report->reserved || report->count > nr_cpu_ids)
		return -EINVAL;
	cursors = vmemdup_user(u64_to_user_ptr(report->cursors), report->count * sizeof(*cursors));
	if (IS_ERR(cursors))
		return PTR_ERR(cursors);
	err = sm_reader_report(reader, cursors, report->count);
	kvfree(cursors);
	return err;
}

static int translate_tid(u32 *tid)
{
	rcu_read_lock();
	*tid = pid_nr(find_vpid(*tid));
	rcu_read_unlock();
	return *tid ? 0 : -ESRCH;
}

static int set_trigger(struct sm_reader *reader, const struct schedmon_trigger *trigger)
{
	u64 ns = trigger->threshold_ns;

	if (memchr_inv(trigger->reserved, 0, sizeof(trigger->reserved)) ||
	    trigger->kinds >> SCHEDMON_NR_STALL_KINDS)
		return -EINVAL;
	if (ns && (ns < SCHEDMON_MIN_THRESHOLD_NS || ns > SCHEDMON_MAX_THRESHOLD_NS))
		return -ERANGE;
	sm_reader_set_threshold(reader, ns, trigger->kinds ?: BIT(SCHEDMON_STALL_WAIT));
	sm_trigger_update();
	return 0;
}

static int set_sleep_min(struct sm_reader *reader, u32 min_us)
{
	if (min_us > SCHEDMON_MAX_SLEEP_MIN_US)
		return -ERANGE;
	sm_reader_set_sleep_min(reader, min_us);
	sm_control_readers_changed();
	return 0;
}

union argument {
	struct schedmon_info info;
	struct schedmon_sync sync;
	struct schedmon_cursors cursors;
	struct schedmon_trigger trigger;
	struct schedmon_stall stall;
	u32 tid;
	u32 sleep_min_us;
};

static int run_command(struct sm_reader *reader, unsigned int command, union argument *argument)
{
	switch (command) {
	case SCHEDMON_IOC_INFO:
		return get_info(&argument->info);
	case SCHEDMON_IOC_SYNC:
		return sync_clock(reader, &argument->sync);
	case SCHEDMON_IOC_CURSORS:
		return report_cursors(reader, &argument->cursors);
	case SCHEDMON_IOC_TID:
		return translate_tid(&argument->tid);
	case SCHEDMON_IOC_TRIGGER:
		return set_trigger(reader, &argument->trigger);
	case SCHEDMON_IOC_STALL:
		return sm_reader_take_stall(reader, &argument->stall) ? 0 : -EAGAIN;
	case SCHEDMON_IOC_SLEEP_MIN:
		return set_sleep_min(reader, argument->sleep_min_us);
	}
	return -ENOTTY;
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long address)
{
	void __user *user = (void __user *)address;
	size_t size = _IOC_SIZE(command);
	union argument argument;
	int err;

	if (_IOC_TYPE(command) != SCHEDMON_IOC_MAGIC || size > sizeof(argument))
		return -ENOTTY;
	memset(&argument, 0, sizeof(argument));
	if (_IOC_DIR(command) & _IOC_WRITE && copy_from_user(&argument, user, size))
		return -EFAULT;
	err = run_command(file->private_data, command, &argument);
	if (!err && _IOC_DIR(command) & _IOC_READ && copy_to_user(user, &argument, size))
		return -EFAULT;
	return err;
}

/* With an owner, an open file or a mapping keeps the module, and so the rings, from going away. */
static const struct file_operations device_fops = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.mmap = device_mmap,
	.poll = device_poll,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "schedmon",
	.fops = &device_fops,
	.mode = 0400,
};

int sm_device_init(void)
{
	return misc_register(&device);
}

void sm_device_exit(void)
{
	misc_deregister(&device);
}
