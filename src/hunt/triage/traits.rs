//! What a program holds that may set off a bug: its operations, and the kinds of step that made it.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;
use rustc_hash::FxHashSet;
use spirv::GlslStd450Op;

use crate::Sequence;
use crate::ir::grammar::ExtSet;
use crate::ir::{Editor, Id, Inst, Module, NO_OPERANDS, Op, Section, opcodes};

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
        Variable | Load | Store | AccessChain | InBoundsAccessChain => Weight::Memory,
        SpecConstantOp => Weight::Work,
        _ if module.is_global(inst) => Weight::Declaration,
        _ => Weight::Work,
    })
}

fn name(module: &Module, inst: Inst) -> String {
    let glsl =
        module.ext_inst(inst).filter(|(set, _)| *set == ExtSet::Glsl).and_then(|(_, it)| GlslStd450Op::from_u32(it));
    match (glsl, module.operands(inst).first()) {
        (Some(function), _) => format!("{function:?}"),
        (None, Some(&inner)) if module.op(inst) == Op::SpecConstantOp => {
            format!("OpSpecConstantOp {}", opcodes::name(inner))
        }
        _ => opcodes::name(module.opcode(inst)),
    }
}

fn instructions(module: &Module) -> impl Iterator<Item = Inst> + Clone {
    module.section(Section::Globals).chain(module.funcs().iter().flat_map(|&func| module.func_body(func)))
}

/// How often each operation comes.
pub(super) fn operations(module: &Module) -> BTreeMap<String, usize> {
    let mut counts = BTreeMap::new();
    instructions(module).for_each(|inst| *counts.entry(name(module, inst)).or_default() += 1);
    counts
}

pub(super) struct Telling {
    pub operations: Vec<String>,
    /// They are those that the compiler changed and what feeds those, and so hold no bystander.
    pub is_sharp: bool,
}

/// Gives what the compiler makes of a module, if it writes one.
pub(super) type Compile<'a> = &'a mut dyn FnMut(&[u8]) -> Result<Option<Module>>;

/// The operations of a reduced module that say most about its bug. `compiled` is what the compiler made of it.
pub(super) fn telling_operations(module: &Module, compiled: Option<&Module>, compile: Compile) -> Result<Telling> {
    let weightiest = |insts: &mut dyn Iterator<Item = Inst>| {
        let weighed: BTreeSet<_> = insts.filter_map(|inst| Some((weight(module, inst)?, name(module, inst)))).collect();
        let top = weighed.first().map(|(weight, _)| *weight);
        (top, weighed.into_iter().filter(|(weight, _)| Some(*weight) == top).map(|(_, name)| name).collect())
    };
    if let Some((compiled, changed)) = compiled.and_then(|compiled| Some((compiled, changed(module, compiled)?))) {
        let mut involved = changed.clone();
        for &inst in &changed {
            for (index, feeder) in module.id_operands(inst).filter_map(|(index, id)| Some((index, module.def(id)?))) {
                let is_weighty = weight(module, feeder).is_some_and(|weight| weight <= Weight::Carriage);
                if is_weighty && (changed.len() > MOST_PROBED || !is_bystander(module, compiled, inst, index, compile)?)
                {
                    involved.push(feeder);
                }
            }
        }
        let (top, operations) = weightiest(&mut involved.into_iter());
        if top.is_some_and(|top| top <= Weight::Carriage) {
            return Ok(Telling { operations, is_sharp: true });
        }
    }
    Ok(Telling { operations: weightiest(&mut instructions(module)).1, is_sharp: false })
}

/// Whether the compiler rewrites `inst` in the same way whatever its operand `index` is. What feeds that is then only
/// there to give it a value for which the rewrite is wrong.
fn is_bystander(module: &Module, compiled: &Module, inst: Inst, index: usize, compile: Compile) -> Result<bool> {
    let result = module.result(inst);
    let ty = module.type_of(module.operand(inst, index)).filter(|ty| module.is_plain_data(*ty));
    let (Some(rewritten), Some(ty), false) = (compiled.def(result), ty, module.is_global(inst)) else {
        return Ok(false);
    };
    let (mut probe, unknown) = (module.clone(), Id(module.bound()));
    let mut editor = Editor::new(&mut probe);
    editor.declare(Op::Undef, ty, unknown, NO_OPERANDS);
    editor.set_operand(inst, index, unknown);
    drop(editor);
    Ok(compile(&probe.to_bytes())?.is_some_and(|again| {
        let is_alike =
            |it| name(&again, it) == name(compiled, rewritten) && spelling(&again, it) != spelling(&probe, inst);
        again.def(result).is_some_and(is_alike)
    }))
}

fn spelling(module: &Module, inst: Inst) -> (u32, Id, Id, &[u32]) {
    (module.opcode(inst), module.result_type(inst), module.result(inst), module.operands(inst))
}

/// The instructions that `compiled` does not have as they are. `None` if it has kept too few to tell.
fn changed(module: &Module, compiled: &Module) -> Option<Vec<Inst>> {
    let kept: FxHashSet<_> = instructions(compiled).map(|inst| spelling(compiled, inst)).collect();
    let changed: Vec<Inst> = instructions(module).filter(|inst| !kept.contains(&spelling(module, *inst))).collect();
    (2 * changed.len() < instructions(module).count()).then_some(changed)
}

fn is_maskable(module: &Module, inst: Inst) -> bool {
    let is_glsl = module.ext_inst(inst).is_some_and(|(set, _)| set == ExtSet::Glsl);
    (is_glsl || opcodes::is_pure(module.op(inst)) || module.op(inst) == Op::SpecConstantOp)
        && !matches!(module.op(inst), Op::Phi | Op::CopyObject)
        && (!module.is_global(inst) || module.op(inst) == Op::SpecConstantOp)
        && module.is_plain_data(module.result_type(inst))
}

/// The one of `operations` that can be taken out of `module` with the least change.
pub(super) fn easiest_to_mask(module: &Module, operations: &[String]) -> Option<String> {
    let mut uses: BTreeMap<String, Option<usize>> = BTreeMap::new();
    for (inst, name) in instructions(module).map(|inst| (inst, name(module, inst))) {
        if operations.contains(&name) {
            let count = uses.entry(name).or_insert(Some(0));
            *count = count.filter(|_| is_maskable(module, inst)).map(|count| count + 1);
        }
    }
    uses.into_iter().filter_map(|(name, count)| Some((count?, name))).min().map(|(_, name)| name)
}

/// Another program, in which each of these operations gives one of its operands, or else zero. `None` if that leaves
/// an array without a length or the like.
pub(super) fn without(module: &[u8], operations: &[String]) -> Option<Vec<u8>> {
    let mut module = Module::read(module).ok()?;
    let is_masked = |inst: &Inst| is_maskable(&module, *inst) && operations.contains(&name(&module, *inst));
    let masked: Vec<Inst> = instructions(&module).filter(is_masked).collect();
    let mut editor = Editor::new(&mut module);
    for inst in masked {
        let (ty, result) = (editor.result_type(inst), editor.result(inst));
        editor.remove_notes(result);
        if editor.is_global(inst) {
            editor.rewrite(inst, Op::ConstantNull, NO_OPERANDS);
            continue;
        }
        let alike = editor.id_operands(inst).map(|(_, id)| id).filter(|id| editor.type_of(*id) == Some(ty));
        let value = alike.min_by_key(|id| editor.is_constant(*id)).unwrap_or_else(|| {
            let zero = Id(editor.bound());
            editor.declare(Op::ConstantNull, ty, zero, NO_OPERANDS);
            zero
        });
        editor.rewrite(inst, Op::CopyObject, [value]);
    }
    drop(editor);
    Some(module.to_bytes()).filter(|bytes| crate::Module::from_bytes(bytes).is_ok())
}

#[cfg(test)]
mod tests {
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
        fn of(module: &Module, compiled: Option<&Module>, compile: Compile) -> Telling {
            telling_operations(module, compiled, compile).unwrap()
        }
        let only_after_a_division = &mut |probe: &[u8]| Ok(Module::read(probe).ok());
        let telling = of(&before, Some(&after), only_after_a_division);
        assert!(telling.is_sharp && telling.operations == ["OpSDiv", "OpSNegate"]);
        assert_eq!(of(&before, Some(&after), &mut |_| Ok(Some(after.clone()))).operations, ["OpSNegate"]);

        let telling = of(&before, None, only_after_a_division);
        assert!(!telling.is_sharp && telling.operations == ["OpIEqual", "OpSDiv", "OpSNegate"]);
        assert_eq!(
            of(&module("OpStore %8 %10"), None, only_after_a_division).operations,
            ["OpLoad", "OpStore", "OpVariable"]
        );
    }

    #[test]
    fn a_masked_module_is_valid_and_has_all_its_other_operations() {
        let masked = without(&module(CODE).to_bytes(), &["OpSDiv".into(), "OpIEqual".into()]).unwrap();
        let left = operations(&Module::read(&masked).unwrap());
        assert_eq!(
            ["OpSDiv", "OpIEqual", "OpSNegate", "OpSelect"].map(|it| left.contains_key(it)),
            [false, false, true, true]
        );
        assert_eq!(easiest_to_mask(&module(CODE), &["OpStore".into(), "OpSNegate".into()]).unwrap(), "OpSNegate");
        assert_eq!(easiest_to_mask(&module(CODE), &["OpStore".into()]), None);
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
