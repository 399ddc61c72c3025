//! Miscompilations, judged by the reference with no driver.

use std::fs;

use spirv::Op;

use crate::support::*;

const HUNT: &str = "hunt -o c --compiler 'cc {} {out}' --seed 1 --jobs 1";

#[test]
fn a_miscompiled_input_is_one_reduced_finding_with_no_steps() {
    let place = Place::with_code(MIXED);
    optimiser(&place, &[SUB_ADDS]);
    exits(&mut place.run(&format!("{HUNT} in.spv --count 3 --steps 20 --fail-on-finding")), 1);
    let finding = &place.only_finding("c");
    assert_eq!(place.signatures("c"), ["OpISub"]);
    assert!(replayed_kinds(finding).is_empty());
    let (minimal, compiled) = (code(&finding.join("minimal.spv")), code(&finding.join("compiled.spv")));
    assert!(minimal.len() <= 8 && minimal.contains(&Op::ISub) && compiled.contains(&Op::IAdd), "{minimal:?}");

    let hashes = prints(place.run("run --reference minimal.spv compiled.spv").current_dir(finding), 0);
    let hashes: Vec<&str> = hashes.lines().map(|line| line.split(' ').next_back().unwrap()).collect();
    assert!(hashes[0] != hashes[1] && hashes[0].len() == 16, "{hashes:?}");
    assert!(report(finding).contains("OpStore"), "{}", report(finding));
}

#[test]
fn a_bug_that_needs_steps_is_shrunk_to_them() {
    let place = Place::with_code("%result = OpIMul %u %x %c7");
    optimiser(&place, &[SUB_ADDS]);
    let passes = "add_equation_instructions,apply_id_synonyms,add_synonyms,obfuscate_constants";
    exits(&mut place.run(&format!("{HUNT} in.spv --count 6 --steps 60 --passes {passes}")), 0);
    assert_eq!(place.signatures("c"), ["OpISub"]);
    assert!((1..15).contains(&replayed_kinds(&place.only_finding("c")).len()));
}

#[test]
fn three_bugs_give_three_findings_and_their_repeats_are_not_reduced() {
    let place = Place::new();
    optimiser(&place, &[SUB_ADDS, XOR_ORS, SHIFT_KEEPS_SIGN]);
    fs::create_dir(place.path("shaders")).unwrap();
    // Every shader has the first bug, and a few have another behind it.
    for number in 0..12 {
        let last = ["OpBitwiseXor", "OpShiftRightLogical"].get(number).unwrap_or(&"OpIAdd");
        let code = format!(
            "%a = OpISub %u %x %c{}\n%b = OpBitwiseOr %u %a %top\n%c = OpBitwiseOr %u %b %c7\n%result = {last} %u %c %c3",
            [3, 7][number % 2]
        );
        fs::write(place.path(&format!("shaders/{number}.spv")), compute(&code)).unwrap();
    }
    exits(place.run(&format!("{HUNT} shaders --count 12 --steps 1")).env("MOCK_CALLS", place.path("calls")), 0);
    assert_eq!(place.signatures("c"), ["OpBitwiseXor", "OpISub", "OpShiftRightLogical"]);
    let calls = fs::read(place.path("calls")).unwrap().len();
    assert!(calls < 300, "{calls}");
}

#[test]
fn generated_programs_need_no_input() {
    let place = Place::new();
    optimiser(&place, &[]);
    exits(&mut place.run(&format!("{HUNT} --generate --size 30 --count 4 --steps 10 --fail-on-finding")), 0);
    assert_eq!(place.summary("c")["targets"][0]["compared"], 4);

    optimiser(&place, &[SUB_ADDS]);
    exits(&mut place.run(&format!("{HUNT} --generate --size 30 --count 12 --steps 10 -o d")), 0);
    assert_eq!(place.signatures("d"), ["OpISub"]);
    assert!(code(&place.only_finding("d").join("minimal.spv")).len() <= 15);
}

#[test]
fn output_with_undefined_behaviour_is_wrong() {
    let place = Place::with_code("%result = OpBitwiseOr %u %c7 %c0");
    optimiser(&place, &[OR_DIVIDES]);
    exits(&mut place.run(&format!("{HUNT} in.spv --count 1 --steps 1")), 0);
    assert_eq!(place.signatures("c"), ["OpBitwiseOr"]);
}

#[test]
fn the_first_bad_pass_is_named() {
    let place = Place::with_code(MIXED);
    let optimiser = format!(
        r#"case "$*" in
        --version) exit ;;
        *--print-all*) for pass in wrap-opkill ccp merge-blocks vector-dce; do echo "; IR before pass $pass"; done ;;
        esac
        case "$*" in *-O*|*--merge-blocks*) bugs={SUB_ADDS} ;; *) bugs=0:0 ;; esac
        while [ $# -gt 3 ]; do shift; done
        exec "$OPTIMISER" $bugs "$1" "$3""#
    );
    place.script("spirv-opt", &optimiser);
    exits(&mut place.run("hunt in.spv -o c --preset spirv-opt --count 1 --steps 1 --seed 1"), 0);
    assert_eq!(place.signatures("c"), ["OpISub after --merge-blocks"]);
    assert!(report(&place.only_finding("c")).contains("spirv-opt --merge-blocks minimal.spv"));
}

#[test]
fn what_the_reference_cannot_vouch_for_is_compiled_and_not_compared() {
    for (code, cause) in [
        ("%a = OpUDiv %u %x %c0\n%result = OpISub %u %x %c3", "undefined behaviour"),
        ("%a = OpShiftLeftLogical %u %x %top\n%result = OpISub %u %a %c3", "no word that it writes is determined"),
        ("%a = OpISub %u %x %c3\nOpReturn\n%dead = OpLabel\n%result = OpCopyObject %u %c0", "writes nothing"),
    ] {
        let place = Place::with_code(code);
        optimiser(&place, &[SUB_ADDS]);
        exits(place.run(&format!("{HUNT} in.spv --count 2 --fail-on-finding")).args(&FUZZING[2..]), 0);
        let target = &place.summary("c")["targets"][0];
        assert!(target["accepted"] == 2 && target["compared"] == 0, "{target:#}");
        assert!(fs::read_to_string(place.path("c/summary.md")).unwrap().contains(cause), "{target:#}");
    }
}

#[test]
fn less_can_be_asked_of_a_compiler_that_changes_behaviour() {
    let place = Place::with_code(MIXED);
    optimiser(&place, &[SUB_ADDS]);
    exits(&mut place.run(&format!("{HUNT} in.spv --count 2 --steps 5 --check-output valid --fail-on-finding")), 0);
}

#[test]
fn a_wrong_picture_is_shown() {
    let place = Place::new();
    let mut command = place.hunt("c", "miscompile", 20);
    exits(command.args(["--check-output", "behaviour"]).env("MOCK_WRONG", data("shaders/voronoi_cells.frag.spv")), 0);
    let finding = &place.only_finding("c");
    assert!(replayed_kinds(finding).contains(&"add_dead_block"));
    let pictures = ["expected.png", "actual.png", "difference.png"].map(|name| fs::read(finding.join(name)).unwrap());
    assert!(pictures[0] != pictures[1] && pictures[1] != pictures[2]);
}
