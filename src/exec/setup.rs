//! Turns the interface of an entry point into a job, by choosing and filling a resource for each of its variables.

use std::collections::BTreeMap;

use spirv::Dim;

use super::fill::{self, Address};
use super::format::Format;
use super::inputs::Inputs;
use super::interface::{self, Contents, Descriptor, ImageType, Interface};
use super::job::{
    Binding, Bytes, ColourTarget, DescriptorKind as Kind, Dimension, Draw, Image, Job, Needs, Resource, Stage,
    TARGET_SIZE, WORKGROUPS,
};
use super::shape::{Number, Shape, Slot};
use super::stage_inputs;

/// Bounds on what a module's declarations can make the runner allocate.
const MAX_BINDING_BYTES: usize = 64 << 20;
const MAX_DESCRIPTORS: u32 = 1024;
const MAX_VARYING_SCALARS: usize = 256;

const SAMPLED_SIZE: u32 = 8;
const SAMPLED_LEVELS: u32 = 4;
/// As wide as four workgroups of 16x16.
const STORAGE_SIZE: u32 = 64;
const ARRAY_LAYERS: u32 = 4;

pub(super) fn job(code: Bytes, needs: Needs, interface: Interface, inputs: &Inputs) -> Result<Job, String> {
    let mut groups: BTreeMap<(u32, u32), Vec<&Descriptor>> = BTreeMap::new();
    for descriptor in &interface.descriptors {
        groups.entry((descriptor.set, descriptor.binding)).or_default().push(descriptor);
    }
    let mut bindings = Vec::new();
    for ((set, number), group) in &groups {
        if let Some(first) = group.iter().find(|descriptor| descriptor.used) {
            bindings
                .push(binding(first, group, inputs).map_err(|cause| format!("set {set}, binding {number}: {cause}"))?);
        }
    }
    let push_constants = match &interface.push_constants {
        Some(shape) => {
            check_size(shape, 1).map_err(|cause| format!("push constants: {cause}"))?;
            let mut bytes = buffer(fill::uniforms, &[shape], Address::PUSH_CONSTANTS, inputs);
            bytes.truncate(shape.size().next_multiple_of(4));
            bytes
        }
        None => Vec::new(),
    };
    let stage = match interface.stage {
        interface::Stage::Compute { workgroup_size } => Stage::Compute { workgroup_size },
        interface::Stage::Fragment { inputs: varyings, outputs, writes_depth } => {
            if varyings.iter().chain(&outputs).any(|varying| varying.shape.scalars() > MAX_VARYING_SCALARS) {
                return Err(format!("a stage input or output has more than {MAX_VARYING_SCALARS} components"));
            }
            let mut targets = BTreeMap::new();
            for output in outputs.iter().filter(|output| output.used && !inputs.leaves_unwritten(output)) {
                add_targets(&output.shape, output.slot, &mut 0, &mut targets);
            }
            Stage::Fragment(Draw {
                inputs: varyings.iter().map(stage_inputs::describe).collect(),
                colours: targets.into_values().collect(),
                depth: writes_depth.then(|| fill::target(Format::DEPTH)),
            })
        }
    };
    Ok(Job {
        code,
        entry_point: interface.name,
        needs,
        stage,
        bindings,
        push_constants: Bytes(push_constants),
        spec_constants: interface.spec_constants,
        workgroups: inputs.data.workgroups.unwrap_or(WORKGROUPS),
    })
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

fn check_size(shape: &Shape, copies: u32) -> Result<(), String> {
    if shape.size().max(shape.scalars()).saturating_mul(copies as usize) > MAX_BINDING_BYTES {
        return Err(format!("it is larger than the runner's limit of {} MiB", MAX_BINDING_BYTES >> 20));
    }
    Ok(())
}

/// Several variables may share a binding: buffers that alias, or HLSL's texture and sampler.
fn binding(first_used: &Descriptor, group: &[&Descriptor], inputs: &Inputs) -> Result<Binding, String> {
    let used = || group.iter().filter(|descriptor| descriptor.used);
    let samples = |kind| matches!(kind, Kind::Sampler | Kind::SampledImage | Kind::CombinedImageSampler);
    let kind = match first_used.kind {
        kind if used().all(|other| other.kind == kind) => kind,
        _ if used().all(|other| samples(other.kind)) => Kind::CombinedImageSampler,
        _ => return Err("it is used as two different kinds of resource".into()),
    };
    let count = used().map(|descriptor| descriptor.count).max().unwrap_or(1);
    if !(1..=MAX_DESCRIPTORS).contains(&count) {
        return Err(format!("it has {count} elements, and the runner allows 1 to {MAX_DESCRIPTORS}"));
    }
    let compares = used().any(|descriptor| descriptor.compares);
    let image = used().find_map(|it| if let Contents::Image(image) = it.contents { Some(image) } else { None });
    // Unused aliases count too, so that a variant that starts to use one does not change the contents.
    let shapes: Vec<&Shape> = (group.iter().filter(|descriptor| descriptor.kind == kind))
        .filter_map(|it| if let Contents::Block(shape) = &it.contents { Some(shape) } else { None })
        .collect();
    shapes.iter().try_for_each(|shape| check_size(shape, count))?;

    let (set, binding) = (first_used.set, first_used.binding);
    let element = |element| {
        let address = Address { set, binding, element };
        let fill = match (kind, image) {
            (_, Some(image)) => return image_resource(kind, image, compares, address),
            (Kind::UniformBuffer, _) => fill::uniforms,
            (Kind::StorageBuffer, _) => fill::storage,
            _ => return Ok(Resource::Sampler),
        };
        Ok(Resource::Buffer(Bytes(buffer(fill, &shapes, address, inputs))))
    };
    Ok(Binding { set, binding, kind, compares, elements: (0..count).map(element).collect::<Result<_, _>>()? })
}

fn format_for(number: Number) -> Format {
    match number {
        Number::Float => Format::RGBA8,
        Number::Signed => Format::RGBA32_SINT,
        Number::Unsigned => Format::RGBA32_UINT,
    }
}

fn image_resource(kind: Kind, ty: ImageType, compares: bool, address: Address) -> Result<Resource, String> {
    let format = if compares { Format::DEPTH } else { Format::declared(ty.format).unwrap_or(format_for(ty.texel)) };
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
        Dim::DimBuffer => return Ok(Resource::TexelBuffer(format, fill::texel_buffer(format, address))),
        Dim::Dim1D => (Dimension::One, [size, 1, 1], 1),
        Dim::Dim2D | Dim::DimSubpassData => (Dimension::Two, [size, size, 1], 1),
        Dim::Dim3D => (Dimension::Three, [size, size, SAMPLED_SIZE], 1),
        Dim::DimCube => (Dimension::Cube, [size, size, 1], 6),
        other => return Err(format!("the runner does not support images of {other:?}")),
    };
    let layers = if ty.arrayed && dimension != Dimension::Three { faces * ARRAY_LAYERS } else { faces };
    let ImageType { arrayed, multisampled, .. } = ty;
    let image = Image { format, dimension, arrayed, multisampled, extent, layers, levels, texels: Bytes::default() };
    Ok(Resource::Image(fill::patterned(image, address)))
}

fn add_targets(shape: &Shape, slot: Slot, next: &mut u32, targets: &mut BTreeMap<u32, ColourTarget>) {
    *next = slot.location.unwrap_or(*next);
    let (scalar, lanes) = match shape {
        Shape::Scalar(scalar) => (scalar, 1),
        Shape::Vector { scalar, count, .. } => (scalar, *count),
        Shape::Matrix { column: part, count, .. } | Shape::Array { element: part, count, .. } => {
            return (0..*count).for_each(|_| add_targets(part, Slot { location: None, ..slot }, next, targets));
        }
        Shape::Struct(members) => return members.iter().for_each(|it| add_targets(&it.shape, it.slot, next, targets)),
    };
    let location = *next;
    let new = || ColourTarget { location, write_mask: 0, image: fill::target(format_for(scalar.number)) };
    targets.entry(location).or_insert_with(new).write_mask |= ((1 << lanes.min(4)) - 1) << slot.component.min(4) & 0xF;
    *next = location.saturating_add(1);
}
