#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The module's files are in the order that Kbuild lists them: each uses only those before it."""

import re

from lib.harness import TOP, equal, main

MODULE = TOP / "module"
# Headers with no file of their own, which all may use and which use none of the rest.
BASE = ["features", "compat", "ring"]
# It only declares what main.c starts.
INTERFACES = {"debugfs", "device", "stacks_device", "netlink", "main"}


def order():
    listed = re.search(r"^schedmon-y :=.*?\)$", (TOP / "Kbuild").read_text(), re.M | re.S)
    return BASE + re.findall(r"(\w+)\.o\b", listed[0])


def test_every_file_has_a_place():
    equal({path.stem for path in MODULE.glob("*.[ch]")}, {*order(), "interfaces"})


def test_each_file_includes_only_from_those_before_it():
    names = order()
    for rank, name in enumerate(names):
        allowed = {*names[:rank + 1], *(["interfaces"] if name in INTERFACES else [])}
        for path in MODULE.glob(f"{name}.[ch]"):
            used = set(re.findall(r'^#include "(\w+)\.h"', path.read_text(), re.M))
            equal((path.name, used - allowed), (path.name, set()))


def test_each_header_declares_only_what_its_own_file_defines():
    for header in MODULE.glob("*.h"):
        if header.stem == "interfaces":
            continue
        for name in re.findall(r"^(?!static)\w[^(\n]*\b(sm_\w+)\(", header.read_text(), re.M):
            source = header.with_suffix(".c").read_text()
            assert re.search(rf"^\w[^(\n]*\b{name}\(", source, re.M), (header.name, name)


main(globals())
