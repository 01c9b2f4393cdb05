#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
# The critical path of a real make -j4 predicts what shortens the build, and names its programs.
# guest: icount full kernels=6.12 timeout=600
. "${0%/*}/lib/tap.sh"
. "${0%/*}/lib/module.sh"

# Four downloads start together. The longest feeds a generator, and then all are linked.
cat >Makefile <<'END'
LONG = 0.9
OTHER = 0.7
link: generate other third fourth ; @sleep 0.1
generate: long ; @awk -v token=hunter 'BEGIN { for (i = 0; i < 300000; i++) n += i }'
long: ; @sleep $(LONG)
other: ; @sleep $(OTHER)
third: ; @sleep 0.3
fourth: ; @sleep 0.2
END

# build NAME [VARIABLE=VALUE]: prints how many milliseconds it took, by the clock.
build() {
	start=$(date +%s%N)
	schedmon record -q -o "$1.data" -- make -r -j4 ${2:+"$2"}
	echo $((($(date +%s%N) - start) / 1000000))
}

from_path() {
	schedmon path --json "$1.data" | jq -r "$2"
}

load ""
# The first build also reads its programs from the disk.
build cold >/dev/null
plain=$(build plain)
note "$(schedmon path -n 5 plain.data)"
check_equal "the largest step is the longest download" \
	"$(from_path plain '.steps | max_by(.ns) | "\(.name) \(.arguments)"')" "sleep 0.9"
check_between "all of it is on the path" \
	"$(from_path plain '.steps | max_by(.ns).ns / 1e6 | round')" 895 905
check_equal "the second longest is not on it" \
	"$(from_path plain '[.steps[] | select(.arguments == "0.7")] | length')" 0
check_between "shortening the largest step by 150 ms saves that" \
	$((plain - $(build shorter LONG=0.75))) 130 170
check_between "shortening the other by 300 ms saves nothing" \
	$((plain - $(build same OTHER=0.4))) -20 20

check_equal "a secret and a script are left out of the arguments" \
	"$(from_path plain '[.steps[] | select(.name == "awk").arguments] | unique[]')" \
	"-v token=... ..."
schedmon record -q --no-arguments -o bare.data -- make -r -j4
check_equal "--no-arguments leaves out all" \
	"$(from_path bare '[.steps[].arguments | values] | length')" 0

(sleep 0.1 && exec sleep 0.123) &
schedmon record -q -o stranger.data -- sleep 0.4
check_equal "no other program's arguments are read" \
	"$(schedmon export -f ftrace -o - stranger.data | grep -c 'schedmon: arguments')" 1
finish
