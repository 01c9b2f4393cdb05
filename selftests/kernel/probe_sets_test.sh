#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The module works without any one of its optional sets of probes, and a trace says what it lacks.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/jobs.sh"
. "${0%/*}/lib/module.sh"

# Prints the throttled time of a spinner under a quota, or null.
throttled_ns() {
	schedmon record -q -o trace -- sh -c 'echo 0 >/sys/fs/cgroup/svc/cgroup.procs &&
		exec trouble spin 1 100ms' &&
		schedmon why --json --comm worker-0 trace | jq .causes.throttled_ns
}

make_cgroup svc "10000 50000" || skip_all "no cpu controller in cgroup version 2"

load skip_probes=quota
check_equal "without the quota probes, throttled time is unknown" "$(throttled_ns)" null
check_equal "and no throttle is counted" "$(counter throttles)" 0

load skip_probes=task,inheritance,cgroup,settings
check "without the other sets, throttles are still seen" test "$(throttled_ns)" -gt 0
check_equal "and no probe on cgroups has run" \
	"$(schedmon query --json "SELECT 1 FROM probes WHERE probe = 'cgroup'" trace | jq length)" 0

rmmod schedmon
check_fails "the scheduler's probes cannot be left out" 1 "Invalid" \
	insmod "$SCHEDMON_KO" skip_probes=scheduler
eventually rmdir /sys/fs/cgroup/svc
finish
