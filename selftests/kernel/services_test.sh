#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount kernels=6.12
# stat, top and watch by cgroup. services_check.py reads the metrics.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/jobs.sh"
. "${0%/*}/lib/module.sh"
. "${0%/*}/lib/pods.sh"

says() {
	grep -qE -- "$2" "/tmp/$1.out" || ! note "$(cat "/tmp/$1.out")"
}

load buffer_kb=64
web=$(make_pod burstable 3f2a9c1e-7b44-4d0a-9e51-c2d8a6f0b713 5be1c09a 39)
batch=$(make_pod besteffort c47be802-6a19-4c35-b7f2-08d3e9a15c66 e8b67d15 1)
make_cgroup held "5000 100000"
make_cgroup victim

schedmon stat --prometheus --by cgroup 200ms >/tmp/all.prom &
all=$!
schedmon stat --prometheus --by cgroup --max-cgroups 2 -o /tmp/capped.prom 200ms &
capped=$!
eventually test -s /tmp/all.prom -a -s /tmp/capped.prom
# One thread, since the metric adds up threads' time and cpu.stat does not.
in_cgroup held sh -c 'while :; do :; done' &
sleep 1
stop $! 2>/dev/null
# The kernel counts a throttle as it ends, and the last can outlast the exit.
sleep 0.2
cp /sys/fs/cgroup/held/cpu.stat "$OUT/held.stat"

# One of the two threads moves, so that each of the waits is behind another cgroup.
mkdir -p /sys/fs/cgroup/victim/hog
echo threaded >/sys/fs/cgroup/victim/hog/cgroup.type
in_cgroup victim stall victim hog 20ms 5 200ms &
sleep 0.1
echo $! >/sys/fs/cgroup/victim/hog/cgroup.threads
wait $!
sleep 0.5
stop $capped 2>/dev/null

# Both of these print as "odd\xff".
for odd in "$(printf 'odd\377')" 'odd\xff' 'a"b'; do
	make_cgroup "$odd"
	(in_cgroup "$odd" sleep 0.3)
done
rmdir /sys/fs/cgroup/odd* /sys/fs/cgroup/a?b

kill -STOP $all
stall noise hog 1us 2000 10us
kill -CONT $all
sleep 0.5
schedmon config --disable >/dev/null
sleep 0.5
schedmon config --enable >/dev/null
sleep 0.5
(in_cgroup "$web" bursts 1 10ms 1ms 300ms >/dev/null)
sleep 0.5
check "stat outlives a loss, and a time when the module is disabled" kill $all
wait $all 2>/dev/null
cp /tmp/*.prom "$OUT"
check_fails "--by is for Prometheus" 2 "needs --prometheus" schedmon stat --by cgroup

rmmod schedmon
load buffer_kb=2048
start_watch asked --threshold 10ms --cgroup 'pod*'
asked=$watcher
start_watch any --threshold 10ms --cgroup 'pod*' --any-priority --cooldown 1h
in_cgroup "$batch" bursts 24 500ms 2ms 1500ms >/dev/null &
job=$!
schedmon top -n 1 --by cgroup >/tmp/cgroups.out
wait $job
in_cgroup "$web" stall victim hog 20ms 5 200ms &
job=$!
schedmon top -n 1 -d 500ms >/tmp/threads.out
schedmon top -n 1 -d 300ms --by process --process hog --json >/tmp/process.out
wait $job
sleep 0.5
stop $asked
stop $watcher
note "$(cat /tmp/cgroups.out /tmp/threads.out /tmp/asked.out)"

check "top has a row for a container" says cgroups '^ +2[45]  podc47be802/e8b67d15e8b6 '
check "and a cgroup column for a thread" says threads ' victim .* pod3f2a9c1e/5be1c09a5be1 .*% hog'
check_between "in 100 columns" "$(cat /tmp/cgroups.out /tmp/threads.out | wc -L)" 60 100
check_equal "a process is one row, with its time by reason" \
	"$(jq -c '[.tasks[] | [.threads, .tid, .time.contended > 15e6]]' /tmp/process.out)" \
	'[[2,null,true]]'
check_equal "watch ignores a best-effort job" "$(grep -c podc47be802 /tmp/asked.out)" 0
check "and not a service" says asked 'victim .* in pod3f2a9c1e/5be1c09a5be1 waited 20'
check "unless it is asked to" says any '^[0-9].* in podc47be802/e8b67d15e8b6 '
check_equal "when each has its own cooldown" "$(grep -c '^  saved' /tmp/any.out)" 2

start_watch quota --threshold 10ms --on quota --not-cgroup kubepods.slice
stall victim hog 20ms
sleep 1
check_equal "--on quota ignores other waits" "$(ls /tmp/quota)" ""
(in_cgroup held bursts 1 100ms 8ms 1s >/dev/null)
stop $watcher
check "and catches its own" says quota '^[0-9].* in /held '

# Under a name of its own, since a cat that sleeps on a pipe also carries the guest's output.
ln -s "$(command -v cat)" /tmp/reader
start_watch sleeps --threshold 50ms --on pipe,disk --comm reader --comm sleep
sleep 1
check_equal "--on ignores other kinds of sleep" "$(ls /tmp/sleeps)" ""
sleep 0.2 | /tmp/reader
sleep 1
stop $watcher
check "and catches the chosen ones" \
	says sleeps '^[0-9].* reader .* slept ([1-9].. ms|[0-9.]+ s) \(pipe\)$'
check_fails "a reason must be one for not running" 2 "not one of wait, sleep, quota" \
	schedmon watch -t 1ms --dir /tmp --on running

find /sys/fs/cgroup/kubepods.slice /sys/fs/cgroup/held /sys/fs/cgroup/victim -depth -type d \
	-exec rmdir {} +
finish
