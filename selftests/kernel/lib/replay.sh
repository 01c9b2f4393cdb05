# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh
# For the tests and the benchmark of replay, which take their figures from ftrace.

TRACING=/sys/kernel/tracing
CGROUPS=/sys/fs/cgroup
cd "$(mktemp -d)" || exit

echo 0 > $TRACING/tracing_on
echo mono > $TRACING/trace_clock
echo 8192 > $TRACING/buffer_size_kb

# traced NAME COMMAND...: leaves what ftrace saw in NAME.txt, and the command's output in NAME.out.
traced() {
	traced_name=$1 traced_status=0
	shift
	echo sched_switch sched_waking sched_wakeup_new sched_process_fork > $TRACING/set_event
	: > $TRACING/trace
	echo 1 > $TRACING/tracing_on
	"$@" > "$traced_name.out" || traced_status=$?
	echo 0 > $TRACING/tracing_on
	cat $TRACING/trace > "$traced_name.txt"
	: > $TRACING/set_event
	return $traced_status
}

# figure TRACE GLOB KEY: the sum of a column of the summary, over the threads with such a name.
figure() {
	schedmon summary --csv --comm "$2" "$1" | awk -F , -v key="$3" '
		NR == 1 { for (i = 1; i <= NF; i++) if ($i == key) column = i; next }
		{ sum += $column }
		END { printf "%.0f\n", sum }'
}

# scored FILE GLOB SIDE KEY: the same, from the output of `schedmon replay --csv`.
scored() {
	awk -F , -v pattern="^$(echo "$2" | sed 's/\*/.*/g')\$" -v side="$3" -v key="$4" '
		NR == 1 { for (i = 1; i <= NF; i++) if ($i == key) column = i; next }
		$3 ~ pattern && $4 == side { sum += $column }
		END { printf "%.0f\n", sum }' "$1"
}

# check_near NAME GOT WANTED PERCENT
check_near() {
	note "$1: $2 against $3"
	check_between "$1 is within $4%" "$2" $(($3 - $3 * $4 / 100 + ($3 == 0))) \
		$(($3 + $3 * $4 / 100))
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
