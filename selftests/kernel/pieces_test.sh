#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: kernels=6.12,6.12-rt,backports,arm64,debug
# Traces that are a part of what happened: rotated files, and rings that have wrapped. Also a
# starving thread, which needs a second CPU for its watcher. pieces_check.py reads the traces.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/jobs.sh"
. "${0%/*}/lib/module.sh"

[ "$(nproc)" -ge 2 ] || skip_all "needs two CPUs"
load ""

date +%s >started
echo "someone else's" >kept.1
schedmon record -q -o whole &
whole=$!
schedmon record --rotate 16K -o all 2>all.err &
all=$!
schedmon record -q --rotate 16K --keep 2 -o kept &
kept=$!
eventually test -s whole -a -s all -a -s kept
stall_for_ever &
workload=$!
check "the trace is rotated" eventually has_rotated all 3
check "and so is one that keeps few pieces" eventually has_rotated kept 5
stop $workload KILL 2>/dev/null
for recorder in $all $kept $whole; do
	check "a recorder ends cleanly" stop "$recorder"
done
check_equal "--keep leaves that many pieces" "$(find . -name 'kept.*' ! -name kept.1 | wc -l)" 2
check "the oldest go first" test ! -e kept.2
check "a file that was there before stays" grep -q someone kept.1

# On each CPU, since one of them has the module's timer.
for cpu in 0 1; do
	taskset -cp $((1 - cpu)) $$ >/dev/null
	start_watch starving$cpu --threshold 50ms --comm starving --count 1
	taskset -c $cpu stall starving hog 1h &
	hog=$!
	wait $watcher
	stop $hog KILL 2>/dev/null
	check "a thread that never runs again on CPU $cpu fires watch" \
		grep -q "starving .* is still waiting, after .* for CPU $cpu" /tmp/starving$cpu.out
	check "and its hog is named" grep -q '^  why .*hog' /tmp/starving$cpu.out
	note "$(cat /tmp/starving$cpu.out)"
done

# Only CPU 1 fills its ring, which has room for 8,192 records. Under KASAN a program takes seconds
# to start, in which the ticks alone would fill both.
[ "$SCHEDMON_KERNEL" != debug ] || without_ticks=skip_probes=interrupts
load "buffer_kb=128 ${without_ticks-}"
stall too-early hog 10us
taskset 2 stall victim hog 10us 3000 10us
stall just-now hog 10us
check "a ring that has wrapped can be saved" schedmon snapshot -o wrapped

date +%s >ended
cp ./* "$OUT"
finish
