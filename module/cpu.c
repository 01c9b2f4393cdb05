// SPDX-License-Identifier: GPL-2.0-only
/* The memory of each CPU's state and ring. */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "cpu.h"

/* Fail the load, or the CPU's start, rather than wake the OOM killer. */
#define RING_GFP	(GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)

struct sm_cpu __percpu *sm_cpus __read_mostly;
struct sm_tasks sm_tasks;
struct cpumask sm_ring_cpus;
u32 sm_ring_blocks __read_mostly;
unsigned int sm_nr_readers __read_mostly;
struct workqueue_struct *sm_workqueue;

void sm_cpu_init(struct sm_cpu *cpu, u16 id, const struct sm_tasks *tasks)
{
	cpu->id = id;
	cpu->tasks = *tasks;
	cpu->running = &cpu->no_task;
}

static void free_ring(struct sm_cpu *cpu)
{
	unsigned long i;

	if (!cpu->pages)
		return;
	vunmap(cpu->ring.shared);
	for (i = 0; i < sm_ring_pages() && cpu->pages[i]; i++)
		__free_page(cpu->pages[i]);
	kvfree(cpu->pages);
	cpu->pages = NULL;
}

static int alloc_ring(struct sm_cpu *cpu)
{
	unsigned long i, nr_pages = sm_ring_pages();
	int node = cpu_to_node(cpu->id);
	void *area;

	cpu->pages = kvcalloc(nr_pages, sizeof(*cpu->pages), GFP_KERNEL | __GFP_NOWARN);
	if (!cpu->pages)
		return -ENOMEM;
	for (i = 0; i < nr_pages; i++) {
		cpu->pages[i] = alloc_pages_node(node, RING_GFP, 0);
		if (!cpu->pages[i])
			goto fail;
	}
	area = vmap(cpu->pages, nr_pages, VM_MAP, PAGE_KERNEL);
	if (!area)
		goto fail;
	sm_ring_init(&cpu->ring, area, area + PAGE_SIZE, sm_ring_blocks);
	return 0;
fail:
	free_ring(cpu);
	return -ENOMEM;
}

/* Does nothing if the CPU has one. */
int sm_cpu_add_ring(unsigned int id)
{
	struct sm_cpu *cpu = per_cpu_ptr(sm_cpus, id);
	int err = cpu->pages ? 0 : alloc_ring(cpu);

	if (err)
		return err;
	/* Pairs with sm_cpu_with_ring(): whoever sees the bit must see the ring. */
	smp_mb__before_atomic();
	cpumask_set_cpu(id, &sm_ring_cpus);
	return 0;
}

/* Returns NULL unless @id, which may be any number, is a CPU that has a ring. */
struct sm_cpu *sm_cpu_with_ring(unsigned long id)
{
	if (id >= nr_cpu_ids || !cpumask_test_cpu(id, &sm_ring_cpus))
		return NULL;
	/* Pairs with sm_cpu_add_ring(). */
	smp_rmb();
	return per_cpu_ptr(sm_cpus, id);
}

/* Reads a block as uapi/ring.h prescribes. Returns its length, or 0 if it is not in the ring. */
u32 sm_cpu_copy_block(const struct sm_cpu *cpu, u64 seq, struct schedmon_block *copy)
{
	const struct schedmon_block *block = sm_ring_block(&cpu->ring, seq);
	u32 used;

	/* Pairs with sm_ring_open(). */
	if (smp_load_acquire(&block->seq) != seq)
		return 0;
	/* Pairs with sm_ring_commit(). */
	used = smp_load_acquire(&block->used);
	/* The writer may be overwriting it, which the check below finds. */
	data_race(memcpy(copy, block, used));
	copy->used = used;
	/* Pairs with the smp_wmb() in sm_ring_open(): a torn copy must show in @seq. */
	smp_rmb();
	return READ_ONCE(block->seq) == seq ? used : 0;
}

void sm_cpus_exit(void)
{
	unsigned int id;

	sm_for_each_ring(id) {
		irq_work_sync(&per_cpu_ptr(sm_cpus, id)->wake_readers);
		free_ring(per_cpu_ptr(sm_cpus, id));
	}
	if (sm_workqueue)
		destroy_workqueue(sm_workqueue);
	free_percpu(sm_cpus);
	sm_tasks_exit(&sm_tasks);
}

int sm_cpus_init(u32 buffer_kb, u32 max_tasks)
{
	unsigned int id;
	int err;

	sm_ring_blocks = roundup_pow_of_two(DIV_ROUND_UP(buffer_kb, SM_BLOCK_SIZE / 1024));
	if (sm_ring_pages() * num_online_cpus() > totalram_pages() / 2) {
		pr_err("schedmon: buffer_kb=%u on %u CPUs would take over half the memory\n",
		       buffer_kb, num_online_cpus());
		return -ENOMEM;
	}

	/* At half full, a task's window has no room about once in a hundred. */
	err = sm_tasks_init(&sm_tasks, 2 * max_tasks);
	if (err)
		return err;
	sm_cpus = alloc_percpu_gfp(struct sm_cpu, GFP_KERNEL | __GFP_NOWARN);
	sm_workqueue = alloc_workqueue("schedmon", WQ_UNBOUND | WQ_HIGHPRI, 0);
	if (!sm_cpus || !sm_workqueue) {
		sm_cpus_exit();
		return -ENOMEM;
	}
	for_each_possible_cpu(id)
		sm_cpu_init(per_cpu_ptr(sm_cpus, id), id, &sm_tasks);
	return 0;
}
