//! What is reduced.

use crate::exec::job::{Bytes, Resource};
use crate::exec::{self, BufferData, Data, Inputs};
use crate::ir::Module;

/// A valid module, and all the data that it is run on other than the usual fill.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Case {
    pub words: Vec<u32>,
    pub data: Data,
}

impl Case {
    /// What facts say of a buffer goes into the data: they name members by number, and cuts renumber those.
    pub(crate) fn new(module: &Module, inputs: &Inputs) -> Self {
        let mut data = inputs.data().clone();
        let without_facts = buffers(module, &Inputs::from(data.clone()));
        for buffer in buffers(module, inputs).into_iter().filter(|buffer| !without_facts.contains(buffer)) {
            let place = |it: &BufferData| (it.set, it.binding, it.element);
            data.buffers.retain(|other| place(other) != place(&buffer));
            data.buffers.push(buffer);
        }
        Self { words: module.to_words(), data }
    }

    pub(crate) fn bytes(&self) -> Vec<u8> {
        Bytes::from_words(&self.words).0
    }

    pub(crate) fn module(&self) -> anyhow::Result<Module> {
        Ok(Module::read(&self.bytes())?)
    }

    /// `module` is the case's own.
    pub(crate) fn inputs(&self, module: &Module) -> Inputs {
        Inputs::new(module, &[], self.data.clone())
    }
}

/// The contents that a run starts with. There are none if the module cannot be run.
fn buffers(module: &Module, inputs: &Inputs) -> Vec<BufferData> {
    let mut all = Vec::new();
    for binding in exec::prepare(module, inputs).unwrap_or_default().into_iter().flat_map(|job| job.bindings) {
        for (element, resource) in (0..).zip(binding.elements) {
            if let Resource::Buffer(bytes) = resource {
                all.push(BufferData { set: binding.set, binding: binding.binding, element, words: bytes.to_words() });
            }
        }
    }
    all
}
