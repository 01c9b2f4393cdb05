// SPDX-License-Identifier: GPL-2.0-only
/*	time | cpu) [comm-pid |] [flags |] [duration |] call, or event and fields in a comment */
#include "import/text/graph.h"

#define COMMENT_START	"/* "
#define COMMENT_END	" */"
/* A task is shown in this many columns, which may hold any byte. */
#define TASK_COLUMNS	14

static bool take_cpu(struct span *line, u64 *cpu)
{
	span_trim_start(line);
	return span_take_number(line, cpu) && *cpu < MAX_CPUS && span_take(line, ")");
}

static void take_task(struct span *line, struct tracepoint *point)
{
	struct span task = { line->start };
	u64 tid;

	if (span_size(*line) < TASK_COLUMNS)
		return;
	task.end = memchr(line->start + TASK_COLUMNS, '|', span_size(*line) - TASK_COLUMNS);
	if (!task.end)
		return;
	span_trim_end(&task);
	if (span_take_last_number(&task, &tid) && span_take_last(&task, "-") && tid <= INT32_MAX) {
		point->event.current = tid;
		line->start = task.end;
	}
}

bool graph_parse_header(struct span line, struct text_header *header, struct tracepoint *point)
{
	struct span time;
	u64 cpu;

	span_trim_start(&line);
	time = span_take_word(&line);
	tracepoint_init(point, EVENT_OTHER);
	/* Its names are cut to seven bytes, and so are left out. */
	*header = (struct text_header){
		{ line.end, line.end }, { line.end, line.end }, { line.end, line.end }
	};
	if (!span_size(time) || !span_take(&line, " |") || !take_cpu(&line, &cpu) ||
	    !text_take_time(&time, header, &point->event.time_ns) || span_size(time) ||
	    header->in_ticks)
		return false;
	point->event.cpu = cpu;
	take_task(&line, point);
	line.start = span_find(line, COMMENT_START);
	if (!line.start)
		return true;
	span_take(&line, COMMENT_START);
	span_trim_end(&line);
	span_take_last(&line, COMMENT_END);
	text_take_event(line, header);
	return true;
}

bool graph_is_divider(struct span line)
{
	u64 cpu;

	return span_starts(line, " ----------------") ||
	       (take_cpu(&line, &cpu) && span_find(line, " => "));
}

bool graph_holds_switch(struct span line)
{
	return span_find(line, COMMENT_START "sched_switch: ");
}
