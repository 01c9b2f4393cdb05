#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount kernels=6.1,6.12 timeout=400
# A replay against the workload that it was recorded from, both as ftrace saw them.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/replay.sh"

insmod "$SCHEDMON_KO" || bail_out "cannot load the module"
patterns 2> /dev/null

# faithful PATTERN THREAD...
faithful() {
	pattern=$1
	shift
	traced real schedmon record -q -o "$pattern.data" -- patterns "$pattern"
	check "$pattern replays" traced replay schedmon replay --csv "$pattern.data"
	for thread; do
		for bound in run_ns:2 switches:10 wait_ns:15; do
			check_near "$pattern: ${bound%:*} of $thread" \
				"$(figure replay.txt "$thread" "${bound%:*}")" \
				"$(figure real.txt "$thread" "${bound%:*}")" "${bound#*:}"
		done
	done
}

# score_is_true MEANS THREAD
score_is_true() {
	for key in run_ns wait_ns wait_p99_ns switches; do
		check_near "by $1, the score's $key" "$(scored replay.out "$2" replayed $key)" \
			"$(figure replay.txt "$2" $key)" 3
	done
}

faithful pipeline source filter sink
faithful lock locker-1 locker-2 locker-3
faithful inheritance low middle
faithful yield yielder-1 yielder-2
faithful periodic periodic hog-b
score_is_true "the module" periodic

# A drift of 5 us a period would show.
span() {
	awk '/sched_waking: comm=periodic / { sub(":", "", $4); if (++n == 2) first = $4; last = $4 }
		END { printf "%.0f\n", (last - first) * 1e6 }' "$1"
}
check_between "the periodic thread does not drift" $(($(span replay.txt) - $(span real.txt))) -20 20

rmmod schedmon
traced replay schedmon replay --csv periodic.data
score_is_true "the kernel's counters" periodic
finish
