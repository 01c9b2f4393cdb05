#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount memory=2048 kernels=6.12 timeout=300
# Moves a process of 10,000 threads to another cgroup. The probe runs with interrupts off.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/jobs.sh"
. "${0%/*}/lib/module.sh"

all_started() {
	kill -0 "$process" || bail_out "the threads could not be started"
	grep -q '^Threads:.10001$' "/proc/$process/status"
}

make_cgroup big || skip_all "no cpu controller in cgroup version 2"
echo 30000 >/proc/sys/kernel/threads-max
bursts 10000 1h 1us 1h &
process=$!
eventually all_started || bail_out "the threads did not start"
load ""
schedmon record -q -o moved.data -- sh -c "echo $process >/sys/fs/cgroup/big/cgroup.procs"
check_between "the probe's instructions do not grow with the threads" \
	"$(schedmon query --json "SELECT sum(ns) AS ns FROM probes WHERE probe = 'cgroup'" \
		moved.data | jq '.[0].ns')" 1 100000
check_equal "the trace has them all in the new cgroup" \
	"$(schedmon query --json "SELECT count(*) AS n FROM thread JOIN cgroups USING (cgroup_id)
		WHERE path = '/big'" moved.data | jq '.[0].n')" 10001
stop $process KILL 2>/dev/null
eventually rmdir /sys/fs/cgroup/big
finish
