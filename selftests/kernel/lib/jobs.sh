# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# For tests that keep programs running in the background.

# eventually COMMAND...: tries it until it succeeds, for a minute or more.
eventually() {
	for _ in $(seq 600); do
		! "$@" || return 0
		sleep 0.1
	done
	return 1
}

# start_watch NAME OPTION...: a watcher of /tmp/NAME that prints to /tmp/NAME.out and
# /tmp/NAME.err. It is armed on return, and its pid is in $watcher.
start_watch() {
	watch_name=$1
	shift
	schedmon watch --dir "/tmp/$watch_name" "$@" >"/tmp/$watch_name.out" \
		2>"/tmp/$watch_name.err" &
	# shellcheck disable=SC2034
	watcher=$!
	eventually grep -qs "watching for" "/tmp/$watch_name.err" ||
		bail_out "watch did not start: $(cat "/tmp/$watch_name.err")"
}

# Replaces the shell with a stream of short waits. Its threads are real-time, so its pause must
# outlast a switch: otherwise they never leave their CPU, and RCU and the test itself starve.
stall_for_ever() {
	case ${SCHEDMON_KERNEL-} in
	debug) exec stall victim hog 10us 1000000 5ms ;;
	*) exec stall victim hog 10us 1000000 500us ;;
	esac
}

# has_rotated FILE N: it has piece N or a later one, since --keep may delete any before it is seen.
has_rotated() {
	for piece in "$1".[0-9]*; do
		[ "${piece##*.}" -ge "$2" ] 2>/dev/null && return
	done
	return 1
}

# stop PID [SIGNAL]: returns its exit status.
stop() {
	kill -"${2:-TERM}" "$1"
	wait "$1"
}

# make_cgroup NAME [CPU.MAX]
make_cgroup() {
	echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
	mkdir "/sys/fs/cgroup/$1"
	[ $# = 1 ] || echo "$2" >"/sys/fs/cgroup/$1/cpu.max"
}

# in_cgroup NAME COMMAND...: replaces the shell, so give it a subshell or the background.
in_cgroup() {
	echo 0 >"/sys/fs/cgroup/$1/cgroup.procs"
	shift
	exec "$@"
}
