//! A compiler that is away is neither blamed nor counted as tested.

use std::fs;

use crate::support::*;

fn hunt(place: &Place, flags: &str) -> std::process::Command {
    let mut command = place.run(&format!("hunt in.spv -o c --compiler 'cc {{}}' --jobs 1 --fail-on-finding {flags}"));
    command.args(FUZZING);
    command
}

#[test]
fn a_compiler_that_never_starts_fails_the_campaign() {
    let place = Place::new();
    place.script("spirv-opt", "exit 127");
    let message = exits(&mut place.run("hunt in.spv -o c --preset spirv-opt --count 200 --fail-on-finding"), 1);
    assert!(message.contains("cannot run spirv-opt"), "{message}");
    assert_eq!(place.outcome("c"), (0.into(), Vec::new()));
}

#[test]
fn a_compiler_that_refuses_everything_fails_the_campaign_whatever_its_passes() {
    let place = Place::new();
    place.script("spirv-opt", "echo 'error: this is not supported'; exit 1");
    for source in ["in.spv -o inputs", "--generate --size 10 -o generated"] {
        let message = exits(&mut place.run(&format!("hunt {source} --preset spirv-opt --count 5")), 1);
        assert!(message.contains("nothing was tested"), "{message}");
    }
    assert_eq!(place.outcome("inputs"), (0.into(), Vec::new()));
}

#[test]
fn an_outage_of_any_sort_costs_no_variant_and_gives_no_finding() {
    let failures = [
        "exit 127",
        "echo 'error: the licence server is down'; exit 1",
        "echo 'out.spv: No space left on device'; exit 1",
        "kill -BUS $$",
        "exec sleep 600",
    ];
    for (failure, first) in failures.iter().flat_map(|failure| [(failure, 1), (failure, 4)]) {
        let place = Place::new();
        let calls = r#"[ "$1" = --version ] && exit; echo >>calls; call=$(wc -l <calls)"#;
        place.script(
            "cc",
            &format!("{calls}\nif [ $call -ge {first} ] && [ $call -lt {} ]; then {failure}; fi", first + 3),
        );
        exits(&mut hunt(&place, "--count 6 --timeout 0.7"), 0);
        let summary = place.summary("c");
        assert_eq!(summary["targets"][0]["accepted"], 6, "{failure}: {summary:#}");
        assert!(
            ["set_aside", "unconfirmed", "unsupported"].iter().all(|list| summary[list][0].is_null()),
            "{summary:#}"
        );
    }
}

#[test]
fn an_input_that_was_set_aside_is_tried_again_on_resuming() {
    let place = Place::new();
    fs::write(place.path("other.spv"), compute(MIXED)).unwrap();
    place.script("cc", r#"if [ -e broken ] && cmp -s "$1" other.spv; then echo 'error: no'; exit 1; fi"#);
    fs::write(place.path("broken"), "").unwrap();
    assert!(exits(hunt(&place, "--count 4").arg("other.spv"), 0).contains("1 of 2 inputs tested"));
    fs::remove_file(place.path("broken")).unwrap();
    assert!(exits(hunt(&place, "--count 8").arg("other.spv"), 0).contains("2 of 2 inputs tested"));
    assert!(place.summary("c")["set_aside"][0].is_null());
}

#[test]
fn an_outage_that_began_before_resuming_is_waited_out() {
    let place = Place::new();
    // It lasts longer than the wait for a compiler that has never worked.
    let is_down = "[ -e down ] && [ $(date +%s) -lt $(cat down) ]";
    place.script(
        "cc",
        &format!(
            "[ \"$1\" = --version ] && exit; if {is_down}; then echo 'Assertion failed: no licence'; kill -ABRT $$; fi"
        ),
    );
    exits(&mut hunt(&place, "--count 2"), 0);
    let now = std::time::UNIX_EPOCH.elapsed().unwrap().as_secs();
    fs::write(place.path("down"), (now + 9).to_string()).unwrap();
    exits(&mut hunt(&place, "--count 5"), 0);
    assert_eq!(place.summary("c")["targets"][0]["accepted"], 5);
    assert!(place.findings("c").is_empty());
}

#[test]
fn earlier_variants_do_not_make_a_resumed_campaign_pass() {
    let place = Place::new();
    place.script("cc", "exit 0");
    exits(&mut hunt(&place, "--count 2"), 0);
    place.script("cc", "echo 'error: this build is not supported'; exit 1");
    let message = exits(&mut hunt(&place, "--count 5"), 1);
    assert!(message.contains("nothing was tested"), "{message}");
}

#[test]
fn an_input_that_was_too_slow_is_tried_again_with_a_longer_timeout() {
    let place = Place::new();
    fs::write(place.path("other.spv"), compute(MIXED)).unwrap();
    place.script("cc", r#"if cmp -s "$1" other.spv; then sleep 1.2; fi"#);
    let hunt = |flags| {
        let mut command = hunt(&place, flags);
        command.args(["other.spv", "--ignore", "does not finish"]);
        command
    };
    exits(&mut hunt("--count 4 --timeout 0.6"), 0);
    assert!(!place.summary("c")["set_aside"][0].is_null());
    exits(&mut hunt("--count 8 --timeout 20"), 0);
    assert!(place.summary("c")["set_aside"][0].is_null());
}

#[test]
fn a_module_that_takes_the_compiler_down_for_a_while_is_a_finding() {
    let place = Place::new();
    let recover = r#"[ "$1" = --version ] && exit; if [ -e down ]; then rm down; echo 'error: restarting'; exit 1; fi"#;
    place.script("cc", &format!(r#"{recover}; "$MOCK" assertion "$1" /dev/null || {{ touch down; kill -ABRT $$; }}"#));
    exits(&mut hunt(&place, "--count 10"), 1);
    assert!(place.signatures("c").iter().any(|it| it.contains("Assertion")), "{:#}", place.summary("c"));
}

#[test]
fn an_earlier_finding_does_not_make_an_idle_resumed_run_pass() {
    let place = Place::new();
    let hunt = |count: u32| {
        let mut command = place.run(&format!("hunt in.spv -o c --compiler 'cc {{}}' --jobs 1 --count {count}"));
        command.args(FUZZING);
        command
    };
    place.script("cc", r#"[ "$1" = --version ] || exec "$MOCK" assertion "$1" /dev/null"#);
    exits(&mut hunt(10), 0);
    place.only_finding("c");
    place.script("cc", "echo 'error: this is not supported'; exit 1");
    assert!(exits(&mut hunt(12), 1).contains("nothing was tested"));
}
