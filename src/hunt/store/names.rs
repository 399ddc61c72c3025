//! The names of the files in a campaign's folder and in a finding's.

use crate::hunt::target::{OUTPUT_FILE, VARIANT_FILE};

pub(crate) const STATE: &str = "campaign.json";
pub(crate) const FINDINGS: &str = "findings";
pub(crate) const SUMMARY_PAGE: &str = "summary.md";
pub(crate) const SUMMARY_JSON: &str = "summary.json";
pub(crate) const INDEX: &str = "index.html";
pub(crate) const SCRATCH: &str = ".scratch";
pub(crate) const LOCK: &str = ".lock";
/// Where a campaign keeps modules of its own.
pub(crate) const OWN_FOLDERS: [&str; 2] = [FINDINGS, SCRATCH];
/// Tells our `index.html` from anyone else's.
pub(crate) const INDEX_MARK: &str = r#"<meta name="generator" content="spirv-fuzz">"#;

pub(crate) const RECORD: &str = "finding.json";
/// A folder of findings: the other forms in which the bug shows.
pub(crate) const FORMS: &str = "forms";
pub(crate) const REPORT: &str = "report.md";
pub(crate) const INPUT: &str = "input.spv";
pub(crate) const INPUT_FACTS: &str = "input.facts";
pub(crate) const INPUT_DATA: &str = "input.inputs";
pub(crate) const REDUCED: &str = VARIANT_FILE;
pub(crate) const REDUCED_ASSEMBLY: &str = "reduced.spvasm";
pub(crate) const SEQUENCE: &str = "reduced.transformations";
pub(crate) const SEQUENCE_JSON: &str = "reduced.transformations_json";
pub(crate) const STEPS: &str = "steps.txt";
pub(crate) const MINIMAL: &str = "minimal.spv";
pub(crate) const MINIMAL_ASSEMBLY: &str = "minimal.spvasm";
pub(crate) const MINIMAL_DATA: &str = "minimal.inputs";
pub(crate) const COMPILED: &str = "compiled.spv";
pub(crate) const COMPILED_ASSEMBLY: &str = "compiled.spvasm";
pub(crate) const OUTPUT: &str = "output.txt";
pub(crate) const EXPECTED_PICTURE: &str = "expected.png";
pub(crate) const ACTUAL_PICTURE: &str = "actual.png";
pub(crate) const DIFFERENCE_PICTURE: &str = "difference.png";
pub(crate) const AMBER: &str = "reproduce.amber";
/// Where a finding's commands have the target write SPIR-V.
pub(crate) const WRITTEN: &str = OUTPUT_FILE;

/// A finding may have others too, such as a translator's sources.
pub(super) const FINDING_FILES: [&str; 20] = [
    RECORD,
    REPORT,
    INPUT,
    INPUT_FACTS,
    INPUT_DATA,
    REDUCED,
    REDUCED_ASSEMBLY,
    SEQUENCE,
    SEQUENCE_JSON,
    STEPS,
    MINIMAL,
    MINIMAL_ASSEMBLY,
    MINIMAL_DATA,
    COMPILED,
    COMPILED_ASSEMBLY,
    OUTPUT,
    EXPECTED_PICTURE,
    ACTUAL_PICTURE,
    DIFFERENCE_PICTURE,
    AMBER,
];
