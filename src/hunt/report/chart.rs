//! Findings over time, as a picture. A curve that still climbs at its end says that a longer campaign would find more.

use std::time::Duration;

use maud::{Markup, html};

use super::summary::Summary;

const LEFT: f64 = 40.0;
const RIGHT: f64 = 710.0;
const TOP: f64 = 12.0;
const BOTTOM: f64 = 140.0;

/// `None` if no finding has a time. After a merge, each has that of the shard which saw it first.
pub(super) fn findings_over_time(summary: &Summary) -> Option<Markup> {
    let mut seen: Vec<_> = summary.findings.iter().filter_map(|it| Some((it.first_seen?, it))).collect();
    seen.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    let end = (seen.last()?.0.ceil() as u64).max(summary.longest_seconds).max(1);
    let x = |seconds: f64| (LEFT + (RIGHT - LEFT) * seconds / end as f64).round();
    let y = |count: usize| (BOTTOM - (BOTTOM - TOP) * count as f64 / seen.len() as f64).round();
    let steps: String = seen.iter().zip(1..).map(|((at, _), count)| format!("H{}V{}", x(*at), y(count))).collect();
    let time = |seconds: u64| humantime::format_duration(Duration::from_secs(seconds)).to_string();
    Some(html! {
        svg #chart viewBox="0 0 720 164" role="img" aria-label="Findings over time" {
            path.axis d={ "M" (LEFT) " " (TOP) "V" (BOTTOM) "H" (RIGHT) } {}
            path.curve d={ "M" (LEFT) " " (BOTTOM) (steps) "H" (RIGHT) } {}
            @for ((at, finding), count) in seen.iter().zip(1..) {
                circle.new[finding.new] cx=(x(*at)) cy=(y(count)) r="4" {
                    title { (super::document::printable(&finding.name)) ", after " (time(*at as u64)) }
                }
            }
            text x=(LEFT - 8.0) y=(TOP + 4.0) text-anchor="end" { (seen.len()) }
            text x=(LEFT - 8.0) y=(BOTTOM + 4.0) text-anchor="end" { "0" }
            text x=(LEFT) y=(BOTTOM + 18.0) { "0s" }
            text x=(RIGHT) y=(BOTTOM + 18.0) text-anchor="end" { (time(end)) }
        }
    })
}
