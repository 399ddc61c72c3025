"""Reads the part of VkScript, Amber's older language, that dispatches and probes."""

import re

from layout import NotConverted, glsl_type
from script import ExpectValues, Pipeline, Run, Shader, Step, Write

PUSH_CONSTANTS = "push constants"


def bind(pipeline: Pipeline, address: str) -> str:
    """The name of the buffer at `BINDING` or `SET:BINDING`."""
    group, _, binding = address.rpartition(":")
    key = int(group or 0), int(binding), 0
    return pipeline.descriptors.setdefault(key, (address, 0))[0]


def element_size(test: str, address: str) -> int:
    """Amber takes the size of a buffer as a count of whatever type it is later filled or probed with."""
    match = re.search(rf"^ssbo +{address} +subdata +(\w+)|^probe +ssbo +(\w+) +{address} ", test, re.MULTILINE)
    return glsl_type(match[1] or match[2]).stride if match else 1


def read(text: str) -> list[Step]:
    parts = re.split(r"^\[(.*)\]\s*$", text, flags=re.MULTILINE)
    sections = dict(zip(parts[1::2], parts[2::2], strict=True))
    # The script does not name its version of SPIR-V: the test suite's code does.
    environment = "spv1.4" if "VK_KHR_spirv_1_4" in sections.get("require", "") else "spv1.0"
    pipeline = Pipeline(Shader("compute", sections["compute shader spirv"], True, environment))
    steps: list[Step] = []
    test = sections["test"]
    for line in test.replace("\\\n", " ").splitlines():
        match words := line.partition("#")[0].split():
            case [] | ["compute", "entrypoint", "main"]:
                pass
            case ["ssbo", address, count]:
                steps.append(Write(bind(pipeline, address), int(count) * element_size(test, address), b""))
            case ["ssbo", address, "subdata", kind, offset, *values] | [
                "uniform",
                "ubo",
                address,
                kind,
                offset,
                *values,
            ]:
                steps.append(Write(bind(pipeline, address), int(offset), glsl_type(kind).pack(values)))
            case ["uniform", kind, offset, *values]:
                pipeline.push_constants = PUSH_CONSTANTS
                steps.append(Write(PUSH_CONSTANTS, int(offset), glsl_type(kind).pack(values)))
            case ["compute", x, y, z]:
                steps.append(Run(pipeline, [int(x), int(y), int(z)]))
            case ["probe", "ssbo", kind, address, offset, "==", *values]:
                steps.append(ExpectValues(bind(pipeline, address), int(offset), glsl_type(kind), values))
            case _:
                raise NotConverted(f"the command {words[0]}")
    return steps
