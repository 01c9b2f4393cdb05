// SPDX-License-Identifier: GPL-2.0-only
/* Where tasks slept, and the reason that this gives their sleep. */
#include "model/internal.h"

#define MAX_FRAMES	128

/* Each is a list of system calls or kernel functions, with a space before and after each. */
static const struct {
	enum reason reason;
	const char *names;
} sleepers[] = {
	{ REASON_STOPPED, " do_signal_stop ptrace_stop do_freezer_trap __refrigerator " },
	{ REASON_DISK, " io_schedule io_schedule_timeout " },
	{ REASON_FUTEX, " futex futex_waitv futex_wait futex_wait_queue futex_wait_queue_me "
			"do_futex " },
	{ REASON_KERNEL_LOCK, " flock __mutex_lock __mutex_lock_slowpath rwsem_down_read_slowpath "
			      "rwsem_down_write_slowpath rt_mutex_slowlock rtlock_slowlock_locked "
			      "percpu_rwsem_wait __down_common locks_lock_inode_wait fcntl_setlk " },
	{ REASON_FAULT, " handle_mm_fault handle_userfault " },
	{ REASON_POLL, " poll ppoll select pselect6 epoll_wait epoll_pwait epoll_pwait2 ep_poll "
		       "do_epoll_wait do_sys_poll do_select " },
	{ REASON_TIMER, " nanosleep clock_nanosleep do_nanosleep hrtimer_nanosleep timerfd_read " },
	{ REASON_CHILD, " wait4 waitid vfork do_wait wait_for_vfork_done " },
	{ REASON_PIPE, " pipe_read pipe_write anon_pipe_read anon_pipe_write pipe_wait " },
	{ REASON_SOCKET, " accept accept4 connect recvfrom recvmsg recvmmsg sendto sendmsg sendmmsg "
			 "sk_wait_data sock_recvmsg sock_sendmsg inet_csk_accept "
			 "unix_stream_read_generic " },
};

static bool is_listed(const char *list, const char *name)
{
	/* A compiler's copy of a function has a suffix, such as ".constprop.0". */
	size_t length = strcspn(name, ".");

	for (const char *at = list; length && (at = memmem(at + 1, strlen(at + 1), name, length));) {
		if (at[-1] == ' ' && at[length] == ' ')
			return true;
	}
	return false;
}

static enum reason reason_of(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(sleepers); i++) {
		if (is_listed(sleepers[i].names, name))
			return sleepers[i].reason;
	}
	return REASON_ASLEEP;
}

/* The innermost thing that is known decides: a read from a pipe can sleep on a lock, or a fault. */
static enum reason classify(const struct site *site, enum sleep_object kind)
{
	enum reason reason = REASON_ASLEEP;

	for (u32 i = 0; site->kernel && i < site->kernel->nr_frames && reason == REASON_ASLEEP; i++)
		reason = reason_of(site->kernel->frames[i]);
	if (reason == REASON_ASLEEP)
		reason = reason_of(site->call);
	if (reason != REASON_ASLEEP || kind == OBJECT_OTHER)
		return reason;
	return kind == OBJECT_PIPE ? REASON_PIPE : REASON_SOCKET;
}

static const char *intern_text(struct model *model, const char *text, size_t length)
{
	return length ? intern(model, text, length) : NULL;
}

void apply_stack(struct model *model, const struct event_stack *described)
{
	u64 room[DIV_ROUND_UP(sizeof(struct stack), sizeof(u64)) + MAX_FRAMES] = {};
	struct stack *stack = (struct stack *)room;

	for (const char *rest = described->frames; *rest && stack->nr_frames < MAX_FRAMES;) {
		size_t length = strcspn(rest, "\n");

		if (length)
			stack->frames[stack->nr_frames++] = intern_text(model, rest, length);
		rest += length + !!rest[length];
	}
	if (stack->nr_frames)
		map_put(&model->stacks, described->id,
			intern(model, stack, (char *)(stack->frames + stack->nr_frames) - (char *)room));
}

const struct site *intern_site(struct model *model, const struct site *wanted,
			       enum sleep_object kind)
{
	const void *key[] = { wanted->call, wanted->object, wanted->kernel, wanted->user,
			      (void *)(uintptr_t)kind };
	uintptr_t identity = (uintptr_t)intern(model, key, sizeof(key));
	struct site *site = map_get(&model->sites, identity);

	if (site)
		return site;
	site = xmemdup(wanted, sizeof(*wanted));
	site->reason = classify(site, kind);
	site->kind = kind;
	site->id = model->sites.nr + 1;
	map_put(&model->sites, identity, site);
	return site;
}

void apply_sleep(struct model *model, struct task *task, const struct event_sleep *sleep)
{
	const char *object = strchrnul(sleep->call, ' ');
	struct site site = {
		.call = intern_text(model, sleep->call, object - sleep->call),
		.object = *object ? intern_text(model, object + 1, strlen(object + 1)) : NULL,
		.kernel = map_get(&model->stacks, sleep->kernel_stack),
		.user = map_get(&model->stacks, sleep->user_stack),
	};
	const struct site *known = task->sleep.site;

	if (task->status == TASK_RUNNING)
		return;
	if (known) {
		site.call = site.call ?: known->call;
		site.object = site.object ?: known->object;
		site.kernel = site.kernel ?: known->kernel;
		site.user = site.user ?: known->user;
	}
	task->sleep.site = intern_site(model, &site, sleep->kind ?: known ? known->kind : 0);
	task->sleep.object_id = sleep->object_id ?: task->sleep.object_id;
	task->sleep.io_wait |= sleep->io_wait;
}

void apply_late_timer(struct model *model, struct task *task, const struct event_late_timer *timer)
{
	struct site site = { .call = intern_text(model, timer->function, strlen(timer->function)) };

	if (task->status == TASK_RUNNING)
		return;
	task->sleep.late_ns = timer->late_ns;
	task->sleep.late_site = site.call ? intern_site(model, &site, OBJECT_OTHER) : NULL;
}
