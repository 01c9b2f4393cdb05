// SPDX-License-Identifier: GPL-2.0-only
#include "cli/common/chosen.h"
#include "cli/common/live_model.h"

/* How many cgroups and affinities may come and go before the model is rid of them. */
#define SPARE_ENTRIES	4096

int live_model_start(struct live_model *live, struct device *device)
{
	*live = (struct live_model){ live_open(device) };
	if (!live->source)
		return -1;
	live->model = model_new(&live->source->info);
	filter_attach(&live->filter, &chosen_filter, live->model, NULL);
	return 0;
}

void live_model_stop(struct live_model *live)
{
	if (!live->source)
		return;
	model_free(live->model);
	live->source->close(live->source);
	*live = (struct live_model){};
}

bool live_model_is_stale(struct live_model *live)
{
	size_t entries = live->model->cgroups.nr + live->model->interned.nr;

	live->first_entries = live->first_entries ?: entries;
	return live->model->gaps || entries > 2 * live->first_entries + SPARE_ENTRIES;
}
