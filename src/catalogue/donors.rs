//! The modules whose code may be donated.

use std::sync::OnceLock;

use crate::ir::{Module, verify};

/// A module that is parsed when it is first used.
pub(crate) struct Donor {
    name: String,
    bytes: Vec<u8>,
    parsed: OnceLock<Result<Module, String>>,
}

impl Donor {
    /// `name` is for telling a user that it is damaged.
    pub(crate) fn new(name: impl Into<String>, bytes: Vec<u8>) -> Donor {
        Donor { name: name.into(), bytes, parsed: OnceLock::new() }
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// `None` if it is damaged.
    pub(super) fn module(&self) -> Option<&Module> {
        let parse = || {
            let module = Module::read(&self.bytes).map_err(|error| format!("{}: {error}", self.name))?;
            verify(&module).map_err(|error| format!("{}: invalid SPIR-V: {error}", self.name)).map(|()| module)
        };
        self.parsed.get_or_init(parse).as_ref().ok()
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

    /// For an input that donates to itself.
    pub(crate) fn only(module: &[u8]) -> Donors {
        Donors(vec![Donor::new("the input", module.to_vec())])
    }

    pub(crate) fn all(&self) -> &[Donor] {
        &self.0
    }

    /// Names the first damaged donor among those that have been used.
    pub(crate) fn check_used(&self) -> Result<(), String> {
        self.0.iter().find_map(|donor| donor.parsed.get()?.as_ref().err().cloned()).map_or(Ok(()), Err)
    }

    pub(crate) fn check_all(&self) -> Result<(), String> {
        self.0.iter().for_each(|donor| _ = donor.module());
        self.check_used()
    }
}
