#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount kernels=6.12 timeout=300
# rt-app runs an exported workload, and does what was recorded.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/replay.sh"

insmod "$SCHEDMON_KO" || bail_out "cannot load the module"
patterns 2> /dev/null

schedmon record -q -- sh -c 'patterns yield; patterns pipeline'
check "the export succeeds" schedmon export --format rt-app -o workload.json
check "rt-app runs it to its end" traced rt-app sh -c 'rt-app workload.json 2>&1'
for thread in source sink yielder-2; do
	for key in run_ns switches; do
		check_near "$key of $thread" "$(figure rt-app.txt $thread $key)" \
			"$(figure schedmon.data $thread $key)" 15
	done
done
check "a real-time thread keeps its priority" grep -q 'prev_comm=yielder-1 .* prev_prio=89' rt-app.txt
finish
