//! Runs a program. Invocations run one after another, each until it ends or has to meet others.

mod access;
mod aliases;
mod atomics;
mod compute;
mod crew;
mod derivatives;
mod execute;
mod fragment;
mod images;
mod job;
mod machine;
mod memory;
mod outputs;
mod picture;
mod pointers;
mod races;
mod sampling;
mod stage_inputs;
mod subgroups;
mod texels;
mod thread;
mod trace;

pub(super) use job::job;
pub(super) use thread::Halt;
pub(crate) use trace::{Seen, Trace};
