//! Writes the vertex shader that stands in front of the shader under test.
//!
//! It places one triangle over the whole target, and has an output of the same type and location for each input.

use half::f16;
use rspirv::dr::{Error, Operand};
use spirv::{BuiltIn, StorageClass};

use super::writer::{self, FLOAT, INT, VEC4, Variable, Writer};
use crate::exec::job::{Bytes, CORNERS, InputScalar, StageInput};
use crate::exec::shape::{Number, Scalar, Shape};
use crate::vulkan::stage::ShaderStage;

pub(in crate::vulkan) fn shader(inputs: &[StageInput]) -> Bytes {
    writer::write(ShaderStage::Vertex, |w| {
        let vertex_index = w.built_in(StorageClass::Input, BuiltIn::VertexIndex, &Shape::Scalar(INT));
        let position = w.built_in(StorageClass::Output, BuiltIn::Position, &VEC4);
        let outputs: Vec<_> =
            inputs.iter().map(|it| w.varying(StorageClass::Output, it.slot, &it.shape, None)).collect();

        let (cases, merge) = ([w.b.id(), w.b.id(), w.b.id()], w.b.id());
        let index = w.load(vertex_index, None, &[], INT)?;
        w.b.selection_merge(merge, spirv::SelectionControl::NONE)?;
        w.b.switch(index, cases[0], [1, 2].map(|corner| (Operand::LiteralBit32(corner), cases[corner as usize])))?;
        for (corner, case) in cases.into_iter().enumerate() {
            w.b.begin_block(Some(case))?;
            let (float, vec4) = (w.scalar(FLOAT), w.ty(&VEC4, StorageClass::Output));
            let coordinates = CORNERS[corner].map(|coordinate| w.b.constant_bit32(float, coordinate.to_bits()));
            let coordinates = w.b.constant_composite(vec4, coordinates);
            w.b.store(position.id, coordinates, None, [])?;
            for (input, output) in inputs.iter().zip(&outputs) {
                input.scalars.iter().try_for_each(|scalar| store(w, *output, scalar, corner))?;
            }
            w.b.branch(merge)?;
        }
        w.b.begin_block(Some(merge))?;
        w.b.ret()
    })
}

/// Stores one corner's value of one scalar of `output`.
fn store(w: &mut Writer, output: Variable, input: &InputScalar, corner: usize) -> Result<(), Error> {
    let InputScalar { scalar, ref path, corners, .. } = *input;
    // A 16-bit output allows no constants of its type, only conversions to it.
    let wide = Scalar { size: scalar.size.max(4), ..scalar };
    let bits = match scalar {
        Scalar { number: Number::Float, size: 2 } => f16::from_bits(corners[corner] as u16).to_f32().to_bits().into(),
        _ => corners[corner],
    };
    let ty = w.scalar(wide);
    let constant = if wide.size == 8 { w.b.constant_bit64(ty, bits) } else { w.b.constant_bit32(ty, bits as u32) };
    let value = w.convert(constant, wide, scalar)?;
    w.store(output, None, path, scalar, value)
}

#[cfg(test)]
mod tests {
    use spirv_tools::val::Validator;

    use super::*;
    use crate::exec::shape::{Member, Slot};

    #[test]
    fn is_valid_for_every_shape_of_input() {
        let scalar = |number, size| Scalar { number, size };
        let vector = |scalar, count| Shape::Vector { scalar, count, stride: 0 };
        let at = |location, component| Slot { location: Some(location), component };
        let member = |shape, slot| Member { shape, offset: 0, slot };
        let vec2 = vector(scalar(Number::Float, 4), 2);
        let shapes = [
            (at(0, 0), vec2.clone()),
            (at(0, 2), Shape::Scalar(scalar(Number::Float, 4))),
            (at(1, 0), Shape::Matrix { column: Box::new(vec2.clone()), count: 2, stride: 0 }),
            (
                at(3, 0),
                Shape::Array {
                    element: Box::new(vector(scalar(Number::Unsigned, 2), 3)),
                    count: 2,
                    stride: 0,
                    is_runtime: false,
                },
            ),
            (at(5, 0), vector(scalar(Number::Float, 8), 2)),
            (at(6, 0), Shape::Struct(vec![member(vector(scalar(Number::Float, 2), 4), Slot::default())])),
            (Slot::default(), Shape::Struct(vec![member(vec2.clone(), at(9, 0)), member(vec2, at(7, 2))])),
        ];
        let inputs = shapes.map(|(slot, shape)| {
            let scalars = shape.placed_scalars(slot).into_iter().map(|it| InputScalar {
                location: it.location,
                component: it.component,
                scalar: it.scalar,
                path: it.path,
                corners: [0, 1, 0],
            });
            StageInput { slot, scalars: scalars.collect(), shape }
        });
        let code = shader(&inputs);
        spirv_tools::val::create(Some(spirv_tools::TargetEnv::Vulkan_1_1)).validate(code.to_words(), None).unwrap();
    }
}
