//! What is known about a module beyond its text: dead blocks, livesafe functions, values that do not matter, values
//! that are equal, and the contents of uniforms.
//!
//! No fact is ever removed, so the ids that facts name may have been deleted since.

mod classes;
mod closure;
mod datum;
mod equations;
mod id_set;
mod synonyms;
mod uniforms;

#[cfg(test)]
mod tests;

use std::sync::Arc;

use crate::ir::{Id, Module, Op, Type};
use crate::proto::{self, fact::Fact};

pub(crate) use datum::Datum;
pub(crate) use uniforms::Uniform;

use id_set::IdSet;

/// Why a fact cannot hold for a module. Each number is an id, unless its name says otherwise.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refused {
    #[error("a part of it is missing")]
    Incomplete,
    #[error("%{0} is not a block")]
    NotABlock(u32),
    #[error("%{0} is not a function")]
    NotAFunction(u32),
    #[error("%{0} is an entry point, which nothing may call")]
    EntryPoint(u32),
    #[error("%{0} is not a value")]
    NotAValue(u32),
    #[error("%{0} is not a pointer")]
    NotAPointer(u32),
    #[error("%{0} is a pointer, so only what it points to can be irrelevant")]
    Pointer(u32),
    #[error("%{0} is irrelevant, so it equals nothing")]
    Irrelevant(u32),
    #[error("%{0} is part of a synonym or an equation, so its value matters")]
    HasSynonyms(u32),
    #[error("%{0} has no element at the indices {1:?}")]
    NoSuchElement(u32, Vec<u32>),
    #[error("the types of %{0} and %{1} do not match")]
    TypesDiffer(u32, u32),
    #[error("opcode {opcode} does not take {operands} operands")]
    OperandCount { opcode: u32, operands: usize },
    #[error("no uniform buffer has descriptor set {set} and binding {binding}")]
    NoUniform { set: u32, binding: u32 },
    #[error("more than one uniform buffer has descriptor set {set} and binding {binding}")]
    AliasedUniform { set: u32, binding: u32 },
    #[error("the indices {1:?} of %{0} do not lead to an integer or a 32- or 64-bit float")]
    NotANumber(u32, Vec<u32>),
    #[error("the value has {found} words, and its type needs {needed}")]
    WordCount { found: usize, needed: usize },
    #[error("the value is infinite or NaN")]
    NotFinite,
}

/// The facts about one module.
#[derive(Clone, Debug, Default)]
pub(crate) struct Facts {
    dead: IdSet,
    livesafe: IdSet,
    fragments: IdSet,
    irrelevant: IdSet,
    irrelevant_pointers: IdSet,
    /// No step adds any, so copies share them.
    uniforms: Arc<Vec<Uniform>>,
    classes: classes::Classes,
    closure: closure::Closure,
}

impl Facts {
    pub(crate) fn closure_is_stale(&self) -> bool {
        self.closure.is_stale(&self.classes)
    }

    /// See [`closure::Closure::compute`].
    pub(crate) fn compute_closure(&mut self, m: &Module, max_class_size: u32) {
        self.closure.compute(&mut self.classes, m, max_class_size);
    }

    /// A copy that is ready for about this many steps.
    pub(crate) fn with_room(&self, steps: usize) -> Facts {
        let mut copy = self.clone();
        copy.classes.reserve(2 * steps);
        copy
    }

    /// Adds a fact from outside, if it can hold for `m`.
    pub(crate) fn add(&mut self, m: &Module, fact: &proto::Fact) -> Result<(), Refused> {
        match fact.fact.as_ref().ok_or(Refused::Incomplete)? {
            Fact::ConstantUniformFact(fact) => Arc::make_mut(&mut self.uniforms).push(Uniform::read(m, fact)?),
            Fact::DataSynonymFact(fact) => {
                let (a, b) = fact.data1.as_ref().zip(fact.data2.as_ref()).ok_or(Refused::Incomplete)?;
                let (a, b) = (Datum::from(a), Datum::from(b));
                self.screen_synonym(m, &a, &b)?;
                self.add_synonym(m, a, b);
            }
            Fact::IdEquationFact(fact) => {
                let operands: Vec<Id> = fact.rhs_id.iter().map(Id::from).collect();
                self.screen_equation(m, Id(fact.lhs_id), fact.opcode, &operands)?;
                self.add_equation(m, Id(fact.lhs_id), Op::from_u32(fact.opcode).unwrap_or(Op::Nop), &operands);
            }
            &Fact::BlockIsDeadFact(proto::FactBlockIsDead { block_id }) => {
                m.block(Id(block_id)).ok_or(Refused::NotABlock(block_id))?;
                self.mark_dead(Id(block_id));
            }
            &Fact::FunctionIsLivesafeFact(proto::FactFunctionIsLivesafe { function_id }) => {
                if m.is_entry_point(m.func(Id(function_id)).ok_or(Refused::NotAFunction(function_id))?) {
                    return Err(Refused::EntryPoint(function_id));
                }
                self.mark_livesafe(Id(function_id));
            }
            &Fact::PointeeValueIsIrrelevantFact(proto::FactPointeeValueIsIrrelevant { pointer_id }) => {
                self.screen_irrelevance(m, Id(pointer_id))?;
                m.pointer(Id(pointer_id)).ok_or(Refused::NotAPointer(pointer_id))?;
                self.mark_pointee_irrelevant(Id(pointer_id));
            }
            &Fact::IdIsIrrelevant(proto::FactIdIsIrrelevant { result_id }) => {
                self.screen_irrelevance(m, Id(result_id))?;
                if m.pointer(Id(result_id)).is_some() {
                    return Err(Refused::Pointer(result_id));
                }
                self.mark_irrelevant(Id(result_id));
            }
        }
        Ok(())
    }

    fn screen_irrelevance(&self, m: &Module, id: Id) -> Result<(), Refused> {
        m.type_of(id).ok_or(Refused::NotAValue(id.0))?;
        if self.is_compared(id) { Err(Refused::HasSynonyms(id.0)) } else { Ok(()) }
    }

    /// Whether the block with this label never runs.
    pub(crate) fn is_dead(&self, label: Id) -> bool {
        self.dead.contains(label)
    }

    pub(crate) fn mark_dead(&mut self, label: Id) {
        self.dead.insert(label);
    }

    /// The labels of the dead blocks, oldest first.
    pub(crate) fn dead_blocks(&self) -> &[Id] {
        self.dead.as_slice()
    }

    /// Whether a call to the function changes nothing that matters, given pointers to irrelevant values.
    pub(crate) fn is_livesafe(&self, function: Id) -> bool {
        self.livesafe.contains(function)
    }

    pub(crate) fn mark_livesafe(&mut self, function: Id) {
        self.livesafe.insert(function);
    }

    pub(crate) fn livesafe_functions(&self) -> &[Id] {
        self.livesafe.as_slice()
    }

    /// Whether the function was outlined from a livesafe one. It counts as livesafe, but is safe only with the
    /// arguments and guards that it had there. This fact has no form in the wire format.
    pub(crate) fn is_fragment(&self, function: Id) -> bool {
        self.fragments.contains(function)
    }

    pub(crate) fn mark_fragment(&mut self, function: Id) {
        self.fragments.insert(function);
    }

    /// Whether anything may be stored through `pointer`.
    pub(crate) fn is_pointee_irrelevant(&self, pointer: Id) -> bool {
        self.irrelevant_pointers.contains(pointer)
    }

    /// Does nothing for a pointer that [`Facts::is_compared`].
    pub(crate) fn mark_pointee_irrelevant(&mut self, pointer: Id) {
        if !self.is_compared(pointer) {
            self.irrelevant_pointers.insert(pointer);
        }
    }

    pub(crate) fn irrelevant_pointers(&self) -> &[Id] {
        self.irrelevant_pointers.as_slice()
    }

    /// Whether any use of `id` may take another value. That is so for every value of a dead block but a pointer.
    pub(crate) fn is_irrelevant(&self, m: &Module, id: Id) -> bool {
        self.irrelevant.contains(id)
            || m.def_block(id).is_some_and(|block| self.is_dead(m.label(block)))
                && !matches!(m.value_type(id), Type::Absent | Type::Pointer { .. })
    }

    /// Does nothing for an id that [`Facts::is_compared`]. `id` must not be a pointer.
    pub(crate) fn mark_irrelevant(&mut self, id: Id) {
        if !self.is_compared(id) {
            self.irrelevant.insert(id);
        }
    }

    /// The ids that were marked irrelevant, oldest first. The values of dead blocks are not listed.
    pub(crate) fn irrelevant_ids(&self) -> &[Id] {
        self.irrelevant.as_slice()
    }

    /// The known elements of uniform buffers, in the order given.
    pub(crate) fn uniforms(&self) -> &[Uniform] {
        &self.uniforms
    }

    /// The first fact about the element that `descriptor` names.
    pub(crate) fn uniform(&self, descriptor: &proto::UniformBufferElementDescriptor) -> Option<&Uniform> {
        self.uniforms.iter().find(|uniform| uniform.descriptor == *descriptor)
    }
}
