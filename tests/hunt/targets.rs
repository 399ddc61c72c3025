//! What a target is made of: files, presets, processes, and the places where they fail.

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::*;

#[track_caller]
fn eventually(holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_secs(60));
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Runs the commands of a finding's report in its folder, and says whether they all succeed.
fn report_commands_succeed(finding: &std::path::Path) -> (bool, String) {
    let report = report(finding);
    let commands = report.split("```sh\n").nth(1).unwrap().split("```").next().unwrap();
    let output = Command::new("sh").args(["-ec", commands]).current_dir(finding).output().unwrap();
    (output.status.success(), String::from_utf8_lossy(&output.stderr).into_owned())
}

#[test]
fn no_compiler_outlives_a_kill_or_a_hang_up() {
    for signal in ["KILL", "HUP"] {
        let place = Place::new();
        // The reader sees the end of the pipe once the compiler and its child are both gone.
        exits(Command::new("mkfifo").arg(place.path("pipe")), 0);
        place.script("cc", r#"[ "$1" = --version ] && exit; exec >pipe; sleep 100 & touch started; wait"#);
        let mut reader = Command::new("cat").arg(place.path("pipe")).spawn().unwrap();
        let mut hunt = place.run("hunt in.spv -o c --compiler 'cc {}' --jobs 1 --timeout 100");
        let mut hunt = hunt.stderr(Stdio::null()).spawn().unwrap();
        eventually(|| place.path("started").exists());
        let sent = Instant::now();
        exits(Command::new("sh").args(["-c", &format!("kill -s {signal} {}", hunt.id())]), 0);
        reader.wait().unwrap();
        assert!(sent.elapsed() < Duration::from_secs(60), "the compiler outlived SIG{signal}");
        hunt.wait().unwrap();
    }
}

#[test]
fn a_reports_command_finds_a_relative_program_and_argument() {
    let place = Place::new();
    fs::write(place.path("words.txt"), "Assertion failed: odd phi\n").unwrap();
    place.script("cc", r#"cat "${1#--say=}" >&2; exit 1"#);
    exits(&mut place.run("hunt in.spv -o c --count 1 --compiler './cc --say=words.txt {}'"), 0);
    let (succeeds, printed) = report_commands_succeed(&place.only_finding("c"));
    assert!(!succeeds && printed.contains("odd phi"), "{printed}");
}

#[test]
fn a_command_that_needs_a_shell_is_refused() {
    for command in ["cc {} && cc {}", "cc {} | cat"] {
        let message = exits(&mut Place::new().tool(&["hunt", "in.spv", "-o", "c", "--compiler", command]), 2);
        assert!(message.contains("no shell is used"), "{message}");
    }
}

#[test]
fn a_printed_preset_is_that_target_and_passes_on_the_validators_flags() {
    let place = Place::new();
    place.script("spirv-opt", r#"echo "$@" >>calls; [ "$1" = --version ] || echo 'Assertion failed: odd' && exit 1"#);
    // As an editor on Windows saves it.
    let text = prints(&mut place.run("preset spirv-opt"), 0).replace('\n', "\r\n");
    fs::write(place.path("mine.toml"), format!("\u{feff}{text}")).unwrap();
    let flags = "--count 1 --seed 1 --relax-struct-store --target-env vulkan1.1";
    exits(&mut place.run(&format!("hunt in.spv -o a --preset spirv-opt {flags}")), 0);
    exits(&mut place.run(&format!("hunt in.spv -o b --target mine.toml {flags}")), 0);
    assert_eq!(place.only_finding("a").file_name(), place.only_finding("b").file_name());
    let calls = fs::read_to_string(place.path("calls")).unwrap();
    assert!(calls.contains("--target-env=vulkan1.1 --relax-struct-store -O "), "{calls}");
}

#[test]
fn a_mistake_in_a_file_stops_the_campaign_before_it_starts() {
    let place = Place::new();
    fs::write(place.path("cc.toml"), "name = 'cc'\n\n[[chain]]\nsteps = [{ run = 'cc {in}' }]\n").unwrap();
    let message = exits(&mut place.run("hunt in.spv -o c --target cc.toml"), 1);
    assert!(message.contains("cc.toml: line 4: there is no placeholder {in}"), "{message}");
    fs::write(place.path("cc.toml"), "name = 'cc'\n[[chain]]\nsteps = [{ run = 'DEBUG=1 cc {}' }]\n").unwrap();
    let message = exits(&mut place.run("hunt in.spv -o c --target cc.toml"), 1);
    assert!(message.contains("cc.toml: cannot run DEBUG=1") && message.contains("`env`"), "{message}");
    assert!(!place.path("c").exists());
}

/// Builds `cc`, which fails in the function that the variable `FAULT` names, with its source `shift` lines lower.
fn build_faulty_compiler(place: &Place, shift: usize) {
    let source = "\n".repeat(shift)
        + r#"
        fn hash(n: u64) -> u64 { (0..n).fold(0, |sum, i| sum ^ i) }
        fn peel() { loop { hash(1000); } }
        fn unroll() { loop { hash(1000); } }
        fn lower(phi: Option<u8>) { phi.unwrap(); }
        fn emit(phi: Option<u8>) { phi.unwrap(); }
        fn main() {
            match &*std::env::var("FAULT").unwrap() {
                _ if std::env::args().any(|word| word == "--version") => {}
                "peel" => peel(),
                "unroll" => unroll(),
                "lower" => lower(None),
                _ => emit(None),
            }
        }"#;
    let folder = place.path(&format!("build {shift}"));
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("cc.rs"), source).unwrap();
    exits(Command::new("rustc").arg(folder.join("cc.rs")).arg("-o").arg(place.path("cc")), 0);
}

#[test]
fn two_panics_with_one_message_are_told_apart_and_keep_their_names_in_a_later_build() {
    let place = Place::new();
    let name = |campaign: &str, fault: &str| {
        let mut hunt = place.run(&format!("hunt in.spv -o {campaign} --count 1 --compiler 'cc {{}}'"));
        exits(hunt.env("FAULT", fault).env("RUST_BACKTRACE", "0"), 0);
        place.findings(campaign).remove(0).0
    };
    build_faulty_compiler(&place, 0);
    let lower = name("a", "lower");
    assert_eq!(place.signatures("a"), ["cc.rs: called `Option::unwrap()` on a `None` value in cc::lower"]);
    assert_ne!(name("b", "emit"), lower);
    build_faulty_compiler(&place, 100);
    assert_eq!(name("c", "lower"), lower);
}

#[test]
#[ignore = "needs gdb"]
fn a_hang_is_named_by_the_function_that_does_not_return_even_behind_a_wrapper() {
    let place = Place::new();
    build_faulty_compiler(&place, 0);
    place.script("wrapper", "cc \"$@\"\nexit $?");
    for (fault, program) in [("peel", "cc"), ("unroll", "wrapper")] {
        let arguments =
            format!("hunt in.spv -o {fault} --duration 1s --timeout 0.3 --jobs 1 --compiler '{program} {{}}'");
        exits(place.run(&arguments).env("FAULT", fault), 0);
        let [signature] = &place.signatures(fault)[..] else { panic!("{:#}", place.summary(fault)) };
        assert!(signature.starts_with(&format!("does not finish in cc::{fault} < cc::main")), "{signature}");
    }
}

#[test]
#[ignore = "needs spirv-cross and glslangValidator"]
fn a_wrong_operator_in_either_language_is_found_by_its_round_trip() {
    for language in ["comp", "hlsl"] {
        let place = Place::with_code(MIXED);
        let plant = format!(r#"for last; do :; done; case $last in *.{language}) sed -i 's/ ^ / | /' "$last";; esac"#);
        place.script("spirv-cross", &format!("PATH=${{PATH#*:}}\nspirv-cross \"$@\" || exit\n{plant}"));
        exits(&mut place.run("hunt in.spv -o c --preset spirv-cross --count 1 --steps 1 --seed 1"), 0);
        let finding = place.only_finding("c");
        assert!(code(&finding.join("minimal.spv")).contains(&spirv::Op::BitwiseXor));
        assert!(fs::read_to_string(finding.join(format!("compiled.{language}"))).unwrap().contains(" | "));
    }
}

#[test]
fn the_naga_preset_is_not_blamed_for_its_own_flags() {
    let place = Place::new();
    place.script("glslangValidator", "true");
    place.script(
        "naga",
        r#"case $* in
            *.hlsl) printf 'panicked at src/back/hlsl/writer.rs:1:2:\nNo bind target was defined for the immediates block\n'; exit 101 ;;
            *core450*) echo 'Assertion failed: gl_BaseVertex needs 460'; exit 1 ;;
            --keep*) cp "$2" "$3" ;;
        esac"#,
    );
    exits(&mut place.run("hunt in.spv -o c --preset naga --count 2 --steps 2 --seed 1"), 0);
    assert_eq!(place.signatures("c"), [""; 0]);
    assert_eq!(place.summary("c")["variants"], 2);
}

#[test]
fn a_witness_keeps_the_blame_off_a_step_that_is_right() {
    let place = Place::with_code(MIXED);
    optimiser(&place, &[SUB_ADDS]);
    // The first step and its role, the last and its role, the witness, and whether the tested step is at fault.
    let cases = [
        ("cc", "helper", "cp", "tested", "cp", false),
        ("cp", "helper", "cc", "tested", "cp", true),
        ("cp", "helper", "cc", "tested", "false", false),
        ("cp", "tested", "cc", "helper", "cp", false),
        ("cc", "tested", "cp", "helper", "install", true),
    ];
    for (number, (first, first_role, last, last_role, witness, is_at_fault)) in cases.into_iter().enumerate() {
        let text = format!(
            "name = 'two'\n[[chain]]\nwitness = '{witness} {{out}}.mid {{out}}'\nsteps = [
            {{ run = '{first} {{}} {{out}}.mid', role = '{first_role}' }},
            {{ run = '{last} {{out}}.mid {{out}}', role = '{last_role}' }}]"
        );
        fs::write(place.path("two.toml"), text).unwrap();
        let hunt = format!("hunt in.spv -o c{number} --target two.toml --count 1 --steps 1 --fail-on-finding");
        exits(&mut place.run(&hunt), is_at_fault.into());
    }
}
