//! A campaign at a glance: a page for people, and JSON for programs.

use std::collections::BTreeSet;
use std::path::PathBuf;

use serde::Serialize;

use super::finding::{self, Record};
use super::folder::{FORMAT, State};
use super::markdown::inline;
use super::symptom::Class;
use super::tally::{Listed, SetAside};

pub(super) const PAGE: &str = "summary.md";
pub(super) const JSON: &str = "summary.json";

#[derive(Serialize)]
pub(super) struct Summary<'state> {
    format: u32,
    seed: Option<u64>,
    variants: u64,
    seconds: u64,
    findings: Vec<Entry>,
    unsupported: &'state [Listed],
    set_aside: &'state BTreeSet<SetAside>,
    unconfirmed: &'state [Listed],
    invalid_variants: &'state [Listed],
    ignored: u64,
    not_shrunk: u64,
}

#[derive(Serialize)]
struct Entry {
    name: String,
    class: Class,
    target: String,
    signature: String,
    steps: usize,
    variants: u64,
    inputs: BTreeSet<String>,
}

impl<'state> Summary<'state> {
    pub(super) fn new(state: &'state State, findings: Vec<(PathBuf, Record)>) -> Self {
        let tally = &state.tally;
        let entry = |(path, record): (PathBuf, Record)| {
            let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
            let mut hits =
                tally.hits.get(&finding::name(&record.invocation.target, &record.bug)).cloned().unwrap_or_default();
            hits.inputs.insert(record.input);
            let (class, signature, target) = (record.bug.class, record.bug.signature, record.invocation.target.name());
            Entry { name, class, target, signature, steps: record.steps, variants: hits.variants, inputs: hits.inputs }
        };
        Self {
            format: FORMAT,
            seed: state.plan.as_ref().map(|plan| plan.seed),
            variants: tally.variants,
            seconds: state.seconds as u64,
            findings: findings.into_iter().map(entry).collect(),
            unsupported: &tally.unsupported,
            set_aside: &tally.set_aside,
            unconfirmed: &tally.unconfirmed,
            invalid_variants: &tally.invalid_variants,
            ignored: tally.ignored,
            not_shrunk: tally.not_shrunk,
        }
    }

    pub(super) fn page(&self) -> String {
        let mut page = format!(
            "# Campaign\n\n| Findings | Variants | Seconds | Ignored | Not shrunk |\n|---|---|---|---|---|\n| {} | {} | {} | {} | {} |\n",
            self.findings.len(),
            self.variants,
            self.seconds,
            self.ignored,
            self.not_shrunk,
        );
        let mut section = |title: &str, meaning: &str, items: Vec<String>| {
            if !items.is_empty() {
                page += &format!("\n## {title}\n\n{meaning}\n\n- {}\n", items.join("\n- "));
            }
        };
        let finding = |it: &Entry| {
            let link: String = it.name.chars().filter(|c| c.is_ascii_alphanumeric() || "-_.".contains(*c)).collect();
            let (class, target, signature) = (it.class.words(), inline(&it.target), inline(&it.signature));
            let origin = if it.steps == 0 { "needs no fuzzing".into() } else { format!("steps: {}", it.steps) };
            format!(
                "[{link}](findings/{link}/report.md): {class}, {target}: {signature} ({origin}; variants: {})",
                it.variants
            )
        };
        let listed = |list: &[Listed]| {
            let line = |it: &Listed| {
                let (target, signature, input) = (inline(&it.target), inline(&it.signature), inline(&it.input));
                let seed = it.seed.map(|seed| format!(" with `--seed {seed}`")).unwrap_or_default();
                format!("{target}: {signature} (variants: {}; one is {input}{seed})", it.count)
            };
            list.iter().map(line).collect()
        };
        let set_aside = |it: &SetAside| {
            let target = format!("{} {}", it.target, it.flags);
            format!("{} for {}: {}", inline(&it.input), inline(target.trim_end()), inline(&it.reason))
        };
        section("Findings", "One for each distinct bug.", self.findings.iter().map(finding).collect());
        section(
            "Unsupported",
            "The target said that it lacks something which a variant uses.",
            listed(self.unsupported),
        );
        section(
            "Unconfirmed",
            "These did not fail in the same way when they were run again.",
            listed(self.unconfirmed),
        );
        section(
            "Invalid variants",
            "`spirv-val` rejects these, so the target is not to blame. Each is a bug in spirv-fuzz.",
            listed(self.invalid_variants),
        );
        section(
            "Set aside",
            "These inputs fail without any fuzzing, or leave their own result open.",
            self.set_aside.iter().map(set_aside).collect(),
        );
        page
    }
}
