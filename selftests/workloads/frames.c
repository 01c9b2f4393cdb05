// SPDX-License-Identifier: GPL-2.0-only
/*
 * frames ROUNDS: sleeps under known functions, with no frame pointers, and then exits. In each
 * round it sleeps 2 ms under a C++ name, 4 ms under a Rust one, 6 ms below a large frame in another
 * thread, and 8 ms under code that it has generated. A secret lies on the stack throughout.
 */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/types.h"

#pragma GCC optimize("omit-frame-pointer", "no-optimize-sibling-calls")

/* As C++ and Rust mangle them. */
#define flush_store	_ZN5Store5flushEv
#define poll_queue	_ZN5queue4poll17h0123456789abcdefE

static void keep(const void *memory)
{
	asm volatile("" : : "r"(memory) : "memory");
}

static __out_of_line void rest(int ms)
{
	char secret[32];

	snprintf(secret, sizeof(secret), "%s-%d", "password", 4711);
	usleep(ms * 1000);
	keep(secret);
}

static __out_of_line void flush_store(void)
{
	rest(2);
}

static __out_of_line void poll_queue(void)
{
	rest(4);
}

static __out_of_line void with_large_frame(void)
{
	char untouched[12000];

	rest(6);
	keep(untouched);
}

static void *in_thread(void *unused)
{
	with_large_frame();
	return NULL;
}

static void called_from_generated(void)
{
	rest(8);
}

typedef void caller(void (*function)(void));

/* A function that calls its argument, listed as a compiler of that kind does. */
static caller *generate(void)
{
#ifdef __x86_64__
	static const u8 code[] = { 0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3 };
#else
	static const u32 code[] = { 0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0 };
#endif
	char *page = mmap(NULL, sizeof(code), PROT_READ | PROT_WRITE | PROT_EXEC,
			  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0), path[32];
	FILE *map;

	snprintf(path, sizeof(path), "/tmp/perf-%d.map", getpid());
	map = fopen(path, "w");
	if (page == MAP_FAILED || !map)
		exit(1);
	memcpy(page, code, sizeof(code));
	__builtin___clear_cache(page, page + sizeof(code));
	fprintf(map, "%lx %zx Order.total()\n", (unsigned long)page, sizeof(code));
	fclose(map);
	return (caller *)page;
}

int main(int argc, char **argv)
{
	caller *generated = generate();
	pthread_t thread;

	for (int rounds = argc > 1 ? atoi(argv[1]) : 1; rounds > 0; rounds--) {
		flush_store();
		poll_queue();
		if (pthread_create(&thread, NULL, in_thread, NULL))
			return 1;
		pthread_join(thread, NULL);
		generated(called_from_generated);
	}
	return 0;
}
