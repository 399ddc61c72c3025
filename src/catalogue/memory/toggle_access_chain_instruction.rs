//! Turns an OpAccessChain into an OpInBoundsAccessChain, or the reverse.
//!
//! ```diff
//!   %array = OpVariable %ptr_Function_arr3_int Function
//! - %element = OpAccessChain %ptr_Function_int %array %int_2
//! + %element = OpInBoundsAccessChain %ptr_Function_int %array %int_2
//! # OpStore %element %int_5
//! ```
//! ```json
//! {toggle_access_chain_instruction: {instruction_descriptor: at(%element, OpAccessChain, 0)}}
//! ```

use smallvec::SmallVec;

use crate::analysis::pointers::Pointer;
use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationToggleAccessChainInstruction {
    type Plan = Inst;

    fn check(&self, cx: &Context) -> Result<Inst, Reject> {
        let chain = cx.find(&self.instruction_descriptor)?;
        let is_chain = opcodes::is_access_chain(cx.module().op(chain));
        require(is_chain, Reject::Malformed("the instruction is not an access chain")).map(|()| chain)
    }

    fn hazard(&self, &chain: &Inst, cx: &Context) -> Result<(), Hazard> {
        let (module, id) = (cx.module(), cx.module().result(chain));
        let keeps_promise = module.op(chain) == Op::InBoundsAccessChain
            || cx.live_block(chain).is_none()
            || Pointer::of(module, id).is_some_and(|pointer| pointer.is_in_bounds(|index| cx.is_stable(index)));
        require(keeps_promise, Hazard::Behaviour(id, "may be out of bounds"))
    }

    fn apply(&self, chain: Inst, edit: &mut Edit) {
        let op = if edit.ir.op(chain) == Op::AccessChain { Op::InBoundsAccessChain } else { Op::AccessChain };
        let operands = SmallVec::<[u32; 8]>::from_slice(edit.ir.operands(chain));
        edit.ir.rewrite(chain, op, operands);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        format!(
            "Toggle whether {} promises to stay in bounds.",
            InstructionDescriptor::phrase(&self.instruction_descriptor)
        )
    }
}

pub(super) const PASS: Pass =
    Pass::new("toggle_access_chain_instruction", "Add or drop the promise that access chains are in bounds", attempt)
        .weight(6);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let chain = fuzz.pick_inst(&[Op::AccessChain, Op::InBoundsAccessChain], |_| true)?;
    fuzz.commit(proto::TransformationToggleAccessChainInstruction { instruction_descriptor: fuzz.describe(chain) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_proven_chain_gains_the_promise_and_any_may_lose_it() {
        let case = Case::new(
            "%spec = OpSpecConstant %int 1 | %array = OpVariable %ptr_Function_arr3_int Function
             %a = OpAccessChain %ptr_Function_int %array %spec | %b = OpInBoundsAccessChain %ptr_Function_int %array %spec",
        );
        let step =
            |op: &str| format!("{{toggle_access_chain_instruction: {{instruction_descriptor: at(%entry, {op}, 0)}}}}");
        assert_eq!(case.reject(&step("OpReturn")), Reject::Malformed("the instruction is not an access chain"));
        assert_eq!(case.hazard(&step("OpAccessChain")), Some(Hazard::Behaviour(case.id("a"), "may be out of bounds")));
        assert_eq!(case.hazard(&step("OpInBoundsAccessChain")), None);
    }
}
