//! Vulkan drivers as targets.

use std::fs;

use crate::support::*;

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
    let finding = &place.only_finding("dies");
    assert_eq!(replayed_kinds(finding).len(), 1);
    assert!(report(finding).contains("LLVM ERROR: cannot select N") && report(finding).contains("Device: "));
    let script = fs::read_to_string(finding.join("reproduce.amber")).unwrap();
    assert!(
        script.starts_with("#!amber") && script.contains("FILE minimal.spv\n") && script.contains("\nRUN "),
        "{script}"
    );
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_zero_of_either_sign_is_no_finding() {
    let place = Place::new();
    let mut hunt =
        place.run("hunt -o c --vulkan --count 6 --steps 30 --passes obfuscate_constants --seed 1 --fail-on-finding");
    exits(hunt.arg(data("hunt/signed_zero.comp.spv")), 0);
    assert_eq!(place.summary("c")["targets"][0]["compared"], 6);
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn an_input_with_undefined_behaviour_is_only_compiled() {
    let place =
        Place::with_code("%far = OpAccessChain %to_word %buffer %c0 %top\nOpStore %far %x\n%result = OpNot %u %x");
    exits(place.run("hunt in.spv -o c --vulkan --count 2 --fail-on-finding").args(FUZZING), 0);
    let target = &place.summary("c")["targets"][0];
    assert!(target["accepted"] == 2 && target["compared"] == 0, "{target:#}");
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn each_driver_is_a_target_and_a_campaign_keeps_to_its_own() {
    let place = Place::with_code(MIXED);
    let hunt = || {
        let mut command = place.run("hunt in.spv -o c --vulkan --launcher env --launcher 'env A=1' --count 2");
        command.args(FUZZING);
        command
    };
    exits(&mut hunt(), 0);
    let summary = place.summary("c");
    assert!(summary["targets"][0]["compared"] == 2 && summary["targets"][1]["compared"] == 2, "{summary:#}");

    let state = fs::read_to_string(place.path("c/campaign.json")).unwrap();
    fs::write(place.path("c/campaign.json"), state.replace("\"vulkan: ", "\"vulkan: other ")).unwrap();
    assert!(exits(&mut hunt(), 1).contains("another driver"));
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_driver_that_executes_nothing_is_said_only_to_compile() {
    let place = Place::new();
    place.script("idle", r#""$@" | sed -u 's/"Ok":\["[^"]*"\]/"Ok":["AAAAAAAAAAA="]/'"#);
    let message = exits(place.run("hunt in.spv -o c --vulkan --launcher idle --count 2").args(FUZZING), 0);
    assert!(message.contains("only compiles"), "{message}");
    let target = &place.summary("c")["targets"][0];
    assert!(target["only_compiles"].is_string() && target["accepted"] == 2 && target["compared"] == 0, "{target:#}");
}
