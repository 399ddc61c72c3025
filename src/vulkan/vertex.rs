//! Writes the vertex shader that stands in front of a fragment shader.
//!
//! It places one triangle over the whole target, and has an output of the same type and location for each input.

use half::f16;
use rspirv::binary::Assemble;
use rspirv::dr::{Builder, Error, Operand};
use spirv::{BuiltIn, Capability, Decoration, StorageClass, Word};

use crate::exec::job::{Bytes, CORNERS, InputScalar, StageInput};
use crate::exec::shape::{Number, Scalar, Shape, Slot};

/// `capabilities` are the fragment shader's, which say how it may declare narrow and wide types.
pub(crate) fn shader(inputs: &[StageInput], capabilities: &[u32]) -> Bytes {
    Bytes::from_words(&build(inputs, capabilities).expect("instructions are added in a fixed, valid order"))
}

fn build(inputs: &[StageInput], capabilities: &[u32]) -> Result<Vec<u32>, Error> {
    let mut b = Builder::new();
    b.set_version(1, 3);
    b.capability(Capability::Shader);
    for capability in [Capability::Float64, Capability::Int64, Capability::StorageInputOutput16] {
        if capabilities.contains(&(capability as u32)) {
            b.capability(capability);
        }
    }
    b.memory_model(spirv::AddressingModel::Logical, spirv::MemoryModel::GLSL450);

    let (int, float) = (b.type_int(32, 1), b.type_float(32, None));
    let vec4 = b.type_vector(float, 4);
    let vertex_index = variable(&mut b, StorageClass::Input, int);
    b.decorate(vertex_index, Decoration::BuiltIn, [Operand::BuiltIn(BuiltIn::VertexIndex)]);
    let position = variable(&mut b, StorageClass::Output, vec4);
    b.decorate(position, Decoration::BuiltIn, [Operand::BuiltIn(BuiltIn::Position)]);
    let outputs: Vec<Word> = inputs.iter().map(|input| declare_output(&mut b, input)).collect();

    let void = b.type_void();
    let signature = b.type_function(void, []);
    let main = b.begin_function(void, None, spirv::FunctionControl::NONE, signature)?;
    let (cases, merge) = ([b.id(), b.id(), b.id()], b.id());
    b.begin_block(None)?;
    let index = b.load(int, None, vertex_index, None, [])?;
    b.selection_merge(merge, spirv::SelectionControl::NONE)?;
    b.switch(index, cases[0], [1, 2].map(|corner| (Operand::LiteralBit32(corner), cases[corner as usize])))?;
    for (corner, case) in cases.into_iter().enumerate() {
        b.begin_block(Some(case))?;
        let coordinates = CORNERS[corner].map(|coordinate| b.constant_bit32(float, coordinate.to_bits()));
        let coordinates = b.constant_composite(vec4, coordinates);
        b.store(position, coordinates, None, [])?;
        for (input, output) in inputs.iter().zip(&outputs) {
            input.scalars.iter().try_for_each(|scalar| store(&mut b, *output, scalar, corner))?;
        }
        b.branch(merge)?;
    }
    b.begin_block(Some(merge))?;
    b.ret()?;
    b.end_function()?;
    b.entry_point(spirv::ExecutionModel::Vertex, main, "main", [&[vertex_index, position], &outputs[..]].concat());
    Ok(b.module().assemble())
}

fn variable(b: &mut Builder, class: StorageClass, pointee: Word) -> Word {
    let pointer = b.type_pointer(None, class, pointee);
    b.variable(pointer, None, class, None)
}

fn slot_decorations(slot: Slot) -> impl Iterator<Item = (Decoration, [Operand; 1])> {
    let location = slot.location.map(|location| (Decoration::Location, location));
    let component = (slot.component > 0).then_some((Decoration::Component, slot.component));
    location.into_iter().chain(component).map(|(decoration, value)| (decoration, [Operand::LiteralBit32(value)]))
}

fn declare_output(b: &mut Builder, input: &StageInput) -> Word {
    let ty = declare_type(b, &input.shape);
    if input.slot.location.is_none() {
        // Only a block can leave the locations to its members.
        b.decorate(ty, Decoration::Block, []);
    }
    let output = variable(b, StorageClass::Output, ty);
    slot_decorations(input.slot).for_each(|(decoration, operands)| b.decorate(output, decoration, operands));
    output
}

fn declare_type(b: &mut Builder, shape: &Shape) -> Word {
    match shape {
        Shape::Scalar(Scalar { number: Number::Float, size }) => b.type_float(8 * *size as u32, None),
        Shape::Scalar(Scalar { number, size }) => b.type_int(8 * *size as u32, (*number == Number::Signed).into()),
        Shape::Vector { scalar, count, .. } => {
            let scalar = declare_type(b, &Shape::Scalar(*scalar));
            b.type_vector(scalar, *count)
        }
        Shape::Matrix { column, count, .. } => {
            let column = declare_type(b, column);
            b.type_matrix(column, *count)
        }
        Shape::Array { element, count, .. } => {
            let (element, count) = (declare_type(b, element), index_constant(b, *count));
            b.type_array(element, count)
        }
        Shape::Struct(members) => {
            let types: Vec<Word> = members.iter().map(|member| declare_type(b, &member.shape)).collect();
            let id = b.id();
            b.type_struct_id(Some(id), types);
            for (index, member) in (0..).zip(members) {
                for (decoration, operands) in slot_decorations(member.slot) {
                    b.member_decorate(id, index, decoration, operands);
                }
            }
            id
        }
    }
}

fn index_constant(b: &mut Builder, value: u32) -> Word {
    let int = b.type_int(32, 1);
    b.constant_bit32(int, value)
}

/// Stores one corner's value of one scalar of `output`.
fn store(b: &mut Builder, output: Word, input: &InputScalar, corner: usize) -> Result<(), Error> {
    let InputScalar { scalar, ref path, corners, .. } = *input;
    // A 16-bit output allows no constants of its type, only conversions to it.
    let wide = Scalar { size: scalar.size.max(4), ..scalar };
    let bits = match scalar {
        Scalar { number: Number::Float, size: 2 } => f16::from_bits(corners[corner] as u16).to_f32().to_bits().into(),
        _ => corners[corner],
    };
    let (ty, wide_ty) = (declare_type(b, &Shape::Scalar(scalar)), declare_type(b, &Shape::Scalar(wide)));
    let constant =
        if wide.size == 8 { b.constant_bit64(wide_ty, bits) } else { b.constant_bit32(wide_ty, bits as u32) };
    let value = match scalar.number {
        _ if ty == wide_ty => constant,
        Number::Float => b.f_convert(ty, None, constant)?,
        Number::Signed => b.s_convert(ty, None, constant)?,
        Number::Unsigned => b.u_convert(ty, None, constant)?,
    };
    let indices: Vec<Word> = path.iter().map(|index| index_constant(b, *index)).collect();
    let pointer = b.type_pointer(None, StorageClass::Output, ty);
    let pointer = if path.is_empty() { output } else { b.access_chain(pointer, None, output, indices)? };
    b.store(pointer, value, None, [])
}

#[cfg(test)]
mod tests {
    use spirv_tools::val::Validator;

    use super::*;
    use crate::exec::shape::Member;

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
        let code = shader(&inputs, &[Capability::Float64 as u32, Capability::StorageInputOutput16 as u32]);
        spirv_tools::val::create(Some(spirv_tools::TargetEnv::Vulkan_1_1)).validate(code.to_words(), None).unwrap();
    }
}
