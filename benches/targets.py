#!/usr/bin/env python3
"""Measures how many generated programs a campaign judges per CPU second, and how much of that time is its own.

Each target is the flags of `hunt` as one argument, such as "--preset naga". Failures are counted and not reduced. The
time of `spirv-val` and of the process that loads a driver counts as the target's. Needs Linux.
"""

import argparse
import json
import os
import shlex
import subprocess
import tempfile
from pathlib import Path


def cpu_seconds(command: list[str]) -> tuple[float, float]:
    """Of the process itself, and of all that it started."""
    with subprocess.Popen(command) as process:
        # Until it is reaped, its times can still be read.
        os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
        fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    if process.returncode:
        raise SystemExit(f"{shlex.join(command)} failed")
    user, system, children_user, children_system = (int(ticks) / os.sysconf("SC_CLK_TCK") for ticks in fields[11:15])
    return user + system, children_user + children_system


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--count", type=int, default=100, help="programs for each target, each with a variant")
    parser.add_argument("program", help="a build of spirv-fuzz")
    parser.add_argument("targets", nargs=argparse.REMAINDER)
    arguments = parser.parse_args()
    print("| Target | Programs per CPU second | Our share | Refused | Showed a bug |\n|---|---|---|---|---|")
    for target in arguments.targets:
        with tempfile.TemporaryDirectory() as folder:
            flags = f"hunt --quiet --generate --seed 1 --jobs 1 --ignore . --count {arguments.count} {target}"
            own, others = cpu_seconds([arguments.program, *shlex.split(flags), "-o", folder])
            counts = json.loads(Path(folder, "summary.json").read_text())["targets"][0]
        failed = counts["not_accepted"].pop("ignored", 0)
        shares = [own / (own + others), *(n / arguments.count for n in (sum(counts["not_accepted"].values()), failed))]
        cells = [f"`{target}`", f"{arguments.count / (own + others):.1f}", *(f"{share:.0%}" for share in shares)]
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
