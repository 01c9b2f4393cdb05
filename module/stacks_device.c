// SPDX-License-Identifier: GPL-2.0-only
/* /dev/schedmon-stacks, as uapi/user_stacks.h describes it. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "control.h"
#include "interfaces.h"
#include "user_stacks.h"

static bool registered;

static int stacks_open(struct inode *inode, struct file *file)
{
	if (!sm_permitted() || !capable(CAP_SYS_PTRACE))
		return -EPERM;
	nonseekable_open(inode, file);
	file->private_data = sm_user_stacks_start();
	return PTR_ERR_OR_ZERO(file->private_data);
}

static int stacks_release(struct inode *inode, struct file *file)
{
	sm_user_stacks_stop();
	return 0;
}

static int stacks_mmap(struct file *file, struct vm_area_struct *vma)
{
	if (!(vma->vm_flags & VM_MAYSHARE))
		return -EINVAL;
	if (vma->vm_flags & (VM_WRITE | VM_EXEC))
		return -EPERM;
	/* Neither a child nor a core file gets other programs' memory. */
	vm_flags_mod(vma, VM_DONTCOPY | VM_DONTDUMP, VM_MAYWRITE | VM_MAYEXEC);
	return remap_vmalloc_range(vma, file->private_data, vma->vm_pgoff);
}

static ssize_t stacks_write(struct file *file, const char __user *from, size_t size, loff_t *offset)
{
	u64 nr_read;

	if (size != sizeof(nr_read))
		return -EINVAL;
	if (copy_from_user(&nr_read, from, size))
		return -EFAULT;
	return sm_user_stacks_release(nr_read) ?: size;
}

static const struct file_operations stacks_operations = {
	.owner = THIS_MODULE,
	.open = stacks_open,
	.release = stacks_release,
	.mmap = stacks_mmap,
	.write = stacks_write,
};

static struct miscdevice stacks_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = SCHEDMON_STACKS_DEVICE,
	.fops = &stacks_operations,
	.mode = 0600,
};

/* It never fails the load, since the other device may be open by now. */
int sm_stacks_device_init(void)
{
	registered = !misc_register(&stacks_device);
	if (!registered)
		pr_warn("schedmon: cannot make /dev/%s, so there are no user stacks\n",
			SCHEDMON_STACKS_DEVICE);
	return 0;
}

void sm_stacks_device_exit(void)
{
	if (registered)
		misc_deregister(&stacks_device);
	sm_user_stacks_exit();
}
