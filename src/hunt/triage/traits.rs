//! What a program holds that may set off a bug: its operations, and the kinds of step that made it.

use std::collections::BTreeSet;

use anyhow::Result;
use rustc_hash::FxHashSet;

use crate::Sequence;
use crate::arithmetic::{Glsl, Operator};
use crate::ir::grammar::ExtSet;
use crate::ir::{Editor, Id, Inst, Module, NO_OPERANDS, Op, Section, opcodes};

/// Starts the name of the operation of a specialization constant.
pub(super) const SPECIALIZED: &str = "OpSpecConstantOp ";
/// A compiler that changes more instructions than this is not asked about each.
const MOST_PROBED: usize = 16;

/// Kinds that mostly make room for others.
const ENABLERS: &[&str] = &[
    "add_type_",
    "add_constant_",
    "add_global_",
    "add_local_variable",
    "add_dead_block",
    "add_function",
    "add_loop_preheader",
    "compute_data_synonym_fact_closure",
    "record_synonymous_constants",
    "replace_id_with_synonym",
    "split_block",
];

/// The kinds of step that say most about a bug which needs them all.
pub(super) fn telling_kinds(sequence: &Sequence) -> Vec<String> {
    let all: BTreeSet<&str> = sequence.iter().map(|step| step.kind()).collect();
    let is_telling = |kind: &str| !ENABLERS.iter().any(|it| kind.starts_with(it));
    let has_telling = all.iter().any(|kind| is_telling(kind));
    all.into_iter().filter(|kind| !has_telling || is_telling(kind)).map(String::from).collect()
}

/// How much an operation says about a bug, most first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Weight {
    Work,
    /// It may only carry a value to where it is observed.
    Carriage,
    Memory,
    Declaration,
}

fn weight(module: &Module, inst: Inst) -> Option<Weight> {
    use Op::*;
    Some(match module.op(inst) {
        Function | FunctionParameter | FunctionEnd | Label | Branch | Return | ReturnValue | Unreachable => {
            return None;
        }
        Line | NoLine | Nop | ExtInstImport | SelectionMerge | Constant | ConstantTrue | ConstantFalse => return None,
        TypeVoid | TypeFunction | TypePointer | TypeInt | TypeFloat | TypeBool | TypeVector => return None,
        _ if module.is_non_semantic(inst) => return None,
        CompositeExtract | CompositeConstruct | CopyObject | Bitcast | Select | UConvert | SConvert | FConvert
        | ConvertFToS | ConvertFToU | ConvertSToF | ConvertUToF => Weight::Carriage,
        // How a boolean is read from a buffer.
        INotEqual
            if module.def_op(module.operand(inst, 0)) == Some(Load) && module.is_constant(module.operand(inst, 1)) =>
        {
            Weight::Carriage
        }
        Variable | Load | Store | AccessChain | InBoundsAccessChain => Weight::Memory,
        SpecConstantOp => Weight::Work,
        _ if module.is_global(inst) => Weight::Declaration,
        _ => Weight::Work,
    })
}

pub(super) fn operator_name(operator: Operator) -> String {
    match operator {
        Operator::Core(op) => opcodes::name(op as u32),
        Operator::Glsl(function) => format!("{function:?}"),
    }
}

pub(super) fn name(module: &Module, inst: Inst) -> String {
    let glsl = module.ext_inst(inst).filter(|(set, _)| *set == ExtSet::Glsl).and_then(|(_, it)| Glsl::from_u32(it));
    match (glsl, module.operands(inst).first()) {
        (Some(function), _) => operator_name(Operator::Glsl(function)),
        (None, Some(&inner)) if module.op(inst) == Op::SpecConstantOp => {
            format!("{SPECIALIZED}{}", opcodes::name(inner))
        }
        _ => opcodes::name(module.opcode(inst)),
    }
}

pub(super) fn instructions(module: &Module) -> impl Iterator<Item = Inst> + Clone {
    module.section(Section::Globals).chain(module.funcs().iter().flat_map(|&func| module.func_body(func)))
}

pub(super) fn operations(module: &Module) -> BTreeSet<String> {
    instructions(module).map(|inst| name(module, inst)).collect()
}

/// The operation whose result is only carried on as `value`, if there is one.
pub(super) fn source(module: &Module, mut value: Id) -> Option<String> {
    loop {
        let inst = module.def(value)?;
        match weight(module, inst)? {
            Weight::Work => return Some(name(module, inst)),
            Weight::Carriage => {
                value = module.id_operands(inst).map(|it| it.1).filter(|id| !module.is_constant(*id)).last()?
            }
            _ => return None,
        }
    }
}

pub(super) struct Telling {
    pub operations: Vec<String>,
    /// They hold no bystander.
    pub is_sharp: bool,
}

/// Gives what the compiler makes of a module, if it writes one.
pub(super) type Compile<'a> = &'a mut dyn FnMut(&[u8]) -> Result<Option<Module>>;

/// Of the weightiest of `insts`.
fn weightiest(module: &Module, insts: impl Iterator<Item = Inst>) -> (Option<Weight>, Vec<String>) {
    let weighed: BTreeSet<_> = insts.filter_map(|inst| Some((weight(module, inst)?, name(module, inst)))).collect();
    let top = weighed.first().map(|(weight, _)| *weight);
    (top, weighed.into_iter().filter(|(weight, _)| Some(*weight) == top).map(|(_, name)| name).collect())
}

fn sharp(module: &Module, insts: impl Iterator<Item = Inst>) -> Option<Telling> {
    let (top, operations) = weightiest(module, insts);
    top.is_some_and(|top| top <= Weight::Carriage).then_some(Telling { operations, is_sharp: true })
}

/// The operations of a reduced module that say most about its bug, by the module alone.
pub(super) fn telling_operations(module: &Module) -> Telling {
    let has = |op| instructions(module).any(|inst| module.op(inst) == op);
    let has_flow = [Op::LoopMerge, Op::SelectionMerge, Op::FunctionCall].into_iter().any(has);
    let (has_loop, has_selection) = (has(Op::LoopMerge), has(Op::SelectionMerge));
    // Control flow that no cut could remove is the bug. Plain arithmetic then only steers it, or shows which way it went.
    let is_telling = |&inst: &Inst| match module.op(inst) {
        Op::BranchConditional => has_selection || !has_loop,
        op => !(has_flow && is_plain_arithmetic(op)),
    };
    Telling { operations: weightiest(module, instructions(module).filter(is_telling)).1, is_sharp: !has_flow }
}

fn is_plain_arithmetic(op: Op) -> bool {
    use Op::*;
    [SNegate..=FMul, LogicalEqual..=FUnordGreaterThanEqual, ShiftRightLogical..=Not].iter().any(|it| it.contains(&op))
}

/// The operations that the compiler changed in making `compiled`, and those feeding them that it needs for that.
pub(super) fn miscompiled_operations(module: &Module, compiled: &Module, compile: Compile) -> Result<Option<Telling>> {
    let Some(changed) = changed(module, compiled) else { return Ok(None) };
    let mut involved = changed.clone();
    for &inst in &changed {
        for (index, feeder) in module.id_operands(inst).filter_map(|(index, id)| Some((index, module.def(id)?))) {
            let is_weighty = weight(module, feeder).is_some_and(|weight| weight <= Weight::Carriage);
            if is_weighty && (changed.len() > MOST_PROBED || !is_bystander(module, compiled, inst, index, compile)?) {
                involved.push(feeder);
            }
        }
    }
    Ok(sharp(module, involved.into_iter()))
}

/// The operations whose results `compiled` no longer has.
pub(super) fn removed_operations(module: &Module, compiled: &Module) -> Option<Telling> {
    let is_gone = |&inst: &Inst| module.result(inst).is_some() && compiled.def(module.result(inst)).is_none();
    sharp(module, changed(module, compiled)?.into_iter().filter(is_gone))
}

/// Whether the compiler rewrites `inst` in the same way whatever its operand `index` is. What feeds that is then only
/// there to give it a value for which the rewrite is wrong.
fn is_bystander(module: &Module, compiled: &Module, inst: Inst, index: usize, compile: Compile) -> Result<bool> {
    let ty = module.type_of(module.operand(inst, index)).filter(|ty| module.is_plain_data(*ty));
    let Some(ty) = ty.filter(|_| !module.is_global(inst)) else { return Ok(false) };
    let (mut probe, unknown) = (module.clone(), Id(module.bound()));
    let mut editor = Editor::new(&mut probe);
    editor.declare(Op::Undef, ty, unknown, NO_OPERANDS);
    // A rule may want the same value in two places.
    editor.replace_uses(module.operand(inst, index), unknown, |module, user| !module.is_global(user));
    drop(editor);
    let became = |output: &Module| output.def(module.result(inst)).map(|it| name(output, it));
    Ok(compile(&probe.to_bytes())?.is_some_and(|again| {
        // What has no use may be removed for that reason alone.
        let is_comparable = became(compiled).is_some() || !module.result(inst).is_some();
        is_comparable
            && became(&again) == became(compiled)
            && changed(&probe, &again).is_some_and(|it| it.contains(&inst))
    }))
}

fn spelling(module: &Module, inst: Inst) -> (u32, Id, Id, &[u32]) {
    (module.opcode(inst), module.result_type(inst), module.result(inst), module.operands(inst))
}

/// The instructions that `compiled` does not have as they are. `None` if it has kept too few to tell, or has made
/// other blocks of them.
fn changed(module: &Module, compiled: &Module) -> Option<Vec<Inst>> {
    let kept: FxHashSet<_> = instructions(compiled).map(|inst| spelling(compiled, inst)).collect();
    let changed: Vec<Inst> = instructions(module).filter(|inst| !kept.contains(&spelling(module, *inst))).collect();
    let blocks = |module: &Module| module.funcs().iter().flat_map(|&func| module.blocks(func)).count();
    let keeps_flow = blocks(module) == blocks(compiled) && changed.iter().all(|&inst| module.op(inst) != Op::LoopMerge);
    (2 * changed.len() < instructions(module).count() && keeps_flow).then_some(changed)
}

#[cfg(test)]
mod tests {
    use super::super::masking::{maskable, without};
    use super::*;

    fn module(code: &str) -> Module {
        let text = format!(
            "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %1 \"main\"
             OpExecutionMode %1 LocalSize 1 1 1\n%2 = OpTypeVoid\n%3 = OpTypeFunction %2\n%4 = OpTypeInt 32 1
             %5 = OpTypeBool\n%6 = OpConstant %4 3\n%7 = OpTypePointer Private %4\n%8 = OpVariable %7 Private %6
             %1 = OpFunction %2 None %3\n%9 = OpLabel\n%10 = OpLoad %4 %8\n{code}\nOpReturn\nOpFunctionEnd"
        );
        Module::read(&crate::testing::assemble(&text, 0)).unwrap()
    }

    const CODE: &str = "%11 = OpSDiv %4 %10 %6\n%12 = OpSNegate %4 %11\n%13 = OpIEqual %5 %12 %6
                        %14 = OpSelect %4 %13 %10 %6\nOpStore %8 %14";

    #[test]
    fn a_bug_is_known_by_what_the_compiler_changed_and_what_feeds_that() {
        let (before, after) = (module(CODE), module(&CODE.replace("OpSNegate", "OpNot")));
        let of = |compile: Compile| miscompiled_operations(&before, &after, compile).unwrap().unwrap().operations;
        assert_eq!(of(&mut |probe| Ok(Module::read(probe).ok())), ["OpSDiv", "OpSNegate"]);
        assert_eq!(of(&mut |_| Ok(Some(after.clone()))), ["OpSNegate"]);

        assert_eq!(telling_operations(&before).operations, ["OpIEqual", "OpSDiv", "OpSNegate"]);
        assert_eq!(telling_operations(&module("OpStore %8 %10")).operations, ["OpLoad", "OpStore", "OpVariable"]);
    }

    #[test]
    fn a_value_is_traced_to_the_operation_that_made_it() {
        let module = module(&CODE.replace("%13 %10 %6", "%13 %6 %6"));
        assert_eq!(
            [14, 12, 10].map(|id| source(&module, Id(id))),
            [Some("OpIEqual".into()), Some("OpSNegate".into()), None]
        );
    }

    #[test]
    fn a_loop_is_known_without_the_way_that_it_counts() {
        for (test, step) in [("OpSLessThan", "OpIAdd"), ("OpUGreaterThan", "OpShiftRightLogical")] {
            let telling = telling_operations(&module(&format!(
                "OpBranch %20\n%20 = OpLabel\n%21 = OpPhi %4 %10 %9 %23 %20\n%22 = {test} %5 %21 %6\n%23 = {step} %4 %21 %6
                 %24 = OpBitReverse %4 %21\nOpLoopMerge %25 %20 None\nOpBranchConditional %22 %20 %25\n%25 = OpLabel"
            )));
            assert!(!telling.is_sharp && telling.operations == ["OpBitReverse", "OpLoopMerge", "OpPhi"]);
        }
    }

    #[test]
    fn a_masked_module_is_valid_and_has_all_its_other_operations() {
        let masked = without(&module(CODE).to_bytes(), &["OpSDiv".into(), "OpIEqual".into()]).unwrap();
        let left = operations(&Module::read(&masked).unwrap());
        assert_eq!(
            ["OpSDiv", "OpIEqual", "OpSNegate", "OpSelect"].map(|it| left.contains(it)),
            [false, false, true, true]
        );
        assert_eq!(maskable(&module(CODE), &["OpStore".into(), "OpSNegate".into()]), ["OpSNegate"]);
    }

    #[test]
    fn steps_that_only_make_room_do_not_tell() {
        let kinds = |kinds: &[&str]| {
            let steps: Vec<String> = kinds.iter().map(|kind| format!(r#"{{"{kind}": {{}}}}"#)).collect();
            telling_kinds(&Sequence::from_json(&format!(r#"{{"transformation": [{}]}}"#, steps.join(","))).unwrap())
        };
        assert_eq!(kinds(&["add_type_int", "store", "split_block", "load", "store"]), ["load", "store"]);
        assert_eq!(kinds(&["split_block", "add_type_int"]), ["add_type_int", "split_block"]);
    }
}
