//! Types: what an id declares, what a type holds, and finding one by its operands.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use super::type_data::{Holds, Summary, Type};
use super::{Capability, Decoration, Id, Inst, Module, Op, StorageClass};

fn declaration_key(op: Op, ty: Id, operands: &[u32]) -> u64 {
    let mut hasher = FxHasher::default();
    hasher.write_u64((op as u64) << 32 | u64::from(ty.0));
    operands.iter().for_each(|&word| hasher.write_u32(word));
    hasher.finish()
}

impl Module {
    pub(super) fn summary(&self, id: Id) -> &Summary {
        self.summaries.get(self.ids.get(id).summary as usize).unwrap_or(&Summary::ABSENT)
    }

    /// What the type `id` is.
    #[inline(always)]
    pub(crate) fn ty(&self, id: Id) -> Type<'_> {
        match self.summary(id).ty {
            Type::Struct { .. } => Type::Struct { members: self.type_operands(id, 0) },
            Type::Function { returns, .. } => Type::Function { returns, parameters: self.type_operands(id, 1) },
            other => other,
        }
    }

    /// It cannot panic, so that the compiler drops it where a caller of [`Module::ty`] has no use for the list.
    fn type_operands(&self, id: Id, skipped: usize) -> &[u32] {
        let data = self.def(id).and_then(|inst| self.insts.get(inst.index()));
        let range = data.map(|data| data.start as usize + 1 + skipped..data.start as usize + 1 + usize::from(data.len));
        range.and_then(|range| self.words.get(range)).unwrap_or_default()
    }

    fn read_type(&self, inst: Inst) -> Type<'static> {
        match (self.op(inst), self.operands(inst)) {
            (Op::TypeVoid, _) => Type::Void,
            (Op::TypeBool, _) => Type::Bool,
            (Op::TypeInt, &[width, signed]) => Type::Int { width, signed: signed != 0 },
            (Op::TypeFloat, &[width]) => Type::Float { width },
            (Op::TypeVector, &[component, count]) => Type::Vector { component: Id(component), count },
            (Op::TypeMatrix, &[column, count]) => Type::Matrix { column: Id(column), count },
            (Op::TypeArray, &[element, length]) => {
                let length = self.constant_bits(Id(length)).and_then(|bits| bits.try_into().ok());
                Type::Array { element: Id(element), length }
            }
            (Op::TypeRuntimeArray, &[element]) => Type::RuntimeArray { element: Id(element) },
            (Op::TypeStruct, _) => Type::Struct { members: &[] },
            (Op::TypePointer, &[class, pointee]) => StorageClass::from_u32(class)
                .map_or(Type::Other(Op::TypePointer), |class| Type::Pointer { class, pointee: Id(pointee) }),
            (Op::TypeFunction, [returns, ..]) => Type::Function { returns: returns.into(), parameters: &[] },
            (op, _) => Type::Other(op),
        }
    }

    /// What the type of the value `id` is.
    #[inline(always)]
    pub(crate) fn value_type(&self, id: Id) -> Type<'_> {
        self.ty(self.type_of(id).unwrap_or(Id::NONE))
    }

    pub(crate) fn is_type(&self, id: Id) -> bool {
        self.ids.get(id).summary != 0
    }

    /// False only if no type is an image, a sampler or both.
    pub(crate) fn may_have_images(&self) -> bool {
        self.has_had_images
    }

    /// The storage class and pointee type of the pointer *value* `id`.
    pub(crate) fn pointer(&self, id: Id) -> Option<(StorageClass, Id)> {
        let Type::Pointer { class, pointee } = self.summary(self.type_of(id)?).ty else { return None };
        Some((class, pointee))
    }

    /// A vector type's component type and count; for any other type, itself and 1.
    pub(crate) fn lanes(&self, ty: Id) -> (Id, u32) {
        match self.summary(ty).ty {
            Type::Vector { component, count } => (component, count),
            _ => (ty, 1),
        }
    }

    /// Whether `ty` is a vector, matrix, sized array or struct.
    pub(crate) fn is_composite(&self, ty: Id) -> bool {
        matches!(self.def_op(ty), Some(Op::TypeVector | Op::TypeMatrix | Op::TypeArray | Op::TypeStruct))
    }

    /// How many elements the composite type `ty` has, if that is known.
    pub(crate) fn element_count(&self, ty: Id) -> Option<u32> {
        Some(self.summary(ty).elements).filter(|&count| count > 0 || self.def_op(ty) == Some(Op::TypeStruct))
    }

    /// The type of element number `index` of `ty`, if that is known to exist.
    pub(crate) fn element_type(&self, ty: Id, index: u32) -> Option<Id> {
        let summary = self.summary(ty);
        match summary.ty {
            _ if index >= summary.elements => None,
            Type::Vector { component: element, .. }
            | Type::Matrix { column: element, .. }
            | Type::Array { element, .. } => Some(element),
            Type::Struct { .. } => self.type_operands(ty, 0).get(index as usize).map(Id::from),
            _ => None,
        }
    }

    /// The type that a path of literal indices leads to.
    pub(crate) fn walk_type(&self, ty: Id, indices: &[u32]) -> Option<Id> {
        indices.iter().try_fold(ty, |ty, &index| self.element_type(ty, index))
    }

    pub(crate) fn holds(&self, ty: Id) -> Holds {
        self.summary(ty).holds
    }

    /// Whether `ty` is made of booleans and numbers alone, with no Block struct: a constant could have it.
    /// It may still have a layout, built-in members, storage-only numbers or an unknown length.
    pub(crate) fn is_data(&self, ty: Id) -> bool {
        !self.holds(ty).intersects(Holds::OPAQUE | Holds::POINTER | Holds::RUNTIME_ARRAY | Holds::BLOCK)
    }

    /// Whether a value of `ty` may be a constant, pass through a phi and live in a new variable, under any rules.
    pub(crate) fn is_plain_data(&self, ty: Id) -> bool {
        self.holds(ty).is_empty()
    }

    /// The number of scalars in a value of `ty`, saturating; an array of unknown length counts one element.
    pub(crate) fn scalar_count(&self, ty: Id) -> u32 {
        self.summary(ty).scalars
    }

    /// 1 for a type with no elements, and one more than its deepest element for a composite.
    pub(crate) fn type_depth(&self, ty: Id) -> u32 {
        self.summary(ty).depth.into()
    }

    /// Whether the types are the same, or integers or integer vectors that differ in signedness alone.
    pub(crate) fn same_but_for_sign(&self, a: Id, b: Id) -> bool {
        let width = |ty| match self.ty(self.lanes(ty).0) {
            Type::Int { width, .. } => Some(width),
            _ => None,
        };
        a == b || width(a).is_some() && width(a) == width(b) && self.have_same_lanes(a, b)
    }

    /// Whether neither type is a vector, or both are and of one length. A vector may have a single lane.
    pub(crate) fn have_same_lanes(&self, a: Id, b: Id) -> bool {
        let ((first, count), (second, other)) = (self.lanes(a), self.lanes(b));
        count == other && (first == a) == (second == b)
    }

    /// The types, constants or global OpUndef with exactly these words, in module order. A type has no result type:
    /// pass [`Id::NONE`].
    pub(crate) fn declared<'a>(
        &'a self,
        op: Op,
        ty: Id,
        operands: &'a [u32],
    ) -> impl DoubleEndedIterator<Item = Id> + 'a {
        let group = self.declarations.get(&declaration_key(op, ty, operands)).map_or(&[][..], |group| group);
        group
            .iter()
            .filter(move |&&inst| {
                self.op(inst) == op && self.result_type(inst) == ty && self.operands(inst).iter().eq(operands)
            })
            .map(|&inst| self.result(inst))
    }

    /// The first type with this opcode and these operands, whatever its decorations.
    pub(crate) fn find_type(&self, op: Op, operands: &[u32]) -> Option<Id> {
        self.declared(op, Id::NONE, operands).next()
    }

    pub(crate) fn find_undecorated_type(&self, op: Op, operands: &[u32]) -> Option<Id> {
        self.declared(op, Id::NONE, operands).find(|&ty| !self.is_decorated(ty))
    }

    pub(crate) fn find_bool_type(&self) -> Option<Id> {
        self.find_type(Op::TypeBool, &[])
    }

    pub(crate) fn find_int_type(&self, width: u32, signed: bool) -> Option<Id> {
        self.find_type(Op::TypeInt, &[width, signed.into()])
    }

    pub(crate) fn find_vector_type(&self, component: Id, count: u32) -> Option<Id> {
        self.find_type(Op::TypeVector, &[component.0, count])
    }

    pub(crate) fn find_pointer_type(&self, class: StorageClass, pointee: Id) -> Option<Id> {
        self.find_type(Op::TypePointer, &[class as u32, pointee.0])
    }

    fn key_of(&self, inst: Inst) -> Option<u64> {
        let op = self.op(inst);
        (op.is_type() || op.is_constant() || op == Op::Undef)
            .then(|| declaration_key(op, self.result_type(inst), self.operands(inst)))
    }

    #[inline(never)]
    pub(super) fn index_declaration(&mut self, inst: Inst) {
        if let Some(key) = self.key_of(inst) {
            let (layout, group) = (&self.insts, self.declarations.entry(key).or_default());
            group.insert(group.partition_point(|other| layout.key(other.0) < layout.key(inst.0)), inst);
        }
        let id = self.result(inst);
        if id.is_some() && (self.op(inst).is_type() || self.op(inst) == Op::Nop && !self.result_type(inst).is_some()) {
            self.has_had_images |= matches!(self.op(inst), Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage);
            self.summaries.push(self.summarize(inst));
            self.ids.get_mut(id).summary = self.summaries.len() as u32 - 1;
        }
    }

    #[inline(never)]
    pub(super) fn unindex_declaration(&mut self, inst: Inst) {
        if let Some(group) = self.key_of(inst).and_then(|key| self.declarations.get_mut(&key)) {
            group.retain(|other| *other != inst);
        }
        self.ids.get_mut(self.result(inst)).summary = 0;
    }

    fn summarize(&self, inst: Inst) -> Summary {
        let ty = self.read_type(inst);
        let leaf = |holds| Summary { ty, holds, depth: 1, scalars: 1, elements: 0 };
        let narrow = |capability| if self.has_capability(capability) { Holds::empty() } else { Holds::STORAGE_ONLY };
        let repeat = |element: Id, count: u32, holds: Holds| {
            // Only a pointer may be named before it is declared.
            let inner = if self.is_type(element) { *self.summary(element) } else { leaf(Holds::POINTER) };
            Summary {
                ty,
                holds: inner.holds | holds,
                depth: inner.depth.saturating_add(1),
                scalars: inner.scalars.saturating_mul(count),
                elements: if holds.is_empty() { count } else { 0 },
            }
        };
        let mut summary = match ty {
            Type::Int { width: 8, .. } => leaf(narrow(Capability::Int8)),
            Type::Int { width: 16, .. } => leaf(narrow(Capability::Int16)),
            Type::Float { width: 16 } => leaf(narrow(Capability::Float16)),
            Type::Bool | Type::Int { width: 32 | 64, .. } | Type::Float { width: 32 | 64 } => leaf(Holds::empty()),
            Type::Vector { component: element, count } | Type::Matrix { column: element, count } => {
                repeat(element, count, Holds::empty())
            }
            Type::Array { element, length: Some(length) } => repeat(element, length, Holds::empty()),
            Type::Array { element, length: None } => repeat(element, 1, Holds::UNKNOWN_LENGTH),
            Type::RuntimeArray { element } => repeat(element, 1, Holds::RUNTIME_ARRAY),
            Type::Struct { .. } => self
                .operands(inst)
                .iter()
                .map(|member| repeat(member.into(), 1, Holds::empty()))
                .fold(Summary { scalars: 0, ..leaf(Holds::empty()) }, |all, member| Summary {
                    ty,
                    holds: all.holds | member.holds,
                    depth: all.depth.max(member.depth),
                    scalars: all.scalars.saturating_add(member.scalars),
                    elements: all.elements + 1,
                }),
            Type::Pointer { .. } => leaf(Holds::POINTER),
            _ => leaf(Holds::OPAQUE),
        };
        for found in self.decorations(self.result(inst)) {
            use Decoration::*;
            summary.holds |= match Decoration::from_u32(found.number) {
                Some(Block | BufferBlock) => Holds::BLOCK,
                Some(Offset | ArrayStride | MatrixStride | RowMajor | ColMajor | OffsetIdEXT | ArrayStrideIdEXT) => {
                    Holds::LAYOUT
                }
                Some(BuiltIn) => Holds::BUILT_IN,
                _ => Holds::empty(),
            };
        }
        summary
    }
}
