#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount cpus=2 kernels=6.12 timeout=400
# The what-ifs that need two CPUs. Under --icount those share one clock, and take turns: so here the
# workload's work is CPU time, and not instructions.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/replay.sh"

insmod "$SCHEDMON_KO" || bail_out "cannot load the module"
patterns 2> /dev/null
export BY_CLOCK=1

schedmon record -q -o two.data -- patterns crowd
taskset -c 0 schedmon record -q -o one.data -- patterns crowd
one=$(figure one.data 'worker-*' wait_ns)
two=$(figure two.data 'worker-*' wait_ns)
check "a second CPU halves the wait" test "$two" -lt $((one / 2))

# predicts WAIT_NS ARGUMENT...
predicts() {
	wanted=$1
	shift
	schedmon replay --csv "$@" > score.csv
	check_near "$*: the wait" "$(scored score.csv 'worker-*' replayed wait_ns)" "$wanted" 15
}

predicts "$one" --cpus 1 two.data
predicts "$two" --cpus 2 one.data
predicts "$one" --set 'worker-*:cpus=1' two.data
finish
