//! How many registers a type takes, and where its parts lie in them or in memory.

use crate::arithmetic::{Format, Kind};
use crate::ir::{Decoration, Id, IdMap, Module, Type};
use crate::reference::limits;

pub(super) type Lowered<T = ()> = Result<T, String>;

pub(super) fn ensure(condition: bool, problem: &str) -> Lowered {
    if condition { Ok(()) } else { Err(problem.into()) }
}

#[derive(Clone, Default)]
struct Info {
    /// Saturating. `None` if no value of the type can be held.
    registers: Option<u32>,
    /// The elements of an array.
    length: u32,
    members: Box<[Member]>,
}

/// A member of a struct, and what its decorations say.
#[derive(Clone, Copy, Default)]
pub(super) struct Member {
    register: u32,
    offset: Option<u32>,
    matrix: MatrixLayout,
    pub is_coherent: bool,
    pub is_relaxed: bool,
}

/// What the member that holds a matrix says of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct MatrixLayout {
    pub stride: u32,
    pub is_row_major: bool,
}

/// A type where it lies. `explicit` is `None` where offsets count scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Laid {
    pub ty: Id,
    pub explicit: Option<MatrixLayout>,
}

/// The parts of a vector, a matrix or an array.
#[derive(Clone, Copy)]
pub(super) struct Elements {
    pub element: Laid,
    /// `None` for a runtime array.
    pub count: Option<u32>,
    pub stride: u32,
}

pub(super) struct Types<'a> {
    module: &'a Module,
    table: IdMap<Info>,
    /// 2 if a pointer carries the bounds of its array.
    pub pointer_registers: u32,
}

impl Laid {
    pub fn logical(ty: Id) -> Self {
        Self { ty, explicit: None }
    }
}

impl<'a> Types<'a> {
    pub fn new(module: &'a Module, pointer_registers: u32) -> Self {
        Self { module, table: IdMap::default(), pointer_registers }
    }

    /// Types come after their parts. `length` is that of an array.
    pub fn declare(&mut self, ty: Id, length: Option<u32>) {
        use spirv::Op::{TypeImage, TypeSampledImage, TypeSampler};
        let times = |part: Id, count: u32| Some(self.table.get(part).registers?.saturating_mul(count));
        let mut members = self.read_members(ty);
        let registers = match self.module.ty(ty) {
            _ if self.module.type_depth(ty) > limits::TYPE_DEPTH => None,
            Type::Void => Some(0),
            Type::Bool | Type::Int { .. } | Type::Float { .. } => self.kind(ty).ok().map(|_| 1),
            Type::Vector { component: part, count } | Type::Matrix { column: part, count } => {
                times(part, count).filter(|total| (1..=16).contains(total))
            }
            Type::Array { element, .. } => length.and_then(|length| times(element, length)),
            Type::Struct { members: types } => {
                types.iter().zip(&mut members).try_fold(0, |total: u32, (ty, member)| {
                    member.register = total;
                    Some(total.saturating_add(times(ty.into(), 1)?))
                })
            }
            Type::Pointer { .. } => Some(self.pointer_registers),
            Type::Other(TypeImage | TypeSampler | TypeSampledImage) => Some(1),
            _ => None,
        };
        *self.table.get_mut(ty) = Info { registers, length: length.unwrap_or(0), members: members.into() };
    }

    fn read_members(&self, ty: Id) -> Vec<Member> {
        let Type::Struct { members } = self.module.ty(ty) else { return Vec::new() };
        let mut members = vec![Member::default(); members.len()];
        for found in self.module.decorations(ty) {
            let Some(member) = found.member.and_then(|index| members.get_mut(index as usize)) else { continue };
            let value = found.values.first().copied();
            match Decoration::from_u32(found.number) {
                Some(Decoration::Offset) => member.offset = value,
                Some(Decoration::MatrixStride) => member.matrix.stride = value.unwrap_or(0),
                Some(Decoration::RowMajor) => member.matrix.is_row_major = true,
                Some(Decoration::Coherent | Decoration::Volatile) => member.is_coherent = true,
                Some(Decoration::RelaxedPrecision) => member.is_relaxed = true,
                _ => {}
            }
        }
        members
    }

    pub fn declared_member(&self, ty: Id, index: u32) -> Lowered<Member> {
        let member = self.table.get(ty).members.get(index as usize);
        member.copied().ok_or_else(|| format!("the type {ty} has no member {index}"))
    }

    pub fn registers(&self, ty: Id) -> Lowered<u32> {
        match self.table.get(ty).registers {
            Some(count) if count <= limits::REGISTERS => Ok(count),
            Some(_) => Err(format!("the type {ty} has more than {} scalars", limits::REGISTERS)),
            None => Err(format!("a value of the type {ty} cannot be held")),
        }
    }

    /// The kind of a scalar, or of the components of a vector or a matrix.
    pub fn kind(&self, ty: Id) -> Lowered<Kind> {
        let column = if let Type::Matrix { column, .. } = self.module.ty(ty) { column } else { ty };
        match self.module.ty(self.module.lanes(column).0) {
            Type::Bool => Some(Kind::Bool),
            Type::Int { width: width @ (8 | 16 | 32 | 64), .. } => Some(Kind::Int(width as u8)),
            Type::Float { width } => Format::of_width(width).map(Kind::Float),
            _ => None,
        }
        .ok_or_else(|| format!("the type {ty} is not made of booleans, integers or IEEE floats"))
    }

    /// That of an array, specialized.
    pub fn length(&self, ty: Id) -> u32 {
        self.table.get(ty).length
    }

    pub fn is_signed(&self, ty: Id) -> bool {
        matches!(self.module.ty(self.module.lanes(ty).0), Type::Int { signed: true, .. })
    }

    pub fn elements(&self, Laid { ty, explicit }: Laid) -> Lowered<Elements> {
        let (element, count) = match self.module.ty(ty) {
            Type::Vector { component: part, count } | Type::Matrix { column: part, count } => (part, Some(count)),
            Type::Array { element, .. } => (element, Some(self.table.get(ty).length)),
            Type::RuntimeArray { element } if explicit.is_some() => (element, None),
            _ => return Err(format!("the type {ty} has no elements")),
        };
        let bytes = || self.kind(element).map(|kind| kind.width().div_ceil(8));
        let stride = match (explicit, self.module.ty(ty)) {
            (None, _) => self.registers(element)?,
            (Some(matrix), Type::Vector { .. }) if matrix.is_row_major => matrix.stride,
            (Some(matrix), Type::Matrix { .. }) if !matrix.is_row_major => matrix.stride,
            (Some(_), Type::Vector { .. } | Type::Matrix { .. }) => bytes()?,
            (Some(_), _) => self.array_stride(ty)?,
        };
        Ok(Elements { element: Laid { ty: element, explicit }, count, stride })
    }

    pub fn array_stride(&self, ty: Id) -> Lowered<u32> {
        let stride = self.module.decoration(ty, Decoration::ArrayStride).and_then(<[u32]>::first);
        stride.copied().filter(|stride| *stride > 0).ok_or_else(|| format!("the type {ty} has no ArrayStride"))
    }

    /// Member `index` of a struct, and its offset.
    pub fn member(&self, Laid { ty, explicit }: Laid, index: u32) -> Lowered<(Laid, u32)> {
        let module = self.module;
        let Member { register, offset, mut matrix, .. } = self.declared_member(ty, index)?;
        let member = module.element_type(ty, index).unwrap_or(Id::NONE);
        if explicit.is_none() {
            self.registers(ty)?;
            return Ok((Laid::logical(member), register));
        }
        // Some front ends give a vector the decorations of a matrix.
        let mut inner = member;
        while let Type::Array { element, .. } | Type::RuntimeArray { element } = module.ty(inner)
            && module.type_depth(element) < module.type_depth(inner)
        {
            inner = element;
        }
        matrix.is_row_major &= matches!(module.ty(inner), Type::Matrix { .. });
        let offset = offset.ok_or_else(|| format!("member {index} of the type {ty} has no Offset"))?;
        Ok((Laid { ty: member, explicit: Some(matrix) }, offset))
    }

    /// Part `index` of any composite, and its offset.
    pub fn part(&self, whole: Laid, index: u32) -> Lowered<(Laid, u32)> {
        if let Type::Struct { .. } = self.module.ty(whole.ty) {
            return self.member(whole, index);
        }
        let Elements { element, count, stride } = self.elements(whole)?;
        ensure(count.is_none_or(|count| index < count), "a constant index is out of range")?;
        Ok((element, stride.saturating_mul(index)))
    }

    /// The offset and the type of each scalar, pointer or image in a value, in the order of its registers.
    pub fn scalars(&self, laid: Laid) -> Lowered<Vec<(u32, Id)>> {
        let mut all = Vec::with_capacity(self.registers(laid.ty)? as usize);
        self.add_scalars(laid, 0, &mut all)?;
        Ok(all)
    }

    fn add_scalars(&self, laid: Laid, offset: u32, all: &mut Vec<(u32, Id)>) -> Lowered {
        let registers = self.registers(laid.ty)? as usize;
        match self.module.ty(laid.ty) {
            _ if registers == 0 => {}
            Type::Struct { members } => {
                for index in 0..members.len() as u32 {
                    let (member, at) = self.member(laid, index)?;
                    self.add_scalars(member, offset.saturating_add(at), all)?;
                }
            }
            Type::Vector { .. } | Type::Matrix { .. } | Type::Array { .. } => {
                let (Elements { element, count, stride }, first) = (self.elements(laid)?, all.len());
                self.add_scalars(element, offset, all)?;
                let each = first..all.len();
                for index in 1..count.unwrap_or(0) {
                    all.extend_from_within(each.clone());
                    let start = all.len() - each.len();
                    all[start..].iter_mut().for_each(|(at, _)| *at = at.saturating_add(stride.saturating_mul(index)));
                }
            }
            _ => all.extend(std::iter::repeat_n((offset, laid.ty), registers)),
        }
        Ok(())
    }
}
