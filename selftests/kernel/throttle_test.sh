#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount
# Records threads under a quota. throttle_check.py compares their throttled time with cpu.stat.
. "${0%/*}/lib/tap.sh"

top=/sys/fs/cgroup
svc=/sys/fs/cgroup/svc

# record NAME CGROUP SCENE THREADS LENGTH: also saves the statistics of /svc.
record() {
	# shellcheck disable=SC2016
	schedmon record -o "$OUT/$1.data" -- \
		sh -c 'echo $$ >"$1/cgroup.procs" && shift && exec "$@"' \
		sh "$2" trouble "$3" "$4" "$5" 2>/dev/null && cp "$svc/cpu.stat" "$OUT/$1.stat"
}

new_cgroup() {
	mkdir "$svc" && echo "$1" >"$svc/cpu.max"
}

# under NAME LIMIT SCENE THREADS LENGTH
under() {
	new_cgroup "$2" && record "$1" "$svc" "$3" "$4" "$5" && rmdir "$svc"
}

under_parent() {
	new_cgroup "2000 50000" && echo +cpu >"$svc/cgroup.subtree_control" && mkdir "$svc/web" &&
		echo "40000 50000" >"$svc/web/cpu.max" && record parent "$svc/web" spin 1 500ms &&
		rmdir "$svc/web" "$svc"
}

# The spinner is moved out while it is throttled, and its cgroup is removed at once.
# cpu.stat lacks the last throttle, of up to 80 ms, so the run is long enough to make that 2%.
remove_throttled() {
	new_cgroup "1000 20000" || return
	# shellcheck disable=SC2016
	schedmon record -o "$OUT/removed.data" -- sh -c '
		sh -c "echo \$\$ >$1/cgroup.procs && exec trouble spin 1 4150ms" &
		sleep 4.1
		while read -r line; do echo "$line"; done <"$1/cpu.stat" >"$OUT/removed.stat"
		echo $! >"$2/cgroup.procs" && rmdir "$1" && wait $!' sh "$svc" "$top" 2>/dev/null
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
insmod "$SCHEDMON_KO" || bail_out "the module does not load"
dying_before=$(dying_cgroups)

check "a spinner" under spinner "2000 50000" spin 1 500ms
check "a thread that sleeps often" under sleeper "2000 50000" nap 1 500ms
check "several spinners" under spinners "2000 50000" spin 3 500ms
check "several threads that sleep often" under sleepers "2000 50000" nap 3 500ms
check "a quota that is never reached" under ample "45000 50000" sleep 1 10ms
check "a limit on the parent" under_parent
check "a throttled cgroup is removed" remove_throttled
check "removed cgroups are freed" cgroups_are_freed
finish
