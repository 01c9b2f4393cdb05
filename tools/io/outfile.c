// SPDX-License-Identifier: GPL-2.0-only
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio_ext.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/error.h"
#include "base/owner.h"
#include "io/outfile.h"

/* How long a pipe may stay full once the program has been asked to end. */
#define PIPE_GRACE_MS	2000
#define FIFO_RETRY_MS	50

static const int ending_signals[] = { SIGHUP, SIGINT, SIGTERM };
static char *unfinished_path;
static bool ending;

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
	static bool installed;
	struct sigaction old;

	__atomic_store_n(&unfinished_path, path, __ATOMIC_RELAXED);
	if (installed)
		return;
	installed = true;
	atexit(remove_unfinished);
	for (size_t i = 0; i < ARRAY_SIZE(ending_signals); i++) {
		if (!sigaction(ending_signals[i], NULL, &old) && old.sa_handler == SIG_DFL)
			signal(ending_signals[i], remove_and_die);
	}
}

void stop_waiting_for_readers(void)
{
	ending = true;
}

static bool asked_to_end(void)
{
	sigset_t pending;

	sigpending(&pending);
	for (size_t i = 0; i < ARRAY_SIZE(ending_signals); i++)
		ending |= sigismember(&pending, ending_signals[i]);
	return ending;
}

static bool same_file(const struct stat *a, const struct stat *b)
{
	return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

/* A write lock, unlike flock(), cannot be taken by someone who may only read the file. */
static int set_lock(int fd, short type)
{
	return fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = type });
}

bool is_being_written(const char *path)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);
	struct flock lock = { .l_type = F_RDLCK };
	bool locked = fd >= 0 && !fcntl(fd, F_OFD_GETLK, &lock) && lock.l_type != F_UNLCK;

	if (fd >= 0)
		close(fd);
	return locked;
}

static int refuse_busy(const char *name)
{
	return pr_err("%s is being written by another command (name another file with -o)", name);
}

/* The descriptor of this process that @path names, as /dev/fd/3 does; or -1. */
static int named_descriptor(const char *path)
{
	static const char *const lists[] = { "/proc/self/fd", "/proc/thread-self/fd" };
	char *folder = folder_of(path);
	struct stat status, list;
	int fd = -1;

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		if (!stat(folder, &status) && !stat(lists[i], &list) && same_file(&status, &list))
			fd = atoi(basename(path));
	}
	free(folder);
	return fd;
}

/* One that is closed on exec was not inherited: it is this program's own. */
static int copy_inherited(int fd)
{
	if (!fcntl(fd, F_GETFD) && (fcntl(fd, F_GETFL) & O_ACCMODE) != O_RDONLY)
		return fcntl(fd, F_DUPFD_CLOEXEC, 0);
	errno = EBADF;
	return -1;
}

/* Opening a FIFO would wait for a reader with the signals blocked. O_CREAT: fs.protected_fifos. */
static int open_to_append(const char *path, bool is_fifo)
{
	int flags = O_WRONLY | O_APPEND | O_CREAT | O_NOCTTY | O_CLOEXEC, fd;

	while ((fd = open(path, flags | O_NONBLOCK, 0600)) < 0 && errno == ENXIO && is_fifo) {
		if (asked_to_end()) {
			errno = EINTR;
			break;
		}
		poll(NULL, 0, FIFO_RETRY_MS);
	}
	if (fd >= 0)
		fcntl(fd, F_SETFL, flags);
	return fd;
}

/* With "> FILE", the shell has created the file, under the umask. A log's mode is left alone. */
static void protect_redirected(const struct outfile *out)
{
	int fd = fileno(out->file);
	struct stat status;

	if (!out->private || fstat(fd, &status) || !S_ISREG(status.st_mode))
		return;
	set_lock(fd, F_WRLCK);
	if (!status.st_size && is_own_file(&status) && !(fcntl(fd, F_GETFL) & O_APPEND))
		fchmod(fd, status.st_mode & 0700);
}

static int open_directly(struct outfile *out, bool is_fifo)
{
	int fd = named_descriptor(out->target);

	fd = fd < 0 ? open_to_append(out->target, is_fifo) : copy_inherited(fd);
	if (fd < 0)
		return errno == EINTR ? pr_err("nothing opened %s to read it", out->name) :
					pr_errno("cannot write %s", out->name);
	out->file = xcheck(fdopen(fd, "w"));
	protect_redirected(out);
	return 0;
}

/* Only the user can read it until set_access(). */
static int open_temporary(struct outfile *out)
{
	mode_t mask = umask(077);
	int fd;

	out->temp_path = xasprintf("%s.XXXXXX", out->target);
	fd = mkostemp(out->temp_path, O_CLOEXEC);
	umask(mask);
	if (fd < 0)
		return pr_errno("cannot create %s", out->name);
	remove_on_exit(out->temp_path);
	out->file = xcheck(fdopen(fd, "w"));
	return 0;
}

static int open_target(struct outfile *out)
{
	struct stat old;

	if (lstat(out->target, &old))
		return open_temporary(out);
	/* A link that was not followed is a descriptor in /proc. */
	if (!S_ISREG(old.st_mode))
		return open_directly(out, !stat(out->target, &old) && S_ISFIFO(old.st_mode));
	if (access(out->target, W_OK))
		return pr_errno("cannot write %s", out->name);
	return is_being_written(out->target) ? refuse_busy(out->name) : open_temporary(out);
}

static void forget_temporary(struct outfile *out)
{
	if (out->temp_path)
		__atomic_store_n(&unfinished_path, NULL, __ATOMIC_RELAXED);
	free(out->temp_path);
	out->temp_path = NULL;
}

static void release(struct outfile *out)
{
	/* The shell may share the descriptor, and would keep the lock. */
	if (out->file)
		set_lock(fileno(out->file), F_UNLCK);
	if (out->file && out->file != stdout)
		fclose(out->file);
	forget_temporary(out);
	free(out->target);
	*out = (struct outfile){};
}

static int open_outfile(struct outfile *out, const char *path, bool private)
{
	*out = (struct outfile){ .name = path, .private = private };
	if (!strcmp(path, "-")) {
		out->file = stdout;
		out->name = "standard output";
		protect_redirected(out);
		return 0;
	}
	out->target = follow_safe_links(path);
	if (out->target && !open_target(out))
		return 0;
	release(out);
	return -1;
}

int outfile_open(struct outfile *out, const char *path)
{
	return open_outfile(out, path, false);
}

int outfile_open_private(struct outfile *out, const char *path)
{
	return open_outfile(out, path, true);
}

static bool stat_regular(const char *path, int dash_fd, struct stat *status)
{
	return !(strcmp(path, "-") ? stat(path, status) : fstat(dash_fd, status)) &&
	       S_ISREG(status->st_mode);
}

int outfile_open_derived(struct outfile *out, const char *path, const char *source)
{
	struct stat status;
	bool public = stat_regular(source, STDIN_FILENO, &status) && status.st_mode & 0004;

	return open_outfile(out, path, !public);
}

int outfile_check_not_source(const char *path, const char *source)
{
	struct stat in, out;

	if (stat_regular(source, STDIN_FILENO, &in) && stat_regular(path, STDOUT_FILENO, &out) &&
	    same_file(&in, &out))
		return pr_err("%s is the trace itself: name another file with -o", path);
	return 0;
}

/* A file system without modes or owners, or a user who cannot give files away, is no failure. */
static void set_access(const struct outfile *out)
{
	int fd = fileno(out->file);
	mode_t mask = umask(0);
	struct stat old;
	bool inherits = !out->private && !lstat(out->target, &old) && S_ISREG(old.st_mode);

	umask(mask);
	fchmod(fd, inherits ? old.st_mode & 0777 : (out->private ? 0600 : 0666) & ~mask);
	if (!inherits || fchown(fd, old.st_uid, old.st_gid))
		give_to_sudo_user(fd, out->name);
}

/* Of two commands that get here together, the lock lets only one move the file. */
static int move_to_backup(const struct outfile *out, const char *backup)
{
	int fd = open(out->target, O_WRONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC), err = 0;
	struct stat locked, named;

	if (fd < 0)
		return errno == ENOENT ? 0 : pr_errno("cannot write %s", out->name);
	if ((set_lock(fd, F_WRLCK) && errno == EAGAIN) || fstat(fd, &locked) ||
	    lstat(out->target, &named) || !same_file(&locked, &named))
		err = refuse_busy(out->name);
	else if (is_being_written(backup))
		err = refuse_busy(backup);
	else if (rename(out->target, backup))
		err = pr_errno("cannot keep the old %s as %s", out->name, backup);
	close(fd);
	return err;
}

int outfile_publish(struct outfile *out, const char *backup_suffix)
{
	char *backup;
	int err;

	if (!out->temp_path)
		return 0;
	set_access(out);
	set_lock(fileno(out->file), F_WRLCK);
	backup = xasprintf("%s%s", out->target, backup_suffix);
	err = move_to_backup(out, backup);
	free(backup);
	if (err)
		return err;
	/* NFS refuses the flag. */
	if (renameat2(AT_FDCWD, out->temp_path, AT_FDCWD, out->target, RENAME_NOREPLACE) &&
	    (errno != EINVAL || rename(out->temp_path, out->target)))
		return errno == EEXIST ? refuse_busy(out->name) :
					 pr_errno("cannot write %s", out->name);
	forget_temporary(out);
	return 0;
}

static int replace_target(struct outfile *out)
{
	set_access(out);
	if (fsync(fileno(out->file)))
		return pr_errno("cannot write %s", out->name);
	if (is_being_written(out->target))
		return refuse_busy(out->name);
	return rename(out->temp_path, out->target) ? pr_errno("cannot write %s", out->name) : 0;
}

int outfile_commit(struct outfile *out)
{
	if (flush_checked(out->file, out->name) || (out->temp_path && replace_target(out))) {
		outfile_abort(out);
		return -1;
	}
	release(out);
	return 0;
}

void outfile_abort(struct outfile *out)
{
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

static int wait_for_room(int fd)
{
	while (!poll(&(struct pollfd){ fd, POLLOUT }, 1, PIPE_GRACE_MS)) {
		if (asked_to_end()) {
			errno = ETIMEDOUT;
			return -1;
		}
	}
	return 0;
}

int write_all(int fd, const void *data, size_t size)
{
	/* A pipe that has room takes PIPE_BUF bytes without blocking. */
	bool is_pipe = lseek(fd, 0, SEEK_CUR) < 0;

	while (size) {
		size_t part = is_pipe ? min(size, (size_t)PIPE_BUF) : size;
		ssize_t written = is_pipe && wait_for_room(fd) ? -1 :
				  TEMP_FAILURE_RETRY(write(fd, data, part));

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
