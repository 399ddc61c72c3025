//! The policies: which instructions come next. Each file adds a family of them to the one [`Builder`].
//!
//! The machine sees to it that arithmetic and indices are defined. What it does not follow is kept right here, by
//! construction: memory is written before it is read, loops end, invocations do not race, and barriers are uniform.

mod blocks;
mod calls;
mod composites;
mod concurrency;
mod entry;
mod expressions;
mod idioms;
mod leaves;
mod loops;
mod matrices;
mod memory;
mod outputs;
mod selections;
mod snapshots;
mod state;
mod statements;
mod subgroups;
mod sweeps;
mod switches;

pub(super) use state::Builder;
