//! Where a pointer leads: its root variable, whether it is in bounds, and who else may touch the memory.

use smallvec::SmallVec;
use spirv::BuiltIn;

use super::decorations::all_nested;
use crate::ir::{Capability, Decoration, ExecutionModel, Holds, Id, Module, Op, StorageClass, Type, opcodes};

/// How many copies and access chains are followed, and how many nested types are searched.
const REACH: usize = 64;

/// One index of an access chain.
#[derive(Clone, Copy, Debug)]
struct Index {
    /// The type that is indexed.
    into: Id,
    id: Id,
}

/// A pointer, taken apart into where it starts and the indices that lead from there.
///
/// Where the start is not a variable, every answer is the cautious one.
pub(crate) struct Pointer<'a> {
    module: &'a Module,
    /// The first id that is neither an access chain nor a copy.
    pub root: Id,
    pub class: StorageClass,
    pub pointee: Id,
    /// Outermost first.
    path: SmallVec<[Index; 6]>,
}

/// The OpVariable that `pointer` is, or points into through access chains and copies.
pub(crate) fn root_variable(module: &Module, pointer: Id) -> Option<Id> {
    let root = links(module, pointer).last()?;
    (module.def_op(root) == Some(Op::Variable)).then_some(root)
}

/// `pointer`, then the base of each access chain or copy that it comes from.
fn links(module: &Module, pointer: Id) -> impl Iterator<Item = Id> {
    let base = move |&id: &Id| {
        let inst = module.def(id)?;
        (opcodes::is_access_chain(module.op(inst)) || module.op(inst) == Op::CopyObject)
            .then(|| module.operand(inst, 0))
    };
    std::iter::successors(Some(pointer), base).take(REACH)
}

/// The type that the index `id` selects from `ty`. Only a struct needs the index's value.
pub(crate) fn indexed_type(module: &Module, ty: Id, id: Id) -> Option<Id> {
    match module.ty(ty) {
        Type::Struct { .. } => module.element_type(ty, module.constant_int(id)?.try_into().ok()?),
        Type::Vector { component: element, .. }
        | Type::Matrix { column: element, .. }
        | Type::Array { element, .. }
        | Type::RuntimeArray { element } => Some(element),
        _ => None,
    }
}

/// The most that the integer `id` can be, if it is never negative: it is a constant, or is clamped to one.
fn upper_bound(module: &Module, id: Id, is_stable: &impl Fn(Id) -> bool) -> Option<u64> {
    let constant = |id: Id| {
        let Type::Int { width, .. } = module.value_type(id) else { return None };
        // An index counts as signed, whatever its type.
        module.constant_int(id).filter(|bits| bits >> (width.clamp(1, 64) - 1) == 0 && is_stable(id))
    };
    let Some(select) = module.def(id).filter(|&inst| module.op(inst) == Op::Select) else { return constant(id) };
    let &[condition, value, limit] = module.operands(select) else { return None };
    let test = module.def(Id(condition))?;
    let clamps = module.op(test) == Op::ULessThanEqual && module.operands(test) == [value, limit];
    constant(Id(limit)).filter(|_| clamps && [id, Id(condition), Id(value)].into_iter().all(is_stable))
}

impl<'a> Pointer<'a> {
    /// `None` if `id` is not a typed pointer.
    pub(crate) fn of(module: &'a Module, id: Id) -> Option<Pointer<'a>> {
        let (class, pointee) = module.pointer(id)?;
        let links: SmallVec<[Id; 4]> = links(module, id).collect();
        let (&root, derived) = links.split_last()?;
        let unknown = || Pointer { module, root: id, class, pointee, path: SmallVec::new() };
        let Some((_, mut ty)) = module.pointer(root) else { return Some(unknown()) };
        let mut path = SmallVec::new();
        for inst in derived.iter().rev().filter_map(|&link| module.def(link)) {
            for index in module.operands(inst)[1..].iter().map(Id::from) {
                path.push(Index { into: ty, id: index });
                let Some(next) = indexed_type(module, ty, index) else { return Some(unknown()) };
                ty = next;
            }
        }
        Some(Pointer { module, root, class, pointee, path })
    }

    /// The root, if it is an OpVariable.
    pub(crate) fn variable(&self) -> Option<Id> {
        (self.module.def_op(self.root) == Some(Op::Variable)).then_some(self.root)
    }

    /// Whether the root is a variable of a function.
    pub(crate) fn is_local(&self) -> bool {
        self.class == StorageClass::Function && self.variable().is_some()
    }

    /// Whether the pointee is an array of descriptors.
    pub(crate) fn is_descriptor_array(&self) -> bool {
        self.path.is_empty() && self.class != StorageClass::Input && self.may_be_unbacked()
    }

    fn root_pointee(&self) -> Id {
        self.path.first().map_or(self.pointee, |index| index.into)
    }

    fn has_stage(&self, models: &[ExecutionModel]) -> bool {
        self.module.entry_points().any(|entry| entry.model.is_none_or(|model| models.contains(&model)))
    }

    /// Whether the pointer points inside its variable on every path. `is_stable` says whether an id is defined and
    /// will keep its value, since the proof rests on the indices.
    pub(crate) fn is_in_bounds(&self, is_stable: impl Fn(Id) -> bool) -> bool {
        let module = self.module;
        let whole = match module.def_op(self.root) {
            Some(Op::Variable) => true,
            // With logical addressing, such an argument has to be a whole variable.
            Some(Op::FunctionParameter) => self.is_scratch() && !module.has_capability(Capability::Addresses),
            _ => false,
        };
        whole
            && self.path.iter().all(|index| match module.ty(index.into) {
                Type::Struct { .. } => true,
                _ => upper_bound(module, index.id, &is_stable)
                    .zip(module.element_count(index.into))
                    .is_some_and(|(most, count)| most < count.into()),
            })
    }

    /// Whether the pipeline may supply fewer elements than the variable's array type has: it is an array of
    /// descriptors, or of the vertices of a patch.
    pub(crate) fn may_be_unbacked(&self) -> bool {
        use {ExecutionModel::*, StorageClass::*};
        matches!(self.module.ty(self.root_pointee()), Type::Array { .. } | Type::RuntimeArray { .. })
            && match self.class {
                Uniform | UniformConstant | StorageBuffer => true,
                Input => self.has_stage(&[TessellationControl, TessellationEvaluation]),
                _ => false,
            }
    }

    /// Whether the memory is Function or Private.
    pub(crate) fn is_scratch(&self) -> bool {
        matches!(self.class, StorageClass::Function | StorageClass::Private)
    }

    /// Whether the root is known to be a uniform buffer, as opposed to a storage buffer of the Uniform class.
    fn is_uniform_buffer(&self) -> bool {
        let block = match self.module.ty(self.root_pointee()) {
            Type::Array { element, .. } | Type::RuntimeArray { element } => element,
            _ => self.root_pointee(),
        };
        self.class == StorageClass::Uniform && self.module.has_decoration(block, Decoration::Block)
    }

    /// Whether the memory is known never to be written by this shader.
    pub(crate) fn is_read_only(&self) -> bool {
        use StorageClass::*;
        match self.class {
            UniformConstant | Input | PushConstant | ShaderRecordBufferKHR => true,
            TaskPayloadWorkgroupEXT => !self.has_stage(&[ExecutionModel::TaskEXT]),
            _ => self.is_uniform_buffer() || self.mark_around(Decoration::NonWritable).is_some(),
        }
    }

    /// Whether all of the pointee is known to be writable, in every stage of the module.
    pub(crate) fn is_writable(&self) -> bool {
        use {ExecutionModel::*, StorageClass::*};
        let by_class = match self.class {
            Function | Private => true,
            Output
            | Workgroup
            | Uniform
            | StorageBuffer
            | RayPayloadKHR
            | IncomingRayPayloadKHR
            | CallableDataKHR
            | IncomingCallableDataKHR => self.variable().is_some(),
            HitAttributeKHR => !self.has_stage(&[AnyHitKHR, ClosestHitKHR]),
            TaskPayloadWorkgroupEXT => !self.has_stage(&[MeshEXT]),
            _ => false,
        };
        by_class && !self.is_read_only() && !self.is_marked_within(Decoration::NonWritable)
    }

    /// Whether a plain load of the pointee is allowed, in every stage of the module.
    pub(crate) fn is_readable(&self) -> bool {
        use {ExecutionModel::*, StorageClass::*};
        let by_class = match self.class {
            Function
            | Private
            | Workgroup
            | PushConstant
            | ShaderRecordBufferKHR
            | RayPayloadKHR
            | IncomingRayPayloadKHR
            | CallableDataKHR
            | IncomingCallableDataKHR
            | HitAttributeKHR
            | TaskPayloadWorkgroupEXT => true,
            Input | Uniform | UniformConstant | StorageBuffer => self.variable().is_some(),
            Output => self.variable().is_some() && !self.has_stage(&[MeshEXT, MeshNV]),
            _ => false,
        };
        by_class && !self.is_marked(Decoration::NonReadable) && !self.is_changing_built_in()
    }

    /// Whether another invocation may write the memory while this one runs.
    pub(crate) fn is_shared(&self) -> bool {
        use {ExecutionModel::*, StorageClass::*};
        match self.class {
            Function
            | Private
            | RayPayloadKHR
            | IncomingRayPayloadKHR
            | CallableDataKHR
            | IncomingCallableDataKHR
            | HitAttributeKHR => false,
            Output => self.has_stage(&[TessellationControl, MeshEXT, MeshNV, TaskNV]),
            _ => !self.is_read_only() || self.is_marked(Decoration::Coherent) || self.is_marked(Decoration::Aliased),
        }
    }

    /// Whether each access counts, or the value may change with no store.
    pub(crate) fn is_volatile(&self) -> bool {
        self.is_marked(Decoration::Volatile) || self.is_changing_built_in()
    }

    /// The built-in that the pointer leads to or into.
    pub(crate) fn built_in(&self) -> Option<u32> {
        self.mark_around(Decoration::BuiltIn)?.first().copied()
    }

    /// Whether merely mentioning the pointee can change the pipeline or call for a feature: it is a built-in output or
    /// a member of a block of built-ins, other than the position.
    pub(crate) fn is_special_built_in(&self) -> bool {
        let in_block = self.module.holds(self.root_pointee()).contains(Holds::BUILT_IN);
        match self.built_in() {
            Some(number) => number != BuiltIn::Position as u32 && (in_block || self.class == StorageClass::Output),
            None => in_block,
        }
    }

    /// Whether the pointer may lead to a member of an input that turns on per-sample shading when it is read.
    pub(crate) fn may_be_per_sample(&self) -> bool {
        let is_plain = |ty: Id| !self.module.decorations(ty).any(|found| found.is(Decoration::Sample));
        self.class == StorageClass::Input && !all_nested(self.module, self.root_pointee(), is_plain)
    }

    fn is_changing_built_in(&self) -> bool {
        use {BuiltIn::*, ExecutionModel::*};
        let module = self.module;
        let rays = || self.has_stage(&[RayGenerationKHR, ClosestHitKHR, MissKHR, IntersectionKHR, CallableKHR]);
        match self.built_in().and_then(BuiltIn::from_u32) {
            Some(HelperInvocation) => module.has_capability(Capability::DemoteToHelperInvocation),
            Some(RayTmaxKHR) => self.has_stage(&[IntersectionKHR]),
            Some(SubgroupSize | SubgroupLocalInvocationId | SMIDNV | WarpIDNV) => rays(),
            Some(SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask) => rays(),
            _ => false,
        }
    }

    /// Whether `decoration` covers any part of the pointee.
    pub(crate) fn is_marked(&self, decoration: Decoration) -> bool {
        self.mark_around(decoration).is_some() || self.is_marked_within(decoration)
    }

    /// The values of a decoration of the root, or of a member on the way to the pointee.
    fn mark_around(&self, decoration: Decoration) -> Option<&'a [u32]> {
        let module = self.module;
        module.decoration(self.root, decoration).or_else(|| {
            self.path.iter().filter(|index| module.def_op(index.into) == Some(Op::TypeStruct)).find_map(|index| {
                module.member_decoration(index.into, module.constant_int(index.id)?.try_into().ok()?, decoration)
            })
        })
    }

    /// Whether a member nested in the pointee may have `decoration`. Only interface types carry such marks.
    fn is_marked_within(&self, decoration: Decoration) -> bool {
        let module = self.module;
        let is_interface = |&ty: &Id| module.holds(ty).intersects(Holds::BLOCK | Holds::LAYOUT);
        let mut pending: SmallVec<[Id; 8]> = Some(self.pointee).into_iter().filter(is_interface).collect();
        for _ in 0..REACH {
            let Some(ty) = pending.pop() else { return false };
            if module.decorations(ty).any(|found| found.is(decoration)) {
                return true;
            }
            match module.ty(ty) {
                Type::Struct { members } => pending.extend(members.iter().map(Id::from).filter(is_interface)),
                Type::Array { element, .. } | Type::RuntimeArray { element } => pending.push(element),
                _ => {}
            }
        }
        true
    }
}
