# SPDX-License-Identifier: GPL-2.0-only
"""The situations, by subject. Each is declared in the words of declare.py."""

from . import cpus, interrupts, patterns, quotas, realtime, sharing  # noqa: F401
