//! Types, constants, global variables, entry points and function signatures.

use rustc_hash::FxHashSet;

use super::invalid::Verdict;
use super::{ids, typing};
use crate::ir::{Func, Id, Inst, Module, Op, Section, StorageClass, Type, limits};

pub(super) fn verify_globals(m: &Module) -> Verdict {
    let mut announced: FxHashSet<Id> = FxHashSet::default();
    for inst in m.section(Section::Globals) {
        let op = m.op(inst);
        if op == Op::TypeForwardPointer {
            let pointer = m.operand(inst, 0);
            let is_pointer = matches!(m.def_op(pointer), Some(Op::TypePointer | Op::TypeUntypedPointerKHR));
            m.demand_of(is_pointer, inst, pointer, "is not a pointer type")?;
            announced.insert(pointer);
            continue;
        }
        let is_declaration = op.is_type() || op.is_constant() || matches!(op, Op::Variable | Op::Undef);
        if !is_declaration {
            // Extensions add declarations of their own, but no instruction of the core grammar is one.
            m.demand(op > Op::PtrDiff || matches!(op, Op::Nop | Op::ExtInst), inst, "is outside any function")?;
            continue;
        }
        let ty = Some(m.result_type(inst)).filter(|ty| ty.is_some());
        for id in m.id_operands(inst).map(|(_, id)| id).chain(ty) {
            let is_earlier = m.def(id).is_some_and(|def| match m.is_global(def) {
                true => m.inst_order(def) < m.inst_order(inst),
                false => op > Op::PtrDiff,
            });
            let is_announced = op.is_type() && announced.contains(&id);
            m.demand_of(is_earlier || is_announced, inst, id, "is not declared before it")?;
        }
        if op.is_type() {
            m.demand(is_sound_type(m, m.result(inst)), inst, "is not a well-formed type")?;
            // A struct of matrices is three levels deeper than SPIR-V counts it.
            m.demand(m.type_depth(m.result(inst)) <= limits::TYPE_DEPTH + 3, inst, "nests types more than 255 deep")?;
        } else {
            m.demand(is_sound_value(m, inst), inst, typing::ILL_TYPED)?;
        }
    }
    Ok(())
}

fn is_sound_type(m: &Module, id: Id) -> bool {
    let is_element = |ty: Id| !matches!(m.ty(ty), Type::Absent | Type::Void | Type::Function { .. });
    match m.ty(id) {
        Type::Int { width, .. } | Type::Float { width } => width > 0,
        Type::Vector { component, count } => {
            count >= 1
                && matches!(
                    m.ty(component),
                    Type::Bool | Type::Int { .. } | Type::Float { .. } | Type::Pointer { .. } | Type::Other(_)
                )
        }
        Type::Matrix { column, count } => {
            (2..=4).contains(&count)
                && m.def_op(column) == Some(Op::TypeVector)
                && m.def_op(m.lanes(column).0) == Some(Op::TypeFloat)
        }
        Type::Array { element, length } => {
            let size = m.def(id).map_or(Id::NONE, |inst| m.operand(inst, 1));
            is_element(element)
                && length != Some(0)
                && matches!(m.value_type(size), Type::Int { .. })
                && !matches!(m.def_op(size), Some(Op::Undef | Op::ConstantNull))
        }
        Type::RuntimeArray { element } => is_element(element),
        Type::Struct { members } => members.iter().all(|member| is_element(member.into())),
        Type::Pointer { pointee, .. } => m.is_type(pointee),
        Type::Function { returns, parameters } => {
            m.is_type(returns) && parameters.iter().all(|parameter| is_element(parameter.into()))
        }
        Type::Void | Type::Bool | Type::Other(_) | Type::Absent => true,
    }
}

fn is_sound_value(m: &Module, inst: Inst) -> bool {
    let (ty, operands) = (m.result_type(inst), m.operands(inst));
    match (m.op(inst), m.ty(ty)) {
        (Op::Variable, Type::Pointer { class: StorageClass::Function, .. }) => false,
        (Op::Variable, Type::Other(op)) => op == Op::TypePointer,
        (Op::Variable, _) => typing::is_plausible(m, inst),
        (_, Type::Void | Type::Function { .. }) => false,
        (Op::ConstantTrue | Op::ConstantFalse | Op::SpecConstantTrue | Op::SpecConstantFalse, ty) => ty == Type::Bool,
        (Op::Constant | Op::SpecConstant, Type::Int { width, .. } | Type::Float { width }) => {
            operands.len() == width.div_ceil(32) as usize
        }
        (Op::Constant | Op::SpecConstant, ty) => ty == Type::Other(Op::TypeFloat),
        (Op::ConstantComposite | Op::SpecConstantComposite, Type::Other(_)) => true,
        (Op::ConstantComposite | Op::SpecConstantComposite, _) => {
            typing::lists_elements(m, ty, operands)
                && operands.iter().all(|id| m.def_op(id.into()) != Some(Op::Variable))
        }
        _ => true,
    }
}

pub(super) fn verify_entry_points(m: &Module) -> Verdict {
    for entry in m.entry_points() {
        let has_body = m.func(entry.function).and_then(|func| m.entry_block(func)).is_some();
        m.demand_of(has_body, entry.inst, entry.function, "is not a function with a body")?;
        for id in entry.interface.iter().map(Id::from) {
            let is_variable = m.def(id).is_some_and(|def| {
                m.is_global(def) && matches!(m.op(def), Op::Variable | Op::UntypedVariableKHR | Op::Nop)
            });
            m.demand_of(is_variable, entry.inst, id, "is not a global variable")?;
        }
    }
    Ok(())
}

pub(super) fn verify_signature(m: &Module, func: Func) -> Verdict {
    let header = m.func_inst(func);
    std::iter::once(header).chain(m.parameters(func)).try_for_each(|inst| ids::verify_defined(m, inst))?;
    let matches = matches!(m.ty(m.operand(header, 1)), Type::Function { returns, parameters }
        if returns == m.return_type(func)
            && m.parameters(func).map(|inst| m.result_type(inst)).eq(parameters.iter().map(Id::from)));
    m.demand(matches, header, "does not match its function type")
}
