//! Finding composites that are equal because all their elements are.
//!
//! A composite's *signature* is its type and the classes of its elements. Only composites whose signature has changed
//! since the last closure are looked at, and a table finds the others that have the same one.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::classes::{Classes, Node, Number};
use crate::ir::{Id, Module};

#[derive(Clone, Debug, Default)]
pub(super) struct Closure {
    /// Composites by the hash of a signature that they once had.
    by_signature: FxHashMap<u64, SmallVec<[Node; 2]>>,
    /// Composites that were passed over because an element's class was too large.
    oversized: Vec<Node>,
    /// The lowest limit that any of those exceeded.
    exceeded: u32,
    unions_seen: u64,
}

#[derive(PartialEq, Eq, Hash)]
struct Signature {
    ty: Id,
    elements: SmallVec<[Number; 4]>,
}

impl Classes {
    /// `None` if the object is gone or some element has no class.
    fn signature(&self, m: &Module, composite: Node) -> Option<Signature> {
        let ty = self.datum(composite).ty(m)?;
        let count = m.element_count(ty).filter(|&count| count <= self.classified_elements(composite))?;
        let elements = (0..count).map(|index| self.number(self.find_element(composite, index)?));
        Some(Signature { ty, elements: elements.collect::<Option<_>>()? })
    }
}

impl Closure {
    /// Whether any classes have been united since the last closure.
    pub(super) fn is_stale(&self, classes: &Classes) -> bool {
        self.unions_seen != classes.unions
    }

    /// Makes synonyms of composites of one type whose elements are synonyms, until no more are found. Classes with
    /// more than `max_class_size` members are not searched. Does nothing unless it is stale.
    pub(super) fn compute(&mut self, classes: &mut Classes, m: &Module, max_class_size: u32) {
        if !self.is_stale(classes) {
            return;
        }
        if max_class_size > self.exceeded {
            self.oversized.drain(..).for_each(|composite| classes.touch(composite));
        }
        self.exceeded = max_class_size;
        while let Some(composite) = classes.take_touched() {
            let Some(signature) = classes.signature(m, composite) else { continue };
            let mut elements = (0..signature.elements.len() as u32).flat_map(|at| classes.find_element(composite, at));
            if elements.any(|element| classes.class(element).members.len() > max_class_size as usize) {
                self.oversized.push(composite);
                continue;
            }
            let peers = self.by_signature.entry(FxBuildHasher.hash_one(&signature)).or_default();
            let is_twin = |&peer: &Node| peer != composite && classes.signature(m, peer).as_ref() == Some(&signature);
            if let Some(twin) = peers.iter().copied().rfind(is_twin) {
                classes.unite(composite, twin);
            }
            peers.push(composite);
        }
        self.unions_seen = classes.unions;
    }
}
