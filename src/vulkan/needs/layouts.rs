//! What the layout of a block needs, by the rules of "Offset and Stride Assignment".
//!
//! Vulkan 1.1 relaxes the alignment of vectors. A uniform buffer may be as tight as a storage buffer with one feature,
//! and any block as tight as its scalars with another.

use super::list::Needs;
use crate::exec::entry::Entry;
use crate::exec::shape::Shape;
use crate::ir::{Decoration, Id, Section, StorageClass as Class, Type};

/// Vectors may not straddle a multiple of this, and the extended alignment is one.
const ROW: usize = 16;

impl Needs {
    pub(super) fn block_layouts(&mut self, entry: &Entry) {
        let module = entry.module;
        for variable in entry.variables().filter(|it| entry.uses(it.id)) {
            let block = match module.ty(variable.pointee) {
                Type::Array { element, .. } | Type::RuntimeArray { element } => element,
                _ => variable.pointee,
            };
            if [Decoration::Block, Decoration::BufferBlock].iter().any(|it| module.has_decoration(block, *it)) {
                self.block_layout(entry, variable.class, block);
            }
        }
        for inst in module.section(Section::Globals) {
            if let Type::Pointer { class: class @ Class::PhysicalStorageBuffer, pointee } =
                module.ty(module.result(inst))
                && module.has_decoration(pointee, Decoration::Block)
            {
                self.block_layout(entry, class, pointee);
            }
        }
    }

    fn block_layout(&mut self, entry: &Entry, class: Class, block: Id) {
        let scalar_layout = match class {
            Class::Uniform
            | Class::StorageBuffer
            | Class::PhysicalStorageBuffer
            | Class::PushConstant
            | Class::ShaderRecordBufferKHR => "scalarBlockLayout",
            Class::Workgroup => "workgroupMemoryExplicitLayoutScalarBlockLayout",
            _ => return,
        };
        let Ok(shape) = entry.shape(block) else { return };
        let is_uniform = class == Class::Uniform && entry.module.has_decoration(block, Decoration::Block);
        if alignment(&shape, 1, 1).is_none() {
            self.feature(scalar_layout);
        } else if is_uniform && alignment(&shape, 1, ROW).is_none() {
            self.offer("the feature uniformBufferStandardLayout", "uniformBufferStandardLayout|scalarBlockLayout");
        }
    }
}

/// The alignment of `shape`, or `None` if its parts break the rules. Bit N of `starts` says that it lies N bytes into a
/// row somewhere. Arrays, matrices and structures are aligned to `least` at least.
fn alignment(shape: &Shape, starts: u16, least: usize) -> Option<usize> {
    let shifted = |starts: u16, bytes: usize| starts.rotate_left((bytes % ROW) as u32);
    let array = |element: &Shape, count: u32, stride: usize| {
        let starts = (0..ROW.min(count as usize)).fold(0, |all, index| all | shifted(starts, index * (stride % ROW)));
        Some(alignment(element, starts, least)?.max(least)).filter(|it| stride.is_multiple_of(*it))
    };
    match shape {
        Shape::Scalar(scalar) => Some(scalar.size),
        Shape::Vector { scalar, count, .. } => {
            let room = ROW.saturating_sub(scalar.size * *count as usize);
            (u32::from(starts) >> (room + 1) == 0).then_some(scalar.size * if *count == 2 { 2 } else { 4 })
        }
        Shape::Matrix { column, count, stride } => match **column {
            // A row-major one is an array of its rows.
            Shape::Vector { scalar, count: rows, stride: down } if down != scalar.size => {
                array(&Shape::Vector { scalar, count: *count, stride: scalar.size }, rows, down)
            }
            _ => array(column, *count, *stride),
        },
        Shape::Array { element, count, stride, .. } => array(element, *count, *stride),
        Shape::Struct(members) => {
            let mut members: Vec<_> = members.iter().collect();
            members.sort_by_key(|member| member.offset);
            let (mut whole, mut free) = (least, 0);
            for member in members {
                let own = alignment(&member.shape, shifted(starts, member.offset), least)?;
                let needed = if let Shape::Vector { scalar, .. } = member.shape { scalar.size } else { own };
                if member.offset < free || !member.offset.is_multiple_of(needed) {
                    return None;
                }
                free = member.offset.saturating_add(member.shape.fixed_size()).checked_next_multiple_of(needed)?;
                whole = whole.max(own);
            }
            Some(whole)
        }
    }
}
