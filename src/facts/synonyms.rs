//! Data that are known to have the same bits.

use smallvec::SmallVec;

use super::classes::{Classes, Node, Number};
use super::datum::are_comparable;
use super::{Datum, Facts, Refused};
use crate::ir::{Holds, Id, Module, Op, Type};

/// Equal composites have equal elements. That is recorded for this many leading elements, and for the last.
const LEADING_ELEMENTS: u32 = 10;

/// One fact derives no more than this many others, however deeply its arrays nest.
const MAX_DERIVED: usize = 1 << 16;

/// Elements are followed until this many are known, and so many more for each instruction. Arrays can be of any length.
const MAX_ELEMENTS: usize = 1 << 17;
const ELEMENTS_PER_INSTRUCTION: usize = 16;

/// The data that equal some datum, itself included, in an order that depends only on the facts added. Some may
/// belong to objects that have been deleted.
#[derive(Clone, Copy)]
pub(crate) struct Synonyms<'a> {
    classes: &'a Classes,
    members: &'a [Node],
    number: Option<Number>,
}

impl<'a> Synonyms<'a> {
    pub(crate) fn len(self) -> usize {
        self.members.len()
    }

    pub(crate) fn contains(self, id: Id) -> bool {
        self.number.is_some() && self.classes.number_of_id(id) == self.number
    }

    pub(crate) fn get(self, index: usize) -> Option<&'a Datum> {
        self.members.get(index).map(|&node| self.classes.datum(node))
    }

    pub(crate) fn iter(self) -> impl DoubleEndedIterator<Item = &'a Datum> + Clone {
        self.members.iter().map(move |&node| self.classes.datum(node))
    }
}

impl Facts {
    /// Whether a synonym or an equation names `id` as a whole.
    pub(crate) fn is_compared(&self, id: Id) -> bool {
        self.classes.number_of_id(id).is_some()
    }

    /// Whether a synonym or an equation names `id` or any of its elements.
    pub(crate) fn is_compared_in_part(&self, id: Id) -> bool {
        self.classes.has_object(id)
    }

    /// Whether the two are known to be equal. A datum equals itself only once some fact names it.
    pub(crate) fn are_synonyms(&self, a: impl Into<Datum>, b: impl Into<Datum>) -> bool {
        let nodes = self.classes.find(&a.into()).zip(self.classes.find(&b.into()));
        nodes.is_some_and(|(a, b)| self.classes.are_equal(a, b))
    }

    pub(crate) fn synonyms(&self, datum: impl Into<Datum>) -> Synonyms<'_> {
        let (classes, node) = (&self.classes, self.classes.find(&datum.into()));
        let members = node.map_or(&[][..], |node| &classes.class(node).members);
        Synonyms { classes, members, number: node.and_then(|node| classes.number(node)) }
    }

    /// The ids that equal some other datum, oldest first.
    pub(crate) fn ids_with_synonyms(&self) -> &[Id] {
        &self.classes.paired_ids
    }

    /// Whether a copy of `id` may stand for it: it [`Facts::may_be_equated`], and all its elements can be counted.
    pub(crate) fn can_make_synonym_of(&self, m: &Module, id: Id) -> bool {
        self.may_be_equated(m, id) && m.type_of(id).is_some_and(|ty| !m.holds(ty).contains(Holds::UNKNOWN_LENGTH))
    }

    /// Whether a step may record `id` or its elements as equal to something: it is a relevant, undecorated value, and
    /// neither a sampled image nor a null or undefined pointer.
    pub(crate) fn may_be_equated(&self, m: &Module, id: Id) -> bool {
        let is_barred = matches!(
            (m.def_op(id), m.value_type(id)),
            (Some(Op::SampledImage), _)
                | (_, Type::Void | Type::Absent)
                | (Some(Op::ConstantNull | Op::Undef), Type::Pointer { .. })
        );
        !is_barred && !self.is_irrelevant(m, id) && !m.is_decorated(id)
    }

    /// Whether an equation converts the integer `id`, or a synonym of it, to a float.
    pub(crate) fn is_converted(&self, id: Id) -> bool {
        self.classes.find(&id.into()).is_some_and(|node| !self.classes.class(node).conversions().is_empty())
    }

    pub(super) fn screen_datum(&self, m: &Module, datum: &Datum) -> Result<Id, Refused> {
        let object = datum.object;
        m.type_of(object).filter(|&ty| m.def_op(ty) != Some(Op::TypeVoid)).ok_or(Refused::NotAValue(object.0))?;
        if self.is_irrelevant(m, object) {
            return Err(Refused::Irrelevant(object.0));
        }
        datum.ty(m).ok_or_else(|| Refused::NoSuchElement(object.0, datum.path.to_vec()))
    }

    /// The types of two data that may be equated.
    pub(super) fn screen_synonym(&self, m: &Module, a: &Datum, b: &Datum) -> Result<(Id, Id), Refused> {
        let types = (self.screen_datum(m, a)?, self.screen_datum(m, b)?);
        are_comparable(m, types.0, types.1).then_some(types).ok_or(Refused::TypesDiffer(a.object.0, b.object.0))
    }

    /// False once so much is known of elements that further facts about them are dropped.
    pub(crate) fn follows_elements(&self, m: &Module) -> bool {
        self.classes.has_room(m)
    }

    /// Records that two data of `m` are equal, with what follows from that. Does nothing if either is irrelevant or
    /// their types cannot be compared.
    pub(crate) fn add_synonym(&mut self, m: &Module, a: impl Into<Datum>, b: impl Into<Datum>) {
        let (a, b) = (a.into(), b.into());
        let is_whole = a.path.is_empty() && b.path.is_empty();
        if (is_whole || self.follows_elements(m))
            && let Ok((ty, other)) = self.screen_synonym(m, &a, &b)
        {
            let (a, b) = (self.classes.intern(&a), self.classes.intern(&b));
            self.classes.equate_typed(m, (a, Some(ty)), (b, Some(other)));
        }
    }
}

/// A node and its type, unless its object is gone.
type Typed = (Node, Option<Id>);
type Pairs = SmallVec<[(Node, Node); 8]>;

impl Classes {
    fn has_room(&self, m: &Module) -> bool {
        self.element_count() < MAX_ELEMENTS + ELEMENTS_PER_INSTRUCTION * m.size()
    }

    /// Unites two nodes, then their elements and the floats converted from them.
    pub(super) fn equate(&mut self, m: &Module, a: Node, b: Node) {
        self.equate_typed(m, self.typed(m, a), self.typed(m, b));
    }

    fn equate_typed(&mut self, m: &Module, a: Typed, b: Typed) {
        let (mut next, mut pending) = (Some((a, b)), SmallVec::<[_; 8]>::new());
        for _ in 0..MAX_DERIVED {
            let Some(((a, ty), (b, other))) = next.take().or_else(|| pending.pop()) else { return };
            let Some(ty) = ty.filter(|&ty| other.is_none_or(|other| are_comparable(m, ty, other))) else { continue };
            self.unite(a, b);
            let count = m.element_count(ty).filter(|_| self.has_room(m)).unwrap_or(0);
            let last = (count > LEADING_ELEMENTS).then(|| count - 1);
            for index in (0..count.min(LEADING_ELEMENTS)).chain(last).rev() {
                let mine = m.element_type(ty, index);
                let theirs = if other == Some(ty) { mine } else { other.and_then(|ty| m.element_type(ty, index)) };
                pending.push(((self.element(a, index), mine), (self.element(b, index), theirs)));
            }
            if !self.class(a).conversions().is_empty() {
                let floats = self.equal_conversions(m, a);
                pending.extend(floats.into_iter().map(|(a, b)| (self.typed(m, a), self.typed(m, b))));
            }
        }
    }

    fn typed(&self, m: &Module, node: Node) -> Typed {
        (node, self.datum(node).ty(m))
    }

    /// The floats, not yet known to be equal, that one opcode made from members of the class of `integer`.
    pub(super) fn equal_conversions(&mut self, m: &Module, integer: Node) -> Pairs {
        let mut pairs = Pairs::new();
        let is_integer = |ty| matches!(m.ty(m.lanes(ty).0), Type::Int { .. });
        if self.class(integer).conversions().len() < 2 || !self.datum(integer).ty(m).is_some_and(is_integer) {
            return pairs;
        }
        // One result of each opcode and type stays, to stand for the others.
        let mut kept: Vec<(Op, Node)> = Vec::new();
        for (op, result) in std::mem::take(&mut self.relations_mut(integer).conversions) {
            let mut members = std::iter::once(&result).chain(&self.class(result).members);
            let Some((result, ty)) = members.find_map(|&node| Some((node, self.datum(node).ty(m)?))) else { continue };
            let matches = |node| self.datum(node).ty(m).is_some_and(|other| are_comparable(m, ty, other));
            match kept.iter().find(|&&(other, node)| other == op && matches(node)) {
                Some(&(_, first)) => pairs.push((result, first)),
                None => kept.push((op, result)),
            }
        }
        self.relations_mut(integer).conversions = kept;
        pairs
    }
}
