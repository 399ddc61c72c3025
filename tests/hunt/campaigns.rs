//! Scheduling, resuming, shards, and what a campaign says of itself.

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::*;

#[test]
fn a_healthy_compiler_gives_no_finding_even_if_it_floods_and_leaves_children() {
    let place = Place::new();
    exits(place.hunt("c", "none", 10).args(["--compiler", &mock("noisy"), "--fail-on-finding"]), 0);
    assert_eq!(place.outcome("c"), (10.into(), Vec::new()));
    assert!(!place.path("c/.scratch").exists());
}

#[test]
fn killed_and_resumed_or_sharded_and_merged_it_ends_as_one_run_does() {
    let (place, bugs) = (Place::new(), "assertion,invalid");
    exits(&mut place.hunt("whole", bugs, 16), 0);
    assert_eq!(place.findings("whole").len(), 2);

    let mut victim = place.hunt("resumed", bugs, 16).stderr(Stdio::null()).spawn().unwrap();
    let started = Instant::now();
    while place.findings("resumed").is_empty() && started.elapsed() < Duration::from_secs(300) {
        std::thread::sleep(Duration::from_millis(5));
    }
    victim.kill().unwrap();
    victim.wait().unwrap();
    let (_, first) = place.findings("resumed").remove(0);
    fs::write(first.join("note"), "kept").unwrap();
    exits(&mut place.hunt("resumed", bugs, 16), 0);
    assert_eq!(place.outcome("resumed"), place.outcome("whole"));
    assert!(first.join("note").exists());

    exits(place.hunt("one", bugs, 16).args(["--shard", "1/2"]), 0);
    exits(place.hunt("two", bugs, 16).args(["--shard", "2/2"]), 0);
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
    exits(place.hunt("c", "none", 2).args(["--compiler", &mock("refuse"), "--fail-on-finding"]), 1);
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
    assert!(hunt(&["--compiler", "true {} && false"], 2).contains("no shell"));
    assert!(hunt(&["--compiler", "true {}", "--size", "9"], 2).contains("--generate"));
    assert!(hunt(&["--compiler", "cp {} {output}"], 2).contains("{out}"));
    assert!(hunt(&["--compiler", "true {}", "--duration", "0s"], 2).contains("above 0"));
    assert!(hunt(&["--compiler", "true {}", "--generate", "--target-env", "opencl1.2"], 2).contains("vulkan1.0"));
    assert!(hunt(&["--compiler", "true {}", "--junit", "in.spv/junit.xml"], 1).contains("in.spv"));
    let message = hunt(&["--compiler", "./missing {}", "--launcher", "env"], 1);
    assert!(message.contains("cannot run ./missing") && message.contains("need --vulkan"), "{message}");
    assert!(!place.path("c").exists());
}

#[test]
fn a_finished_campaign_says_so_and_notices_another_build() {
    let place = Place::new();
    let hunt = |count: u32| {
        let mut command = place.run(&format!("hunt in.spv -o c --compiler 'cc {{}}' --count {count}"));
        command.args(FUZZING);
        command
    };
    place.script("cc", "true");
    assert!(exits(&mut hunt(3), 0).contains("a second"));
    let again = exits(&mut hunt(3), 0);
    assert!(again.contains("nothing was tested now") && !again.contains("a second"), "{again}");
    place.script("cc", "exit 0");
    assert!(exits(&mut hunt(3), 1).contains("another build"));
    assert!(exits(&mut hunt(5), 0).contains("another build"));
}

#[test]
fn the_seed_chooses_which_inputs_a_short_campaign_tests() {
    let place = Place::new();
    let tested = |seed: u32| {
        place.script("cc", &format!(r#"[ "$1" = --version ] || cksum <"$1" >>log{seed}"#));
        let mut hunt = place.run(&format!("hunt -o c{seed} --compiler 'cc {{}}' --count 4 --steps 1 --seed {seed}"));
        assert!(exits(hunt.arg(data("shaders")), 0).contains(": 4 of "));
        fs::read_to_string(place.path(&format!("log{seed}"))).unwrap()
    };
    let (first, second) = (tested(1), tested(2));
    assert!(first.lines().filter(|line| second.contains(line)).count() <= 2, "{first}\n{second}");
}
