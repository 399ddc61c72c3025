//! Cuts that remove functions, parameters and entry points.

use super::draft::{Cut, Draft, cut};
use super::view::View;
use crate::ir::{BlockPos, Func, Id, Inst, Module, Op, Pos, opcodes};

/// The only call and the only return of `func`, if its body can move to that call.
fn inlinable(module: &Module, func: Func) -> Option<(Inst, Inst)> {
    let only = |all: Vec<Inst>| all.first().copied().filter(|_| all.len() == 1);
    let call = only(module.users(module.func_id(func)).collect()).filter(|&user| module.callee(user) == Some(func))?;
    let exit = only(module.func_body(func).filter(|&inst| opcodes::is_return(module.op(inst))).collect())?;
    (!module.is_loop_header(module.block_of(call)?)).then_some((call, exit))
}

fn move_into_caller(draft: &mut Draft, func: Func) -> Option<()> {
    let (call, exit) = inlinable(draft, func)?;
    let (block, entry) = (draft.block_of(call)?, draft.entry_block(func)?);
    let callers_entry = draft.entry_block(draft.block_func(block))?;
    for (index, parameter) in draft.parameters(func).collect::<Vec<_>>().into_iter().enumerate() {
        draft.replace(parameter, draft.operand(call, index + 1));
    }
    for variable in draft.body(entry).filter(|&inst| draft.op(inst) == Op::Variable).collect::<Vec<_>>() {
        draft.move_to(variable, Pos::Start(callers_entry));
    }
    let (rest_label, entry_label) = (draft.fresh_id(), draft.label(entry));
    let rest = draft.split_off(call, rest_label);
    draft.insert_effect(Pos::End(block), Op::Branch, [entry_label]);
    draft.replace(call, draft.operand(exit, 0));
    draft.rewrite(exit, Op::Branch, [rest_label]);
    for moved in draft.blocks(func).collect::<Vec<_>>() {
        draft.move_block(moved, BlockPos::Before(rest));
    }
    draft.remove_function(func);
    Some(())
}

/// A function that is called once moves to its call.
pub(super) fn inline(view: &View) -> Vec<Cut> {
    let module = &view.module;
    let funcs = module.funcs().iter().copied().filter(|&func| inlinable(module, func).is_some());
    funcs.map(|func| cut(module.func_inst(func), move |draft| _ = move_into_caller(draft, func))).collect()
}

pub(super) fn drop_parameters(view: &View) -> Vec<Cut> {
    let module = &view.module;
    let drop = |func: Func, parameter: Inst, draft: &mut Draft| {
        let index = draft.parameters(func).position(|other| other == parameter)?;
        let without = |words: &[u32]| [&words[..=index], &words[index + 2..]].concat();
        let header = draft.func_inst(func);
        let signature = without(draft.operands(draft.def(draft.operand(header, 1))?));
        let signature = draft.ensure(Op::TypeFunction, Id::NONE, &signature);
        draft.set_operand(header, 1, signature);
        for call in draft.calls_to(func).collect::<Vec<_>>() {
            let operands = without(draft.operands(call));
            draft.set_operands(call, operands);
        }
        draft.remove(parameter);
        Some(())
    };
    let all = module.funcs().iter().flat_map(|&func| module.parameters(func).map(move |parameter| (func, parameter)));
    let unused = all.filter(|&(_, parameter)| module.uses(module.result(parameter)).next().is_none());
    unused.map(|(func, parameter)| cut(parameter, move |draft| _ = drop(func, parameter, draft))).collect()
}

/// A module with several entry points loses one.
pub(super) fn drop_entry_points(view: &View) -> Vec<Cut> {
    let drop = |entry: Inst, function: Id| {
        cut(entry, move |draft| {
            if draft.entry_points().count() > 1 {
                draft.remove(entry);
            }
            if draft.entry_points().all(|other| other.function != function) {
                let modes: Vec<Inst> = draft.users(function).filter(|&user| draft.block_of(user).is_none()).collect();
                modes.into_iter().for_each(|mode| draft.remove(mode));
            }
        })
    };
    view.module.entry_points().map(|entry| drop(entry.inst, entry.function)).collect()
}
