// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <unistd.h>

#include "cli/replay/gatherer.h"
#include "cli/replay/meter.h"

struct module_meter {
	struct meter meter;
	struct caveats *caveats;

	/* Of one run. The device is open only then, so that no other process inherits it. */
	struct device *device;
	struct source *source;
	struct gatherer gatherer;
	struct model *model;
	struct filter_spec spec;
	struct filter filter;
	struct totals totals;
};

/* One life of a tid, as the replay saw it or as the model did. */
struct holder {
	u32 tid;
	u32 birth;
	void *owner;
};

struct holders {
	ARRAY(struct holder) list;
};

static struct module_meter *module_meter_of(struct meter *meter)
{
	return container_of(meter, struct module_meter, meter);
}

static int attach(struct meter *meter, pid_t pid)
{
	struct module_meter *own = module_meter_of(meter);

	own->device = device_open(false);
	own->source = own->device ? live_open(own->device) : NULL;
	if (!own->source)
		return -1;
	meter->fd = own->device->fd;
	own->spec.kernel_ids = true;
	array_push(&own->spec.pids, device_global_tid(own->device, pid));
	return gatherer_start(&own->gatherer, own->device, own->source);
}

static int read_events(struct meter *meter, u64 start_ns)
{
	struct module_meter *own = module_meter_of(meter);

	if (!own->model) {
		/* A little early, as a timer may be. Until then, the threads only sleep. */
		own->spec.from = (struct filter_time){ true, true, start_ns - NSEC_PER_MSEC };
		own->model = model_new(&own->source->info);
		filter_attach(&own->filter, &own->spec, own->model, NULL);
		totals_attach(&own->totals, &own->filter);
	}
	return model_read(own->model, own->source);
}

/* Whatever is done here, the replay's threads wait for. So the model is left until they end. */
static int gather_events(struct meter *meter, u64 start_ns)
{
	struct module_meter *own = module_meter_of(meter);
	ssize_t nr_gathered;

	pthread_mutex_lock(&own->gatherer.lock);
	nr_gathered = live_gather(own->source);
	if (nr_gathered > MAX_GATHERED)
		nr_gathered = read_events(meter, start_ns);
	pthread_mutex_unlock(&own->gatherer.lock);
	return nr_gathered < 0 ? -1 : 0;
}

static int compare_holders(const void *left, const void *right)
{
	const struct holder *a = left, *b = right;

	return compare_numbers(a->tid, b->tid) ?: compare_numbers(a->birth, b->birth);
}

/* Pairs the lives of each tid in order. After a loss the model may lack some, or have too many. */
static void match_threads(struct module_meter *own, struct result *result)
{
	struct holders threads = {}, tasks = {};
	size_t next = 0;

	for (size_t i = 0; i < result->nr_threads; i++)
		array_push(&threads.list, { result->threads[i].tid, result->threads[i].birth,
					    &result->threads[i] });
	model_for_each_task(task, own->model) {
		if (filter_lists(&own->filter, task))
			array_push(&tasks.list, { task->ns_tid ?: task->tid, task->utid, task });
	}
	array_sort(&threads.list, compare_holders);
	array_sort(&tasks.list, compare_holders);

	array_for_each(holder, &threads.list) {
		struct thread_result *thread = holder->owner;

		while (next < tasks.list.nr && tasks.list.items[next].tid < holder->tid)
			next++;
		if (next < tasks.list.nr && tasks.list.items[next].tid == holder->tid)
			thread->metrics = metrics_of(task_totals(&own->totals,
								 tasks.list.items[next++].owner));
	}
	array_free(&threads.list);
	array_free(&tasks.list);
}

static int finish(struct meter *meter, u64 start_ns, struct result *result)
{
	struct module_meter *own = module_meter_of(meter);

	if (gatherer_stop(&own->gatherer) || live_finish(own->source) ||
	    read_events(meter, start_ns))
		return -1;
	model_finish(own->model);
	match_threads(own, result);
	if (own->model->gaps)
		grave_caveat(own->caveats, "all of its own figures, which are too low: %s",
			     "the module lost events (raise buffer_kb, or budget_ppm)");
	return 0;
}

static void detach(struct meter *meter)
{
	struct module_meter *own = module_meter_of(meter);

	gatherer_stop(&own->gatherer);
	model_free(own->model);
	totals_free(&own->totals);
	if (own->source)
		own->source->close(own->source);
	device_close(own->device);
	array_free(&own->spec.pids);
	*own = (struct module_meter){ own->meter, own->caveats };
}

static bool module_is_usable(void)
{
	int fd = open(SCHEDMON_DEVICE, O_RDONLY | O_CLOEXEC);
	struct device *device;
	bool enabled;

	/* Unlike device_open(), this fails in silence. */
	if (fd < 0)
		return false;
	close(fd);
	device = device_open(false);
	enabled = device && device->config.enable;
	device_close(device);
	return enabled;
}

struct meter *module_meter_open(struct caveats *caveats)
{
	struct module_meter *own;

	if (!module_is_usable())
		return NULL;
	own = xzalloc(sizeof(*own));
	own->meter = (struct meter){ attach, gather_events, finish, detach };
	own->caveats = caveats;
	return &own->meter;
}

void module_meter_close(struct meter *meter)
{
	if (meter)
		free(module_meter_of(meter));
}
