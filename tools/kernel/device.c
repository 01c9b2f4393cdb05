// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "kernel/device.h"
#include "kernel/load.h"
#include "kernel/machine.h"
#include "native/decode.h"

/* What each set of probes lets a trace show. */
static const struct {
	u64 feature;
	u32 has;
} facts[] = {
	{ SCHEDMON_FEATURE_THROTTLING, TRACE_HAS_THROTTLING },
	{ SCHEDMON_FEATURE_SETTINGS, TRACE_HAS_SETTINGS | TRACE_HAS_AUTOGROUPS },
	{ SCHEDMON_FEATURE_SLEEPS, TRACE_HAS_SLEEPS },
	{ SCHEDMON_FEATURE_INTERRUPTS, TRACE_HAS_INTERRUPTS },
	{ SCHEDMON_FEATURE_TIMERS, TRACE_HAS_TIMERS },
	{ SCHEDMON_FEATURE_STEAL, TRACE_HAS_STEAL },
	{ SCHEDMON_FEATURE_RECLAIM, TRACE_HAS_RECLAIM },
};

static int open_node(bool load)
{
	int fd = open(SCHEDMON_DEVICE, O_RDONLY | O_CLOEXEC);

	if (fd >= 0)
		return fd;
	if (errno == EACCES || errno == EPERM)
		return pr_err("cannot open %s: permission denied (run as root)", SCHEDMON_DEVICE);
	if (errno == EUSERS)
		return pr_err("cannot open %s: it has too many readers", SCHEDMON_DEVICE);
	if (errno != ENOENT && errno != ENODEV)
		return pr_errno("cannot open %s", SCHEDMON_DEVICE);
	if (module_is_loaded())
		return pr_err("the module is loaded, but there is no %s (%s)", SCHEDMON_DEVICE,
			      "a container needs the device passed in");
	if (!load)
		return pr_module_not_loaded();
	return module_load() ?: open_node(false);
}

static int request(struct device *device, unsigned long command, void *argument)
{
	return ioctl(device->fd, command, argument) ? pr_errno("%s", SCHEDMON_DEVICE) : 0;
}

static void describe(struct device *device)
{
	const struct module_config *config = &device->config;
	struct stat own;

	uname(&device->system);
	device->topology = machine_topology(device->layout.nr_cpus);
	device->info = (struct trace_info){
		.name = SCHEDMON_DEVICE,
		.format = "schedmon",
		.has = RECORDS_HAVE,
		.kernel = device->system.release,
		.machine = device->system.machine,
		.hostname = device->system.nodename,
		.clock = clock_name(config->clock),
		.recorder_tid = device_global_tid(device, gettid()),
		.nr_cpus = device->layout.nr_cpus,
		.topology = device->topology,
	};
	for (size_t i = 0; i < ARRAY_SIZE(facts); i++)
		if (device->layout.features & facts[i].feature)
			device->info.has |= facts[i].has;
	device->settings = (struct trace_settings){
		config->version, config->buffer_kb, config->cost_sample, config->budget_ppm,
		config->cycles_khz,
	};
	if (device->layout.features & SCHEDMON_FEATURE_TASKS && !stat("/proc/self/ns/pid", &own)) {
		device->settings.pid_namespace = own.st_ino;
		device->info.has |= TRACE_HAS_LOCAL_IDS;
	}
}

struct device *device_open(bool load)
{
	struct device *device = xzalloc(sizeof(*device));
	struct schedmon_sync sync;

	device->fd = open_node(load);
	if (device->fd >= 0)
		device->client = client_open();
	if (!device->client || client_get_config(device->client, &device->config) ||
	    request(device, SCHEDMON_IOC_INFO, &device->layout) || device_sync(device, 0, &sync)) {
		device_close(device);
		return NULL;
	}
	describe(device);
	return device;
}

void device_close(struct device *device)
{
	if (!device)
		return;
	array_for_each(ring, &device->rings)
		munmap((void *)ring->shared, device->layout.ring_size);
	array_free(&device->rings);
	client_close(device->client);
	if (device->fd >= 0)
		close(device->fd);
	free(device->topology);
	free(device);
}

static int map_new_rings(struct device *device)
{
	bool *mapped = xcalloc(device->layout.nr_cpus, sizeof(*mapped));
	int err = 0;

	array_for_each(ring, &device->rings)
		mapped[ring->cpu] = true;
	for (u32 cpu = 0; cpu < device->layout.nr_cpus && !err; cpu++) {
		void *mapping;

		if (mapped[cpu])
			continue;
		mapping = mmap(NULL, device->layout.ring_size, PROT_READ, MAP_SHARED, device->fd,
			       (off_t)cpu * getpagesize());
		if (mapping != MAP_FAILED)
			ring_init(array_add(&device->rings), &device->layout, mapping, cpu, 1);
		else if (errno != ENXIO)
			err = pr_errno("cannot map the ring of CPU %u", cpu);
	}
	free(mapped);
	return err;
}

int device_sync(struct device *device, u32 flags, struct schedmon_sync *sync)
{
	*sync = (struct schedmon_sync){ .flags = flags };
	if (request(device, SCHEDMON_IOC_SYNC, sync))
		return -1;
	return sync->nr_rings > device->rings.nr ? map_new_rings(device) : 0;
}

int device_read_clock(struct device *device, struct schedmon_clock *now)
{
	struct schedmon_sync sync = {};
	int err = request(device, SCHEDMON_IOC_SYNC, &sync);

	*now = sync.now;
	return err;
}

int device_report_cursors(struct device *device)
{
	struct schedmon_cursor *cursors = xcalloc(device->rings.nr, sizeof(*cursors));
	struct schedmon_cursors report = { .cursors = (uintptr_t)cursors };
	int err;

	array_for_each(ring, &device->rings)
		cursors[report.count++] = (struct schedmon_cursor){
			.cpu = ring->cpu, .seq = ring->at.seq, .lost = ring->at.lost,
		};
	err = request(device, SCHEDMON_IOC_CURSORS, &report);
	free(cursors);
	return err;
}

u32 device_global_tid(struct device *device, pid_t tid)
{
	u32 global = tid;

	return ioctl(device->fd, SCHEDMON_IOC_TID, &global) ? 0 : global;
}

int device_set_sleep_min(struct device *device, u32 min_us)
{
	if (!info_has(&device->info, TRACE_HAS_SLEEPS))
		return pr_err("the loaded module explains no sleeps (%s)",
			      "it is older than the tools, or skip_probes has 'sleep'");
	return request(device, SCHEDMON_IOC_SLEEP_MIN, &min_us);
}

int device_set_threshold(struct device *device, u64 threshold_ns, u32 kinds)
{
	return request(device, SCHEDMON_IOC_TRIGGER,
		       &(struct schedmon_trigger){ threshold_ns, kinds });
}

int device_take_stall(struct device *device, struct schedmon_stall *stall)
{
	if (!ioctl(device->fd, SCHEDMON_IOC_STALL, stall))
		return 1;
	return errno == EAGAIN ? 0 : pr_errno("%s", SCHEDMON_DEVICE);
}
