//! The steps beside a module are those that lead to it.

use spirv_fuzz::Sequence;

use crate::support::{Folder, input};

#[test]
fn a_batch_brings_the_json_of_an_earlier_one_up_to_date() {
    let folder = Folder::new();
    folder.succeed("in.spv -o batch --count 1 --seed 1 --steps 30 --json");
    folder.succeed("in.spv -o batch --count 2 --seed 1 --steps 10");
    let json = Sequence::from_json(&folder.text("batch/1.transformations_json")).unwrap();
    assert_eq!(json, folder.sequence("batch/1.transformations"));
    assert!(!folder.path("batch/2.transformations_json").exists());
}

#[test]
fn outputs_that_differ_only_in_extension_do_not_share_their_steps() {
    for (first, second) in [("v.1", "v.2"), ("d/v.vert", "d/v.frag"), ("v.spv", "v"), ("in.1", "in.2")] {
        let folder = Folder::new();
        folder.write("d/v.txt", "not a module");
        for _ in 0..2 {
            assert_eq!(folder.succeed(&format!("in.spv -o {first} --steps 9 --quiet")), "");
        }
        let flags = format!("in.spv -o {second} --steps 9 --quiet");
        folder.fail(&flags, &[".transformations may hold the steps of", first, "--force"]);
        assert!(folder.succeed(&format!("{flags} --force")).contains(first));
        folder.fail(&flags, &[first]);
    }
}

#[test]
fn a_variant_that_is_the_input_keeps_its_steps() {
    Folder::with_variant().fail("v.spv -o v.again --steps 9", &["v.transformations may hold the steps of v.spv"]);
}

#[test]
fn an_spv_output_takes_the_name_over_and_says_so_once() {
    let folder = Folder::new();
    folder.succeed("in.spv -o v.1 --steps 9");
    assert!(folder.succeed("in.spv -o v.spv --steps 9 --quiet").contains("steps of v.1, and is overwritten"));
    assert_eq!(folder.succeed("in.spv -o v.spv --steps 9 --quiet"), "");
}

#[test]
fn rendering_red_over_a_variant_removes_its_steps() {
    let folder = Folder::with_variant();
    folder.write("frag.spv", input("flat_colour.frag.spv"));
    folder.succeed("frag.spv -o v.red --force-render-red");
    assert!(folder.path("v.transformations").exists());
    assert!(folder.succeed("frag.spv -o v.spv --force-render-red").contains("removed v.transformations"));
    assert_eq!(folder.list("."), ["frag.spv", "in.facts", "in.spv", "v.red", "v.spv"]);
}
