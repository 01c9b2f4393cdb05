#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount
# Records threads under a quota. throttle_check.py compares their throttled time with cpu.stat.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/jobs.sh"
. "${0%/*}/lib/module.sh"

top=/sys/fs/cgroup
svc=$top/svc

# begin NAME CGROUP LIMIT SCENE THREADS: sets the limit on /svc once the threads are all at work.
# So it throttles each of them for as long as it throttles the cgroup.
begin() {
	name=$1
	schedmon record -q -o "$OUT/$name.data" &
	recorder=$!
	eventually test -e "$OUT/$name.data"
	in_cgroup "$2" trouble "$4" "$5" 1h &
	workload=$!
	sleep 0.02
	echo "$3" >"$svc/cpu.max"
}

# With no program run, so that no time passes.
save_statistics() {
	while read -r line; do
		echo "$line"
	done <"$svc/cpu.stat" >"$OUT/$name.stat"
}

end() {
	stop "$workload" KILL 2>/dev/null
	stop "$recorder"
}

# under NAME CGROUP LIMIT SCENE THREADS: a throttle is counted when it ends, so the last is ended.
under() {
	begin "$@" && sleep 0.5 && echo max >"$svc/cpu.max" && save_statistics && end
}

# limited NAME LIMIT SCENE THREADS
limited() {
	make_cgroup svc && under "$1" svc "$2" "$3" "$4" && rmdir "$svc"
}

limited_by_parent() {
	make_cgroup svc && echo +cpu >"$svc/cgroup.subtree_control" &&
		make_cgroup svc/web "40000 50000" && under parent svc/web "2000 50000" spin 1 &&
		rmdir "$svc/web" "$svc"
}

# The spinner is moved out while it is throttled, and its cgroup is removed at once.
# cpu.stat lacks the last throttle, of up to 80 ms, so the run is long enough to make that 2%.
remove_throttled() {
	make_cgroup svc && begin removed svc "1000 20000" spin 1 && sleep 4 && save_statistics &&
		echo "$workload" >"$top/cgroup.procs" && rmdir "$svc" && sleep 0.02 && end
}

dying_cgroups() {
	sed -n 's/^nr_dying_descendants //p' $top/cgroup.stat
}

# The module must not keep a removed cgroup for ever.
cgroups_are_freed() {
	for _ in $(seq 30); do
		[ "$(dying_cgroups)" -gt "$dying_before" ] || return 0
		sleep 1
	done
	return 1
}

echo +cpu >$top/cgroup.subtree_control || skip_all "no cpu controller in cgroup version 2"
load ""
dying_before=$(dying_cgroups)

check "a spinner" limited spinner "2000 50000" spin 1
check "a thread that sleeps often" limited sleeper "2000 50000" nap 1
check "several spinners" limited spinners "2000 50000" spin 3
check "several threads that sleep often" limited sleepers "2000 50000" nap 3
check "a quota that is never reached" limited ample "45000 50000" nap 1
uname -r >"$OUT/ample.kernel"
check "a limit on the parent" limited_by_parent
check "a throttled cgroup is removed" remove_throttled
check "removed cgroups are freed" cgroups_are_freed
finish
