#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# On two CPUs, where one CPU's timer can end the other's throttle, traces and the counters agree
# with cpu.stat. The threads never run out of work, so every throttle holds one.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/jobs.sh"
. "${0%/*}/lib/module.sh"

svc=/sys/fs/cgroup/svc

# check_near NAME NS: within 5% of $kernel_us.
check_near() {
	check_between "$1" "$2" $((kernel_us * 950)) $((kernel_us * 1050))
}

make_cgroup svc "20000 200000" || skip_all "no cpu controller in cgroup version 2"
load ""
schedmon record -q -o trace &
recorder=$!
eventually test -e trace
for cpu in 0 1; do
	taskset -c $cpu sh -c "echo 0 >$svc/cgroup.procs && exec bursts 4 1ms 1ms 1h" &
done
sleep 3
echo max >$svc/cpu.max
echo 1 >$svc/cgroup.kill
stop $recorder
wait

kernel_us=$(sed -n 's/^throttled_usec //p' $svc/cpu.stat)
check "the quota was hit" test "$kernel_us" -gt 1000000
check_near "the counter agrees" "$(counter throttled_ns)"
check_near "the trace agrees" \
	"$(schedmon query --json "SELECT sum(dur) AS ns FROM throttles" trace | jq '.[0].ns')"
eventually rmdir $svc
finish
