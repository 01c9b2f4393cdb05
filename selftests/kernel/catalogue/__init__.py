# SPDX-License-Identifier: GPL-2.0-only
"""The catalogue of diagnoses; Documentation/testing.rst describes it."""
