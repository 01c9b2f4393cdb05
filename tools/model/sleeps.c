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
	/* A journal's own thread does the I/O that these wait for. */
	{ REASON_DISK, " io_schedule io_schedule_timeout fsync fdatasync sync syncfs msync "
		       "sync_file_range do_fsync vfs_fsync_range jbd2_log_wait_commit "
		       "wait_transaction_locked xlog_wait_on_iclog xlog_cil_force_seq "
		       "xlog_grant_head_wait xfs_buf_iowait wait_log_commit wait_for_commit "
		       "balance_dirty_pages " },
	{ REASON_FUTEX, " futex futex_waitv futex_wait futex_wait_queue futex_wait_queue_me "
			"futex_do_wait futex_lock_pi do_futex semop semtimedop do_semtimedop "
			"__do_semtimedop " },
	{ REASON_KERNEL_LOCK, " flock __mutex_lock __mutex_lock_slowpath __mutex_lock_common "
			      "__ww_mutex_lock mutex_lock rwsem_down_read_slowpath "
			      "rwsem_down_write_slowpath down_read down_read_killable down_write "
			      "down_write_killable __rwbase_read_lock rwbase_write_lock "
			      "rt_mutex_slowlock __rt_mutex_slowlock_locked schedule_rtlock "
			      "rtlock_slowlock_locked percpu_rwsem_wait percpu_down_write "
			      "__down_common __lock_sock locks_lock_inode_wait fcntl_setlk "
			      "do_lock_file_wait " },
	{ REASON_FAULT, " handle_mm_fault __handle_mm_fault handle_userfault do_user_addr_fault "
			"do_page_fault " },
	{ REASON_POLL, " poll ppoll select pselect6 epoll_wait epoll_pwait epoll_pwait2 ep_poll "
		       "do_epoll_wait do_sys_poll do_select io_cqring_wait " },
	{ REASON_TIMER, " nanosleep clock_nanosleep do_nanosleep hrtimer_nanosleep timerfd_read "
			"timerfd_read_iter " },
	{ REASON_CHILD, " wait4 waitid vfork do_wait wait_for_vfork_done " },
	{ REASON_PIPE, " pipe_read pipe_write anon_pipe_read anon_pipe_write pipe_wait "
		       "pipe_wait_readable pipe_wait_writable fifo_open " },
	{ REASON_SOCKET, " accept accept4 connect recvfrom recvmsg recvmmsg sendto sendmsg "
			 "sendmmsg sk_wait_data sk_stream_wait_memory sock_recvmsg sock_sendmsg "
			 "sock_read_iter sock_write_iter inet_csk_accept "
			 "unix_stream_read_generic " },
};

static bool is_listed(const char *list, const char *name)
{
	/* A compiler's copy of a function has a suffix, such as ".constprop.0". */
	size_t length = strcspn(name, ".");
	const char *at = list;

	while (length && (at = memmem(at + 1, strlen(at + 1), name, length))) {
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

/* The parent of a vfork() waits in a function that is mostly compiled into its caller. */
static bool waits_in_vfork(const struct stack *stack, u32 i)
{
	return i && !strcmp(stack->frames[i], "kernel_clone") &&
	       strstr(stack->frames[i - 1], "wait_for_");
}

/* The innermost thing that is known decides: a read from a pipe can sleep on a lock, or a fault. */
static enum reason classify(const struct site *site, enum sleep_object kind)
{
	const struct stack *stack = site->kernel;
	enum reason reason = REASON_ASLEEP;

	if (site->call && !strcmp(site->call, CALL_FROZEN))
		return REASON_STOPPED;
	for (u32 i = 0; stack && i < stack->nr_frames && reason == REASON_ASLEEP; i++)
		reason = waits_in_vfork(stack, i) ? REASON_CHILD : reason_of(stack->frames[i]);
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
			intern(model, stack,
			       (char *)(stack->frames + stack->nr_frames) - (char *)room));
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

/* Whether @text is the call and the object of @site. */
static bool names_site(const char *text, const struct site *site)
{
	size_t length = site->call ? strlen(site->call) : 0;

	if (!length || strncmp(text, site->call, length))
		return false;
	return site->object ? text[length] == ' ' && !strcmp(text + length + 1, site->object) :
			      !text[length];
}

static const struct site *find_site(struct model *model, const struct event_sleep *sleep,
				    const struct site *known)
{
	struct site site = {
		.kernel = map_get(&model->stacks, sleep->kernel_stack),
		.user = map_get(&model->stacks, sleep->user_stack),
	};
	const struct site *last = map_get(&model->last_sites, (uintptr_t)site.kernel);
	const char *object;

	/* A kernel stack mostly goes with one call, and saves looking up its texts. */
	if (!known && last && last->user == site.user && last->kind == sleep->kind &&
	    names_site(sleep->call, last))
		return last;
	object = strchrnul(sleep->call, ' ');
	site.call = intern_text(model, sleep->call, object - sleep->call);
	site.object = *object ? intern_text(model, object + 1, strlen(object + 1)) : NULL;
	if (known) {
		site.call = site.call ?: known->call;
		site.object = site.object ?: known->object;
		site.kernel = site.kernel ?: known->kernel;
		site.user = site.user ?: known->user;
	}
	last = intern_site(model, &site, sleep->kind ?: known ? known->kind : 0);
	map_put(&model->last_sites, (uintptr_t)last->kernel, (void *)last);
	return last;
}

void apply_sleep(struct model *model, struct task *task, const struct event_sleep *sleep)
{
	if (task->status == TASK_RUNNING)
		return;
	task->sleep.site = find_site(model, sleep, task->sleep.site);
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
