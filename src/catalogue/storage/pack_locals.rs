//! Makes variables of one function elements of a new struct or array. Each becomes an access chain, whose index later
//! steps may hide if it leads into an array.
//!
//! ```diff
//! # %Pack = OpTypeStruct %float %int
//! + %pack = OpVariable %ptr_Function_Pack Function
//! - %a = OpVariable %ptr_Function_int Function
//! - %b = OpVariable %ptr_Function_float Function
//! + %a = OpAccessChain %ptr_Function_int %pack %uint_1
//! + %b = OpAccessChain %ptr_Function_float %pack %uint_0
//!   OpStore %a %int_7
//! ```
//! ```json
//! {pack_locals: {variable_id: [%a, %b], slot_id: [%uint_1, %uint_0], fresh_id: %pack,
//!   pointer_type_id: %ptr_Function_Pack}}
//! ```

use crate::catalogue::prelude::*;
use crate::step::NewVariable;

/// A variable with more uses than this is left alone, so that a step stays cheap.
const MAX_USES: usize = 256;
const NOT_PACKABLE: &str = "an undecorated local variable that is only accessed and indexed";

pub(crate) struct Plan {
    pack: NewVariable,
    variables: Vec<Inst>,
    /// The first instruction after the function's variables.
    chains_before: Inst,
}

impl Transformation for proto::TransformationPackLocals {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let m = cx.module();
        let variables = self.variable_id.iter().map(|id| cx.def(id)).collect::<Result<Vec<Inst>, _>>()?;
        let first = variables.first().copied().filter(|_| variables.len() == self.slot_id.len());
        let first = first.ok_or(Reject::Malformed("there is no variable, or not one slot for each"))?;
        let initializer = Some(Id(self.initializer_id)).filter(|id| id.is_some());
        let pack = NewVariable::of_type(cx, self.fresh_id, Id(self.pointer_type_id), initializer, m.func_of(first))?;
        let is_aggregate = matches!(m.ty(pack.pointee), Type::Struct { .. } | Type::Array { .. });
        require(is_aggregate, Reject::NotA(pack.pointee, "a struct or an array"))?;
        let initial_values = initializer.and_then(|id| m.def(id)).filter(|&inst| m.op(inst) == Op::ConstantComposite);

        let mut taken: Vec<(Inst, u32)> = Vec::new();
        for (&variable, index) in variables.iter().zip(self.slot_id.iter().map(Id::from)) {
            let id = m.result(variable);
            require(is_packable(m, variable), Reject::NotA(id, NOT_PACKABLE))?;
            require(m.func_of(variable) == m.func_of(first), Reject::Rule(id, "is in another function"))?;
            let slot = m.constant_bits(index).filter(|_| matches!(m.value_type(index), Type::Int { width: 32, .. }));
            let slot = slot.and_then(|bits| i32::try_from(bits).ok()).map(i32::cast_unsigned);
            let slot = slot.filter(|&slot| m.element_type(pack.pointee, slot) == Some(pointee(m, variable)));
            let slot = slot.ok_or(Reject::NotA(index, "the index of an element of the variable's type"))?;
            let is_free = taken.iter().all(|other| other.0 != variable && other.1 != slot);
            require(is_free, Reject::Malformed("a variable or a slot is repeated"))?;
            taken.push((variable, slot));
            let (old, new) = (m.operand(variable, 1), initial_values.map(|inst| m.operand(inst, slot as usize)));
            require(!old.is_some() || new == Some(old), Reject::Rule(id, "would lose its initializer"))?;
        }
        let mut rest = std::iter::successors(Some(first), |&inst| m.next(inst));
        let chains_before = rest.find(|&inst| m.can_insert_before(Op::AccessChain, inst));
        Ok(Plan { pack, variables, chains_before: chains_before.ok_or(Reject::CannotInsert)? })
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        plan.pack.hazard(cx)?;
        let ty = plan.pack.pointee;
        require(!cx.module().is_decorated(ty), Hazard::Behaviour(ty, "has decorations that the variables lack"))?;
        let mut constants = self.slot_id.iter().chain([&self.initializer_id]).map(Id::from);
        constants.try_for_each(|id| require(!cx.is_irrelevant(id), Hazard::Behaviour(id, "may change")))
    }

    fn apply(&self, plan: Plan, edit: &mut Edit) {
        let pack = plan.pack.declare(edit);
        for (variable, &slot) in plan.variables.into_iter().zip(&self.slot_id) {
            edit.ir.move_to(variable, Pos::Before(plan.chains_before));
            edit.ir.rewrite(variable, Op::AccessChain, [pack.0, slot]);
        }
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        let names: Vec<String> = self.variable_id.iter().map(|id| format!("%{id}")).collect();
        format!("Pack {} into the new variable %{}.", names.join(", "), self.fresh_id)
    }
}

fn pointee(m: &Module, variable: Inst) -> Id {
    m.pointer(m.result(variable)).map_or(Id::NONE, |(_, pointee)| pointee)
}

/// Whether an access chain can stand in for the variable. A call or a debug declaration needs the variable itself.
fn is_packable(m: &Module, inst: Inst) -> bool {
    let id = m.result(inst);
    let takes_a_chain =
        |op| matches!(op, Op::Load | Op::Store | Op::CopyMemory | Op::CopyObject) || opcodes::is_access_chain(op);
    m.op(inst) == Op::Variable
        && m.block_of(inst).is_some()
        && m.is_plain_data(pointee(m, inst))
        && !m.is_decorated(id)
        && m.users(id).enumerate().all(|(count, user)| count < MAX_USES && takes_a_chain(m.op(user)))
}

pub(super) const PASS: Pass = Pass::new("pack_locals", "Merge local variables into a struct or an array", attempt)
    .weight(5)
    .burst(2)
    .then(&["obfuscate_constants"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    /// How many variables after the first are looked at.
    const WINDOW: usize = 16;
    const MAX_SCALARS: u32 = 64;
    let m = fuzz.module();
    let suits = |inst| is_packable(m, inst) && m.scalar_count(pointee(m, inst)) <= MAX_SCALARS;
    let first = fuzz.pick_inst(&[Op::Variable], suits)?;
    let is_array = fuzz.random.coin();
    let mut variables: Vec<Inst> = std::iter::successors(Some(first), |&inst| m.next(inst))
        .take(WINDOW)
        .filter(|&inst| (!is_array || pointee(m, inst) == pointee(m, first)) && suits(inst))
        .take(fuzz.random.range(2..=5) as usize)
        .collect();
    (variables.len() > 1 && fuzz.steps_left() > 2 * variables.len()).then_some(())?;
    fuzz.random.shuffle(&mut variables);
    let variable_id: Vec<u32> = variables.iter().map(|&inst| m.result(inst).0).collect();
    let types: Vec<Id> = variables.iter().map(|&inst| pointee(m, inst)).collect();
    let mut initial_values: Vec<Id> = variables.iter().map(|&inst| m.operand(inst, 1)).collect();
    let is_fixed = |&id: &Id| m.def_op(id).is_none_or(opcodes::is_fixed_constant);
    initial_values.iter().all(is_fixed).then_some(())?;

    let count = types.len() as u32;
    let ty = if is_array {
        let length = fuzz.ensure_int(count, false)?;
        fuzz.ensure_array_type(types[0], length)?
    } else {
        fuzz.ensure_struct_type(&types)?
    };
    let mut initializer_id = 0;
    if initial_values.iter().any(|id| id.is_some()) {
        for (value, &element) in initial_values.iter_mut().zip(&types).filter(|(value, _)| !value.is_some()) {
            *value = fuzz.ensure_null(element)?;
        }
        initializer_id = fuzz.ensure_composite(ty, &initial_values, Relevant)?.0;
    }
    let slot_id = (0..count).map(|slot| fuzz.ensure_int(slot, false).map(u32::from)).collect::<Option<_>>()?;
    let pointer_type_id = fuzz.ensure_pointer_type(StorageClass::Function, ty)?.0;
    let fresh_id = fuzz.fresh_id();
    fuzz.commit(proto::TransformationPackLocals { variable_id, slot_id, fresh_id, pointer_type_id, initializer_id })
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = "; needs %ptr_Function_arr2_int %uint_0 %uint_1 %int_1
        ; fact {id_is_irrelevant: {result_id: %int_1}} | OpDecorate %low RelaxedPrecision
        %start = OpConstantComposite %arr2_int %int_7 %null_int
        %a = OpVariable %ptr_Function_int Function %int_7 | %b = OpVariable %ptr_Function_int Function
        %low = OpVariable %ptr_Function_int Function | %passed = OpVariable %ptr_Function_int Function
        %real = OpVariable %ptr_Function_float Function | %call = OpFunctionCall %void %f %passed
        %sig = OpTypeFunction %void %ptr_Function_int
        %f = OpFunction %void None %sig | %p = OpFunctionParameter %ptr_Function_int | %body = OpLabel
        %far = OpVariable %ptr_Function_int Function | OpReturn | OpFunctionEnd";

    fn step(variables: &str, slots: &str) -> String {
        format!(
            "{{pack_locals: {{variable_id: [{variables}], slot_id: [{slots}], fresh_id: %pack,
                pointer_type_id: %ptr_Function_arr2_int, initializer_id: %start}}}}"
        )
    }

    #[test]
    fn rejects_variables_that_must_stay_and_slots_that_do_not_fit() {
        let case = Case::new(MODULE);
        let reject = |variables, slots| case.reject(&step(variables, slots));
        let no_slot = |name| Reject::NotA(case.id(name), "the index of an element of the variable's type");
        assert_eq!(reject("%b", ""), Reject::Malformed("there is no variable, or not one slot for each"));
        assert_eq!(reject("%low", "%uint_1"), Reject::NotA(case.id("low"), NOT_PACKABLE));
        assert_eq!(reject("%passed", "%uint_1"), Reject::NotA(case.id("passed"), NOT_PACKABLE));
        assert_eq!(reject("%a, %far", "%uint_0, %uint_1"), Reject::Rule(case.id("far"), "is in another function"));
        assert_eq!(reject("%real", "%uint_1"), no_slot("uint_1"));
        assert_eq!(reject("%b", "%uint_2"), no_slot("uint_2"));
        assert_eq!(reject("%a, %b", "%uint_0, %uint_0"), Reject::Malformed("a variable or a slot is repeated"));
        assert_eq!(reject("%a", "%uint_1"), Reject::Rule(case.id("a"), "would lose its initializer"));
    }

    #[test]
    fn initializers_are_kept_and_indices_stay_fixed() {
        let mut case = Case::new(MODULE);
        assert_eq!(case.hazard(&step("%b", "%int_1")), Some(Hazard::Behaviour(case.id("int_1"), "may change")));
        case.apply(&step("%a, %b", "%uint_0, %uint_1"))
            .assert_has("%pack = OpVariable %ptr_Function_arr2_int Function %start");
    }
}
