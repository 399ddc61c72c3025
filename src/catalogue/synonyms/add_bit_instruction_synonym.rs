//! Computes a scalar OpBitwiseAnd, OpBitwiseOr, OpBitwiseXor or OpNot again, one bit at a time. The last new
//! instruction is a synonym of the old one. The example has 8 bits to stay short; Vulkan allows only 32.
//!
//! ```diff
//! # ; has a hazard
//! # OpCapability Int8
//! # %byte = OpTypeInt 8 0
//! # %a = OpConstant %byte 5
//! + %a0 = OpBitFieldUExtract %byte %a %uint_0 %uint_1
//! + %n0 = OpNot %byte %a0
//! + %a1 = OpBitFieldUExtract %byte %a %uint_1 %uint_1
//! + %n1 = OpNot %byte %a1
//! + %a2 = OpBitFieldUExtract %byte %a %uint_2 %uint_1
//! + %n2 = OpNot %byte %a2
//! + %a3 = OpBitFieldUExtract %byte %a %uint_3 %uint_1
//! + %n3 = OpNot %byte %a3
//! + %a4 = OpBitFieldUExtract %byte %a %uint_4 %uint_1
//! + %n4 = OpNot %byte %a4
//! + %a5 = OpBitFieldUExtract %byte %a %uint_5 %uint_1
//! + %n5 = OpNot %byte %a5
//! + %a6 = OpBitFieldUExtract %byte %a %uint_6 %uint_1
//! + %n6 = OpNot %byte %a6
//! + %a7 = OpBitFieldUExtract %byte %a %uint_7 %uint_1
//! + %n7 = OpNot %byte %a7
//! + %r1 = OpBitFieldInsert %byte %n0 %n1 %uint_1 %uint_1
//! + %r2 = OpBitFieldInsert %byte %r1 %n2 %uint_2 %uint_1
//! + %r3 = OpBitFieldInsert %byte %r2 %n3 %uint_3 %uint_1
//! + %r4 = OpBitFieldInsert %byte %r3 %n4 %uint_4 %uint_1
//! + %r5 = OpBitFieldInsert %byte %r4 %n5 %uint_5 %uint_1
//! + %r6 = OpBitFieldInsert %byte %r5 %n6 %uint_6 %uint_1
//! + %r7 = OpBitFieldInsert %byte %r6 %n7 %uint_7 %uint_1
//!   %not = OpNot %byte %a
//! ```
//! ```json
//! {add_bit_instruction_synonym: {instruction_result_id: %not, fresh_ids: [
//!     %a0, %n0, %a1, %n1, %a2, %n2, %a3, %n3, %a4, %n4, %a5, %n5, %a6, %n6, %a7, %n7,
//!     %r1, %r2, %r3, %r4, %r5, %r6, %r7]}}
//! ```

use super::rules::{decoration_hazard, recomputing_hazard};
use super::usage::put_to_use;
use crate::catalogue::prelude::*;

const OPS: [Op; 4] = [Op::BitwiseAnd, Op::BitwiseOr, Op::BitwiseXor, Op::Not];

pub(crate) struct Plan {
    inst: Inst,
    /// The constants 0, 1, 2 and so on, one for each bit.
    offsets: Vec<Id>,
}

/// The width of `inst`, if it is a scalar bitwise instruction whose operands have its type.
fn width_of(m: &Module, inst: Inst) -> Option<u32> {
    let ty = m.result_type(inst);
    let Type::Int { width: width @ 2..=64, .. } = m.ty(ty) else { return None };
    (OPS.contains(&m.op(inst)) && m.id_operands(inst).all(|(_, id)| m.type_of(id) == Some(ty))).then_some(width)
}

fn ids_needed(m: &Module, inst: Inst, width: u32) -> usize {
    (m.operands(inst).len() + 2) * width as usize - 1
}

impl Transformation for proto::TransformationAddBitInstructionSynonym {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let (m, id) = (cx.module(), Id(self.instruction_result_id));
        let inst = cx.def(id)?;
        let width = width_of(m, inst).ok_or(Reject::NotA(id, "a scalar bitwise instruction of one type"))?;
        require(self.fresh_ids.len() == ids_needed(m, inst, width), Reject::NoIdFor(id))?;
        cx.all_fresh(&self.fresh_ids)?;
        let offsets = (0..width).map(|bit| cx.find_scalar(m.find_int_type(32, false)?, bit.into(), Relevant));
        let offsets = offsets.collect::<Option<_>>().ok_or(Reject::Missing("an unsigned constant for each bit"))?;
        Ok(Plan { inst, offsets })
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        let id = Id(self.instruction_result_id);
        require(plan.offsets.len() == 32, Hazard::Vulkan(id, "does not have 32 bits"))?;
        if cx.is_irrelevant(id) {
            return Ok(());
        }
        decoration_hazard(cx.module(), id)?;
        recomputing_hazard(cx, plan.inst)
    }

    fn spell(&self, _: &Plan, spelling: &mut Spelling) {
        spelling.op(Op::BitFieldUExtract);
        spelling.op(Op::BitFieldInsert);
    }

    fn apply(&self, Plan { inst, offsets }: Plan, edit: &mut Edit) {
        let (op, ty, one) = (edit.ir.op(inst), edit.ir.result_type(inst), offsets[1]);
        let operands: Vec<Id> = edit.ir.operands(inst).iter().map(Id::from).collect();
        let mut fresh = self.fresh_ids.iter().map(Id::from);
        let mut emit = |op, operands: &[Id]| {
            let id = fresh.next().expect("check counted the ids");
            edit.ir.insert(Pos::Before(inst), op, ty, id, operands.iter().copied());
            id
        };
        let bits = offsets.iter().map(|&offset| {
            let inputs: Vec<Id> = operands.iter().map(|&id| emit(Op::BitFieldUExtract, &[id, offset, one])).collect();
            emit(op, &inputs)
        });
        let bits: Vec<Id> = bits.collect();
        let higher = bits.iter().zip(&offsets).skip(1);
        let whole = higher.fold(bits[0], |lower, (&bit, &offset)| emit(Op::BitFieldInsert, &[lower, bit, offset, one]));
        edit.facts.add_synonym(&edit.ir, whole, Id(self.instruction_result_id));
    }

    fn fresh_ids(&self) -> Vec<u32> {
        self.fresh_ids.clone()
    }

    fn explain(&self) -> String {
        format!("Compute %{} again, one bit at a time.", self.instruction_result_id)
    }
}

pub(super) const PASS: Pass =
    Pass::new("add_bit_instruction_synonyms", "Recompute bitwise operations one bit at a time", attempt)
        .weight(2)
        .burst(1)
        .then(&["apply_id_synonyms"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let m = Some(fuzz.module()).filter(|m| m.allows(Term::Op(Op::BitFieldInsert)))?;
    let inst = fuzz.pick_inst(&OPS, |inst| {
        width_of(m, inst) == Some(32)
            // Nothing is expanded twice, nor are the pieces of an expansion.
            && m.def_op(m.operand(inst, 0)) != Some(Op::BitFieldUExtract)
            && m.prev(inst).is_none_or(|prev| m.op(prev) != Op::BitFieldInsert)
            && fuzz.facts().can_make_synonym_of(m, m.result(inst))
            && recomputing_hazard(fuzz, inst).is_ok()
    })?;
    let (instruction_result_id, count) = (m.result(inst).0, ids_needed(m, inst, 32));
    fuzz.afford(m.func_of(inst), count + 32).filter(|()| fuzz.steps_left() > 40)?;
    (0..32).try_for_each(|bit| fuzz.ensure_int(bit, false).map(drop))?;
    let fresh_ids = fuzz.fresh_ids(count);
    let synonym = Id(*fresh_ids.last()?);
    fuzz.commit(proto::TransformationAddBitInstructionSynonym { instruction_result_id, fresh_ids })?;
    put_to_use(fuzz, &synonym.into()).or(Some(()))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(id: &str, count: u32) -> String {
        let ids: Vec<u32> = (1000..1000 + count).collect();
        format!("{{add_bit_instruction_synonym: {{instruction_result_id: {id}, fresh_ids: {ids:?}}}}}")
    }

    fn with_offsets(code: &str) -> Case {
        Case::new(&(0..32).fold(format!("{code} | ; needs"), |text, bit| format!("{text} %uint_{bit}")))
    }

    #[test]
    fn rejects_mixed_signedness_and_missing_ids() {
        let case = Case::new("%mixed = OpBitwiseOr %int %int_1 %uint_1 | %not = OpNot %int %int_1");
        let mixed = Reject::NotA(case.id("mixed"), "a scalar bitwise instruction of one type");
        assert_eq!(case.reject(&step("%mixed", 127)), mixed);
        assert_eq!(case.reject(&step("%not", 127)), Reject::NoIdFor(case.id("not")));
        assert_eq!(case.reject(&step("%not", 95).replace("1001", "1000")), Reject::NotFresh(Id(1000)));
        assert_eq!(case.reject(&step("%not", 95)), Reject::Missing("an unsigned constant for each bit"));
    }

    #[test]
    fn the_last_id_is_the_synonym() {
        let mut case = with_offsets("%x = OpBitwiseXor %int %int_1 %int_2");
        case.apply(&step("%x", 127));
        assert!(case.cx.facts().are_synonyms(Id(1126), case.id("x")));
    }

    #[test]
    fn other_widths_and_irrelevant_operands_are_hazards() {
        let case = with_offsets("OpCapability Int16 | %narrow = OpNot %short %short_1 | %loose = OpNot %int %int_1")
            .fact("{id_is_irrelevant: {result_id: %int_1}}");
        assert_eq!(case.hazard(&step("%narrow", 47)), Some(Hazard::Vulkan(case.id("narrow"), "does not have 32 bits")));
        assert!(matches!(case.hazard(&step("%loose", 95)), Some(Hazard::Behaviour(id, _)) if id == case.id("int_1")));
    }

    #[test]
    fn the_pieces_of_an_expansion_are_never_expanded() {
        let case = with_offsets("%x = OpBitwiseXor %int %int_1 %int_2");
        let options = crate::fuzz::Options { steps: Some(200), passes: vec![PASS.name.into()], ..Default::default() };
        let donors = crate::catalogue::Donors::new(Vec::new());
        let variant = crate::fuzz::run(&case.cx, &donors, &options, 0, &mut |_, _| std::ops::ControlFlow::Continue(()));
        let expanded = variant.steps.iter().filter_map(|step| match step.transformation.as_ref()? {
            proto::transformation::Transformation::AddBitInstructionSynonym(step) => Some(step.instruction_result_id),
            _ => None,
        });
        assert_eq!(expanded.collect::<Vec<_>>(), [case.id("x").0]);
    }
}
