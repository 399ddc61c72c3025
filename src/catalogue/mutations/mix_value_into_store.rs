//! Adds one scalar of a value to what a store writes. It changes behaviour, so it is made only under
//! `--allow-behaviour-change`. There it wires what a donated or generated function computes into a real output, so that
//! a compiler cannot delete the call.
//!
//! ```diff
//! # %out = OpVariable %ptr_Output_v2float Output
//! # OpDecorate %out Location 0
//! # ; stage Fragment
//!   %x = OpNot %int %int_n2
//! + %real = OpConvertSToF %float %x
//! + %both = OpCompositeConstruct %v2float %real %real
//! + %mixed = OpFAdd %v2float %null_v2float %both
//! - OpStore %out %null_v2float
//! + OpStore %out %mixed
//! ```
//! ```json
//! {mix_value_into_store: {store: at(%x, OpStore, 0), value_id: %x, fresh_ids: [%real, %both, %mixed]}}
//! ```

use super::influence::hazard_of_changing;
use crate::analysis::pointers::root_variable;
use crate::catalogue::functions::call_livesafe;
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Draft, Recipe, Stop, with_fresh_ids};

fn is_number(m: &Module, ty: Id) -> bool {
    matches!(m.ty(ty), Type::Int { width: 32, .. } | Type::Float { width: 32 })
}

fn is_source(m: &Module, ty: Id) -> bool {
    is_number(m, ty) || m.ty(ty) == Type::Bool
}

/// The type that `inst` writes, if it is a store of a 32-bit number or a vector of them.
fn stored_type(m: &Module, inst: Inst) -> Option<Id> {
    m.type_of(m.operand(inst, 1)).filter(|&ty| m.op(inst) == Op::Store && is_number(m, m.lanes(ty).0))
}

impl Recipe for proto::TransformationMixValueIntoStore {
    fn write(&self, draft: &mut Draft) -> Result<(), Stop> {
        let (cx, m, mut value) = (draft.cx, draft.m, Id(self.value_id));
        let store = cx.find(&self.store)?;
        let ty = stored_type(m, store).ok_or(Reject::Malformed("the instruction does not store 32-bit numbers"))?;
        let whole = cx.storable_value(value, store)?;
        let from = m.walk_type(whole, &self.index).filter(|&from| m.is_plain_data(whole) && is_source(m, from));
        let from = from.ok_or(Reject::Rule(value, "has no boolean or 32-bit number at those indices"))?;
        draft.sound_if(false, hazard_of_changing(cx, store));

        draft.before(store);
        if !self.index.is_empty() {
            let operands: Vec<Id> = std::iter::once(value).chain(self.index.iter().map(Id::from)).collect();
            value = draft.op(Op::CompositeExtract, from, &operands);
        }
        let (to, lanes) = m.lanes(ty);
        let is_float = matches!(m.ty(to), Type::Float { .. });
        value = match m.ty(from) {
            Type::Bool => {
                let (one, zero) =
                    (draft.scalar(to, if is_float { 1_f32.to_bits() } else { 1 })?, draft.scalar(to, 0_u32)?);
                draft.op(Op::Select, to, &[value, one, zero])
            }
            Type::Int { .. } if is_float => draft.op(Op::ConvertSToF, to, &[value]),
            _ => draft.cast(value, from, to),
        };
        if lanes > 1 {
            value = draft.op(Op::CompositeConstruct, ty, &vec![value; lanes as usize]);
        }
        let mixed = draft.op(if is_float { Op::FAdd } else { Op::IAdd }, ty, &[m.operand(store, 1), value]);
        draft.set_operand(store, 1, mixed);
        Ok(())
    }

    with_fresh_ids!();

    fn sentence(&self) -> String {
        format!("Add a scalar of %{} to what {} writes.", self.value_id, InstructionDescriptor::phrase(&self.store))
    }
}

pub(super) const PASS: Pass =
    Pass::new("wire_calls_into_outputs", "Add what a livesafe function computes to a real output", attempt)
        .weight(20)
        .burst(3)
        .staple()
        .changing_behaviour()
        .then(&["inline_functions"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let m = fuzz.module();
    let callee = m.func(fuzz.random.pick(fuzz.facts().livesafe_functions())?)?;
    let store = fuzz.pick_inst(&[Op::Store], |inst| is_output(m, inst) && fuzz.live_block(inst).is_some())?;
    let returned = pick_scalar(fuzz, m.return_type(callee)).map(|index| (None, index));
    let (variable, index) = returned.or_else(|| {
        let variable = pick_written_global(fuzz, callee)?;
        Some((Some(variable), pick_scalar(fuzz, m.pointer(variable)?.1)?))
    })?;

    let mut value = call_livesafe(fuzz, store, callee)?;
    if let Some(variable) = variable {
        value = Id(fuzz.fresh_id());
        fuzz.commit(proto::TransformationLoad {
            fresh_id: value.0,
            pointer_id: variable.0,
            instruction_to_insert_before: fuzz.describe(store),
            ..Default::default()
        })?;
    }
    let store = fuzz.describe(store);
    let step = proto::TransformationMixValueIntoStore { store, value_id: value.0, index, fresh_ids: Vec::new() };
    fuzz.commit_recipe(step).map(drop)
}

fn is_output(m: &Module, store: Inst) -> bool {
    use StorageClass::*;
    let is_seen_outside = m.pointer(m.operand(store, 0)).is_some_and(|(class, _)| !matches!(class, Function | Private));
    is_seen_outside && stored_type(m, store).is_some()
}

/// The path to a scalar of `ty` that can be mixed in.
fn pick_scalar(fuzz: &Fuzzer, mut ty: Id) -> Option<Vec<u32>> {
    let (m, mut path) = (fuzz.module(), Vec::new());
    m.is_plain_data(ty).then_some(())?;
    while let Some(count) = m.element_count(ty) {
        let index = fuzz.random.below(count as usize) as u32;
        ty = m.element_type(ty, index)?;
        path.push(index);
    }
    is_source(m, ty).then_some(path)
}

/// A Private variable that `func` writes near its end. The outputs of a donated entry point have become such variables.
fn pick_written_global(fuzz: &Fuzzer, func: Func) -> Option<Id> {
    const WINDOW: usize = 200;
    let m = fuzz.module();
    let blocks = std::iter::successors(m.last_block(func), |&block| m.prev_block(block));
    let code = blocks.flat_map(|block| std::iter::successors(Some(m.terminator(block)), |&inst| m.prev(inst)));
    let stores = code.take(WINDOW).filter(|&inst| m.op(inst) == Op::Store);
    let roots = stores.filter_map(|inst| root_variable(m, m.operand(inst, 0)));
    fuzz.random.pick_from(roots.filter(|&id| matches!(m.pointer(id), Some((StorageClass::Private, _)))))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str =
        "%number = OpVariable %ptr_Function_uint Function | %flag = OpVariable %ptr_Function_bool Function
        ; needs %null_v2bool %uint_0 | OpStore %number %uint_1 | OpStore %flag %true | %late = OpNot %int %int_1";

    fn step(store: u32, value: &str, rest: &str) -> String {
        format!("{{mix_value_into_store: {{store: at(%entry, OpStore, {store}), value_id: %{value}, {rest}}}}}")
    }

    #[test]
    fn rejects_what_is_not_a_number_or_not_there() {
        let case = Case::new(MODULE);
        let reject = |store, value| case.reject(&step(store, value, "fresh_ids: [%a]"));
        assert_eq!(reject(1, "uint_1"), Reject::Malformed("the instruction does not store 32-bit numbers"));
        assert_eq!(reject(0, "late"), Reject::Unavailable(case.id("late")));
        assert_eq!(
            reject(0, "null_v2bool"),
            Reject::Rule(case.id("null_v2bool"), "has no boolean or 32-bit number at those indices")
        );
    }

    #[test]
    fn a_boolean_counts_as_one_or_zero() {
        let mut case = Case::new(MODULE);
        let hazard = case.replay(&step(0, "null_v2bool", "index: [1], fresh_ids: [%a, %b, %c]"));
        assert_eq!(hazard, Some(Hazard::Deliberate));
        case.assert_has("%b = OpSelect %uint %a %uint_1 %uint_0 | %c = OpIAdd %uint %uint_1 %b | OpStore %number %c");
    }
}
