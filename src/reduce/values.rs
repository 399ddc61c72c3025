//! Cuts that put a constant or an earlier value in the place of a computed one.

use super::draft::{Cut, cut, has_constants};
use super::tidy::declarations;
use super::view::View;
use crate::ir::{Decoration, Id, Inst, Module, Op, Type, opcodes};

/// A larger constant would be no simpler than the code that computes it.
const MAX_SCALARS: u32 = 64;
/// How many of a value's ancestors are searched for one of its type.
const MAX_ANCESTORS: usize = 64;

/// The instructions whose results are used, and could be constants.
fn computed(view: &View) -> impl Iterator<Item = Inst> {
    let module = &view.module;
    let is_used = |inst| module.uses(module.result(inst)).next().is_some();
    view.code().filter(move |&inst| has_constants(module, module.result_type(inst)) && is_used(inst))
}

/// The last value that `inst` gave, and whether it gave no other.
pub(super) fn observed(view: &View, inst: Inst) -> Option<(Vec<u64>, bool)> {
    let is_small = view.module.scalar_count(view.module.result_type(inst)) <= MAX_SCALARS;
    let seen = view.seen(view.module.result(inst)).filter(|_| is_small)?;
    Some((seen.last.clone()?, seen.is_constant))
}

fn to_observed(view: &View, is_constant: bool) -> Vec<Cut> {
    let replace = |inst| {
        let (scalars, _) = observed(view, inst).filter(|seen| seen.1 == is_constant)?;
        Some(cut(inst, move |draft| {
            let constant = draft.constant(draft.result_type(inst), &mut scalars.iter().copied());
            draft.replace(inst, constant);
        }))
    };
    computed(view).filter_map(replace).collect()
}

/// A value that was always the same becomes that constant.
pub(super) fn to_only_value(view: &View) -> Vec<Cut> {
    to_observed(view, true)
}

/// A value that changed becomes the constant that it ended as.
pub(super) fn to_last_value(view: &View) -> Vec<Cut> {
    to_observed(view, false)
}

pub(super) fn to_zero(view: &View) -> Vec<Cut> {
    computed(view).map(|inst| cut(inst, move |draft| draft.discard(inst))).collect()
}

/// For conditions and divisors.
pub(super) fn to_one(view: &View) -> Vec<Cut> {
    let module = &view.module;
    let is_whole =
        |&inst: &Inst| matches!(module.ty(module.lanes(module.result_type(inst)).0), Type::Bool | Type::Int { .. });
    let replace = |inst| {
        cut(inst, move |draft| {
            let one = draft.constant(draft.result_type(inst), &mut std::iter::repeat(1));
            draft.replace(inst, one);
        })
    };
    computed(view).filter(is_whole).map(replace).collect()
}

/// A specialization constant becomes the plain constant that it stood for.
pub(super) fn freeze_specialization(view: &View) -> Vec<Cut> {
    let module = &view.module;
    let is_open = |&inst: &Inst| {
        use Op::*;
        matches!(
            module.op(inst),
            SpecConstant | SpecConstantTrue | SpecConstantFalse | SpecConstantComposite | SpecConstantOp
        ) && has_constants(module, module.result_type(inst))
    };
    let freeze = |inst| {
        let (id, ty) = (module.result(inst), module.result_type(inst));
        let (scalars, _) = observed(view, inst)?;
        // An array's length and the workgroup's size must be declared where they were.
        let is_pinned = module.users(id).any(|user| module.block_of(user).is_none());
        let is_pinned = is_pinned || module.has_decoration(id, Decoration::BuiltIn);
        (!is_pinned || !module.is_composite(ty)).then(|| {
            cut(inst, move |draft| {
                if is_pinned {
                    let (op, operands) = draft.spell_constant(ty, &mut scalars.iter().copied());
                    draft.remove_notes(id);
                    draft.rewrite(inst, op, operands);
                } else {
                    let constant = draft.constant(ty, &mut scalars.iter().copied());
                    draft.replace(inst, constant);
                }
            })
        })
    };
    declarations(module).filter(is_open).filter_map(freeze).collect()
}

/// What the value of `inst` is made of: its operands, or what was stored to the variable that it loads from.
fn sources(module: &Module, inst: Inst) -> Vec<Id> {
    let operands = module.id_operands(inst).map(|(_, id)| id);
    if module.op(inst) != Op::Load {
        return operands.collect();
    }
    let root = |mut pointer: Id| {
        while let Some(chain) = module.def(pointer).filter(|&def| opcodes::is_access_chain(module.op(def))) {
            pointer = module.operand(chain, 0);
        }
        pointer
    };
    let mut pointers = vec![root(module.operand(inst, 0))];
    let mut stored = Vec::new();
    while let Some(pointer) = pointers.pop().filter(|_| stored.len() < MAX_ANCESTORS) {
        stored
            .extend(module.def(pointer).filter(|&def| module.op(def) == Op::Variable).map(|it| module.operand(it, 1)));
        for user in module.users(pointer).filter(|&user| module.operand(user, 0) == pointer) {
            match module.op(user) {
                Op::Store => stored.push(module.operand(user, 1)),
                Op::AccessChain | Op::InBoundsAccessChain => pointers.push(module.result(user)),
                _ => {}
            }
        }
    }
    stored
}

/// `value` and those that it was computed from, nearest first.
pub(super) fn ancestors(module: &Module, value: Id) -> Vec<Id> {
    let mut found = vec![value];
    for next in 0..MAX_ANCESTORS {
        let Some(def) = found.get(next).map(|&id| module.def(id)) else { break };
        for source in def.filter(|&def| module.block_of(def).is_some()).map_or(Vec::new(), |def| sources(module, def)) {
            if module.type_of(source).is_some() && !found.contains(&source) {
                found.push(source);
            }
        }
    }
    found
}

/// Number `rank` of the ancestors of `inst` that could stand in its place.
fn ancestor(module: &Module, inst: Inst, rank: usize) -> Option<Id> {
    let fits = |&id: &Id| module.type_of(id) == Some(module.result_type(inst)) && module.is_available_before(id, inst);
    ancestors(module, module.result(inst)).into_iter().skip(1).filter(fits).nth(rank)
}

/// A value gives way to one that it was computed from.
pub(super) fn to_ancestor<const RANK: usize>(view: &View) -> Vec<Cut> {
    let module = &view.module;
    let sites = view.code().filter(|&inst| module.type_of(module.result(inst)).is_some());
    let bypass = |inst| {
        let earlier = ancestor(module, inst, RANK)?;
        Some(cut(inst, move |draft| {
            if draft.def(earlier).is_some() {
                draft.replace(inst, earlier);
            }
        }))
    };
    sites.filter_map(bypass).collect()
}
