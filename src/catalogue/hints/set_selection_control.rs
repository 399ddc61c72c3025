//! Sets the control of a selection to None, Flatten or DontFlatten.
//!
//! ```diff
//! - OpSelectionMerge %end None
//! + OpSelectionMerge %end Flatten
//!   OpBranchConditional %true %then %end
//! # %then = OpLabel
//! # OpBranch %end
//! # %end = OpLabel
//! ```
//! ```json
//! {set_selection_control: {block_id: %entry, selection_control: 1}}
//! ```

use crate::catalogue::prelude::*;

/// Each control's name, at its mask.
const CONTROLS: [&str; 3] = ["None", "Flatten", "DontFlatten"];

impl Transformation for proto::TransformationSetSelectionControl {
    type Plan = Inst;

    fn check(&self, cx: &Context) -> Result<Inst, Reject> {
        let is_known = (self.selection_control as usize) < CONTROLS.len();
        require(is_known, Reject::Malformed("the control is not None, Flatten or DontFlatten"))?;
        super::merge_inst(cx, self.block_id, Op::SelectionMerge, "a selection header")
    }

    fn spell(&self, _: &Inst, spelling: &mut Spelling) {
        spelling.inst(Op::SelectionMerge, &[0, self.selection_control]);
    }

    fn apply(&self, merge: Inst, edit: &mut Edit) {
        edit.ir.set_operand(merge, 1, self.selection_control);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        let control = CONTROLS.get(self.selection_control as usize).unwrap_or(&"an unknown value");
        format!("Set the control of the selection at %{} to {control}.", self.block_id)
    }
}

pub(super) const PASS: Pass =
    Pass::new("adjust_selection_controls", "Ask for selections to be flattened, or not", attempt).weight(6).burst(4);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let (module, merge) = (fuzz.module(), fuzz.pick_inst(&[Op::SelectionMerge], |_| true)?);
    let selection_control = fuzz.random.pick_from((0..3).filter(|&control| control != module.operand(merge, 1).0))?;
    let block_id = module.label(module.block_of(merge)?).0;
    fuzz.commit(proto::TransformationSetSelectionControl { block_id, selection_control })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn needs_a_selection_and_one_control() {
        let case = Case::new("");
        let reason = Reject::NotA(case.id("entry"), "a selection header");
        assert_eq!(case.reject("{set_selection_control: {block_id: %entry}}"), reason);
        assert!(matches!(case.reject("{set_selection_control: {selection_control: 3}}"), Reject::Malformed(_)));
    }
}
