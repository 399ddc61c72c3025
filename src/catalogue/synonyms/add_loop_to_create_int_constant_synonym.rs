//! Puts a loop on the only edge into a block. It reaches an integer constant by subtracting a step from a start value
//! up to 32 times, so its result is a synonym of the constant.
//!
//! ```diff
//! - OpBranch %after
//! + OpBranch %loop
//! + %loop = OpLabel
//! + %i = OpPhi %int %int_0 %entry %next_i %loop
//! + %x = OpPhi %int %int_13 %entry %next_x %loop
//! + %next_x = OpISub %int %x %int_4
//! + %next_i = OpIAdd %int %i %int_1
//! + %again = OpSLessThan %bool %next_i %int_2
//! + OpLoopMerge %after %loop None
//! + OpBranchConditional %again %loop %after
//!   %after = OpLabel
//! + %five = OpPhi %int %next_x %loop
//! ```
//! ```json
//! {add_loop_to_create_int_constant_synonym: {
//!     constant_id: %int_5, initial_val_id: %int_13, step_val_id: %int_4, num_iterations_id: %int_2,
//!     block_after_loop_id: %after, syn_id: %five, loop_id: %loop, ctr_id: %i, temp_id: %x,
//!     eventual_syn_id: %next_x, incremented_ctr_id: %next_i, cond_id: %again}}
//! ```

use super::rules::{Lanes, constant_lanes, is_in_dead_block, lane_type};
use super::sampling::ensure_lanes;
use super::usage::{accepts, put_to_use, replace};
use crate::analysis::promises::loops_around;
use crate::catalogue::prelude::*;

const MAX_ITERATIONS: u64 = 32;

pub(crate) struct Plan {
    before: Block,
    after: Block,
    /// The type of the running value.
    ty: Id,
    bool_type: Id,
    counter_type: Id,
    zero: Id,
    one: Id,
}

/// The width and the lanes of a relevant integer constant.
fn integer_constant(cx: &Context, id: impl Into<Id>) -> Result<(u32, Lanes), Reject> {
    let (m, id) = (cx.module(), id.into());
    match (lane_type(m, cx.type_of(id)?), constant_lanes(m, id)) {
        (Type::Int { width: width @ 1..=64, .. }, Some(lanes)) if !cx.is_irrelevant(id) => Ok((width, lanes)),
        _ => Err(Reject::NotA(id, "a relevant integer constant")),
    }
}

/// The block that branches to `after`, if a loop can go between the two.
fn sole_predecessor(cx: &Context, after: Block) -> Result<Block, Reject> {
    let (m, label) = (cx.module(), cx.module().label(after));
    let mut incoming = m.incoming(after);
    let before = incoming.next().filter(|&before| before != after && incoming.next().is_none());
    let before = before.ok_or(Reject::Rule(label, "does not have exactly one edge into it"))?;
    require(!cx.facts().is_dead(label), Reject::Rule(label, "is dead"))?;
    let has_role = m.is_merge_or_continue(after) || m.is_loop_header(after);
    require(!has_role, Reject::Rule(label, "is a merge block, a continue target or a loop header")).map(|()| before)
}

impl Transformation for proto::TransformationAddLoopToCreateIntConstantSynonym {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let m = cx.module();
        let (width, targets) = integer_constant(cx, self.constant_id)?;
        let (starts, steps) = (integer_constant(cx, self.initial_val_id)?.1, integer_constant(cx, self.step_val_id)?.1);
        let ty = cx.type_of(self.initial_val_id)?;
        for id in [self.constant_id, self.step_val_id] {
            require(m.same_but_for_sign(ty, cx.type_of(id)?), Reject::WrongType(Id(id), ty))?;
        }
        let (count_width, count) = integer_constant(cx, self.num_iterations_id)?;
        let (32, &[count @ 1..=MAX_ITERATIONS]) = (count_width, &count[..]) else {
            return Err(Reject::NotA(Id(self.num_iterations_id), "a 32-bit number from 1 to 32"));
        };
        let ends = starts.iter().zip(&steps).map(|(start, step)| start.wrapping_sub(step.wrapping_mul(count)));
        let arrives = ends.map(|end| end & u64::MAX >> (64 - width)).eq(targets);
        require(arrives, Reject::Rule(Id(self.constant_id), "is not where the loop ends"))?;

        let missing = Reject::Missing("a boolean type, or the signed constants 0 and 1");
        let (bool_type, counter_type) = m.find_bool_type().zip(m.find_int_type(32, true)).ok_or(missing)?;
        let number = |value| cx.find_scalar(counter_type, value, Relevant).ok_or(missing);
        let (zero, one, after) = (number(0)?, number(1)?, cx.block(self.block_after_loop_id)?);
        let before = sole_predecessor(cx, after)?;
        cx.all_fresh(Transformation::fresh_ids(self))?;
        Ok(Plan { before, after, ty, bool_type, counter_type, zero, one })
    }

    fn apply(&self, Plan { before, after, ty, bool_type, counter_type, zero, one }: Plan, edit: &mut Edit) {
        let Self { loop_id, ctr_id, temp_id, eventual_syn_id, incremented_ctr_id, cond_id, .. } = *self;
        let (ir, exit) = (&mut edit.ir, self.block_after_loop_id);
        let (entry, branch) = (ir.label(before).0, ir.terminator(before));
        let last = if self.additional_block_id == 0 { loop_id } else { self.additional_block_id };
        let header = ir.add_block(BlockPos::Before(after), Id(loop_id));
        let body = if last == loop_id { header } else { ir.add_block(BlockPos::Before(after), Id(last)) };
        ir.replace_uses(Id(exit), Id(loop_id), |_, inst| inst == branch);
        ir.rename_predecessor(after, Id(entry), Id(last));

        ir.insert(Pos::End(header), Op::Phi, counter_type, Id(ctr_id), [zero.0, entry, incremented_ctr_id, last]);
        ir.insert(Pos::End(header), Op::Phi, ty, Id(temp_id), [self.initial_val_id, entry, eventual_syn_id, last]);
        ir.insert(Pos::End(body), Op::ISub, ty, Id(eventual_syn_id), [temp_id, self.step_val_id]);
        ir.insert(Pos::End(body), Op::IAdd, counter_type, Id(incremented_ctr_id), [ctr_id, one.0]);
        ir.insert(Pos::End(body), Op::SLessThan, bool_type, Id(cond_id), [incremented_ctr_id, self.num_iterations_id]);
        ir.insert_effect(Pos::End(header), Op::LoopMerge, [exit, last, 0]);
        if body != header {
            ir.insert_effect(Pos::End(header), Op::Branch, [last]);
        }
        ir.insert_effect(Pos::End(body), Op::BranchConditional, [cond_id, loop_id, exit]);
        ir.insert(Pos::Start(after), Op::Phi, ty, Id(self.syn_id), [eventual_syn_id, last]);
        edit.facts.add_synonym(ir, Id(self.syn_id), Id(self.constant_id));
    }

    fn fresh_ids(&self) -> Vec<u32> {
        let Self { syn_id, loop_id, ctr_id, temp_id, eventual_syn_id, incremented_ctr_id, cond_id, .. } = *self;
        let optional = Some(self.additional_block_id).filter(|&id| id != 0);
        [syn_id, loop_id, ctr_id, temp_id, eventual_syn_id, incremented_ctr_id, cond_id]
            .into_iter()
            .chain(optional)
            .collect()
    }

    fn explain(&self) -> String {
        let Self { constant_id, syn_id, block_after_loop_id, .. } = self;
        format!(
            "Add a loop before block %{block_after_loop_id} that computes the constant %{constant_id} as %{syn_id}."
        )
    }
}

pub(super) const PASS: Pass =
    Pass::new("add_loops_to_create_int_constant_synonyms", "Compute integer constants with loops", attempt)
        .weight(5)
        .burst(2)
        .then(&["apply_id_synonyms"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let m = fuzz.module();
    let found = fuzz.pick_use(|found| {
        m.is_constant(found.id)
            && integer_constant(fuzz, found.id).is_ok()
            && !m.is_decorated(found.id)
            && accepts(m, found, Id::NONE)
            && m.can_insert_before(Op::IAdd, found.inst)
            && !is_in_dead_block(fuzz, found.inst)
    })?;
    let (block, ty, lanes) = (m.block_of(found.inst)?, m.type_of(found.id)?, constant_lanes(m, found.id)?);
    // Some drivers cap the iterations of a whole run, so code that may itself repeat gets few.
    let runs_once = m.is_entry_point(m.block_func(block)) && loops_around(m, block).next().is_none();
    let count = fuzz.random.range(1..=if runs_once { 16 } else { 2 });
    let near = m.dominators(block).take(3).find(|&block| sole_predecessor(fuzz, block).is_ok());
    let block_after_loop_id = near.map(|block| m.label(block).0).or_else(|| split(fuzz, found.inst))?;

    let draw = |_| match fuzz.random.percent(70) {
        true => fuzz.random.range(1..=8).into(),
        false => u64::from(fuzz.random.word()) << 32 | u64::from(fuzz.random.word()),
    };
    let steps: Lanes = lanes.iter().map(draw).collect();
    let starts = lanes.iter().zip(&steps).map(|(end, step)| end.wrapping_add(step.wrapping_mul(count.into())));
    fuzz.ensure_bool_type()?;
    fuzz.ensure_int(0, true)?;
    fuzz.ensure_int(1, true)?;
    let step = proto::TransformationAddLoopToCreateIntConstantSynonym {
        constant_id: found.id.0,
        initial_val_id: ensure_lanes(fuzz, ty, starts.collect())?.0,
        step_val_id: ensure_lanes(fuzz, ty, steps)?.0,
        num_iterations_id: fuzz.ensure_int(count, true)?.0,
        block_after_loop_id,
        syn_id: fuzz.fresh_id(),
        loop_id: fuzz.fresh_id(),
        ctr_id: fuzz.fresh_id(),
        temp_id: fuzz.fresh_id(),
        eventual_syn_id: fuzz.fresh_id(),
        incremented_ctr_id: fuzz.fresh_id(),
        cond_id: fuzz.fresh_id(),
        additional_block_id: if fuzz.random.coin() { fuzz.fresh_id() } else { 0 },
    };
    fuzz.commit(step)?;
    let synonym = Id(step.syn_id);
    replace(fuzz, found, synonym).or_else(|| put_to_use(fuzz, &synonym.into())).or(Some(()))
}

/// Starts a new block at `at`, and gives its label.
fn split(fuzz: &mut Fuzzer, at: Inst) -> Option<u32> {
    let (instruction_to_split_before, fresh_id) = (fuzz.describe(at), fuzz.fresh_id());
    fuzz.commit(proto::TransformationSplitBlock { instruction_to_split_before, fresh_id }).map(|()| fresh_id)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = "
        OpSelectionMerge %merge None | OpBranchConditional %true %then %dead | %dead = OpLabel | OpReturn
        %then = OpLabel | %phi = OpPhi %int %int_0 %entry | OpBranch %merge | %merge = OpLabel
        ; needs %int_1 %int_2 %int_n1 %null_int %v2int %pair | %pair = OpConstantComposite %v2int %int_1 %int_1
        ; fact {block_is_dead_fact: {block_id: %dead}}";

    fn step(start: &str, count: &str, block: &str) -> String {
        format!(
            "{{add_loop_to_create_int_constant_synonym: {{constant_id: %int_n1, initial_val_id: {start}, step_val_id: %int_1,
              num_iterations_id: {count}, block_after_loop_id: {block}, syn_id: %syn, loop_id: %loop, ctr_id: %i, temp_id: %x,
              eventual_syn_id: %y, incremented_ctr_id: %j, cond_id: %c, additional_block_id: %body}}}}"
        )
    }

    #[test]
    fn rejects_loops_that_miss_the_constant() {
        let case = Case::new(MODULE);
        let (id, reject) = (|name| case.id(name), |start, count| case.reject(&step(start, count, "%then")));
        assert_eq!(reject("%null_int", "%int_1"), Reject::NotA(id("null_int"), "a relevant integer constant"));
        assert_eq!(reject("%pair", "%int_2"), Reject::WrongType(id("int_n1"), id("v2int")));
        assert_eq!(reject("%int_n1", "%int_0"), Reject::NotA(id("int_0"), "a 32-bit number from 1 to 32"));
        assert_eq!(reject("%int_2", "%int_2"), Reject::Rule(id("int_n1"), "is not where the loop ends"));
        let case = case.clone().fact("{id_is_irrelevant: {result_id: %int_0}}");
        assert!(matches!(case.reject(&step("%int_1", "%int_2", "%then")), Reject::Missing(_)));
    }

    #[test]
    fn rejects_blocks_that_cannot_end_a_loop() {
        let case = Case::new(MODULE);
        for (block, why) in [
            ("%entry", "does not have exactly one edge into it"),
            ("%dead", "is dead"),
            ("%merge", "is a merge block, a continue target or a loop header"),
        ] {
            assert_eq!(case.reject(&step("%int_1", "%int_2", block)), Reject::Rule(case.id(block), why));
        }
    }

    #[test]
    fn old_phis_name_the_last_block_of_the_loop() {
        let mut case = Case::new(MODULE);
        case.apply(&step("%int_1", "%int_2", "%then"));
        case.assert_has("%syn = OpPhi %int %y %body | %phi = OpPhi %int %int_0 %body");
        assert!(case.cx.facts().are_synonyms(case.id("syn"), case.id("int_n1")));
    }
}
