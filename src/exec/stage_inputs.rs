//! The values of a fragment shader's inputs at the corners of its triangle.
//!
//! A float has its own value at each corner, so it varies over the picture. An integer is the same at all three.

use super::fill::fraction;
use super::format::float_bits;
use super::interface::Varying;
use super::job::{InputScalar, StageInput};
use super::shape::Number;

pub(crate) fn describe(input: &Varying) -> StageInput {
    let scalars = input.shape.placed_scalars(input.slot).into_iter().map(|it| {
        let corners = [0, 1, 2].map(|corner| match it.scalar.number {
            Number::Float => {
                float_bits(2.0 * fraction(it.row, it.lane.wrapping_mul(3).wrapping_add(corner)), it.scalar.size)
            }
            _ => u64::from(it.row.wrapping_add(it.lane) % 2),
        });
        InputScalar { location: it.location, component: it.component, scalar: it.scalar, path: it.path, corners }
    });
    StageInput { slot: input.slot, shape: input.shape.clone(), scalars: scalars.collect() }
}

#[cfg(test)]
mod tests {
    use super::super::shape::{Scalar, Shape, Slot};
    use super::*;

    #[test]
    fn wide_scalars_take_two_components_and_spill_into_the_next_location() {
        let vector = Shape::Vector { scalar: Scalar { number: Number::Float, size: 8 }, count: 3, stride: 0 };
        let shape = Shape::Array { element: Box::new(vector), count: 2, stride: 0, is_runtime: false };
        let input = describe(&Varying {
            id: 0,
            used: true,
            slot: Slot { location: Some(4), component: 0 },
            shape,
            vertices: None,
            rates: Vec::new(),
        });
        let places: Vec<_> = input.scalars.iter().map(|it| (it.location, it.component)).collect();
        assert_eq!(places, [(4, 0), (4, 2), (5, 0), (6, 0), (6, 2), (7, 0)]);
        assert!(input.scalars.iter().flat_map(|it| it.corners).all(|it| (0.0..=2.0).contains(&f64::from_bits(it))));
    }
}
