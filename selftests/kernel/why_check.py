# SPDX-License-Identifier: GPL-2.0-only
"""The guest asked the plain build. The sanitized one must explain the same traces."""

from lib.guest import OUT
from lib.harness import main, run


def test_each_trace_is_explained_under_the_sanitizers():
    traces = sorted(OUT.glob("*.data"))
    assert traces
    for trace in traces:
        assert run("why", trace).out


main(globals())
