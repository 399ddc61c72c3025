"""What a script does, whichever of Amber's two languages it is in."""

from dataclasses import dataclass, field

from layout import Layout

# A set, a binding, and an element of an array of descriptors.
Address = tuple[int, int, int]


@dataclass(frozen=True)
class Shader:
    stage: str
    source: str
    is_assembly: bool
    environment: str = "spv1.0"


@dataclass
class Pipeline:
    shader: Shader | None = None
    # Each with the buffer's name, and the byte at which the shader's view of it starts.
    descriptors: dict[Address, tuple[str, int]] = field(default_factory=dict)
    push_constants: str | None = None
    colour: str | None = None
    spec_constants: dict[int, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Write:
    """Makes the buffer, or makes it longer, if need be."""

    buffer: str
    offset: int
    data: bytes


@dataclass(frozen=True)
class Run:
    """A dispatch, or else a draw of the whole framebuffer."""

    pipeline: Pipeline
    workgroups: list[int] | None


@dataclass(frozen=True)
class ExpectValues:
    buffer: str
    offset: int
    layout: Layout
    values: list[str]
    tolerance: float = 0.0


@dataclass(frozen=True)
class ExpectSame:
    buffers: tuple[str, str]


@dataclass(frozen=True)
class ExpectColour:
    buffer: str
    columns: range
    rows: range
    channels: list[int]


Step = Write | Run | ExpectValues | ExpectSame | ExpectColour
