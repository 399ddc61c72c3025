use crate::support::Folder;

/// The second step repeats a fresh id.
const ONE_SKIPPED: &str = r#"{"transformation": [
    {"addTypeInt": {"freshId": 500, "width": 32}}, {"addTypeStruct": {"freshId": 500}}]}"#;

fn with_a_skipped_step() -> Folder {
    let folder = Folder::new();
    folder.write("flat.spv", crate::support::input("flat_colour.frag.spv"));
    folder.write("steps.json", ONE_SKIPPED);
    folder
}

#[test]
fn either_format_makes_the_variant_again() {
    let folder = Folder::with_variant();
    let steps = folder.sequence("v.transformations").len();
    folder.write("saved.JSON", format!("\u{FEFF}{}", folder.text("v.transformations_json").replace('\n', "\r\n")));
    for sequence in ["v.transformations", "v.transformations_json", "saved.JSON"] {
        let summary = folder.succeed(&format!("in.spv -o out.spv --strict --replay {sequence}"));
        assert_eq!(summary, format!("applied {steps} of {steps} steps, wrote out.spv\n"));
        assert_eq!(folder.read("out.spv"), folder.read("v.spv"));
        assert_eq!(folder.read("out.transformations"), folder.read("v.transformations"));
    }
}

#[test]
fn a_range_counts_from_either_end_and_is_clamped() {
    let folder = Folder::with_variant();
    let all = folder.sequence("v.transformations");
    for (range, count) in [("3", 3), ("-2", all.len() - 2), ("0", all.len()), ("99999", all.len()), ("-99999", 0)] {
        folder.succeed(&format!("in.spv -o out.spv --replay v.transformations --replay-range {range}"));
        assert_eq!(folder.sequence("out.transformations"), all.iter().take(count).collect());
    }
    assert_eq!(folder.read("out.spv"), folder.read("in.spv"));
}

#[test]
fn a_skipped_step_is_reported_and_fails_a_strict_replay() {
    let folder = with_a_skipped_step();
    let words = ["applied 1 of 2 steps", "step 2 (add_type_struct): %500 is not a fresh id"];
    folder.fail("flat.spv -o out.spv --replay steps.json --strict", &words);
    let summary = folder.succeed("flat.spv -o out.spv --replay steps.json");
    assert!(words.iter().all(|word| summary.contains(word)), "{summary}");
    assert_eq!(folder.sequence("out.transformations").len(), 1);
}

#[test]
fn explain_gives_sentences_reasons_and_a_diff() {
    let text = with_a_skipped_step().print("explain flat.spv steps.json");
    let lines: Vec<_> = text.lines().collect();
    assert!(lines[0].starts_with("1. add_type_int: ") && lines[0].contains("%500"), "{text}");
    assert_eq!(lines[2..7], ["   skipped: %500 is not a fresh id", "Applied 1 of 2.", "", "--- input", "+++ variant"]);
    let changes: Vec<_> = lines[7..].iter().filter(|line| line.starts_with(['+', '-'])).collect();
    assert_eq!(changes, [&"+  %500 = OpTypeInt 32 0"]);
}

#[test]
fn a_fact_that_does_not_fit_is_left_out_with_a_warning() {
    let folder = Folder::new();
    folder.write("in.facts", r#"{"fact": [{"block_is_dead_fact": {"block_id": 9999}}]}"#);
    let warning = folder.succeed("in.spv -o out.spv --steps 5 --quiet");
    assert!(warning.starts_with("warning: in.facts: fact 1 is left out: "), "{warning}");
}
