#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: timeout=400
# The machine changes under a recording. The runner fails this on any warning from the kernel.
here=$(realpath "${0%/*}")
. "$here/lib/tap.sh"
. "$here/lib/jobs.sh"
. "$here/lib/module.sh"
. "$here/lib/race.sh"

CGROUP=/sys/fs/cgroup
online=/sys/devices/system/cpu/cpu1/online

# Prints the trace's faults, and then whether each CPU's times add up.
# shellcheck disable=SC2016
faults() {
	from_summary "$1" '. as $all | "\(.lost) \(.gaps) \(.mismatched_switches) \(.out_of_order) " +
		"\([.cpus[] | .busy_ns + .idle_ns + .unknown_ns == $all.duration_ns] | all)"'
}

probe_ns() {
	schedmon stat --json | jq .cost.probe_ns
}

# CPU 1 has no ring until the recording is under way.
echo 0 > $online
load ""
check "CPUs go on and off line during a recording" schedmon record -q -o hotplug -- sh -ec "
	for round in 1 2; do
		echo 1 > $online
		taskset 2 sleep 0.01
		churn 1 &
		echo 0 > $online
		wait
	done"
check_equal "with no loss and no fault" "$(faults hotplug)" "0 0 0 0 true"
check_equal "the CPU's time is partly known and partly not" \
	"$(from_summary hotplug '.cpus[] | select(.cpu == 1) | .busy_ns > 0 and .unknown_ns > 0')" true
before=$(probe_ns)
echo 1 > $online
echo 1 > $DEBUGFS/reset
echo 0 > $DEBUGFS/enable
echo 1 > $DEBUGFS/enable
check "the cost does not fall across hotplug, reset and disabling" test "$(probe_ns)" -gt "$before"

load max_tasks=16
check "a storm of forks, renames and execs runs on an overfull task table" \
	schedmon record -q -o storm -- sh -c 'relay 60 batch 600 1 > /dev/null; churn 4'
check "the misses are counted" test "$(counter task_misses)" -gt 0
check_equal "nothing is lost" "$(from_summary storm .lost)" 0
check_equal "every task has its name" \
	"$(from_summary storm '[.tasks[] | select(.name == null)] | length')" 0
# The parent, and four rounds of four processes of four threads.
check_equal "every life is a task of its own" \
	"$(from_summary storm '[.tasks[] | select(.name // "" | test("churn|^exe$"))] | length')" 65

load sleep_min_us=0
check "descriptors, tasks and modules go away while their sleeps are explained" \
	schedmon record -q -o vanishing -- sh -ec "
	vanish 12 & vanish=\$!
	schedmon top --json --interval 20ms >/dev/null & top=\$!
	for round in 1 2; do
		modprobe null_blk
		schedmon snapshot -o shot 2>/dev/null &
		rmmod null_blk
		wait \$!
	done
	wait \$vanish
	kill \$top"
check "and they were explained" \
	test "$(sites vanishing | grep -cE '^vanish\|(pipe|socket)\|[0-9]+\|read\|')" -gt 50

if grep -q preempt_notifier_inc /proc/kallsyms; then
	check "and while their user stacks are copied" \
		schedmon record --stacks -q -o unwound -- vanish 6
fi

load buffer_kb=64
echo +cpu > $CGROUP/cgroup.subtree_control
mkdir $CGROUP/stress
echo +cpu > $CGROUP/stress/cgroup.subtree_control
check "cgroups are removed while they are throttled" schedmon record -q -o quota -- sh -ec "
	for round in 1 2 3; do
		mkdir $CGROUP/stress/\$round
		echo 1000 200000 > $CGROUP/stress/\$round/cpu.max
		sh -c 'while :; do :; done' &
		echo \$! > $CGROUP/stress/\$round/cgroup.procs
		sleep 0.5
		echo \$! > $CGROUP/cgroup.procs
		rmdir $CGROUP/stress/\$round
		kill \$!
	done"
check "and the throttles were seen" test "$(counter throttled)" -gt 0
echo 0 > $DEBUGFS/enable
tries=300
until grep -q 'nr_dying_descendants 0' $CGROUP/stress/cgroup.stat || [ $((tries -= 1)) = 0 ]; do
	sleep 0.1
done
check "no reference to them is kept" grep -q 'nr_dying_descendants 0' $CGROUP/stress/cgroup.stat
rmdir $CGROUP/stress
echo 1 > $DEBUGFS/enable

race_with_readers true
finish
