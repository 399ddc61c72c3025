//! What is said of a campaign: first what was really tested, then what was found, then what was left out and why.

use std::cmp::Reverse;
use std::time::Duration;

use super::document::{Block, Line, Span, counted, heading, line, paragraph};
use super::summary::{FindingEntry, Summary, TargetEntry};
use crate::hunt::store::{Cause, Listed, SetAside};

/// `summary.json` has the rest.
const MAX_ITEMS: usize = 200;
const MAX_EXAMPLES: usize = 5;

pub(super) fn headline(summary: &Summary) -> Block {
    let known = summary.findings.iter().filter(|it| !it.new).count();
    let findings = match (summary.findings.len() - known, known) {
        (new, 0) => counted(new, "finding"),
        (new, known) => format!("{} and {known} known", counted(new, "new finding")),
    };
    let time = humantime::format_duration(Duration::from_secs(summary.seconds));
    let seed = summary.seed.map(|seed| format!(", with `--seed {seed}`")).unwrap_or_default();
    paragraph(&format!("{findings}, from {} in {time}{seed}.", counted(summary.variants, "variant")), &[])
}

pub(super) fn tested(summary: &Summary) -> Vec<Block> {
    let row = |target: &TargetEntry| {
        let number = |number: u64| line(&number.to_string(), &[]);
        let versions: Vec<&str> = target.versions.iter().filter_map(|it| it.trim().lines().next()).collect();
        let inputs = match target.inputs {
            0 => "generated".into(),
            all => format!("{} of {all}", target.inputs_tested),
        };
        vec![
            line("{}", &[target.name]),
            if versions.is_empty() { line("unknown", &[]) } else { examples(Line::default(), &versions) },
            line(&inputs, &[]),
            number(target.variants),
            number(target.accepted),
            number(target.compared),
            number(summary.findings.iter().filter(|it| it.target == target.name).count() as u64),
        ]
    };
    let mut blocks = Vec::new();
    if !summary.targets.is_empty() {
        let head = vec!["Target", "Version", "Inputs tested", "Variants", "Accepted", "Compared", "Findings"];
        blocks.push(Block::Table { head, rows: summary.targets.iter().map(row).collect() });
    }
    let mut remarks: Vec<Line> = summary.targets.iter().flat_map(|target| remarks(summary, target)).collect();
    if summary.variants_of_format_1 > 0 {
        let variants = counted(summary.variants_of_format_1, "variant");
        remarks.push(line(&format!("Release 0.1 made {variants}, and did not record what each target did."), &[]));
    }
    blocks.extend((!remarks.is_empty()).then_some(Block::List(remarks)));
    blocks
}

/// Accounts for each variant that the target did not accept, or whose result was not compared.
pub(super) fn remarks(summary: &Summary, target: &TargetEntry) -> Vec<Line> {
    let mut remarks = Vec::new();
    if summary.is_untested(target) {
        remarks.push(line("{} accepted no variant, so nothing was tested.", &[target.name]));
    }
    if let Some(reason) = target.only_compiles {
        remarks.push(line("{} only compiles: {}.", &[target.name, reason]));
    }
    if !target.not_accepted.is_empty() {
        let causes: Vec<_> = target.not_accepted.iter().map(|(it, count)| format!("{count} {}", words(*it))).collect();
        let variants = counted(target.variants - target.accepted, "variant");
        remarks
            .push(line(&format!("{{}} failed on or did not get {variants}: {}.", causes.join(", ")), &[target.name]));
    }
    if !target.not_compared.is_empty() {
        let mut reasons: Vec<_> = target.not_compared.iter().collect();
        reasons.sort_by_key(|(_, count)| Reverse(**count));
        let variants = counted(target.accepted - target.compared, "variant");
        let mut remark = line(&format!("{{}} accepted {variants} whose results were not compared"), &[target.name]);
        for (index, (reason, count)) in reasons.iter().enumerate().take(MAX_EXAMPLES) {
            remark = remark.then(&format!("{} {count} for {{}}", if index == 0 { ":" } else { "," }), &[reason]);
        }
        let rest: u64 = reasons.iter().skip(MAX_EXAMPLES).map(|(_, count)| **count).sum();
        remarks.push(remark.then(&if rest == 0 { ".".into() } else { format!(", {rest} for other reasons.") }, &[]));
    }
    if !target.untested_inputs.is_empty() {
        let inputs = counted(target.untested_inputs.len(), "input");
        let remark = line(&format!("{{}} was not tested on {inputs}: "), &[target.name]);
        remarks.push(examples(remark, &target.untested_inputs).then(".", &[]));
    }
    remarks
}

fn words(cause: Cause) -> &'static str {
    match cause {
        Cause::Finding => "with a finding's bug",
        Cause::Unsupported => "unsupported",
        Cause::SetAside => "of inputs that are set aside",
        Cause::Unconfirmed => "unconfirmed",
        Cause::Inconclusive => "with a failure of another program",
        Cause::Ignored => "ignored",
        Cause::NotShrunk => "not shrunk",
        Cause::OurBug => "with a bug of spirv-fuzz's",
    }
}

/// `start`, and the first few of `items`.
fn examples(mut start: Line, items: &[&str]) -> Line {
    for (index, item) in items.iter().enumerate().take(MAX_EXAMPLES) {
        start = start.then(if index == 0 { "{}" } else { ", {}" }, &[item]);
    }
    match items.len().saturating_sub(MAX_EXAMPLES) {
        0 => start,
        more => start.then(&format!(" and {more} more"), &[]),
    }
}

/// How much fuzzing it needs, and how often it showed.
pub(super) fn frequency(finding: &FindingEntry) -> String {
    let origin = if finding.steps == 0 { "needs no fuzzing".into() } else { counted(finding.steps, "step") };
    format!("{origin}, {}", counted(finding.variants, "variant"))
}

pub(super) fn findings(summary: &Summary) -> Vec<Block> {
    let list = |new: bool| {
        let item = |it: &FindingEntry| {
            let words = format!(": {}, {{}}: {{}} ({})", it.class.words(), frequency(it));
            let first = Line(vec![Span::Finding(it.name.clone())]).then(&words, &[it.target, it.signature]);
            it.forms.iter().fold(first, |line, form| line.then("; also as {}", &[form]))
        };
        summary.findings.iter().filter(|it| it.new == new).map(item).collect()
    };
    let new = section("Findings", "One for each distinct bug.", list(true));
    [new, section("Known bugs seen again", "A `--known` folder has these too.", list(false))].concat()
}

pub(super) fn left_out(summary: &Summary) -> Vec<Block> {
    let damaged = summary.damaged.iter().map(|it| line("{}: {}", &[&it.name, it.reason]));
    let unjudged = summary.unjudged.iter().map(|it| {
        let start = line(&format!("{{}}, for {}: ", counted(it.inputs.len(), "input")), &[it.reason]);
        examples(start, &it.inputs)
    });
    let set_aside = summary.set_aside.iter().map(|SetAside { input, target, flags, reason }| {
        line("{} for {}: {}", &[input, format!("{target} {flags}").trim_end(), reason])
    });
    let passed_over = [(summary.ignored, "ignored"), (summary.not_shrunk, "not shrunk")].into_iter();
    let passed_over = passed_over.filter(|(count, _)| *count > 0).map(|(count, how)| format!("{count} {how}"));
    let sections = [
        ("Damaged findings", "Their `finding.json` cannot be read, so they are not counted.", capped(damaged)),
        (
            "Invalid variants",
            "`spirv-val` rejects these, so the target is not to blame. Each is a bug in spirv-fuzz.",
            listed(summary.invalid_variants),
        ),
        (
            "Unsound variants",
            "These do not give their input's result on the reference. Each is a bug in spirv-fuzz.",
            listed(summary.unsound_variants),
        ),
        ("Not judged", "The reference gives no result for these inputs, so they were only compiled.", capped(unjudged)),
        ("Unsupported", "The target said that it lacks something which a variant uses.", listed(summary.unsupported)),
        ("Unconfirmed", "These did not fail in the same way when they were run again.", listed(summary.unconfirmed)),
        ("Set aside", "These inputs fail without any fuzzing.", capped(set_aside)),
        (
            "Passed over",
            "An ignored failure matches an `--ignore`. One that was not shrunk looks like a bug above, and there was no time \
             to make sure; or it came after the limit on findings.",
            passed_over.map(|words| line(&words, &[])).collect(),
        ),
    ];
    sections.into_iter().flat_map(|(title, meaning, items)| section(title, meaning, items)).collect()
}

fn listed(list: &[Listed]) -> Vec<Line> {
    let mut list: Vec<&Listed> = list.iter().collect();
    list.sort_by_key(|it| Reverse(it.count));
    capped(list.into_iter().map(|it| {
        let seed = it.seed.map(|seed| format!(" with `--seed {seed}`")).unwrap_or_default();
        let words = format!("{{}}: {{}} ({}; one is {{}}{seed})", counted(it.count, "variant"));
        line(&words, &[&it.target, &it.signature, &it.input])
    }))
}

fn capped(items: impl ExactSizeIterator<Item = Line>) -> Vec<Line> {
    let more = items.len().saturating_sub(MAX_ITEMS);
    items.take(MAX_ITEMS).chain((more > 0).then(|| line(&format!("{more} more are in `summary.json`."), &[]))).collect()
}

fn section(title: &str, meaning: &str, items: Vec<Line>) -> Vec<Block> {
    if items.is_empty() { Vec::new() } else { vec![heading(title, &[]), paragraph(meaning, &[]), Block::List(items)] }
}
