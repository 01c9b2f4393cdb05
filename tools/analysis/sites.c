// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>
#include <string.h>

#include "analysis/sites.h"
#include "base/alloc.h"

/* What the C, C++, Rust, Go and Java runtimes put between a program and its system call. */
static const char *const runtime_functions[] = {
	"_*", "\\[*", "0x*", "*.so*", "syscall*", "pthread_*", "sem_*", "cnd_*", "mtx_*", "thrd_*",
	"futex*", "lll_*", "do_futex_wait*", "*sleep", "wait", "wait[34]", "waitpid", "waitid",
	"read", "write", "p[rw]*[de]64", "readv", "writev", "fread", "fwrite", "fgets", "fflush",
	"new_do_write", "recv", "send", "accept", "open", "open64", "poll", "select", "pselect",
	"epoll_*wait", "system", "do_system", "posix_spawn*", "std::*", "core::*", "<std::*",
	"runtime.*", "internal/*", "os::*", "Parker::*", "Platform*::*", "Unsafe_Park",
};

static bool is_runtime(const struct site *site, const char *function)
{
	for (size_t i = 0; i < ARRAY_SIZE(runtime_functions); i++) {
		if (!fnmatch(runtime_functions[i], function, 0))
			return true;
	}
	return site->call && !strcmp(function, site->call);
}

const char *site_function(const struct site *site)
{
	for (u32 i = 0; site && site->user && i < site->user->nr_frames; i++) {
		if (!is_runtime(site, site->user->frames[i]))
			return site->user->frames[i];
	}
	return NULL;
}

char *site_text(const struct site *site)
{
	const char *function = site_function(site);

	if (!site || !site->call)
		return function ? xstrdup(function) : NULL;
	return xasprintf("%s%s%s%s%s", site->call, site->object ? " on " : "", site->object ?: "",
			 function ? ", from " : "", function ?: "");
}
