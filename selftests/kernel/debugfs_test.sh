#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The files for people, and the module's parameters.
here=$(realpath "${0%/*}")
. "$here/lib/tap.sh"
. "$here/lib/module.sh"

for bad in buffer_kb=63 buffer_kb=1048577 cost_sample=0 cost_sample=10001 budget_ppm=1000001 \
	max_tasks=15; do
	insmod "$SCHEDMON_KO" $bad 2> /dev/null
	check "$bad is refused, and the log says why" \
		sh -c "[ ! -d /sys/module/schedmon ] && dmesg | grep -q '$bad is out of range'"
done
check_fails "rings that would take most of the memory are refused" 1 "Cannot allocate memory" \
	insmod "$SCHEDMON_KO" buffer_kb=1048576

load ""
relay 2 batch 1000 1 > /dev/null
check_between "it records from the moment that it is loaded" "$(counter switches)" 1000 1000000

printf 'esc\033[2J\n' > /proc/$$/comm
# At once, while that is among the newest records.
echo 0 > $DEBUGFS/enable
check "a name in the trace is escaped" grep -qF 'name="esc\x1b[2J\x0a"' $DEBUGFS/trace
check "the trace is in order of time" sh -c "tail -n +2 $DEBUGFS/trace | sort -c -s -n -k1,1"
check_equal "a CPU's trace has only its own records" \
	"$(awk 'NR > 1 { print $2 }' $DEBUGFS/per_cpu/cpu0/trace | sort -u)" 0

check_equal "enable reads back" "$(cat $DEBUGFS/enable)" 0
switches=$(counter switches)
cost=$(grep '^total' $DEBUGFS/cost | awk '{ print $4 }')
relay 2 batch 100 1 > /dev/null
check_equal "nothing is counted while it is disabled" "$(counter switches)" "$switches"
check_equal "the totals are the sum of the CPUs'" "$switches" \
	"$(awk '$1 == "switches" { sum += $2 } END { print sum }' $DEBUGFS/per_cpu/cpu*/stats)"
check_equal "the histogram has every wait" "$(counter waits)" \
	"$(awk '$3 == ".." { sum += $6 } END { print sum }' $DEBUGFS/latency)"
check_equal "netlink gives the same figures" "$switches $cost" \
	"$(schedmon stat --json | jq -r '"\(.switches) \(.cost.probe_ns)"')"

echo 1 > $DEBUGFS/reset
check_equal "reset moves what debugfs shows" "$(counter switches)" 0
check_equal "and nothing else" "$(schedmon stat --json | jq .switches)" "$switches"

for bad in 2 -1 yes '' '1 1' "$(seq -s '' 2000)"; do
	echo "$bad" > $DEBUGFS/enable 2> /dev/null && accepted="$bad"
done
check_equal "enable takes only 0 and 1" "${accepted-none}" none
check_fails "a view cannot be written" 1 "Invalid argument|denied" \
	dd if=/dev/zero of=$DEBUGFS/stats count=1
echo 1 > $DEBUGFS/enable
check "it counts again once enabled" test "$(counter switches)" -gt 0
check "it unloads" rmmod schedmon
check "and takes its files with it" test ! -e $DEBUGFS -a ! -e /dev/schedmon
finish
