#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# A real recording: its samples of the load balancer, and its export to ftrace text.
# guest: kernels=6.1,6.12,backports
. "${0%/*}/lib/tap.sh"

# The kernel's own count: the first figure for each of the three kinds of idleness.
attempts() {
	awk '/^version/ { new = $2 >= 17 }
		/^domain/ { n += new ? $4 + $15 + $26 : $3 + $11 + $19 }
		END { print n }' /proc/schedstat
}

summary() {
	schedmon summary --json "$1" | grep -v '"format"'
}

insmod "$SCHEDMON_KO" || bail_out "the module does not load"
cd "$(mktemp -d)" || bail_out "there is no folder to work in"
was=$(cat /proc/sys/kernel/sched_schedstats)

echo 0 >/proc/sys/kernel/sched_schedstats
schedmon record -o off.data -- sleep 0.01 2>/dev/null
check "without samples, queues says how to get them" \
	sh -c 'schedmon queues off.data | grep -q sched_schedstats=1'

# The recorder samples before the command starts and after it ends.
echo 1 >/proc/sys/kernel/sched_schedstats
outer_start=$(attempts)
mkfifo started finish
schedmon record -o on.data -- sh -c 'echo >started; read -r _ <finish' 2>/dev/null &
read -r _ <started
inner_start=$(attempts)
patterns pipeline >/dev/null
inner=$(($(attempts) - inner_start))
echo >finish
wait
outer=$(($(attempts) - outer_start))
echo "$was" >/proc/sys/kernel/sched_schedstats

schedmon queues --json on.data >queues.json
sampled=$(jq '[.cpus[].balance_attempts] | add' queues.json)
note "$(head -n 1 /proc/schedstat): $inner <= $sampled <= $outer"
check "the balancer was at work" [ "$inner" -gt 0 ]
check_between "its attempts are those of /proc/schedstat" "$sampled" "$inner" "$outer"

schedmon export --format ftrace -o on.txt on.data
summary on.data >native.json
summary on.txt >text.json
check "the workload is in the trace" grep -q '"name": *"sink"' native.json
check "ftrace text reads back to the same summary" cmp native.json text.json
finish
