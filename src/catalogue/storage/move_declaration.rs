//! Moves a type, a constant or a global variable up or down among the module's declarations. It passes none that it
//! names or that names it, and none that equals it, since other steps take the first that matches.
//!
//! ```diff
//! + %seven = OpConstant %int 7
//!   %Pair = OpTypeStruct %int %int
//! - %seven = OpConstant %int 7
//! ```
//! ```json
//! {move_declaration: {result_id: %seven, past_id: %Pair}}
//! ```

use crate::catalogue::prelude::*;

/// How many declarations one step may pass.
const REACH: usize = 64;

impl Transformation for proto::TransformationMoveDeclaration {
    type Plan = (Inst, Pos);

    fn check(&self, cx: &Context) -> Result<(Inst, Pos), Reject> {
        let (m, inst, past) = (cx.module(), cx.def(self.result_id)?, cx.def(self.past_id)?);
        require(is_movable(m, inst), Reject::NotA(Id(self.result_id), "a declaration that can move"))?;
        let is_down = m.inst_order(inst) < m.inst_order(past);
        let can_pass = passable(m, inst, is_down).any(|other| other == past);
        require(can_pass, Reject::Rule(Id(self.past_id), "cannot be passed"))?;
        Ok((inst, if is_down { Pos::After(past) } else { Pos::Before(past) }))
    }

    fn apply(&self, (inst, to): (Inst, Pos), edit: &mut Edit) {
        edit.ir.move_to(inst, to);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        format!("Move the declaration of %{} past that of %{}.", self.result_id, self.past_id)
    }
}

fn is_movable(m: &Module, inst: Inst) -> bool {
    let (op, id) = (m.op(inst), m.result(inst));
    // The operands of such a decoration have to be declared before its target.
    let is_tied = m.notes(id).any(|note| matches!(m.op(note.inst), Op::DecorateId | Op::MemberDecorateIdEXT));
    m.is_global(inst)
        && (m.is_type(id) || op.is_constant() || matches!(op, Op::Variable | Op::Undef))
        && !m.is_opaque(inst)
        && !is_tied
        && !m.next(inst).is_some_and(|next| is_fence(m, next))
}

/// Whether the order around `inst` may matter in ways that operands do not show. One with no result declares a forward
/// pointer, or continues the declaration before it.
fn is_fence(m: &Module, inst: Inst) -> bool {
    m.is_opaque(inst) || !m.result(inst).is_some()
}

/// The declarations that `inst` can move past in one direction, nearest first.
fn passable(m: &Module, inst: Inst, is_down: bool) -> impl Iterator<Item = Inst> {
    let neighbour = move |&from: &Inst| if is_down { m.next(from) } else { m.prev(from) };
    let names = move |user: Inst, named: Inst| {
        m.result_type(user) == m.result(named) || m.id_operands(user).any(|(_, id)| id == m.result(named))
    };
    let words = move |inst: Inst| (m.op(inst), m.result_type(inst), m.operands(inst));
    std::iter::successors(neighbour(&inst), neighbour).take(REACH).take_while(move |&other| {
        !is_fence(m, other)
            && !m.next(other).is_some_and(|next| is_fence(m, next))
            && !names(inst, other)
            && !names(other, inst)
            && words(inst) != words(other)
    })
}

pub(super) const PASS: Pass =
    Pass::new("move_declarations", "Reorder types, constants and global variables", attempt).weight(3).burst(6);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let m = fuzz.module();
    let id = if fuzz.random.percent(40) { fuzz.pick_type(|_| true) } else { fuzz.pick_global(|_| true) }?;
    let (inst, is_down) = (m.def(id)?, fuzz.random.coin());
    let past = [is_down, !is_down].into_iter().find_map(|is_down| fuzz.random.pick_from(passable(m, inst, is_down)))?;
    fuzz.commit(proto::TransformationMoveDeclaration { result_id: id.0, past_id: m.result(past).0 })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(moved: &str, past: &str) -> String {
        format!("{{move_declaration: {{result_id: %{moved}, past_id: %{past}}}}}")
    }

    #[test]
    fn a_declaration_stays_between_what_it_names_and_what_names_or_equals_it() {
        let mut case = Case::new(
            "%two = OpConstant %uint 2 | %Other = OpTypeStruct %uint | %Array = OpTypeArray %uint %two
             %Twin = OpTypeStruct %uint | %sum = OpIAdd %uint %two %two",
        );
        for (moved, past) in [("two", "Array"), ("two", "Twin"), ("two", "uint"), ("Array", "two"), ("Twin", "Other")] {
            assert_eq!(case.reject(&step(moved, past)), Reject::Rule(case.id(past), "cannot be passed"));
        }
        assert_eq!(case.reject(&step("sum", "two")), Reject::NotA(case.id("sum"), "a declaration that can move"));
        case.apply(&step("two", "Other")).assert_has("%Other = OpTypeStruct %uint | %two = OpConstant %uint 2");
    }

    #[test]
    fn nothing_passes_a_forward_pointer() {
        let case = Case::new(
            "; version 1.5 | OpCapability PhysicalStorageBufferAddresses | OpMemoryModel PhysicalStorageBuffer64 GLSL450
             %one = OpConstant %uint 1 | OpTypeForwardPointer %Link PhysicalStorageBuffer | %Node = OpTypeStruct %Link
             %Link = OpTypePointer PhysicalStorageBuffer %Node | OpMemberDecorate %Node 0 Offset 0",
        );
        assert_eq!(case.reject(&step("Node", "one")), Reject::Rule(case.id("one"), "cannot be passed"));
    }
}
