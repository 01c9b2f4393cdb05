#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount kernels=6.1,6.12,6.12-rt,backports,arm64
# The waits that the module books by itself, against planted ones and against a trace.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/module.sh"

# waits_between LOW HIGH: in the histogram's rows that start at LOW ms or more, and below HIGH.
waits_between() {
	awk -v low="$1" -v high="$2" '$3 == ".." {
		ms = $1 * ($2 == "s" ? 1000 : $2 == "ms" ? 1 : 0)
		if (ms >= low && ms < high)
			sum += $6
	} END { print sum + 0 }' $DEBUGFS/latency
}

load ""
echo 1 >$DEBUGFS/reset
stall victim hog 1500us 40
# Now and then one of the kernel's threads waits behind the hog too.
check_between "planted waits are in their row of the histogram" "$(waits_between 1 2)" 40 50

schedmon record -q -o trace -- sh -c "
	echo 1 >$DEBUGFS/reset; stall victim hog 1ms 100; cat $DEBUGFS/stats >stats"
traced_ns=$(from_summary trace '[.tasks[].wait_ns] | add')
check_between "their sum is that of a trace" "$(awk '$1 == "wait_ns" { print $2 }' stats)" \
	$((traced_ns * 95 / 100)) "$traced_ns"

# Each new task takes the memory, and so the slot, of one that died a while before.
echo 1 >$DEBUGFS/reset
for _ in $(seq 20); do
	sleep 0.3
done
check_equal "a dead task's state is not its successor's" "$(waits_between 100 1000000)" 0
check_equal "and every wait's start is known" "$(counter unknown_waits)" 0
finish
