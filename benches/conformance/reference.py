"""Runs one pipeline with `spirv-fuzz run --reference`, and writes what it did into the script's buffers."""

import hashlib
import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

from layout import NotConverted
from memory import Buffer, Verdict
from script import Run, Shader

# The width and height of the runner's picture, and what it starts as.
PICTURE_SIZE = 32
CLEAR_COLOUR = bytes([32, 64, 96, 128])
WORD = re.compile(
    r"^  (?:colour output 0|set (\d+), binding (\d+)(?:\[(\d+)\])?), bytes (\d+)-(\d+): ([^(\n]*)(?: \(depends on (.*)\))?$",
    re.MULTILINE,
)


class NoResult(Exception):
    """A run left no word to compare."""

    def __init__(self, verdict: Verdict, reason: str) -> None:
        self.finding = verdict, reason


def words(data: bytes | bytearray) -> list[str]:
    return [hex(int.from_bytes(data[at : at + 4], "little")) for at in range(0, len(data), 4)]


def inputs(run: Run, buffers: dict[str, Buffer]) -> dict[str, object]:
    """A buffer that is bound twice becomes two copies, which serves unless one sees what is written to the other."""
    pipeline = run.pipeline
    bound = [name for name, _ in pipeline.descriptors.values()]
    if any(buffers[name].loose for name in bound):
        raise NoResult(Verdict.OPEN, "what an earlier run left open")
    return {
        "buffers": [
            {"set": group, "binding": binding, "element": element, "words": words(buffers[name].data[start:])}
            for (group, binding, element), (name, start) in pipeline.descriptors.items()
        ],
        "push_constants": words(buffers[pipeline.push_constants].data) if pipeline.push_constants else [],
        "spec_constants": {key: hex(int.from_bytes(bits, "little")) for key, bits in pipeline.spec_constants.items()},
        "workgroups": run.workgroups,
    }


@dataclass
class Reference:
    program: Path
    folder: Path
    fuel: int

    def compile(self, shader: Shader) -> Path:
        module = self.folder / f"{hashlib.sha256(repr(shader).encode()).hexdigest()[:16]}.spv"
        if shader.is_assembly:
            command = ["spirv-as", "-", "--target-env", shader.environment]
        else:
            environment = shader.environment.replace("spv", "spirv")
            command = ["glslangValidator", "--stdin", "-S", shader.stage[:4], "-V", "--target-env", environment]
        if not module.exists():
            done = subprocess.run(
                [*command, "-o", module], input=shader.source.encode(), capture_output=True, check=False
            )
            if done.returncode:
                raise NotConverted(f"{command[0]} refuses its shader")
        return module

    def run(self, run: Run, buffers: dict[str, Buffer]) -> None:
        pipeline = run.pipeline
        if not pipeline.shader:
            raise NotConverted("a pipeline has no shader")
        module = self.compile(pipeline.shader)
        module.with_suffix(".inputs").write_text(json.dumps(inputs(run, buffers)))
        command: list[str | Path] = [self.program, "run", module, "--reference", "--words", "--fuel", str(self.fuel)]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        reasons = [line.partition(f"{module}: ")[2] for line in done.stderr.splitlines() if f"{module}: " in line]
        reason = f"{module.name}: {reasons[-1]}" if reasons else done.stderr
        if done.returncode:
            raise NoResult(Verdict.REFUSED, reason)
        verdict = done.stdout.partition("\n")[0].split()[-1]
        if verdict == "undefined":
            raise NoResult(Verdict.POSSIBLY_UNDEFINED if ": possibly" in reason else Verdict.UNDEFINED, reason)
        if verdict == "timeout":
            raise NoResult(Verdict.TIMEOUT, module.name)
        if "everywhere: any value" in done.stdout:
            raise NoResult(Verdict.SPOILED, reason)
        if pipeline.colour:
            buffers[pipeline.colour] = Buffer(bytearray(CLEAR_COLOUR * PICTURE_SIZE**2))
        for group, binding, element, first, last, allowed, cause in WORD.findall(done.stdout):
            name, start = (
                pipeline.descriptors[int(group), int(binding), int(element or 0)] if group else (pipeline.colour, 0)
            )
            buffers[str(name)].put(start + int(first), int(last) - int(first) + 1, allowed, cause)
