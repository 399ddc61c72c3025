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
