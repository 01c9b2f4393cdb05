#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: cpus=2 append=nohz_full=1 kernels=6.1,6.12,backports
# With no reader, throttles that start and stop on CPU 0 must not interrupt CPU 1.
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/jobs.sh"
. "${0%/*}/lib/module.sh"

# The calls that CPU 1 has had from other CPUs, in $count. This starts no program, which could cause
# some. Its irq_works say nothing: the kernel restarts the CPU's own tick with them.
count_interrupts() {
	count=0
	while read -r kind _ number _; do
		case $kind in CAL:) count=$((count + number)) ;; esac
	done </proc/interrupts
}

grep -qs 1 /sys/devices/system/cpu/nohz_full || skip_all "CPU 1 is not nohz_full"
taskset -p 1 $$ >/dev/null
make_cgroup svc "2000 50000" || skip_all "no cpu controller in cgroup version 2"
mkfifo cue
(read -r _ <cue && echo 0 >/sys/fs/cgroup/svc/cgroup.procs && while :; do :; done) &
limited=$!
load ""
taskset 2 sh -c 'while :; do :; done' &
isolated=$!
sleep 2

count_interrupts
before=$count
echo >cue
sleep 1
kill -STOP $limited
# Longer than the module would keep a probe that it had attached for these throttles.
sleep 12
count_interrupts
kill -KILL $limited $isolated
wait

check_equal "the nohz_full CPU is not interrupted" $((count - before)) 0
check "the throttles were seen" test "$(counter throttles)" -gt 0
eventually rmdir /sys/fs/cgroup/svc
finish
