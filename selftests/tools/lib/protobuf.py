# SPDX-License-Identifier: GPL-2.0-only
"""Protobuf's wire format by field number, for messages that no schema should have to allow."""


def varint(number):
    number %= 2**64
    return bytes([number]) if number < 0x80 else bytes([number & 0x7f | 0x80]) + varint(number >> 7)


def field(number, value):
    """A list of numbers is packed."""
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    data = b"".join(map(varint, value)) if isinstance(value, list) else value
    return varint(number << 3 | 2) + varint(len(data)) + data


def message(*values):
    """Its fields are numbered from 1. None leaves one out."""
    return b"".join(field(number, value) for number, value in enumerate(values, 1)
                    if value is not None)


def find(data, *path):
    """The bytes of every field at that path of numbers."""
    def take_varint():
        nonlocal at
        start = at
        while data[at] & 0x80:
            at += 1
        at += 1
        return sum((byte & 0x7f) << 7 * place for place, byte in enumerate(data[start:at]))

    at, found = 0, []
    while path and at < len(data):
        tag, size = take_varint(), take_varint()
        if tag & 7 == 2:
            at += size
            found += find(data[at - size:at], *path[1:]) if tag >> 3 == path[0] else []
    return found if path else [data]
