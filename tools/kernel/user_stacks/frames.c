// SPDX-License-Identifier: GPL-2.0-only
/* Inside the unwinder: from a copy of a stack to the names of its functions, with libdw. */
#include "kernel/user_stacks/demangle.h"
#include "kernel/user_stacks/unwinder.h"

#ifdef HAVE_LIBDW

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <stdio.h>
#include <unistd.h>

#ifdef __x86_64__
#define NR_REGS		17
#else
#define NR_REGS		32
#endif
#define MAX_READS	1024

struct walk {
	const struct schedmon_stack_copy *copy;
	FILE *jit;
	struct unwound *result;
	size_t length;			/* of result->frames */
	u32 nr_frames;
	u32 nr_reads, reads[MAX_READS];	/* where in the copy libdw has looked */
};

static Dwfl *dwfl;
static bool attached;
static ARRAY(struct mapping) mappings;
static struct walk walk;

/* The unwind tables and symbols of the file itself serve, so nothing is looked for elsewhere. */
static int find_no_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			     const char *file, const char *link, GElf_Word crc, char **path)
{
	return -1;
}

void frames_forget(void)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_no_debuginfo };

	dwfl_end(dwfl);
	dwfl = xcheck(dwfl_begin(&callbacks));
	attached = false;
	array_for_each(mapping, &mappings)
		free(mapping->path);
	mappings.nr = 0;
}

/* The path may have come to mean another file, whose names would be wrong. */
static bool is_mapped_file(const struct mapping *mapping, Elf *elf)
{
	const void *id;

	return elf && (!mapping->build_id_size ||
		       (dwelf_elf_gnu_build_id(elf, &id) == mapping->build_id_size &&
			!memcmp(id, mapping->build_id, mapping->build_id_size)));
}

/* What has been added to the file's addresses to map it. */
static bool find_bias(const struct mapping *mapping, int fd, u64 *bias)
{
	Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	bool usable = is_mapped_file(mapping, elf), found = false;
	GElf_Phdr header;

	for (int i = 0; usable && !found && gelf_getphdr(elf, i, &header); i++) {
		found = header.p_type == PT_LOAD && header.p_flags & PF_X &&
			mapping->offset < header.p_offset + header.p_filesz;
		*bias = mapping->start - mapping->offset + header.p_offset - header.p_vaddr;
	}
	elf_end(elf);
	return found;
}

void frames_map(const struct mapping *mapping, int fd)
{
	u64 bias;

	array_push(&mappings, *mapping);
	array_last(&mappings)->path = xstrdup(mapping->path);
	if (fd >= 0 && !(find_bias(mapping, fd, &bias) &&
			 dwfl_report_elf(dwfl, mapping->path, mapping->path, fd, bias, true)))
		close(fd);
}

static pid_t next_thread(Dwfl *unused, void *context, void **thread)
{
	return 0;
}

static bool get_thread(Dwfl *unused, pid_t tid, void *context, void **thread)
{
	return true;
}

static bool read_memory(Dwfl *unused, Dwarf_Addr address, Dwarf_Word *word, void *context)
{
	u64 offset = address - walk.copy->sp;

	if (offset >= walk.copy->size || walk.copy->size - offset < sizeof(*word))
		return false;
	memcpy(word, walk.copy->bytes + offset, sizeof(*word));
	if (walk.nr_reads < MAX_READS)
		walk.reads[walk.nr_reads++] = offset;
	return true;
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
	dwfl_thread_state_register_pc(thread, walk.copy->pc);
	return dwfl_thread_state_registers(thread, 0, NR_REGS, (const Dwarf_Word *)walk.copy->regs);
}

/* Each line of the file is "START SIZE NAME", and the last that holds an address is in force. */
static char *jit_name(u64 pc)
{
	char *line = NULL, *name = NULL;
	u64 start, size;
	size_t room;
	int length;

	if (walk.jit)
		rewind(walk.jit);
	while (walk.jit && getline(&line, &room, walk.jit) > 0) {
		if (sscanf(line, "%llx %llx %n", &start, &size, &length) != 2 || pc - start >= size)
			continue;
		free(name);
		name = xstrdup(line + length);
	}
	free(line);
	return name;
}

static char *name_of(const struct mapping *mapping, u64 pc)
{
	Dwfl_Module *module = mapping->of_file ? dwfl_addrmodule(dwfl, pc) : NULL;
	const char *symbol = module ? dwfl_module_addrname(module, pc) : NULL;
	char *name = symbol ? xstrdup(symbol) : jit_name(pc), *plain;

	if (!name && !mapping->of_file)
		return xstrdup(*mapping->path == '[' ? mapping->path : "[anonymous]");
	if (!name)
		return xasprintf("[%s+0x%llx]", mapping->path,
				 pc - mapping->start + mapping->offset);
	name[strcspn(name, symbol ? "@\n" : "\n")] = '\0';
	plain = demangle(name);
	if (!plain)
		return name;
	free(name);
	return plain;
}

static void note_return(u64 pc)
{
	for (u32 i = walk.nr_reads; i--;) {
		if (!memcmp(walk.copy->bytes + walk.reads[i], &pc, sizeof(pc))) {
			walk.result->returns[walk.result->nr_returns++] = walk.reads[i];
			return;
		}
	}
}

static int take_frame(Dwfl_Frame *frame, void *context)
{
	const struct mapping *found = NULL;
	Dwarf_Addr pc;
	bool exact;
	char *name;

	if (!dwfl_frame_pc(frame, &pc, &exact))
		return DWARF_CB_ABORT;
	if (walk.nr_frames)
		note_return(pc);
	/* A return address is just past its call. */
	pc -= !exact;
	array_for_each(mapping, &mappings)
		found = pc >= mapping->start && pc < mapping->end ? mapping : found;
	/* Anything else may be the program's data, which must not reach the trace. */
	if (!found)
		return DWARF_CB_ABORT;
	name = name_of(found, pc);
	if (walk.length + strlen(name) + 2 <= USER_FRAMES_SIZE)
		walk.length += sprintf(walk.result->frames + walk.length, "%s\n", name);
	else
		walk.nr_frames = MAX_USER_FRAMES;
	free(name);
	return ++walk.nr_frames < MAX_USER_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

void frames_unwind(const struct schedmon_stack_copy *copy, int jit_fd, struct unwound *result)
{
	static const Dwfl_Thread_Callbacks callbacks = {
		next_thread, get_thread, read_memory, set_registers,
	};

	walk = (struct walk){ copy, jit_fd < 0 ? NULL : fdopen(jit_fd, "r"), result };
	if (!attached)
		attached = !dwfl_report_end(dwfl, NULL, NULL) &&
			   dwfl_attach_state(dwfl, NULL, copy->pid, &callbacks, NULL);
	if (attached)
		dwfl_getthread_frames(dwfl, copy->pid, take_frame, NULL);
	if (walk.jit)
		fclose(walk.jit);
}

#else

void frames_forget(void)
{
}

void frames_map(const struct mapping *mapping, int fd)
{
}

void frames_unwind(const struct schedmon_stack_copy *copy, int jit_fd, struct unwound *result)
{
}

#endif
