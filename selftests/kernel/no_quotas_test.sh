#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: full icount kernels=minimal
# On a kernel with no CFS bandwidth control and no preempt notifiers, the rest works.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/module.sh"

cgroups=/sys/fs/cgroup

echo +cpu >$cgroups/cgroup.subtree_control
mkdir $cgroups/svc
check "the kernel has no quotas" test -e $cgroups/svc/cpu.weight -a ! -e $cgroups/svc/cpu.max
load ""
check "it records" schedmon record -q -o trace -- sh -c "echo 0 >$cgroups/svc/cgroup.procs &&
	trouble spin 2 100ms; sleep 0.05"
schedmon why --json --comm 'worker-*' trace >why.json
check_equal "nothing is throttled, and a cgroup's threads still wait for each other" \
	"$(jq -c '[.causes.throttled_ns // 0, .causes.contended_ns > 8e7, .quotas // []]' why.json)" \
	"[0,true,[]]"
check_equal "tasks have their cgroups, and sleeps their reasons" \
	"$(from_summary trace '.tasks[] | select(.name == "sleep") | "\(.cgroup) \(.time.timer > 4e7)"')" \
	"/svc true"
check_fails "user stacks are refused, with the cause" 125 "PREEMPT_NOTIFIERS" \
	schedmon record --stacks -o stacks -- true
finish
