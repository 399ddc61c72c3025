//! Which failures become findings, and what those hold.

use std::fs;
use std::process::Command;

use crate::support::*;

#[test]
fn each_planted_bug_is_found_once_and_shrunk() {
    let place = Place::new();
    exits(place.hunt("c", "signal,assertion,invalid,hang", 32).args(["--timeout", "2"]), 0);
    let mut found = Vec::new();
    for (name, folder) in place.findings("c") {
        let culprit = *replayed_kinds(&folder).last().unwrap();
        found.push(format!("{} of {culprit}", name.split("-mock").next().unwrap()));
        // Every step is needed: without any one of them, the culprit does not apply.
        let (input, steps) = input_and_steps(&folder);
        for dropped in 0..steps.len() {
            let rest = steps.iter().enumerate().filter(|(index, _)| *index != dropped).map(|(_, step)| step).collect();
            assert!(input.replay(&rest).variant.sequence.iter().all(|step| step.kind() != culprit), "{steps:?}");
        }
    }
    found.sort();
    let expected = [
        "crash of add_type_array",
        "crash of add_type_struct",
        "hang of add_type_matrix",
        "invalid-output of add_dead_block",
    ];
    assert_eq!(found, expected);

    let reports: Vec<String> = place.findings("c").iter().map(|(_, folder)| report(folder)).collect();
    let assertion = reports.iter().find(|report| report.contains("lower.cpp:")).unwrap();
    for part in ["reduced.spv out.spv", "mock compiler 1.0", "add_type_struct", "OpTypeStruct", "```\n<script>\n````"] {
        assert!(assertion.contains(part), "no {part} in {assertion}");
    }
    let page = fs::read_to_string(place.path("c/summary.md")).unwrap();
    assert!(place.findings("c").iter().all(|(name, _)| page.contains(&format!("(findings/{name}/report.md)"))));
    exits(place.hunt("c", "signal,assertion,invalid,hang", 32).arg("--fail-on-finding"), 1);
}

#[test]
#[ignore = "needs gdb and a C++ compiler"]
fn a_bare_crash_behind_a_wrapper_is_named_by_its_frames() {
    let place = Place::new();
    fs::write(place.path("crash.cpp"), "void parse() { *(volatile int *)0 = 1; } int main() { parse(); }").unwrap();
    exits(Command::new("g++").current_dir(&place.0).args(["crash.cpp", "-o", "crash"]), 0);
    fs::write(place.path("wrap.sh"), "cmp -s in.spv \"$1\" && exit\ntimeout 60 ./crash\nexit $?\n").unwrap();
    exits(place.tool(&["hunt", "in.spv", "-o", "c", "--count", "1", "--compiler", "sh wrap.sh {}"]).args(FUZZING), 0);
    let finding = &place.only_finding("c");
    assert!(report(finding).contains("SIGSEGV in parse < main"), "{}", report(finding));
    assert!(report(finding).contains("/wrap.sh"), "the command must run in the finding's folder");
}

#[test]
fn what_is_no_bug_is_listed_apart() {
    let place = Place::new();
    let mut command = place.hunt("c", "polite", 20);
    command.args(["--compiler", &mock("refuse"), "--compiler", &mock("flaky"), "--compiler", &mock("assertion")]);
    exits(command.args(["--ignore", "lower[.]cpp"]).env("MOCK_ONCE", place.path("once")), 0);
    let summary = place.summary("c");
    assert!(place.findings("c").is_empty(), "{summary:#}");
    for (list, target) in [("unsupported", "polite"), ("set_aside", "refuse"), ("unconfirmed", "flaky")] {
        let [entry] = &summary[list].as_array().unwrap()[..] else { panic!("{summary:#}") };
        assert!(entry["target"].as_str().unwrap().contains(target), "{summary:#}");
    }
    assert!(summary["ignored"].as_u64().unwrap() > 0);
}

#[test]
fn an_input_that_crashes_unfuzzed_is_a_finding_and_one_that_is_refused_is_not() {
    let place = Place::new();
    exits(&mut place.hunt("crashes", "unfuzzed", 5), 0);
    let finding = &place.only_finding("crashes");
    assert!(replayed_kinds(finding).is_empty() && report(finding).contains("SIGBUS"));
    assert!(exits(&mut place.hunt("refuses", "refuse", 5), 1).contains("every input was set aside"));
}

#[test]
fn the_optimiser_preset_shrinks_its_list_of_passes() {
    let place = Place::new();
    let optimiser = r#"case "$*" in *--ccp*) bugs=assertion ;; *) bugs=none ;; esac
        shift $(($# < 3 ? 0 : $# - 3))
        exec "$MOCK" $bugs "$1" "$3""#;
    place.script("spirv-opt", optimiser);
    let mut command = place.tool(&["hunt", "in.spv", "-o", "c", "--preset", "spirv-opt", "--count", "24"]);
    exits(command.args(FUZZING).env("MOCK", data("hunt/mock-compiler.sh")), 0);
    let finding = &place.only_finding("c");
    assert!(report(finding).contains("\nspirv-opt --ccp reduced.spv -o out.spv\n"), "{}", report(finding));
}

#[test]
fn a_crash_is_also_cut_out_of_its_input() {
    let place = Place::new();
    exits(&mut place.hunt("c", "assertion", 20), 0);
    let finding = &place.only_finding("c");
    let size = |name: &str| fs::metadata(finding.join(name)).unwrap().len();
    assert!(size("minimal.spv") < size("input.spv"));
    assert!(fs::read_to_string(finding.join("minimal.spvasm")).unwrap().contains("OpTypeStruct"));
}

#[test]
fn two_hangs_with_no_place_are_told_apart_by_what_is_left() {
    let place = Place::new();
    // The mock's refusal of a branch becomes a second hang.
    place.script("cc", r#""$MOCK" hang,polite "$@" 2>/dev/null || exec sleep 600"#);
    let mut hunt = place.run("hunt in.spv -o c --compiler 'cc {} {out}' --count 24 --timeout 1 --check-output none");
    exits(hunt.args(FUZZING), 0);
    assert_eq!(
        place.signatures("c"),
        ["does not finish with OpBranchConditional", "does not finish with OpTypeMatrix"]
    );
}

#[test]
fn a_variant_counts_once_however_many_calls_refuse_it() {
    let place = Place::new();
    place.script("spirv-opt", r#"shift $(($# < 3 ? 0 : $# - 3)); exec "$MOCK" polite "$1" "$3""#);
    exits(place.run("hunt in.spv -o c --preset spirv-opt --count 12").args(FUZZING), 0);
    let summary = place.summary("c");
    let (refused, accepted) = (&summary["unsupported"][0]["count"], &summary["targets"][0]["accepted"]);
    assert_eq!(refused.as_u64().unwrap() + accepted.as_u64().unwrap(), 12, "{summary:#}");
}
