"""Holds the reference interpreter against the values that Khronos' conformance tests expect.

It takes each Amber script that only dispatches compute shaders, and each of GraphicsFuzz that expects a red picture. It
prints a line for each that is not determined in full, and then a table. The status is 1 if a word contradicts a script.
Needs spirv-as and glslangValidator.
"""

import argparse
import re
import sys
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import amberscript
import vkscript
from layout import Layout, NotConverted
from memory import AGREES, Buffer, Finding, Verdict, judge_same, judge_values
from reference import PICTURE_SIZE, NoResult, Reference
from script import ExpectColour, ExpectSame, ExpectValues, Run, Step, Write

FAMILIES = COMPUTE, RED = "Compute", "GraphicsFuzz"


def family(path: Path, text: str) -> str | None:
    # A generator's template is no test.
    if path.stem == "template":
        return None
    if "graphicsfuzz" in path.parts and re.search(r"^EXPECT .* EQ_RGBA? 255 0 0\b", text, re.MULTILINE):
        return RED
    if re.search(r"^\s*PIPELINE graphics|^\[(vertex|fragment)", text, re.MULTILINE):
        return None
    return COMPUTE if re.search(r"^\s*PIPELINE compute|^\[compute shader", text, re.MULTILINE) else None


def judge_colour(picture: Buffer, expected: ExpectColour) -> Iterator[Finding]:
    """Only the corner that the runner draws is compared."""
    wanted = bytes(expected.channels)
    for y in range(expected.rows.start, min(expected.rows.stop, PICTURE_SIZE)):
        for x in range(expected.columns.start, min(expected.columns.stop, PICTURE_SIZE)):
            offset = 4 * (PICTURE_SIZE * y + x)
            if not picture.loose and picture.data.startswith(wanted, offset):
                yield AGREES
            else:
                yield from (picture.judge(offset + index, Layout("B"), byte) for index, byte in enumerate(wanted))


def findings(steps: list[Step], reference: Reference) -> Iterator[Finding]:
    buffers: dict[str, Buffer] = defaultdict(Buffer)
    try:
        for step in steps:
            match step:
                case Write():
                    buffers[step.buffer].write(step.offset, step.data)
                case Run():
                    reference.run(step, buffers)
                case ExpectValues():
                    yield from judge_values(buffers[step.buffer], step)
                case ExpectSame():
                    yield from judge_same(buffers[step.buffers[0]], buffers[step.buffers[1]])
                case ExpectColour():
                    yield from judge_colour(buffers[step.buffer], step)
    except NoResult as ending:
        yield ending.finding


def worst_finding(path: Path, text: str, reference: Reference) -> Finding:
    try:
        steps = amberscript.read(path, text) if text.startswith("#!amber") else vkscript.read(text)
        found = dict.fromkeys(findings(steps, reference))
    except NotConverted as cause:
        return Verdict.NOT_CONVERTED, str(cause)
    nothing = Verdict.NOT_CONVERTED, "it expects no value"
    return max(found, key=lambda finding: list(Verdict).index(finding[0]), default=nothing)


def main() -> int:
    parser = argparse.ArgumentParser(prog="benches/conformance", description=__doc__)
    parser.add_argument("program", type=Path, help="a build of spirv-fuzz")
    parser.add_argument("scripts", type=Path, nargs="+", help="external/vulkancts/data/vulkan/amber, or parts of it")
    parser.add_argument("--fuel", type=int, default=1_500_000_000, help="for each run")
    parser.add_argument("--keep", type=Path, help="a folder for the modules and their inputs, which a later run reuses")
    arguments = parser.parse_args()
    paths = [
        path for root in arguments.scripts for path in (sorted(root.rglob("*.amber")) if root.is_dir() else [root])
    ]
    counts = Counter[tuple[Verdict, str]]()
    with tempfile.TemporaryDirectory() as temporary:
        reference = Reference(arguments.program.resolve(), arguments.keep or Path(temporary), arguments.fuel)
        reference.folder.mkdir(parents=True, exist_ok=True)
        for path in paths:
            text = path.read_text(errors="replace")
            if name := family(path.resolve(), text):
                verdict, cause = worst_finding(path, text, reference)
                counts[verdict, name] += 1
                if verdict != Verdict.DETERMINED:
                    print(f"{path}\t{verdict.value}\t{cause}", flush=True)
    print(f"\n{'':<50}" + "".join(f"{name:>14}" for name in FAMILIES))
    for verdict in Verdict:
        print(f"{verdict.value:<50}" + "".join(f"{counts[verdict, name]:>14}" for name in FAMILIES))
    return int(any(counts[Verdict.WRONG, name] for name in FAMILIES))


if __name__ == "__main__":
    sys.exit(main())
