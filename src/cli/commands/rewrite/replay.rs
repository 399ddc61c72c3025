//! `--replay`: applies a recorded sequence.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use super::job::Job;
use crate::cli::console::counted;
use crate::host::formats;
use crate::{Step, replay};

#[derive(clap::Args)]
#[group(skip)]
#[command(next_help_heading = "Replay")]
pub(super) struct Flags {
    /// Do not fuzz: apply these steps. The file is JSON if its name ends in `json`, and binary otherwise
    #[arg(long, value_name = "SEQUENCE", conflicts_with = "shrink")]
    pub(super) replay: Option<PathBuf>,
    /// Replay only the first N steps, or with -N all but the last N; 0 means all
    #[arg(long, value_name = "N", default_value_t = 0, allow_negative_numbers = true)]
    replay_range: i64,
    /// Fail, and write nothing, if a step is skipped
    #[arg(long, requires = "replay")]
    strict: bool,
    /// Validate the module after every step of a replay, and every candidate of a shrink
    #[arg(long)]
    pub(super) replay_validation: bool,
}

pub(super) fn run(job: &Job, path: &Path, flags: &Flags) -> Result<()> {
    let sequence = formats::read_sequence(path)?;
    let files = job.output_files(&[path])?;
    if flags.replay_validation {
        job.validator.check_input(&job.input)?;
    }
    let mut cx = replay::start(&job.input.module.0, &sequence.0);
    let total = steps_in_range(sequence.len(), flags.replay_range);
    let (mut applied, mut hazards) = (files.record(), 0);
    let (mut first_skipped, mut first_hazard) = (None, None);
    for (step, number) in sequence.0.iter().zip(1..=total) {
        let name = || format!("step {number} ({})", Step(step).kind());
        match replay::apply(&mut cx, step) {
            Err(reject) => _ = first_skipped.get_or_insert_with(|| format!("{}: {reject}", name())),
            Ok(hazard) => {
                if let Some(hazard) = hazard {
                    hazards += 1;
                    first_hazard.get_or_insert_with(|| format!("{}: {hazard}", name()));
                }
                if flags.replay_validation {
                    let blame = || format!("{}: after {}", path.display(), name());
                    job.validator.check(&cx.module().to_bytes()).with_context(blame)?;
                }
                applied.push(step);
            }
        }
    }

    let tally = format!("applied {} of {}", applied.steps(), counted(total, "step"));
    let skipped = first_skipped.map(|first| format!("; the first skipped is {first}")).unwrap_or_default();
    if flags.strict && applied.steps() < total {
        bail!("{}: {tally}{skipped}", path.display());
    }
    files.write(&cx.module().to_bytes(), applied)?;
    if let Some(first) = first_hazard {
        let steps = counted(hazards, "step");
        job.console.warn(format_args!("the variant may be unsound, because of {steps}; the first is {first}"));
    }
    job.console.summary(format_args!("{tally}, wrote {}{skipped}", job.output.display()));
    Ok(())
}

fn steps_in_range(length: usize, range: i64) -> usize {
    let size = usize::try_from(range.unsigned_abs()).unwrap_or(usize::MAX).min(length);
    if range > 0 { size } else { length - size }
}
