#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount kernels=6.1,6.12 timeout=400
# Workloads and their replays, as ftrace saw them, for replay_fidelity_check.py to compare.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/replay.sh"

insmod "$SCHEDMON_KO" || bail_out "cannot load the module"
patterns 2> /dev/null

for pattern in periodic pipeline lock inheritance yield; do
	# The sink's total is the sum of a few chance delays, so it takes a longer run to settle.
	[ $pattern = pipeline ] && scale=10 || scale=1
	traced $pattern.real schedmon record -q -o $pattern.data -- patterns $pattern "$scale"
	check "$pattern replays" traced $pattern.replay schedmon replay --json $pattern.data
done
rmmod schedmon
check "so it does without the module" traced counters schedmon replay --json periodic.data

for pattern in pipeline yield; do
	schedmon export --format rt-app -o $pattern.json $pattern.data
	check "rt-app runs $pattern" traced $pattern.rt-app sh -c "rt-app $pattern.json 2>&1"
done
finish
