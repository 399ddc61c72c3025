//! Global variables, and the memory that those which invocations share stand for.

use super::lowerer::{Lowerer, Place};
use super::memory::is_local;
use super::types::{Lowered, ensure};
use crate::arithmetic::{Cause, Value};
use crate::exec::job::{self, Binding, DescriptorKind, Dimension, Resource};
use crate::ir::{Decoration, Id, Inst, Module, Op, Section, StorageClass, Type};
use crate::reference::code::instr::Class;
use crate::reference::code::pointer::{COMPARES, LOCAL, Pointer};
use crate::reference::code::program::{Initial, Region, Texture, View};

/// The room that Workgroup blocks get. No device has as much.
const WORKGROUP_BLOCK_BYTES: u32 = 1 << 20;

/// Whether every buffer and image that may be written is coherent, so that a pointer of unknown origin is.
pub(super) fn is_all_coherent(module: &Module) -> bool {
    let decorates = |id, wanted| module.decorations(id).any(|found| found.is(wanted));
    let is_so =
        |id| [Decoration::Coherent, Decoration::Volatile, Decoration::NonWritable].iter().any(|it| decorates(id, *it));
    let variables = module.section(Section::Globals).map(|inst| module.result(inst));
    variables.filter_map(|id| Some((id, module.pointer(id)?))).all(|(id, (class, ty))| {
        let is_storage = class == StorageClass::StorageBuffer || module.has_decoration(ty, Decoration::BufferBlock);
        !is_storage || is_so(id) || is_so(ty)
    })
}

impl<'a> Lowerer<'a> {
    pub fn global(&mut self, inst: Inst) -> Lowered<Place> {
        let (module, id) = (self.module, self.module.result(inst));
        let (class, ty) = module.pointer(id).ok_or("the variable is no pointer")?;
        if is_local(class) {
            let is_simple = |id: Id| !id.is_some() || module.is_constant(id) || module.def_op(id) == Some(Op::Undef);
            ensure(is_simple(module.operand(inst, 1)), "a variable starts as a pointer")?;
            let (place, start) = self.local_variable(inst)?;
            if class != StorageClass::Input {
                self.prologue.push((start, inst));
            }
            self.interface_variable(id, class, ty, place.fixed.map_or(0, |it| it.offset))?;
            return Ok(Place { is_passed: module.users(id).any(|user| module.op(user) == Op::FunctionCall), ..place });
        }
        let mut place = self.place_of_root(id);
        place.fixed = Some(Pointer { view: self.program.views.len() as u32, offset: 0 });
        let regions = match class {
            StorageClass::Workgroup => vec![self.workgroup_region(inst, ty)?],
            StorageClass::PushConstant => {
                vec![self.add_region(bytes_region(&self.job.push_constants.0, Class::Buffer))]
            }
            StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant => {
                let binding = self.binding(id)?;
                let mut regions = self.descriptor_regions(binding);
                if binding.compares && class == StorageClass::UniformConstant {
                    place.fixed = place.fixed.map(|pointer| Pointer { offset: COMPARES, ..pointer });
                }
                place.descriptors = match module.ty(ty) {
                    Type::Array { .. } => Some(self.types.length(ty).min(regions.len() as u32)),
                    Type::RuntimeArray { .. } => Some(regions.len() as u32),
                    _ => None,
                };
                regions.truncate(place.descriptors.unwrap_or(1) as usize);
                regions
            }
            _ => return Err(format!("the storage class {class:?} is not implemented")),
        };
        let is_aliased = module.has_decoration(id, Decoration::Aliased) || class == StorageClass::Workgroup;
        self.program.views.extend(regions.into_iter().map(|region| View { region, is_aliased }));
        Ok(place)
    }

    fn add_region(&mut self, region: Region<'a>) -> usize {
        self.program.regions.push(region);
        self.program.regions.len() - 1
    }

    fn workgroup_region(&mut self, inst: Inst, ty: Id) -> Lowered<usize> {
        let regions = &self.program.regions;
        if let Some(shared) = regions.iter().position(|it| it.class == Class::Workgroup && self.has_workgroup_blocks) {
            return Ok(shared);
        }
        let start = if self.module.operand(inst, 1).is_some() { Value::Bits(0) } else { Cause::Uninitialised.into() };
        let (size, granule) = match self.has_workgroup_blocks {
            true => (WORKGROUP_BLOCK_BYTES, Some(4)),
            false => (self.types.registers(ty)?, None),
        };
        let region = bytes_region(&[], Class::Workgroup);
        Ok(self.add_region(Region { initial: Initial::Everywhere(start), size, granule, ..region }))
    }

    fn binding(&self, id: Id) -> Lowered<&'a Binding> {
        let number = |decoration| self.module.decoration(id, decoration).and_then(<[u32]>::first).copied();
        let wanted = (number(Decoration::DescriptorSet), number(Decoration::Binding));
        let binding = self.job.bindings.iter().find(|it| (Some(it.set), Some(it.binding)) == wanted);
        binding.filter(|it| !it.elements.is_empty()).ok_or_else(|| format!("{id} is bound to nothing"))
    }

    /// The region of each element.
    fn descriptor_regions(&mut self, binding: &'a Binding) -> Vec<usize> {
        let first = match self.bindings.get(&(binding.set, binding.binding)) {
            Some(first) => *first,
            None => {
                self.program
                    .regions
                    .extend((0..).zip(&binding.elements).map(|it| resource_region(binding, it.0, it.1)));
                self.program.regions.len() - binding.elements.len()
            }
        };
        self.bindings.insert((binding.set, binding.binding), first);
        (first..first + binding.elements.len()).collect()
    }

    /// The regions of a global variable that invocations share. Any other root has none of its own.
    fn regions_of(&self, root: Id) -> Vec<usize> {
        let Some(Place { fixed: Some(Pointer { view, .. }), descriptors, .. }) = *self.places.get(root) else {
            return Vec::new();
        };
        let views = self.program.views.iter().skip(view as usize).take(descriptors.unwrap_or(1) as usize);
        views.filter(|_| view > LOCAL).map(|view| view.region).collect()
    }

    /// `written` has the variables that the entry point may write, and [`Id::NONE`] if it may write any.
    pub fn settle_regions(&mut self, written: &[Id]) {
        for root in written {
            self.regions_of(*root).into_iter().for_each(|index| self.program.regions[index].may_be_written = true);
        }
        let (mut granules, mut anywhere) = (vec![4; self.program.regions.len()], 4);
        for (&root, &granule) in &self.granules {
            let regions = self.regions_of(root);
            if regions.is_empty() {
                anywhere = granule.min(anywhere);
            }
            regions.into_iter().for_each(|index| granules[index] = granule.min(granules[index]));
        }
        for (region, granule) in self.program.regions.iter_mut().zip(granules) {
            let is_workgroup = region.class == Class::Workgroup;
            region.may_be_written =
                is_workgroup || region.place.is_some() && (region.may_be_written || written.contains(&Id::NONE));
            if region.texture.is_none() {
                region.granule = region.granule.map(|_| granule.min(anywhere));
            }
        }
    }
}

fn bytes_region(bytes: &[u8], class: Class) -> Region<'_> {
    let size = bytes.len().try_into().unwrap_or(u32::MAX);
    Region {
        initial: Initial::Bytes(bytes),
        size,
        granule: Some(4),
        class,
        may_be_written: false,
        place: None,
        texture: None,
    }
}

fn resource_region<'a>(binding: &Binding, element: u32, resource: &'a Resource) -> Region<'a> {
    let place = job::Place::Descriptor { set: binding.set, binding: binding.binding, element };
    let place = binding.kind.is_writable().then_some(place);
    let (bytes, texture) = match resource {
        Resource::Buffer(bytes) => return Region { place, ..bytes_region(&bytes.0, Class::Buffer) },
        Resource::Sampler => return bytes_region(&[], Class::Image),
        Resource::TexelBuffer(format, bytes) => (
            bytes,
            Texture {
                format: *format,
                dimension: Dimension::One,
                arrayed: false,
                multisampled: false,
                is_attachment: false,
                extent: [(bytes.0.len() / format.texel_size()) as u32, 1, 1],
                layers: 1,
                levels: 1,
            },
        ),
        Resource::Image(image) => (
            &image.texels,
            Texture {
                format: image.format,
                dimension: image.dimension,
                arrayed: image.arrayed,
                multisampled: image.multisampled,
                is_attachment: matches!(binding.kind, DescriptorKind::InputAttachment { .. }),
                extent: image.extent,
                layers: image.layers,
                levels: image.levels,
            },
        ),
    };
    let granule = Some((texture.format.texel_size() / texture.format.channels).min(4) as u32);
    Region { place, granule, texture: Some(texture), ..bytes_region(&bytes.0, Class::Image) }
}
