// SPDX-License-Identifier: GPL-2.0-only
/* The walk keeps its own stack, since a chain of wakers can be as long as there are tasks. */
#include "analysis/walk.h"

/* A task that the path is in until @end_ns. */
struct frame {
	struct graph_cursor cursor;
	u64 end_ns;
	u64 outer_end_ns;		/* of the task's frame below this one, or 0 */
	size_t first_job;		/* its own are those of walk.jobs from here on */
	struct node sleep;		/* that it stands in for; without a task if there is none */
};

struct walk {
	const struct graph *graph;
	u64 now_ns;
	ARRAY(struct frame) frames;
	ARRAY(const struct job *) jobs;	/* the next to start is the last */
	size_t nr_seeks;

	struct node step;		/* not yet visited, as it may grow */
	u64 longest_ns;			/* of the nodes that it is made of */
	step_visitor *visit;
	void *context;
};

static void advance(struct walk *walk, const struct node *node, u64 end_ns)
{
	struct node *step = &walk->step;
	u64 start_ns = step->start_ns, ns = end_ns - walk->now_ns;

	if (step->task != node->task || step->reason != node->reason || step->site != node->site ||
	    step->cgroup != node->cgroup) {
		if (step->task)
			walk->visit(walk->context, step);
		start_ns = walk->now_ns;
		walk->longest_ns = 0;
	}
	if (ns > walk->longest_ns) {
		walk->longest_ns = ns;
		*step = *node;
	}
	step->start_ns = start_ns;
	step->end_ns = end_ns;
	walk->now_ns = end_ns;
}

/* Going back from the end: the last job to finish, then the last to finish before that began... */
static void choose_jobs(struct walk *walk, const struct graph_task *own, u64 end_ns)
{
	while (end_ns > walk->now_ns) {
		size_t nr = count_while(i, own->jobs.nr, own->jobs.items[i].end_ns <= end_ns);

		if (!nr || own->jobs.items[nr - 1].end_ns <= walk->now_ns)
			return;
		array_push(&walk->jobs, &own->jobs.items[nr - 1]);
		end_ns = own->jobs.items[nr - 1].start_ns;
	}
}

/* A job can lead back into the task that gave it, but only wrong events can do so for ever. */
static bool enter(struct walk *walk, const struct task *task, u64 end_ns, const struct node *sleep)
{
	struct graph_task *own = graph_task(walk->graph, task);

	if (task->idle || (own->entered_until_ns && end_ns >= own->entered_until_ns))
		return false;
	walk->nr_seeks++;
	array_push(&walk->frames, { graph_seek(walk->graph, task, walk->now_ns), end_ns,
				    own->entered_until_ns, walk->jobs.nr,
				    sleep ? *sleep : (struct node){} });
	own->entered_until_ns = end_ns;
	choose_jobs(walk, own, end_ns);
	return true;
}

static void leave(struct walk *walk)
{
	const struct frame *frame = &walk->frames.items[--walk->frames.nr];

	graph_task(walk->graph, frame->cursor.task)->entered_until_ns = frame->outer_end_ns;
	walk->jobs.nr = frame->first_job;
}

/* Takes the path, up to @end_ns at most, through what the frame's task was doing itself. */
static void follow_task(struct walk *walk, struct frame *frame, u64 end_ns)
{
	const struct task *task = frame->cursor.task;
	struct node node, sleep = frame->sleep;
	struct graph_cursor ahead = frame->cursor;
	bool found;

	while ((found = graph_next(walk->graph, &ahead, &node)) && node.end_ns <= walk->now_ns)
		frame->cursor = ahead;
	if (!found || node.start_ns > walk->now_ns) {
		bool unborn = task->parent && task->first_ns > walk->now_ns;

		end_ns = min(end_ns, unborn ? task->first_ns : found ? node.start_ns : U64_MAX);
		if (!unborn || !enter(walk, task->parent, end_ns, &sleep))
			advance(walk, &(struct node){ task, .reason = REASON_UNKNOWN }, end_ns);
		return;
	}
	if (node.end_ns <= end_ns)
		frame->cursor = ahead;
	end_ns = min(end_ns, node.end_ns);

	/* A kernel thread that an interrupt calls on only passes on the news, as of a disk's. */
	if (node.ending == ENDED_IDLING && sleep.task) {
		node = sleep;
		node.ending = ENDED_BY_INTERRUPT;
		node.other = NULL;
	}
	if (node.ending != ENDED_BY_TASK || !enter(walk, node.other, end_ns, &node))
		advance(walk, &node, end_ns);
}

size_t walk_path(const struct graph *graph, const struct task *task, struct window window,
		 step_visitor *visit, void *context)
{
	struct walk walk = { graph, window.start_ns, .visit = visit, .context = context };

	enter(&walk, task, window.end_ns, NULL);
	while (walk.frames.nr) {
		struct frame *frame = array_last(&walk.frames);
		const struct job *job = walk.jobs.nr > frame->first_job ? *array_last(&walk.jobs) :
									  NULL;

		if (walk.now_ns >= frame->end_ns) {
			leave(&walk);
		} else if (job && job->start_ns <= walk.now_ns) {
			walk.jobs.nr--;
			enter(&walk, job->worker, job->end_ns, NULL);
		} else {
			follow_task(&walk, frame, job ? job->start_ns : frame->end_ns);
		}
	}
	if (walk.step.task)
		visit(context, &walk.step);
	array_free(&walk.frames);
	array_free(&walk.jobs);
	return walk.nr_seeks;
}
