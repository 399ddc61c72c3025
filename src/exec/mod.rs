//! What a run of a shader is, whoever makes it.
//!
//! [`prepare`] reflects a module and fills its resources, which gives a [`Job`] for each entry point. An [`Executor`]
//! runs the jobs of a module, and says how that ended: with [`Results`], if all went well.

mod allowed;
mod constants;
mod data;
mod data_file;
pub(crate) mod entry;
mod executor;
mod fill;
pub(crate) mod format;
mod grid;
mod inputs;
pub(crate) mod interface;
pub(crate) mod job;
mod listing;
mod picture;
mod reflect;
mod results;
pub(crate) mod setup;
pub(crate) mod shape;
mod shapes;
pub(crate) mod stage_inputs;
#[cfg(test)]
mod tests;
mod writers;

pub(crate) use self::allowed::{Allowed, Loose, Site};
pub(crate) use self::constants::Constants;
pub(crate) use self::data::{BufferData, Data};
pub(crate) use self::executor::{Ending, Executor, Phase, Undefined};
pub(crate) use self::grid::{Grid, Invocation, unravel};
pub(crate) use self::inputs::Inputs;
pub(crate) use self::job::Job;
pub(crate) use self::listing::Listing;
pub(crate) use self::results::{Difference, Output, Results};
pub(crate) use self::setup::prepare;
pub(crate) use self::writers::{Store, Writers};
