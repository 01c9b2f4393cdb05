#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount cpus=2 append=isolcpus=1 kernels=6.12
# Nothing is balanced to an isolated CPU, so threads that may use it wait while it is idle.
. "${0%/*}/lib/tap.sh"

# record NAME COMMAND...
record() {
	name=$1
	shift
	check "$name is recorded" schedmon record -o "$OUT/$name.data" -- "$@" 2>/dev/null
}

insmod "$SCHEDMON_KO" || bail_out "the module does not load"

record allowed taskset -c 0,1 trouble spin 2 60ms
record pinned taskset -c 0 trouble spin 2 60ms
record busy sh -c 'taskset -c 1 trouble spin 1 90ms & taskset -c 0,1 trouble spin 2 60ms; wait'

# The timer that ends a throttle runs on one CPU, for the queues of both.
svc=/sys/fs/cgroup/svc
echo +cpu >${svc%/*}/cgroup.subtree_control
mkdir $svc
echo "4000 100000" >$svc/cpu.max
# shellcheck disable=SC2016
record quota sh -c 'echo $$ >"$1/cgroup.procs"
	taskset -c 1 trouble spin 1 3s & taskset -c 0 trouble spin 1 3s; wait' sh $svc
cp $svc/cpu.stat "$OUT/quota.stat"

# Moved while it is throttled, it is throttled again as it joins the other queue, with no event.
echo "1000 500000" >$svc/cpu.max
# shellcheck disable=SC2016
record moved sh -c '
	taskset -c 0 trouble spin 1 1s &
	sleep 0.02
	echo $! >"$1/cgroup.procs"
	sleep 0.1
	taskset -acp 1 $! >/dev/null
	wait' sh $svc
rmdir $svc
finish
