//! Moves the last computation that its own block does not use to the start of each successor. A phi joins the copies
//! where the construct ends, and all of them are recorded as equal.
//!
//! ```diff
//! - %x = OpIAdd %int %int_1 %int_2
//!   OpSelectionMerge %merge None
//!   OpBranchConditional %true %then %else
//!   %then = OpLabel
//! + %in_then = OpIAdd %int %int_1 %int_2
//!   OpBranch %merge
//!   %else = OpLabel
//! + %in_else = OpIAdd %int %int_1 %int_2
//!   OpBranch %merge
//!   %merge = OpLabel
//! + %joined = OpPhi %int %in_then %then %in_else %else
//! - %y = OpSNegate %int %x
//! + %y = OpSNegate %int %joined
//! ```
//! ```json
//! {propagate_instruction_down: {block_id: %entry, phi_fresh_id: %joined,
//!   successor_id_to_fresh_id: [pair(%then, %in_then), pair(%else, %in_else)]}}
//! ```

use smallvec::SmallVec;

use super::propagation::{
    SPECULATED, WINDOW, check_operands, check_phi, fresh_id_for_each, has_variable_pointers, is_computation,
    opaque_hazard,
};
use crate::analysis::decorations::{needs_its_opcode, suits_any_opcode};
use crate::analysis::risky::is_speculatable;
use crate::analysis::undefined::is_defined;
use crate::catalogue::prelude::*;

type Blocks = SmallVec<[Block; 4]>;

pub(crate) struct Plan {
    block: Block,
    inst: Inst,
    /// The successors that get a copy. A use takes the first copy that reaches it.
    targets: Blocks,
    /// The block that gets the phi.
    join: Option<Block>,
    fresh: IdPairs,
}

impl Transformation for proto::TransformationPropagateInstructionDown {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let (module, label) = (cx.module(), Id(self.block_id));
        let (block, fresh) = (cx.block(label)?, IdPairs::new(&self.successor_id_to_fresh_id));
        require(module.is_reachable(block), Reject::Rule(label, "is unreachable"))?;
        let inst =
            candidate(module, block, usize::MAX).ok_or(Reject::Rule(label, "has no computation that can move down"))?;
        let (id, targets) = (module.result(inst), targets(module, block, inst));
        require(!targets.is_empty(), Reject::Rule(label, "has no successor that the operands reach"))?;
        check_operands(module, inst)?;
        let is_named = module.notes(id).any(|note| module.op(note.inst) == Op::Name);
        require(!is_named, Reject::Rule(id, "has a name"))?;

        let join = join(module, block, inst, &targets);
        if let Some(join) = join {
            check_phi(module, id, module.incoming(join).count())?;
            require(!needs_its_opcode(module, id), Reject::Rule(id, "has a decoration that a phi cannot have"))?;
        }
        let is_served = |user: Inst, index: usize| match module.block_of(user) {
            Some(home) if module.op(user) == Op::Phi => {
                let from = module.block(module.operand(user, index + 1));
                !targets.contains(&home)
                    && targets.iter().chain(&join).any(|&to| from.is_some_and(|from| module.dominates(to, from)))
            }
            Some(home) => {
                !module.is_opaque(user)
                    && (module.op(user) != Op::ExtInst || module.can_insert_before(module.op(inst), user))
                    && targets.iter().chain(&join).any(|&to| module.dominates(to, home))
            }
            None => false,
        };
        let all_served = module.uses(id).all(|found| found.operand.is_some_and(|index| is_served(found.inst, index)));
        require(all_served, Reject::Rule(id, "has a use that no copy would reach"))?;

        cx.all_fresh(fresh.values().chain([Id(self.phi_fresh_id)]))?;
        let mut labels = targets.iter().map(|&to| module.label(to));
        labels.find(|&label| fresh.get(label).is_none()).map_or(Ok(()), |label| cx.overflow_for(label))?;
        Ok(Plan { block, inst, targets, join, fresh })
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        let (module, id) = (cx.module(), cx.module().result(plan.inst));
        opaque_hazard(module, plan.inst)?;
        let suits_phi = suits_any_opcode(module, id);
        require(plan.join.is_none() || suits_phi, Hazard::Vulkan(id, "has a decoration that is meant for arithmetic"))?;
        let is_new_path =
            |&to: &Block| !module.strictly_dominates(plan.block, to) && !cx.facts().is_dead(module.label(to));
        let is_safe = !plan.targets.iter().any(is_new_path) || is_speculatable(module, plan.inst);
        require(is_safe, Hazard::Behaviour(id, SPECULATED))?;

        // Where two copies are both at hand, one may come to stand for the other.
        let meet = |&a: &Block| plan.targets.iter().chain(&plan.join).any(|&b| module.strictly_dominates(a, b));
        if plan.targets.len() < 2 || cx.is_irrelevant(id) || !plan.targets.iter().any(meet) {
            return Ok(());
        }
        let is_steady = !module.is_decorated(id)
            && module.id_operands(plan.inst).all(|(_, operand)| !cx.is_irrelevant(operand))
            && is_defined(module, id);
        require(is_steady, Hazard::Behaviour(id, "may differ between its copies"))?;
        let mut values = module.id_operands(plan.inst).map(|(_, operand)| operand).chain([id]);
        let is_float = |id| {
            module
                .type_of(id)
                .is_some_and(|ty| matches!(module.ty(module.lanes(ty).0), Type::Float { .. } | Type::Matrix { .. }))
        };
        let only_moves_bits = (Op::VectorExtractDynamic..=Op::Transpose).contains(&module.op(plan.inst));
        require(only_moves_bits || !values.any(is_float), Hazard::InexactFloat(id))
    }

    fn apply(&self, Plan { inst, targets, join, fresh, .. }: Plan, edit: &mut Edit) {
        let Edit { ir, facts, overflow } = edit;
        let (id, mut made) = (ir.result(inst), SmallVec::<[Id; 4]>::new());
        for &to in &targets {
            let at =
                ir.body(to).find(|&at| ir.can_insert_before(ir.op(inst), at)).expect("a block has room at its end");
            let copy = overflow.or(fresh.get(ir.label(to)));
            ir.insert_copy(Pos::Before(at), inst, copy, |id| id);
            made.push(copy);
        }
        if let Some(join) = join {
            let copy_for = |from| targets.iter().position(|&to| ir.dominates(to, from)).map_or(Id::NONE, |at| made[at]);
            let incoming: Vec<Id> =
                ir.predecessors(join).into_iter().flat_map(|from| [copy_for(from), ir.label(from)]).collect();
            ir.insert(Pos::Start(join), Op::Phi, ir.result_type(inst), Id(self.phi_fresh_id), incoming);
            made.push(Id(self.phi_fresh_id));
        }
        let uses: Vec<_> = ir.uses(id).filter_map(|found| Some((found.inst, found.operand?))).collect();
        for (user, index) in uses {
            let copy = made.iter().find(|&&copy| ir.is_available_at_use(copy, user, index));
            ir.set_operand(user, index, *copy.expect("check found a copy for each use"));
        }
        made.iter().for_each(|&copy| ir.copy_decorations(id, copy));

        if facts.is_irrelevant(ir, id) {
            made.iter().for_each(|&copy| facts.mark_irrelevant(copy));
        } else {
            made.retain(|copy| !facts.is_irrelevant(ir, *copy));
            if facts.is_pointee_irrelevant(id) {
                made.iter().for_each(|&copy| facts.mark_pointee_irrelevant(copy));
            }
            made.iter().for_each(|&copy| facts.add_synonym(ir, copy, made[0]));
        }
        ir.remove(inst);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        self.successor_id_to_fresh_id.iter().map(|pair| pair.second).chain([self.phi_fresh_id]).collect()
    }

    fn explain(&self) -> String {
        format!("Move the last computation that the block %{} does not use into its successors.", self.block_id)
    }
}

/// The computation to move, if it is among the last `limit` instructions.
fn candidate(module: &Module, block: Block, limit: usize) -> Option<Inst> {
    let backwards = std::iter::successors(Some(module.terminator(block)), |&inst| module.prev(inst));
    backwards
        .take(limit)
        .filter(|&inst| is_computation(module, inst))
        .find(|&inst| module.users(module.result(inst)).all(|user| module.block_of(user) != Some(block)))
}

/// The successors at whose start the operands of `inst` are available.
///
/// The order decides overflow ids and which copy serves a use, so it is the one in which sequences were recorded:
/// the last operand of the branch first, except that labels which are equal modulo 13 stay together.
fn targets(module: &Module, block: Block, inst: Inst) -> Blocks {
    const BUCKETS: u32 = 13;
    let (mut found, bucket) = (Blocks::new(), |block| module.label(block).0 % BUCKETS);
    for to in module.successors(block) {
        let is_available = |(_, id)| module.is_available_before(id, module.first_inst(to));
        if !found.contains(&to) && module.id_operands(inst).all(is_available) {
            found.insert(found.iter().position(|&other| bucket(other) == bucket(to)).unwrap_or(0), to);
        }
    }
    found
}

/// The merge block of the construct, if each edge into it brings a copy and it gets none of its own.
fn join(module: &Module, block: Block, inst: Inst, targets: &[Block]) -> Option<Block> {
    let merge = module.merge_block(block).or_else(|| module.merge_block(module.nesting(block).construct?))?;
    let is_wanted = module.dominates(block, merge)
        && !targets.contains(&merge)
        && module.incoming(merge).all(|from| targets.iter().any(|&to| module.dominates(to, from)))
        && (module.pointer(module.result(inst)).is_none() || has_variable_pointers(module));
    is_wanted.then_some(merge)
}

pub(super) const PASS: Pass =
    Pass::new("propagate_instructions_down", "Move computations into the successors of their blocks", attempt)
        .burst(5)
        .then(&["propagate_instructions_down"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let (module, mut inst) = (fuzz.module(), None);
    let block = fuzz.pick_block(|block| {
        inst = (1..WINDOW)
            .contains(&module.successors(block).take(WINDOW).count())
            .then(|| candidate(module, block, WINDOW))
            .flatten();
        inst.is_some() && module.is_reachable(block)
    })?;
    let targets = targets(module, block, inst?);
    // Where several copies could serve a use, Khronos' tool picks one by hash order.
    let is_ambiguous = || targets.iter().any(|&a| targets.iter().any(|&b| module.strictly_dominates(a, b)));
    (!fuzz.rules().original_only || !is_ambiguous()).then_some(())?;
    fuzz.commit(proto::TransformationPropagateInstructionDown {
        block_id: module.label(block).0,
        successor_id_to_fresh_id: fresh_id_for_each(fuzz, &targets)?,
        phi_fresh_id: fuzz.fresh_id(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const STEP: &str = "{propagate_instruction_down: {block_id: %b, phi_fresh_id: %joined,
        successor_id_to_fresh_id: [pair(%first, %one), pair(%second, %two)]}}";

    fn diamond(before: &str, after: &str) -> Case {
        Case::new(&format!(
            "%b = OpLabel | {before} | OpSelectionMerge %merge None | OpBranchConditional %true %first %second
            %first = OpLabel | OpBranch %merge | %second = OpLabel | OpBranch %merge | %merge = OpLabel | {after}"
        ))
    }

    /// `%b` branches back to the loop header `%first`, or out to `%second`.
    fn latch(code: &str) -> Case {
        Case::new(&format!(
            "%n = OpSNegate %int %int_1 | OpBranch %first | %first = OpLabel | OpLoopMerge %second %b None | OpBranch %b
            %b = OpLabel | {code} | OpBranchConditional %false %first %second | %second = OpLabel"
        ))
    }

    const X: &str = "%x = OpSNegate %int %int_1";

    #[test]
    fn rejects_a_block_with_nothing_to_move_and_missing_ids() {
        let case = diamond(X, "%y = OpSNegate %int %x | OpReturn | %island = OpLabel");
        let rule = |name: &str| case.reject(&STEP.replace("%b", name));
        assert_eq!(rule("%island"), Reject::Rule(case.id("island"), "is unreachable"));
        assert_eq!(rule("%first"), Reject::Rule(case.id("first"), "has no computation that can move down"));
        assert_eq!(rule("%merge"), Reject::Rule(case.id("merge"), "has no successor that the operands reach"));
        assert_eq!(case.reject(&STEP.replace("%two", "%joined")), Reject::NotFresh(case.id("joined")));
        let incomplete = STEP.replace("%second", "%merge");
        assert_eq!(case.reject(&incomplete), Reject::NoIdFor(case.id("second")));
        case.with_overflow_ids().apply(&incomplete).assert_has("%second = OpLabel | %1000 = OpSNegate %int %int_1");
    }

    #[test]
    fn rejects_a_value_that_copies_cannot_replace() {
        let rule = |before: &str, after: &str| match diamond(before, after).reject(STEP) {
            Reject::Rule(_, rule) => rule,
            other => panic!("{other}"),
        };
        assert_eq!(rule(X, r#"OpName %x "x""#), "has a name");
        assert_eq!(
            rule(X, "OpReturn | %island = OpLabel | %y = OpSNegate %int %x"),
            "has a use that no copy would reach"
        );
        assert_eq!(rule(X, "; version 1.4 | OpDecorate %x NoSignedWrap"), "has a decoration that a phi cannot have");
        assert_eq!(
            rule("%x = OpSConvert %short %int_1", "OpCapability StorageBuffer16BitAccess"),
            "cannot pass through a phi"
        );
    }

    #[test]
    fn the_copies_inherit_decorations_and_facts() {
        let mut case = diamond(X, "OpDecorate %x RelaxedPrecision");
        case.apply(STEP).assert_has("OpDecorate %joined RelaxedPrecision");
        assert!(case.cx.facts().are_synonyms(case.id("one"), case.id("joined")));
        let mut case = diamond(X, "; fact {id_is_irrelevant: {result_id: %x}}");
        case.apply(STEP);
        assert!(["one", "two", "joined"].iter().all(|name| case.cx.is_irrelevant(case.id(name))));
    }

    #[test]
    fn a_division_does_not_move_to_a_block_that_other_paths_enter() {
        let case = latch("%x = OpSDiv %int %int_7 %n");
        assert_eq!(case.hazard(STEP), Some(Hazard::Behaviour(case.id("x"), SPECULATED)));
        assert_eq!(latch("%x = OpIAdd %int %int_7 %n").hazard(STEP), None);
    }

    #[test]
    fn copies_that_are_available_together_must_agree() {
        let case = latch("%x = OpIAdd %int %undef_int %n");
        assert_eq!(case.hazard(STEP), Some(Hazard::Behaviour(case.id("x"), "may differ between its copies")));
        let case = latch("%x = OpFDiv %float %float_1 %float_3");
        assert_eq!(case.hazard(STEP), Some(Hazard::InexactFloat(case.id("x"))));
    }
}
