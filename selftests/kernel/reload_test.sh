#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: full kernels=6.12,6.12-rt,backports,debug timeout=1200
# The runner fails this on any warning from the kernel, and on a leak.
. "${0%/*}/lib/tap.sh"

setsid sh -c 'while :; do churn 1; hackbench -g 1 -f 2 -l 10; sleep 0.2; done' > /dev/null &
load=$!
loads=0
while [ $loads -lt 200 ] && insmod "$SCHEDMON_KO" buffer_kb=64 monotonic=$((loads % 2)) &&
	rmmod schedmon; do
	loads=$((loads + 1))
done
kill -s KILL -- -$load
check_equal "it loads and unloads 200 times under load" $loads 200
finish
