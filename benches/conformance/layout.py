"""Amber's data types, and where their scalars lie in a buffer."""

import re
import struct
from collections.abc import Sequence
from dataclasses import dataclass

# The codes of the struct module.
CODES = {
    "int8": "b",
    "uint8": "B",
    "int16": "h",
    "uint16": "H",
    "int32": "i",
    "uint32": "I",
    "int64": "q",
    "uint64": "Q",
    "float16": "e",
    "float": "f",
    "double": "d",
}
GLSL_SCALARS = {"int": "int32", "uint": "uint32"}
GLSL_PREFIXES = {"": "float", "i": "int32", "u": "uint32", "d": "double"}


class NotConverted(Exception):
    """The script needs what `spirv-fuzz run` cannot be given."""


@dataclass(frozen=True)
class Layout:
    """A row of scalars, vectors or matrices. A matrix counts as its columns."""

    code: str
    rows: int = 1
    columns: int = 1
    is_padded: bool = False

    @property
    def size(self) -> int:
        return struct.calcsize(self.code)

    @property
    def is_float(self) -> bool:
        return self.code in "efd"

    @property
    def stride(self) -> int:
        packed = self.size * (4 if self.rows == 3 else self.rows)
        return packed + (-packed % 16 if self.is_padded else 0)

    def offset(self, index: int) -> int:
        return index // self.rows * self.stride + index % self.rows * self.size

    def encode(self, text: str) -> bytes:
        number = int(text, 16) if "x" in text else int(text) if text.lstrip("-").isdigit() else float(text)
        if not self.is_float:
            return (int(number) % (1 << 8 * self.size)).to_bytes(self.size, "little")
        if self.code == "e":
            # Amber cuts a single short, and flushes what is too small.
            bits = int.from_bytes(struct.pack("<f", number), "little") & (~0x1FFF if abs(number) >= 2**-14 else 1 << 31)
            number = struct.unpack("<f", bits.to_bytes(4, "little"))[0]
        return struct.pack("<" + self.code, number)

    def decode(self, data: bytes) -> float:
        number: float = struct.unpack("<" + self.code, data)[0]
        return number

    def pack(self, texts: Sequence[str]) -> bytes:
        data = bytearray(-(-len(texts) // self.rows) * self.stride)
        for index, text in enumerate(texts):
            data[self.offset(index) : self.offset(index) + self.size] = self.encode(text)
        return bytes(data)


def amber_type(name: str, is_std140: bool = False) -> Layout:
    """For a name such as `uint32`, `vec2<float>` or `mat3x3<double>[]`."""
    match = re.fullmatch(r"(?:(?:vec|mat(\d)x)(\d)<)?(\w+)>?(\[\])?", name)
    if not match or match[3] not in CODES:
        raise NotConverted(f"the data type {name}")
    return Layout(CODES[match[3]], int(match[2] or 1), int(match[1] or 1), is_std140 and bool(match[1] or match[4]))


def glsl_type(name: str) -> Layout:
    """For a name such as `uint`, `uint8_t` or `ivec2`."""
    if match := re.fullmatch(r"([iud]?)vec(\d)", name):
        return amber_type(f"vec{match[2]}<{GLSL_PREFIXES[match[1]]}>")
    return amber_type(GLSL_SCALARS.get(name, name.removesuffix("_t")))
