//! Gives types the offsets and strides that buffers need, by the rules that every Vulkan device takes.

use super::types::{Aggregate, Basic, MatrixLayout, Member, Ty, Types};
use crate::catalogue::Random;

#[derive(Clone, Copy)]
pub(super) struct Rules<'r> {
    /// The least alignment of an array, a struct or a matrix: 16 in a uniform buffer, and else 1.
    pub least_alignment: u32,
    /// Draws gaps and row-major matrices, where those are wanted.
    pub random: Option<&'r Random>,
}

/// A type with its layout.
#[derive(Clone)]
pub(super) struct Placed {
    pub member: Member,
    pub size: u32,
    pub alignment: u32,
    /// Of each leaf, in bytes.
    pub offsets: Vec<u32>,
}

fn alignment(vector: Basic) -> u32 {
    vector.bits() / 8 * u32::from(vector.count).next_power_of_two()
}

impl Rules<'_> {
    /// The first multiple of `alignment` from `end`, or now and then a later one.
    pub fn after(self, end: u32, alignment: u32) -> u32 {
        let gap = self.random.map_or(0, |random| if random.percent(25) { random.range(1..=2) } else { 0 });
        end.next_multiple_of(alignment) + gap * alignment
    }

    pub fn place(self, types: &mut Types, ty: Ty) -> Placed {
        match ty {
            Ty::Basic(basic) => {
                let step = basic.bits() / 8;
                let offsets = (0..basic.count.into()).map(|index: u32| index * step).collect();
                Placed { member: ty.into(), size: step * u32::from(basic.count), alignment: alignment(basic), offsets }
            }
            Ty::Matrix(column, count) => self.matrix(column, count),
            Ty::Aggregate(_) if types.is_struct(ty) => self.structure(types, ty),
            Ty::Aggregate(_) => {
                let (length, element) = (types.parts(ty), types.part(ty, 0).0);
                let element = self.place(types, element);
                let alignment = element.alignment.max(self.least_alignment);
                let stride = self.after(element.size, alignment);
                let array = Aggregate::Array { element: element.member.ty, length: Some(length), stride: Some(stride) };
                let offsets = (0..length).flat_map(|index| element.offsets.iter().map(move |it| index * stride + it));
                let member = Member { ty: types.add(array), ..element.member };
                Placed { member, size: stride * length, alignment, offsets: offsets.collect() }
            }
        }
    }

    fn matrix(self, column: Basic, count: u8) -> Placed {
        let is_row_major = self.random.is_some_and(Random::coin);
        let (vector, vectors) = if is_row_major { (column.with_count(count), column.count) } else { (column, count) };
        let alignment = alignment(vector).max(self.least_alignment);
        let (stride, step) = (self.after(alignment, alignment), column.bits() / 8);
        let (across, down) = if is_row_major { (step, stride) } else { (stride, step) };
        let offsets =
            (0..count.into()).flat_map(|x: u32| (0..column.count.into()).map(move |y: u32| x * across + y * down));
        let matrix = Some(MatrixLayout { stride, is_row_major });
        let member = Member { ty: Ty::Matrix(column, count), offset: None, matrix };
        Placed { member, size: stride * u32::from(vectors), alignment, offsets: offsets.collect() }
    }

    fn structure(self, types: &mut Types, ty: Ty) -> Placed {
        let (mut members, mut offsets) = (Vec::new(), Vec::new());
        let (mut end, mut alignment) = (0, self.least_alignment);
        for index in 0..types.parts(ty) {
            let part = self.place(types, types.part(ty, index).0);
            let offset = self.after(end, part.alignment);
            members.push(Member { offset: Some(offset), ..part.member });
            offsets.extend(part.offsets.iter().map(|within| offset + within));
            (end, alignment) = (offset + part.size, alignment.max(part.alignment));
        }
        let member = types.add(Aggregate::Struct(members)).into();
        Placed { member, size: end.next_multiple_of(alignment), alignment, offsets }
    }
}
