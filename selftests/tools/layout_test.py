#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0-only
"""The tree is as Documentation/ says that it is."""

import re

from lib.harness import TOP, equal, main, run

DOCUMENTATION = TOP / "Documentation"


def test_each_folder_includes_only_from_those_before_it():
    order = re.findall(r"^``tools/(\w+)/``", (DOCUMENTATION / "hacking.rst").read_text(), re.M)
    equal(sorted(order), sorted(path.name for path in (TOP / "tools").iterdir() if path.is_dir()))
    for rank, folder in enumerate(order):
        for path in (TOP / "tools" / folder).rglob("*.[ch]"):
            used = set(re.findall(r'^#include "(\w+)/', path.read_text(), re.M))
            equal((path.name, used - {"uapi", *order[:rank + 1]}), (path.name, set()))


def test_the_guide_names_only_files_that_exist():
    paths = re.findall(r"``((?:uapi|module|tools|selftests)/[a-z_/.]*)``",
                       (DOCUMENTATION / "hacking.rst").read_text())
    assert len(paths) > 20, paths
    equal([path for path in paths if not (TOP / path).exists()], [])


def test_each_command_has_a_man_page_with_its_options_and_no_others():
    common = (DOCUMENTATION / "man/schedmon.rst").read_text()
    commands = re.findall(r"^  ([a-z]+)   ", run("--help").out, re.M)
    assert len(commands) >= 16, commands
    for command in commands:
        page = (DOCUMENTATION / f"man/schedmon-{command}.rst").read_text()
        options = re.findall(r"^ +(?:-\w, )?(--[a-z-]+)", run(command, "--help").out, re.M)
        equal((command, [word for word in options if word not in page + common]), (command, []))
        described = " ".join(re.findall(r"^-.*(?=\n    \S)", page, re.M))
        equal((command, set(re.findall(r"--[a-z-]+", described)) - set(options)), (command, set()))
        assert f"**schedmon-{command}**" in common, f"schedmon.rst does not list {command}"


def test_the_readme_links_to_every_page():
    linked = re.findall(r"\(Documentation/([\w-]+\.rst)\)", (TOP / "README.md").read_text())
    equal(sorted(set(linked)), sorted(path.name for path in DOCUMENTATION.glob("*.rst")))


main(globals())
