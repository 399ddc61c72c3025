//! Access chains. One whose base and indices are all constant leaves no instruction.

use smallvec::SmallVec;

use super::lowerer::{Lowerer, Place};
use super::memory::is_local;
use super::types::{Elements, Laid, Lowered, ensure};
use crate::ir::{Decoration, Id, Op, StorageClass, Type};
use crate::reference::code::instr::{Chain, Instr, Meeting, Reg, Regs, Step};
use crate::reference::code::pointer::{NEXT_VIEW, Pointer};

impl Lowerer<'_> {
    /// What is known of a pointer. A global variable is set up when it is first asked for.
    pub fn place(&mut self, id: Id) -> Lowered<Place> {
        if let Some(place) = *self.places.get(id) {
            return Ok(place);
        }
        let module = self.module;
        let place = match module.def(id).filter(|inst| module.op(*inst) == Op::Variable && module.is_global(*inst)) {
            Some(inst) => self.global(inst)?,
            None => Place { is_coherent: self.is_all_coherent, ..Place::default() },
        };
        *self.places.get_mut(id) = Some(place);
        Ok(place)
    }

    /// What the decorations of a variable or a parameter say.
    pub fn place_of_root(&self, root: Id) -> Place {
        let has = |decoration| self.module.has_decoration(root, decoration);
        let is_parameter = self.module.def_op(root) == Some(Op::FunctionParameter);
        let descriptors = self.module.pointer(root).and_then(|(class, ty)| match self.module.ty(ty) {
            Type::Array { element, .. } if class == StorageClass::UniformConstant || self.module.is_block(element) => {
                (!is_local(class)).then(|| self.types.length(ty))
            }
            _ => None,
        });
        Place {
            root,
            descriptors,
            is_coherent: has(Decoration::Coherent) || has(Decoration::Volatile) || is_parameter && self.is_all_coherent,
            is_relaxed: has(Decoration::RelaxedPrecision),
            ..Place::default()
        }
    }

    /// The storage class of a pointer, and what it points to.
    pub fn pointee(&mut self, pointer: Id) -> Lowered<(StorageClass, Laid, Place)> {
        use StorageClass::*;
        let (class, ty) = self.module.pointer(pointer).ok_or_else(|| format!("{pointer} is no pointer"))?;
        let is_explicit = match class {
            Uniform | StorageBuffer | PushConstant | Image => true,
            Workgroup => self.has_workgroup_blocks,
            Function | Private | Input | Output | UniformConstant => false,
            _ => return Err(format!("the storage class {class:?} is not implemented")),
        };
        let place = self.place(pointer)?;
        Ok((class, Laid { ty, explicit: is_explicit.then_some(place.matrix) }, place))
    }

    /// `element` is the first index of an OpPtrAccessChain.
    pub fn access_chain(&mut self, base: Id, element: Option<Id>, indices: &[u32]) -> Lowered {
        let (module, result) = (self.module, self.module.result(self.source));
        let (class, mut laid, mut place) = self.pointee(base)?;
        let is_wide = self.types.pointer_registers == 2;
        let has_bounds = is_wide && matches!(class, StorageClass::Workgroup | StorageClass::StorageBuffer);
        let (mut offset, mut steps, mut ends_in_step) = (0_u64, SmallVec::new(), false);
        for (position, index) in indices.iter().map(Id::from).enumerate() {
            let constant = self.constant_bits(index).map(|bits| u32::try_from(bits).unwrap_or(u32::MAX));
            ends_in_step = false;
            if let Type::Struct { .. } = module.ty(laid.ty) {
                let member = constant.ok_or("a member's index is not constant")?;
                let declared = self.types.declared_member(laid.ty, member)?;
                place.is_coherent |= declared.is_coherent;
                place.is_relaxed |= declared.is_relaxed;
                let within;
                (laid, within) = self.types.member(laid, member)?;
                offset += u64::from(within);
                continue;
            }
            let (part, count, stride) = match (place.descriptors.take(), module.ty(laid.ty)) {
                (Some(count), Type::Array { element, .. } | Type::RuntimeArray { element }) => {
                    self.require_uniform(index)?;
                    (Laid { ty: element, ..laid }, Some(count), NEXT_VIEW)
                }
                _ if class == StorageClass::UniformConstant => {
                    return Err("its array of descriptors is not known".into());
                }
                _ => self.types.elements(laid).map(|it: Elements| (it.element, it.count, it.stride.into()))?,
            };
            laid = part;
            let start = place.fixed.filter(|_| steps.is_empty() && element.is_none());
            let start = start.map(|base| Pointer::from_bits(base.bits().saturating_add(offset)));
            let count = count.or_else(|| self.runtime_length(start?, stride));
            let operand = self.sized(index, 1)?;
            let width = self.integer_width(operand)?;
            let fits = |index: &u32| count.is_some_and(|count| *index < count) && u64::from(*index) >> (width - 1) == 0;
            match constant.filter(fits).filter(|_| !(has_bounds && position + 1 == indices.len())) {
                Some(index) => offset = offset.saturating_add(stride * u64::from(index)),
                None => {
                    steps.push(Step { index: operand.regs.first, width, count, stride, start: offset });
                    ends_in_step = true;
                }
            }
        }
        ensure(module.pointer(result) == Some((class, laid.ty)), "the result has the wrong type")?;
        place.matrix = laid.explicit.unwrap_or_default();
        let folded = place.fixed.filter(|_| steps.is_empty() && element.is_none());
        place.fixed = folded.map(|base| Pointer::from_bits(base.bits().saturating_add(offset)));
        *self.places.get_mut(result) = Some(place);
        if place.fixed.is_none() {
            let base = match element {
                Some(element) => self.stride(base, element)?,
                None => self.value(base)?.regs.first,
            };
            let to = self.result()?.regs;
            if indices.is_empty() {
                self.copy(to.first, Regs { first: base, ..to });
            } else {
                let keeps_bounds = is_wide.then_some(ends_in_step);
                self.emit(Instr::Chain(Box::new(Chain { to: to.first, base, offset, steps, keeps_bounds })));
            }
        }
        Ok(())
    }

    /// The distance between the elements of the array that `pointer` points into.
    pub fn pointer_stride(&mut self, pointer: Id) -> Lowered<u32> {
        match self.pointee(pointer)?.1 {
            Laid { ty, explicit: None } => self.types.registers(ty),
            Laid { ty, .. } => (self.types.array_stride(self.module.type_of(pointer).unwrap_or(Id::NONE)))
                .or_else(|missing| self.stride_of_arrays(ty).ok_or(missing)),
        }
    }

    /// The stride that all arrays of `element` have, for a pointer whose own type states none.
    fn stride_of_arrays(&self, element: Id) -> Option<u32> {
        let module = self.module;
        let arrays = module.users(element).filter(|it| matches!(module.op(*it), Op::TypeArray | Op::TypeRuntimeArray));
        let mut strides = arrays.filter_map(|array| self.types.array_stride(module.result(array)).ok());
        strides.next().filter(|first| strides.all(|stride| stride == *first))
    }

    /// How many elements fit a buffer from `start` on.
    fn runtime_length(&self, start: Pointer, stride: u64) -> Option<u32> {
        let region = self.program.regions.get(self.program.views.get(start.view as usize)?.region)?;
        Some((u64::from(region.size.saturating_sub(start.offset)) / stride) as u32)
    }

    fn stride(&mut self, base: Id, element: Id) -> Lowered<Reg> {
        let (stride, index) = (self.pointer_stride(base)?, self.sized(element, 1)?);
        let (from, to, width) = (self.sized(base, 2)?.regs.first, self.borrow(2)?.first, self.integer_width(index)?);
        self.emit(Instr::Stride { to, from, index: index.regs.first, width, stride });
        Ok(to)
    }

    /// The index of a descriptor must be the same in all invocations, unless what is accessed says that it is not.
    fn require_uniform(&mut self, index: Id) -> Lowered {
        let module = self.module;
        let (mut pending, mut budget) = (vec![module.result(self.source)], 64);
        while let Some(id) = pending.pop().filter(|_| budget > 0) {
            if module.is_constant(index) || module.has_decoration(id, Decoration::NonUniform) {
                return Ok(());
            }
            let passes_on =
                |op| matches!(op, Op::AccessChain | Op::Load | Op::CopyObject | Op::SampledImage | Op::Image);
            pending.extend(module.users(id).filter(|user| passes_on(module.op(*user))).map(|user| module.result(user)));
            budget -= 1;
        }
        let index = self.scalar(index)?;
        self.meet(Meeting::Uniform(index));
        Ok(())
    }
}
