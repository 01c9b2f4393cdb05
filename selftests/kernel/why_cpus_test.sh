#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: cpus=2 append=isolcpus=1 kernels=6.12
# Nothing is balanced to an isolated CPU, so threads that may use it wait while it is idle.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/module.sh"

load ""
record allowed taskset -c 0,1 trouble spin 2 1s
record pinned taskset -c 0 trouble spin 2 1s

taskset -c 1 sh -c 'while :; do :; done' &
record busy taskset -c 0,1 trouble spin 2 1s
kill $!

svc=/sys/fs/cgroup/svc
echo +cpu >/sys/fs/cgroup/cgroup.subtree_control
mkdir $svc
echo "1000 1000000" >$svc/cpu.max

# Moved while it is throttled, it is throttled again as it joins the other queue, with no event.
# shellcheck disable=SC2016
record moved sh -c '
	(printf spinner >/proc/self/comm; while :; do :; done) &
	echo $! >"$1/cgroup.procs"
	until grep -q "^nr_throttled [1-9]" "$1/cpu.stat"; do sleep 0.1; done
	taskset -cp 1 $! >/dev/null
	sleep 2
	echo max >"$1/cpu.max"
	kill $!
	wait' sh $svc
rmdir $svc
finish
