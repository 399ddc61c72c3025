#!/usr/bin/env python3
"""Measures OURS beside ORIGINAL, a build of Khronos' spirv-fuzz, in CPU time and in one run.

Needs Linux, GNU time, spirv-opt, and glslangValidator for the large shaders.
"""

import argparse
import filecmp
import itertools
import os
import random
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

INPUTS = Path(__file__).resolve().parent.parent / "testdata" / "recordings" / "inputs"
DONORS_PER_INPUT = 8
BATCH = 100
RUNAWAY_SECONDS = 3
ORIGINAL = "the original"
SINGLY, BATCHED, REPLAY = "one process each", f"--count {BATCH}", "replay"
# A figure and a tool.
Key = tuple[str, str]
Command = Sequence[str | Path]


@dataclass
class Cost:
    ok: bool
    cpu: float
    wall: float


@dataclass
class Run:
    steps: int
    cpu: float

    @property
    def rate(self) -> float:
        return self.steps / self.cpu


def measure(command: Command, cpu_limit: int = 3600) -> Cost:
    start = time.monotonic()
    child = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    resource.prlimit(child.pid, resource.RLIMIT_CPU, (cpu_limit, cpu_limit))
    _, status, usage = os.wait4(child.pid, 0)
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


def sample(folder: Path, count: int, original: str, scratch: Path) -> list[Path]:
    """Modules that the original takes: valid ones of SPIR-V 1.3 or earlier."""
    modules, empty = sorted(folder.rglob("*.spv")), scratch / "empty.transformations"
    random.Random(0).shuffle(modules)
    empty.touch()
    taken = (module for module in modules if make(original, module, scratch / "probe.spv", f"--replay={empty}"))
    return list(itertools.islice(taken, count))


def donor_list(index: int, inputs: list[Path], scratch: Path) -> Path:
    chosen = random.Random(index).sample(inputs, min(len(inputs), DONORS_PER_INPUT))
    (scratch / "donors").write_text("".join(f"{donor.resolve()}\n" for donor in chosen))
    return scratch / "donors"


def make(binary: str, module: Path, out: Path, *flags: str) -> Run | None:
    """One process for one variant. None if it fails or runs away."""
    cost = measure([binary, module, "-o", out, *flags], RUNAWAY_SECONDS)
    return Run(count_steps(out.with_suffix(".transformations")), cost.cpu) if cost.ok else None


def make_batch(binary: str, module: Path, folder: Path, *flags: str) -> Run:
    cost = must([binary, module, "-o", folder, f"--count={BATCH}", "--jobs=1", *flags])
    return Run(sum(map(count_steps, folder.glob("*.transformations"))), cost.cpu)


def median_rate(runs: list[Run]) -> float:
    return statistics.median(run.rate for run in runs)


def on_one_input(
    tools: dict[str, str], module: Path, donors: Path, seeds: range, scratch: Path
) -> dict[Key, list[Run]]:
    """The runs of each tool for each figure. A seed on which any tool fails is left out for all of them."""
    runs: dict[Key, list[Run]] = defaultdict(list)
    for seed in seeds:
        outs = {tool: scratch / f"{seed}-{number}.spv" for number, tool in enumerate(tools)}
        made = {}
        for tool, binary in tools.items():
            made[SINGLY, tool] = make(binary, module, outs[tool], f"--seed={seed}", f"--donors={donors}")
        if all(made.values()):
            flag = f"--replay={outs[ORIGINAL].with_suffix('.transformations')}"
            for tool, binary in tools.items():
                made[REPLAY, tool] = make(binary, module, outs[tool].with_suffix(".again.spv"), flag)
        for key, run in made.items():
            if run and all(made.values()):
                runs[key].append(run)
    if runs:
        runs[BATCHED, ORIGINAL] = runs[SINGLY, ORIGINAL]
        for number, (tool, binary) in enumerate(tools.items()):
            if tool != ORIGINAL:
                flags = f"--seed={seeds[0]}", f"--donors={donors}"
                runs[BATCHED, tool] = [make_batch(binary, module, scratch / f"batch{number}", *flags)]
    return runs


def speed(tools: dict[str, str], inputs: list[Path], seeds: int, scratch: Path) -> Iterator[str]:
    """Takes a ratio for each input, so that no long run outweighs the others, and the tools take turns."""
    measured = []
    for index, module in enumerate(inputs):
        donors, first = donor_list(index, inputs, scratch), index * 1000
        with tempfile.TemporaryDirectory(dir=scratch) as folder:
            if runs := on_one_input(tools, module, donors, range(first, first + seeds), Path(folder)):
                measured.append(runs)
    kept = sum(len(runs[SINGLY, ORIGINAL]) for runs in measured)
    yield f"{len(measured)} of {len(inputs)} inputs; {kept} of {len(inputs) * seeds} seeds ran to the end"
    for figure, tool in itertools.product([SINGLY, BATCHED, REPLAY], list(tools)[1:]):
        ours, theirs = ([median_rate(runs[figure, it]) for runs in measured] for it in (tool, ORIGINAL))
        low, middle, high = statistics.quantiles([a / b for a, b in zip(ours, theirs)])
        pooled = [total([run for runs in measured for run in runs[figure, it]]).rate for it in (tool, ORIGINAL)]
        yield (
            f"{tool}, {figure}: {statistics.median(ours):.0f} steps a second to {statistics.median(theirs):.0f}; "
            f"median ratio {middle:.1f}, quartiles {low:.1f} and {high:.1f}; of all runs pooled {pooled[0] / pooled[1]:.1f}"
        )


def total(runs: list[Run]) -> Run:
    return Run(sum(run.steps for run in runs), sum(run.cpu for run in runs))


def beside_compiler(binary: str, inputs: list[Path], scratch: Path) -> str:
    shares = []
    for index, module in enumerate(inputs):
        making = make_batch(binary, module, scratch / "batch", "--seed=0").cpu / BATCH
        variant = scratch / "batch" / f"{index % BATCH}.spv"
        shares.append(making / measure(["spirv-opt", "-O", variant, "-o", scratch / "optimised.spv"], 60).cpu)
        shutil.rmtree(scratch / "batch")
    return f"{statistics.median(shares):.2f}"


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
    parser.add_argument("--baseline", help="another build of ours, whose speed is measured in the same run")
    parser.add_argument("--inputs", type=Path, default=INPUTS, help="a folder of .spv files, searched to any depth")
    parser.add_argument("--sample", type=int, default=60, help="how many of those that the original takes are drawn")
    parser.add_argument("--seeds", type=int, default=3, help="variants per input, one process each")
    parser.add_argument("--long-batch", type=int, default=10_000, help="the --count whose memory is measured")
    parser.add_argument("--only-speed", action="store_true", help="leave out scaling, threads and memory")
    args = parser.parse_args()
    tools = {ORIGINAL: args.original, "ours": args.ours} | ({"baseline": args.baseline} if args.baseline else {})

    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        inputs = sample(args.inputs, args.sample, args.original, scratch)
        print(*speed(tools, inputs, args.seeds, scratch), sep="\n", flush=True)
        if args.only_speed:
            return
        print(f"making a variant over spirv-opt -O on it: {beside_compiler(args.ours, inputs[:20], scratch)}")
        for shape in "wide", "deep":
            print(f"{shape}: {scaling(args.ours, shape, scratch)}")
        print(f"wall time of --jobs 2 over --jobs 1: {threads(args.ours, inputs[0], scratch)}")
        memory = batch_memory(args.ours, inputs[0], args.long_batch, scratch)
        print(f"peak of --count {args.long_batch} over 100: {memory}")


if __name__ == "__main__":
    main()
