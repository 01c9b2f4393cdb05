# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=sh

# slow_disk NANOSECONDS: makes /dev/nullb0, of 1 GiB in memory, on which each request takes so long.
slow_disk() {
	modprobe null_blk gb=1 memory_backed=1 irqmode=2 completion_nsec="$1"
}
