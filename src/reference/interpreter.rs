//! The interpreter as an executor.

use super::limits;
use super::lower::{Refusal, lower};
use super::run::{self, Halt, Trace};
use crate::exec::{Ending, Executor, Job, Phase, Results};
use crate::ir::Module;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Reference {
    fuel: u64,
}

impl Default for Reference {
    fn default() -> Self {
        Self::with_fuel(limits::DEFAULT_FUEL)
    }
}

impl Executor for Reference {
    fn execute(&mut self, jobs: &[Job]) -> anyhow::Result<Ending> {
        Ok(self.run(jobs))
    }
}

impl Reference {
    /// The fuel is for all jobs of a module together, in the unit of [`Results::work`].
    pub fn with_fuel(fuel: u64) -> Self {
        Self { fuel }
    }

    /// Runs the jobs of one module.
    pub fn run(self, jobs: &[Job]) -> Ending {
        self.run_with(jobs, None)
    }

    /// Runs them more slowly, and tells what each result was, as far as the run came.
    pub fn trace(self, jobs: &[Job]) -> (Ending, Trace) {
        let mut trace = Trace::default();
        (self.run_with(jobs, Some(&mut trace)), trace)
    }

    fn run_with(self, jobs: &[Job], mut trace: Option<&mut Trace>) -> Ending {
        let mut results = Results::default();
        for (index, job) in jobs.iter().enumerate() {
            let module = match Module::read(&job.code.0) {
                Ok(module) => module,
                Err(error) => return Ending::Unsupported(error.to_string()),
            };
            let program = match lower(&module, job, trace.is_some()) {
                Ok(program) => program,
                Err(Refusal::Unsupported(what)) => return Ending::Unsupported(what),
                Err(Refusal::Undefined(undefined)) => return Ending::Undefined(undefined),
            };
            let fuel = self.fuel.saturating_sub(results.work);
            match run::job(&program, (index, job), fuel, &mut results, trace.as_deref_mut()) {
                Ok(()) => {}
                Err(Halt::Spoiled(reason)) => _ = results.spoiled.get_or_insert(reason),
                Err(Halt::Undefined(undefined)) => return Ending::Undefined(undefined),
                Err(Halt::OutOfFuel) => return Ending::TimedOut(Phase::Executing),
                Err(Halt::Unsupported(what)) => return Ending::Unsupported(what),
            }
        }
        Ending::Finished(results)
    }
}
