// SPDX-License-Identifier: GPL-2.0-only
/* Finds stalls in the rings themselves, for when there were too many for the module to report. */
#include <sys/mman.h>
#include <unistd.h>

#include "base/error.h"
#include "cli/watch/watch.h"
#include "import/open.h"
#include "model/model.h"

#define NAME	"a copy of the rings"

struct search {
	struct observer observer;
	u64 threshold_ns;
	stall_visitor *visit;
	void *context;
};

static void on_wait(struct observer *observer, const struct wait *wait)
{
	struct search *search = container_of(observer, struct search, observer);
	const struct task *task = wait->task;
	struct schedmon_stall stall;

	if (!wait->known || wait->end_ns - wait->start_ns < search->threshold_ns)
		return;
	stall = (struct schedmon_stall){
		.task.head.tid = task->tid,
		.task.pid = task_pid(task),
		.time_ns = wait->end_ns,
		.wait_ns = wait->end_ns - wait->start_ns,
		.cpu = wait->cpu,
		.flags = wait->open ? SCHEDMON_STALL_OPEN : 0,
	};
	memcpy(stall.task.name, task->name, sizeof(stall.task.name));
	search->visit(&stall, task_cgroup_path(task), search->context);
}

/* Takes over @fd. */
static int read_waits(int fd, struct observer *observer)
{
	struct input *input = input_open_fd(NAME, fd);
	struct source *source = input ? format_open(input) : NULL;
	struct model *model;
	int err;

	if (!source)
		return -1;
	model = model_new(&source->info);
	model_observe(model, observer);
	err = model_read(model, source);
	model_finish(model);
	model_free(model);
	source->close(source);
	return err;
}

int watch_search(struct device *device, u64 *since_ns, u64 threshold_ns, stall_visitor *visit,
		 void *context)
{
	struct search search = { { .wait = on_wait }, threshold_ns, visit, context };
	int fd = memfd_create("schedmon", MFD_CLOEXEC);
	struct snapshot_result result;

	if (fd < 0)
		return pr_errno("cannot make %s", NAME);
	if (snapshot_write(device, fd, NAME, *since_ns, &result)) {
		close(fd);
		return -1;
	}
	*since_ns = result.start_ns;
	lseek(fd, 0, SEEK_SET);
	return read_waits(fd, &search.observer);
}
