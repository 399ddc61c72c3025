use crate::support::{Folder, data, expect};

#[test]
fn a_bad_module_is_named_with_its_fault() {
    let folder = Folder::new();
    folder.fail("missing.spv -o out.spv", &["cannot read missing.spv"]);
    let module = folder.read("in.spv");
    for (contents, cause) in [
        (&b""[..], "not a SPIR-V module"),
        (&module[..module.len() - 4], "truncated"),
        (&data("testdata/shaders/bitonic_sort.comp"), "GLSL source"),
        (b"float4 main() : SV_Target { return 1; }", "HLSL source"),
        (b"@fragment fn main() {}", "compile it first"),
        (b"; SPIR-V\n  OpCapability Shader\n", "spirv-as"),
    ] {
        folder.write("bad.spv", contents);
        folder.fail("bad.spv -o out.spv", &["bad.spv", cause]);
    }
    folder.fail("in.spv -o out.spv --target-env vulkan1.0", &["in.spv", "SPIR-V 1.3", "vulkan1.0"]);
}

#[test]
fn a_bad_sequence_or_facts_file_is_named_with_its_fault() {
    let folder = Folder::with_variant();
    let steps = folder.read("v.transformations");
    folder.write("cut", &steps[..steps.len() - 1]);
    folder.fail("in.spv -o out.spv --replay cut", &["cut: cut short in step"]);
    folder.fail("in.spv -o out.spv --replay v.spv", &["v.spv: it is not a list of steps"]);
    folder.write("new.json", r#"{"transformation": [{"addMagic": {}}]}"#);
    folder.fail("explain in.spv new.json", &["new.json", "addMagic"]);
    folder.fail("in.spv -o out.spv --facts missing", &["cannot read missing"]);
    folder.write("in.facts", "{\n\"fact\": [");
    folder.fail("in.spv -o out.spv", &["in.facts", "line 2"]);
}

#[test]
fn a_bad_donor_fails_even_a_run_that_would_not_use_it() {
    let folder = Folder::new();
    folder.write("cut.spv", &folder.read("in.spv")[..101]);
    // The header and the first instruction.
    folder.write("short.spv", &folder.read("in.spv")[..28]);
    for donor in ["cut.spv", "short.spv", "missing.spv"] {
        folder.write("list", format!("in.spv\n{donor}\n"));
        folder.fail("in.spv -o out.spv --donors list --steps 0", &["list", donor]);
    }
    folder.fail("in.spv -o out.spv --donors nowhere", &["cannot read nowhere"]);
}

#[test]
fn a_donor_that_is_damaged_deep_inside_is_named() {
    let folder = Folder::new();
    let mut module = folder.read("in.spv");
    // The last function returns %0.
    let at = module.len() - 8;
    module[at] = 0;
    folder.write("DEEP.SPV", module);
    folder.fail("in.spv -o out.spv --donors DEEP.SPV --passes donate_modules", &["bad donor", "DEEP.SPV", "%0"]);
    folder.fail("in.spv -o out --count 1 --donors DEEP.SPV --steps 0", &["bad donor", "DEEP.SPV"]);
}

#[test]
fn no_input_is_overwritten_without_force() {
    let folder = Folder::with_variant();
    let kept = folder.read("v.transformations");
    folder.fail("in.spv -o ./in.spv", &["in.spv", "--force"]);
    folder.fail("in.spv -o in.facts", &["in.facts", "--force"]);
    folder.fail("in.spv -o v.spv --donors .", &["v.spv", "--force"]);
    folder.fail("in.spv -o v.spv --replay v.transformations --replay-range 3", &["v.transformations", "--force"]);
    folder.write("batch/8.spv", folder.read("in.spv"));
    folder.fail("batch/8.spv -o batch --count 2 --seed 7", &["8.spv", "--force"]);
    assert_eq!(folder.read("v.transformations"), kept);

    folder.succeed("batch/8.spv -o batch --count 2 --seed 9 --steps 1");
    folder.succeed("in.spv -o v.spv --replay v.transformations --replay-range 3 --force");
    assert_eq!(folder.sequence("v.transformations").len(), 3);
}

#[test]
fn an_output_that_cannot_be_written_leaves_nothing_behind() {
    let folder = Folder::new();
    folder.fail("in.spv -o missing/out.spv --steps 1", &["cannot write missing/out.spv"]);
    folder.fail("in.spv -o out.transformations", &["out.transformations", ".spv"]);
    folder.write("out.transformations_json/file", "");
    folder.fail("in.spv -o out.spv --steps 1", &["out.transformations_json", "folder"]);
}

#[test]
fn a_read_only_output_or_an_overlong_name_changes_nothing() {
    let folder = Folder::with_variant();
    let (kept, mut permissions) =
        (folder.read("v.spv"), folder.path("v.transformations").metadata().unwrap().permissions());
    permissions.set_readonly(true);
    std::fs::set_permissions(folder.path("v.transformations"), permissions).unwrap();
    folder.fail("in.spv -o v.spv --steps 1", &["v.transformations", "read-only"]);
    assert_eq!(folder.read("v.spv"), kept);
    folder.fail(&format!("in.spv -o {}.spv --steps 1", "n".repeat(245)), &["cannot write"]);
}

#[test]
fn wrong_usage_exits_with_2() {
    let folder = Folder::new();
    for arguments in [
        "",
        "in.spv",
        "in.spv -o out.spv stray",
        "in.spv -o out.spv --passes nonsense",
        "in.spv -o out.spv --passes add_barriers --catalogue original",
        "in.spv -o out.spv --passes change_operands",
        "in.spv -o out.spv --count 0",
        "in.spv -o out.spv --steps 100001",
        "in.spv -o out.spv --strict",
        "in.spv -o out.spv --shrink steps",
        "in.spv -o out.spv --replay steps --donors list",
        "in.spv -o out.spv --replay steps --shrink steps true",
        "in.spv -o out.spv --shrink steps --test-timeout 0 true",
        "in.spv -o out.spv --target-env metal",
    ] {
        expect(2, folder.command(arguments).output().unwrap());
    }
}
