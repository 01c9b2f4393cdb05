// SPDX-License-Identifier: GPL-2.0-only
/* /proc gives what is there at the start, and a perf event that counts nothing tells the rest. */
#include <dirent.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <signal.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "base/error.h"
#include "kernel/user_stacks/maps.h"

#define RING_PAGES	128
#define KEEP_NS		(5 * NSEC_PER_SEC)

struct perf_ring {
	struct perf_event_mmap_page *page;
	int fd;
};

struct map_change {
	u64 time_ns;
	u32 type, pid, parent_pid;
	struct mapping mapping;
};

/* The records of perf_event_open(2). Each ends with its time. */
union perf_record {
	struct perf_event_header header;
	struct {
		struct perf_event_header header;
		u32 pid, tid;
		u64 start, length, offset;
		u8 build_id_size, reserved[3], build_id[20];
		u32 protection, flags;
		char path[];
	} mmap;
	struct {
		struct perf_event_header header;
		u32 pid, parent_pid, tid;
	} task;
	u8 bytes[1 << 16];
};

static size_t ring_size(void)
{
	return (RING_PAGES + 1) * sysconf(_SC_PAGESIZE);
}

static void clear_mappings(struct process_maps *process)
{
	array_for_each(mapping, &process->mappings)
		free(mapping->path);
	array_free(&process->mappings);
}

static struct process_maps *change_process(struct maps *maps, u32 pid)
{
	struct process_maps *process = map_get(&maps->processes, pid);

	if (!process) {
		process = xzalloc(sizeof(*process));
		process->pid = pid;
		map_put(&maps->processes, pid, process);
	}
	process->generation = ++maps->last_generation;
	return process;
}

/* Unmapping has no event, but what is mapped anew replaces what it overlaps. */
static void add_mapping(struct process_maps *process, struct mapping mapping)
{
	size_t nr = 0;

	array_for_each(old, &process->mappings) {
		if (old->start < mapping.end && mapping.start < old->end &&
		    (old->of_file || (mapping.start <= old->start && old->end <= mapping.end)))
			free(old->path);
		else
			process->mappings.items[nr++] = *old;
	}
	process->mappings.nr = nr;
	mapping.path = xstrdup(mapping.path);
	array_push(&process->mappings, mapping);
}

static void read_process(struct maps *maps, u32 pid)
{
	char *path = xasprintf("/proc/%u/maps", pid), *line = NULL, execute;
	FILE *file = fopen(path, "re");
	size_t size;

	while (file && getline(&line, &size, file) > 0) {
		struct mapping mapping = {};
		int length;

		if (sscanf(line, "%llx-%llx %*c%*c%c%*c %llx %*s %*s %n", &mapping.start,
			   &mapping.end, &execute, &mapping.offset, &length) != 4 ||
		    execute != 'x')
			continue;
		mapping.path = line + length;
		mapping.of_file = *mapping.path == '/';
		*strchrnul(mapping.path, '\n') = '\0';
		add_mapping(change_process(maps, pid), mapping);
	}
	if (file)
		fclose(file);
	free(line);
	free(path);
}

static void read_all(struct maps *maps)
{
	DIR *proc = opendir("/proc");

	for (const struct dirent *entry; proc && (entry = readdir(proc));) {
		if (atoi(entry->d_name) > 0)
			read_process(maps, atoi(entry->d_name));
	}
	if (proc)
		closedir(proc);
	maps->lost = false;
}

int maps_start(struct maps *maps)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE, .size = sizeof(attr), .config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME, .sample_id_all = 1,
		.use_clockid = 1, .clockid = CLOCK_MONOTONIC,
		.mmap = 1, .mmap2 = 1, .build_id = 1, .comm = 1, .comm_exec = 1, .task = 1,
	};

	for (int cpu = 0; cpu < sysconf(_SC_NPROCESSORS_CONF); cpu++) {
		int fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
		void *page = MAP_FAILED;

		if (fd < 0 && errno == ENODEV)
			continue;
		if (fd >= 0)
			page = mmap(NULL, ring_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
		if (page == MAP_FAILED)
			return pr_errno("cannot follow programs' mappings, which --stacks needs");
		array_push(&maps->rings, { page, fd });
	}
	read_all(maps);
	return 0;
}

static struct mapping mapping_of(const union perf_record *record)
{
	const char *path = record->mmap.path;
	struct mapping mapping = {
		record->mmap.start, record->mmap.start + record->mmap.length, record->mmap.offset,
		xstrdup(path), path[0] == '/' && path[1] != '/',
	};

	if (record->header.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) {
		mapping.build_id_size = min(record->mmap.build_id_size,
					    (u8)sizeof(mapping.build_id));
		memcpy(mapping.build_id, record->mmap.build_id, mapping.build_id_size);
	}
	return mapping;
}

static void take_record(struct maps *maps, const union perf_record *record)
{
	struct map_change change = { .type = record->header.type, .pid = record->task.pid };

	memcpy(&change.time_ns, record->bytes + record->header.size - sizeof(u64), sizeof(u64));
	if (change.type == PERF_RECORD_MMAP2)
		change.mapping = mapping_of(record);
	else if (change.type == PERF_RECORD_FORK || change.type == PERF_RECORD_EXIT)
		change.parent_pid = record->task.parent_pid;
	maps->lost |= change.type == PERF_RECORD_LOST;

	if (change.type == PERF_RECORD_MMAP2 ||
	    (change.type == PERF_RECORD_COMM && record->header.misc & PERF_RECORD_MISC_COMM_EXEC) ||
	    ((change.type == PERF_RECORD_FORK || change.type == PERF_RECORD_EXIT) &&
	     record->task.tid == change.pid))
		array_push(&maps->changes, change);
}

static void read_ring(struct maps *maps, struct perf_event_mmap_page *page)
{
	u64 head = __atomic_load_n(&page->data_head, __ATOMIC_ACQUIRE), tail = page->data_tail;
	const u8 *data = (u8 *)page + page->data_offset;
	static union perf_record record;

	for (; tail < head; tail += record.header.size) {
		size_t at = tail % page->data_size, first;

		memcpy(&record.header, data + at, sizeof(record.header));
		first = min((size_t)record.header.size, (size_t)page->data_size - at);
		memcpy(record.bytes, data + at, first);
		memcpy(record.bytes + first, data, record.header.size - first);
		take_record(maps, &record);
	}
	__atomic_store_n(&page->data_tail, head, __ATOMIC_RELEASE);
}

static void free_process(struct process_maps *process)
{
	clear_mappings(process);
	free(process);
}

static void forget_exited(struct maps *maps, u64 now_ns)
{
	ARRAY(u32) pids = {};

	map_for_each(entry, &maps->processes) {
		const struct process_maps *process = entry->value;

		/* Its other threads can outlive the first. */
		if (process->exited_ns && process->exited_ns + KEEP_NS < now_ns &&
		    kill(process->pid, 0))
			array_push(&pids, process->pid);
	}
	array_for_each(pid, &pids)
		free_process(map_remove(&maps->processes, *pid));
	array_free(&pids);
}

void maps_fetch(struct maps *maps, u64 now_ns)
{
	maps->changes.nr -= maps->nr_applied;
	if (maps->nr_applied)
		memmove(maps->changes.items, maps->changes.items + maps->nr_applied,
			maps->changes.nr * sizeof(*maps->changes.items));
	maps->nr_applied = 0;
	if (maps->lost)
		read_all(maps);
	array_for_each(ring, &maps->rings)
		read_ring(maps, ring->page);
	array_sort(&maps->changes, compare_u64);
	forget_exited(maps, now_ns);
}

static void apply(struct maps *maps, struct map_change *change)
{
	const struct process_maps *parent = map_get(&maps->processes, change->parent_pid);
	struct process_maps *process = change_process(maps, change->pid);

	process->exited_ns = change->type == PERF_RECORD_EXIT ? change->time_ns : 0;
	if (change->type == PERF_RECORD_MMAP2)
		add_mapping(process, change->mapping);
	else if (change->type != PERF_RECORD_EXIT)
		clear_mappings(process);
	if (change->type == PERF_RECORD_FORK && parent && parent != process) {
		array_for_each(mapping, &parent->mappings)
			add_mapping(process, *mapping);
	}
	free(change->mapping.path);
}

void maps_advance(struct maps *maps, u64 time_ns)
{
	while (maps->nr_applied < maps->changes.nr &&
	       maps->changes.items[maps->nr_applied].time_ns <= time_ns)
		apply(maps, &maps->changes.items[maps->nr_applied++]);
}

void maps_free(struct maps *maps)
{
	maps_advance(maps, U64_MAX);
	array_for_each(ring, &maps->rings) {
		munmap(ring->page, ring_size());
		close(ring->fd);
	}
	map_for_each(entry, &maps->processes)
		free_process(entry->value);
	map_free(&maps->processes);
	array_free(&maps->rings);
	array_free(&maps->changes);
}

/* Anyone may have put anything at the path, and to open a device or a FIFO can have effects. */
static int open_regular(char *path)
{
	int found = open(path, O_PATH | O_CLOEXEC), fd = -1;
	struct stat status;

	free(path);
	if (found < 0)
		return -1;
	if (!fstat(found, &status) && S_ISREG(status.st_mode)) {
		path = xasprintf("/proc/self/fd/%d", found);
		fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
		free(path);
	}
	close(found);
	return fd;
}

int maps_open(const struct process_maps *process, const char *path)
{
	char *root = xasprintf("/proc/%u/root", process->pid);
	int fd = open_regular(xasprintf("%s%s", access(root, F_OK) ? "" : root, path));

	free(root);
	return fd;
}
