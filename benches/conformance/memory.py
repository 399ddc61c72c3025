"""A buffer as the reference leaves it, and how far that bears out what a script expects."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum

from layout import Layout
from script import ExpectValues

# What Amber allows a float when a script states no tolerance, as a part of its size.
DEFAULT_TOLERANCE = 1e-8


class Verdict(Enum):
    """From the best to the worst. A script gets the worst of its scalars."""

    DETERMINED = "every expected word is determined"
    PROVED = "the rest have ranges in which every value passes"
    BOUNDED = "some have a wider range"
    OPEN = "some are open or undefined"
    SPOILED = "a branch or an address is open"
    POSSIBLY_UNDEFINED = "possible undefined behaviour"
    UNDEFINED = "certain undefined behaviour"
    TIMEOUT = "out of fuel"
    REFUSED = "refused by spirv-fuzz run"
    NOT_CONVERTED = "not converted"
    WRONG = "a word contradicts the script"


Finding = tuple[Verdict, str]
AGREES: Finding = Verdict.DETERMINED, ""


@dataclass(frozen=True)
class Loose:
    """A scalar with no single value."""

    size: int
    cause: str
    bits: tuple[int, int] | None = None
    floats: tuple[float, float] | None = None


@dataclass
class Buffer:
    data: bytearray = field(default_factory=bytearray)
    # By their first bytes.
    loose: dict[int, Loose] = field(default_factory=dict)

    def write(self, offset: int, data: bytes) -> None:
        self.data += bytes(max(0, offset + len(data) - len(self.data)))
        self.data[offset : offset + len(data)] = data

    def put(self, offset: int, size: int, allowed: str, cause: str) -> None:
        """Takes what `run --words` says of a scalar."""
        if not cause:
            self.write(offset, int(allowed, 16).to_bytes(size, "little"))
        elif not (ends := re.fullmatch(r"(\S+) (?:to|or) (\S+)", allowed)):
            self.loose[offset] = Loose(size, cause)
        elif allowed.startswith("0x"):
            self.loose[offset] = Loose(size, cause, bits=(int(ends[1], 16), int(ends[2], 16)))
        else:
            # The ends are printed as singles, unless they are doubles.
            wide = Layout("d" if size == 8 else "f")
            low, high = (wide.decode(wide.encode(end)) for end in ends.groups())
            self.loose[offset] = Loose(size, cause, floats=(low, high))

    def loose_at(self, offset: int, size: int) -> Loose | None:
        """Bytes that are not just one loose scalar may be anything."""
        for start in range(offset - 7, offset + size) if self.loose else ():
            if (loose := self.loose.get(start)) and start + loose.size > offset:
                return loose if (start, loose.size) == (offset, size) else Loose(size, loose.cause)
        return None

    def limits(self, offset: int, layout: Layout) -> tuple[float, float] | None:
        """The least and the greatest that a scalar may be, if anything is known."""
        loose = self.loose_at(offset, layout.size)
        if not loose:
            number = layout.decode(bytes(self.data[offset : offset + layout.size]))
            return number, number
        if loose.floats and layout.is_float:
            return loose.floats
        if loose.bits and loose.bits[0] <= loose.bits[1] and (loose.bits[0] ^ loose.bits[1]) < 1 << 8 * layout.size - 1:
            ends = [layout.decode(bits.to_bytes(layout.size, "little")) for bits in loose.bits]
            return None if any(map(math.isnan, ends)) else (min(ends), max(ends))
        return None

    def judge(self, offset: int, layout: Layout, wanted: float, tolerance: float = 0) -> Finding:
        loose, limits = self.loose_at(offset, layout.size), self.limits(offset, layout)
        cause = loose.cause if loose else ""
        if not limits:
            return Verdict.OPEN, cause
        low, high = limits
        if not (low <= wanted + tolerance and high >= wanted - tolerance):
            return Verdict.WRONG, f"byte {offset} must be {wanted}, and the reference allows {low} to {high}"
        if not loose:
            return AGREES
        return Verdict.PROVED if wanted - tolerance <= low and high <= wanted + tolerance else Verdict.BOUNDED, cause


def judge_values(buffer: Buffer, expected: ExpectValues) -> Iterator[Finding]:
    layout = expected.layout
    # Amber compares halves as singles.
    wide = Layout("f") if layout.code == "e" else layout
    for index, text in enumerate(expected.values):
        wanted = wide.decode(wide.encode(text))
        tolerance = expected.tolerance or (DEFAULT_TOLERANCE * abs(wanted) if layout.is_float else 0)
        yield buffer.judge(expected.offset + layout.offset(index), layout, wanted, tolerance)


def judge_same(one: Buffer, other: Buffer) -> Iterator[Finding]:
    """Amber compares bytes, so even the sign of a zero counts."""
    for first, second in (one, other), (other, one):
        for offset, loose in first.loose.items():
            layout = Layout(
                ({2: "e", 4: "f", 8: "d"} if loose.floats else {1: "B", 2: "H", 4: "I", 8: "Q"})[loose.size]
            )
            mine, theirs = first.limits(offset, layout), second.limits(offset, layout)
            if mine and theirs and not (mine[0] <= theirs[1] and theirs[0] <= mine[1]):
                yield Verdict.WRONG, f"at byte {offset}, the buffers hold {mine} and {theirs}"
            yield Verdict.BOUNDED if mine and theirs else Verdict.OPEN, loose.cause
    for offset, (a, b) in enumerate(zip(one.data, other.data, strict=True)):
        if a != b and not one.loose_at(offset, 1) and not other.loose_at(offset, 1):
            yield Verdict.WRONG, f"at byte {offset}, the buffers hold {a} and {b}"
    yield AGREES
