//! Turns the store of a loaded value into an OpCopyMemory. The load stays. Both are in one block, with no store,
//! copy or writing atomic between them.
//!
//! ```diff
//! # %source = OpVariable %ptr_Function_int Function %int_5
//! # %target = OpVariable %ptr_Function_int Function
//!   %value = OpLoad %int %source
//! - OpStore %target %value
//! + OpCopyMemory %target %source
//! ```
//! ```json
//! {replace_load_store_with_copy_memory: {load_instruction_descriptor: at(%value, OpLoad, 0),
//!   store_instruction_descriptor: at(%value, OpStore, 0)}}
//! ```

use super::transfer;
use crate::analysis::pointers::Pointer;
use crate::analysis::risky::pure_glsl_op;
use crate::analysis::stages::takes_derivatives;
use crate::catalogue::prelude::*;

/// How far before a store a pass looks for its load.
const REACH: usize = 32;

#[derive(Clone, Copy)]
pub(crate) struct Plan {
    load: Inst,
    store: Inst,
    source: Id,
    target: Id,
}

impl Plan {
    fn between(self, module: &Module) -> impl Iterator<Item = Inst> {
        std::iter::successors(module.next(self.load), |&inst| module.next(inst))
            .take_while(move |&inst| inst != self.store)
    }
}

impl Transformation for proto::TransformationReplaceLoadStoreWithCopyMemory {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        use StorageClass::{Function, Input, Private, Uniform, UniformConstant};
        let module = cx.module();
        let (load, store) = (cx.find(&self.load_instruction_descriptor)?, cx.find(&self.store_instruction_descriptor)?);
        let is_pair = (module.op(load), module.op(store)) == (Op::Load, Op::Store)
            && module.operand(store, 1) == module.result(load)
            && module.block_of(load) == module.block_of(store)
            && module.inst_order(load) < module.inst_order(store);
        require(is_pair, Reject::Malformed("the instructions are not a load and a store of its value in one block"))?;
        let plan = Plan { load, store, source: module.operand(load, 0), target: module.operand(store, 0) };
        let ty = transfer::pointee(cx, plan.target, plan.source)?;
        let is_whole = !module.holds(ty).contains(Holds::STORAGE_ONLY);
        require(is_whole, Reject::Rule(ty, "may only be loaded and stored"))?;

        let ignores_barriers =
            matches!(module.pointer(plan.source), Some((UniformConstant | Input | Uniform | Private | Function, _)));
        let may_change = |inst| match module.op(inst) {
            Op::MemoryBarrier | Op::MemoryNamedBarrier => !ignores_barriers,
            op => is_write(op),
        };
        require(!plan.between(module).any(may_change), Reject::Rule(plan.source, "may change before the store"))?;
        Ok(plan)
    }

    fn hazard(&self, plan: &Plan, cx: &Context) -> Result<(), Hazard> {
        let (module, &Plan { load, store, source, target }) = (cx.module(), plan);
        transfer::hazard(cx, load, 1, &[source])?;
        transfer::hazard(cx, store, 2, &[target])?;
        if cx.live_block(store).is_none() {
            return Ok(());
        }
        let is_constant =
            Pointer::of(module, source).is_some_and(|pointer| pointer.is_read_only() && !pointer.is_shared());
        // A later step may put a store to irrelevant memory between the two.
        let is_settled = !cx.points_to_irrelevant(source) || cx.points_to_irrelevant(target);
        let stays = is_constant || is_settled && plan.between(module).all(|inst| is_quiet(module, inst));
        require(stays, Hazard::Behaviour(source, "may change between the load and the copy"))?;
        let value = module.result(load);
        require(
            !module.has_decoration(value, Decoration::RelaxedPrecision),
            Hazard::Behaviour(value, "has relaxed precision"),
        )
    }

    fn apply(&self, plan: Plan, edit: &mut Edit) {
        edit.ir.rewrite(plan.store, Op::CopyMemory, [plan.target, plan.source]);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        let [load, store] =
            [&self.load_instruction_descriptor, &self.store_instruction_descriptor].map(InstructionDescriptor::phrase);
        format!("Turn {store} into a copy of the memory that {load} reads.")
    }
}

fn is_write(op: Op) -> bool {
    use Op::*;
    (AtomicStore..=AtomicXor).contains(&op)
        || matches!(op, Store | CopyMemory | CopyMemorySized)
        || matches!(op, AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT | AtomicFlagTestAndSet | AtomicFlagClear)
}

/// Whether `inst` is known neither to write nor to synchronise.
fn is_quiet(module: &Module, inst: Inst) -> bool {
    let op = module.op(inst);
    opcodes::is_pure(op)
        || op == Op::Load
        || takes_derivatives(op)
        || (Op::SampledImage..=Op::ImageDrefGather).contains(&op)
        || module.is_non_semantic(inst)
        || pure_glsl_op(module, inst).is_some()
}

pub(super) const PASS: Pass =
    Pass::new("replace_loads_stores_with_copy_memories", "Turn stores of loaded values into memory copies", attempt)
        .burst(5)
        .then(&["adjust_memory_operands_masks"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let module = fuzz.module();
    let load_of = |store: Inst| {
        let load = module.def(module.operand(store, 1)).filter(|&load| module.op(load) == Op::Load)?;
        let earlier = std::iter::successors(module.prev(store), |&inst| module.prev(inst));
        earlier.take(REACH).take_while(|&inst| !is_write(module.op(inst))).find(|&inst| inst == load)
    };
    let store = fuzz.pick_inst(&[Op::Store], |store| load_of(store).is_some())?;
    fuzz.commit(proto::TransformationReplaceLoadStoreWithCopyMemory {
        load_instruction_descriptor: fuzz.describe(load_of(store)?),
        store_instruction_descriptor: fuzz.describe(store),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    const STEP: &str = "{replace_load_store_with_copy_memory: {load_instruction_descriptor: at(%value, OpLoad, 0),
        store_instruction_descriptor: at(%mark, OpStore, 0)}}";

    fn case(class: &str, between: &str) -> Case {
        Case::new(&format!(
            "%source = OpVariable %ptr_{class}_float {class} | %target = OpVariable %ptr_Function_float Function
             %value = OpLoad %float %source | {between} | %mark = OpFAdd %float %value %value | OpStore %target %value
             %f = OpFunction %void None %fn_void | %body = OpLabel | OpReturn | OpFunctionEnd"
        ))
    }

    #[test]
    fn needs_a_pair_in_one_block_with_no_write_between() {
        assert!(matches!(case("Private", "OpBranch %next | %next = OpLabel").reject(STEP), Reject::Malformed(_)));
        let barrier = "OpMemoryBarrier %uint_2 %uint_264";
        assert_eq!(case("Workgroup", "").hazard(STEP), None);
        for case in [case("Private", "OpStore %target %float_1"), case("Workgroup", barrier)] {
            assert_eq!(case.reject(STEP), Reject::Rule(case.id("source"), "may change before the store"));
        }
    }

    #[test]
    fn a_storage_only_number_cannot_be_copied() {
        let case = Case::new(
            "OpCapability StorageInputOutput16 | %in = OpVariable %ptr_Input_half Input | %out = OpVariable %ptr_Output_half Output
             %value = OpLoad %half %in | OpStore %out %value",
        );
        assert_eq!(
            case.reject(&STEP.replace("%mark", "%value")),
            Reject::Rule(case.id("half"), "may only be loaded and stored")
        );
    }

    #[test]
    fn calls_barriers_modf_and_later_stores_can_change_the_source() {
        for (class, between) in [
            ("Private", "%call = OpFunctionCall %void %f"),
            ("Workgroup", "OpControlBarrier %uint_2 %uint_2 %uint_264"),
            ("Private", "%part = OpExtInst %float %glsl Modf %float_1 %source"),
            ("Private", "; fact {pointee_value_is_irrelevant_fact: {pointer_id: %source}}"),
        ] {
            assert_eq!(
                case(class, between).hazard(STEP).map(Hazard::phrase),
                Some("may change between the load and the copy")
            );
        }
    }

    #[test]
    fn volatility_and_precision_are_kept() {
        let hazard = |more| case("Private", more).hazard(STEP).map(Hazard::phrase);
        assert_eq!(hazard("OpDecorate %source Volatile"), Some("is volatile"));
        assert_eq!(hazard("OpDecorate %value RelaxedPrecision"), Some("has relaxed precision"));
    }
}
