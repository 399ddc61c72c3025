//! Finds constants that a step relies on but does not name.
//!
//! Each search gives the first match whose relevance is the one asked for. Null and spec constants never match.

use super::Context;
use crate::ir::{Id, Op, Type};

/// Whether the value of an id may matter to what the module computes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Relevance {
    Relevant,
    /// Later steps may replace any use of it by any other value of its type.
    Irrelevant,
}

impl Relevance {
    pub(crate) fn irrelevant_if(is_irrelevant: bool) -> Relevance {
        if is_irrelevant { Relevance::Irrelevant } else { Relevance::Relevant }
    }

    pub(crate) fn is_irrelevant(self) -> bool {
        self == Relevance::Irrelevant
    }
}

impl Context {
    /// The constant with exactly this opcode, type and operands.
    pub(crate) fn find_constant(&self, op: Op, ty: Id, operands: &[u32], relevance: Relevance) -> Option<Id> {
        self.module().declared(op, ty, operands).find(|&id| self.is_irrelevant(id) == relevance.is_irrelevant())
    }

    pub(crate) fn find_bool(&self, value: bool, relevance: Relevance) -> Option<Id> {
        let op = if value { Op::ConstantTrue } else { Op::ConstantFalse };
        self.find_constant(op, self.module().find_bool_type()?, &[], relevance)
    }

    /// The constant of the boolean, integer or float type `ty` with these bits.
    pub(crate) fn find_scalar(&self, ty: Id, bits: u64, relevance: Relevance) -> Option<Id> {
        match self.module().ty(ty) {
            Type::Bool => self.find_bool(bits != 0, relevance),
            _ => self.find_constant(Op::Constant, ty, &self.module().literal(ty, bits), relevance),
        }
    }

    /// The zero of a scalar or composite type, built from the zeros of its elements. An irrelevant composite may have
    /// relevant elements.
    pub(crate) fn find_zero(&self, ty: Id, relevance: Relevance) -> Option<Id> {
        self.find_zero_cached(ty, relevance, &mut Vec::new())
    }

    /// `known` keeps the answers for nested types, which may be shared many times over.
    fn find_zero_cached(
        &self,
        ty: Id,
        relevance: Relevance,
        known: &mut Vec<(Id, Relevance, Option<Id>)>,
    ) -> Option<Id> {
        let module = self.module();
        if !module.is_composite(ty) {
            return self.find_scalar(ty, 0, relevance);
        }
        if let Some(&(.., found)) = known.iter().find(|entry| (entry.0, entry.1) == (ty, relevance)) {
            return found;
        }
        let count = module.element_count(ty).filter(|&count| count <= u16::MAX.into())?;
        let (mut last_type, mut last_zero) = (Id::NONE, None);
        let elements = (0..count).map(|index| {
            let element = module.element_type(ty, index)?;
            if std::mem::replace(&mut last_type, element) != element {
                let found = self.find_zero_cached(element, relevance, known);
                last_zero = found.or_else(|| self.find_zero_cached(element, Relevance::Relevant, known));
            }
            last_zero.map(u32::from)
        });
        let elements: Option<Vec<u32>> = elements.collect();
        let found = elements.and_then(|elements| self.find_constant(Op::ConstantComposite, ty, &elements, relevance));
        known.push((ty, relevance, found));
        found
    }
}
