// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <signal.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/outfile.h"

static char *unfinished_path;

static void remove_unfinished(void)
{
	char *path = __atomic_load_n(&unfinished_path, __ATOMIC_RELAXED);

	if (path)
		unlink(path);
}

static void remove_and_die(int signo)
{
	remove_unfinished();
	signal(signo, SIG_DFL);
	raise(signo);
}

/* A signal that the command handles itself is left to it. */
static void remove_on_exit(char *path)
{
	static const int signals[] = { SIGHUP, SIGINT, SIGTERM };
	static bool installed;
	struct sigaction old;

	__atomic_store_n(&unfinished_path, path, __ATOMIC_RELAXED);
	if (installed)
		return;
	installed = true;
	atexit(remove_unfinished);
	for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
		if (!sigaction(signals[i], NULL, &old) && old.sa_handler == SIG_DFL)
			signal(signals[i], remove_and_die);
	}
}

static mode_t default_mode(void)
{
	mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

static void release(struct outfile *out)
{
	__atomic_store_n(&unfinished_path, NULL, __ATOMIC_RELAXED);
	free(out->temp_path);
	free(out->target);
	*out = (struct outfile){};
}

int outfile_open(struct outfile *out, const char *path)
{
	struct stat old;
	bool exists;
	int fd;

	if (!strcmp(path, "-")) {
		*out = (struct outfile){ .file = stdout, .name = "standard output" };
		return 0;
	}
	*out = (struct outfile){ .name = path };
	exists = !stat(path, &old);
	if (exists && !S_ISREG(old.st_mode)) {
		out->file = fopen(path, "we");
		return out->file ? 0 : pr_errno("cannot write %s", path);
	}
	if (exists && access(path, W_OK))
		return pr_errno("cannot write %s", path);

	/* Replace what a symbolic link points at, and not the link. */
	out->target = realpath(path, NULL) ?: xstrdup(path);
	out->temp_path = xasprintf("%s.XXXXXX", out->target);
	fd = mkostemp(out->temp_path, O_CLOEXEC);
	if (fd < 0) {
		pr_errno("cannot create %s", path);
		release(out);
		return -1;
	}
	remove_on_exit(out->temp_path);
	fchmod(fd, exists ? old.st_mode & 0777 : default_mode());
	out->file = xcheck(fdopen(fd, "w"));
	return 0;
}

int outfile_publish(struct outfile *out, const char *backup_suffix)
{
	char *backup;
	int err = 0;

	if (!out->temp_path)
		return 0;
	backup = xasprintf("%s%s", out->target, backup_suffix);
	if (rename(out->target, backup) && errno != ENOENT)
		err = pr_errno("cannot keep the old %s as %s", out->name, backup);
	else if (rename(out->temp_path, out->target))
		err = pr_errno("cannot write %s", out->name);
	free(backup);
	if (err)
		return err;
	__atomic_store_n(&unfinished_path, NULL, __ATOMIC_RELAXED);
	free(out->temp_path);
	out->temp_path = NULL;
	return 0;
}

int outfile_commit(struct outfile *out)
{
	if (flush_checked(out->file, out->name))
		goto abort;
	if (out->temp_path && (fsync(fileno(out->file)) || rename(out->temp_path, out->target))) {
		pr_errno("cannot write %s", out->name);
		goto abort;
	}
	if (out->file != stdout)
		fclose(out->file);
	release(out);
	return 0;
abort:
	outfile_abort(out);
	return -1;
}

void outfile_abort(struct outfile *out)
{
	if (out->file != stdout)
		fclose(out->file);
	if (out->temp_path)
		unlink(out->temp_path);
	release(out);
}

int flush_checked(FILE *file, const char *name)
{
	/* stdio forgets why an earlier write failed: one more makes it fail again. */
	if (ferror(file) && !__fpending(file))
		fputc('\n', file);
	errno = 0;
	if (!fflush(file) && !ferror(file))
		return 0;
	pr_errno("cannot write %s", name);
	clearerr(file);
	return -1;
}

int write_all(int fd, const void *data, size_t size)
{
	while (size) {
		ssize_t written = TEMP_FAILURE_RETRY(write(fd, data, size));

		if (written < 0)
			return -1;
		data += written;
		size -= written;
	}
	return 0;
}

int open_scratch_file(void)
{
	const char *directory = getenv("TMPDIR") ?: "/tmp";
	char *path = xasprintf("%s/schedmon.XXXXXX", directory);
	int fd = mkostemp(path, O_CLOEXEC);

	if (fd < 0)
		pr_err("cannot create a temporary file in %s: %s (set TMPDIR)", directory,
		       errno_text(errno));
	else
		unlink(path);
	free(path);
	return fd;
}
