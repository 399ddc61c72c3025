//! `report`: writes a campaign's reports from its folder.

use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::cli::console::{Console, counted};
use crate::hunt::report::{self, junit};
use crate::hunt::store::{Snapshot, names};

#[derive(clap::Args)]
#[command(after_help = "Example:\n  spirv-fuzz report campaign --junit junit.xml")]
pub(in crate::cli) struct Report {
    /// A folder that `hunt` or `merge` made, in this release or an earlier one
    #[arg(value_name = "DIR")]
    campaign: PathBuf,
    #[command(flatten)]
    reports: Outputs,
}

// A doc comment here would become the help of the command that includes it.
#[derive(clap::Args)]
pub(super) struct Outputs {
    /// Also write JUnit XML, with a test for each target and each finding
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
}

impl Report {
    pub(in crate::cli) fn run(self, console: Console) -> Result<()> {
        self.reports.write(&self.campaign, console)
    }
}

impl Outputs {
    pub(super) fn write(&self, campaign: &Path, console: Console) -> Result<()> {
        let snapshot = Snapshot::read(campaign)?;
        snapshot.findings.damaged.iter().for_each(|damaged| console.warn(damaged));
        report::write_campaign(&snapshot)?;
        report::restore_reports(&snapshot)?;
        self.junit.iter().try_for_each(|path| junit::write_campaign(&snapshot, path))?;
        console.summary(format_args!(
            "{}, {}; see {} or {}",
            counted(snapshot.state.tally.variants, "variant"),
            counted(snapshot.findings.whole.len(), "finding"),
            campaign.join(names::SUMMARY_PAGE).display(),
            campaign.join(names::INDEX).display()
        ));
        Ok(())
    }
}
