//! Atomics stay so where their memory is Workgroup memory of the recipient. Elsewhere they become plain loads.

use spirv::Scope;

use super::super::draft::{Draft, ids};
use super::donation::Donation;
use crate::catalogue::prelude::*;

/// The storage class of each atomic access in the code of `root` and its callees.
pub(super) fn accessed_classes(donor: &Module, root: Func) -> impl Iterator<Item = StorageClass> {
    let code = donor.call_tree(root).into_iter().flat_map(|func| donor.func_body(func));
    let atomics = code.filter(|&inst| opcodes::is_atomic(donor.op(inst)));
    atomics.filter_map(|inst| donor.pointer(donor.operand(inst, 0))).map(|(class, _)| class)
}

impl Donation<'_, '_> {
    /// Donates an atomic instruction whose pointer the recipient has. It loses its ordering.
    pub(super) fn atomic(&mut self, draft: &mut Draft, inst: Inst) -> Option<()> {
        let (donor, op, pointer) = (self.donor, self.donor.op(inst), self.donor.operand(inst, 0));
        let (class, pointee) = donor.pointer(pointer)?;
        let can_stay = self.style.class(class) == StorageClass::Workgroup
            && matches!(donor.ty(pointee), Type::Int { width: 32, .. })
            && self.fuzz.module().has_capability(Capability::Shader)
            && op != Op::AtomicCompareExchangeWeak;
        if !can_stay {
            return match pointee == donor.result_type(inst) {
                true => self.plain(draft, inst, Op::Load, 1),
                false => self.stand_in(draft, inst),
            };
        }
        let semantics = if op == Op::AtomicCompareExchange { 2 } else { 1 };
        let mut operands = vec![self.value(pointer)?, self.fuzz.ensure_int(Scope::Workgroup as u32, false)?];
        operands.resize(2 + semantics, self.fuzz.ensure_int(0, false)?);
        for value in &donor.operands(inst)[2 + semantics..] {
            operands.push(self.value(value.into())?);
        }
        self.emit(draft, inst, op, ids(operands))
    }
}
