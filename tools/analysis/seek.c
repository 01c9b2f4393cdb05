// SPDX-License-Identifier: GPL-2.0-only
#include "analysis/seek.h"
#include "base/error.h"
#include "model/stretch.h"
#include "native/index.h"

struct seeker {
	struct source source, *whole;
	const struct filter *filter;
	u64 margin_ns;
	const struct index *index;	/* NULL once it has been given up */
	size_t next;			/* the first stretch that has not been decided on */
	const struct event *held;	/* the rest of the first batch */
	int nr_held;
	ARRAY(struct bytes) sleeps;
	struct bytes state;
};

bool can_seek(struct source *source)
{
	const struct index *index = native_index(source);

	return index && index->checkpoint_version == checkpoint_version();
}

static bool overlaps(const struct seeker *seeker, u64 from_ns, u64 to_ns)
{
	return sub_floor(from_ns, seeker->margin_ns) <= seeker->filter->to_ns &&
	       to_ns >= sub_floor(seeker->filter->from_ns, seeker->margin_ns);
}

static void forget_sleeps(struct seeker *seeker)
{
	array_for_each(bytes, &seeker->sleeps)
		array_free(bytes);
	seeker->sleeps.nr = 0;
}

/* Skips the stretches from @entry to @last. Returns as native_read_checkpoint(). */
static int skip(struct seeker *seeker, const struct index_entry *entry,
		const struct index_entry *last)
{
	struct model *model = seeker->filter->observer.model;
	bool sound;
	int ret = 1;

	forget_sleeps(seeker);
	for (; entry <= last && ret > 0; entry++) {
		if (entry->sleeps_from_ns != U64_MAX &&
		    overlaps(seeker, entry->sleeps_from_ns, entry->to_ns))
			ret = native_read_checkpoint(seeker->whole, entry->sleeps_offset, false,
						     array_add(&seeker->sleeps));
	}
	if (ret > 0)
		ret = native_read_checkpoint(seeker->whole, last->state_offset, true,
					     &seeker->state);
	if (ret <= 0)
		return ret;
	sound = checkpoint_restore(model, &seeker->state);
	array_for_each(bytes, &seeker->sleeps)
		sound = sound && report_long_sleeps(model, bytes);
	return sound ? 1 : pr_err("the index of %s is not of its events (export it again, with no "
				  "--from or --to)", seeker->whole->info.name);
}

/* At the start of a stretch, passes over it and those after it until one is needed. */
static int move_on(struct seeker *seeker)
{
	const struct index *index = seeker->index;
	const struct index_entry *first = index->entries + seeker->next, *needed = first;
	int ret = 1;

	if (seeker->next >= index->nr_entries ||
	    (seeker->next && native_offset(seeker->whole) < first[-1].sleeps_offset))
		return 0;
	while (needed < index->entries + index->nr_entries &&
	       !overlaps(seeker, needed->from_ns, needed->to_ns))
		needed++;
	seeker->next = needed - index->entries + 1;
	/* After damage, the model is no longer the one that the checkpoints are of. */
	if (seeker->whole->info.incomplete || native_offset(seeker->whole) > first->sleeps_offset)
		ret = 0;
	else if (needed > first)
		ret = skip(seeker, first, needed - 1);
	if (!ret)
		seeker->index = NULL;
	else if (needed > first)
		seeker->nr_held = 0;
	return min(ret, 0);
}

static int seek_read(struct source *source, const struct event **events)
{
	struct seeker *seeker = container_of(source, struct seeker, source);
	bool started = seeker->filter->observer.model->started;
	int nr;

	if (started && seeker->index && (!seeker->next || !seeker->nr_held) && move_on(seeker))
		return -1;
	if (!seeker->nr_held)
		seeker->nr_held = seeker->whole->read(seeker->whole, &seeker->held);
	if (seeker->nr_held <= 0)
		return seeker->nr_held;
	/* The first event puts the filter's times on the trace's clock. */
	nr = started ? seeker->nr_held : 1;
	*events = seeker->held;
	seeker->held += nr;
	seeker->nr_held -= nr;
	return nr;
}

static void seek_close(struct source *source)
{
	struct seeker *seeker = container_of(source, struct seeker, source);

	seeker->whole->close(seeker->whole);
	forget_sleeps(seeker);
	array_free(&seeker->sleeps);
	array_free(&seeker->state);
	free(seeker);
}

struct source *seek_attach(struct source *whole, const struct filter *filter, u64 margin_ns)
{
	struct seeker seeker = { { seek_read, seek_close }, whole, filter, margin_ns,
				 native_index(whole) };

	return xmemdup(&seeker, sizeof(seeker));
}
