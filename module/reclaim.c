// SPDX-License-Identifier: GPL-2.0-only
#include <linux/swap.h>

/* This one includes nothing that it needs. */
#include <linux/compaction.h>

struct compact_control;

#include <trace/events/compaction.h>
#include <trace/events/vmscan.h>

#include "compat.h"
#include "cost.h"
#include "emit.h"
#include "reclaim.h"

static void mark(void *data, u8 type)
{
	struct sm_call call;

	sm_call_enter(&call, data, SCHEDMON_PROBE_RECLAIM);
	sm_emit(call.cpu, sm_call_now(&call), type, 0, current->pid);
	sm_call_exit(&call);
}

static void probe_begin(void *data, SM_RECLAIM_BEGIN_PARAMS)
{
	mark(data, SCHEDMON_REC_RECLAIM);
}

static void __maybe_unused probe_node_begin(void *data, int node, int order, gfp_t flags)
{
	mark(data, SCHEDMON_REC_RECLAIM);
}

static void probe_end(void *data, SM_RECLAIM_END_PARAMS)
{
	mark(data, SCHEDMON_REC_RECLAIMED);
}

/* Compaction is kcompactd's own work, as reclaim is kswapd's. */
static void __maybe_unused probe_compaction_begin(void *data, struct compact_control *control,
						  unsigned long start, unsigned long end, bool sync)
{
	if (!(current->flags & PF_KTHREAD))
		mark(data, SCHEDMON_REC_RECLAIM);
}

static void __maybe_unused probe_compaction_end(void *data, struct compact_control *control,
						unsigned long start, unsigned long end, bool sync,
						int status)
{
	if (!(current->flags & PF_KTHREAD))
		mark(data, SCHEDMON_REC_RECLAIMED);
}

static struct sm_hook hooks[] = {
	SM_HOOK(mm_vmscan_direct_reclaim_begin, probe_begin),
	SM_HOOK(mm_vmscan_direct_reclaim_end, probe_end),
#ifdef CONFIG_MEMCG
	SM_HOOK(mm_vmscan_memcg_reclaim_begin, probe_begin),
	SM_HOOK(mm_vmscan_memcg_reclaim_end, probe_end),
#endif
#ifdef CONFIG_NUMA
	SM_HOOK(mm_vmscan_node_reclaim_begin, probe_node_begin),
	SM_HOOK(mm_vmscan_node_reclaim_end, probe_end),
#endif
#ifdef CONFIG_COMPACTION
	SM_HOOK(mm_compaction_begin, probe_compaction_begin),
	SM_HOOK(mm_compaction_end, probe_compaction_end),
#endif
	{}
};

const struct sm_probe_set sm_reclaim_probes = {
	.name = "reclaim",
	.feature = SCHEDMON_FEATURE_RECLAIM,
	.hooks = hooks,
};
