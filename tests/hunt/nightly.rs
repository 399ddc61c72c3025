//! The nightly jobs of `docs/reports.md`, run as their CI systems would run them.

use std::fs;

use serde_json::Value;

use crate::shell::blocks;
use crate::support::*;

/// The user's own step.
const BUILD: &str = "./ci/build.sh";

/// Scripts that run until one fails, and then those that always run.
struct Job {
    variables: Value,
    scripts: Vec<String>,
    always: Vec<String>,
}

fn documented(index: usize) -> Value {
    serde_norway::from_str(blocks(include_str!("../../docs/reports.md"), "yaml")[index]).unwrap()
}

/// Returns whether the job passed. Only its cache is left of the night before.
fn night(place: &Place, job: &Job, bugs: &[&str]) -> bool {
    place.exits("rm -rf tonight fixed recheck.txt junit.xml", 0);
    optimiser(place, bugs);
    let passes = |script: &String| {
        let mut command = place.shell(script);
        command
            .env("COMPILER", job.variables["COMPILER"].as_str().unwrap())
            .env("OPTIMISER", data("hunt/mock-optimiser.sh"));
        command.env("HUNT_FLAGS", "shaders --count 3 --steps 1 --jobs 1 --seed 1").output().unwrap().status.success()
    };
    let has_passed = job.scripts.iter().all(passes);
    assert!(job.always.iter().all(passes));
    has_passed
}

fn several_nights(job: &Job) {
    let place = Place::new();
    place.exits(&format!("mkdir ci shaders && echo '#!/bin/sh' >{BUILD} && chmod +x {BUILD}"), 0);
    place.script("my-compiler", r#"exec cc "$1" "$3""#);
    for op in ["OpISub", "OpBitwiseXor", "OpShiftRightLogical"] {
        let code = format!("%a = OpBitwiseOr %u %x %top\n%b = OpBitwiseOr %u %a %c7\n%result = {op} %u %b %c3");
        fs::write(place.path(&format!("shaders/{op}.spv")), compute(&code)).unwrap();
    }
    let tonight = || {
        let pairs = place.fields("tonight", "signature").into_iter().zip(place.fields("tonight", "new"));
        let mut all: Vec<_> = pairs.map(|(signature, new)| format!("{} {new}", signature.as_str().unwrap())).collect();
        all.sort();
        all
    };
    let count = |folder: &str| fs::read_dir(place.path(folder)).unwrap().count();

    assert!(!night(&place, job, &[SUB_ADDS, XOR_ORS]));
    assert_eq!(tonight(), ["OpBitwiseXor true", "OpISub true"]);

    assert!(!night(&place, job, &[XOR_ORS, SHIFT_KEEPS_SIGN]));
    let rechecked = place.text("recheck.txt");
    assert_eq!([" fixed\n", " reproduces\n", "\n"].map(|it| rechecked.matches(it).count()), [1, 1, 2]);
    assert_eq!(tonight(), ["OpBitwiseXor false", "OpShiftRightLogical true"]);
    assert_eq!([count("fixed"), count("known"), place.text("junit.xml").matches("<failure").count()], [1, 2, 1]);
    assert!(place.text("tonight/index.html").contains("1 new finding and 1 known"));

    assert!(night(&place, job, &[XOR_ORS, SHIFT_KEEPS_SIGN]));
    assert_eq!(tonight(), ["OpBitwiseXor false", "OpShiftRightLogical false"]);

    // A broken build fails the job, and fixes nothing.
    place.script("my-compiler", "exit 1");
    assert!(!night(&place, job, &[]));
    assert_eq!([count("fixed"), count("known")], [0, 2]);

    let flags = job.variables["HUNT_FLAGS"].as_str().unwrap();
    place.exits(&format!("spirv-fuzz hunt {flags} --count 1 -o flags --compiler 'cp {{}} {{out}}'"), 0);
}

#[test]
fn github_actions() {
    let job = &documented(0)["jobs"]["fuzz"];
    let steps = |always: bool| {
        let chosen = job["steps"].as_array().unwrap().iter().filter(|step| (step["if"] == "always()") == always);
        chosen.filter_map(|step| step["run"].as_str()).map(String::from).collect()
    };
    several_nights(&Job { variables: job["env"].clone(), scripts: steps(false), always: steps(true) });
}

#[test]
fn gitlab() {
    let job = &documented(1)["fuzz"];
    let lines = |key: &str| serde_json::from_value(job[key].clone()).unwrap();
    several_nights(&Job {
        variables: job["variables"].clone(),
        scripts: lines("script"),
        always: lines("after_script"),
    });
}
