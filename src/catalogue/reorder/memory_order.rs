//! What an instruction does to memory, and whether two neighbours may trade places.

use spirv::{GlslStd450Op as Glsl, MemoryAccess};

use crate::analysis::pointers::{Pointer, root_variable};
use crate::analysis::risky::pure_glsl_op;
use crate::analysis::undefined::is_pointee_defined;
use crate::catalogue::prelude::*;
use crate::ir::grammar::ExtSet;

#[derive(Clone, Copy)]
pub(super) enum Conduct {
    /// Its result depends on its operands alone.
    Computes,
    Accesses(Access),
    Synchronises,
    Unknown,
}

/// The pointer or image that an instruction reads, and the one that it writes.
#[derive(Clone, Copy)]
pub(super) struct Access {
    inst: Inst,
    read: Option<Id>,
    write: Option<Id>,
}

pub(super) fn conduct(module: &Module, inst: Inst) -> Conduct {
    use Op::*;
    let op = module.op(inst);
    let within = |first: Op, last: Op| (first..=last).contains(&op);
    let (read, write) = match op {
        _ if module.is_opaque(inst) => return Conduct::Unknown,
        Phi | ArrayLength | PtrEqual | PtrNotEqual => return Conduct::Unknown,
        _ if op == Nop || opcodes::is_pure(op) || pure_glsl_op(module, inst).is_some() => return Conduct::Computes,
        MemoryBarrier | ControlBarrier | MemoryNamedBarrier => return Conduct::Synchronises,
        Load | AtomicLoad | ImageSparseRead => (Some(0), None),
        _ if within(ImageSampleImplicitLod, ImageRead) => (Some(0), None),
        _ if within(ImageSparseSampleImplicitLod, ImageSparseDrefGather) => (Some(0), None),
        Store | ImageWrite | AtomicStore | AtomicFlagClear => (None, Some(0)),
        CopyMemory => (Some(1), Some(0)),
        _ if op == AtomicFlagTestAndSet || within(AtomicExchange, AtomicXor) => (Some(0), Some(0)),
        _ => match module.ext_inst(inst).filter(|&(set, _)| set == ExtSet::Glsl).and_then(|(_, op)| Glsl::from_u32(op))
        {
            Some(Glsl::Modf | Glsl::Frexp) => (None, Some(3)),
            // What is left of the set interpolates an input.
            Some(_) => (Some(2), None),
            None => return Conduct::Unknown,
        },
    };
    let [read, write] = [read, write].map(|index: Option<usize>| index.map(|index| module.operand(inst, index)));
    Conduct::Accesses(Access { inst, read, write })
}

/// Whether one of two targets holds nothing that matters. A target that is absent does not.
fn is_harmless(cx: &Context, pair: [Option<Id>; 2]) -> bool {
    pair.into_iter().any(|target| target.is_none_or(|target| cx.facts().is_pointee_irrelevant(target)))
}

/// Whether a step may swap the two accesses. [`swap_hazard`] is stricter.
pub(super) fn may_swap(cx: &Context, a: Access, b: Access) -> bool {
    let spares_reads = is_harmless(cx, [a.read, b.write]) && is_harmless(cx, [a.write, b.read]);
    if a.write.is_some() && b.write.is_some() {
        is_harmless(cx, [a.write, b.write]) || spares_reads && a.read.or(b.read).is_some()
    } else {
        spares_reads
    }
}

/// Why it may matter that `b` runs before `a`.
pub(super) fn swap_hazard(cx: &Context, a: Access, b: Access) -> Result<(), Hazard> {
    let module = cx.module();
    for (one, other) in [(a, b), (b, a)] {
        let is_free = !one.is_ordered(module) || other.is_private(module);
        require(is_free, Hazard::Behaviour(module.operand(one.inst, 0), "is accessed atomically or as volatile"))?;
    }
    for pair @ [first, second] in [[a.write, b.write], [a.write, b.read], [a.read, b.write]] {
        let Some((first, second)) = first.zip(second).filter(|&(x, y)| may_overlap(module, x, y)) else { continue };
        require(is_harmless(cx, pair), Hazard::Behaviour(first, "may overlap what the next instruction accesses"))?;
        // Irrelevant memory may end up with either value, provided that both are defined.
        let is_defined = [first, second].into_iter().all(|target| is_pointee_defined(module, target, a.inst));
        require(is_defined, Hazard::Behaviour(second, "may hold an undefined value"))?;
    }
    Ok(())
}

fn may_overlap(module: &Module, a: Id, b: Id) -> bool {
    let [is_a_scratch, is_b_scratch] = [a, b].map(|id| is_scratch(module, id));
    let are_distinct = root_variable(module, a).zip(root_variable(module, b)).is_some_and(|(a, b)| a != b);
    is_a_scratch == is_b_scratch && !(is_a_scratch && are_distinct)
}

fn is_scratch(module: &Module, target: Id) -> bool {
    matches!(module.pointer(target), Some((StorageClass::Function | StorageClass::Private, _)))
}

impl Access {
    fn targets(self) -> impl Iterator<Item = Id> {
        self.read.into_iter().chain(self.write)
    }

    /// Whether other invocations, or the device, may tell when it happens.
    fn is_ordered(self, module: &Module) -> bool {
        let plain = MemoryAccess::ALIGNED | MemoryAccess::NONTEMPORAL;
        let masks = |first: usize| {
            let operands = module.operands(self.inst);
            // A copy may have a second mask, after the alignment of the first.
            let second =
                operands.get(first).map(|mask| first + 1 + usize::from(mask & MemoryAccess::ALIGNED.bits() != 0));
            [Some(first), second].into_iter().flatten().any(|at| module.operand(self.inst, at).0 & !plain.bits() != 0)
        };
        let by_opcode = match module.op(self.inst) {
            Op::Load => masks(1),
            Op::Store | Op::CopyMemory => masks(2),
            Op::ImageRead | Op::ImageSparseRead | Op::ImageWrite | Op::AtomicFlagTestAndSet | Op::AtomicFlagClear => {
                true
            }
            op => opcodes::is_atomic(op),
        };
        by_opcode || self.targets().filter_map(|id| Pointer::of(module, id)).any(|pointer| pointer.is_volatile())
    }

    fn is_private(self, module: &Module) -> bool {
        self.targets().all(|id| is_scratch(module, id)) && !self.is_ordered(module)
    }
}
