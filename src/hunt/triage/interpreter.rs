//! Asks the reference how modules behave, and not twice about the same.

use std::collections::VecDeque;
use std::sync::Arc;

use anyhow::Result;
use xxhash_rust::xxh3::xxh3_128;

use super::input::{Feed, Input};
use crate::exec::{self, Executor, Job, Results};
use crate::hunt::oracle::Behaviour;
use crate::ir::Module;
use crate::reference::Reference;

/// Enough for all that the targets make of one program and its variant.
const REMEMBERED: usize = 16;
/// A few seconds' worth. An input that needs more would hold up each of its variants as long.
pub(super) const INPUT_FUEL: u64 = 250_000_000;
/// What a variant or a compiler's output may cost, in multiples of what it was made of.
const SLOWDOWN: u64 = 100;
/// Enough to run each word of a module in thousands of invocations.
const FUEL_PER_WORD: u64 = 4096;

/// For `module`, which was made of one that did this much work. Past that, it is taken not to end.
fn fuel_for(module: &[u8], work: u64) -> u64 {
    (SLOWDOWN * work).min(4 * INPUT_FUEL) + FUEL_PER_WORD * (module.len() as u64 / 4)
}

#[derive(Default)]
pub(crate) struct Interpreter {
    /// By the feed and a hash of the module, newest first.
    recent: VecDeque<((u64, u128), Arc<Behaviour>)>,
}

impl Interpreter {
    pub(crate) fn of_input(&mut self, input: &Input) -> Result<Arc<Behaviour>> {
        if let Some(known) = input.behaviour.get() {
            return Ok(known.clone());
        }
        let behaviour = self.of_module(&input.bytes, &input.feed, INPUT_FUEL)?;
        Ok(input.behaviour.get_or_init(|| behaviour).clone())
    }

    /// `module` is made of `input`, and need not behave as that does.
    pub(super) fn of_variant(&mut self, input: &Input, module: &[u8]) -> Result<Arc<Behaviour>> {
        let of_input = self.of_input(input)?;
        if module == input.bytes {
            return Ok(of_input);
        }
        self.of_module(module, &input.feed, fuel_for(module, of_input.results().map_or(0, |results| results.work)))
    }

    pub(super) fn of_module(&mut self, module: &[u8], feed: &Feed, fuel: u64) -> Result<Arc<Behaviour>> {
        self.run(module, feed, fuel, || jobs(module, feed))
    }

    /// Of what a compiler wrote for `module`, which gives `expected`.
    pub(super) fn of_output(
        &mut self,
        written: &[u8],
        module: &[u8],
        feed: &Feed,
        expected: &Results,
    ) -> Result<Arc<Behaviour>> {
        self.run(written, feed, fuel_for(written, expected.work), || {
            let mut all = jobs(written, feed)?;
            let order = entry_points(module);
            // Results are matched by the place of their entry point, which a compiler is free to change.
            if all.len() > 1 || order.len() > 1 {
                all.sort_by_key(|job| order.iter().position(|name| *name == job.entry_point));
                if !all.iter().map(|job| &job.entry_point).eq(&order)
                    || (1..order.len()).any(|at| order[..at].contains(&order[at]))
                {
                    return Err("its entry points cannot be matched with its input's".into());
                }
            }
            Ok(all)
        })
    }

    fn run(
        &mut self,
        module: &[u8],
        feed: &Feed,
        fuel: u64,
        jobs: impl FnOnce() -> Result<Vec<Job>, String>,
    ) -> Result<Arc<Behaviour>> {
        let key = (feed.id, xxh3_128(module));
        if let Some((_, known)) = self.recent.iter().find(|(other, _)| *other == key) {
            return Ok(known.clone());
        }
        let behaviour = Arc::new(match jobs() {
            Ok(jobs) => Reference::with_fuel(fuel).execute(&jobs)?.into(),
            Err(cause) => Behaviour::Unknown(cause),
        });
        // The next caller may have more fuel.
        if !matches!(*behaviour, Behaviour::OutOfFuel) {
            self.recent.truncate(REMEMBERED - 1);
            self.recent.push_front((key, behaviour.clone()));
        }
        Ok(behaviour)
    }
}

pub(super) fn jobs(module: &[u8], feed: &Feed) -> Result<Vec<Job>, String> {
    exec::prepare(&Module::read(module).map_err(|error| error.to_string())?, &feed.inputs)
}

fn entry_points(module: &[u8]) -> Vec<String> {
    let names = |module: Module| module.entry_points().map(|entry| module.entry_name(entry)).collect();
    Module::read(module).map(names).unwrap_or_default()
}
