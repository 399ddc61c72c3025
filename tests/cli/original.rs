//! What scripts written for Khronos' spirv-fuzz rely on.

use spirv_fuzz::Module;

use crate::support::{Folder, expect, input};

#[cfg(unix)]
#[test]
fn gfauto_can_fuzz_replay_and_shrink() {
    let folder = Folder::new();
    folder.write("donors.txt", "in.spv\n");
    folder.succeed("in.spv -o X.spv --donors=donors.txt --fuzzer-pass-validation --seed=3");

    folder.write("X.spv_orig", folder.read("in.spv"));
    folder.write("X.facts", folder.read("in.facts"));
    folder.succeed("X.spv_orig -o shorter.spv --replay=X.transformations --replay-range=-1");
    assert_eq!(folder.sequence("shorter.transformations").len(), folder.sequence("X.transformations").len() - 1);

    folder.script("differs", r#"case $2 in temp_????.spv) ! cmp -s "$1" "$2" ;; *) exit 1 ;; esac"#);
    folder.succeed(
        "X.spv_orig -o final.spv --shrink=X.transformations --shrinker-temp-file-prefix=temp_ -- ./differs in.spv",
    );
    assert_eq!(folder.sequence("final.transformations").len(), 1);
}

#[test]
fn the_flags_for_scheduling_change_the_variant() {
    let folder = Folder::new();
    let variant = |flags: &str| {
        folder.succeed(&format!("in.spv -o out.spv --seed=4 --steps=150 {flags}"));
        folder.read("out.spv")
    };
    let plain = variant("");
    assert_eq!(variant("--repeated-pass-strategy=looped --fuzzing-target=spir-v --replay-range=1 --seed=4"), plain);
    for flag in ["--repeated-pass-strategy=random", "--repeated-pass-strategy=simple", "--enable-all-passes"] {
        assert_ne!(variant(flag), plain, "{flag}");
    }
    Module::from_bytes(&variant("--fuzzing-target=wgsl --catalogue=original")).unwrap();
}

#[test]
fn without_spirv_val_validation_warns_once() {
    let folder = Folder::with_variant();
    let mut command = folder.command("in.spv -o out.spv --replay=v.transformations --replay-validation --quiet");
    let warnings = expect(0, command.env("PATH", folder.path("")).output().unwrap());
    assert!(warnings.lines().count() == 1 && warnings.contains("spirv-val is not on PATH"), "{warnings}");
}

#[cfg(unix)]
#[test]
fn spirv_val_gets_the_options_and_its_refusal_names_the_culprit() {
    let folder = Folder::with_variant();
    folder.script("spirv-val", r#"echo "$@" > arguments; cmp -s - in.spv || { echo "error: changed" >&2; exit 1; }"#);
    let path = format!("{}:{}", folder.path("").display(), std::env::var("PATH").unwrap());
    let options = "--before-hlsl-legalization --relax-block-layout --relax-logical-pointer --relax-struct-store \
                   --scalar-block-layout --skip-block-layout";
    let refusal = |flags: &str| {
        let message = expect(1, folder.command(flags).env("PATH", &path).output().unwrap());
        assert!(message.ends_with("spirv-val refuses the module: changed\n"), "{message}");
        message
    };
    let message = refusal(&format!("in.spv -o out.spv --seed=1 --fuzzer-pass-validation {options}"));
    assert!(message.contains("seed 1: after the pass "), "{message}");
    assert_eq!(folder.text("arguments"), format!("--target-env spv1.3 {options} -\n"));

    let message = refusal("in.spv -o out.spv --replay=v.transformations --replay-validation --target-env=vulkan1.2");
    assert!(message.contains("v.transformations: after step "), "{message}");
    assert_eq!(folder.text("arguments"), "--target-env vulkan1.2 -\n");

    assert!(refusal("v.spv -o out.spv --fuzzer-pass-validation").starts_with("error: v.spv: spirv-val"));
    assert!(!folder.path("out.spv").exists());
}

#[test]
fn force_render_red_writes_just_the_module() {
    let folder = Folder::new();
    folder.fail("in.spv -o red.spv --force-render-red", &["in.spv", "no fragment shader"]);
    folder.write("in.spv", input("discard_rings.frag.spv"));
    folder.write("in.facts", input("discard_rings.frag.facts"));
    folder.succeed("in.spv -o red.spv --force-render-red");
    assert_eq!(folder.list("."), ["in.facts", "in.spv", "red.spv"]);
    assert!(Module::from_bytes(&folder.read("red.spv")).unwrap().to_bytes().len() > folder.read("in.spv").len());
}
