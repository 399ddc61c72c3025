//! Everything that one execution of one entry point needs, as plain data that can cross a pipe.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::format::Format;
use super::shape::{Scalar, Shape, Slot};

/// The width and height of every attachment.
pub(crate) const TARGET_SIZE: u32 = 32;
/// The clip coordinates of the one triangle that is drawn: in pixels, (0, 0), (0, 64) and (64, 0). That is
/// counter-clockwise, so it faces front. The first corner is the provoking one.
pub(crate) const CORNERS: [[f32; 4]; 3] = [[-1.0, -1.0, 0.5, 1.0], [-1.0, 3.0, 0.5, 1.0], [3.0, -1.0, 0.5, 1.0]];
/// What every sample of a multisampled image holds, by its format.
pub(crate) const SAMPLE_INTEGERS: [u32; 4] = [1, 2, 3, 4];
pub(crate) const SAMPLE_FLOATS: [f32; 4] = [0.2, 0.4, 0.6, 0.8];
pub(crate) const SAMPLE_DEPTH: f32 = 0.6;
/// The size of a descriptor array that has none: the integers in a uniform buffer are all below it.
pub(crate) const RUNTIME_DESCRIPTORS: u32 = 16;
/// The workgroups of a dispatch, unless the inputs say otherwise.
pub(crate) const WORKGROUPS: [u32; 3] = [4, 1, 1];

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Job {
    pub code: Bytes,
    pub entry_point: String,
    pub stage: Stage,
    /// Sorted by set and binding.
    pub bindings: Vec<Binding>,
    pub push_constants: Bytes,
    /// Those that do not keep their defaults, sorted by id.
    pub spec_constants: Vec<SpecConstant>,
    /// How many a compute shader's dispatch has.
    pub workgroups: [u32; 3],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SpecConstant {
    /// The `SpecId`.
    pub id: u32,
    /// In bytes. A boolean has 4, and is 0 or 1.
    pub size: usize,
    /// Zero above `size`.
    pub bits: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Stage {
    Compute { workgroup_size: [u32; 3] },
    Fragment(Draw),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Draw {
    /// Each input variable that is not built in.
    pub inputs: Vec<StageInput>,
    /// Sorted by location.
    pub colours: Vec<ColourTarget>,
    pub depth: Option<Image>,
}

/// One variable. Of a `PerVertexKHR` array, this is the element.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct StageInput {
    pub slot: Slot,
    pub shape: Shape,
    /// In the order of the type.
    pub scalars: Vec<InputScalar>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct InputScalar {
    pub location: u32,
    pub component: u32,
    pub scalar: Scalar,
    /// The indices that lead to it from the variable.
    pub path: Vec<u32>,
    /// Its bits at each of the [`CORNERS`].
    pub corners: [u64; 3],
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct ColourTarget {
    pub location: u32,
    /// A bit for each component that the shader declares. The others would be undefined.
    pub write_mask: u32,
    pub image: Image,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Binding {
    pub set: u32,
    pub binding: u32,
    pub kind: DescriptorKind,
    /// The sampler, if there is one, compares with a reference depth.
    pub compares: bool,
    pub elements: Vec<Resource>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum DescriptorKind {
    UniformBuffer,
    StorageBuffer,
    UniformTexelBuffer,
    StorageTexelBuffer,
    SampledImage,
    StorageImage,
    CombinedImageSampler,
    Sampler,
    InputAttachment {
        first_index: u32,
    },
    /// No job has one.
    AccelerationStructure,
}

impl DescriptorKind {
    pub fn is_writable(self) -> bool {
        matches!(self, Self::StorageBuffer | Self::StorageTexelBuffer | Self::StorageImage)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Resource {
    Buffer(Bytes),
    TexelBuffer(Format, Bytes),
    Image(Image),
    Sampler,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Dimension {
    One,
    Two,
    Three,
    Cube,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Image {
    pub format: Format,
    pub dimension: Dimension,
    pub arrayed: bool,
    pub multisampled: bool,
    pub extent: [u32; 3],
    pub layers: u32,
    pub levels: u32,
    /// Level by level, and in a level layer by layer, tightly packed. Nothing can be copied into a multisampled
    /// image, so that has none and is cleared instead.
    pub texels: Bytes,
}

impl Image {
    pub fn extent_at(&self, level: u32) -> [u32; 3] {
        self.extent.map(|size| (size >> level).max(1))
    }

    pub fn bytes_at(&self, level: u32) -> usize {
        (self.extent_at(level).iter().product::<u32>() * self.layers) as usize * self.format.texel_size()
    }
}

/// Somewhere that a shader can write.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Place {
    Colour { location: u32 },
    Depth,
    Descriptor { set: u32, binding: u32, element: u32 },
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Colour { location } => write!(f, "colour output {location}"),
            Self::Depth => write!(f, "depth"),
            Self::Descriptor { set, binding, element: 0 } => write!(f, "set {set}, binding {binding}"),
            Self::Descriptor { set, binding, element } => write!(f, "set {set}, binding {binding}[{element}]"),
        }
    }
}

/// A writable resource as it is before the run.
pub(crate) struct Writable<'job> {
    pub place: Place,
    pub initial: &'job [u8],
    pub image: Option<&'job Image>,
}

impl Job {
    /// What is read back, in the order of the driver's answer: descriptors, colour targets, depth.
    pub fn writables(&self) -> Vec<Writable<'_>> {
        fn of_image(place: Place, image: &Image) -> Writable<'_> {
            Writable { place, initial: &image.texels.0, image: Some(image) }
        }
        let mut all = Vec::new();
        for binding in self.bindings.iter().filter(|binding| binding.kind.is_writable()) {
            for (element, resource) in (0..).zip(&binding.elements) {
                let place = Place::Descriptor { set: binding.set, binding: binding.binding, element };
                match resource {
                    Resource::Buffer(bytes) | Resource::TexelBuffer(_, bytes) => {
                        all.push(Writable { place, initial: &bytes.0, image: None });
                    }
                    Resource::Image(image) => all.push(of_image(place, image)),
                    Resource::Sampler => {}
                }
            }
        }
        if let Stage::Fragment(draw) = &self.stage {
            all.extend(draw.colours.iter().map(|it| of_image(Place::Colour { location: it.location }, &it.image)));
            all.extend(draw.depth.iter().map(|image| of_image(Place::Depth, image)));
        }
        all
    }
}

/// Bytes that serialise as Base64.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Bytes(pub Vec<u8>);

impl Bytes {
    pub fn from_words(words: &[u32]) -> Self {
        Self(words.iter().flat_map(|word| word.to_le_bytes()).collect())
    }

    pub fn to_words(&self) -> Vec<u32> {
        self.0.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)).collect()
    }
}

impl Serialize for Bytes {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use base64::prelude::*;
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        use base64::prelude::*;
        BASE64_STANDARD.decode(String::deserialize(deserializer)?).map(Self).map_err(serde::de::Error::custom)
    }
}
