use spirv_fuzz::Sequence;

use crate::support::{Folder, input};

#[test]
fn writes_a_variant_and_its_steps_in_both_formats() {
    let folder = Folder::new();
    let summary = folder.succeed("in.spv -o out.spv --seed=5 --steps=40");
    let sequence = folder.sequence("out.transformations");
    assert_eq!(summary, format!("seed 5: applied {} steps, wrote out.spv\n", sequence.len()));
    assert_eq!(Sequence::from_json(&folder.text("out.transformations_json")).unwrap(), sequence);
    assert_ne!(folder.read("out.spv"), folder.read("in.spv"));
    assert_eq!(folder.succeed("in.spv -o out.spv --steps 40 --quiet"), "");
}

#[test]
fn the_drawn_seed_makes_the_same_variant_again() {
    let folder = Folder::new();
    let summary = folder.succeed("in.spv -o a.spv --steps 40");
    let seed = summary.strip_prefix("seed ").unwrap().split_once(':').unwrap().0;
    folder.succeed(&format!("in.spv -o b.spv --steps 40 --seed {seed}"));
    assert_eq!(folder.read("a.spv"), folder.read("b.spv"));
}

#[test]
fn a_batch_equals_single_runs_with_any_number_of_jobs() {
    let folder = Folder::new();
    folder.succeed("in.spv -o one --count 3 --seed 9 --steps 40 --jobs 1");
    folder.succeed("in.spv -o deep/three --count 3 --seed 9 --steps 40 --jobs 3 --json");
    let names = ["10.spv", "10.transformations", "11.spv", "11.transformations", "9.spv", "9.transformations"];
    assert_eq!(folder.list("one"), names);
    assert_eq!(folder.list("deep/three").len(), 9);
    for seed in 9..=11 {
        folder.succeed(&format!("in.spv -o {seed}.spv --seed {seed} --steps 40"));
    }
    for name in names {
        assert_eq!(folder.read(&format!("one/{name}")), folder.read(name));
        assert_eq!(folder.read(&format!("deep/three/{name}")), folder.read(name));
    }
}

#[test]
fn a_donor_list_in_any_style_equals_the_folder() {
    let folder = Folder::new();
    folder.write("дар 1/a.spv", input("bitonic_sort.comp.spv"));
    folder.write("дар 1/b.spv", input("value_params.frag.spv"));
    folder.write("list", "\u{FEFF}дар 1/a.spv\r\n\r\nдар 1/b.spv");
    folder.write("none", "");
    for (donors, output) in [("list", "list"), ("дар 1", "folder"), ("none", "none")] {
        folder.succeed(&format!(
            "in.spv -o {output}.spv --seed 2 --passes donate_modules --steps 99 --donors '{donors}'"
        ));
    }
    assert_eq!(folder.read("list.spv"), folder.read("folder.spv"));
    assert!(folder.sequence("list.transformations").iter().any(|step| step.kind() == "add_function"));
    assert!(folder.sequence("none.transformations").is_empty());
}

#[test]
fn passes_can_be_chosen_and_skipped() {
    let folder = Folder::new();
    let splits = |flags: &str| {
        folder.succeed(&format!("in.spv -o out.spv --seed 1 --steps 30 --passes split_blocks,add_loads {flags}"));
        folder.sequence("out.transformations").iter().filter(|step| step.kind() == "split_block").count()
    };
    assert!(splits("") > 0);
    assert_eq!(splits("--skip-passes split_blocks"), 0);
    assert!(folder.print("passes").lines().any(|line| line.starts_with("split_blocks ")));
}

#[test]
fn a_big_endian_module_gives_the_same_steps() {
    let folder = Folder::with_variant();
    let swapped = |name| folder.read(name).chunks(4).flat_map(|word| word.iter().rev().copied()).collect::<Vec<u8>>();
    folder.write("big.spv", swapped("in.spv"));
    folder.succeed("big.spv -o out.spv --seed 1 --steps 60 --facts in.facts --target-env vulkan1.1");
    assert_eq!(swapped("out.spv"), folder.read("v.spv"));
}
