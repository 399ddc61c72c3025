//! The cut that drops the members of a buffer's struct that nothing accesses, and closes the gaps that they leave.
//!
//! A gap is more to read, and a compiler may have a bug about gaps that would take the place of the one in hand.

use super::draft::{Cut, Draft, cut};
use super::members::{has_spare_members, keep_accessed};
use super::tidy::{binding, declarations};
use super::view::View;
use super::widths::width;
use crate::exec::job::Bytes;
use crate::ir::{Decoration, Id, Inst, Module, Op, Type};

fn number(operands: Option<&[u32]>) -> Option<usize> {
    operands?.first().map(|&it| it as usize)
}

fn offset(module: &Module, ty: Id, member: u32) -> Option<usize> {
    number(module.member_decoration(ty, member, Decoration::Offset))
}

/// In bytes. `None` for a matrix or a runtime array, and for what holds one.
fn size_and_alignment(module: &Module, ty: Id) -> Option<(usize, usize)> {
    match module.ty(ty) {
        Type::Array { element, .. } => {
            let stride = number(module.decoration(ty, Decoration::ArrayStride))?;
            Some((stride.checked_mul(module.element_count(ty)? as usize)?, size_and_alignment(module, element)?.1))
        }
        Type::Struct { members } => {
            let (mut size, mut alignment) = (0, 1);
            for (index, member) in (0..).zip(members) {
                let (own, needed) = size_and_alignment(module, member.into())?;
                (size, alignment) = (size.max(offset(module, ty, index)?.checked_add(own)?), alignment.max(needed));
            }
            Some((size.checked_next_multiple_of(alignment)?, alignment))
        }
        Type::Int { .. } | Type::Float { .. } | Type::Vector { .. } => {
            let (scalar, count) = (width(module, ty)? as usize / 8, module.lanes(ty).1 as usize);
            Some((scalar * count, scalar * count.next_power_of_two())).filter(|_| scalar > 0)
        }
        _ => None,
    }
}

/// The struct that a buffer's variable holds once, or in each row of the runtime array that is given too.
fn layout(module: &Module, variable: Inst) -> Option<(Id, Option<Id>)> {
    let (_, block) = module.pointer(module.result(variable))?;
    let first = module.element_type(block, 0)?;
    match module.ty(first) {
        Type::RuntimeArray { element } => (offset(module, block, 0)? == 0).then_some((element, Some(first))),
        _ => Some((block, None)),
    }
}

/// Sets the last operand of the decorations of that kind, in the order of their members.
fn redecorate(draft: &mut Draft, ty: Id, kind: Decoration, numbers: &[usize]) {
    for inst in draft.notes(ty).map(|note| note.inst).collect::<Vec<_>>() {
        let (position, index) = match (draft.op(inst), draft.operands(inst)) {
            (Op::Decorate, &[_, it, _]) if it == kind as u32 => (2, 0),
            (Op::MemberDecorate, &[_, member, it, _]) if it == kind as u32 => (3, member as usize),
            _ => continue,
        };
        draft.set_operand(inst, position, numbers[index] as u32);
    }
}

fn pack(draft: &mut Draft, variable: Inst) -> Option<()> {
    let ((ty, array), place) = (layout(draft, variable)?, binding(draft, variable)?);
    keep_accessed(draft, draft.def(ty)?);
    let (mut moves, mut end, mut alignment) = (Vec::new(), 0_usize, 4);
    for member in 0..draft.element_count(ty)? {
        let (size, needed) = size_and_alignment(draft, draft.element_type(ty, member)?)?;
        let to = end.checked_next_multiple_of(needed)?;
        moves.push((offset(draft, ty, member)?, to, size));
        (end, alignment) = (to.checked_add(size)?, alignment.max(needed));
    }
    let stride = end.checked_next_multiple_of(alignment)?;
    let old_stride = array.and_then(|array| number(draft.decoration(array, Decoration::ArrayStride)));
    let buffer = draft.data.buffers.iter_mut().find(|it| (it.set, it.binding) == place)?;
    let (Bytes(old), mut new) = (Bytes::from_words(&buffer.words), Vec::new());
    let old_stride = old_stride.unwrap_or(old.len());
    for row in (stride <= old_stride).then_some(old.chunks(old_stride.max(1)))? {
        let start = new.len();
        new.resize(start + stride, 0);
        for &(from, to, size) in &moves {
            new[start + to..][..size].copy_from_slice(row.get(from..)?.get(..size)?);
        }
    }
    buffer.words = Bytes(new).to_words();
    redecorate(draft, ty, Decoration::Offset, &moves.iter().map(|it| it.1).collect::<Vec<_>>());
    array.into_iter().for_each(|array| redecorate(draft, array, Decoration::ArrayStride, &[stride]));
    Some(())
}

/// Where a struct cannot be packed, it only loses its members.
pub(super) fn pack_buffers(view: &View) -> Vec<Cut> {
    let (module, spare) = (&view.module, has_spare_members(view));
    let is_packable = |&variable: &Inst| {
        binding(module, variable).and(layout(module, variable)).and_then(|(ty, _)| module.def(ty)).is_some_and(&spare)
    };
    let variables = declarations(module).filter(is_packable);
    variables.map(|variable| cut(variable, move |draft| _ = pack(draft, variable))).collect()
}
