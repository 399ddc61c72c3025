//! Local variables, loads and stores.

use std::num::NonZeroU32;

use spirv::MemoryAccess;

use super::lowerer::{Lowerer, Operand, Place};
use super::types::{Laid, Lowered, ensure};
use crate::arithmetic::Cause;
use crate::ir::{Decoration, Id, Inst, Op, StorageClass};
use crate::reference::code::instr::{Instr, Pure, Reg, Regs};
use crate::reference::code::pointer::{LOCAL, PAST_THE_END, Pointer};
use crate::reference::limits;

pub(super) fn is_local(class: StorageClass) -> bool {
    matches!(class, StorageClass::Function | StorageClass::Private | StorageClass::Input | StorageClass::Output)
}

impl Lowerer<'_> {
    /// Says whether `op` is of this family.
    pub fn memory_access(&mut self, op: Op, operands: &[u32]) -> Lowered<bool> {
        let flags = |rest: &[u32]| rest.first().copied().unwrap_or(0);
        match (op, operands) {
            (Op::Variable, _) => {
                let is_function =
                    matches!(self.module.pointer(self.module.result(self.source)), Some((StorageClass::Function, _)));
                ensure(is_function, "a variable in a function has another storage class")?;
                let (place, start) = self.local_variable(self.source)?;
                *self.places.get_mut(place.root) = Some(place);
                self.pure(start);
            }
            (Op::Load, [pointer, rest @ ..]) => self.load(pointer.into(), flags(rest))?,
            (Op::Store, [pointer, value, rest @ ..]) => {
                let from = self.value(value.into())?.regs;
                let from = self.retarget(value.into(), from, pointer.into())?;
                self.store(pointer.into(), from, flags(rest))?;
            }
            (Op::CopyMemory, [target, source, rest @ ..]) => {
                let (_, laid, _) = self.pointee(source.into())?;
                let between = self.borrow(self.types.registers(laid.ty)?)?;
                self.load_into(between, source.into(), flags(rest))?;
                self.store(target.into(), between, flags(rest))?;
            }
            (Op::AccessChain | Op::InBoundsAccessChain, [base, indices @ ..]) => {
                self.access_chain(base.into(), None, indices)?;
            }
            (Op::PtrAccessChain, [base, element, indices @ ..]) => {
                self.access_chain(base.into(), Some(element.into()), indices)?;
            }
            (Op::ArrayLength, [pointer, member]) => {
                let (_, block, _) = self.pointee(pointer.into())?;
                let (array, offset) = self.types.member(block, *member)?;
                let (stride, pointer) = (self.types.array_stride(array.ty)?, self.value(pointer.into())?.regs.first);
                let to = self.scalar_result()?;
                self.emit(Instr::ArrayLength { to, pointer, offset, stride });
            }
            (Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff, [left, right]) => {
                self.compare_pointers(op, [left, right])?
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    /// A pointer without what marks it as past the end of its array.
    fn address(&mut self, pointer: Id) -> Lowered<Reg> {
        let a = self.sized(pointer, self.types.pointer_registers)?.regs.first;
        let (to, b) = (self.borrow(1)?.first, self.literal(!PAST_THE_END)?);
        self.pure(Pure::Integer { op: Op::BitwiseAnd, widths: [64; 2], to, a, b });
        Ok(to)
    }

    fn compare_pointers(&mut self, op: Op, [left, right]: [&u32; 2]) -> Lowered {
        let (a, b) = (self.address(left.into())?, self.address(right.into())?);
        let to = self.scalar_result()?;
        if op == Op::PtrDiff {
            let width = self.types.kind(self.module.result_type(self.source))?.width() as u8;
            let stride = self.pointer_stride(left.into())?.max(1);
            self.emit(Instr::PointerDifference { to, a, b, stride, width });
        } else {
            let op = if op == Op::PtrEqual { Op::IEqual } else { Op::INotEqual };
            self.pure(Pure::Integer { op, widths: [64, 1], to, a, b });
        }
        Ok(())
    }

    /// Gives a variable of the invocation its registers. The instruction starts its life.
    pub fn local_variable(&mut self, inst: Inst) -> Lowered<(Place, Pure)> {
        let (id, initialiser) = (self.module.result(inst), self.module.operand(inst, 1));
        let (_, ty) = self.module.pointer(id).ok_or("the variable is no pointer")?;
        let len = self.types.registers(ty)?;
        let (from, to) =
            (initialiser.is_some().then(|| self.sized(initialiser, len)).transpose()?, self.allocate(len)?);
        let start = match from {
            Some(from) => Pure::Copy { to: to.first, from: from.regs },
            None => Pure::Fill { to, cause: Cause::Uninitialised },
        };
        Ok((Place { fixed: Some(Pointer { view: LOCAL, offset: to.first }), ..self.place_of_root(id) }, start))
    }

    /// The place in `Program::layouts` of the scalars of a type.
    pub fn layout(&mut self, laid: Laid) -> Lowered<u32> {
        if let Some((index, _)) = self.layouts.get(&laid) {
            return Ok(*index);
        }
        self.laid_out_scalars += self.types.registers(laid.ty)? as usize;
        ensure(self.laid_out_scalars <= limits::LAID_OUT_SCALARS, "it moves too large a value")?;
        let scalars = self.types.scalars(laid)?.into_iter().map(|(offset, ty)| Ok((offset, self.types.kind(ty)?)));
        let scalars: Vec<_> = scalars.collect::<Lowered<_>>()?;
        let granule = scalars.iter().fold(4, |least, (_, kind)| kind.width().div_ceil(8).min(least));
        self.layouts.insert(laid, (self.program.layouts.len() as u32, granule));
        self.program.layouts.push(scalars);
        Ok(self.program.layouts.len() as u32 - 1)
    }

    /// The same, for an access to shared memory by way of `root`.
    pub fn shared_layout(&mut self, laid: Laid, root: Id) -> Lowered<u32> {
        let layout = self.layout(laid)?;
        if laid.explicit.is_some() {
            let granule = self.granules.entry(root).or_insert(4);
            *granule = self.layouts[&laid].1.min(*granule);
        }
        Ok(layout)
    }

    fn is_coherent(&self, class: StorageClass, place: Place, flags: u32) -> bool {
        match self.has_vulkan_model {
            true => flags & MemoryAccess::NON_PRIVATE_POINTER.bits() != 0,
            false => place.is_coherent || class == StorageClass::Workgroup,
        }
    }

    /// Loads the result of the instruction that is being lowered.
    pub fn load(&mut self, pointer: Id, flags: u32) -> Lowered {
        let (class, laid, place) = self.pointee(pointer)?;
        if class == StorageClass::UniformConstant {
            // An image or a sampler is the pointer to it.
            ensure(place.descriptors.is_none(), "it loads a whole array of descriptors")?;
            *self.places.get_mut(self.module.result(self.source)) = Some(Place { fixed: None, ..place });
            let first = self.value(pointer)?.regs.first;
            return self.result_from(Regs { first, len: 1 }, false);
        }
        if let Some(fixed) = place.fixed.filter(|_| is_local(class) && !place.is_relaxed) {
            let from = Regs { first: fixed.offset, len: self.types.registers(laid.ty)? };
            self.touch(place.root, false);
            self.access_by_name(place, from, false);
            return self.result_from(from, true);
        }
        let to = self.result()?.regs;
        self.load_into(to, pointer, flags)
    }

    pub fn load_into(&mut self, to: Regs, pointer: Id, flags: u32) -> Lowered {
        let (class, laid, place) = self.pointee(pointer)?;
        ensure(
            self.types.registers(laid.ty)? == to.len && place.descriptors.is_none(),
            "the value has the wrong size",
        )?;
        self.touch(place.root, false);
        match (is_local(class), place.fixed) {
            (true, Some(fixed)) => {
                self.access_by_name(place, Regs { first: fixed.offset, ..to }, false);
                self.copy(to.first, Regs { first: fixed.offset, ..to });
            }
            (true, None) => {
                let pointer = self.value(pointer)?.regs.first;
                self.emit(Instr::LoadLocal { to, pointer });
            }
            (false, _) => {
                let (pointer, layout) = (self.value(pointer)?.regs.first, self.shared_layout(laid, place.root)?);
                let root = self.places.get(place.root).and_then(|root| NonZeroU32::new(root.fixed?.view));
                self.emit(Instr::Load {
                    to: to.first,
                    pointer,
                    layout,
                    root,
                    is_coherent: self.is_coherent(class, place, flags),
                });
            }
        }
        if place.is_relaxed && self.module.is_data(laid.ty) {
            self.relax_into(to.first, Operand { regs: to, ty: laid.ty })?;
        }
        Ok(())
    }

    pub fn store(&mut self, pointer: Id, mut from: Regs, flags: u32) -> Lowered {
        let (class, laid, place) = self.pointee(pointer)?;
        ensure(
            self.types.registers(laid.ty)? == from.len && place.descriptors.is_none(),
            "the value has the wrong size",
        )?;
        if place.is_relaxed && self.module.is_data(laid.ty) {
            from = self.relaxed(Operand { regs: from, ty: laid.ty })?.regs;
        }
        if let Some(whole) = self.whole_variable(place.root).filter(|_| class == StorageClass::Output) {
            // The register after an output remembers where it was last written.
            self.pure(Pure::Fill { to: Regs { first: whole.first + whole.len, len: 1 }, cause: Cause::Path });
        }
        if place.root.is_some() || !is_local(class) {
            self.touch(place.root, true);
        }
        match (is_local(class), place.fixed) {
            (true, Some(fixed)) => {
                self.before_store(Some(Regs { first: fixed.offset, ..from }))?;
                self.access_by_name(place, Regs { first: fixed.offset, ..from }, true);
                self.copy(fixed.offset, from);
            }
            (true, None) => {
                let (pointer, whole) = (self.value(pointer)?.regs.first, self.whole_variable(place.root));
                self.before_store(whole)?;
                self.emit(Instr::StoreLocal { from, pointer });
            }
            (false, _) => {
                let (pointer, layout) = (self.value(pointer)?.regs.first, self.shared_layout(laid, place.root)?);
                let is_coherent = self.is_coherent(class, place, flags);
                self.emit(Instr::Store { from: from.first, pointer, layout, is_coherent });
            }
        }
        Ok(())
    }

    /// If `value`, in `from`, was just computed only to be stored in a variable, has it computed there instead.
    fn retarget(&mut self, value: Id, from: Regs, pointer: Id) -> Lowered<Regs> {
        let ((class, laid, place), frame) = (self.pointee(pointer)?, &self.frame);
        let is_fresh = self.module.prev(self.source) == self.module.def(value)
            && frame.last_uses.get(&value) == Some(&frame.position)
            && frame.borrowed.last() == Some(&from)
            && (frame.previous_start + from.len == self.program.code.len() as u32);
        let target = place.fixed.filter(|_| is_fresh && is_local(class) && !place.is_relaxed);
        let Some(target) = target.map(|fixed| Regs { first: fixed.offset, ..from }) else { return Ok(from) };
        let is_needed = |(id, regs): &(Id, Regs)| regs.overlaps(target) && frame.last_uses[id] >= frame.position;
        let lanes = &mut self.program.code[frame.previous_start as usize..];
        // No lane may read what an earlier one now writes.
        let is_apart = (0..).zip(lanes.iter_mut()).all(|(lane, instr)| {
            instr.binary().is_some_and(|(to, operands)| {
                *to == from.first + lane
                    && !operands
                        .iter()
                        .any(|reg| (target.first..target.first + lane).contains(reg) || from.iter().contains(reg))
            })
        });
        if !is_apart || frame.forwarded.iter().any(is_needed) || self.types.registers(laid.ty)? != from.len {
            return Ok(from);
        }
        lanes.iter_mut().filter_map(Instr::binary).zip(target.iter()).for_each(|((to, _), reg)| *to = reg);
        Ok(target)
    }

    fn access_by_name(&mut self, place: Place, regs: Regs, writes: bool) {
        if place.is_passed {
            let is_aliased = self.module.has_decoration(place.root, Decoration::Aliased);
            self.emit(Instr::Touch { regs, is_aliased, writes });
        }
    }

    fn whole_variable(&self, root: Id) -> Option<Regs> {
        let (first, (_, ty)) = (self.places.get(root).as_ref()?.fixed?.offset, self.module.pointer(root)?);
        Some(Regs { first, len: self.types.registers(ty).ok()? })
    }
}
