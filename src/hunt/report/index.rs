//! `index.html`: a whole campaign in one file, which needs no network and no server.

use std::collections::BTreeSet;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::document::{printable, report_url};
use super::html::blocks;
use super::summary::{FindingEntry, Summary};
use super::{campaign, chart, finding};
use crate::hunt::store::names::INDEX_MARK;

const POLICY: &str = "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

pub(super) fn page(summary: &Summary) -> String {
    let left_out = campaign::left_out(summary);
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                (PreEscaped(INDEX_MARK))
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { "spirv-fuzz campaign" }
                style { (PreEscaped(include_str!("index.css"))) }
            }
            body {
                header { h1 { "spirv-fuzz campaign" } (blocks(&[campaign::headline(summary)], None)) }
                section #tested { h2 { "What was tested" } (blocks(&campaign::tested(summary), None)) }
                section #findings { h2 { "Findings" } (findings(&summary.findings)) }
                @if let Some(chart) = chart::findings_over_time(summary) {
                    section { h2 { "Findings over time" } (chart) }
                }
                @if !left_out.is_empty() {
                    section #left-out { h2 { "What was left out" } (blocks(&left_out, None)) }
                }
                script { (PreEscaped(include_str!("index.js"))) }
            }
        }
    };
    page.into_string()
}

fn findings(all: &[FindingEntry]) -> Markup {
    let mut sorted: Vec<_> = all.iter().collect();
    sorted.sort_by_key(|it| !it.new);
    html! {
        @if all.is_empty() {
            p { "None." }
        } @else {
            // The script shows it, since it does nothing without.
            div #filters hidden {
                (choice("Class", "class", all.iter().map(|it| it.class.words().into()).collect()))
                (choice("Target", "target", all.iter().map(|it| printable(it.target)).collect()))
                (choice("Newness", "newness", ["known".into(), "new".into()].into()))
                label { "Search " input #search type="search"; }
                output #shown {}
            }
            @for it in sorted { (entry(it)) }
        }
    }
}

fn choice(label: &str, key: &str, options: BTreeSet<String>) -> Markup {
    html! {
        label { (label) " " select name=(key) {
            option value="" { "all" }
            @for option in options { option value=(option) { (option) } }
        } }
    }
}

fn entry(it: &FindingEntry) -> Markup {
    let (name, target, newness) = (printable(&it.name), printable(it.target), if it.new { "new" } else { "known" });
    html! {
        details.finding id={ "finding-" (name) } data-class=(it.class.words()) data-target=(target) data-newness=(newness) {
            summary {
                span.badge.new[it.new] { (newness) } " "
                strong { (it.class.words()) } " "
                code { (printable(it.signature)) }
                small { (target) " · " (campaign::frequency(it)) " · " (name) }
            }
            div.report {
                (blocks(&finding::body(&it.finding.record, it.finding), Some(it.finding)))
                @for form in &it.finding.forms {
                    details {
                        summary { "It also shows as " code { (printable(&form.record.bug.signature)) } }
                        (blocks(&finding::body(&form.record, form), Some(form)))
                    }
                }
                p { a href=(report_url(&it.name)) { "findings/" (name) "/report.md" } }
            }
        }
    }
}
