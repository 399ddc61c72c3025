//! `--shrink`: cuts a sequence down, and keeps the best result so far on disk.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::thread;

use anyhow::{Context, Result, bail};
use indicatif::ProgressBar;

use super::compiler::{self, Compiler, Setup};
use super::job::Job;
use super::judge::Judge;
use super::test;
use crate::Variant;
use crate::cli::console::counted;
use crate::host::formats::{self, VariantFiles};
use crate::host::interrupt;
use crate::shrink::{self, Candidate, Ending};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Shrinking")]
pub(super) struct Flags {
    /// Do not fuzz: cut these steps down to the few with which TEST still shows the bug
    #[arg(long, value_name = "SEQUENCE", requires = "judge")]
    pub(super) shrink: Option<PathBuf>,
    /// Stop after N candidates, not counting the full variant [default: no limit]
    #[arg(long, value_name = "N")]
    shrinker_step_limit: Option<u64>,
    #[command(flatten)]
    test: test::Flags,
    #[command(flatten)]
    compiler: compiler::Flags,
}

pub(super) fn run(job: &Job, path: &Path, flags: &Flags, validate: bool) -> Result<()> {
    let sequence = formats::read_sequence(path)?;
    let files = job.output_files(&[path])?;
    if validate {
        job.validator.check_input(&job.input)?;
    }
    interrupt::watch()?;
    let setup = Setup::new(job, path, &flags.compiler, &flags.test)?;
    let judge: &dyn Judge = match &setup {
        Some(setup) => &Compiler::new(setup),
        None => &flags.test.script()?,
    };
    let progress = job.console.progress(None);
    let mut test = Session {
        job,
        judge,
        repeats: flags.test.test_repeats.get(),
        validate,
        files,
        progress,
        calls: 0,
        saved: None,
        failure: None,
    };
    let shrunk = shrink::shrink(&job.input.module.0, &sequence.0, flags.shrinker_step_limit, &mut test);
    test.progress.finish_and_clear();

    let (output, total) = (job.output.display(), counted(sequence.len(), "step"));
    let saved = test.saved.map(|steps| format!("; the best so far, of {}, is in {output}", counted(steps, "step")));
    let skipped = (shrunk.applied < sequence.len()).then(|| format!("only {} of {total} apply", shrunk.applied));
    if interrupt::requested() {
        bail!("interrupted{}", saved.unwrap_or_default());
    } else if let Some(failure) = test.failure {
        bail!("{failure:#}{}", saved.unwrap_or_default());
    } else if shrunk.ending == Ending::BugNotShown {
        let skipped = skipped.map(|skipped| format!(", and {skipped}")).unwrap_or_default();
        bail!("{}: the full variant does not show the bug: {}{skipped}", path.display(), test.judge.excuse());
    }

    let left = shrunk.best.steps().len();
    skipped.inspect(|skipped| job.console.warn(format_args!("{}: {skipped}", path.display())));
    if shrunk.ending == Ending::LimitReached {
        job.console.warn("stopped at --shrinker-step-limit; the result may shrink further");
    } else if left == 0 {
        let input = job.input.path.display();
        job.console.warn(format_args!("{input} shows the bug with no steps at all; check that the test can fail"));
    }
    job.console.summary(format_args!("shrank {total} to {left} with {}, wrote {output}", counted(test.calls, "test")));
    judge.conclude(job, &Variant::shrunk(&shrunk.best), shrunk.ending == Ending::Minimal)
}

struct Session<'a> {
    job: &'a Job,
    judge: &'a dyn Judge,
    repeats: u32,
    validate: bool,
    files: VariantFiles,
    progress: ProgressBar,
    calls: usize,
    /// The number of steps in the result on disk.
    saved: Option<usize>,
    failure: Option<anyhow::Error>,
}

impl Session<'_> {
    fn judge(&self, module: &[u8]) -> Result<bool> {
        if self.validate {
            self.job.validator.check(module).context("a candidate is invalid")?;
        }
        let mut runs = (0..self.repeats).map(|_| self.judge.shows_bug(module));
        runs.find(|verdict| !matches!(verdict, Ok(false))).unwrap_or(Ok(false))
    }

    fn note(&mut self, verdict: Result<bool>) -> bool {
        self.calls += 1;
        self.show_progress();
        verdict.map_err(|error| _ = self.failure.get_or_insert(error)).unwrap_or(false)
    }

    fn show_progress(&self) {
        if self.progress.is_hidden() {
            return;
        }
        let best = self.saved.map(|steps| format!(", down to {}", counted(steps, "step"))).unwrap_or_default();
        self.progress.set_message(counted(self.calls, "test") + &best);
    }
}

impl shrink::Test for Session<'_> {
    fn shows_bug(&mut self, module: &[u8]) -> bool {
        self.note(self.judge(module))
    }

    fn jobs(&self) -> usize {
        self.job.jobs.map_or(1, NonZeroUsize::get)
    }

    fn judge_all(&mut self, modules: &[&[u8]]) -> Vec<bool> {
        if let [module] = modules {
            return vec![self.shows_bug(module)];
        }
        let verdicts: Vec<Result<bool>> = thread::scope(|scope| {
            let threads: Vec<_> = modules.iter().map(|module| scope.spawn(|| self.judge(module))).collect();
            threads.into_iter().map(|thread| thread.join().expect("judging does not panic")).collect()
        });
        verdicts.into_iter().map(|verdict| self.note(verdict)).collect()
    }

    fn improved(&mut self, best: &Candidate) {
        let mut record = self.files.record();
        best.steps().for_each(|step| record.push(step));
        match self.files.write(&best.bytes, record) {
            Ok(()) => self.saved = Some(best.steps().len()),
            Err(error) => self.failure = Some(error),
        }
        self.show_progress();
    }

    fn stopped(&self) -> bool {
        self.failure.is_some() || interrupt::requested()
    }
}
