# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh

# race_with_readers COMMAND: readers are stopped and killed at all points, under a flood, while the
# settings change. COMMAND is given 0 and then 1 in each round. Unloads the module.
race_with_readers() {
	schedmon record -q -o steady 2> /dev/null &
	steady=$!
	eventually test -e steady
	setsid relay 2 batch 1000000000 1 &
	flood=$!
	for round in 1 2 3 4; do
		schedmon record -q -o victim 2> /dev/null &
		victim=$!
		schedmon snapshot -o shot 2> /dev/null &
		shooter=$!
		cat "$DEBUGFS/trace" > /dev/null &
		schedmon config --budget-ppm $((round % 2 * 100)) --cost-sample $((round * 9)) \
			> /dev/null
		kill -STOP $victim $steady 2> /dev/null
		$1 0
		echo 1 > "$DEBUGFS/reset"
		kill -KILL $victim $shooter 2> /dev/null
		$1 1
		kill -CONT $steady
		wait $victim $shooter $! 2> /dev/null
	done
	kill -s KILL -- -$flood
	kill $steady
	wait $steady
	check_equal "a recorder outlasts racing readers and settings" $? 0
	check_equal "its gaps are all marked" "$(from_summary steady \
		'.gaps > 0 and .mismatched_switches == 0 and .out_of_order == 0')" true
	wait 2> /dev/null
	check "the module unloads afterwards" rmmod schedmon
}
