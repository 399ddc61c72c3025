use crate::support::{Folder, expect};

#[test]
fn a_program_is_the_same_in_any_batch_and_has_a_hash() {
    let folder = Folder::new();
    let flags = "--size 60 --features loops,phis";
    assert_eq!(
        folder.succeed(&format!("generate -o a --seed 7 --count 2 {flags}")),
        "seeds 7 to 8: wrote 2 programs to a\n"
    );
    assert_eq!(folder.list("a"), ["7.inputs", "7.spv", "8.inputs", "8.spv"]);
    folder.succeed(&format!("generate -o b --seed 8 {flags}"));
    assert!(
        ["8.spv", "8.inputs"].iter().all(|name| folder.read(&format!("a/{name}")) == folder.read(&format!("b/{name}")))
    );
    let line = folder.print("run -q --reference a/8.spv");
    let hash = line.trim_end().strip_prefix("a/8.spv ").unwrap();
    assert!(u64::from_str_radix(hash, 16).is_ok(), "{line}");
}

#[test]
fn a_new_program_keeps_nothing_of_an_old_one() {
    let folder = Folder::new();
    folder.succeed("generate -o a --seed 1 --size 400 --features uniforms");
    assert_eq!(folder.list("a"), ["1.facts", "1.inputs", "1.spv"]);
    folder.write("a/1.transformations", "");
    folder.succeed("generate -o a --seed 1 --size 20 --skip-features uniforms");
    assert_eq!(folder.list("a"), ["1.inputs", "1.spv"]);
}

#[test]
fn the_environment_bounds_the_version() {
    let folder = Folder::new();
    folder.succeed("generate -o a --seed 0 --count 4 --size 20 --target-env vulkan1.0");
    assert!((0..4).all(|seed| folder.read(&format!("a/{seed}.spv"))[4..8] == [0, 0, 1, 0]));
}

#[test]
fn wrong_flags_are_named() {
    let folder = Folder::new();
    for (flags, word) in
        [("--features int128", "int128"), ("--target-env opencl2.0", "opencl2.0"), ("--size 20001", "20001")]
    {
        let message = expect(2, folder.command(&format!("generate -o a {flags}")).output().unwrap());
        assert!(message.contains(word), "{message}");
    }
    folder.fail("generate -o a --seed 18446744073709551615 --count 2", &["largest seed"]);
    folder.fail("generate -o in.spv", &["in.spv"]);
    assert!(folder.print("generate --help").contains("fall-through"));
}
