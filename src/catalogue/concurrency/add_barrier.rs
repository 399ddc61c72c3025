//! Adds a barrier of Workgroup scope to a compute shader.
//!
//! A memory barrier may go anywhere. A control barrier goes where all invocations arrive, in an entry point's first block,
//! or where none does, in a dead block.
//!
//! ```diff
//! # %kept = OpVariable %ptr_Private_int Private %int_5
//! + OpControlBarrier %uint_2 %uint_2 %uint_264
//!   OpReturn
//! ```
//! ```json
//! {add_barrier: {insert_before: at(%entry, OpReturn, 0), is_control: true}}
//! ```

use spirv::{MemorySemantics as Semantics, Scope};

use super::slot::is_compute;
use crate::analysis::promises::Effect;
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Draft, Recipe, Stop};

impl Recipe for proto::TransformationAddBarrier {
    fn write(&self, draft: &mut Draft) -> Result<(), Stop> {
        let (m, at) = (draft.m, draft.cx.insert_point(&self.insert_before, Op::MemoryBarrier)?);
        draft.compute_only()?;
        let block = m.block_of(at).ok_or(Reject::CannotInsert)?;
        let (label, func) = (m.label(block), m.block_func(block));
        // A call may hold code after which the invocations have not joined again.
        let is_first = || {
            m.is_entry_point(func)
                && m.entry_block(func) == Some(block)
                && m.body(block).take_while(|&inst| inst != at).all(|inst| m.op(inst) != Op::FunctionCall)
        };
        let is_uniform = !self.is_control || draft.cx.facts().is_dead(label) || is_first();
        draft.sound_if(is_uniform, Hazard::Behaviour(label, "may be reached by only some invocations"));
        draft.has_effect(at, Effect::GlobalWrite);

        let mut semantics = Semantics::ACQUIRE_RELEASE | Semantics::WORKGROUP_MEMORY;
        semantics.set(Semantics::UNIFORM_MEMORY, self.covers_buffers);
        let (scope, semantics) = (draft.uint(Scope::Workgroup as u32)?, draft.uint(semantics.bits())?);
        draft.before(at);
        match self.is_control {
            true => draft.effect(Op::ControlBarrier, &[scope, scope, semantics]),
            false => draft.effect(Op::MemoryBarrier, &[scope, semantics]),
        }
        Ok(())
    }

    fn sentence(&self) -> String {
        let sort = if self.is_control { "control" } else { "memory" };
        format!("Add a {sort} barrier before {}.", InstructionDescriptor::phrase(&self.insert_before))
    }
}

pub(super) const PASS: Pass =
    Pass::new("add_barriers", "Add a memory barrier, or a control barrier where it is harmless", attempt)
        .weight(5)
        .burst(2);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    is_compute(fuzz)?;
    let m = fuzz.module();
    let control_block = match fuzz.random.below(6) {
        0 => fuzz.pick_dead_block(),
        1 => fuzz.pick_func(|func| m.is_entry_point(func)).and_then(|func| m.entry_block(func)),
        _ => None,
    };
    let at = control_block
        .map_or_else(|| fuzz.pick_point(Op::MemoryBarrier), |block| fuzz.pick_point_in(block, Op::ControlBarrier))?;
    let step = proto::TransformationAddBarrier {
        insert_before: fuzz.describe(at),
        is_control: control_block.is_some(),
        covers_buffers: fuzz.random.coin(),
    };
    fuzz.commit_recipe(step).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn is_for_compute_shaders() {
        let case = Case::new("; stage Fragment");
        assert_eq!(
            case.reject("{add_barrier: {insert_before: at(%entry, OpReturn, 0)}}"),
            Reject::Missing("compute entry points alone")
        );
    }

    #[test]
    fn a_control_barrier_needs_every_invocation_or_none() {
        let case = Case::new(
            "; needs %uint_2 %uint_264 | OpSelectionMerge %end None | OpBranchConditional %undef_bool %arm %end | %arm = OpLabel | OpBranch %end | %end = OpLabel",
        );
        assert_eq!(case.hazard("{add_barrier: {insert_before: at(%arm, OpBranch, 0)}}"), None);
        assert_eq!(
            case.hazard("{add_barrier: {insert_before: at(%arm, OpBranch, 0), is_control: true}}"),
            Some(Hazard::Behaviour(case.id("arm"), "may be reached by only some invocations"))
        );
    }
}
