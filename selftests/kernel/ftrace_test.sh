#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount
# Records one workload with schedmon and with ftrace, for ftrace_check.py to compare.
here=$(realpath "${0%/*}")
. "$here/lib/tap.sh"
. "$here/lib/module.sh"

tracing=/sys/kernel/tracing

events() {
	for event in sched_switch sched_waking sched_wakeup_new; do
		echo "$1" > $tracing/events/sched/$event/enable
	done
}

# Probes run in the order that they were attached. With ftrace's first, the two read the clock a
# short way apart. Otherwise schedmon's walk of a sleeper's stack would come between them.
events 1
load ""
hackbench -g 1 -f 2 -l 1 > /dev/null
echo 8192 > $tracing/buffer_size_kb
# The raw counter is in nanoseconds here, and is printed whole, where other clocks are rounded.
grep -q x86-tsc $tracing/trace_clock && clock=x86-tsc || clock=mono
echo "$clock" > $tracing/trace_clock
echo > $tracing/trace
check "both tracers record" schedmon record -q -o trace -- sh -c '
	for i in 1 2 3 4 5 6 7 8; do sleep 0.003; done &
	nice awk "BEGIN { while (i < 100000) i++ }" &
	hackbench -g 1 -f 4 -l 60 > /dev/null
	relay 2 preempt 400 1 > /dev/null
	wait
	# A task that has been waited for may have its last switch still to come.
	sleep 0.1'
events 0
cat $tracing/trace > "$OUT/ftrace.txt"
schedmon summary --json trace > "$OUT/summary.json"
echo local > $tracing/trace_clock
echo 1408 > $tracing/buffer_size_kb
finish
