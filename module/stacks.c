// SPDX-License-Identifier: GPL-2.0-only
/*
 * The table is a cache of fixed size: a new stack takes the place of the one in its bucket that was
 * used longest ago. An id has the place and how often that has been taken, so an old id may come to
 * mean nothing, but never another stack.
 *
 * Addresses stay here. They become names when a reader asks, or before their code is freed.
 */
#include <linux/kallsyms.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>

#include "stacks.h"
#include "unwind.h"

#define BUCKET_BITS	9
#define BUCKET_SIZE	8
#define NR_STACKS	(BUCKET_SIZE << BUCKET_BITS)
#define NAMES_SIZE	3072

static struct table {
	/* A tag from the hash, and below it the id. The tag is 0 once the code has been freed. */
	u64 keys[NR_STACKS];
	unsigned long used_at[NR_STACKS];	/* as use_time() */
	struct sm_frames frames[NR_STACKS];
	struct {
		u32 id;
		char *names;
	} retired[NR_STACKS];
} *table __read_mostly;

/* Guards @frames, and writes to @keys. It nests inside the scheduler's locks. */
static DEFINE_RAW_SPINLOCK(table_lock);
/* Guards @retired, and keeps a stack's code from being freed while it is named. */
static DEFINE_MUTEX(names_lock);

static __always_inline u32 bucket_of(u64 hash)
{
	return (hash >> (64 - BUCKET_BITS)) * BUCKET_SIZE;
}

static __always_inline u32 tag_of(u64 hash)
{
	return hash >> (32 - BUCKET_BITS) | 1;
}

/* Coarse, so that CPUs seldom write to a line that they all read. */
static __always_inline unsigned long use_time(void)
{
	return jiffies / roundup_pow_of_two(HZ);
}

static __always_inline u32 find(u64 hash)
{
	u32 place = bucket_of(hash), end = place + BUCKET_SIZE;

	for (; place < end; place++) {
		u64 key = READ_ONCE(table->keys[place]);

		if (upper_32_bits(key) != tag_of(hash))
			continue;
		if (unlikely(READ_ONCE(table->used_at[place]) != use_time()))
			WRITE_ONCE(table->used_at[place], use_time());
		return lower_32_bits(key);
	}
	return 0;
}

u32 sm_stack_recall(struct task_struct *task)
{
	return find(sm_unwind_guess(task));
}

static u32 add(u64 hash, const struct sm_frames *frames)
{
	u32 first = bucket_of(hash), oldest = first, place, id;

	for (place = first + 1; place < first + BUCKET_SIZE; place++)
		if (READ_ONCE(table->used_at[place]) < READ_ONCE(table->used_at[oldest]))
			oldest = place;
	id = (lower_32_bits(table->keys[oldest]) ?: oldest) + NR_STACKS ?: NR_STACKS;
	table->frames[oldest] = *frames;
	WRITE_ONCE(table->used_at[oldest], use_time());
	WRITE_ONCE(table->keys[oldest], (u64)tag_of(hash) << 32 | id);
	return id;
}

u32 sm_stack_learn(struct task_struct *task)
{
	struct sm_frames frames;
	u64 hash;
	u32 id;

	sm_unwind(task, &frames);
	if (!frames.count)
		return 0;
	hash = sm_frames_hash(&frames);
	id = find(hash);
	if (id)
		return id;
	raw_spin_lock(&table_lock);
	id = find(hash) ?: add(hash, &frames);
	raw_spin_unlock(&table_lock);
	return id;
}

/* Returns the key. */
static u64 copy_stack(u32 place, struct sm_frames *frames)
{
	u64 key;

	raw_spin_lock_irq(&table_lock);
	key = table->keys[place];
	*frames = table->frames[place];
	raw_spin_unlock_irq(&table_lock);
	return key;
}

static char *name_frames(const struct sm_frames *frames)
{
	char *names = kzalloc(NAMES_SIZE + KSYM_SYMBOL_LEN, GFP_KERNEL), *end = names;
	u32 i;

	for (i = 0; names && i < frames->count && end - names < NAMES_SIZE; i++) {
		/* A call can be the last instruction of its function. */
		sprint_symbol_no_offset(end, frames->addresses[i] - 1);
		/* What has no symbol is printed as its address. */
		if (!*end || str_has_prefix(end, "0x"))
			strscpy(end, "?", KSYM_SYMBOL_LEN);
		/* After a space comes the name of its module. */
		end += strcspn(end, " ");
		*end++ = '\n';
		*end = '\0';
	}
	return names;
}

char *sm_stack_names(u32 id)
{
	u32 place = id % NR_STACKS;
	struct sm_frames frames;
	char *names;
	u64 key;

	mutex_lock(&names_lock);
	key = copy_stack(place, &frames);
	if (lower_32_bits(key) != id || !upper_32_bits(key))
		frames.count = 0;
	if (table->retired[place].id == id && table->retired[place].names)
		names = kstrdup(table->retired[place].names, GFP_KERNEL);
	else
		names = name_frames(&frames);
	mutex_unlock(&names_lock);
	return names;
}

/* Other code may come to lie at its addresses, so no later sleep may find it. */
static void retire(u32 place, u64 key, const struct sm_frames *frames)
{
	kfree(table->retired[place].names);
	table->retired[place].names = name_frames(frames);
	table->retired[place].id = lower_32_bits(key);

	raw_spin_lock_irq(&table_lock);
	if (table->keys[place] == key)
		WRITE_ONCE(table->keys[place], lower_32_bits(key));
	raw_spin_unlock_irq(&table_lock);
}

static bool is_freed(const struct sm_frames *frames, const struct module *module, bool whole)
{
	u32 i;

	for (i = 0; i < frames->count; i++)
		if (whole ? within_module(frames->addresses[i], module) :
			    within_module_init(frames->addresses[i], module))
			return true;
	return false;
}

/* A module that goes is about to be freed, and so is the init code of one that comes to life. */
static int module_changed(struct notifier_block *block, unsigned long state, void *module)
{
	struct sm_frames frames;
	u32 place;

	if (state != MODULE_STATE_GOING && state != MODULE_STATE_LIVE)
		return NOTIFY_DONE;
	mutex_lock(&names_lock);
	for (place = 0; place < NR_STACKS; place++) {
		u64 key = READ_ONCE(table->keys[place]) ? copy_stack(place, &frames) : 0;

		if (upper_32_bits(key) && is_freed(&frames, module, state == MODULE_STATE_GOING))
			retire(place, key, &frames);
	}
	mutex_unlock(&names_lock);
	return NOTIFY_OK;
}

static struct notifier_block module_notifier = { .notifier_call = module_changed };

int sm_stacks_init(void)
{
	int err;

	table = kvzalloc(sizeof(*table), GFP_KERNEL | __GFP_NOWARN);
	err = table ? register_module_notifier(&module_notifier) : -ENOMEM;
	if (err)
		kvfree(table);
	return err;
}

void sm_stacks_exit(void)
{
	u32 place;

	unregister_module_notifier(&module_notifier);
	for (place = 0; place < NR_STACKS; place++)
		kfree(table->retired[place].names);
	kvfree(table);
}
