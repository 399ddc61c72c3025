//! How much memory variables take that have no layout of their own.

use rustc_hash::FxHashMap;

use crate::exec::entry::Entry;
use crate::ir::{Holds, Id, Op, StorageClass as Class, Type};

/// The most that the variables of `class` may take: they are laid out by the rules of a storage buffer, in any order.
/// Blocks with a layout of their own all start at the same place.
pub(super) fn bytes(entry: &Entry, class: Class) -> Result<u64, String> {
    let (mut sizes, mut largest_block, mut known) = (Vec::new(), 0, FxHashMap::default());
    for variable in entry.used_in(class) {
        if class == Class::Workgroup && entry.module.holds(variable.pointee).contains(Holds::BLOCK) {
            largest_block = largest_block.max(entry.shape(variable.pointee)?.size() as u64);
        } else {
            sizes.push(extent(entry, variable.pointee, &mut known, 0)?);
        }
    }
    let alignment = sizes.iter().map(|it| it.alignment).fold(1, u64::max);
    Ok(sizes.iter().map(|it| round_up(it.size, alignment)).fold(largest_block, u64::saturating_add))
}

#[derive(Clone, Copy)]
struct Extent {
    size: u64,
    alignment: u64,
}

fn round_up(size: u64, alignment: u64) -> u64 {
    size.checked_next_multiple_of(alignment).unwrap_or(u64::MAX)
}

fn extent(entry: &Entry, ty: Id, known: &mut FxHashMap<Id, Extent>, depth: u32) -> Result<Extent, String> {
    if let Some(extent) = known.get(&ty) {
        return Ok(*extent);
    } else if depth > 255 {
        return Err(format!("the type {ty} is too deeply nested for the runner"));
    }
    let mut of = |ty| extent(entry, ty, known, depth + 1);
    let scalar = |size: u32| Extent { size: size.max(1).into(), alignment: size.max(1).into() };
    let repeated =
        |it: Extent, count: u32| Extent { size: round_up(it.size, it.alignment).saturating_mul(count.into()), ..it };
    let found = match entry.module.ty(ty) {
        Type::Int { width, .. } | Type::Float { width } => scalar(width / 8),
        Type::Pointer { .. } => scalar(8),
        Type::Vector { component, count } => {
            let lane = of(component)?;
            Extent { alignment: lane.size.saturating_mul(if count == 2 { 2 } else { 4 }), ..repeated(lane, count) }
        }
        Type::Matrix { column, count } => repeated(of(column)?, count),
        Type::Array { element, .. } => repeated(of(element)?, entry.constants.array_length(ty)?),
        Type::Struct { members } => members.iter().try_fold(Extent { size: 0, alignment: 1 }, |whole, member| {
            let it = of(Id(*member))?;
            let size = round_up(whole.size, it.alignment).saturating_add(it.size);
            Ok::<_, String>(Extent { size, alignment: whole.alignment.max(it.alignment) })
        })?,
        Type::Other(Op::TypeFloat) => scalar(2),
        _ => scalar(4),
    };
    known.insert(ty, found);
    Ok(found)
}
