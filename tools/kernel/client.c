// SPDX-License-Identifier: GPL-2.0-only
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>
#include <sys/socket.h>

#include "base/error.h"
#include "kernel/client.h"
#include "kernel/load.h"

#define RECEIVE_BYTES	(32 << 10)

#define COUNTER(id, name, kind, unit, meaning) { #name, SCHEDMON_KIND_##kind, unit, meaning },
#define PROBE_NAME(id, name, hooks) name,

const struct counter_info counter_infos[SCHEDMON_NR_COUNTERS] = { SCHEDMON_COUNTERS(COUNTER) };
const char *const probe_names[SCHEDMON_NR_PROBES] = { SCHEDMON_PROBES(PROBE_NAME) };

struct client {
	struct nl_sock *socket;
	int family;
};

/* One request's way of taking its replies. */
struct exchange {
	void (*take)(struct nlattr **attrs, void *context);
	void *context;
	bool finished;
	int error;
};

struct client *client_open(void)
{
	struct client *client = xzalloc(sizeof(*client));
	int err;

	client->socket = xcheck(nl_socket_alloc());
	err = genl_connect(client->socket);
	if (!err) {
		nl_socket_set_msg_buf_size(client->socket, RECEIVE_BYTES);
		client->family = genl_ctrl_resolve(client->socket, SCHEDMON_GENL_NAME);
		if (client->family >= 0)
			return client;
		err = client->family;
	}
	if (err == -NLE_OBJ_NOTFOUND)
		pr_module_not_loaded();
	else
		pr_err("cannot use generic netlink: %s", nl_geterror(err));
	client_close(client);
	return NULL;
}

void client_close(struct client *client)
{
	if (client)
		nl_socket_free(client->socket);
	free(client);
}

static int on_reply(struct nl_msg *message, void *data)
{
	struct nlattr *attrs[SCHEDMON_A_MAX + 1];
	struct exchange *exchange = data;

	if (!genlmsg_parse(nlmsg_hdr(message), 0, attrs, SCHEDMON_A_MAX, NULL) && exchange->take)
		exchange->take(attrs, exchange->context);
	return NL_OK;
}

/* An ack, or the end of a dump. Either starts with an errno, negated. */
static int on_end(struct nl_msg *message, void *data)
{
	struct exchange *exchange = data;

	if (nlmsg_datalen(nlmsg_hdr(message)) >= (int)sizeof(int))
		exchange->error = -*(int *)nlmsg_data(nlmsg_hdr(message));
	exchange->finished = true;
	return NL_STOP;
}

static int on_error(struct sockaddr_nl *address, struct nlmsgerr *error, void *data)
{
	struct exchange *exchange = data;

	exchange->error = -error->error;
	exchange->finished = true;
	return NL_STOP;
}

static struct nl_msg *new_request(struct client *client, enum schedmon_cmd command, int flags)
{
	struct nl_msg *message = xcheck(nlmsg_alloc());

	xcheck(genlmsg_put(message, NL_AUTO_PORT, NL_AUTO_SEQ, client->family, 0, flags, command,
			   SCHEDMON_GENL_VERSION));
	return message;
}

/* Sends and frees @request, and passes each reply to @take. */
static int transact(struct client *client, struct nl_msg *request,
		    void (*take)(struct nlattr **attrs, void *context), void *context)
{
	struct exchange exchange = { take, context };
	struct nl_cb *callbacks = xcheck(nl_cb_alloc(NL_CB_DEFAULT));
	int err = nl_send_auto(client->socket, request);

	nlmsg_free(request);
	nl_cb_set(callbacks, NL_CB_VALID, NL_CB_CUSTOM, on_reply, &exchange);
	nl_cb_set(callbacks, NL_CB_ACK, NL_CB_CUSTOM, on_end, &exchange);
	nl_cb_set(callbacks, NL_CB_FINISH, NL_CB_CUSTOM, on_end, &exchange);
	nl_cb_err(callbacks, NL_CB_CUSTOM, on_error, &exchange);
	while (err >= 0 && !exchange.finished)
		err = nl_recvmsgs(client->socket, callbacks);
	nl_cb_put(callbacks);

	if (exchange.error == EPERM)
		return pr_err("cannot talk to the module: permission denied (run as root)");
	if (exchange.error == ENOENT)
		return pr_err("the module has been unloaded");
	if (exchange.error)
		return pr_err("the module refused a request: %s", errno_text(exchange.error));
	return err < 0 ? pr_err("cannot talk to the module: %s", nl_geterror(err)) : 0;
}

/* A newer module may send more than we know of, and an older one less. */
#define copy_attr(to, attr) nla_memcpy(&(to), attr, sizeof(to))

static void take_config(struct nlattr **attrs, void *context)
{
	struct module_config *config = context;

	*config = (struct module_config){};
	copy_attr(config->enable, attrs[SCHEDMON_A_ENABLE]);
	copy_attr(config->cost_sample, attrs[SCHEDMON_A_COST_SAMPLE]);
	copy_attr(config->budget_ppm, attrs[SCHEDMON_A_BUDGET_PPM]);
	copy_attr(config->sleep_min_us, attrs[SCHEDMON_A_SLEEP_MIN_US]);
	copy_attr(config->buffer_kb, attrs[SCHEDMON_A_BUFFER_KB]);
	copy_attr(config->clock, attrs[SCHEDMON_A_CLOCK]);
	copy_attr(config->cycles_khz, attrs[SCHEDMON_A_CYCLES_KHZ]);
	nla_memcpy(config->version, attrs[SCHEDMON_A_VERSION], sizeof(config->version) - 1);
}

int client_get_config(struct client *client, struct module_config *config)
{
	return transact(client, new_request(client, SCHEDMON_CMD_GET_CONFIG, 0), take_config,
			config);
}

static void put_change(struct nl_msg *request, enum schedmon_attr attr, u32 value)
{
	if (value != CONFIG_UNCHANGED && nla_put_u32(request, attr, value))
		out_of_memory();
}

int client_set_config(struct client *client, const struct module_config *change)
{
	struct nl_msg *request = new_request(client, SCHEDMON_CMD_SET_CONFIG, 0);

	put_change(request, SCHEDMON_A_ENABLE, change->enable);
	put_change(request, SCHEDMON_A_COST_SAMPLE, change->cost_sample);
	put_change(request, SCHEDMON_A_BUDGET_PPM, change->budget_ppm);
	put_change(request, SCHEDMON_A_SLEEP_MIN_US, change->sleep_min_us);
	return transact(client, request, NULL, NULL);
}

static void take_stats(struct nlattr **attrs, void *context)
{
	struct module_stats *stats = context;

	*stats = (struct module_stats){ .cpu = CPU_UNKNOWN };
	copy_attr(stats->cpu, attrs[SCHEDMON_A_CPU]);
	copy_attr(stats->nr_cpus, attrs[SCHEDMON_A_NR_CPUS]);
	copy_attr(stats->uptime_ns, attrs[SCHEDMON_A_UPTIME_NS]);
	copy_attr(stats->counters, attrs[SCHEDMON_A_COUNTERS]);
	copy_attr(stats->histogram, attrs[SCHEDMON_A_HISTOGRAM]);
	copy_attr(stats->costs, attrs[SCHEDMON_A_COSTS]);
}

int client_get_totals(struct client *client, struct module_stats *totals)
{
	return transact(client, new_request(client, SCHEDMON_CMD_GET_STATS, 0), take_stats, totals);
}

static void take_cpu_stats(struct nlattr **attrs, void *context)
{
	struct cpu_stats *stats = context;

	take_stats(attrs, array_add(&stats->cpus));
}

int client_get_cpus(struct client *client, struct cpu_stats *stats)
{
	stats->cpus.nr = 0;
	return transact(client, new_request(client, SCHEDMON_CMD_GET_STATS, NLM_F_DUMP),
			take_cpu_stats, stats);
}

struct dump {
	void (*take)(const void *records, size_t size, void *context);
	void *context;
};

static void take_records(struct nlattr **attrs, void *context)
{
	struct nlattr *records = attrs[SCHEDMON_A_RECORDS];
	struct dump *dump = context;

	if (records)
		dump->take(nla_data(records), nla_len(records), dump->context);
}

int client_dump(struct client *client, enum schedmon_cmd command,
		void (*take)(const void *records, size_t size, void *context), void *context)
{
	struct dump dump = { take, context };

	return transact(client, new_request(client, command, NLM_F_DUMP), take_records, &dump);
}

int client_dump_sleeps(struct client *client, u64 from_ticks, u64 to_ticks,
		       void (*take)(const void *records, size_t size, void *context),
		       void *context)
{
	struct nl_msg *request = new_request(client, SCHEDMON_CMD_GET_SLEEPS, NLM_F_DUMP);

	if (nla_put_u64(request, SCHEDMON_A_FROM_TICKS, from_ticks) ||
	    nla_put_u64(request, SCHEDMON_A_TO_TICKS, to_ticks))
		out_of_memory();
	return transact(client, request, take_records, &(struct dump){ take, context });
}

static void take_frames(struct nlattr **attrs, void *context)
{
	char **frames = context;

	if (attrs[SCHEDMON_A_FRAMES])
		*frames = xcheck(nla_strdup(attrs[SCHEDMON_A_FRAMES]));
}

int client_get_stack(struct client *client, u32 id, char **frames)
{
	struct nl_msg *request = new_request(client, SCHEDMON_CMD_GET_STACK, 0);

	if (nla_put_u32(request, SCHEDMON_A_STACK, id))
		out_of_memory();
	*frames = NULL;
	return transact(client, request, take_frames, frames);
}

struct schedmon_cost stats_total_cost(const struct module_stats *stats)
{
	struct schedmon_cost total = {};

	for (int probe = 0; probe < SCHEDMON_NR_PROBES; probe++) {
		total.calls += stats->costs[probe].calls;
		total.cycles += stats->costs[probe].cycles;
		total.ns += stats->costs[probe].ns;
	}
	return total;
}
