//! What a run of a shader is, whoever makes it.
//!
//! [`prepare`] reflects a module and fills its resources, which gives a [`Job`] for each entry point. An [`Executor`]
//! runs the jobs of a module, and says how that ended: with [`Results`], if all went well.

mod allowed;
mod constants;
mod data;
mod executor;
mod fill;
pub(crate) mod format;
mod inputs;
mod interface;
pub(crate) mod job;
mod picture;
mod reflect;
mod results;
mod setup;
pub(crate) mod shape;
mod shapes;
mod stage_inputs;

pub(crate) use self::allowed::{Allowed, Invocation, Loose, Site, Writer};
pub(crate) use self::data::{BufferData, Data};
pub(crate) use self::executor::{Ending, Executor, Phase, Undefined};
pub(crate) use self::inputs::Inputs;
pub(crate) use self::job::Job;
pub(crate) use self::results::{Difference, Output, Results};
use crate::ir::Module;

/// The error names the stage or resource that cannot be provided.
pub(crate) fn prepare(module: &Module, inputs: &Inputs) -> Result<Vec<Job>, String> {
    let (code, needs) = (job::Bytes::from_words(&module.to_words()), reflect::needs(module));
    let interfaces = reflect::interfaces(module, &inputs.data.spec_constants)?.into_iter();
    interfaces.map(|interface| setup::job(code.clone(), needs.clone(), interface, inputs)).collect()
}
