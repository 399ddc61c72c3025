//! The cut that removes the members of a struct that nothing accesses.

use super::draft::{Cut, Draft, cut};
use super::tidy::declarations;
use super::view::View;
use crate::ir::{Holds, Id, Inst, Module, Op, StorageClass, Type, opcodes};

/// Whether no value has the type `ty` or one that holds it, and no stage input or output does.
fn is_only_in_memory(module: &Module, ty: Id) -> bool {
    let (mut found, mut next) = (vec![ty], 0);
    while let Some(&ty) = found.get(next) {
        for user in module.users(ty) {
            match module.ty(module.result(user)) {
                Type::Pointer { class, .. } if !matches!(class, StorageClass::Input | StorageClass::Output) => {}
                Type::Array { .. } | Type::RuntimeArray { .. } | Type::Struct { .. } => {
                    found.extend(Some(module.result(user)).filter(|outer| !found.contains(outer)));
                }
                _ => return false,
            }
        }
        next += 1;
    }
    true
}

/// The place of each index into the struct type `wanted`, with the member that it selects.
fn accesses(module: &Module, wanted: Id) -> Vec<(Inst, usize, u32)> {
    let mut found = Vec::new();
    let code = module.funcs().iter().flat_map(|&func| module.func_body(func));
    for chain in code.filter(|&inst| opcodes::is_access_chain(module.op(inst))) {
        let mut ty = module.pointer(module.operand(chain, 0)).map_or(Id::NONE, |(_, pointee)| pointee);
        for (position, index) in module.id_operands(chain).skip(1) {
            let member = module.constant_int(index).unwrap_or(0) as u32;
            found.extend((ty == wanted).then_some((chain, position, member)));
            ty = match module.ty(ty) {
                Type::Array { element, .. } | Type::RuntimeArray { element } => element,
                _ => module.element_type(ty, member).unwrap_or(Id::NONE),
            };
        }
    }
    found
}

pub(super) fn keep_accessed(draft: &mut Draft, declaration: Inst) {
    let ty = draft.result(declaration);
    let accesses = accesses(draft, ty);
    let mut kept: Vec<u32> = accesses.iter().map(|&(.., member)| member).collect();
    kept.sort_unstable();
    kept.dedup();
    if kept.is_empty() {
        kept.push(0);
    }
    let renumbered = |member: u32| kept.binary_search(&member).ok().map(|index| index as u32);
    for (chain, position, member) in accesses {
        if let Some(new) = renumbered(member).filter(|&new| new != member) {
            let index = draft.index(new);
            draft.set_operand(chain, position, index);
        }
    }
    for note in draft.notes(ty).map(|note| note.inst).collect::<Vec<_>>() {
        if matches!(draft.op(note), Op::MemberDecorate | Op::MemberDecorateString | Op::MemberName) {
            match renumbered(draft.operand(note, 1).0) {
                Some(new) => draft.set_operand(note, 1, new),
                None => draft.remove(note),
            }
        }
    }
    let members: Vec<Id> = kept.iter().map(|&member| draft.operand(declaration, member as usize)).collect();
    draft.set_operands(declaration, members);
}

/// A test for the declarations of structs whose members can go.
pub(super) fn has_spare_members(view: &View) -> impl Fn(Inst) -> bool {
    let module = &view.module;
    // These name members in other ways.
    let is_unusual = |inst| {
        use Op::*;
        matches!(module.op(inst), ArrayLength | PtrAccessChain | InBoundsPtrAccessChain | UntypedAccessChainKHR)
    };
    let is_usual = !view.code().any(is_unusual);
    move |inst| {
        let ty = module.result(inst);
        is_usual
            && matches!(module.ty(ty), Type::Struct { members: [_, _, ..] })
            && !module.holds(ty).contains(Holds::BUILT_IN)
            && is_only_in_memory(module, ty)
    }
}

pub(super) fn drop_unused(view: &View) -> Vec<Cut> {
    let has_spare = has_spare_members(view);
    let structs = declarations(&view.module).filter(|&inst| has_spare(inst));
    structs.map(|inst| cut(inst, move |draft| keep_accessed(draft, inst))).collect()
}
