#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount kernels=6.1,6.12,backports
# The cost that the module reports, against how much it slows a workload. Under -icount both are
# counts of instructions.
here=$(realpath "${0%/*}")
. "$here/lib/tap.sh"
. "$here/lib/module.sh"

# Prints the time for a switch, and the reported cost, in tenths. A process's quickest run leaves out
# what the kernel's own threads add now and then. And traced or not, the odd process switches some
# ten instructions faster than the rest, so this takes the slowest of six.
measure() {
	for _ in 1 2 3 4 5 6; do
		(sleep 0.1 && exec relay 2 "$1" 1000 3)
	done > measured
	sort -n measured | awk '{ sum += $3 } END { printf "%d %d\n", $1 * 10, sum * 10 / NR }'
}

# check_cost NAME POLICY UNTRACED
check_cost() {
	figures=$(measure "$2")
	seen=$((${figures% *} - $3))
	check_between "$1" "${figures#* }" $((seen * 95 / 100)) $((seen * 105 / 100))
}

untraced=$(measure fifo | cut -d ' ' -f 1)
preempting=$(measure preempt | cut -d ' ' -f 1)
load ""
check_cost "the reported cost is within 5%" fifo "$untraced"
check_cost "also of preemptions" preempt "$preempting"
schedmon config --sleep-min 1us > /dev/null
check_cost "and of sleeps that are all explained" fifo "$untraced"
schedmon config --sleep-min 1ms --cost-sample 1 > /dev/null
check_cost "and when every call is timed" fifo "$untraced"
check_between "the counter's rate is measured" "$(schedmon config --json | jq .cycles_khz)" \
	999900 1000100

schedmon config --disable > /dev/null
figures=$(measure fifo)
check_between "disabled, it costs nothing" $((${figures% *} - untraced)) -50 50
check_equal "and says so" "${figures#* }" 0

load monotonic=1
check_cost "the cost is also right on the monotonic clock" fifo "$untraced"

load ""
schedmon record -q -o trace -- sh -c 'relay 2 fifo 10000 1; sleep 2' > figures
check_between "a trace has the cost of its own time" "$(from_summary trace .cost.probe_ns)" \
	"$(awk '{ print $3 * 10000 }' figures)" "$(schedmon stat --json | jq .cost.probe_ns)"
check_between "and the recorder's, apart from it" "$(from_summary trace .cost.reader_ns)" 100000 50000000
finish
