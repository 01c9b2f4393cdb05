#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount alone kernels=6.1,6.12,6.12-rt,backports,arm64
# Changes cgroups' settings and autogroups, and records from a pid namespace. What a recording and
# a snapshot say is compared with what was written, and with /proc.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/jobs.sh"
. "${0%/*}/lib/module.sh"

top=/sys/fs/cgroup

# settings_of NAME ID: each different state of that cgroup in NAME.txt, in order.
settings_of() {
	sed -n "s/^# schedmon: cgroup .* id=$2\( .*\)\? complete=1 .*/\1;/p" "$1.txt" | uniq |
		tr -d '\n'
}

# autogroups_of NAME TID: likewise, as "N nice M".
autogroups_of() {
	grep -E "^# schedmon: identity .* tid=$2 " "$1.txt" |
		sed -nE 's/.* autogroup=([0-9]+)( autogroup_nice=(-?[0-9]+))? .*/\1 nice \3;/p' |
		sed 's/ ;/ 0;/' | uniq | tr -d '\n'
}

# As /proc has it.
autogroup() {
	sed 's|/autogroup-||; s/$/;/' "/proc/$1/autogroup"
}

start_recording() {
	schedmon record -q -o recording.data &
	recorder=$!
	eventually test -e recording.data
}

# Leaves recording.txt, and snapshot.txt, which reaches back to the module's load.
stop_recording() {
	stop "$recorder"
	schedmon snapshot -o snapshot.data 2>/dev/null
	for name in recording snapshot; do
		schedmon export --format ftrace -o $name.txt $name.data
		rm $name.data
	done
}

is_named() {
	[ "$(cat "/proc/$1/comm")" = "$2" ]
}

make_cgroup svc "10000 100000" || skip_all "no cpu controller in cgroup version 2"
id=$(stat -c %i $top/svc)
echo 1 >/proc/sys/kernel/sched_autogroup_enabled
setsid sleep 1000 &
sleeper=$!
eventually is_named $sleeper sleep
load ""

start_recording
echo 80000 50000 >$top/svc/cpu.max
echo 7000 >$top/svc/cpu.max.burst
echo 200 >$top/svc/cpu.weight
echo 1 >$top/svc/cpu.idle
echo -cpu >$top/cgroup.subtree_control
niced=$(autogroup $sleeper)
echo -5 >/proc/$sleeper/autogroup
niced=$niced$(autogroup $sleeper)
setsid sleep 1000 &
leader=$!
eventually is_named $leader sleep
stop_recording

limit=" quota_us=80000 period_us=50000"
wanted=" quota_us=10000 period_us=100000 weight=100 shares=1024;$limit weight=100 shares=1024;"
wanted="$wanted$limit weight=100 burst_us=7000 shares=1024;"
wanted="$wanted$limit weight=200 burst_us=7000 shares=2048;"
wanted="$wanted$limit weight=1 burst_us=7000 shares=3 idle=1;;"
for name in recording snapshot; do
	check_equal "a $name has each change of settings" "$(settings_of $name "$id")" "$wanted"
	check_equal "a $name has an autogroup's nice value" \
		"$(autogroups_of $name $sleeper)" "$niced"
	check_equal "a $name has a new session" "$(autogroups_of $name $leader)" \
		"$(autogroup $$)$(autogroup $leader)"
done
kill $sleeper $leader
rmdir $top/svc

# Process 2 is kthreadd outside. The second namespace has a process 2 of its own.
unshare --pid --fork --mount-proc sh -c 'while sleep 0.02; do :; done & exec sleep 1000' \
	2>/dev/null &
other=$!
unshare --pid --fork --mount-proc sh -c 'sleep 1000 &
	schedmon record -q -o contained.data -- sh -c "kill -STOP 2; kill -CONT 2; sleep 0.1"
	kill 2; sleep 0.1
	schedmon snapshot -o contained-snapshot.data 2>/dev/null'
pkill -KILL -P $other
schedmon export --format ftrace -o contained.txt contained.data
for file in contained.data contained-snapshot.data contained.txt; do
	for option in --pid --tid; do
		check_equal "$option is of the recorder's namespace in $file" \
			"$(schedmon summary --json $option 2 $file | jq -c '[.tasks[].name]')" \
			'["sleep"]'
	done
done
check_fails "a task outside that namespace is not chosen" 1 "recorder's pid namespace" \
	schedmon summary --pid $$ contained.data

mkdir v1
if grep -q "^cpu\s" /proc/cgroups && eventually mount -t cgroup -o cpu none v1 2>/dev/null; then
	mkdir v1/old
	start_recording
	echo 20000 >v1/old/cpu.cfs_quota_us
	echo 2 >v1/old/cpu.shares
	stop_recording
	limit=" quota_us=20000 period_us=100000"
	wanted=" period_us=100000 weight=100 shares=1024 v1=1;$limit weight=100 shares=1024 v1=1;"
	check_equal "version 1's settings" "$(settings_of recording "$(stat -c %i v1/old)")" \
		"$wanted$limit weight=1 shares=2 v1=1;"
	rmdir v1/old
	umount v1
else
	skip "version 1's settings" "the kernel has no CPU controller of version 1"
fi
finish
