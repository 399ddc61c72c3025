//! The declarations that a recipe looks up, and how a pass supplies those that are missing.

use spirv::BuiltIn;

use super::Draft;
use super::stop::{Need, Stop};
use crate::analysis::workgroup;
use crate::catalogue::prelude::*;
use crate::ir::grammar::ExtSet;

impl Need {
    pub(super) fn ensure(self, fuzz: &mut Fuzzer) -> Option<Id> {
        match self {
            Need::Bool => fuzz.ensure_bool_type(),
            Need::Int(width, is_signed) => fuzz.ensure_int_type(width, is_signed),
            Need::Float => fuzz.ensure_float_type(32),
            Need::Vector(component, count) => fuzz.ensure_vector_type(component, count),
            Need::Array(element, length) => fuzz.ensure_array_type(element, length),
            Need::Pointer(class, pointee) => fuzz.ensure_pointer_type(class, pointee),
            Need::Scalar(ty, bits) => fuzz.ensure_scalar(ty, bits, Relevant),
            Need::Capability(capability) => fuzz
                .commit(proto::TransformationAddCapability { capability_word: capability as u32 })
                .map(|()| Id::NONE),
            Need::BuiltIn(built_in) => fuzz.add_built_in(built_in),
            Need::GlslImport => fuzz.ensure_glsl_import(),
        }
    }
}

fn found_or(found: Option<Id>, need: Need) -> Result<Id, Stop> {
    found.ok_or(Stop::Needs(need))
}

impl Draft<'_> {
    pub(super) fn glsl_import(&self) -> Result<Id, Stop> {
        found_or(self.m.import_of(ExtSet::Glsl), Need::GlslImport)
    }

    pub(crate) fn bool_type(&self) -> Result<Id, Stop> {
        found_or(self.m.find_bool_type(), Need::Bool)
    }

    pub(crate) fn boolean(&mut self, value: bool) -> Result<Id, Stop> {
        self.scalar(self.bool_type()?, value)
    }

    pub(crate) fn int_type(&self, width: u32, is_signed: bool) -> Result<Id, Stop> {
        found_or(self.m.find_int_type(width, is_signed), Need::Int(width, is_signed))
    }

    pub(crate) fn uint_type(&self) -> Result<Id, Stop> {
        self.int_type(32, false)
    }

    pub(crate) fn float_type(&self) -> Result<Id, Stop> {
        found_or(self.m.find_type(Op::TypeFloat, &[32]), Need::Float)
    }

    pub(crate) fn vector_type(&self, component: Id, count: u32) -> Result<Id, Stop> {
        found_or(self.m.find_vector_type(component, count), Need::Vector(component, count))
    }

    /// An array type with no layout.
    pub(crate) fn array_type(&mut self, element: Id, length: u32) -> Result<Id, Stop> {
        let length = self.uint(length)?;
        found_or(self.m.find_undecorated_type(Op::TypeArray, &[element.0, length.0]), Need::Array(element, length))
    }

    pub(crate) fn pointer_type(&self, class: StorageClass, pointee: Id) -> Result<Id, Stop> {
        found_or(self.m.find_pointer_type(class, pointee), Need::Pointer(class, pointee))
    }

    /// The first relevant constant of the scalar type `ty` with these bits.
    pub(crate) fn scalar(&mut self, ty: Id, bits: impl Into<u64>) -> Result<Id, Stop> {
        let bits = bits.into();
        let id = found_or(self.cx.find_scalar(ty, bits, Relevant), Need::Scalar(ty, bits))?;
        self.sound_if(!self.m.is_decorated(id), Hazard::Behaviour(id, "is a decorated constant"));
        Ok(id)
    }

    pub(crate) fn uint(&mut self, value: u32) -> Result<Id, Stop> {
        self.scalar(self.uint_type()?, value)
    }

    pub(crate) fn capability(&self, capability: Capability) -> Result<(), Stop> {
        require(self.m.has_capability(capability), Stop::Needs(Need::Capability(capability)))
    }

    /// Loads a built-in 32-bit integer. Returns the value and its type.
    pub(crate) fn load_built_in(&mut self, built_in: BuiltIn) -> Result<(Id, Id), Stop> {
        let variable = found_or(workgroup::built_ins(self.m, built_in).next(), Need::BuiltIn(built_in))?;
        let ty = self.input_type(variable)?;
        require(matches!(self.m.ty(ty), Type::Int { width: 32, .. }), Reject::NotA(variable, "an integer"))?;
        Ok((self.op(Op::Load, ty, &[variable]), ty))
    }

    /// The type of an input variable that code anywhere may read.
    pub(crate) fn input_type(&self, variable: Id) -> Result<Id, Reject> {
        let is_variable = self.m.def_op(variable) == Some(Op::Variable);
        let Some((StorageClass::Input, ty)) = self.m.pointer(variable).filter(|_| is_variable) else {
            return Err(Reject::NotA(variable, "an input variable"));
        };
        let is_listed = self.m.entry_points().all(|entry| entry.interface.contains(&variable.0));
        require(is_listed, Reject::Rule(variable, "is not listed by every entry point")).map(|()| ty)
    }
}

impl Fuzzer<'_> {
    /// Declares a built-in input that the module lacks.
    pub(crate) fn add_built_in(&mut self, built_in: BuiltIn) -> Option<Id> {
        self.commit_recipe(proto::TransformationAddBuiltInVariable {
            fresh_ids: Vec::new(),
            built_in_word: built_in as u32,
        })
    }

    /// Whether the module has `capability` or the user lets a step add it.
    pub(crate) fn may_have(&self, capability: Capability) -> bool {
        self.module().has_capability(capability) || self.rules().capabilities.contains(&capability)
    }
}
