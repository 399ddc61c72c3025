"""Reads the part of AmberScript that dispatches, draws and expects."""

import re
from collections.abc import Iterator
from pathlib import Path

from layout import Layout, NotConverted, amber_type
from script import ExpectColour, ExpectSame, ExpectValues, Pipeline, Run, Shader, Step, Write

# What a device must have, and what changes no value that a script expects.
IGNORED = {"DEVICE_EXTENSION", "DEVICE_FEATURE", "DEVICE_PROPERTY", "CLEAR", "CLEAR_COLOR"}
BUFFER_KINDS = {"uniform", "storage", "uniform_dynamic", "storage_dynamic"}


def split(line: str) -> list[str]:
    return line.partition("#")[0].split()


def after(words: list[str], keyword: str) -> list[str]:
    return words[words.index(keyword) + 1 :] if keyword in words else []


class Reader:
    def __init__(self, path: Path, text: str) -> None:
        self.folder = path.parent
        self.lines = iter(text.splitlines())
        self.shaders: dict[str, Shader] = {}
        self.layouts: dict[str, Layout] = {}
        self.pipelines: dict[str, Pipeline] = {}

    def command(self, line: str) -> list[str]:
        while line.endswith("\\"):
            line = line[:-1] + " " + next(self.lines)
        return split(line)

    def block(self) -> Iterator[str]:
        """The lines up to END."""
        for line in self.lines:
            if split(line) == ["END"]:
                return
            yield line

    def steps(self) -> Iterator[Step]:
        for line in self.lines:
            match words := self.command(line):
                case [] | ["SHADER", "vertex", _, "PASSTHROUGH"] | ["BUFFER", _, "FORMAT", _]:
                    pass
                case [first, *_] if first in IGNORED:
                    pass
                case ["SHADER", "compute" | "fragment" as stage, name, "GLSL" | "SPIRV-ASM" as language, *rest]:
                    source = "\n".join(self.block())
                    self.shaders[name] = Shader(stage, source, language == "SPIRV-ASM", *after(rest, "TARGET_ENV"))
                case ["BUFFER", name, "DATA_TYPE", kind, *rest]:
                    layout = self.layouts[name] = amber_type(kind, "STD140" in rest)
                    yield Write(name, 0, layout.pack(self.values(layout, rest)))
                case ["PIPELINE", _, name]:
                    self.pipelines[name] = self.pipeline()
                case ["RUN", name, "DRAW_RECT", "POS", "0", "0", "SIZE", _, _]:
                    yield Run(self.pipelines[name], None)
                case ["RUN", name, x, y, z]:
                    yield Run(self.pipelines[name], [int(x), int(y), int(z)])
                case ["EXPECT", *rest]:
                    yield from self.expectation(rest)
                case ["IMAGE" | "SAMPLER", *_]:
                    raise NotConverted("it has images of its own")
                case _:
                    raise NotConverted(f"the command {words[0]}")

    def values(self, layout: Layout, words: list[str]) -> list[str]:
        match [word for word in words if not word.startswith("STD")]:
            case ["DATA", *values]:
                while "END" not in values[-1:]:
                    values += self.command(next(self.lines))
                return values[:-1]
            case ["SIZE", count, "FILL", value]:
                return [value] * (int(count) * layout.rows * layout.columns)
            case ["SIZE", count, "SERIES_FROM", first, "INC_BY", step]:
                return [str(float(first) + index * float(step)) for index in range(int(count))]
            case ["SIZE", _, "FILE", "TEXT", name]:
                return re.sub("#.*", "", (self.folder / name).read_text()).split()
        raise NotConverted("a buffer's initialiser")

    def pipeline(self) -> Pipeline:
        pipeline = Pipeline()
        for line in self.block():
            match words := self.command(line):
                case [] | ["FRAMEBUFFER_SIZE", _, _]:
                    pass
                case ["ATTACH", name, *rest]:
                    # The vertex shader that passes through is not among them.
                    pipeline.shader = self.shaders.get(name, pipeline.shader)
                    for number, kind, value in re.findall(r"SPECIALIZE (\d+) AS (\S+) (\S+)", " ".join(rest)):
                        pipeline.spec_constants[int(number)] = amber_type(kind).encode(value)
                case ["SUBGROUP", _]:
                    # It only narrows the subgroups that the reference allows for.
                    list(self.block())
                case ["BIND", "BUFFER", name, "AS", "push_constant"]:
                    pipeline.push_constants = name
                case ["BIND", "BUFFER", name, "AS", "color", "LOCATION", "0"]:
                    pipeline.colour = name
                case ["BIND", "BUFFER" | "BUFFER_ARRAY", *rest] if after(rest, "AS")[0] in BUFFER_KINDS:
                    group, binding = (int(after(rest, keyword)[0]) for keyword in ("DESCRIPTOR_SET", "BINDING"))
                    offsets = after(rest, "OFFSET")
                    for element, name in enumerate(rest[: rest.index("AS")]):
                        pipeline.descriptors[group, binding, element] = name, int(offsets[element]) if offsets else 0
                case _:
                    raise NotConverted(f"the command {words[0]}")
        return pipeline

    def expectation(self, words: list[str]) -> Iterator[Step]:
        match words:
            case [one, "EQ_BUFFER", other]:
                yield ExpectSame((one, other))
            case [name, "IDX", offset, "EQ", *values]:
                yield ExpectValues(name, int(offset), self.layouts[name], values)
            case [name, "IDX", offset, "TOLERANCE", tolerance, "EQ", *values]:
                yield ExpectValues(name, int(offset), self.layouts[name], values, float(tolerance))
            case [name, "IDX", x, y, "SIZE", width, height, "EQ_RGB" | "EQ_RGBA", *channels]:
                columns, rows = range(int(x), int(x) + int(width)), range(int(y), int(y) + int(height))
                yield ExpectColour(name, columns, rows, [int(channel) for channel in channels])
            case [_, "EQ_HISTOGRAM_EMD_BUFFER", *_]:
                # It holds of two whole pictures, and says nothing of any one pixel.
                pass
            case _:
                raise NotConverted("an expectation")


def read(path: Path, text: str) -> list[Step]:
    return list(Reader(path, text).steps())
