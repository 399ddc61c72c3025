//! Finds types and constants, and commits the steps that declare them where they are missing.
//!
//! What is returned is what the lookups of [`Module`](crate::ir::Module) and [`Context`](crate::step::Context) find
//! afterwards. `None` means that the module may not have such a declaration, or that the run is over its limit.

use smallvec::SmallVec;

use super::Fuzzer;
use crate::ir::grammar::ExtSet;
use crate::ir::{Id, Op, StorageClass, Type};
use crate::proto;
use crate::step::{Relevance, Transformation};

/// A constant with more scalars than this is not worth spelling out.
const MAX_SCALARS: u32 = 256;

fn words<'a>(ids: impl IntoIterator<Item = &'a Id>) -> SmallVec<[u32; 16]> {
    let mut words = SmallVec::new();
    ids.into_iter().for_each(|id| words.push(id.0));
    words
}

impl Fuzzer<'_> {
    /// `found`, or else the fresh id of the step that `declare` makes.
    fn found_or<T>(&mut self, found: Option<Id>, declare: impl FnOnce(u32) -> T) -> Option<Id>
    where
        T: Transformation + Into<proto::Transformation>,
    {
        found.or_else(|| {
            let id = self.fresh_id();
            self.commit(declare(id)).map(|()| Id(id))
        })
    }

    /// The import of GLSL.std.450. Khronos' tool has no step that adds one.
    pub(crate) fn ensure_glsl_import(&mut self) -> Option<Id> {
        let found = self.module().import_of(ExtSet::Glsl);
        if self.rules.original_only {
            return found;
        }
        self.found_or(found, |fresh_id| proto::TransformationImportGlslSet { fresh_id })
    }

    pub(crate) fn ensure_bool_type(&mut self) -> Option<Id> {
        self.found_or(self.module().find_bool_type(), |fresh_id| proto::TransformationAddTypeBoolean { fresh_id })
    }

    pub(crate) fn ensure_int_type(&mut self, width: u32, is_signed: bool) -> Option<Id> {
        let found = self.module().find_int_type(width, is_signed);
        self.found_or(found, |fresh_id| proto::TransformationAddTypeInt { fresh_id, width, is_signed })
    }

    pub(crate) fn ensure_float_type(&mut self, width: u32) -> Option<Id> {
        let found = self.module().find_type(Op::TypeFloat, &[width]);
        self.found_or(found, |fresh_id| proto::TransformationAddTypeFloat { fresh_id, width })
    }

    pub(crate) fn ensure_vector_type(&mut self, component: Id, component_count: u32) -> Option<Id> {
        self.found_or(self.module().find_vector_type(component, component_count), |fresh_id| {
            proto::TransformationAddTypeVector { fresh_id, component_type_id: component.0, component_count }
        })
    }

    pub(crate) fn ensure_matrix_type(&mut self, column: Id, column_count: u32) -> Option<Id> {
        self.found_or(self.module().find_type(Op::TypeMatrix, &[column.0, column_count]), |fresh_id| {
            proto::TransformationAddTypeMatrix { fresh_id, column_type_id: column.0, column_count }
        })
    }

    /// An undecorated array type whose length is the constant `length`.
    pub(crate) fn ensure_array_type(&mut self, element: Id, length: Id) -> Option<Id> {
        let found = self.module().find_undecorated_type(Op::TypeArray, &[element.0, length.0]);
        self.found_or(found, |fresh_id| proto::TransformationAddTypeArray {
            fresh_id,
            element_type_id: element.0,
            size_id: length.0,
        })
    }

    /// An undecorated struct type. A step that looks for one by its members may find a decorated one before it.
    pub(crate) fn ensure_struct_type(&mut self, members: &[Id]) -> Option<Id> {
        let member_type_id = words(members);
        let found = self.module().find_undecorated_type(Op::TypeStruct, &member_type_id);
        self.found_or(found, |fresh_id| proto::TransformationAddTypeStruct {
            fresh_id,
            member_type_id: member_type_id.into_vec(),
        })
    }

    pub(crate) fn ensure_pointer_type(&mut self, class: StorageClass, pointee: Id) -> Option<Id> {
        self.found_or(self.module().find_pointer_type(class, pointee), |fresh_id| proto::TransformationAddTypePointer {
            fresh_id,
            storage_class: class as u32,
            base_type_id: pointee.0,
        })
    }

    pub(crate) fn ensure_function_type(&mut self, returns: Id, parameters: &[Id]) -> Option<Id> {
        let found = self.module().find_type(Op::TypeFunction, &words([&returns].into_iter().chain(parameters)));
        self.found_or(found, |fresh_id| proto::TransformationAddTypeFunction {
            fresh_id,
            return_type_id: returns.0,
            argument_type_id: words(parameters).into_vec(),
        })
    }

    pub(crate) fn ensure_bool(&mut self, is_true: bool, relevance: Relevance) -> Option<Id> {
        self.ensure_bool_type()?;
        self.found_or(self.find_bool(is_true, relevance), |fresh_id| proto::TransformationAddConstantBoolean {
            fresh_id,
            is_true,
            is_irrelevant: relevance.is_irrelevant(),
        })
    }

    /// A constant of the boolean, integer or float type `ty` with these bits.
    pub(crate) fn ensure_scalar(&mut self, ty: Id, bits: u64, relevance: Relevance) -> Option<Id> {
        if self.module().ty(ty) == Type::Bool {
            return self.ensure_bool(bits != 0, relevance);
        }
        let word = self.module().literal(ty, bits);
        self.found_or(self.find_scalar(ty, bits, relevance), |fresh_id| proto::TransformationAddConstantScalar {
            fresh_id,
            type_id: ty.0,
            word: word.to_vec(),
            is_irrelevant: relevance.is_irrelevant(),
        })
    }

    /// A relevant 32-bit integer constant.
    pub(crate) fn ensure_int(&mut self, value: u32, is_signed: bool) -> Option<Id> {
        let ty = self.ensure_int_type(32, is_signed)?;
        self.ensure_scalar(ty, value.into(), Relevance::Relevant)
    }

    pub(crate) fn ensure_composite(&mut self, ty: Id, constituents: &[Id], relevance: Relevance) -> Option<Id> {
        let constituent_id = words(constituents);
        let found = self.find_constant(Op::ConstantComposite, ty, &constituent_id, relevance);
        self.found_or(found, |fresh_id| proto::TransformationAddConstantComposite {
            fresh_id,
            type_id: ty.0,
            constituent_id: constituent_id.into_vec(),
            is_irrelevant: relevance.is_irrelevant(),
        })
    }

    /// The spelled-out zero of a data type that is not too large.
    pub(crate) fn ensure_zero(&mut self, ty: Id, relevance: Relevance) -> Option<Id> {
        let module = self.module();
        if !module.is_data(ty) || module.scalar_count(ty) > MAX_SCALARS {
            return None;
        }
        if !module.is_composite(ty) {
            return self.ensure_scalar(ty, 0, relevance);
        }
        let count = module.element_count(ty).filter(|count| (1..=MAX_SCALARS).contains(count))?;
        let mut zeros = SmallVec::<[Id; 16]>::new();
        for index in 0..count {
            let element = self.module().element_type(ty, index)?;
            let repeated = zeros.last().copied().filter(|&last| self.module().type_of(last) == Some(element));
            zeros.push(repeated.or_else(|| self.ensure_zero(element, relevance))?);
        }
        self.ensure_composite(ty, &zeros, relevance)
    }

    /// An OpConstantNull: one step, whatever the size of the type.
    pub(crate) fn ensure_null(&mut self, ty: Id) -> Option<Id> {
        let found = self.find_constant(Op::ConstantNull, ty, &[], Relevance::Relevant);
        self.found_or(found, |fresh_id| proto::TransformationAddConstantNull { fresh_id, type_id: ty.0 })
    }

    /// A global OpUndef.
    pub(crate) fn ensure_undef(&mut self, ty: Id) -> Option<Id> {
        let found = self.module().declared(Op::Undef, ty, &[]).next();
        self.found_or(found, |fresh_id| proto::TransformationAddGlobalUndef { fresh_id, type_id: ty.0 })
    }
}
