#!/bin/sh
# SPDX-License-Identifier: GPL-2.0-only
#
# features.sh FEATURES.c CC FLAGS...
# Prints a #define for each test in FEATURES.c that compiles against the kernel.
set -eu

source=$1
shift

# With no test chosen it must compile, or every feature would look absent.
"$@" -fsyntax-only "$source" >&2

sed -n 's/^#ifdef TEST_//p' "$source" | while read -r name; do
	if "$@" -fsyntax-only "-DTEST_$name" "$source" 2>/dev/null; then
		echo "#define HAVE_$name"
	fi
done
