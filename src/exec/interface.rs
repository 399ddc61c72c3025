//! What an entry point exchanges with the outside, in a form that no longer refers to the module.

use std::collections::BTreeMap;

use spirv::{Decoration, Dim, ImageFormat};

use super::format::Format;
use super::job::DescriptorKind as Kind;
use super::shape::{Number, Shape, Slot};

pub(crate) struct Interface {
    pub inputs: Vec<Varying>,
    pub outputs: Vec<Varying>,
    /// Every variable that has a binding, used or not.
    pub descriptors: Vec<Descriptor>,
    pub push_constants: Option<Shape>,
}

pub(crate) struct Descriptor {
    pub set: u32,
    pub binding: u32,
    /// The entry point, or a function that it calls, names the variable.
    pub used: bool,
    /// It takes part in a depth comparison.
    pub compares: bool,
    /// Whether the variable, or each member of its block, promises that it is not written, and not read.
    pub is_non_writable: bool,
    pub is_non_readable: bool,
    pub is_array: bool,
    pub count: u32,
    pub kind: Kind,
    pub contents: Contents,
}

pub(crate) enum Contents {
    Block(Shape),
    Image(ImageType),
    /// A sampler or an acceleration structure.
    Opaque,
}

#[derive(Clone, Copy)]
pub(crate) struct ImageType {
    pub texel: Number,
    pub dim: Dim,
    pub arrayed: bool,
    pub multisampled: bool,
    pub format: ImageFormat,
}

impl ImageType {
    /// The format that an image of this type gets, unless it takes part in a depth comparison.
    pub fn chosen_format(self) -> Format {
        Format::declared(self.format).unwrap_or(Format::for_number(self.texel))
    }
}

/// A stage input or output that is not built in.
pub(crate) struct Varying {
    /// The variable's id, by which a variant's output is known to be its input's.
    pub id: u32,
    pub used: bool,
    pub slot: Slot,
    /// Of one element, if it has `vertices`.
    pub shape: Shape,
    /// The length of its outer array, if that has an element for each vertex or primitive.
    pub vertices: Option<u32>,
    /// Each `Patch` and `PerPrimitiveEXT`, with the member that has it, or `None` for the variable.
    pub rates: Vec<(Option<u32>, Decoration)>,
}

impl Varying {
    pub fn has_rate(&self, wanted: Decoration) -> bool {
        self.rates.iter().any(|(_, rate)| *rate == wanted)
    }
}

/// The variables that share a binding: buffers that alias, or HLSL's texture and sampler.
pub(crate) struct Group<'interface> {
    pub set: u32,
    pub binding: u32,
    pub kind: Kind,
    pub count: u32,
    pub compares: bool,
    pub image: Option<ImageType>,
    /// Unused aliases count too, so that a variant that starts to use one does not change the contents.
    pub shapes: Vec<&'interface Shape>,
}

impl Interface {
    /// The bindings that are used, in order.
    pub fn groups(&self) -> Result<Vec<Group<'_>>, String> {
        let mut by_place: BTreeMap<(u32, u32), Vec<&Descriptor>> = BTreeMap::new();
        for descriptor in &self.descriptors {
            by_place.entry((descriptor.set, descriptor.binding)).or_default().push(descriptor);
        }
        by_place.values().filter_map(|all| Some(group(all.iter().find(|it| it.used)?, all))).collect()
    }
}

fn group<'interface>(first_used: &Descriptor, all: &[&'interface Descriptor]) -> Result<Group<'interface>, String> {
    let Descriptor { set, binding, .. } = *first_used;
    let used = || all.iter().filter(|descriptor| descriptor.used);
    let samples = |kind| matches!(kind, Kind::Sampler | Kind::SampledImage | Kind::CombinedImageSampler);
    let kind = match first_used.kind {
        kind if used().all(|other| other.kind == kind) => kind,
        _ if used().all(|other| samples(other.kind)) => Kind::CombinedImageSampler,
        _ => return Err(format!("set {set}, binding {binding}: it is used as two different kinds of resource")),
    };
    let blocks = all.iter().filter(|descriptor| descriptor.kind == kind);
    Ok(Group {
        set,
        binding,
        kind,
        count: used().map(|descriptor| descriptor.count).fold(1, u32::max),
        compares: used().any(|descriptor| descriptor.compares),
        image: used().find_map(|it| if let Contents::Image(image) = it.contents { Some(image) } else { None }),
        shapes: blocks
            .filter_map(|it| if let Contents::Block(shape) = &it.contents { Some(shape) } else { None })
            .collect(),
    })
}
