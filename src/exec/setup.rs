//! Turns each entry point into a job, by choosing and filling a resource for each of its variables.

use std::collections::BTreeMap;

use spirv::{Dim, ExecutionMode};

use super::entry::Entry;
use super::fill::{self, Address};
use super::format::Format;
use super::inputs::Inputs;
use super::interface::{Group, ImageType, Interface, Varying};
use super::job::{
    Binding, Bytes, ColourTarget, DescriptorKind as Kind, Dimension, Draw, Image, Job, Resource, Stage, TARGET_SIZE,
    WORKGROUPS,
};
use super::shape::Shape;
use super::stage_inputs;
use crate::ir::{Decoration, ExecutionModel, Module};

/// What all the jobs of one module may hold together.
pub(crate) const MAX_BYTES: usize = 128 << 20;
const MAX_DESCRIPTORS: u32 = 1024;

const SAMPLED_SIZE: u32 = 8;
const SAMPLED_LEVELS: u32 = 4;
/// As wide as four workgroups of 16x16.
const STORAGE_SIZE: u32 = 64;
const ARRAY_LAYERS: u32 = 4;

/// A job for each compute and fragment entry point, in order of name. The error names the stage or resource that cannot
/// be provided.
pub(crate) fn prepare(module: &Module, inputs: &Inputs) -> Result<Vec<Job>, String> {
    let (constants, code) = (inputs.constants(module), Bytes(module.to_bytes()));
    let (mut entries, mut bytes) = (Vec::new(), 0_usize);
    for entry in Entry::all(&constants).filter(Entry::can_run) {
        if entry.uses_device_addresses() {
            return Err("it uses device addresses, which the runner cannot supply".into());
        }
        let interface = entry.interface()?;
        bytes = bytes.saturating_add(code.0.len()).saturating_add(size(&interface, inputs)?);
        if bytes > MAX_BYTES {
            return Err(format!("its resources are larger than the runner's limit of {} MiB in all", MAX_BYTES >> 20));
        }
        entries.push((entry, interface));
    }
    if entries.is_empty() {
        return Err(match module.entry_points().next().and_then(|entry| entry.model) {
            Some(model) => {
                let article = if format!("{model:?}").starts_with(['A', 'I']) { "an" } else { "a" };
                format!("it is {article} {model:?} shader, and only compute and fragment shaders can be run")
            }
            None => "it has no compute or fragment entry point".into(),
        });
    }
    entries.sort_by(|(a, _), (b, _)| a.name.cmp(&b.name));
    entries.iter().map(|(entry, interface)| job(code.clone(), entry, interface, inputs)).collect()
}

/// At least the bytes of its resources and the work of filling them, found without making any.
fn size(interface: &Interface, inputs: &Inputs) -> Result<usize, String> {
    let of_shape = |shape: &Shape| shape.size().max(shape.scalars());
    let mut total = interface.push_constants.as_ref().map_or(0, of_shape);
    for group in interface.groups()? {
        let Group { set, binding, count, .. } = group;
        if count > MAX_DESCRIPTORS {
            return Err(format!(
                "set {set}, binding {binding}: it has {count} elements, and the runner allows {MAX_DESCRIPTORS}"
            ));
        }
        let filled = match empty_resource(&group)? {
            Resource::Buffer(_) => group.shapes.iter().map(|it| of_shape(it)).fold(fill::STORAGE_BYTES, usize::max),
            Resource::TexelBuffer(format, _) => format.texel_size() * fill::TEXEL_BUFFER_TEXELS as usize,
            Resource::Image(image) => (0..image.levels).map(|level| image.bytes_at(level)).sum(),
            Resource::Sampler => 0,
        };
        let given = |element| inputs.words(Address { set, binding, element }).map_or(0, size_of_val);
        total = (0..count).map(|element| given(element).max(filled)).fold(total, usize::saturating_add);
    }
    Ok(total)
}

fn job(code: Bytes, entry: &Entry, interface: &Interface, inputs: &Inputs) -> Result<Job, String> {
    let push_constants = interface.push_constants.as_ref().map_or_else(Vec::new, |shape| {
        let mut bytes = buffer(fill::uniforms, &[shape], Address::PUSH_CONSTANTS, inputs);
        bytes.truncate(shape.size().next_multiple_of(4));
        bytes
    });
    let stage = match entry.model {
        ExecutionModel::Fragment => Stage::Fragment(draw(entry, interface, inputs)?),
        _ => Stage::Compute { workgroup_size: entry.workgroup_size()? },
    };
    Ok(Job {
        code,
        entry_point: entry.name.clone(),
        stage,
        bindings: interface.groups()?.iter().map(|group| binding(group, inputs)).collect::<Result<_, _>>()?,
        push_constants: Bytes(push_constants),
        spec_constants: entry.constants.specialized(),
        workgroups: inputs.data().workgroups.unwrap_or(WORKGROUPS),
    })
}

/// What a fragment shader is given, and what it draws on.
pub(crate) fn draw(entry: &Entry, interface: &Interface, inputs: &Inputs) -> Result<Draw, String> {
    if interface.inputs.iter().any(|input| input.has_rate(Decoration::PerPrimitiveEXT)) {
        return Err("it has a per-primitive input, which only a mesh shader can supply".into());
    }
    Ok(Draw {
        inputs: interface.inputs.iter().map(stage_inputs::describe).collect(),
        colours: colour_targets(interface.outputs.iter().filter(|it| it.used && !inputs.leaves_unwritten(it))),
        depth: entry.has_mode(ExecutionMode::DepthReplacing).then(|| fill::target(Format::DEPTH)),
    })
}

fn colour_targets<'a>(outputs: impl Iterator<Item = &'a Varying>) -> Vec<ColourTarget> {
    let mut targets = BTreeMap::new();
    for it in outputs.flat_map(|output| output.shape.placed_scalars(output.slot)) {
        let (location, format) = (it.location, Format::for_number(it.scalar.number));
        let new = || ColourTarget { location, write_mask: 0, image: fill::target(format) };
        targets.entry(location).or_insert_with(new).write_mask |= 1 << it.component;
    }
    targets.into_values().collect()
}

/// The words that were given, and then what they leave of the fixed part; or else all that `fill` makes.
fn buffer(fill: fn(&[&Shape], Address) -> Vec<u8>, shapes: &[&Shape], address: Address, inputs: &Inputs) -> Vec<u8> {
    let mut bytes = match inputs.words(address) {
        Some(words) => {
            let mut bytes = Bytes::from_words(words).0;
            // Vulkan has no empty buffers.
            let fixed = shapes.iter().map(|shape| shape.fixed_size()).fold(4, usize::max).next_multiple_of(4);
            if bytes.len() < fixed {
                bytes.extend(fill(shapes, address).into_iter().take(fixed).skip(bytes.len()));
            }
            bytes
        }
        None => fill(shapes, address),
    };
    inputs.overlay(address, &mut bytes);
    bytes
}

fn binding(group: &Group, inputs: &Inputs) -> Result<Binding, String> {
    let Group { set, binding, kind, compares, .. } = *group;
    let empty = empty_resource(group)?;
    let element = |element| {
        let address = Address { set, binding, element };
        match empty.clone() {
            Resource::Buffer(_) => {
                let fill = if kind == Kind::UniformBuffer { fill::uniforms } else { fill::storage };
                Resource::Buffer(Bytes(buffer(fill, &group.shapes, address, inputs)))
            }
            Resource::TexelBuffer(format, _) => Resource::TexelBuffer(format, fill::texel_buffer(format, address)),
            Resource::Image(image) => Resource::Image(fill::patterned(image, address)),
            Resource::Sampler => Resource::Sampler,
        }
    };
    Ok(Binding { set, binding, kind, compares, elements: (0..group.count).map(element).collect() })
}

/// One element of the binding, without its contents.
fn empty_resource(group: &Group) -> Result<Resource, String> {
    let resource = match (group.kind, group.image) {
        (kind, Some(image)) => empty_image(kind, image, group.compares),
        (Kind::UniformBuffer | Kind::StorageBuffer, _) => Ok(Resource::Buffer(Bytes::default())),
        (Kind::AccelerationStructure, _) => Err("the runner cannot supply an acceleration structure".into()),
        _ => Ok(Resource::Sampler),
    };
    resource.map_err(|cause| format!("set {}, binding {}: {cause}", group.set, group.binding))
}

fn empty_image(kind: Kind, ty: ImageType, compares: bool) -> Result<Resource, String> {
    let format = if compares { Format::DEPTH } else { ty.chosen_format() };
    let (size, levels) = match kind {
        Kind::StorageImage | Kind::InputAttachment { .. } if ty.multisampled => {
            return Err("the runner does not support multisampled storage images or input attachments".into());
        }
        Kind::StorageImage => (STORAGE_SIZE, 1),
        Kind::InputAttachment { .. } => (TARGET_SIZE, 1),
        _ if ty.multisampled => (TARGET_SIZE, 1),
        _ => (SAMPLED_SIZE, SAMPLED_LEVELS),
    };
    let (dimension, extent, faces) = match ty.dim {
        Dim::DimBuffer => return Ok(Resource::TexelBuffer(format, Bytes::default())),
        Dim::Dim1D => (Dimension::One, [size, 1, 1], 1),
        Dim::Dim2D | Dim::DimSubpassData => (Dimension::Two, [size, size, 1], 1),
        Dim::Dim3D => (Dimension::Three, [size, size, SAMPLED_SIZE], 1),
        Dim::DimCube => (Dimension::Cube, [size, size, 1], 6),
        other => return Err(format!("the runner does not support images of {other:?}")),
    };
    let layers = if ty.arrayed && dimension != Dimension::Three { faces * ARRAY_LAYERS } else { faces };
    let ImageType { arrayed, multisampled, .. } = ty;
    let image = Image { format, dimension, arrayed, multisampled, extent, layers, levels, texels: Bytes::default() };
    Ok(Resource::Image(image))
}
