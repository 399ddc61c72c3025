//! The modules whose code may be donated.

use std::sync::OnceLock;

use crate::ir::{Module, verify};

/// A module that is parsed when it is first used.
pub(crate) struct Donor {
    bytes: Vec<u8>,
    parsed: OnceLock<Option<Module>>,
}

impl Donor {
    pub(crate) fn new(bytes: Vec<u8>) -> Donor {
        Donor { bytes, parsed: OnceLock::new() }
    }

    /// `None` if it is malformed: such a donor has nothing to give.
    pub(super) fn module(&self) -> Option<&Module> {
        self.parsed.get_or_init(|| Module::read(&self.bytes).ok().filter(|module| verify(module).is_ok())).as_ref()
    }
}

/// The donors of a run. Threads share them.
pub(crate) struct Donors(Vec<Donor>);

impl Donors {
    pub(crate) fn new(donors: Vec<Donor>) -> Donors {
        Donors(donors)
    }

    pub(crate) fn none() -> Donors {
        Donors(Vec::new())
    }

    pub(super) fn all(&self) -> &[Donor] {
        &self.0
    }
}
