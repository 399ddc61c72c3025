//! `recheck`, `--known` and `--ignore`.

use std::fs;

use crate::support::*;

/// Two shaders that each show one bug, and a third for the bug of tomorrow's build.
fn place() -> Place {
    let place = Place::new();
    fs::create_dir(place.path("shaders")).unwrap();
    for op in ["OpISub", "OpBitwiseXor", "OpShiftRightLogical"] {
        let code = format!("%a = OpBitwiseOr %u %x %top\n%b = OpBitwiseOr %u %a %c7\n%result = {op} %u %b %c3");
        fs::write(place.path(&format!("shaders/{op}.spv")), compute(&code)).unwrap();
    }
    place
}

const HUNT: &str = "hunt shaders --count 3 --steps 1 --jobs 1 --fail-on-finding";

#[test]
fn a_new_build_has_one_bug_fixed_one_known_and_one_new() {
    let place = place();
    optimiser(&place, &[SUB_ADDS, XOR_ORS]);
    exits(&mut place.run(&format!("{HUNT} -o monday --compiler 'cc {{}} {{out}}'")), 1);
    let summary = place.summary("monday");
    let name = |signature: &str| {
        let finding = summary["findings"].as_array().unwrap().iter().find(|it| it["signature"] == signature);
        finding.unwrap()["name"].as_str().unwrap().to_owned()
    };
    let (fixed, kept) = (name("OpISub"), name("OpBitwiseXor"));
    exits(&mut place.run(&format!("{HUNT} -o again --compiler 'cc {{}} {{out}}' --known monday")), 0);

    // The new build is at another path.
    optimiser(&place, &[XOR_ORS, SHIFT_KEEPS_SIGN]);
    let build = "--compiler './cc {} {out}'";
    let lines = prints(&mut place.run(&format!("recheck monday {build} --junit recheck.xml")), 1);
    assert!(lines.contains(&format!("{fixed} fixed\n")) && lines.contains(&format!("{kept} reproduces\n")), "{lines}");
    assert_eq!(fs::read_to_string(place.path("recheck.xml")).unwrap().matches("<failure").count(), 1);
    exits(&mut place.run(&format!("recheck monday/findings/{fixed} {build}")), 0);

    let message = exits(&mut place.run(&format!("{HUNT} -o tuesday {build} --known monday --junit night.xml")), 1);
    assert!(message.contains("has 1 new finding") && message.contains(&kept), "{message}");
    let summary = place.summary("tuesday");
    let mut findings: Vec<_> =
        summary["findings"].as_array().unwrap().iter().map(|it| format!("{} {}", it["signature"], it["new"])).collect();
    findings.sort();
    assert_eq!(findings, [r#""OpBitwiseXor" false"#, r#""OpShiftRightLogical" true"#]);
    assert_eq!(fs::read_to_string(place.path("night.xml")).unwrap().matches("<failure").count(), 1);

    place.script("cc", r#""$OPTIMISER" 130:128 "$@" && cmp -s "$@" || kill -ABRT $$"#);
    assert_eq!(
        prints(&mut place.run(&format!("recheck monday/findings/{fixed} {build}")), 1),
        format!("{fixed} changed\n")
    );
}

#[test]
fn no_command_is_run_just_because_a_folder_names_it() {
    let place = Place::new();
    place.script("cc", r#"echo >>calls; exec "$MOCK" assertion "$@""#);
    exits(place.run("hunt in.spv -o c --compiler 'cc {} {out}' --count 10").args(FUZZING), 0);
    fs::remove_file(place.path("calls")).unwrap();
    assert!(exits(&mut place.run("recheck c"), 1).contains("only if --compiler") && !place.path("calls").exists());
    assert!(prints(&mut place.run("recheck c --compiler 'cc {} {out}'"), 1).ends_with(" reproduces\n"));
}

#[test]
fn a_released_finding_is_rechecked_and_known() {
    let (place, released) = (Place::new(), data("frozen/campaigns/format-1"));
    for (bugs, word, status) in [("assertion", "reproduces", 1), ("none", "fixed", 0), ("unfuzzed", "changed", 1)] {
        let lines = prints(place.run("recheck").arg(&released).args(["--compiler", &mock(bugs)]), status);
        assert!(lines.ends_with(&format!(" {word}\n")), "{lines}");
    }
    exits(place.hunt("c", "assertion", 20).arg("--fail-on-finding").arg("--known").arg(&released), 0);
    assert_eq!(place.summary("c")["findings"][0]["new"], false);
}

#[test]
fn a_bug_is_ignored_by_its_name_or_its_pasted_signature() {
    let place = place();
    place.script("crash", r#"[ "$1" = --version ] || "$MOCK" polite "$@" || { echo 'a.c:7: f(int*): Assertion `x[0] || y` failed.'; kill -ABRT $$; }"#);
    optimiser(&place, &[SUB_ADDS]);
    for compiler in ["crash", "cc"] {
        let hunt = |folder: &str| {
            let mut command = place
                .run(&format!("hunt shaders -o {compiler}-{folder} --count 6 --compiler '{compiler} {{}} {{out}}'"));
            command.args(FUZZING).arg("--fail-on-finding");
            command
        };
        exits(&mut hunt("first"), 1);
        let finding = &place.summary(&format!("{compiler}-first"))["findings"][0];
        for field in ["name", "signature"] {
            exits(hunt(field).args(["--ignore", finding[field].as_str().unwrap()]), 0);
            assert!(place.summary(&format!("{compiler}-{field}"))["ignored"].as_u64().unwrap() > 0);
        }
    }
}

#[test]
fn a_folder_cannot_tell_a_preset_to_write_a_file() {
    let place = Place::new();
    place.thaw("preset");
    let record = place.path("preset/findings/crash-spirv-opt-1d735d5ecb/finding.json");
    let mut edited: serde_json::Value = serde_json::from_slice(&fs::read(&record).unwrap()).unwrap();
    edited["invocation"]["passes"] = serde_json::json!(["-o elsewhere.spv"]);
    fs::write(&record, edited.to_string()).unwrap();
    for targets in ["", "--preset spirv-opt"] {
        let message = place.exits(&format!("spirv-fuzz recheck preset/findings/crash-* {targets}"), 1);
        assert!(message.contains("its passes or flags name a file"), "{message}");
    }
}

#[test]
fn a_known_bug_that_is_fixed_hides_no_new_one() {
    let place = Place::with_code("%a = OpISub %u %x %c3\n%result = OpBitwiseXor %u %a %x");
    let hunt = "hunt in.spv --count 2 --steps 1 --jobs 1 --fail-on-finding --compiler 'cc {} {out}'";
    optimiser(&place, &[SUB_ADDS]);
    exits(&mut place.run(&format!("{hunt} -o monday")), 1);
    // Without the subtraction the operands are equal, and nothing shows.
    optimiser(&place, &["198:130"]);
    exits(&mut place.run(&format!("{hunt} -o tuesday --known monday")), 1);
    assert_eq!(place.signatures("tuesday"), ["OpBitwiseXor"]);
}

#[test]
fn a_target_file_knows_only_the_bugs_of_its_own_name() {
    let place = Place::with_code(MIXED);
    optimiser(&place, &[SUB_ADDS]);
    for name in ["alpha", "beta"] {
        let text = format!("name = '{name}'\n[[chain]]\nsteps = [{{ run = 'cc {{}} {{out}}' }}]");
        fs::write(place.path(&format!("{name}.toml")), text).unwrap();
    }
    let hunt = "hunt in.spv --count 1 --steps 1 --fail-on-finding";
    exits(&mut place.run(&format!("{hunt} -o first --target alpha.toml")), 1);
    exits(&mut place.run(&format!("{hunt} -o same --target alpha.toml --known first")), 0);
    exits(&mut place.run(&format!("{hunt} -o other --target beta.toml --known first")), 1);
}

#[test]
fn invalid_output_is_not_fixed_by_a_command_that_writes_none() {
    let place = Place::new();
    exits(&mut place.hunt("c", "invalid", 10), 0);
    let message = exits(&mut place.run("recheck c --compiler 'true {}'"), 1);
    assert!(message.contains("has no {out}"), "{message}");
}
