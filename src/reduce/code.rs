//! Cuts that remove instructions.

use super::draft::{Cut, cut};
use super::tidy::{declarations, is_unused};
use super::view::View;
use crate::ir::{Op, opcodes};

/// Stores, calls, atomics, barriers and whatever else does more than give a result.
pub(super) fn effects(view: &View) -> Vec<Cut> {
    let module = &view.module;
    let is_effect = |&inst: &_| match module.op(inst) {
        op if opcodes::is_terminator(op) || opcodes::is_merge(op) => false,
        op => op == Op::FunctionCall || opcodes::is_atomic(op) || !module.result(inst).is_some(),
    };
    view.code().filter(is_effect).map(|inst| cut(inst, move |draft| draft.discard(inst))).collect()
}

/// Functions, instructions and declarations that nothing uses.
pub(super) fn unused(view: &View) -> Vec<Cut> {
    let module = &view.module;
    let funcs = module.funcs().iter().map(|&func| (func, module.func_inst(func)));
    let funcs = funcs.filter(|&(_, inst)| is_unused(module, inst));
    let others = view.code().chain(declarations(module)).filter(|&inst| is_unused(module, inst));
    (funcs.map(|(func, inst)| cut(inst, move |draft| draft.remove_function(func))))
        .chain(others.map(|inst| cut(inst, move |draft| draft.discard(inst))))
        .collect()
}

/// Initialisers, memory operands, branch weights, and the controls of loops, selections and functions.
pub(super) fn options(view: &View) -> Vec<Cut> {
    let module = &view.module;
    let headers = module.funcs().iter().map(|&func| module.func_inst(func));
    let plain = |inst| -> Option<Vec<u32>> {
        // Scopes come with the flags that the memory model needs, so only an access without any is made plain.
        Some(match (module.op(inst), module.operands(inst)) {
            (Op::Variable, &[class, _]) => vec![class],
            (Op::Load, &[pointer, _]) => vec![pointer],
            (Op::Store | Op::CopyMemory, &[pointer, source, _]) => vec![pointer, source],
            (Op::BranchConditional, &[condition, yes, no, _, _]) => vec![condition, yes, no],
            (Op::SelectionMerge, &[merge, (1..)]) => vec![merge, 0],
            (Op::LoopMerge, &[merge, target, (1..), ..]) => vec![merge, target, 0],
            (Op::Function, &[(1..), ty]) => vec![0, ty],
            _ => return None,
        })
    };
    let sites = view.code().chain(declarations(module)).chain(headers).filter_map(|inst| Some((inst, plain(inst)?)));
    sites.map(|(inst, operands)| cut(inst, move |draft| draft.set_operands(inst, operands.iter().copied()))).collect()
}
