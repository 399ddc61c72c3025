//! Finds what a module needs of a device, and the interface of each entry point that can be run.

use std::collections::BTreeMap;

use rustc_hash::FxHashSet;
use spirv::{BuiltIn, Dim, ExecutionMode, ImageFormat};

use super::constants::Constants;
use super::interface::{Contents, Descriptor, ImageType, Interface, Stage, Varying};
use super::job::{DescriptorKind as Kind, Needs};
use super::shape::{Shape, Slot};
use super::shapes::{self, first};
use crate::ir::{Decoration, ExecutionModel, Func, Holds, Id, Inst, Module, Op, Section, StorageClass, Type, grammar};

/// The size of a descriptor array that has none: the integers in a uniform buffer are all below it.
const RUNTIME_DESCRIPTORS: u32 = 16;

pub(super) fn needs(module: &Module) -> Needs {
    let extensions = module.section(Section::Extensions).map(|inst| grammar::string(module.operands(inst)).to_string());
    Needs {
        spirv_minor: module.version().1.into(),
        capabilities: module.section(Section::Capabilities).map(|inst| module.operand(inst, 0).0).collect(),
        extensions: extensions.collect(),
    }
}

/// The compute and fragment entry points, in order of name. It is an error if there is none.
pub(super) fn interfaces(module: &Module, given: &BTreeMap<u32, u64>) -> Result<Vec<Interface>, String> {
    let constants = &Constants { module, given };
    let mut interfaces = Vec::new();
    for entry in module.entry_points() {
        if let (Some(model @ (ExecutionModel::GLCompute | ExecutionModel::Fragment)), Some(func)) =
            (entry.model, module.func(entry.function))
        {
            let reflector = Reflector {
                module,
                constants,
                function: entry.function,
                funcs: module.call_tree(func).into_iter().collect(),
            };
            let stage = match model {
                ExecutionModel::Fragment => reflector.fragment(entry.interface)?,
                _ => Stage::Compute { workgroup_size: reflector.workgroup_size() },
            };
            interfaces.push(Interface {
                name: grammar::string(&module.operands(entry.inst)[2..]).to_string(),
                stage,
                descriptors: reflector.descriptors()?,
                push_constants: reflector.push_constants()?,
                spec_constants: constants.specialized(),
            });
        }
    }
    if interfaces.is_empty() {
        return Err(match module.entry_points().next().and_then(|entry| entry.model) {
            Some(model) => format!("it is a {model:?} shader, and only compute and fragment shaders can be run"),
            None => "it has no compute or fragment entry point".into(),
        });
    }
    interfaces.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(interfaces)
}

struct Reflector<'module> {
    module: &'module Module,
    constants: &'module Constants<'module>,
    function: Id,
    /// The entry point's call tree.
    funcs: FxHashSet<Func>,
}

impl Reflector<'_> {
    fn is_used(&self, variable: Id) -> bool {
        let in_call_tree = |inst| self.module.func_of(inst).is_some_and(|func| self.funcs.contains(&func));
        self.module.users(variable).any(|inst| in_call_tree(inst) && !self.module.is_non_semantic(inst))
    }

    /// Each global variable, with its storage class and pointee.
    fn variables(&self) -> impl Iterator<Item = (Id, StorageClass, Id)> {
        let module = self.module;
        let variables = module.section(Section::Globals).filter(|inst| module.op(*inst) == Op::Variable);
        variables.map(|inst| module.result(inst)).filter_map(|id| module.pointer(id).map(|(class, ty)| (id, class, ty)))
    }

    fn mode(&self, mode: ExecutionMode) -> Option<&[u32]> {
        (self.module.section(Section::ExecutionModes))
            .find_map(|inst| self.module.operands(inst).strip_prefix(&[self.function.0, mode as u32]))
    }

    /// It serves only to check the device's limits, so a size that cannot be worked out counts as 1.
    fn workgroup_size(&self) -> [u32; 3] {
        let module = self.module;
        let built_in = module.section(Section::Annotations).find_map(|inst| match *module.operands(inst) {
            [id, decoration, value]
                if [decoration, value] == [Decoration::BuiltIn as u32, BuiltIn::WorkgroupSize as u32] =>
            {
                Some(Id(id))
            }
            _ => None,
        });
        [0, 1, 2].map(|axis| {
            let of_mode = |mode| self.mode(mode)?.get(axis as usize).copied();
            (built_in.and_then(|id| self.constants.value(id, &[axis])))
                .or_else(|| of_mode(ExecutionMode::LocalSize))
                .or_else(|| self.constants.value(Id(of_mode(ExecutionMode::LocalSizeId)?), &[]))
                .unwrap_or(1)
        })
    }

    fn fragment(&self, interface: &[u32]) -> Result<Stage, String> {
        let module = self.module;
        let (mut inputs, mut outputs) = (Vec::new(), Vec::new());
        for (id, class, ty) in self.variables().filter(|(id, ..)| interface.contains(&id.0)) {
            let number = |decoration| first(module.decoration(id, decoration));
            let list = match class {
                _ if number(Decoration::BuiltIn).is_some() || module.holds(ty).contains(Holds::BUILT_IN) => continue,
                StorageClass::Input => &mut inputs,
                // The second source of a blend goes nowhere without blending.
                StorageClass::Output if number(Decoration::Index).unwrap_or(0) == 0 => &mut outputs,
                _ => continue,
            };
            let shape = match shapes::shape(self.constants, ty)? {
                Shape::Array { element, .. } if module.has_decoration(id, Decoration::PerVertexKHR) => *element,
                shape => shape,
            };
            let slot =
                Slot { location: number(Decoration::Location), component: number(Decoration::Component).unwrap_or(0) };
            list.push(Varying { id: id.0, used: self.is_used(id), slot, shape });
        }
        Ok(Stage::Fragment { inputs, outputs, writes_depth: self.mode(ExecutionMode::DepthReplacing).is_some() })
    }

    fn push_constants(&self) -> Result<Option<Shape>, String> {
        let mut used =
            self.variables().filter(|(id, class, _)| *class == StorageClass::PushConstant && self.is_used(*id));
        used.next().map(|(_, _, ty)| shapes::shape(self.constants, ty)).transpose()
    }

    fn descriptors(&self) -> Result<Vec<Descriptor>, String> {
        let compared = self.compared();
        let mut descriptors = Vec::new();
        for (id, class, ty) in self.variables() {
            if matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::UniformConstant) {
                match self.descriptor(id, class, ty) {
                    Ok(descriptor) => descriptors.push(Descriptor { compares: compared.contains(&id), ..descriptor }),
                    Err(cause) if self.is_used(id) => return Err(cause),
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
                (
                    if storage { Kind::StorageBuffer } else { Kind::UniformBuffer },
                    Contents::Block(shapes::shape(self.constants, ty)?),
                )
            }
            Some((Op::TypeSampler, _)) => (Kind::Sampler, Contents::Sampler),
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
        let (set, binding) = (number(Decoration::DescriptorSet)?, number(Decoration::Binding)?);
        Ok(Descriptor {
            set,
            binding,
            used: self.is_used(id),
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
        let instructions = self.funcs.iter().flat_map(|func| module.notable(*func));
        let mut pending: Vec<Id> = instructions
            .filter(|inst| compares_depth(module.op(**inst)))
            .map(|inst| module.operand(*inst, 0))
            .collect();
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
