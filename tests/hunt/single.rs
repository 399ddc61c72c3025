//! `--shrink --compiler` and `reduce`.

use std::fs;

use spirv::Op;

use crate::support::*;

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
fn shrinking_reports_a_wrong_result_only_where_a_campaign_would() {
    let shrink = "in.spv -o small.spv --shrink v.transformations --compiler 'cc {} {out}'";
    for (start, status) in [("", 0), ("%bad = OpUDiv %u %x %c0", 1)] {
        let place = Place::with_code(&format!("{start}\n{MIXED}"));
        optimiser(&place, &[SUB_ADDS]);
        exits(place.run("in.spv -o v.spv").args(FUZZING), 0);
        let message = exits(&mut place.run(shrink), status);
        assert!(message.contains(["wrong result: OpISub", "undefined behaviour"][status as usize]), "{message}");
        assert_eq!(place.path("small.finding/minimal.spv").exists(), status == 0);
    }
}

#[test]
fn a_module_is_reduced_for_a_target() {
    let place = Place::with_code(MIXED);
    optimiser(&place, &[XOR_ORS]);
    let reduce = |output: &str| place.run(&format!("reduce in.spv -o {output} --compiler 'cc {{}} {{out}}'"));
    assert!(exits(&mut reduce("small.spv"), 0).contains("wrong result: OpBitwiseXor"));
    assert!(code(&place.path("small.spv")).len() <= 8 && place.path("small.finding/report.md").exists());
    assert!(exits(&mut reduce("in.spv"), 1).contains("is an input"));
    optimiser(&place, &[]);
    assert!(exits(&mut reduce("none.spv"), 1).contains("shows no bug") && !place.path("none.spv").exists());
}

#[test]
fn a_module_is_reduced_for_a_test_and_stays_well_defined() {
    let place = Place::with_code(&MIXED.replace("OpIMul", "OpUDiv"));
    place.script("divides", r#""$OPTIMISER" 134:132 "$1" changed.spv && ! cmp -s "$1" changed.spv"#);
    exits(&mut place.run("reduce in.spv -o small.spv -- divides"), 0);
    let left = code(&place.path("small.spv"));
    assert!(left.contains(&Op::UDiv) && left.len() <= 8, "{left:?}");
    assert_eq!(prints(&mut place.run("run --reference small.spv"), 0).trim().len(), "small.spv ".len() + 16);
    assert!(exits(&mut place.run("reduce in.spv -o none.spv -- false"), 1).contains("does not show the bug"));
    exits(&mut place.run("reduce in.spv -o none.spv"), 2);
}

#[test]
fn steps_that_change_the_result_are_not_blamed_on_the_compiler() {
    let place = Place::with_code(MIXED);
    // It only marks access chains as in bounds.
    optimiser(&place, &["65:66"]);
    exits(&mut place.run("in.spv -o v.spv --seed 1 --steps 3 --allow-behaviour-change --passes change_operators"), 0);
    let message = exits(&mut place.run("in.spv -o small.spv --shrink v.transformations --compiler 'cc {} {out}'"), 0);
    assert!(message.contains("the steps change the behaviour") && !place.path("small.finding").exists(), "{message}");
}

#[test]
fn a_mistyped_command_is_not_reduced_as_a_bug() {
    let place = Place::with_code(MIXED);
    place.script("cc", "echo 'error: unknown flag'; exit 1");
    let message = exits(&mut place.run("reduce in.spv -o small.spv --compiler 'cc {} {out}'"), 1);
    assert!(message.contains("even on an empty shader") && !place.path("small.finding").exists(), "{message}");
}

#[test]
fn an_interrupted_reduction_for_a_target_keeps_its_best() {
    let place = Place::with_code(MIXED);
    let interrupt = "if [ -e small.spv ]; then kill -INT $PPID; fi";
    place.script("cc", &format!(r#"[ "$1" = --version ] && exit; {interrupt}; exec "$OPTIMISER" {SUB_ADDS} "$@""#));
    assert!(!place.run("reduce in.spv -o small.spv --compiler 'cc {} {out}'").output().unwrap().status.success());
    assert!(code(&place.path("small.spv")).contains(&spirv::Op::ISub) && !place.path("small.finding").exists());
}

#[test]
fn reducing_onto_a_variant_keeps_its_steps_unless_forced() {
    let place = Place::with_code(MIXED);
    exits(&mut place.run("in.spv -o v.spv --seed 1 --steps 5"), 0);
    assert!(exits(&mut place.run("reduce in.spv -o v.spv -- true"), 1).contains("--force"));
    assert!(place.path("v.transformations").exists());
    exits(&mut place.run("reduce in.spv -o v.spv --force -- true"), 0);
    assert!(!place.path("v.transformations").exists());
}
