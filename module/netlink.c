// SPDX-License-Identifier: GPL-2.0-only
/* The generic netlink family, as uapi/netlink.h describes it. */
#include <linux/module.h>
#include <linux/pid_namespace.h>
#include <net/genetlink.h>

#include "cgroups.h"
#include "clock.h"
#include "compat.h"
#include "control.h"
#include "cpu.h"
#include "describe.h"
#include "interfaces.h"
#include "sleeps.h"
#include "stacks.h"
#include "stats.h"

static struct genl_family family;

/* As sm_permitted(), but also of whoever opened the socket. */
static int check_permitted(const struct sk_buff *request, struct netlink_ext_ack *extack)
{
	if (netlink_capable(request, CAP_SYS_ADMIN))
		return 0;
	NL_SET_ERR_MSG(extack, "schedmon needs CAP_SYS_ADMIN in the initial user namespace");
	return -EPERM;
}

static int start_dump(struct netlink_callback *cb)
{
	return check_permitted(cb->skb, cb->extack);
}

static void *put_dump_header(struct sk_buff *skb, struct netlink_callback *cb)
{
	const struct genlmsghdr *request = nlmsg_data(cb->nlh);

	return genlmsg_put(skb, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq, &family,
			   NLM_F_MULTI, request->cmd);
}

/* Keeps the message that began at @header, or takes it back after @err. */
static int end_message(struct sk_buff *skb, void *header, int err)
{
	if (err)
		genlmsg_cancel(skb, header);
	else
		genlmsg_end(skb, header);
	return err;
}

/* What a dump returns once stopped at @err. A full buffer is an error only if it is empty. */
static int end_batch(const struct sk_buff *skb, int err)
{
	return err && (err != -EMSGSIZE || !skb->len) ? err : skb->len;
}

static int put_config(struct sk_buff *skb)
{
	struct sm_config config;

	sm_control_get(&config);
	return nla_put_u32(skb, SCHEDMON_A_ENABLE, config.enable) ?:
	       nla_put_u32(skb, SCHEDMON_A_COST_SAMPLE, config.cost_sample) ?:
	       nla_put_u32(skb, SCHEDMON_A_BUDGET_PPM, config.budget_ppm) ?:
	       nla_put_u32(skb, SCHEDMON_A_SLEEP_MIN_US, config.sleep_min_us) ?:
	       nla_put_u32(skb, SCHEDMON_A_BUFFER_KB, sm_ring_blocks * (SM_BLOCK_SIZE / 1024)) ?:
	       nla_put_u32(skb, SCHEDMON_A_CLOCK, sm_clock.monotonic ? SCHEDMON_CLOCK_MONOTONIC :
								       SCHEDMON_CLOCK_COUNTER) ?:
	       nla_put_u32(skb, SCHEDMON_A_CYCLES_KHZ, sm_clock.cycles_khz) ?:
	       nla_put_string(skb, SCHEDMON_A_VERSION, SCHEDMON_VERSION);
}

static int put_stats(struct sk_buff *skb, int cpu)
{
	struct sm_stats *stats = sm_stats_read(cpu, false);
	int err;

	if (!stats)
		return -ENOMEM;
	err = nla_put_u32(skb, SCHEDMON_A_NR_CPUS, stats->nr_cpus) ?:
	      nla_put_u64_64bit(skb, SCHEDMON_A_UPTIME_NS, stats->elapsed_ns, SCHEDMON_A_PAD) ?:
	      nla_put(skb, SCHEDMON_A_COUNTERS, sizeof(stats->counters), stats->counters) ?:
	      nla_put(skb, SCHEDMON_A_HISTOGRAM, sizeof(stats->histogram), stats->histogram) ?:
	      nla_put(skb, SCHEDMON_A_COSTS, sizeof(stats->costs), stats->costs);
	kfree(stats);
	return err;
}

/* Builds the reply of GET_CONFIG or of GET_STATS. */
static struct sk_buff *new_reply(u8 command, u32 portid, u32 seq)
{
	struct sk_buff *skb = genlmsg_new(NLMSG_DEFAULT_SIZE, GFP_KERNEL);
	void *header;
	int err;

	if (!skb)
		return ERR_PTR(-ENOMEM);
	header = genlmsg_put(skb, portid, seq, &family, 0, command);
	err = command == SCHEDMON_CMD_GET_CONFIG ? put_config(skb) : put_stats(skb, SM_ALL_CPUS);
	if (end_message(skb, header, err)) {
		nlmsg_free(skb);
		return ERR_PTR(err);
	}
	return skb;
}

static int get(struct sk_buff *request, struct genl_info *info)
{
	int err = check_permitted(request, info->extack);
	struct sk_buff *skb;

	if (err)
		return err;
	skb = new_reply(info->genlhdr->cmd, info->snd_portid, info->snd_seq);
	return IS_ERR(skb) ? PTR_ERR(skb) : genlmsg_reply(skb, info);
}

static u32 changed_value(const struct genl_info *info, enum schedmon_attr attr)
{
	return info->attrs[attr] ? nla_get_u32(info->attrs[attr]) : SM_UNCHANGED;
}

static int set_config(struct sk_buff *request, struct genl_info *info)
{
	struct sm_config change = {
		.enable = changed_value(info, SCHEDMON_A_ENABLE),
		.cost_sample = changed_value(info, SCHEDMON_A_COST_SAMPLE),
		.budget_ppm = changed_value(info, SCHEDMON_A_BUDGET_PPM),
		.sleep_min_us = changed_value(info, SCHEDMON_A_SLEEP_MIN_US),
	};
	int err = check_permitted(request, info->extack);

	if (err)
		return err;
	err = sm_control_change(&change);
	if (err)
		NL_SET_ERR_MSG(info->extack, "cannot attach the probes");
	return err;
}

static int config_changed(struct notifier_block *block, unsigned long event, void *unused)
{
	struct sk_buff *skb = new_reply(SCHEDMON_CMD_GET_CONFIG, 0, 0);

	if (IS_ERR(skb))
		genl_set_err(&family, &init_net, 0, 0, PTR_ERR(skb));
	else
		genlmsg_multicast(&family, skb, 0, 0, GFP_KERNEL);
	return NOTIFY_OK;
}

static int dump_stats(struct sk_buff *skb, struct netlink_callback *cb)
{
	long *cpu = &cb->args[0];
	int err = 0;

	for (; *cpu < nr_cpu_ids; ++*cpu) {
		void *header;

		if (!sm_cpu_with_ring(*cpu))
			continue;
		header = put_dump_header(skb, cb);
		err = !header ? -EMSGSIZE :
		      end_message(skb, header,
				  nla_put_u32(skb, SCHEDMON_A_CPU, *cpu) ?: put_stats(skb, *cpu));
		if (err)
			break;
	}
	return end_batch(skb, err);
}

/* An attribute is aligned to only four bytes, so @records is built apart from the message. */
static int put_records(struct sk_buff *skb, struct netlink_callback *cb, void *records, u32 size)
{
	void *header = put_dump_header(skb, cb);

	if (!header)
		return -EMSGSIZE;
	return end_message(skb, header, nla_put(skb, SCHEDMON_A_RECORDS, size, records));
}

struct task_records {
	struct schedmon_identity identity;
	struct schedmon_priority priority;
	u8 affinity[];
};

static int dump_tasks(struct sk_buff *skb, struct netlink_callback *cb)
{
	u32 size = sizeof(struct task_records) + sm_affinity_size();
	u32 most = size + struct_size((struct schedmon_namespaces *)NULL, levels, MAX_PID_NS_LEVEL);
	struct task_records *records = kmalloc(most, GFP_KERNEL);
	long *tid = &cb->args[0];
	struct pid *pid;
	int err = 0;

	if (!records)
		return -ENOMEM;
	rcu_read_lock();
	for (; (pid = find_ge_pid(*tid, &init_pid_ns)); ++*tid) {
		struct task_struct *task = pid_task(pid, PIDTYPE_PID);

		*tid = pid_nr(pid);
		if (!task)
			continue;
		memset(records, 0, size + sm_namespaces_size(pid));
		sm_describe_identity(&records->identity, task, SCHEDMON_IDENTITY_DUMP, task->comm);
		sm_describe_priority(&records->priority, task, READ_ONCE(task->prio), NULL);
		sm_describe_affinity((void *)records->affinity, task);
		if (sm_namespaces_size(pid))
			sm_describe_namespaces((void *)records + size, task, pid);
		err = put_records(skb, cb, records, size + sm_namespaces_size(pid));
		if (err)
			break;
	}
	rcu_read_unlock();
	kfree(records);
	return end_batch(skb, err);
}

static u64 ticks_or(struct netlink_callback *cb, enum schedmon_attr attr, u64 otherwise)
{
	struct nlattr **attrs = sm_dump_attrs(cb);

	return attrs && attrs[attr] ? nla_get_u64(attrs[attr]) : otherwise;
}

static int dump_sleeps(struct sk_buff *skb, struct netlink_callback *cb)
{
	u64 from = ticks_or(cb, SCHEDMON_A_FROM_TICKS, 0);
	u64 to = ticks_or(cb, SCHEDMON_A_TO_TICKS, sm_ticks_at(get_cycles()));
	long *tid = &cb->args[0];
	struct pid *pid;
	int err = 0;

	rcu_read_lock();
	for (; (pid = find_ge_pid(*tid, &init_pid_ns)); ++*tid) {
		struct task_struct *task = pid_task(pid, PIDTYPE_PID);
		struct schedmon_sleep record = {};

		*tid = pid_nr(pid);
		if (task && sm_sleep_describe_open(&record, task, from, to))
			err = put_records(skb, cb, &record, sizeof(record));
		if (err)
			break;
	}
	rcu_read_unlock();
	return end_batch(skb, err);
}

static int reply_with_frames(struct genl_info *info, const char *names)
{
	struct sk_buff *skb = genlmsg_new(nla_total_size(strlen(names) + 1), GFP_KERNEL);
	void *header;
	int err;

	if (!skb)
		return -ENOMEM;
	header = genlmsg_put_reply(skb, info, &family, 0, SCHEDMON_CMD_GET_STACK);
	err = end_message(skb, header, nla_put_string(skb, SCHEDMON_A_FRAMES, names));
	if (!err)
		return genlmsg_reply(skb, info);
	nlmsg_free(skb);
	return err;
}

static int get_stack(struct sk_buff *request, struct genl_info *info)
{
	int err = check_permitted(request, info->extack);
	char *names;

	if (err)
		return err;
	if (!info->attrs[SCHEDMON_A_STACK]) {
		NL_SET_ERR_MSG(info->extack, "a request for a stack needs its id");
		return -EINVAL;
	}
	names = sm_stack_names(nla_get_u32(info->attrs[SCHEDMON_A_STACK]));
	err = names ? reply_with_frames(info, names) : -ENOMEM;
	kfree(names);
	return err;
}

struct cgroup_buffers {
	char path[SCHEDMON_PATH_SIZE];
	u8 records[sizeof(struct schedmon_cgroup) + SCHEDMON_PATH_SIZE +
		   sizeof(struct schedmon_settings)] __aligned(8);
};

/*
 * The place in the tree is kept as a reference to the next cgroup, which stays in its parent's list
 * for as long as that is held, even if it is removed.
 */
static int release_cgroup(struct netlink_callback *cb)
{
	if (cb->args[0])
		css_put((struct cgroup_subsys_state *)cb->args[0]);
	cb->args[0] = 0;
	return 0;
}

static int dump_cgroups(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct cgroup_subsys_state *css = (void *)cb->args[0], *root;
	long *finished = &cb->args[1];
	struct cgroup_buffers *buffers;
	int err = 0;
	u32 size;

	if (*finished)
		return 0;
	buffers = kmalloc(sizeof(*buffers), GFP_KERNEL);
	if (!buffers)
		return -ENOMEM;
	rcu_read_lock();
	root = &sm_root_cgroup()->self;
	for (css = css ?: root; css; css = css_next_descendant_pre(css, root)) {
		if (!css_tryget_online(css))
			continue;
		memset(buffers, 0, sizeof(*buffers));
		cgroup_path(css->cgroup, buffers->path, sizeof(buffers->path));
		size = sm_cgroup_size(buffers->path);
		sm_describe_cgroup((void *)buffers->records, css->cgroup, buffers->path);
		sm_describe_settings((void *)buffers->records + size, css->cgroup);
		err = put_records(skb, cb, buffers->records,
				  size + sizeof(struct schedmon_settings));
		if (err)
			break;
		css_put(css);
	}
	rcu_read_unlock();
	release_cgroup(cb);
	cb->args[0] = (long)css;
	*finished = !css;
	kfree(buffers);
	return end_batch(skb, err);
}

struct records_dump {
	struct sm_cpu *cpu;
	u64 seq;
	u64 last;
};

static int start_records(struct netlink_callback *cb)
{
	struct nlattr **attrs = sm_dump_attrs(cb);
	struct records_dump *dump = (void *)cb->ctx;
	int err = start_dump(cb);

	if (err)
		return err;
	if (!attrs || !attrs[SCHEDMON_A_CPU]) {
		NL_SET_ERR_MSG(cb->extack, "a dump of records needs a CPU");
		return -EINVAL;
	}
	dump->cpu = sm_cpu_with_ring(nla_get_u32(attrs[SCHEDMON_A_CPU]));
	if (!dump->cpu) {
		NL_SET_ERR_MSG_ATTR(cb->extack, attrs[SCHEDMON_A_CPU], "this CPU has no ring");
		return -ENXIO;
	}
	dump->last = sm_cpu_head(dump->cpu);
	dump->seq = sm_first_block(dump->last, sm_ring_blocks);
	if (attrs[SCHEDMON_A_SEQ])
		dump->seq = max(dump->seq, nla_get_u64(attrs[SCHEDMON_A_SEQ]));
	cb->min_dump_alloc = SM_BLOCK_SIZE + 256;
	return 0;
}

static int put_block(struct sk_buff *skb, struct netlink_callback *cb,
		     const struct schedmon_block *block, u64 seq)
{
	void *header = put_dump_header(skb, cb);

	if (!header)
		return -EMSGSIZE;
	return end_message(skb, header,
			   nla_put_u32(skb, SCHEDMON_A_CPU, block->cpu) ?:
			   nla_put_u64_64bit(skb, SCHEDMON_A_SEQ, seq, SCHEDMON_A_PAD) ?:
			   nla_put(skb, SCHEDMON_A_BLOCK, block->used, block));
}

static int dump_records(struct sk_buff *skb, struct netlink_callback *cb)
{
	struct schedmon_block *block = kmalloc(SM_BLOCK_SIZE, GFP_KERNEL);
	struct records_dump *dump = (void *)cb->ctx;
	int err = 0;

	if (!block)
		return -ENOMEM;
	for (; dump->seq <= dump->last; dump->seq++) {
		if (sm_cpu_copy_block(dump->cpu, dump->seq, block))
			err = put_block(skb, cb, block, dump->seq);
		if (err)
			break;
	}
	kfree(block);
	return end_batch(skb, err);
}

static SM_NETLINK_RANGE budget_range = { .max = SCHEDMON_MAX_BUDGET_PPM };
static SM_NETLINK_RANGE sleep_min_range = { .max = SCHEDMON_MAX_SLEEP_MIN_US };

static const struct nla_policy no_attrs[SCHEDMON_A_PAD + 1];

static const struct nla_policy config_policy[SCHEDMON_A_SLEEP_MIN_US + 1] = {
	[SCHEDMON_A_ENABLE] = NLA_POLICY_MAX(NLA_U32, 1),
	[SCHEDMON_A_COST_SAMPLE] = NLA_POLICY_RANGE(NLA_U32, 1, SCHEDMON_MAX_COST_SAMPLE),
	[SCHEDMON_A_BUDGET_PPM] = NLA_POLICY_FULL_RANGE(NLA_U32, &budget_range),
	[SCHEDMON_A_SLEEP_MIN_US] = NLA_POLICY_FULL_RANGE(NLA_U32, &sleep_min_range),
};

static const struct nla_policy records_policy[SCHEDMON_A_SEQ + 1] = {
	[SCHEDMON_A_CPU] = { .type = NLA_U32 },
	[SCHEDMON_A_SEQ] = { .type = NLA_U64 },
};

static const struct nla_policy sleeps_policy[SCHEDMON_A_TO_TICKS + 1] = {
	[SCHEDMON_A_FROM_TICKS] = { .type = NLA_U64 },
	[SCHEDMON_A_TO_TICKS] = { .type = NLA_U64 },
};

static const struct nla_policy stack_policy[SCHEDMON_A_STACK + 1] = {
	[SCHEDMON_A_STACK] = { .type = NLA_U32 },
};

#define POLICY(table) .policy = table, .maxattr = ARRAY_SIZE(table) - 1

static const struct genl_ops ops[] = {
	{ .cmd = SCHEDMON_CMD_GET_CONFIG, POLICY(no_attrs), .doit = get },
	{ .cmd = SCHEDMON_CMD_SET_CONFIG, POLICY(config_policy), .doit = set_config },
	{ .cmd = SCHEDMON_CMD_GET_STATS, POLICY(no_attrs), .doit = get,
	  .start = start_dump, .dumpit = dump_stats },
	{ .cmd = SCHEDMON_CMD_GET_TASKS, POLICY(no_attrs),
	  .start = start_dump, .dumpit = dump_tasks },
	{ .cmd = SCHEDMON_CMD_GET_CGROUPS, POLICY(no_attrs),
	  .start = start_dump, .dumpit = dump_cgroups, .done = release_cgroup },
	{ .cmd = SCHEDMON_CMD_GET_RECORDS, POLICY(records_policy),
	  .start = start_records, .dumpit = dump_records },
	{ .cmd = SCHEDMON_CMD_GET_SLEEPS, POLICY(sleeps_policy),
	  .start = start_dump, .dumpit = dump_sleeps },
	{ .cmd = SCHEDMON_CMD_GET_STACK, POLICY(stack_policy), .doit = get_stack },
};

static const struct genl_multicast_group groups[] = {
	{ .name = SCHEDMON_GENL_GROUP_CONFIG, .flags = SM_GENL_MCAST_ADMIN },
};

static struct genl_family family __ro_after_init = {
	.name = SCHEDMON_GENL_NAME,
	.version = SCHEDMON_GENL_VERSION,
	.module = THIS_MODULE,
	.netnsok = true,
	.parallel_ops = true,
	.ops = ops,
	.n_ops = ARRAY_SIZE(ops),
	.mcgrps = groups,
	.n_mcgrps = ARRAY_SIZE(groups),
};

static struct notifier_block config_notifier = { .notifier_call = config_changed };

int sm_netlink_init(void)
{
	int err = genl_register_family(&family);

	if (!err)
		blocking_notifier_chain_register(&sm_config_notifier, &config_notifier);
	return err;
}

void sm_netlink_exit(void)
{
	blocking_notifier_chain_unregister(&sm_config_notifier, &config_notifier);
	genl_unregister_family(&family);
}
