//! Reads a type of the module as a [`Shape`].

use rustc_hash::FxHashMap;

use super::constants::Constants;
use super::shape::{Member, Number, Scalar, Shape, Slot};
use crate::ir::{Decoration, Id, Module, Op, Type};

/// A runtime array in a buffer gets this many elements, or fewer if they would pass the size.
const RUNTIME_ELEMENTS: usize = 4096;
const RUNTIME_BYTES: usize = 1 << 20;
/// Types share parts and shapes do not, so a small module can describe an enormous shape.
const MAX_PARTS: usize = 1 << 16;
const MAX_DEPTH: usize = 64;

pub(super) fn shape(constants: &Constants, ty: Id) -> Result<Shape, String> {
    Reader { module: constants.module, constants, parts: 0 }.read(ty, MatrixLayout::default(), 0)
}

/// Stated on a member, for any matrix in it.
#[derive(Clone, Copy, Default)]
struct MatrixLayout {
    stride: usize,
    row_major: bool,
}

struct Reader<'module> {
    module: &'module Module,
    constants: &'module Constants<'module>,
    parts: usize,
}

impl Reader<'_> {
    fn read(&mut self, ty: Id, matrix: MatrixLayout, depth: usize) -> Result<Shape, String> {
        self.parts += 1;
        if self.parts > MAX_PARTS || depth > MAX_DEPTH {
            return Err(format!("the type {ty} is too deeply nested for the runner"));
        }
        let module = self.module;
        let array_stride = || first(module.decoration(ty, Decoration::ArrayStride)).unwrap_or(0) as usize;
        Ok(match module.ty(ty) {
            Type::Vector { component, count } => {
                let scalar = scalar(module, component)?;
                Shape::Vector { scalar, count, stride: scalar.size }
            }
            Type::Matrix { column, count } => {
                let (component, rows) = module.lanes(column);
                let scalar = scalar(module, component)?;
                let (down, across) =
                    if matrix.row_major { (matrix.stride, scalar.size) } else { (scalar.size, matrix.stride) };
                Shape::Matrix {
                    column: Box::new(Shape::Vector { scalar, count: rows, stride: down }),
                    count,
                    stride: across,
                }
            }
            Type::Array { element, .. } => {
                let element = Box::new(self.read(element, matrix, depth + 1)?);
                Shape::Array {
                    element,
                    count: self.constants.array_length(ty)?,
                    stride: array_stride(),
                    is_runtime: false,
                }
            }
            Type::RuntimeArray { element } => {
                let (element, stride) = (Box::new(self.read(element, matrix, depth + 1)?), array_stride());
                Shape::Array {
                    element,
                    count: (RUNTIME_BYTES / stride.max(1)).clamp(1, RUNTIME_ELEMENTS) as u32,
                    stride,
                    is_runtime: true,
                }
            }
            Type::Struct { members } => {
                // One pass over the struct's decorations serves all of its members.
                let mut decorations = FxHashMap::default();
                for it in module.decorations(ty) {
                    decorations.entry((it.member, it.number)).or_insert(it.values);
                }
                let members = (0..).zip(members).map(|(index, member)| {
                    let decoration = |wanted: Decoration| decorations.get(&(Some(index), wanted as u32)).copied();
                    self.member(member.into(), decoration, depth)
                });
                Shape::Struct(members.collect::<Result<_, _>>()?)
            }
            _ => Shape::Scalar(scalar(module, ty)?),
        })
    }

    fn member<'a>(
        &mut self,
        ty: Id,
        decoration: impl Fn(Decoration) -> Option<&'a [u32]>,
        depth: usize,
    ) -> Result<Member, String> {
        let number = |wanted| first(decoration(wanted)).unwrap_or(0);
        let matrix = MatrixLayout {
            stride: number(Decoration::MatrixStride) as usize,
            row_major: decoration(Decoration::RowMajor).is_some(),
        };
        Ok(Member {
            shape: self.read(ty, matrix, depth + 1)?,
            offset: number(Decoration::Offset) as usize,
            slot: Slot { location: first(decoration(Decoration::Location)), component: number(Decoration::Component) },
        })
    }
}

/// The value of a decoration that has one.
pub(super) fn first(values: Option<&[u32]>) -> Option<u32> {
    values?.first().copied()
}

pub(super) fn scalar(module: &Module, ty: Id) -> Result<Scalar, String> {
    let (number, width) = match module.ty(ty) {
        Type::Float { width: width @ (16 | 32 | 64) } => (Number::Float, width),
        Type::Int { width: width @ (8 | 16 | 32 | 64), signed } => {
            (if signed { Number::Signed } else { Number::Unsigned }, width)
        }
        Type::Pointer { .. } => (Number::Unsigned, 64),
        _ => return Err(unsupported_type(module, ty)),
    };
    Ok(Scalar { number, size: width as usize / 8 })
}

pub(super) fn unsupported_type(module: &Module, ty: Id) -> String {
    format!("the runner cannot supply a value of the type {ty} (Op{:?})", module.def_op(ty).unwrap_or(Op::Nop))
}
