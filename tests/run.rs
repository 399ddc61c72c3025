//! `spirv-fuzz run`, as a user calls it.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata").join(name)
}

fn run() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_spirv-fuzz"));
    command.arg("run");
    command
}

fn stderr(output: &Output) -> String {
    String::from_utf8_lossy(&output.stderr).into_owned()
}

/// The last word of each line.
fn verdicts(output: &Output) -> Vec<String> {
    String::from_utf8_lossy(&output.stdout).lines().map(|line| line.rsplit(' ').next().unwrap().to_owned()).collect()
}

fn succeed(command: &mut Command) -> Vec<String> {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", stderr(&output));
    verdicts(&output)
}

fn fail(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{}", stderr(&output));
    stderr(&output)
}

/// A launcher that does `action` in place of passing on a fragment shader.
#[cfg(unix)]
fn on_fragment_shaders(action: &str) -> String {
    format!(
        r#"sh -c 'while read -r job; do case $job in *Fragment*) {action};; esac; printf "%s\n" "$job"; done | "$@"' sh"#
    )
}

#[test]
fn another_stage_is_refused_by_name() {
    let message = fail(run().arg(data("run/position.vert.spv")));
    assert!(message.contains("position.vert.spv: it is a Vertex shader"), "{message}");
}

#[test]
fn a_file_that_is_no_module_is_named() {
    let message = fail(run().arg(data("run/reads.frag")));
    assert!(message.contains("reads.frag") && message.lines().count() == 1, "{message}");
}

#[test]
fn with_no_driver_it_says_what_to_install() {
    let nothing = data("run/no-such-driver.json");
    let message =
        fail(run().arg(data("run/reads.frag.spv")).env("VK_ICD_FILENAMES", &nothing).env("VK_DRIVER_FILES", &nothing));
    assert!(message.contains("no Vulkan driver") && message.contains("mesa-vulkan-drivers"), "{message}");
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_missing_device_lists_the_others() {
    let message = fail(run().arg(data("run/reads.frag.spv")).args(["--device", "99"]));
    assert!(message.contains("no Vulkan device 99") && message.contains("\n  0: "), "{message}");
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn every_kind_of_resource_holds_what_the_manual_says() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("picture.png");
    succeed(run().arg(data("run/reads.frag.spv")).arg("--png").arg(&path));

    let mut reader = png::Decoder::new(std::io::Cursor::new(std::fs::read(path).unwrap())).read_info().unwrap();
    let mut pixels = vec![0; 32 * 32 * 4];
    reader.next_frame(&mut pixels).unwrap();
    let red: Vec<u8> = pixels.iter().step_by(4).copied().collect();
    let texel = (37 * 3 + 101 * 2 + 11 * 3 * 2 + 59 + 71 * 2 + 13) as u8;
    // Column 6 is the fact: 100.0, in a row-major matrix in the second of an array of blocks.
    assert_eq!(red[..16], [1, 3, 0x19, 64, texel, 2, 100, 4, 4, 8, 10, 37, 102, 1, 1, 1]);
    assert_ne!(red[16], red[32 * 32 - 1], "a float input varies over the picture");
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn the_hash_covers_every_place_that_a_shader_can_write() {
    let folder = tempfile::tempdir().unwrap();
    let original = std::fs::read(data("run/writes.frag.spv")).unwrap();
    let choice = original.chunks(4).position(|word| word == 0x5EED_0000_u32.to_le_bytes()).unwrap();
    // Choices 1 to 8 each change one place, and 0 and 9 none.
    let paths = (0..=9).map(|place| {
        let (mut bytes, path) = (original.clone(), folder.path().join(format!("{place}.spv")));
        bytes[4 * choice] = place;
        std::fs::write(&path, bytes).unwrap();
        path
    });
    let hashes = succeed(run().args(paths));
    assert_eq!(hashes[0], hashes[9]);
    assert_eq!(hashes.iter().collect::<HashSet<_>>().len(), 9, "{hashes:?}");
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_module_that_cannot_run_does_not_stop_the_others() {
    let output =
        run().args(["run/reads.frag.spv", "run/position.vert.spv", "run/writes.frag.spv"].map(data)).output().unwrap();
    assert_eq!((output.status.code(), verdicts(&output).len()), (Some(1), 2));
    assert!(stderr(&output).contains("1 of 3 modules gave no result"));
}

#[cfg(unix)]
#[test]
#[ignore = "needs a Vulkan driver"]
fn a_crash_or_a_hang_is_a_result_and_the_next_module_still_runs() {
    let modules =
        ["shaders/insertion_sort.comp.spv", "run/reads.frag.spv", "shaders/insertion_sort.comp.spv"].map(data);
    for (action, verdict) in [("kill -SEGV $$; exit", "crash"), ("sleep 600", "timeout")] {
        let verdicts =
            succeed(run().args(&modules).args(["--timeout", "8", "--launcher", &on_fragment_shaders(action)]));
        assert_eq!(verdicts, [&verdicts[0], verdict, &verdicts[0]]);
        assert_eq!(verdicts[0].len(), 16);
    }
}

#[test]
fn the_reference_needs_no_driver_and_says_when_there_is_no_one_answer() {
    let folder = tempfile::tempdir().unwrap();
    let reference = |json: &str, flags: &[&str]| {
        let (inputs, nothing) = (folder.path().join("other.inputs"), data("run/no-such-driver.json"));
        std::fs::write(&inputs, json).unwrap();
        let mut command = run();
        command.arg(data("run/given.comp.spv")).arg("--reference").args(flags).arg("--inputs").arg(inputs);
        let output = command.env("VK_ICD_FILENAMES", &nothing).env("VK_DRIVER_FILES", &nothing).output().unwrap();
        assert!(output.status.success(), "{}", stderr(&output));
        (verdicts(&output).remove(0), stderr(&output))
    };
    let sound = std::fs::read_to_string(data("run/given.comp.inputs")).unwrap();
    let beside = succeed(run().arg(data("run/given.comp.spv")).arg("--reference")).remove(0);
    assert_eq!(beside, hash_of_changes(&[(1, 100), (2, 112), (3, 96), (4, 106), (5, 106), (6, 106)]));
    assert_eq!(reference(&format!("\u{FEFF}{}", sound.replace('\n', "\r\n")), &[]).0, beside);
    let (verdict, reason) = reference(&sound.replace("-3", "0"), &[]);
    assert!(verdict == "undefined" && reason.contains("OpSDiv") && reason.contains("invocation"), "{reason}");
    assert_eq!(reference(&sound, &["--fuel", "5"]).0, "timeout");
    assert_eq!(succeed(run().arg(data("shaders/subgroup_statistics.comp.spv")).arg("--reference")), ["inexact"]);
}

#[test]
fn the_words_of_a_result_are_listed_with_what_is_known_of_each() {
    let listing = |module: &str| {
        let output = run().arg(data(module)).args(["--reference", "--words"]).output().unwrap();
        assert!(output.status.success(), "{}", stderr(&output));
        String::from_utf8(output.stdout).unwrap().lines().skip(1).map(str::to_owned).collect::<Vec<_>>()
    };
    let given = listing("run/given.comp.spv");
    assert_eq!((given.len(), &*given[1]), (6, "  set 0, binding 0, bytes 8-11: 0x00000070"), "{given:?}");
    let picture = listing("shaders/voronoi_cells.frag.spv");
    let is_range = |line: &String| line.contains(" to 0x") && line.ends_with("(depends on how floats are rounded)");
    assert!(picture[0].starts_with("  colour output 0, bytes 0-0: 0x") && picture.iter().any(is_range), "{picture:?}");
}

/// The hash of a run that changed these words of set 0, binding 0.
fn hash_of_changes(words: &[(u32, u32)]) -> String {
    let changes = words.iter().flat_map(|(index, value)| [index.to_le_bytes(), value.to_le_bytes()]).flatten();
    let bytes: Vec<u8> = b"0 set 0, binding 0\n".iter().copied().chain(changes).collect();
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(&bytes))
}

#[test]
fn a_bad_inputs_file_is_named_with_the_place() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("typed.inputs");
    let refusal = |module: &str, json: &str| {
        std::fs::write(&path, json).unwrap();
        fail(run().arg(data(module)).arg("--reference").arg("--inputs").arg(&path))
    };
    let message = refusal("run/given.comp.spv", "{\n\"push_constants\": [1 2]}");
    assert!(message.contains("typed.inputs: it is not valid JSON: expected `,` or `]` at line 2"), "{message}");

    let buffer = format!(r#"{{"set": 2, "binding": 0, "element": 1, "words": {:?}}}"#, [0; 64]);
    let message = refusal("run/reads.frag.spv", &format!(r#"{{"buffers": [{buffer}]}}"#));
    assert!(message.contains("has another value in") && message.contains("reads.frag.facts"), "{message}");
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_driver_gets_the_same_inputs_as_the_reference() {
    let module = data("run/given.comp.spv");
    assert_eq!(succeed(run().arg(&module)), succeed(run().arg(&module).arg("--reference")));
}

#[test]
#[ignore = "needs a Vulkan driver"]
fn a_limit_of_the_device_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("large.inputs");
    for (json, limit) in [
        (r#"{"spec_constants": {"2": 1000000}}"#, "maxComputeSharedMemorySize"),
        (r#"{"spec_constants": {"0": 100000}}"#, "maxComputeWorkGroupSize[0]"),
        (r#"{"workgroups": [1, 4000000000]}"#, "maxComputeWorkGroupCount[1]"),
    ] {
        std::fs::write(&path, json).unwrap();
        let message = fail(run().arg(data("run/given.comp.spv")).arg("--inputs").arg(&path));
        assert!(message.contains(limit), "{message}");
    }
}

/// A launcher that edits the worker's replies.
#[cfg(unix)]
fn replying(sed: &str) -> [String; 2] {
    ["--launcher".into(), format!(r#"sh -c '"$@" | sed -u "$0"' '{sed}'"#)]
}

#[cfg(unix)]
#[test]
#[ignore = "needs a Vulkan driver"]
fn a_driver_that_executes_nothing_only_compiles() {
    let idle = replying(r#"s/"Ok":\["[^"]*"\]/"Ok":["AAAAAAAAAAA="]/"#);
    let message = fail(run().arg(data("run/given.comp.spv")).args(&idle));
    assert!(message.contains("known-answer test"), "{message}");
    assert_eq!(succeed(run().arg(data("run/given.comp.spv")).args(&idle).arg("--compile-only")), ["compiled"]);
}

#[cfg(unix)]
#[test]
#[ignore = "needs a Vulkan driver"]
fn a_lost_device_and_the_phase_of_a_crash_are_told() {
    let told = |launcher: &[String]| {
        let output = run().arg(data("run/reads.frag.spv")).args(launcher).output().unwrap();
        assert_eq!(verdicts(&output), ["crash"], "{}", stderr(&output));
        stderr(&output)
    };
    let failing = |is_lost: bool| {
        let failure = format!(r#"{{"Done":{{"Err":{{"Driver":{{"error":"VK_ERROR","is_device_lost":{is_lost}}}}}}}}}"#);
        replying(&format!(r#"/Submitting/,/Opened/ s/{{"Done".*/{failure}/"#))
    };
    assert!(told(&failing(true)).contains("the device was lost after"));
    assert!(told(&failing(false)).contains("while executing, VK_ERROR"));
    assert!(told(&["--launcher".into(), on_fragment_shaders("kill -SEGV $$; exit")]).contains("while compiling"));
}

#[cfg(unix)]
#[test]
#[ignore = "needs lavapipe and Khronos' validation layer"]
fn every_stage_compiles_and_the_validation_layer_says_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let log = folder.path().join("log");
    let complaints = |modules: &[PathBuf], flags: &[&str]| {
        let mut command = run();
        command.args(modules).args(flags).args(["--launcher", r#"sh -c '"$@" 2>&1 | tee "$LOG"' sh"#]);
        let verdicts = succeed(command.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation").env("LOG", &log));
        assert!(verdicts.iter().all(|it| it == "compiled" || it.len() == 16), "{verdicts:?}");
        let printed = std::fs::read_to_string(&log).unwrap();
        printed.lines().filter(|line| line.contains("Validation Error")).map(String::from).collect::<Vec<_>>()
    };
    let in_run = |names: &str| names.split(' ').map(|name| data(&format!("run/{name}.spv"))).collect::<Vec<_>>();
    let stages = in_run("position.vert patch.tesc patch.tese ribbon.geom cull.task cull.mesh bounce.rchit reads.frag");
    assert_eq!(complaints(&stages, &["--compile-only"]), [""; 0]);
    assert_eq!(complaints(&in_run("given.comp reads.frag writes.frag"), &[]), [""; 0]);

    // The layer is there: it complains of a block that has lost its Block decoration.
    let mut bytes = std::fs::read(data("run/given.comp.spv")).unwrap();
    let is_block = |words: &[u8]| words[..4] == 0x0003_0047_u32.to_le_bytes() && words[8..] == 2_u32.to_le_bytes();
    let at = bytes.windows(12).position(is_block).unwrap();
    bytes[at + 8] = 9;
    std::fs::write(folder.path().join("invalid.spv"), bytes).unwrap();
    let mut control = run();
    control.arg(folder.path().join("invalid.spv")).args(["--launcher", r#"sh -c '"$@" 2>&1 | tee -a "$LOG"' sh"#]);
    control.env("VK_INSTANCE_LAYERS", "VK_LAYER_KHRONOS_validation").env("LOG", &log).output().unwrap();
    assert!(std::fs::read_to_string(&log).unwrap().contains("Validation Error"), "the layer is not installed");
}
