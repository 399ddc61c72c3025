//! Runs each instruction on every row as it is added, and repairs one that would leave something undetermined.
//!
//! The rows advance together, under a mask. A loop's body is built on its first iteration and a function on its first
//! call; later ones *replay* those blocks, and may find that an instruction needs a repair after all. That makes the
//! earlier values stale, so [`Machine::settle`] replays the whole program until a run needs none. Every repair is final
//! for its cause, so this ends, and the last run is the proof that the program has one result.

mod compute;
mod flow;
mod memory;
mod repair;
mod state;
mod values;

pub(super) use state::Machine;
