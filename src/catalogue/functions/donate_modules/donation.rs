//! The state of one donation.

use rustc_hash::FxHashMap;

use crate::analysis::stages::Stages;
use crate::catalogue::prelude::*;

/// The most instructions that a donated function has once its calls are inlined.
pub(super) const MAX_INLINED_SIZE: usize = 2500;

/// One attempt in progress.
pub(super) struct Donation<'a, 'd> {
    pub fuzz: &'a mut Fuzzer<'d>,
    pub donor: &'a Module,
    pub style: Style,
    /// The stages of the recipient.
    pub stages: Stages,
    /// The donor's types that the recipient can have, each with its number of scalars once adapted.
    pub fitting: FxHashMap<Id, u32>,
    /// The recipient's id for each of the donor's that has been needed so far.
    pub ids: FxHashMap<Id, Id>,
    /// The functions donated so far, each with its size once inlined.
    pub donated: FxHashMap<Func, usize>,
}

/// How code is adapted.
#[derive(Clone, Copy)]
pub(super) struct Style {
    pub is_livesafe: bool,
    pub shared: Shared,
    /// The length of every array that is longer, or whose length is not known.
    pub max_length: u32,
}

/// Which of the donor's global variables become Workgroup variables. The others become Private.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Shared {
    None,
    Workgroup,
    /// For the sake of the atomics on buffers.
    WorkgroupAndBuffers,
}

impl Donation<'_, '_> {
    /// The recipient's id for a label, a function or a local value of the donor.
    pub(super) fn rename(&mut self, id: Id) -> Id {
        *self.ids.entry(id).or_insert_with(|| Id(self.fuzz.fresh_id()))
    }
}
