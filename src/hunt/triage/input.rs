//! A module that variants are made of, with what has been found out about it.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use anyhow::Result;

use crate::exec::Inputs;
use crate::exec::job::Bytes;
use crate::host::{environments, formats, inputs, validator};
use crate::hunt::oracle::Behaviour;
use crate::reduce::Case;
use crate::{Facts, Module, Sequence, Variant, generate, ir};

/// What modules are run on.
pub(crate) struct Feed {
    pub inputs: Inputs,
    /// No two have the same.
    pub(super) id: u64,
}

impl From<Inputs> for Feed {
    fn from(inputs: Inputs) -> Self {
        static MADE: AtomicU64 = AtomicU64::new(0);
        Self { inputs, id: MADE.fetch_add(1, Ordering::Relaxed) }
    }
}

pub(crate) struct Input {
    /// Its path as the user gave it, or else its seed in words.
    pub name: String,
    pub is_generated: bool,
    pub bytes: Vec<u8>,
    pub facts: Facts,
    /// With the facts added.
    pub module: Module,
    pub feed: Feed,
    pub(super) behaviour: OnceLock<Arc<Behaviour>>,
    validity: OnceLock<Result<Vec<String>, String>>,
}

impl Input {
    pub(crate) fn new(loaded: &formats::Input, inputs: Inputs) -> Self {
        let name = loaded.path.display().to_string();
        Self::of(name, loaded.bytes.clone(), loaded.module.clone(), loaded.facts.clone(), inputs)
    }

    /// With the facts and the data that lie beside it.
    pub(crate) fn load(path: &Path) -> Result<Self> {
        let loaded = formats::Input::load(path, None)?;
        Ok(Self::new(&loaded, inputs::load(&loaded, None)?.inputs))
    }

    pub(super) fn of_case(case: &Case) -> Result<Self> {
        let (bytes, inputs) = (case.bytes(), case.inputs(&case.module()?));
        Ok(Self::of(String::new(), bytes.clone(), Module::from_bytes(&bytes)?, Facts::default(), inputs))
    }

    /// The error says how the generator broke its promise.
    pub(crate) fn generated(name: String, program: generate::Program) -> Result<Self, crate::Error> {
        let Bytes(bytes) = Bytes::from_words(&program.words);
        let (mut module, facts) = (Module::from_bytes(&bytes)?, Facts(program.facts));
        module.add_facts(&facts).into_iter().next().map_or(Ok(()), Err)?;
        let inputs = Inputs::new(module.0.module(), &facts.0, program.data);
        Ok(Self { is_generated: true, ..Self::of(name, bytes, module, facts, inputs) })
    }

    fn of(name: String, bytes: Vec<u8>, module: Module, facts: Facts, inputs: Inputs) -> Self {
        let (behaviour, validity) = (OnceLock::new(), OnceLock::new());
        Self { name, is_generated: false, bytes, facts, module, feed: inputs.into(), behaviour, validity }
    }

    pub(crate) fn ir(&self) -> &ir::Module {
        self.module.0.module()
    }

    /// Itself, as a variant with no steps.
    pub(crate) fn unfuzzed(&self) -> Variant {
        Variant { bytes: self.bytes.clone(), sequence: Sequence::default() }
    }

    /// The strictest flags with which `spirv-val` accepts the input, or else its complaint. Unless the user's `flags`
    /// choose an environment, that of Vulkan is tried first.
    pub(crate) fn validity(&self, flags: &[String]) -> Result<&Result<Vec<String>, String>> {
        if let Some(known) = self.validity.get() {
            return Ok(known);
        }
        let environment = environments::oldest_vulkan(self.ir().version().1);
        let for_vulkan = environment.map(|name| [&["--target-env".into(), name.into()], flags].concat());
        let validity = match for_vulkan.filter(|stricter| !flags.contains(&stricter[0])) {
            Some(stricter) if validator::complaint(&self.bytes, &stricter)?.is_none() => Ok(stricter),
            _ => validator::complaint(&self.bytes, flags)?.map_or_else(|| Ok(flags.to_vec()), Err),
        };
        Ok(self.validity.get_or_init(|| validity))
    }

    /// What `spirv-val` holds against `module`, by the rules that the input keeps.
    pub(crate) fn complaint_about(&self, flags: &[String], module: &[u8]) -> Result<Option<String>> {
        match self.validity(flags)? {
            Ok(_) if module == self.bytes => Ok(None),
            Ok(flags) => validator::complaint(module, flags),
            Err(complaint) => Ok(Some(complaint.clone())),
        }
    }
}
