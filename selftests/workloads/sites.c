// SPDX-License-Identifier: GPL-2.0-only
/*
 * sites TRACE
 *
 * Prints each sleep that the model finds in a trace, as fields between bars: the task's name, the
 * reason, nanoseconds, the call, its object, the object's id, and the kernel's functions.
 */
#include <stdio.h>

#include "import/open.h"
#include "model/model.h"

static void on_segment(struct observer *observer, const struct segment *segment)
{
	const struct site *site = segment->site ?: &(struct site){};

	if (reason_info[segment->reason].status != TASK_SLEEPING)
		return;
	printf("%s|%s|%llu|%s|%s|%llu|", segment->task->name, reason_info[segment->reason].key,
	       segment->end_ns - segment->start_ns, site->call ?: "", site->object ?: "",
	       segment->object_id);
	for (u32 i = 0; site->kernel && i < site->kernel->nr_frames; i++)
		printf("%s ", site->kernel->frames[i]);
	putchar('\n');
}

int main(int argc, char **argv)
{
	struct observer observer = { .segment = on_segment };
	struct input *input = argc == 2 ? input_open(argv[1]) : NULL;
	struct source *source = input ? format_open(input) : NULL;
	struct model *model;

	if (!source)
		return 2;
	model = model_new(&source->info);
	model_observe(model, &observer);
	if (model_read(model, source))
		return 1;
	model_finish(model);
	return 0;
}
