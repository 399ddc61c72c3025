//! A module that variants are made of, with what has been found out about it.

use std::sync::OnceLock;

use anyhow::Result;

use super::oracle::Rules;
use super::tools;
use crate::Facts;
use crate::exec::{self, Results};
use crate::host::formats;
use crate::ir::Module;
use crate::step::Context;

pub(crate) struct Input {
    /// Its path, as the user gave it.
    pub(super) name: String,
    pub(super) bytes: Vec<u8>,
    pub(super) facts: Facts,
    pub(super) cx: Context,
    pub(super) resources: exec::Inputs,
    /// See [`Oracle::expected`](super::Oracle::expected).
    pub(super) expected: OnceLock<Result<Results, String>>,
    validity: OnceLock<Result<Vec<String>, String>>,
}

impl Input {
    pub(crate) fn new(loaded: &formats::Input) -> Self {
        Self::of(loaded.path.display().to_string(), loaded.bytes.clone(), &loaded.facts, loaded.module.0.clone())
    }

    /// An edited copy of the input, to be run with the same resources.
    pub(super) fn altered(&self, module: Module) -> Self {
        Self::of(self.name.clone(), module.to_bytes(), &self.facts, Context::new(module))
    }

    fn of(name: String, bytes: Vec<u8>, facts: &Facts, cx: Context) -> Self {
        Self {
            name,
            bytes,
            resources: exec::Inputs::new(cx.module(), &facts.0, exec::Data::default()),
            facts: facts.clone(),
            cx,
            expected: OnceLock::new(),
            validity: OnceLock::new(),
        }
    }

    /// The strictest flags with which `spirv-val` accepts the input, or else its complaint. Unless the user chose an
    /// environment, that of Vulkan is tried first.
    pub(super) fn validity(&self, rules: &Rules) -> Result<&Result<Vec<String>, String>> {
        if let Some(known) = self.validity.get() {
            return Ok(known);
        }
        let flags = &rules.validator_flags;
        let environment = match self.cx.module().version().1 {
            0 => "vulkan1.0",
            1..=3 => "vulkan1.1",
            4 | 5 => "vulkan1.2",
            _ => "vulkan1.3",
        };
        let for_vulkan = [&["--target-env".into(), environment.into()], &flags[..]].concat();
        let validity = if !flags.contains(&for_vulkan[0]) && tools::validate(&self.bytes, &for_vulkan)?.is_none() {
            Ok(for_vulkan)
        } else {
            tools::validate(&self.bytes, flags)?.map_or_else(|| Ok(flags.clone()), Err)
        };
        Ok(self.validity.get_or_init(|| validity))
    }

    /// What `spirv-val` holds against `module`, by the rules that the input keeps.
    pub(super) fn complaint_about(&self, rules: &Rules, module: &[u8]) -> Result<Option<String>> {
        match self.validity(rules)? {
            Ok(flags) => tools::validate(module, flags),
            Err(complaint) => Ok(Some(complaint.clone())),
        }
    }
}
