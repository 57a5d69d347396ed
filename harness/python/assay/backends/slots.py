"""A kernel's arguments, eight bytes each, as harness/compile/translation_unit.cpp reads them."""

import operator
import struct
from collections.abc import Sequence
from typing import Any


def is_pointer(argtype: str) -> bool:
    return argtype.endswith("*")


def pack_one(argtype: str, value: Any) -> bytes:
    if is_pointer(argtype):
        return struct.pack("Q", value.data_ptr())
    if argtype.endswith(("float", "double")):
        return struct.pack("d", value)
    return struct.pack("q", operator.index(value))


def pack(argtypes: Sequence[str], args: Sequence[Any]) -> bytes:
    return b"".join(pack_one(argtype, value) for argtype, value in zip(argtypes, args, strict=True))
