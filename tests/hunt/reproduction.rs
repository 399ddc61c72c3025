//! A report's commands need no spirv-fuzz, and fail just as long as the bug is there.

use std::fs;
use std::process::Command;

use crate::shell::blocks;
use crate::support::*;

/// Hunts with a compiler that runs `buggy`, by a relative path. Returns the finding's report.
fn reproduces_until_fixed(place: &Place, buggy: &str) -> String {
    place.script("cc", &format!("[ \"$1\" != --version ] || exit\n{buggy}"));
    exits(place.run("hunt in.spv -o c --compiler './cc {} {out}' --count 8").args(FUZZING), 0);
    // As if it had been attached to a bug report.
    fs::rename(place.only_finding("c"), place.path("attached")).unwrap();
    let report = report(&place.path("attached"));
    let script = blocks(&report, "sh")[0];
    let passes = || {
        let mut command = Command::new("sh");
        command.args(["-c", script]).current_dir(place.path("attached")).env("MOCK", data("hunt/mock-compiler.sh"));
        command.env("OPTIMISER", data("hunt/mock-optimiser.sh")).output().unwrap().status.success()
    };
    assert!(!script.contains("spirv-fuzz ") && !passes(), "{script}");
    place.script("cc", r#"cp "$@""#);
    assert!(passes(), "{script}");
    report
}

#[test]
fn a_crash() {
    let report = reproduces_until_fixed(&Place::new(), r#"exec "$MOCK" assertion "$@""#);
    assert!(report.contains("minimal.spv out.spv\n"), "{report}");
}

#[test]
fn a_wrong_result() {
    let (place, buggy) = (Place::with_code(MIXED), format!(r#"exec "$OPTIMISER" {SUB_ADDS} "$@""#));
    let report = reproduces_until_fixed(&place, &buggy);
    assert!(report.contains("| First wrong word |") && report.contains("It is written by `OpStore"), "{report}");
    let amber = place.text("attached/reproduce.amber");
    assert!(amber.contains("FILE out.spv\n") && amber.contains("\nEXPECT "), "{amber}");

    let comparison = blocks(&report, "sh").into_iter().find(|it| it.contains("--reference")).unwrap();
    let hashes = || {
        let lines = prints(
            place.shell(&format!("cd attached\n{comparison}")).env("OPTIMISER", data("hunt/mock-optimiser.sh")),
            0,
        );
        lines
            .lines()
            .map(|line| line.split_once(' ').unwrap().1.to_owned())
            .collect::<std::collections::BTreeSet<_>>()
            .len()
    };
    assert_eq!(hashes(), 1);
    place.script("cc", &buggy);
    assert_eq!(hashes(), 2);

    // Another wrong output is for Amber to judge.
    let script = format!("cd attached\n{}", blocks(&report, "sh")[0]);
    place.script("cc", r#"cp "$1" "$2" && printf x >>"$2""#);
    place.script("amber", "cmp minimal.spv out.spv");
    place.exits(&script, 1);
    place.script("cc", r#"cp "$@""#);
    place.exits(&script, 0);
}

#[test]
fn an_output_with_undefined_behaviour_and_another_name_gets_a_script_that_loads_it() {
    let place = Place::with_code("%result = OpBitwiseOr %u %x %c0");
    let rename = r#"LC_ALL=C sed s/main/niam/ "$2" >"$2.new" && mv "$2.new" "$2""#;
    reproduces_until_fixed(&place, &format!(r#""$OPTIMISER" {OR_DIVIDES} "$@" && {rename}"#));
    let amber = place.text("attached/reproduce.amber");
    assert!(amber.contains("ENTRY_POINT niam\n") && amber.contains("\nEXPECT "), "{amber}");
}

#[test]
#[ignore = "needs spirv-val"]
fn an_invalid_output() {
    reproduces_until_fixed(&Place::new(), r#"exec "$MOCK" invalid "$@""#);
}
