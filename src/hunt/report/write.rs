//! Puts the reports where they belong.

use anyhow::Result;

use super::document::line;
use super::summary::Summary;
use super::{campaign, finding, index, markdown};
use crate::host::files;
use crate::hunt::store::names::{INDEX, REPORT, STEPS, SUMMARY_JSON, SUMMARY_PAGE};
use crate::hunt::store::{self, Record, Snapshot};

/// Adds `report.md` and `steps.txt` to the other files of a finding that is about to be published.
pub(crate) fn add_report(record: &Record, files: &mut store::Files) {
    if record.steps > 0 {
        files.extend(finding::explanation(files).map(|text| (STEPS.into(), text.into())));
    }
    files.insert(REPORT.into(), finding_page(record, files).into());
}

/// Writes `report.md` for each finding that has lost it. One that is there may have been edited, and is left alone.
pub(crate) fn restore_reports(snapshot: &Snapshot) -> Result<()> {
    let mut bare = snapshot.findings.whole.iter().filter(|it| it.path.join(REPORT).symlink_metadata().is_err());
    bare.try_for_each(|it| files::write(&it.path.join(REPORT), finding_page(&it.record, it).as_bytes()))
}

fn finding_page(record: &Record, files: &dyn finding::Files) -> String {
    markdown::page(&finding::title(record), &finding::body(record, files))
}

/// Writes `summary.md`, `summary.json` and `index.html`.
pub(crate) fn write_campaign(snapshot: &Snapshot) -> Result<()> {
    store::check_index(&snapshot.path)?;
    let summary = Summary::new(snapshot);
    let parts = [
        vec![campaign::headline(&summary)],
        campaign::tested(&summary),
        campaign::findings(&summary),
        campaign::left_out(&summary),
    ];
    files::write_together(&[
        (&snapshot.path.join(SUMMARY_PAGE), markdown::page(&line("Campaign", &[]), &parts.concat()).as_bytes()),
        (&snapshot.path.join(SUMMARY_JSON), &store::to_json(&summary)?),
        (&snapshot.path.join(INDEX), index::page(&summary).as_bytes()),
    ])
}
