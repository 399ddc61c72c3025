//! Sets the control of a loop. Requests to unroll or peel may be added. Promises about dependencies and trip counts may
//! only be kept, with their numbers, or dropped.
//!
//! ```diff
//! # ; version 1.4
//! # OpBranch %head
//!   %head = OpLabel
//! - OpLoopMerge %end %head MinIterations|MaxIterations 1 8
//! + OpLoopMerge %end %head Unroll|MaxIterations|PeelCount 8 2
//!   OpBranchConditional %false %head %end
//! # %end = OpLabel
//! ```
//! ```json
//! {set_loop_control: {block_id: %head, loop_control: 161, peel_count: 2}}
//! ```

use smallvec::SmallVec;
use spirv::LoopControl as Control;

use crate::catalogue::prelude::*;

/// The promises that come with a number, in the order of those numbers.
const COUNTED: Control = Control::DEPENDENCY_LENGTH
    .union(Control::MIN_ITERATIONS)
    .union(Control::MAX_ITERATIONS)
    .union(Control::ITERATION_MULTIPLE);
const PROMISES: Control = COUNTED.union(Control::DEPENDENCY_INFINITE);
/// The requests that came with SPIR-V 1.4.
const PARTIAL: Control = Control::PEEL_COUNT.union(Control::PARTIAL_COUNT);

fn control_of(module: &Module, merge: Inst) -> Control {
    Control::from_bits_retain(module.operand(merge, 2).0)
}

impl Transformation for proto::TransformationSetLoopControl {
    type Plan = Inst;

    fn check(&self, cx: &Context) -> Result<Inst, Reject> {
        let merge = super::merge_inst(cx, self.block_id, Op::LoopMerge, "a loop header")?;
        let (module, new) = (cx.module(), Control::from_bits_retain(self.loop_control));
        let requests =
            if new.contains(Control::DONT_UNROLL) { Control::DONT_UNROLL } else { Control::UNROLL | PARTIAL };
        require((PROMISES | requests).contains(new), Reject::Malformed("the control has unknown or conflicting bits"))?;
        let is_promised = control_of(module, merge).contains(new & PROMISES);
        require(is_promised, Reject::Rule(Id(self.block_id), "does not make that promise"))?;
        let has_bits = self.counts().all(|(bit, count)| count == 0 || new.contains(bit));
        require(has_bits, Reject::Malformed("a count is given without its bit")).map(|()| merge)
    }

    fn spell(&self, _: &Inst, spelling: &mut Spelling) {
        spelling.inst(Op::LoopMerge, &[0, 0, self.loop_control & !PROMISES.bits()]);
    }

    fn apply(&self, merge: Inst, edit: &mut Edit) {
        let (old, new) = (edit.ir.operands(merge), Control::from_bits_retain(self.loop_control));
        let promised = (control_of(&edit.ir, merge) & COUNTED).iter().zip(old[3..].iter().copied());
        let numbers = promised.chain(self.counts()).filter(|&(bit, _)| new.contains(bit)).map(|(_, number)| number);
        let operands: SmallVec<[u32; 9]> = [old[0], old[1], self.loop_control].into_iter().chain(numbers).collect();
        edit.ir.set_operands(merge, operands);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        format!("Set the control of the loop at %{} to {:#x}.", self.block_id, self.loop_control)
    }
}

impl proto::TransformationSetLoopControl {
    fn counts(&self) -> impl Iterator<Item = (Control, u32)> {
        [(Control::PEEL_COUNT, self.peel_count), (Control::PARTIAL_COUNT, self.partial_count)].into_iter()
    }
}

pub(super) const PASS: Pass =
    Pass::new("adjust_loop_controls", "Ask for loops to be unrolled or peeled, or not", attempt).weight(6).burst(3);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let (module, merge) = (fuzz.module(), fuzz.pick_inst(&[Op::LoopMerge], |_| true)?);
    let old = control_of(module, merge);
    let mut new = fuzz.random.pick(&[Control::NONE, Control::UNROLL, Control::DONT_UNROLL])?;
    let may_count = module.version() >= Version(1, 4) && new != Control::DONT_UNROLL;
    new |= Control::from_bits_retain(fuzz.random.word())
        & (old & PROMISES | if may_count { PARTIAL } else { Control::NONE });
    let count = |bit| if new.contains(bit) { fuzz.random.range(1..=8) } else { 0 };
    let step = proto::TransformationSetLoopControl {
        block_id: module.label(module.block_of(merge)?).0,
        loop_control: new.bits(),
        peel_count: count(Control::PEEL_COUNT),
        partial_count: count(Control::PARTIAL_COUNT),
    };
    (new != old).then(|| fuzz.commit(step))?
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_false_promises_conflicts_and_newer_requests() {
        let case = Case::new(
            "OpBranch %head | %head = OpLabel | OpLoopMerge %end %head None | OpBranchConditional %false %head %end | %end = OpLabel",
        );
        let reject = |fields: &str| case.reject(&format!("{{set_loop_control: {{block_id: %head, {fields}}}}}"));
        assert_eq!(case.reject("{set_loop_control: {block_id: %end}}"), Reject::NotA(case.id("end"), "a loop header"));
        for control in [3, 130, 1 << 16] {
            let reason = Reject::Malformed("the control has unknown or conflicting bits");
            assert_eq!(reject(&format!("loop_control: {control}")), reason);
        }
        assert_eq!(reject("loop_control: 4"), Reject::Rule(case.id("head"), "does not make that promise"));
        assert_eq!(
            reject("loop_control: 128"),
            Reject::Forbidden(Term::Operand(rspirv::grammar::OperandKind::LoopControl, 128))
        );
        assert_eq!(reject("partial_count: 2"), Reject::Malformed("a count is given without its bit"));
    }
}
