//! The cut that narrows 64-bit numbers to 32 bits.

use super::draft::{Cut, Draft};
use super::flow::cases;
use super::tidy::declarations;
use super::view::View;
use crate::ir::grammar::ExtSet;
use crate::ir::{Id, Inst, Module, Op, Section, Type};

/// In bits, of each lane of a number or a vector of them. A boolean has one.
pub(super) fn width(module: &Module, ty: Id) -> Option<u32> {
    match module.ty(module.lanes(ty).0) {
        Type::Bool => Some(1),
        Type::Int { width, .. } | Type::Float { width } => Some(width),
        _ => None,
    }
}

pub(super) fn is_conversion(op: Op) -> bool {
    matches!(op, Op::UConvert | Op::SConvert | Op::FConvert)
}

/// Whether `inst` is valid only as long as its numbers have 64 bits.
fn needs_width(module: &Module, inst: Inst) -> bool {
    use spirv::GlslStd450Op::{PackDouble2x32, UnpackDouble2x32};
    let operand_width = || module.type_of(module.operand(inst, 0)).and_then(|ty| width(module, ty));
    match module.op(inst) {
        Op::Bitcast => (width(module, module.result_type(inst)) == Some(64)) != (operand_width() == Some(64)),
        Op::SpecConstantOp => Op::from_u32(module.operand(inst, 0).0).is_some_and(is_conversion),
        Op::ConvertUToPtr | Op::ConvertPtrToU | Op::TypeImage => true,
        _ => [PackDouble2x32, UnpackDouble2x32]
            .iter()
            .any(|&op| module.ext_inst(inst) == Some((ExtSet::Glsl, op as u32))),
    }
}

pub(super) fn narrow(view: &View) -> Vec<Cut> {
    let module = &view.module;
    let all: Vec<Inst> = declarations(module).chain(view.code()).collect();
    let is_wide = |ty| width(module, ty) == Some(64);
    if !all.iter().any(|&inst| is_wide(module.result(inst))) || all.iter().any(|&inst| needs_width(module, inst)) {
        return Vec::new();
    }
    let narrowed = |inst| match (module.op(inst), module.operands(inst)) {
        (Op::TypeInt | Op::TypeFloat, [64, rest @ ..]) => Some([&[32], rest].concat()),
        (Op::Constant | Op::SpecConstant, &[low, high]) => Some(match module.ty(module.result_type(inst)) {
            Type::Float { .. } => vec![(f64::from_bits(u64::from(high) << 32 | u64::from(low)) as f32).to_bits()],
            _ => vec![low],
        }),
        (Op::Switch, &[selector, default, ..]) if module.type_of(Id(selector)).is_some_and(is_wide) => {
            let mut kept: Vec<[u32; 2]> = Vec::new();
            for case in cases(module, inst) {
                if kept.iter().all(|other| other[0] != case[0]) {
                    kept.push([case[0], case[2]]);
                }
            }
            Some([&[selector, default], kept.as_flattened()].concat())
        }
        _ => None,
    };
    // Types first: a switch's literals are read by its selector's width.
    let rewrites: Vec<(Inst, Vec<u32>)> = all.iter().filter_map(|&inst| Some((inst, narrowed(inst)?))).collect();
    let conversions: Vec<Inst> = view.code().filter(|&inst| is_conversion(module.op(inst))).collect();
    vec![Box::new(move |draft| {
        for (inst, operands) in &rewrites {
            match draft.op(*inst) {
                Op::Switch => draft.reroute(*inst, Op::Switch, operands),
                _ => draft.set_operands(*inst, operands.iter().copied()),
            }
        }
        unify_types(draft);
        conversions.iter().for_each(|&inst| respell_conversion(draft, inst));
    })]
}

/// Only aggregates and pointers may be declared twice.
fn unify_types(draft: &mut Draft) {
    for inst in draft.section(Section::Globals).collect::<Vec<_>>() {
        let op = draft.op(inst);
        let is_unique = matches!(op, Op::TypeInt | Op::TypeFloat | Op::TypeVector | Op::TypeMatrix | Op::TypeFunction);
        let first = draft.find_type(op, draft.operands(inst));
        if let Some(first) = first.filter(|&first| is_unique && first != draft.result(inst)) {
            draft.replace(inst, first);
        }
    }
}

/// A conversion must change the width.
fn respell_conversion(draft: &mut Draft, inst: Inst) {
    let (value, to) = (draft.operand(inst, 0), draft.result_type(inst));
    match draft.type_of(value) {
        Some(from) if from == to => draft.replace(inst, value),
        Some(from) if width(draft, from) == width(draft, to) => draft.rewrite(inst, Op::Bitcast, [value]),
        _ => {}
    }
}
