//! JUnit XML, which CI systems show as a list of tests. Each target is a suite.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

use super::document::{Block, line, printable};
use super::summary::Summary;
use super::{campaign, finding, markdown};
use crate::host::files;
use crate::hunt::store::{Finding, Snapshot};

/// What a finding's test came to. Each message is one line.
pub(crate) enum TestResult {
    Passed,
    Failed(String),
    Skipped(String),
    /// It could not be tried.
    Error(String),
}

/// Makes the file's folder. Long work calls it first, so that a wrong path does not show only at the end.
pub(crate) fn prepare(path: &Path) -> Result<()> {
    path.parent().into_iter().try_for_each(files::create_folder)?;
    files::check_writable(path)
}

/// A test for each target, which is in error if nothing was tested, and one for each finding, which fails if it is new.
pub(crate) fn write_campaign(snapshot: &Snapshot, path: &Path) -> Result<()> {
    let (summary, mut tests) = (Summary::new(snapshot), Vec::new());
    for target in &summary.targets {
        let outcome = match summary.is_untested(target) {
            true => TestResult::Error("it accepted no variant, so nothing was tested".into()),
            false => TestResult::Passed,
        };
        let counts =
            format!("{} variants, {} accepted, {} compared", target.variants, target.accepted, target.compared);
        let remarks = [vec![line(&counts, &[])], campaign::remarks(&summary, target)].concat();
        let text = markdown::page(&line("{}", &[target.name]), &[Block::List(remarks)]);
        let mut test = test("takes variants", outcome, text.clone());
        test.set_system_out(text);
        tests.push((target.name, test));
    }
    if summary.targets.is_empty() {
        tests.push((
            "spirv-fuzz",
            test("campaign", TestResult::Skipped("no target was recorded".into()), String::new()),
        ));
    }
    for entry in &summary.findings {
        let title = format!("{}: {}", entry.class.words(), entry.signature);
        let outcome = if entry.new { TestResult::Failed(title) } else { TestResult::Skipped(format!("known {title}")) };
        tests.push((entry.target, of_finding(entry.finding, outcome)));
    }
    for damaged in &summary.damaged {
        let outcome = TestResult::Error(format!("its finding.json is damaged: {}", damaged.reason));
        tests.push(("damaged findings", test(&damaged.name, outcome, String::new())));
    }
    write(tests, path)
}

/// A test for each finding, as `recheck` saw it.
pub(crate) fn write_findings<'a>(all: impl IntoIterator<Item = (&'a Finding, TestResult)>, path: &Path) -> Result<()> {
    write(
        all.into_iter().map(|(it, outcome)| (it.record.target.name.as_str(), of_finding(it, outcome))).collect(),
        path,
    )
}

fn of_finding(finding: &Finding, outcome: TestResult) -> TestCase {
    let record = &finding.record;
    let report = match outcome {
        TestResult::Failed(_) => markdown::page(&finding::title(record), &finding::body(record, finding)),
        _ => String::new(),
    };
    test(&finding.folder_name(), outcome, report)
}

fn test(name: &str, outcome: TestResult, description: String) -> TestCase {
    let (mut status, message) = match outcome {
        TestResult::Passed => return TestCase::new(printable(name), TestCaseStatus::success()),
        TestResult::Failed(message) => (TestCaseStatus::non_success(NonSuccessKind::Failure), message),
        TestResult::Error(message) => (TestCaseStatus::non_success(NonSuccessKind::Error), message),
        TestResult::Skipped(message) => (TestCaseStatus::skipped(), message),
    };
    status.set_message(printable(&message)).set_description(description);
    TestCase::new(printable(name), status)
}

fn write(tests: Vec<(&str, TestCase)>, path: &Path) -> Result<()> {
    let mut suites = BTreeMap::new();
    for (target, mut test) in tests {
        test.set_classname(printable(target));
        suites.entry(target).or_insert_with(|| TestSuite::new(printable(target))).add_test_case(test);
    }
    let mut report = Report::new("spirv-fuzz");
    report.add_test_suites(suites.into_values());
    prepare(path)?;
    files::write(path, report.to_string()?.as_bytes())
}
