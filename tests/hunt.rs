//! `hunt`, `merge` and `--shrink --compiler`, against a mock compiler with planted bugs.
#![cfg(unix)]

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use spirv_fuzz::{Module, Sequence};
use tempfile::TempDir;

/// Few steps, so that one planted bug does not hide the next.
const FUZZING: [&str; 6] = ["--seed", "1", "--steps", "4", "--passes", "add_composite_types,add_dead_blocks"];

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata").join(name)
}

fn mock(bugs: &str) -> String {
    format!("{} {bugs} {{}} {{out}}", shlex::try_quote(data("hunt/mock-compiler.sh").to_str().unwrap()).unwrap())
}

/// A working folder with a name that would break a careless shell command, and an input in it.
struct Place(TempDir);

impl Place {
    fn new() -> Self {
        let place = Self(TempDir::with_prefix("it's $(a) {out} ").unwrap());
        fs::copy(data("hunt/plain.frag.spv"), place.path("in.spv")).unwrap();
        // The real one takes its time, so only one test has it.
        fs::write(place.path("spirv-reduce"), "#!/bin/sh\n").unwrap();
        fs::set_permissions(place.path("spirv-reduce"), fs::Permissions::from_mode(0o755)).unwrap();
        place
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    fn tool(&self, arguments: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spirv-fuzz"));
        let path = format!("{}:{}", self.0.path().display(), std::env::var("PATH").unwrap());
        command.current_dir(&self.0).env("PATH", path).args(arguments);
        command
    }

    fn hunt(&self, campaign: &str, bugs: &str, count: u32) -> Command {
        let mut command = self.tool(&["hunt", "in.spv", "-o", campaign, "--check-output", "valid", "--jobs", "2"]);
        command.args(FUZZING).args(["--compiler", &mock(bugs), "--count", &count.to_string()]);
        command
    }

    fn summary(&self, campaign: &str) -> Value {
        serde_json::from_slice(&fs::read(self.path(campaign).join("summary.json")).unwrap()).unwrap()
    }

    /// The name and folder of each finding, sorted.
    fn findings(&self, campaign: &str) -> Vec<(String, PathBuf)> {
        let entries = fs::read_dir(self.path(campaign).join("findings")).into_iter().flatten().map(Result::unwrap);
        let mut all: Vec<_> = entries.map(|entry| (entry.file_name().into_string().unwrap(), entry.path())).collect();
        all.sort();
        all
    }

    /// What must not depend on how a campaign was divided.
    fn outcome(&self, campaign: &str) -> (Value, Vec<(Value, Value)>) {
        let summary = self.summary(campaign);
        let findings =
            summary["findings"].as_array().unwrap().iter().map(|it| (it["name"].clone(), it["variants"].clone()));
        (summary["variants"].clone(), findings.collect())
    }
}

/// Returns standard error.
#[track_caller]
fn exits(command: &mut Command, code: i32) -> String {
    let output = command.output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr).into_owned();
    assert_eq!(output.status.code(), Some(code), "{message}");
    message
}

fn input_and_steps(finding: &Path) -> (Module, Sequence) {
    let read = |name: &str| fs::read(finding.join(name)).unwrap();
    (Module::from_bytes(&read("input.spv")).unwrap(), Sequence::from_bytes(&read("reduced.transformations")).unwrap())
}

/// The kinds of a finding's steps, once they are known to replay to its shader.
fn replayed_kinds(finding: &Path) -> Vec<&'static str> {
    let (input, sequence) = input_and_steps(finding);
    assert_eq!(input.replay(&sequence).variant.bytes, fs::read(finding.join("reduced.spv")).unwrap());
    assert!(finding.join("input.facts").exists());
    sequence.iter().map(|step| step.kind()).collect()
}

fn report(finding: &Path) -> String {
    fs::read_to_string(finding.join("report.md")).unwrap()
}

#[test]
fn each_planted_bug_is_found_once_and_shrunk() {
    let place = Place::new();
    exits(place.hunt("c", "signal,assertion,invalid,hang", 120).args(["--timeout", "2"]), 0);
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
    let assertion = reports.iter().find(|report| report.contains("lower.cpp:41")).unwrap();
    for part in ["reduced.spv out.spv", "mock compiler 1.0", "add_type_struct", "OpTypeStruct", "```\n<script>\n````"] {
        assert!(assertion.contains(part), "no {part} in {assertion}");
    }
    let page = fs::read_to_string(place.path("c/summary.md")).unwrap();
    assert!(place.findings("c").iter().all(|(name, _)| page.contains(&format!("(findings/{name}/report.md)"))));
    exits(place.hunt("c", "signal,assertion,invalid,hang", 120).arg("--fail-on-finding"), 1);
}

#[test]
fn a_healthy_compiler_gives_no_finding_even_if_it_floods_and_leaves_children() {
    let place = Place::new();
    exits(place.hunt("c", "none", 10).args(["--compiler", &mock("noisy"), "--fail-on-finding"]), 0);
    assert_eq!(place.outcome("c"), (10.into(), Vec::new()));
    assert!(!place.path("c/.scratch").exists());
}

#[test]
fn killed_and_resumed_or_sharded_and_merged_it_ends_as_one_run_does() {
    let (place, bugs) = (Place::new(), "signal,assertion,invalid");
    exits(&mut place.hunt("whole", bugs, 40), 0);
    assert_eq!(place.findings("whole").len(), 3);

    let mut victim = place.hunt("resumed", bugs, 40).stderr(Stdio::null()).spawn().unwrap();
    let started = Instant::now();
    while place.findings("resumed").is_empty() && started.elapsed() < Duration::from_secs(300) {
        std::thread::sleep(Duration::from_millis(5));
    }
    victim.kill().unwrap();
    victim.wait().unwrap();
    let (_, first) = place.findings("resumed").remove(0);
    fs::write(first.join("note"), "kept").unwrap();
    exits(&mut place.hunt("resumed", bugs, 40), 0);
    assert_eq!(place.outcome("resumed"), place.outcome("whole"));
    assert!(first.join("note").exists());

    exits(place.hunt("one", bugs, 40).args(["--shard", "1/2"]), 0);
    exits(place.hunt("two", bugs, 40).args(["--shard", "2/2"]), 0);
    exits(&mut place.tool(&["merge", "one", "two", "-o", "merged"]), 0);
    assert_eq!(place.outcome("merged"), place.outcome("whole"));
    assert!(place.findings("merged").iter().all(|(_, folder)| !replayed_kinds(folder).is_empty()));
    assert!(exits(&mut place.tool(&["merge", "one", "whole", "-o", "twice"]), 0).contains("counted twice"));
}

#[test]
fn a_frozen_campaign_still_opens_whole() {
    let place = Place::new();
    let frozen = data("frozen/campaigns/format-1");
    exits(Command::new("cp").arg("-R").arg(frozen).arg(place.path("old")), 0);
    exits(&mut place.tool(&["merge", "old", "-o", "new"]), 0);
    assert_eq!(place.outcome("new"), place.outcome("old"));
    let findings = place.findings("new");
    assert!(findings.len() == 1 && !replayed_kinds(&findings[0].1).is_empty());

    fs::copy(data("hunt/mock-compiler.sh"), place.path("mock-compiler.sh")).unwrap();
    let mut resume = place.tool(&["hunt", "in.spv", "-o", "old", "--count", "25"]);
    exits(resume.args(FUZZING).args(["--compiler", "./mock-compiler.sh assertion {} {out}"]), 0);
    assert_eq!((place.outcome("old").0, place.findings("old").len()), (25.into(), 1));
}

#[test]
fn merging_again_needs_every_campaign_and_keeps_notes() {
    let place = Place::new();
    exits(&mut place.hunt("a", "assertion", 20), 0);
    exits(&mut place.hunt("b", "invalid", 20), 0);
    exits(&mut place.tool(&["merge", "a", "-o", "m"]), 0);
    let note = place.findings("m")[0].1.join("note");
    fs::write(&note, "filed").unwrap();
    assert!(exits(&mut place.tool(&["merge", "b", "-o", "m"]), 1).contains("give every campaign again"));
    exits(&mut place.tool(&["merge", "a", "b", "-o", "m"]), 0);
    assert!(place.outcome("m").0 == 40 && place.findings("m").len() == 2 && note.exists());
}

#[test]
fn a_renamed_finding_is_still_known_and_other_donors_are_another_campaign() {
    let place = Place::new();
    exits(place.hunt("c", "assertion", 20).args(["--donors", "in.spv"]), 0);
    fs::rename(&place.findings("c")[0].1, place.path("c/findings/filed")).unwrap();
    exits(place.hunt("c", "assertion", 40).args(["--donors", "in.spv"]), 0);
    assert_eq!(place.findings("c").len(), 1);
    let message = exits(place.hunt("c", "assertion", 40).arg("--donors").arg(data("shaders")), 1);
    assert!(message.contains("other flags"), "{message}");
}

#[test]
fn a_target_that_takes_no_input_is_named() {
    let place = Place::new();
    assert!(exits(place.hunt("c", "none", 2).args(["--compiler", &mock("refuse")]), 0).contains("took no input"));
    let mut few = place.tool(&["hunt", "-o", "few", "--count", "2", "--compiler", &mock("refuse")]);
    assert!(exits(few.arg(data("shaders")), 1).contains("set aside"));
}

#[test]
fn a_campaign_under_nohup_outlives_a_hang_up() {
    let place = Place::new();
    // The compiler hangs up on the campaign each time that it runs.
    let mut command = Command::new("nohup");
    command.current_dir(&place.0).arg(env!("CARGO_BIN_EXE_spirv-fuzz")).args(["hunt", "in.spv", "-o", "c"]);
    exits(command.args(FUZZING).args(["--count", "5", "--compiler", "sh -c 'kill -HUP $PPID' {}"]), 0);
    assert_eq!(place.outcome("c"), (5.into(), Vec::new()));
}

#[test]
#[ignore = "needs gdb and a C++ compiler"]
fn a_bare_crash_behind_a_wrapper_is_named_by_its_frames() {
    let place = Place::new();
    fs::write(place.path("crash.cpp"), "void parse() { *(volatile int *)0 = 1; } int main() { parse(); }").unwrap();
    exits(Command::new("g++").current_dir(&place.0).args(["crash.cpp", "-o", "crash"]), 0);
    fs::write(place.path("wrap.sh"), "cmp -s in.spv \"$1\" && exit\ntimeout 60 ./crash\nexit $?\n").unwrap();
    exits(place.tool(&["hunt", "in.spv", "-o", "c", "--count", "1", "--compiler", "sh wrap.sh {}"]).args(FUZZING), 0);
    let [(_, finding)] = &place.findings("c")[..] else { panic!("not one finding") };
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
    let [(_, finding)] = &place.findings("crashes")[..] else { panic!("not one finding") };
    assert!(replayed_kinds(finding).is_empty() && report(finding).contains("SIGBUS"));
    assert!(exits(&mut place.hunt("refuses", "refuse", 5), 1).contains("every input was set aside"));
}

#[test]
fn the_optimiser_preset_shrinks_its_list_of_passes() {
    let place = Place::new();
    let optimiser = r#"#!/bin/sh
        case "$*" in *--ccp*) bugs=signal ;; *) bugs=none ;; esac
        shift $(($# < 3 ? 0 : $# - 3))
        exec "$MOCK" $bugs "$1" "$3""#;
    fs::write(place.path("spirv-opt"), optimiser).unwrap();
    fs::set_permissions(place.path("spirv-opt"), fs::Permissions::from_mode(0o755)).unwrap();
    let mut command = place.tool(&["hunt", "in.spv", "-o", "c", "--preset", "spirv-opt", "--count", "40"]);
    exits(command.args(FUZZING).env("MOCK", data("hunt/mock-compiler.sh")), 0);
    let [(_, finding)] = &place.findings("c")[..] else { panic!("not one finding") };
    assert!(report(finding).contains("\nspirv-opt --ccp reduced.spv -o out.spv\n"), "{}", report(finding));
}

#[test]
fn a_folder_is_not_taken_over() {
    let place = Place::new();
    exits(&mut place.hunt("c", "none", 2), 0);
    assert!(exits(&mut place.hunt("c", "signal", 2), 1).contains("holds a campaign with other targets"));
    assert!(exits(&mut place.tool(&["merge", "c", "-o", "c"]), 1).contains("both"));
    assert!(exits(&mut place.tool(&["merge", "nothing", "-o", "m"]), 1).contains("nothing holds no campaign"));

    fs::write(place.path("c/campaign.json"), r#"{"format": 99}"#).unwrap();
    assert!(exits(&mut place.hunt("c", "none", 2), 1).contains("has format 99"));
    fs::write(place.path("summary.md"), "mine").unwrap();
    assert!(exits(&mut place.hunt(".", "none", 2), 1).contains("summary.md"));
}

#[test]
fn wrong_usage_is_named() {
    let place = Place::new();
    let hunt = |flags: &[&str], code| exits(place.tool(&["hunt", "in.spv", "-o", "c"]).args(flags), code);
    assert!(hunt(&[], 2).contains("--compiler"));
    assert!(hunt(&["--compiler", "true"], 2).contains("no {}"));
    assert!(hunt(&["--compiler", "true {}", "--check-output", "valid"], 2).contains("{out}"));
    assert!(hunt(&["--compiler", "true {}", "--shard", "3/2"], 2).contains("I/N"));
    assert!(hunt(&["--compiler", "./missing {}"], 1).contains("cannot run ./missing"));
    assert!(!place.path("c").exists());
}

#[test]
fn shrinking_with_a_compiler_keeps_the_bug_of_the_full_variant() {
    let place = Place::new();
    let steps = r#"{"transformation": [
        {"addTypeBoolean": {"freshId": 100}},
        {"addTypeStruct": {"freshId": 101, "memberTypeId": [100]}},
        {"addTypeInt": {"freshId": 102, "width": 32, "isSigned": true}},
        {"addConstantScalar": {"freshId": 103, "typeId": 102, "word": [2]}},
        {"addTypeArray": {"freshId": 104, "elementTypeId": 100, "sizeId": 103}}]}"#;
    fs::write(place.path("steps.json"), steps).unwrap();
    let shrink =
        |bugs: &str| place.tool(&["in.spv", "-o", "small.spv", "--shrink", "steps.json", "--compiler", &mock(bugs)]);

    // Without the array it still crashes, in another way and with fewer steps.
    exits(&mut shrink("signal,assertion"), 0);
    let finding = place.path("small.finding");
    assert_eq!(replayed_kinds(&finding).last(), Some(&"add_type_array"));
    assert_eq!(fs::read(place.path("small.spv")).unwrap(), fs::read(finding.join("reduced.spv")).unwrap());
    assert!(report(&finding).contains("SIGSEGV"));

    fs::write(finding.join("note"), "kept").unwrap();
    let mut own = place.tool(&["in.spv", "-o", "small.spv", "--shrink", "small.finding/reduced.transformations"]);
    assert!(exits(own.args(["--compiler", &mock("signal")]), 1).contains("is an input"));

    exits(shrink("assertion").args(["--match", "lower.cpp:[0-9]+", "--jobs", "2"]), 0);
    assert_eq!(replayed_kinds(&finding).last(), Some(&"add_type_struct"));
    assert!(finding.join("note").exists());
    assert!(exits(shrink("assertion").args(["--match", "elsewhere"]), 1).contains("does not match"));
    assert!(exits(&mut shrink("none"), 1).contains("does not fail"));
}

#[test]
#[ignore = "needs spirv-reduce"]
fn a_crash_is_also_cut_out_of_its_input() {
    let place = Place::new();
    fs::remove_file(place.path("spirv-reduce")).unwrap();
    exits(&mut place.hunt("c", "assertion", 20), 0);
    let [(_, finding)] = &place.findings("c")[..] else { panic!("not one finding") };
    let size = |name: &str| fs::metadata(finding.join(name)).unwrap().len();
    assert!(size("minimal.spv") < size("input.spv"));
    assert!(fs::read_to_string(finding.join("minimal.spvasm")).unwrap().contains("OpTypeStruct"));
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_miscompile_is_found_with_its_pictures() {
    let place = Place::new();
    let mut command = place.hunt("c", "miscompile", 20);
    exits(command.args(["--check-output", "behaviour"]).env("MOCK_WRONG", data("shaders/voronoi_cells.frag.spv")), 0);
    let [(name, finding)] = &place.findings("c")[..] else { panic!("not one finding") };
    assert!(name.starts_with("wrong-result") && replayed_kinds(finding).contains(&"add_dead_block"));
    assert!(report(finding).contains("spirv-fuzz run input.spv out.spv"));
    let pictures = ["expected.png", "actual.png", "difference.png"].map(|name| fs::read(finding.join(name)).unwrap());
    assert!(pictures[0] != pictures[1] && pictures[1] != pictures[2]);
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn an_input_whose_result_is_undefined_is_set_aside_and_not_blamed_on_the_target() {
    let place = Place::new();
    fs::copy(data("hunt/open_alpha.frag.spv"), place.path("in.spv")).unwrap();
    let mut command = place.hunt("c", "miscompile", 20);
    exits(command.args(["--check-output", "behaviour"]).env("MOCK_WRONG", data("shaders/voronoi_cells.frag.spv")), 0);
    assert!(place.findings("c").is_empty());
    assert_eq!(place.summary("c")["set_aside"][0]["reason"], "its result depends on undefined values");
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_sound_driver_gives_no_finding_and_one_that_dies_gets_an_amber_script() {
    let place = Place::new();
    let hunt = |campaign: &str| {
        let mut command = place.tool(&["hunt", "in.spv", "-o", campaign, "--vulkan", "--count", "12", "--jobs", "1"]);
        command.args(FUZZING);
        command
    };
    exits(hunt("sound").arg("--fail-on-finding"), 0);
    assert_eq!(place.outcome("sound"), (12.into(), Vec::new()));

    // This launcher dies of any job that is longer than the first one ever.
    let launcher = r#"sh -c 'while read -r job; do
        [ -e "$FIRST" ] || echo ${#job} > "$FIRST"
        if [ ${#job} -gt "$(cat "$FIRST")" ]; then echo "LLVM ERROR: cannot select $$" >&2; kill -ABRT $$; exit; fi
        printf "%s\n" "$job"; done | "$@"' sh"#;
    exits(hunt("dies").args(["--launcher", launcher]).env("FIRST", place.path("first")), 0);
    let [(_, finding)] = &place.findings("dies")[..] else { panic!("not one finding") };
    assert_eq!(replayed_kinds(finding).len(), 1);
    assert!(report(finding).contains("LLVM ERROR: cannot select N") && report(finding).contains("Device: "));
    let script = fs::read_to_string(finding.join("reproduce.amber")).unwrap();
    assert!(script.starts_with("#!amber") && script.contains("RUN variant DRAW_ARRAY"));
}
