//! `recheck`: says which stored findings are fixed.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, ensure};

use crate::cli::console::{Console, counted};
use crate::cli::flags::{targets, values};
use crate::host::{files, interrupt};
use crate::hunt::recheck::{Rechecker, State};
use crate::hunt::report::junit::{self, TestResult};
use crate::hunt::store::Findings;
use crate::hunt::target::Options;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("targets").multiple(true))]
#[command(after_help = "Without a target, it runs presets and drivers only. The status is 0 if all are fixed.\n\n\
    Examples:\n  \
    spirv-fuzz recheck campaign\n  \
    git bisect run spirv-fuzz recheck campaign/findings/NAME --compiler './build-and-run.sh {} {out}'")]
pub(in crate::cli) struct Recheck {
    /// Folders of campaigns or of findings
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
    /// Also write the results as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    /// A run that takes longer is a hang [default: each finding's own]
    #[arg(long, value_name = "SECONDS", value_parser = values::seconds)]
    timeout: Option<Duration>,
    #[command(flatten)]
    targets: targets::Flags,
}

impl Recheck {
    pub(in crate::cli) fn run(self, console: Console) -> Result<()> {
        let mut all = Findings::default();
        for found in self.folders.iter().map(|folder| Findings::search(folder)) {
            let found = found?;
            all.whole.extend(found.whole);
            all.damaged.extend(found.damaged);
        }
        all.damaged.iter().for_each(|damaged| console.error(&anyhow::anyhow!("{damaged}")));
        let options = Options::new(Vec::new(), None, self.timeout);
        let given = targets::open(&self.targets.specs(console)?, &options, None, console)?;
        interrupt::watch()?;
        self.junit.iter().try_for_each(|path| junit::prepare(path))?;
        let scratch = files::temporary_folder()?;
        let mut rechecker = Rechecker::new(&given, &all.whole, self.timeout, scratch.path());

        let (mut outcomes, mut is_printing) = (Vec::new(), true);
        for finding in &all.whole {
            let (state, name) = (rechecker.recheck(finding), finding.folder_name());
            interrupt::check()?;
            let (word, outcome) = match state {
                Ok(State::Fixed) => ("fixed", TestResult::Passed),
                Ok(State::Reproduces) => ("reproduces", TestResult::Failed(finding.record.bug.to_string())),
                Ok(State::Changed(now)) => {
                    console.summary(format_args!("{name} is now: {now}"));
                    ("changed", TestResult::Failed(format!("changed: {now}")))
                }
                Err(error) => {
                    outcomes.push(TestResult::Error(format!("{error:#}")));
                    console.error(&error.context(format!("cannot recheck {}", finding.path.display())));
                    continue;
                }
            };
            // The status has to tell the truth even if the reader has gone.
            is_printing = is_printing && console.print(format_args!("{name} {word}\n")).is_ok();
            outcomes.push(outcome);
        }
        let fixed = outcomes.iter().filter(|outcome| matches!(outcome, TestResult::Passed)).count();
        if let Some(path) = &self.junit {
            junit::write_findings(all.whole.iter().zip(outcomes), path)?;
        }
        let total = all.whole.len() + all.damaged.len();
        ensure!(fixed == total, "{fixed} of {} fixed", counted(total, "finding"));
        console.summary(format_args!("{fixed} of {} fixed", counted(total, "finding")));
        Ok(())
    }
}
