//! Takes operations out of a program, so that the bugs which need them cannot show.

use std::collections::{BTreeMap, BTreeSet};

use super::traits::{instructions, name};
use crate::ir::grammar::ExtSet;
use crate::ir::{Editor, Id, Inst, Module, NO_OPERANDS, Op, opcodes};

fn is_maskable(module: &Module, inst: Inst) -> bool {
    let is_glsl = module.ext_inst(inst).is_some_and(|(set, _)| set == ExtSet::Glsl);
    (is_glsl || opcodes::is_pure(module.op(inst)) || module.op(inst) == Op::SpecConstantOp)
        && !matches!(module.op(inst), Op::Phi | Op::CopyObject)
        && (!module.is_global(inst) || module.op(inst) == Op::SpecConstantOp)
        && module.is_plain_data(module.result_type(inst))
}

/// Those of `operations` that can be taken out of `module`, starting with the least change.
pub(super) fn maskable(module: &Module, operations: &[String]) -> Vec<String> {
    let mut uses: BTreeMap<String, Option<usize>> = BTreeMap::new();
    for (inst, name) in instructions(module).map(|inst| (inst, name(module, inst))) {
        if operations.contains(&name) {
            let count = uses.entry(name).or_insert(Some(0));
            *count = count.filter(|_| is_maskable(module, inst)).map(|count| count + 1);
        }
    }
    let ranked: BTreeSet<_> = uses.into_iter().filter_map(|(name, count)| Some((count?, name))).collect();
    ranked.into_iter().map(|(_, name)| name).collect()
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
