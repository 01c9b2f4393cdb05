// SPDX-License-Identifier: GPL-2.0-only
#include "base/array.h"
#include "base/error.h"
#include "base/map.h"
#include "base/units.h"
#include "trace/arena.h"
#include "trace/chain.h"

/* Pieces whose clocks started further apart than this are from different boots. */
#define MAX_CLOCK_STEP_NS	(10 * NSEC_PER_SEC)

struct chain {
	struct source source;
	struct piece_supply *supply;
	struct source *first;		/* kept to the end, for what its info points to */
	struct source *piece;		/* NULL after the last */
	size_t nr_ended;
	bool starting;			/* @piece is a later one, and has yielded nothing yet */
	u64 end_ns;			/* of the last event */
	ARRAY(struct event) events;
	struct arena details;
	ARRAY(struct probe_cost) probe_costs;
	struct arena probe_names;
};

static bool same_text(const char *a, const char *b)
{
	return !strcmp(a ?: "", b ?: "");
}

static int refuse(const struct trace_info *first, const struct trace_info *other, const char *why)
{
	if (!strcmp(first->name, other->name))
		return pr_err("%s holds several traces that are not pieces of one recording: %s",
			      first->name, why);
	return pr_err("%s and %s are not pieces of one recording: %s", first->name, other->name,
		      why);
}

int check_same_recording(const struct trace_info *first, const struct trace_info *other)
{
	if (!first->is_piece || !other->is_piece)
		return refuse(first, other, "only 'schedmon record --rotate' makes those");
	if (!same_text(first->hostname, other->hostname) ||
	    !same_text(first->kernel, other->kernel) || first->nr_cpus != other->nr_cpus)
		return refuse(first, other, "they are from different machines");
	if (first->recorder_tid != other->recorder_tid ||
	    !same_text(first->command, other->command))
		return refuse(first, other, "different runs of the recorder made them");
	return 0;
}

/* Each piece starts at the very time at which the one before it ends. */
static int join(struct chain *chain, u64 start_ns)
{
	const struct trace_info *first = &chain->first->info, *info = &chain->piece->info;
	u64 step_ns = (u64)info->wall_offset_ns - first->wall_offset_ns;
	struct event loss = implied_event(EVENT_LOSS, chain->end_ns);

	if (start_ns == chain->end_ns || !chain->end_ns)
		return 0;
	if (min(step_ns, -step_ns) > MAX_CLOCK_STEP_NS)
		return refuse(first, info, "the machine was restarted between them");
	if (start_ns < chain->end_ns)
		return pr_err("%s: a piece starts %s before the end of the last (give each once: "
			      "joined oldest first, or all named on the command line)",
			      info->name, duration_text(chain->end_ns - start_ns));
	pr_warn("%s: %s of the recording is missing before a piece, and is a gap", info->name,
		duration_text(start_ns - chain->end_ns));
	chain->source.info.incomplete = true;
	loss.loss = arena_copy(&chain->details,
			       &(struct event_loss){ .until_ns = start_ns, .cause = LOSS_DAMAGED },
			       sizeof(*loss.loss));
	array_push(&chain->events, loss);
	return 0;
}

static void add_cost(struct event_cost *total, const struct event_cost *part)
{
	total->probe_ns += part->probe_ns;
	total->reader_ns += part->reader_ns;
}

/* A piece counts the cost from its own start. */
static int continue_with(struct chain *chain, const struct event *events, int nr)
{
	chain->events.nr = 0;
	arena_free(&chain->details);
	if (chain->starting && join(chain, events->time_ns))
		return -1;
	chain->starting = false;
	for (int i = 0; i < nr; i++) {
		struct event event = events[i];

		if (event.type == EVENT_COST && event.cost) {
			event.detail = arena_copy(&chain->details, event.cost, sizeof(*event.cost));
			add_cost(event.detail, &chain->source.info.cost);
		}
		array_push(&chain->events, event);
	}
	return chain->events.nr;
}

static u64 key_of(const struct probe_cost *cost)
{
	u64 key = (u64)cost->cpu << 32;

	for (const char *c = cost->probe; *c; c++)
		key = (key ^ (u8)*c) * 0x100000001b3ULL;
	return key;
}

static void add_probe_costs(struct chain *chain, const struct trace_info *info)
{
	struct map known = {};

	array_reserve(&chain->probe_costs, chain->probe_costs.nr + info->nr_probe_costs);
	array_for_each(sum, &chain->probe_costs)
		map_put(&known, key_of(sum), sum);
	for (size_t i = 0; i < info->nr_probe_costs; i++) {
		const struct probe_cost *cost = &info->probe_costs[i];
		struct probe_cost *sum = map_get(&known, key_of(cost));

		if (!sum || sum->cpu != cost->cpu || strcmp(sum->probe, cost->probe)) {
			sum = array_add(&chain->probe_costs);
			sum->probe = arena_copy(&chain->probe_names, cost->probe,
						strlen(cost->probe) + 1);
			sum->cpu = cost->cpu;
		}
		sum->calls += cost->calls;
		sum->cycles += cost->cycles;
		sum->ns += cost->ns;
	}
	map_free(&known);
}

static int next_piece(struct chain *chain)
{
	struct trace_info *total = &chain->source.info;
	struct source *last = chain->piece, *next = NULL;
	int ret;

	add_cost(&total->cost, &last->info.cost);
	add_probe_costs(chain, &last->info);
	total->probe_costs = chain->probe_costs.items;
	total->nr_probe_costs = chain->probe_costs.nr;
	total->incomplete |= last->info.incomplete;
	total->migrations_unrecorded |= last->info.migrations_unrecorded;
	total->skipped_lines += last->info.skipped_lines;
	total->out_of_order += last->info.out_of_order;

	ret = chain->supply->next(chain->supply, last, &next);
	if (last != chain->first)
		last->close(last);
	chain->piece = next;
	chain->nr_ended++;
	chain->starting = true;
	return ret <= 0 ? ret : check_same_recording(&chain->first->info, &next->info);
}

static int chain_read(struct source *source, const struct event **events)
{
	struct chain *chain = container_of(source, struct chain, source);
	int nr = 0;

	while (chain->piece && !(nr = chain->piece->read(chain->piece, events))) {
		if (next_piece(chain))
			return -1;
	}
	if (nr > 0 && chain->piece != chain->first) {
		nr = continue_with(chain, *events, nr);
		*events = chain->events.items;
	}
	if (nr <= 0)
		return nr;
	chain->end_ns = (*events)[nr - 1].time_ns;
	source->info.share_read = chain->piece->info.share_read;
	if (chain->supply->nr_files)
		source->info.share_read = (chain->nr_ended + source->info.share_read) /
					  chain->supply->nr_files;
	return nr;
}

static void chain_close(struct source *source)
{
	struct chain *chain = container_of(source, struct chain, source);

	if (chain->piece && chain->piece != chain->first)
		chain->piece->close(chain->piece);
	chain->first->close(chain->first);
	chain->supply->release(chain->supply);
	array_free(&chain->events);
	array_free(&chain->probe_costs);
	arena_free(&chain->details);
	arena_free(&chain->probe_names);
	free(chain);
}

struct source *chain_open(struct source *first, struct piece_supply *supply)
{
	struct chain *chain = xmalloc(sizeof(*chain));

	*chain = (struct chain){ { chain_read, chain_close, first->info }, supply, first, first };
	return &chain->source;
}
