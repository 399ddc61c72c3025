//! What `--shrink --compiler` and `reduce` share: one failure that the user brings, and its finding.

use std::path::Path;

use anyhow::Result;

use super::console::Console;
use crate::hunt::store;
use crate::hunt::triage::{Conclusion, Report};

/// The finding, or why there is none.
pub(super) fn report_of(conclusion: Conclusion) -> Result<Box<Report>, String> {
    let first_line = |text: &str| text.lines().next().unwrap_or_default().to_owned();
    Err(match conclusion {
        Conclusion::New(report) => return Ok(report),
        Conclusion::InvalidInput(complaint) => format!("spirv-val rejects the input: {}", first_line(&complaint)),
        Conclusion::InvalidVariant(complaint) => format!("spirv-val rejects the result: {}", first_line(&complaint)),
        Conclusion::UnsoundVariant(how) => format!("the steps change the behaviour: on the reference, {how}"),
        Conclusion::Unjudged(cause) => format!("the reference cannot vouch for the result: {cause}"),
        Conclusion::Unconfirmed(_) => "it did not fail again; try --test-repeats".into(),
        Conclusion::Repeat(_) | Conclusion::Form(..) | Conclusion::Ignored | Conclusion::NotShrunk => {
            "the bug is known".into()
        }
    })
}

pub(super) fn publish(report: &Report, place: &Path, console: Console) -> Result<()> {
    store::publish(&report.record, &report.files, place)?;
    console.summary(format_args!("found {}; see {}", report.record.bug, place.join(store::names::REPORT).display()));
    Ok(())
}
