#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount kernels=6.1,6.12,backports timeout=300
# Throttles that are hard to see, each beside a neighbour that could be blamed for them.
# quota_check.py compares the traces, the counters, top and watch with cpu.stat.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/jobs.sh"
. "${0%/*}/lib/module.sh"

top=/sys/fs/cgroup

# begin NAME: loads the module afresh, so that no earlier throttle has prepared it.
begin() {
	name=$1
	load ""
	schedmon record -q -o "$OUT/$name.data" &
	recorder=$!
	eventually test -e "$OUT/$name.data"
}

# end CGROUP...: a throttle is counted when it ends, so the last is ended.
end() {
	for cgroup; do
		echo max >"$top/$cgroup/cpu.max"
	done
	(cd "$top" && for cgroup; do echo "$cgroup/cpu.stat"; done | xargs cat) >"$OUT/$name.stat"
	schedmon stat --json >"$OUT/$name.counters"
	stop "$recorder"
	for cgroup; do
		echo 1 >"$top/$cgroup/cgroup.kill"
	done
	[ -z "$neighbour" ] || stop "$neighbour" KILL 2>/dev/null
	wait
	(cd "$top" && eventually rmdir "$@")
}

# beside NICE [DELAY]: a hog.
beside() {
	(sleep "${2:-0}" && exec nice -n "$1" trouble spin 1 1h) &
	neighbour=$!
}

hackbench_threads() {
	begin hackbench && make_cgroup svc "4000 20000" && beside 0 || return
	in_cgroup svc hackbench -T -p -g1 -f4 -l 10000000 >/dev/null &
	sleep 0.4
	end svc
}

# So many that some never catch up, and so wait through every throttle.
backlog() {
	begin backlog && make_cgroup svc "5000 50000" && beside 19 || return
	schedmon top --json -d 100ms --cgroup /svc >"$OUT/backlog.top" 2>/dev/null &
	viewer=$!
	sleep 0.05
	in_cgroup svc bursts 20 50ms 1ms 1h &
	sleep 0.5
	echo max >"$top/svc/cpu.max"
	sleep 0.11
	stop "$viewer"
	end svc
}

# The first throttle that the module sees, and it begins as a worker goes to sleep.
after_quiet() {
	begin quiet && make_cgroup svc "4000 50000" || return
	start_watch quiet --json --after 500ms -t 20ms --comm worker
	in_cgroup svc bursts 30 1s 600us 1h &
	beside 19 0.95
	sleep 1.1
	stop "$neighbour" KILL 2>/dev/null
	neighbour=
	sleep 0.85
	stop "$watcher"
	cp /tmp/quiet.out "$OUT/quiet.watch"
	end svc
}

# The writer is woken inside the kernel, where a kernel that throttles each task lets it run.
long_write() {
	begin write && make_cgroup svc "5000 100000" || return
	neighbour=
	in_cgroup svc bursts 1 1us 1h 1h pipe | while head -c 65536 >/dev/null; do
		grep -qs . "$top/svc/cgroup.procs" || break
		sleep 0.01
	done &
	sleep 1
	end svc
}

many_cgroups() {
	begin many || return
	cgroups=$(seq -f pod%g 48)
	for cgroup in $cgroups; do
		make_cgroup "$cgroup" "1000 1000000"
		(echo 0 >"$top/$cgroup/cgroup.procs" && while :; do :; done) &
	done
	sleep 1.5
	# shellcheck disable=SC2086
	end $cgroups
}

echo +cpu >$top/cgroup.subtree_control || skip_all "no cpu controller in cgroup version 2"
check "threads that wake each other" hackbench_threads
check "workers that fall behind" backlog
check "the first throttle after a quiet time" after_quiet
check "a thread in one long system call" long_write
check "many cgroups at once" many_cgroups
finish
