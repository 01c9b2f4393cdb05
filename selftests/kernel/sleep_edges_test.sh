#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: full icount alone timeout=300 kernels=6.1,6.12,6.12-rt,backports,arm64
# Sleeps under other settings, in rotated pieces, and in code that has been unloaded.
here=$(realpath "${0%/*}")
. "$here/lib/tap.sh"
. "$here/lib/module.sh"
. "$here/lib/sleeps.sh"

load ""
mkdir freezer
mount -t cgroup -o freezer freezer freezer
mkdir freezer/ice
schedmon record -q -o frozen -- sh -c '
	sleep 0.1 &
	sleep 0.01
	echo $! >freezer/ice/tasks
	echo FROZEN >freezer/ice/freezer.state
	sleep 0.15; sleep 0.15
	echo THAWED >freezer/ice/freezer.state
	wait'
check_equal "the freezer of version 1 stops a task too" "$(longest frozen sleep 2,4)" \
	"stopped|frozen"
rmdir freezer/ice
umount freezer

schedmon record -q -o short -- relay 2 batch 200 1 >/dev/null
check_between "short sleeps are not looked at" "$(explained short relay)" 0 10
schedmon record -q -o short --sleep-min 1us -- relay 2 batch 200 1 >/dev/null
check_between "unless the recorder asks" "$(explained short relay)" 200 220
schedmon record -q -o long --sleep-min 1s -- sleep 0.1
check_equal "it may also ask for less" "$(longest long sleep 2,4)" "asleep|"
schedmon record -q -o long -- sleep 0.1
check_equal "which lasts only while it runs" "$(longest long 'sleep|timer' 2,4)" \
	"timer|clock_nanosleep"
check_equal "config changes the threshold" \
	"$(schedmon config --sleep-min 1us --json | jq .sleep_min_us)" 1

schedmon record -q --priority 50 --rotate 16K -o piece -- sh -c '
	for _ in 1 2 3 4; do relay 2 batch 6000 1; sleep 0.6; done' >/dev/null
whole=0
for piece in piece*; do
	sites "$piece" | grep '^relay|pipe|' >listed || continue
	! grep -qv pipe_read listed || whole=-100
	whole=$((whole + 1))
done
check_between "each rotated piece names its own stacks" $whole 2 100

modprobe null_blk
rmmod null_blk
modprobe ext4
schedmon snapshot -o snapshot 2>/dev/null
check "the functions of a module that has gone keep their names" \
	test "$(sites snapshot | grep -c '^rmmod|.* null_del_dev')" -gt 0

load "sleep_min_us=1 budget_ppm=100"
relay 2 batch 10000 1 >/dev/null
check_between "a CPU that is over its budget explains nothing" \
	"$(awk '$1 == "sleep" { print $2 }' $DEBUGFS/cost)" 1 1000

load skip_probes=sleep
schedmon record -q -o trace -- sleep 0.1
check_equal "without the set, the reasons are null" \
	"$(from_summary trace '.tasks[] | select(.name == "sleep") | .time | [.timer, .asleep > 9e7]
		| tostring')" "[null,true]"
check_fails "and a recorder cannot ask for them" 1 "explains no sleeps" \
	schedmon record -d 1ms --sleep-min 1ms
finish
