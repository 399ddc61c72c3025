//! Which of a donor's types the recipient can have, and what they become.
//!
//! Decorations are lost, so types that differed only in layout or storage class become one. A struct keeps its shape:
//! a member that does not fit, such as an image, becomes an integer that nothing uses.

use rustc_hash::FxHashMap;

use super::donation::{Donation, Shared, Style};
use crate::catalogue::prelude::*;
use crate::ir::Section;

/// Drivers are slow to compile large Private variables.
const MAX_SCALARS: u32 = 512;

impl Style {
    /// The length that the array type `ty` gets.
    pub(super) fn length(self, donor: &Module, ty: Id) -> u32 {
        donor.element_count(ty).map_or(self.max_length, |length| length.min(self.max_length))
    }

    pub(super) fn class(self, class: StorageClass) -> StorageClass {
        match class {
            StorageClass::Function => class,
            StorageClass::Workgroup if self.shared != Shared::None => class,
            StorageClass::Uniform | StorageClass::StorageBuffer if self.shared == Shared::WorkgroupAndBuffers => {
                StorageClass::Workgroup
            }
            _ => StorageClass::Private,
        }
    }
}

/// The data types that fit, with their numbers of scalars, and the pointers to them, with 0.
pub(super) fn survey(donor: &Module, recipient: &Module, style: Style) -> FxHashMap<Id, u32> {
    let mut fitting: FxHashMap<Id, u32> = FxHashMap::default();
    for id in donor.section(Section::Globals).filter(|&inst| donor.op(inst).is_type()).map(|inst| donor.result(inst)) {
        let size = |ty: Id| fitting.get(&ty).copied().filter(|&scalars| scalars > 0);
        let needs = |capability: Capability| recipient.has_capability(capability).then_some(1);
        let scalars = match donor.ty(id) {
            Type::Bool | Type::Int { width: 32, .. } | Type::Float { width: 32 } => Some(1),
            Type::Int { width: 8, .. } => needs(Capability::Int8),
            Type::Int { width: 16, .. } => needs(Capability::Int16),
            Type::Int { width: 64, .. } => needs(Capability::Int64),
            Type::Float { width: 16 } => needs(Capability::Float16),
            Type::Float { width: 64 } => needs(Capability::Float64),
            Type::Vector { component: element, count: count @ ..=4 } | Type::Matrix { column: element, count } => {
                size(element).map(|scalars| scalars * count)
            }
            Type::Array { element, .. } | Type::RuntimeArray { element } => {
                size(element).map(|scalars| scalars * style.length(donor, id))
            }
            Type::Struct { members: members @ [_, ..] } => {
                Some(members.iter().map(|member| size(member.into()).unwrap_or(1)).sum())
            }
            Type::Pointer { class: StorageClass::PhysicalStorageBuffer | StorageClass::Image, .. } => None,
            Type::Pointer { pointee, .. } => size(pointee).map(|_| 0),
            _ => None,
        };
        fitting.extend(scalars.filter(|&scalars| scalars <= MAX_SCALARS).map(|scalars| (id, scalars)));
    }
    fitting
}

impl Donation<'_, '_> {
    pub(super) fn fits(&self, ty: Id) -> bool {
        self.fitting.contains_key(&ty)
    }

    pub(super) fn fits_as_data(&self, ty: Id) -> bool {
        self.fitting.get(&ty).is_some_and(|&scalars| scalars > 0)
    }

    /// The type of element number `index` of the donor's `ty`, if that element is still there once `ty` is adapted.
    pub(super) fn surviving_element(&self, ty: Id, index: u32) -> Option<Id> {
        let element = match self.donor.ty(ty) {
            Type::Array { element, .. } | Type::RuntimeArray { element } => {
                Some(element).filter(|_| index < self.style.length(self.donor, ty))
            }
            _ => self.donor.element_type(ty, index),
        };
        element.filter(|&element| self.fits_as_data(element))
    }

    /// The recipient's counterpart of a type that fits.
    pub(super) fn ty(&mut self, ty: Id) -> Option<Id> {
        if let Some(&known) = self.ids.get(&ty) {
            return Some(known);
        }
        let adapted = match self.donor.ty(ty) {
            Type::Bool => self.fuzz.ensure_bool_type(),
            Type::Int { width, signed } => self.fuzz.ensure_int_type(width, signed),
            Type::Float { width } => self.fuzz.ensure_float_type(width),
            Type::Vector { component, count } => {
                self.ty(component).and_then(|it| self.fuzz.ensure_vector_type(it, count))
            }
            Type::Matrix { column, count } => self.ty(column).and_then(|it| self.fuzz.ensure_matrix_type(it, count)),
            Type::Array { element, .. } | Type::RuntimeArray { element } => {
                let (element, length) =
                    (self.ty(element)?, self.fuzz.ensure_int(self.style.length(self.donor, ty), false)?);
                self.fuzz.ensure_array_type(element, length)
            }
            Type::Struct { members } => {
                let adapt = |member: Id| match self.fits_as_data(member) {
                    true => self.ty(member),
                    false => self.fuzz.ensure_int_type(32, false),
                };
                let members: Vec<Id> = members.iter().map(Id::from).map(adapt).collect::<Option<_>>()?;
                self.fuzz.ensure_struct_type(&members)
            }
            Type::Pointer { class, pointee } => {
                self.ty(pointee).and_then(|it| self.fuzz.ensure_pointer_type(self.style.class(class), it))
            }
            _ => None,
        }?;
        self.ids.insert(ty, adapted);
        Some(adapted)
    }

    /// The return type of a donated function: void, unless it returns data that fits.
    pub(super) fn return_type(&mut self, func: Func) -> Option<Id> {
        let ty = self.donor.return_type(func);
        if self.fits_as_data(ty) { self.ty(ty) } else { self.fuzz.module().find_type(Op::TypeVoid, &[]) }
    }
}
