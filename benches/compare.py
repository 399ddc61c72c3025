#!/usr/bin/env python3
"""Measures OURS beside ORIGINAL, a build of Khronos' spirv-fuzz, in CPU time and in one run.

Needs Linux, GNU time, and glslangValidator for the large shaders.
"""

import argparse
import csv
import filecmp
import os
import random
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

RECORDINGS = Path(__file__).resolve().parent.parent / "testdata" / "recordings"
DONORS_PER_INPUT = 8
BATCH = 200
REPLAY_ROUNDS = 5
Command = Sequence[str | Path]


@dataclass
class Cost:
    ok: bool
    cpu: float
    wall: float


@dataclass
class Work:
    steps: int = 0
    cpu: float = 0.0

    def add(self, steps: int, cpu: float) -> None:
        self.steps += steps
        self.cpu += cpu

    @property
    def rate(self) -> float:
        return self.steps / self.cpu


def measure(command: Command, limit: float = 3600) -> Cost:
    start = time.monotonic()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    timer = threading.Timer(limit, child.kill)
    timer.start()
    _, status, usage = os.wait4(child.pid, 0)
    timer.cancel()
    child.returncode = os.waitstatus_to_exitcode(status)
    return Cost(child.returncode == 0, usage.ru_utime + usage.ru_stime, time.monotonic() - start)


def must(command: Command) -> Cost:
    cost = measure(command)
    if not cost.ok:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    return cost


def peak_mib(command: Command, scratch: Path) -> float:
    # A child of this process would inherit the interpreter's peak.
    must(["time", "-f", "%M", "-o", scratch / "peak", *command])
    return int((scratch / "peak").read_text()) / 1024


def count_steps(sequence: Path) -> int:
    """The number of length-delimited entries in a binary sequence."""
    data, at, count = sequence.read_bytes(), 0, 0
    while at < len(data):
        at, length, shift = at + 1, 0, 0
        while True:
            length |= (data[at] & 0x7F) << shift
            at, shift = at + 1, shift + 7
            if data[at - 1] < 0x80:
                break
        at, count = at + length, count + 1
    return count


def donor_list(index: int, inputs: list[Path], scratch: Path) -> Path:
    chosen = random.Random(index).sample(inputs, min(len(inputs), DONORS_PER_INPUT))
    (scratch / "donors").write_text("".join(f"{donor.resolve()}\n" for donor in chosen))
    return scratch / "donors"


def run_singly(binary: str, module: Path, donors: Path, seeds: range, work: Work, scratch: Path) -> None:
    """One process per variant. Runs that fail or take over 10 s are left out."""
    for seed in seeds:
        out = scratch / f"{seed}.spv"
        cost = measure([binary, module, "-o", out, f"--seed={seed}", f"--donors={donors}"], limit=10)
        if cost.ok:
            work.add(count_steps(out.with_suffix(".transformations")), cost.cpu)
        for file in scratch.glob(f"{seed}.*"):
            file.unlink()


def fuzzing(ours: str, original: str, inputs: list[Path], seeds: int, scratch: Path) -> Iterator[str]:
    """The tools take turns at each input, so that a machine whose speed drifts favours neither."""
    theirs, single, batch, compiling = Work(), Work(), Work(), 0.0
    for index, module in enumerate(inputs):
        out, donors = scratch / "batch", donor_list(index, inputs, scratch)
        for binary, work in (original, theirs), (ours, single):
            run_singly(binary, module, donors, range(index * 1000, index * 1000 + seeds), work, scratch)
        cost = must([ours, module, "-o", out, f"--count={BATCH}", "--seed=0", "--jobs=1", f"--donors={donors}"])
        batch.add(sum(map(count_steps, out.glob("*.transformations"))), cost.cpu)
        variant = out / f"{index % BATCH}.spv"
        compiling += measure(["spirv-opt", "-O", variant, "-o", scratch / "optimised.spv"], limit=60).cpu
        shutil.rmtree(out)
    for name, work in ("one process each", single), (f"--count {BATCH}", batch):
        yield f"steps per second, {name}: {work.rate:.0f} over {theirs.rate:.0f} = {work.rate / theirs.rate:.1f}"
    yield f"making a variant over spirv-opt -O on it: {batch.cpu / BATCH / compiling:.3f}"


def replaying(ours: str, original: str, recordings: Path, scratch: Path) -> str:
    """The mean of several rounds, in which the tools take turns at the whole folder."""
    with open(recordings / "index.tsv", newline="") as index:
        rows = [row for row in csv.DictReader(index, delimiter="\t") if row["case"].startswith("full")]

    def replay(binary: str, row: dict[str, str]) -> float:
        module, sequence = recordings / "inputs" / row["input"], recordings / f"{row['case']}.transformations"
        out = Path(tempfile.mkdtemp(dir=scratch)) / "out.spv"
        return must([binary, module, "-o", out, f"--replay={sequence}"]).cpu

    rounds = [[sum(replay(binary, row) for row in rows) for binary in (original, ours)] for _ in range(REPLAY_ROUNDS)]
    slow, fast = map(statistics.mean, zip(*rounds))
    return f"{slow:.2f} s over {fast:.3f} s = {slow / fast:.1f}"


def large_shader(instructions: int, shape: str, scratch: Path) -> Path:
    """Loops with a branch inside: each in a function of its own (wide), or all in main (deep)."""
    loops = [
        f"for (uint k = 0u; k < {3 + n % 2}u; k++) {{ if ((h >> {n % 7}u) % 2u == 1u) h = h * {4 * n + 5}u + "
        f"words[(h >> 3) & 127u]; else h ^= (h << {2 + n % 11}) + k; }}"
        for n in range(instructions // 62)
    ]
    functions = [f"uint mix{n}(uint h) {{ {loop} return h; }}" for n, loop in enumerate(loops) if shape == "wide"]
    body = [f"h = mix{n}(h);" for n in range(len(functions))] or loops
    head = ["#version 450", "layout(binding = 1) buffer Data { uint words[]; };", *functions]
    main = ["void main() { uint h = words[gl_WorkGroupID.x];", *body, "words[128u + gl_WorkGroupID.x] = h; }"]
    source, module = scratch / "large.comp", scratch / f"{shape}{instructions}.spv"
    source.write_text("\n".join(head + main) + "\n")
    must(["glslangValidator", "--target-env", "vulkan1.1", source, "-o", module])
    return module


def scaling(binary: str, shape: str, scratch: Path) -> str:
    per_step, peak = [], 0.0
    for instructions, steps in (10_000, 2_000), (100_000, 20_000):
        module, out = large_shader(instructions, shape, scratch), scratch / "large-out.spv"
        commands: list[Command] = [[binary, module, "-o", out, f"--steps={steps}", f"--seed={n}"] for n in range(8)]
        runs = [(must(command).cpu, count_steps(out.with_suffix(".transformations"))) for command in commands]
        per_step.append(sum(cpu for cpu, _ in runs) / sum(count for _, count in runs) * 1e6)
        peak = max(peak_mib(command, scratch) for command in commands[:2])
    small, large = per_step
    return f"{large:.1f} us a step at 100,000 over {small:.1f} at 10,000 = {large / small:.2f}; peak {peak:.0f} MiB"


def threads(binary: str, module: Path, scratch: Path) -> str:
    folders = [scratch / "jobs1", scratch / "jobs2"]
    one, two = (
        must([binary, module, "-o", folder, "--count=1000", "--seed=0", f"--jobs={jobs}"]).wall
        for jobs, folder in enumerate(folders, start=1)
    )
    names = [file.name for file in folders[0].iterdir()]
    same = filecmp.cmpfiles(folders[0], folders[1], names, shallow=False)[0] == names
    return f"{two / one:.2f}, {'same' if same else 'DIFFERENT'} bytes"


def batch_memory(binary: str, module: Path, count: int, scratch: Path) -> str:
    peaks = []
    for size in 100, count:
        peaks.append(peak_mib([binary, module, "-o", scratch / "many", f"--count={size}", "--seed=0"], scratch))
        shutil.rmtree(scratch / "many")
    return f"{peaks[1]:.1f} MiB over {peaks[0]:.1f} = {peaks[1] / peaks[0]:.2f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ours")
    parser.add_argument("original")
    parser.add_argument("--recordings", type=Path, default=RECORDINGS, help="a folder with index.tsv and inputs/")
    parser.add_argument("--seeds", type=int, default=5, help="variants per input, one process each")
    parser.add_argument("--long-batch", type=int, default=100_000, help="the --count whose memory is measured")
    args = parser.parse_args()
    inputs = sorted((args.recordings / "inputs").glob("*.spv"))

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        print(*fuzzing(args.ours, args.original, inputs, args.seeds, scratch), sep="\n")
        print(f"replaying whole runs: {replaying(args.ours, args.original, args.recordings, scratch)}")
        for shape in "wide", "deep":
            print(f"{shape}: {scaling(args.ours, shape, scratch)}")
        print(f"wall time of --jobs 2 over --jobs 1: {threads(args.ours, inputs[0], scratch)}")
        print(
            f"peak of --count {args.long_batch} over 100: {batch_memory(args.ours, inputs[0], args.long_batch, scratch)}"
        )


if __name__ == "__main__":
    main()
