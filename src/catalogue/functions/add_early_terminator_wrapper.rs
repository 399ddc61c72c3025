//! Adds a function that does nothing but OpKill, OpTerminateInvocation or OpUnreachable.
//!
//! ```diff
//! + %wrapper = OpFunction %void None %fn_void
//! + %body = OpLabel
//! + OpKill
//! + OpFunctionEnd
//! ```
//! ```json
//! {add_early_terminator_wrapper: {function_fresh_id: %wrapper, label_fresh_id: %body, opcode: OpKill}}
//! ```

use crate::catalogue::prelude::*;

/// The terminators that can be wrapped.
pub(super) const EARLY_TERMINATORS: [Op; 3] = [Op::Kill, Op::TerminateInvocation, Op::Unreachable];

/// The void type, and the type of a function that takes and returns nothing.
pub(super) fn wrapper_types(module: &Module) -> Option<(Id, Id)> {
    let void = module.find_type(Op::TypeVoid, &[])?;
    Some((void, module.find_type(Op::TypeFunction, &[void.0])?))
}

impl Transformation for proto::TransformationAddEarlyTerminatorWrapper {
    type Plan = (Op, (Id, Id));

    fn check(&self, cx: &Context) -> Result<Self::Plan, Reject> {
        let module = cx.module();
        cx.all_fresh(self.fresh_ids())?;
        let op = Op::from_u32(self.opcode).filter(|op| EARLY_TERMINATORS.contains(op));
        let op = op.ok_or(Reject::Malformed("the opcode is not an early terminator"))?;
        Ok((op, wrapper_types(module).ok_or(Reject::Missing("the type of a function that takes and returns nothing"))?))
    }

    fn spell(&self, &(op, _): &Self::Plan, spelling: &mut Spelling) {
        spelling.op(Op::Function);
        spelling.op(op);
    }

    fn apply(&self, (op, (void, ty)): Self::Plan, edit: &mut Edit) {
        let func = edit.ir.add_function(Id(self.function_fresh_id), void, 0, ty);
        let block = edit.ir.add_block(BlockPos::Last(func), Id(self.label_fresh_id));
        edit.ir.insert_effect(Pos::End(block), op, NO_OPERANDS);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.function_fresh_id, self.label_fresh_id]
    }

    fn explain(&self) -> String {
        format!("Add the function %{}, which is only an {}.", self.function_fresh_id, opcodes::name(self.opcode))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_a_terminator_that_the_module_may_not_have() {
        let add = |label, op| {
            format!(
                "{{add_early_terminator_wrapper: {{function_fresh_id: %f, label_fresh_id: {label}, opcode: {op}}}}}"
            )
        };
        let case = Case::new("");
        assert_eq!(case.reject(&add("%f", "OpKill")), Reject::NotFresh(case.id("f")));
        assert_eq!(case.reject(&add("%b", "OpReturn")), Reject::Malformed("the opcode is not an early terminator"));
        let step = add("%b", "OpTerminateInvocation");
        assert_eq!(case.reject(&step), Reject::Forbidden(Term::Op(Op::TerminateInvocation)));
        assert_eq!(Case::new("; version 1.6").hazard(&step), None);
    }
}
