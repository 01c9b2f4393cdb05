# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# For the tests and the benchmark of replay, which take their figures from ftrace.

TRACING=/sys/kernel/tracing
CGROUPS=/sys/fs/cgroup
cd "$(mktemp -d)" || exit

echo 0 > $TRACING/tracing_on
echo 4096 > $TRACING/buffer_size_kb

# traced NAME COMMAND...: leaves what ftrace saw in $OUT/NAME.txt, and the output in NAME.out there.
# Under --icount the TSC counts nanoseconds. ftrace rounds its other clocks to microseconds, and so
# would make a periodic thread's waits all 3 us in one run, and all 4 us in the next.
traced() {
	traced_name=$OUT/$1 traced_status=0
	shift
	echo x86-tsc > $TRACING/trace_clock
	echo sched_switch sched_waking sched_wakeup_new sched_process_fork > $TRACING/set_event
	: > $TRACING/trace
	echo 1 > $TRACING/tracing_on
	"$@" > "$traced_name.out" || traced_status=$?
	echo 0 > $TRACING/tracing_on
	awk '(end = index($0, ": sched_")) { $0 = substr($0, 1, end - 10) "." substr($0, end - 9) }
		{ print }' $TRACING/trace > "$traced_name.txt"
	: > $TRACING/set_event
	return $traced_status
}

# ./in-cgroup NAME COMMAND...: a program, so that it can be recorded.
cat > in-cgroup <<'END'
#!/bin/sh
echo $$ > "/sys/fs/cgroup/$1/cgroup.procs" && shift && exec "$@"
END
chmod +x in-cgroup

# make_cgroup NAME FILE VALUE
make_cgroup() {
	echo +cpu > $CGROUPS/cgroup.subtree_control
	mkdir -p "$CGROUPS/$1"
	echo "$3" > "$CGROUPS/$1/$2"
}

# what_if NAME OPTION ARGUMENT COMMAND...: a prediction from schedmon.data, and the real thing.
what_if() {
	schedmon replay --json "$2" "$3" > "$OUT/$1.json"
	check_equal "replay $2 $3 succeeds" $? 0
	what_if_name=$1
	shift 3
	traced "$what_if_name" "$@"
}
