//! Reads the interface of an entry point.

use rustc_hash::FxHashSet;
use spirv::{Dim, ImageFormat};

use super::entry::{Entry, Variable};
use super::interface::{Contents, Descriptor, ImageType, Interface, Varying};
use super::job::{DescriptorKind as Kind, RUNTIME_DESCRIPTORS};
use super::shape::{Shape, Slot};
use super::shapes::{self, first};
use crate::ir::{Decoration, ExecutionModel, Holds, Id, Inst, Op, StorageClass, Type};

const MAX_VARYING_SCALARS: usize = 256;

impl Entry<'_> {
    pub fn interface(&self) -> Result<Interface, String> {
        let push_constants = self.used_in(StorageClass::PushConstant).next();
        Ok(Interface {
            inputs: self.varyings(StorageClass::Input)?,
            outputs: self.varyings(StorageClass::Output)?,
            descriptors: self.descriptors()?,
            push_constants: push_constants.map(|it| self.shape(it.pointee)).transpose()?,
        })
    }

    pub fn shape(&self, ty: Id) -> Result<Shape, String> {
        shapes::shape(self.constants, ty)
    }

    fn varyings(&self, class: StorageClass) -> Result<Vec<Varying>, String> {
        let is_own = |it: &Variable| {
            // The second source of a blend goes nowhere without blending.
            first(self.module.decoration(it.id, Decoration::Index)).unwrap_or(0) == 0
                && !self.module.has_decoration(it.id, Decoration::BuiltIn)
                && !self.module.holds(it.pointee).contains(Holds::BUILT_IN)
        };
        self.listed_in(class).filter(is_own).map(|variable| self.varying(variable)).collect()
    }

    fn varying(&self, Variable { id, class, pointee }: Variable) -> Result<Varying, String> {
        use ExecutionModel::{Geometry, MeshEXT, TessellationControl, TessellationEvaluation};
        let module = self.module;
        let inner = if let Type::Array { element, .. } = module.ty(pointee) { element } else { pointee };
        let all = || module.decorations(id).chain(module.decorations(inner));
        let rates = [Decoration::Patch, Decoration::PerPrimitiveEXT].into_iter();
        let rates =
            rates.flat_map(|rate| all().filter(move |it| it.is(rate)).map(move |it| (it.member, rate))).collect();
        let has = |decoration| all().any(|it| it.is(decoration));
        let is_arrayed = match (self.model, class) {
            (TessellationControl, _) | (TessellationEvaluation, StorageClass::Input) => !has(Decoration::Patch),
            (Geometry, StorageClass::Input) | (MeshEXT, StorageClass::Output) => true,
            _ => has(Decoration::PerVertexKHR),
        };
        let (shape, vertices) = match self.shape(pointee)? {
            Shape::Array { element, count, .. } if is_arrayed => (*element, Some(count)),
            shape => (shape, None),
        };
        if shape.scalars() > MAX_VARYING_SCALARS {
            return Err(format!("a stage input or output has more than {MAX_VARYING_SCALARS} components"));
        }
        let number = |decoration| first(module.decoration(id, decoration));
        let slot =
            Slot { location: number(Decoration::Location), component: number(Decoration::Component).unwrap_or(0) };
        Ok(Varying { id: id.0, used: self.uses(id), slot, shape, vertices, rates })
    }

    fn descriptors(&self) -> Result<Vec<Descriptor>, String> {
        let compared = self.compared();
        let mut descriptors = Vec::new();
        for Variable { id, class, pointee } in self.variables() {
            if matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant) {
                match self.descriptor(id, class, pointee) {
                    Ok(descriptor) => descriptors.push(Descriptor { compares: compared.contains(&id), ..descriptor }),
                    Err(cause) if self.uses(id) => return Err(cause),
                    Err(_) => {}
                }
            }
        }
        Ok(descriptors)
    }

    fn descriptor(&self, id: Id, class: StorageClass, declared: Id) -> Result<Descriptor, String> {
        let module = self.module;
        let number = |decoration| {
            first(module.decoration(id, decoration)).ok_or_else(|| format!("the resource {id} has no {decoration:?}"))
        };
        let (ty, count) = match module.ty(declared) {
            Type::Array { element, .. } => (element, self.constants.array_length(declared)?),
            Type::RuntimeArray { element } => (element, RUNTIME_DESCRIPTORS),
            _ => (declared, 1),
        };
        let (kind, contents) = match module.def(ty).map(|inst| (module.op(inst), module.operand(inst, 0))) {
            Some((Op::TypeStruct, _)) => {
                let storage =
                    class == StorageClass::StorageBuffer || module.has_decoration(ty, Decoration::BufferBlock);
                (if storage { Kind::StorageBuffer } else { Kind::UniformBuffer }, Contents::Block(self.shape(ty)?))
            }
            Some((Op::TypeSampler, _)) => (Kind::Sampler, Contents::Opaque),
            Some((Op::TypeAccelerationStructureKHR, _)) => (Kind::AccelerationStructure, Contents::Opaque),
            Some((op @ (Op::TypeImage | Op::TypeSampledImage), operand)) => {
                let (image, storage) = self.image_type(if op == Op::TypeImage { ty } else { operand })?;
                let kind = match image.dim {
                    Dim::DimSubpassData => {
                        Kind::InputAttachment { first_index: number(Decoration::InputAttachmentIndex)? }
                    }
                    Dim::DimBuffer if storage => Kind::StorageTexelBuffer,
                    Dim::DimBuffer => Kind::UniformTexelBuffer,
                    _ if storage => Kind::StorageImage,
                    _ if op == Op::TypeImage => Kind::SampledImage,
                    _ => Kind::CombinedImageSampler,
                };
                (kind, Contents::Image(image))
            }
            _ => return Err(shapes::unsupported_type(module, ty)),
        };
        let promises = |decoration| {
            let members = module.decorations(ty).filter(|it| it.is(decoration)).filter_map(|it| it.member);
            let members = members.collect::<FxHashSet<_>>().len() as u32;
            module.has_decoration(id, decoration) || module.element_count(ty) == Some(members)
        };
        let (set, binding) = (number(Decoration::DescriptorSet)?, number(Decoration::Binding)?);
        Ok(Descriptor {
            is_non_writable: promises(Decoration::NonWritable),
            is_non_readable: promises(Decoration::NonReadable),
            set,
            binding,
            used: self.uses(id),
            compares: false,
            is_array: ty != declared,
            count,
            kind,
            contents,
        })
    }

    /// The type, and whether it is for use without a sampler.
    fn image_type(&self, ty: Id) -> Result<(ImageType, bool), String> {
        let module = self.module;
        let operands =
            module.def(ty).filter(|inst| module.op(*inst) == Op::TypeImage).map(|inst| module.operands(inst));
        if let Some(&[texel, dim, _, arrayed, multisampled, sampled, format, ..]) = operands
            && let (Some(dim), Some(format)) = (Dim::from_u32(dim), ImageFormat::from_u32(format))
        {
            let texel = shapes::scalar(module, Id(texel))?.number;
            return Ok((
                ImageType { texel, dim, arrayed: arrayed != 0, multisampled: multisampled != 0, format },
                sampled == 2,
            ));
        }
        Err(shapes::unsupported_type(module, ty))
    }

    /// The images and samplers of depth comparisons, with all that they pass through. A type's own word on whether it
    /// is a depth image is only a hint, and DXC leaves it open.
    fn compared(&self) -> FxHashSet<Id> {
        let module = self.module;
        let instructions = self.instructions().take_while(|_| module.may_have_images());
        let mut pending: Vec<Id> =
            instructions.filter(|inst| compares_depth(module.op(*inst))).map(|inst| module.operand(inst, 0)).collect();
        let mut seen = FxHashSet::default();
        while let Some(id) = pending.pop() {
            let opaque = |ty| module.holds(ty).contains(Holds::OPAQUE);
            let leads_to_image = module.pointer(id).map(|(_, ty)| ty).or(module.type_of(id)).is_some_and(opaque);
            if let Some(inst) = module.def(id).filter(|_| leads_to_image && seen.insert(id)) {
                pending.extend(self.sources(inst));
            }
        }
        seen
    }

    /// The ids that the result of `inst` may come from.
    fn sources(&self, inst: Inst) -> Vec<Id> {
        let module = self.module;
        match (module.op(inst), module.func_of(inst)) {
            (Op::FunctionParameter, Some(func)) => {
                let index = module.parameters(func).take_while(|parameter| *parameter != inst).count();
                module.calls_to(func).map(|call| module.operand(call, 1 + index)).collect()
            }
            (Op::Variable, _) => {
                let stores = module.users(module.result(inst)).filter(|user| module.op(*user) == Op::Store);
                stores.map(|store| module.operand(store, 1)).collect()
            }
            _ => module.id_operands(inst).map(|(_, id)| id).collect(),
        }
    }
}

fn compares_depth(op: Op) -> bool {
    matches!(
        op,
        Op::ImageSampleDrefImplicitLod
            | Op::ImageSampleDrefExplicitLod
            | Op::ImageSampleProjDrefImplicitLod
            | Op::ImageSampleProjDrefExplicitLod
            | Op::ImageDrefGather
            | Op::ImageSparseSampleDrefImplicitLod
            | Op::ImageSparseSampleDrefExplicitLod
            | Op::ImageSparseDrefGather
    )
}
