// SPDX-License-Identifier: GPL-2.0-only
/* The one meaning of "waker": whether the task on the CPU made a wakeup, or was interrupted. */
#include "model/internal.h"

/* After a softirq on an idle CPU has woken a task, so many more are taken to be a device's. */
#define DEVICE_WAKEUPS	16

static bool may_await_packet(const struct task *task)
{
	enum reason reason = task->sleep.site ? task->sleep.site->reason : REASON_ASLEEP;

	return (task->state <= STATE_SLEEPING || task->state == STATE_UNKNOWN) &&
	       (reason == REASON_SOCKET || reason == REASON_POLL || reason == REASON_ASLEEP);
}

/*
 * A packet to a local socket is delivered by a softirq within the sender's system call. A trace
 * shows that just as it shows a device's softirq, which lands on any task. But the sender's never
 * finds the CPU idle, and it is a part of an exchange: each of the two tasks wakes the other.
 */
static bool sent_packet(const struct model *model, struct task *sender, struct task *task)
{
	bool answers = sender->packets.from == task->utid || task->packets.to == sender->utid;

	if (!may_await_packet(task) || is_kernel_thread(model, task))
		return false;
	if (sender->idle) {
		task->packets.doubts = DEVICE_WAKEUPS;
		return false;
	}
	if (sender == task || is_kernel_thread(model, sender))
		return false;
	if (task->packets.doubts) {
		task->packets.doubts--;
		return false;
	}
	sender->packets.to = task->utid;
	task->packets.from = sender->utid;
	return answers;
}

bool deduce_waker(const struct model *model, struct task *current, struct task *task,
		  const struct event *event)
{
	if (event->context == CONTEXT_SOFTIRQ)
		return sent_packet(model, current, task);
	return event->context == CONTEXT_UNKNOWN && !current->idle &&
	       (event->type == EVENT_WAKEUP_NEW || (current->exiting && current->parent == task));
}
