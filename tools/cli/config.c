// SPDX-License-Identifier: GPL-2.0-only
/* schedmon config: the module's settings, over netlink. */
#include "base/error.h"
#include "cli/command.h"
#include "cli/common/chosen.h"
#include "cli/common/live_command.h"
#include "kernel/client.h"
#include "output/json.h"

static bool enable, disable;
static u64 cost_sample = CONFIG_UNCHANGED, budget_ppm = CONFIG_UNCHANGED;
static u32 sleep_min_us = CONFIG_UNCHANGED;

static void print_config(const struct module_config *config)
{
	struct output out = { .file = stdout, .format = chosen_format };
	struct json_object *object = json_new_object();

	json_set(object, "enable", json_flag(config->enable));
	json_set(object, "cost_sample", json_u64(config->cost_sample));
	json_set(object, "budget_ppm", json_u64(config->budget_ppm));
	json_set(object, "sleep_min_us", json_u64(config->sleep_min_us));
	json_set(object, "buffer_kb", json_u64(config->buffer_kb));
	json_set(object, "clock", json_text(clock_name(config->clock)));
	json_set(object, "cycles_khz", json_u64(config->cycles_khz));
	json_set(object, "version", json_text(config->version));
	if (out.format == OUTPUT_JSON) {
		json_write(&out, NULL, object);
		return;
	}
	json_object_object_foreach(object, key, value)
		printf("%-12s %s\n", key, json_object_get_string(value));
	json_object_put(object);
}

static int run_config(int argc, char **argv)
{
	struct module_config config = {
		.enable = enable || disable ? enable : CONFIG_UNCHANGED,
		.cost_sample = cost_sample,
		.budget_ppm = budget_ppm,
		.sleep_min_us = sleep_min_us,
	};
	bool changes = config.enable != CONFIG_UNCHANGED || cost_sample != CONFIG_UNCHANGED ||
		       budget_ppm != CONFIG_UNCHANGED || sleep_min_us != CONFIG_UNCHANGED;
	struct client *client;
	int err;

	if (enable && disable) {
		pr_err("--enable and --disable contradict each other");
		return STATUS_USAGE;
	}
	client = client_open();
	if (!client)
		return -1;
	err = (changes ? client_set_config(client, &config) : 0) ?:
	      client_get_config(client, &config);
	if (!err)
		print_config(&config);
	client_close(client);
	return err;
}

static const struct cli_option options[] = {
	OPT_FLAG(0, "enable", "attach the probes", &enable),
	OPT_FLAG(0, "disable", "detach them, so they cost nothing; the rings keep what they hold",
		 &disable),
	OPT_NUMBER(0, "cost-sample", "N", "time one call of each probe in N", &cost_sample, 1,
		   SCHEDMON_MAX_COST_SAMPLE),
	OPT_NUMBER(0, "budget-ppm", "N",
		   "pause a CPU whose probes take over N millionths of it (0: off)",
		   &budget_ppm, 0, SCHEDMON_MAX_BUDGET_PPM),
	OPT_SLEEP_MIN(&sleep_min_us),
	OPT_JSON,
	OPT_END
};

const struct command config_command = {
	.name = "config",
	.summary = "show or change the module's settings",
	.description =
		"Make any changes, and print the settings. They last until the module is\n"
		"unloaded.\n",
	.examples =
		"schedmon config\n"
		"schedmon config --budget-ppm 5000     at most 0.5% of each CPU\n",
	.options = options,
	.run = run_config,
};
