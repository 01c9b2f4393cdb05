#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# guest: icount kernels=6.1,6.12,backports
# The cost that the module reports for interrupts, against how much it slows them.
here=$(realpath "${0%/*}")
. "$here/lib/tap.sh"
. "$here/lib/module.sh"
. "$here/lib/burn.sh"

modprobe burn || bail_out "cannot load the tests' module"
for kind in vectors handlers softirqs; do
	interrupt_tenths $kind > untraced-$kind
done

load ""
for kind in vectors handlers softirqs; do
	figures=$(traced_tenths $kind)
	seen=$((${figures% *} - $(cat untraced-$kind)))
	note "$kind: $seen tenths of an instruction, and ${figures#* } reported"
	check_between "the reported cost of $kind is within 5%" "${figures#* }" \
		$((seen * 95 / 100)) $((seen * 105 / 100))
done

load budget_ppm=1000
schedmon record -q -o trace -- sh -c "echo 4000 > $BURN/handlers" 2> /dev/null
check "a storm of interrupts runs into the budget" test "$(counter dropped)" -gt 0
rmmod burn
finish
