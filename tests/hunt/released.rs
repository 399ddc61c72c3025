//! The campaigns of release 0.1.

use std::fs;

use crate::support::{FUZZING, Place};

const SORTS: [&str; 4] = ["preset", "wrong-result", "lavapipe", "swiftshader"];

#[test]
fn each_merges_whole() {
    let place = Place::new();
    for sort in SORTS {
        place.thaw(sort);
        place
            .exits(&format!("spirv-fuzz merge {sort} -o {sort}.new && diff -r {sort}/findings {sort}.new/findings"), 0);
        let new = format!("{sort}.new");
        assert_eq!(place.summary(&new)["variants"], place.summary(sort)["variants"]);
        for field in ["name", "class", "steps", "variants", "inputs"] {
            assert_eq!(place.fields(&new, field), place.fields(sort, field), "{field} of {sort}");
        }
    }
    let printed = place.exits(&format!("spirv-fuzz merge *.new {} -o all", SORTS.join(" ")), 0);
    assert!(printed.contains("50 variants, 6 findings"), "{printed}");
}

#[test]
fn report_writes_the_pages_and_changes_nothing_else() {
    let place = Place::new();
    place.thaw("wrong-result");
    place.exits("cp -R wrong-result before && spirv-fuzz report wrong-result --junit junit.xml", 0);
    place.exits("diff -r -x 'summary.*' -x index.html before wrong-result", 0);
    let page = place.text("wrong-result/index.html");
    assert_eq!(page.matches("data:image/png;base64,").count(), 3);
    assert!(page.contains("add_dead_block: ") && page.contains("Release 0.1 made 12 variants"));
    assert_eq!(place.text("junit.xml").matches("<failure").count(), 1);

    let printed =
        place.exits("rm wrong-result/findings/*/report.md; spirv-fuzz report wrong-result; cat w*/f*/*/report.md", 0);
    assert!(printed.contains("mock-compiler.sh miscompile reduced.spv out.spv"), "{printed}");
    assert!(place.exits("spirv-fuzz report .", 1).contains(". holds no campaign"));
}

#[test]
fn a_damaged_finding_is_named_and_the_rest_is_merged() {
    let place = Place::new();
    place.thaw("preset");
    let name = "hang-spirv-opt-4c017d2475";
    fs::write(place.path(&format!("preset/findings/{name}/finding.json")), "").unwrap();
    for command in ["merge preset -o merged", "report preset"] {
        let printed = place.exits(&format!("spirv-fuzz {command}"), 0);
        assert!(printed.contains(&format!("{name}/finding.json is damaged: it is empty")), "{printed}");
        assert!(printed.contains("2 findings"), "{printed}");
    }
    assert_eq!(place.summary("preset")["damaged"][0]["name"], name);
    assert!(place.text("preset/summary.md").contains(name));
}

#[test]
#[ignore = "needs strace"]
fn whatever_is_renamed_into_place_was_synced_before_and_its_folder_after() {
    let place = Place::new();
    place.thaw("preset");
    let here = place.path("").canonicalize().unwrap();
    let calls = "fsync,fdatasync,?rename,?renameat,renameat2";
    place.exits(&format!("strace -y -s 4096 -o calls -e trace={calls} spirv-fuzz merge preset -o \"$(pwd -P)/m\""), 0);
    let calls = place.text("calls");
    let calls: Vec<&str> = calls.lines().collect();
    let syncs =
        |call: &&str, path: &std::path::Path| call.contains("sync(") && call.contains(&format!("<{}>", path.display()));
    let mut kept = vec![here.join("m/campaign.json")];
    kept.extend(fs::read_dir(here.join("m/findings")).unwrap().map(|entry| entry.unwrap().path()));
    assert_eq!(kept.len(), 4);
    for path in kept {
        let at = calls.iter().position(|call| call.contains(&format!("\"{}\"", path.display()))).unwrap();
        let staged = calls[at].split('"').nth(1).unwrap();
        assert!(calls[..at].iter().any(|call| syncs(call, staged.as_ref())), "{staged}");
        assert!(syncs(&calls[at + 1], path.parent().unwrap()), "{}", calls[at + 1]);
        for file in fs::read_dir(&path).into_iter().flatten() {
            let name = file.unwrap().file_name().into_string().unwrap();
            let is_synced = |call: &&str| call.contains(&format!("<{staged}/")) && call.contains(&format!("{name}>"));
            assert!(calls[..at].iter().any(is_synced), "{name}");
        }
    }
}

/// The command that made the campaign `sort`, but for its folder and count.
fn hunt(sort: &str) -> String {
    let target = match sort {
        "preset" => "--preset spirv-opt --timeout 2",
        "wrong-result" => "--compiler 'mock-compiler.sh miscompile {} {out}' --check-output behaviour",
        _ => "--vulkan --launcher dying-launcher",
    };
    format!("spirv-fuzz hunt in.spv {} --jobs 1 {target}", FUZZING.join(" "))
}

fn total(counts: &[serde_json::Value]) -> u64 {
    counts.iter().map(|it| it.as_u64().unwrap()).sum()
}

#[test]
#[ignore = "needs spirv-val, whose complaint names a frozen finding"]
fn a_compilers_campaign_resumes_and_its_bugs_are_the_same_bugs() {
    let place = Place::new();
    for (sort, count) in [("preset", 38), ("wrong-result", 24)] {
        place.thaw(sort);
        let (names, hits) = (place.fields(sort, "name"), total(&place.fields(sort, "variants")));
        place.exits(&format!("{} -o {sort}.new --count 8 --known {sort} --fail-on-finding", hunt(sort)), 0);
        let seen = place.fields(&format!("{sort}.new"), "name");
        assert!(!seen.is_empty() && seen.iter().all(|name| names.contains(name)), "{seen:?}");

        place.exits(&format!("{} -o {sort} --count {count}", hunt(sort)), 0);
        assert_eq!(place.summary(sort)["variants"], count);
        assert_eq!(place.fields(sort, "name"), names);
        assert!(total(&place.fields(sort, "variants")) > hits);
    }
}

#[test]
#[ignore = "needs spirv-val, whose complaint names a frozen finding"]
fn a_compilers_findings_reproduce_until_they_are_fixed() {
    let place = Place::new();
    ["preset", "wrong-result"].iter().for_each(|sort| place.thaw(sort));
    assert_eq!(place.exits("spirv-fuzz recheck preset", 1).matches(" reproduces\n").count(), 3);
    let wrong = |bugs| format!("spirv-fuzz recheck wrong-result --compiler 'mock-compiler.sh {bugs} {{}} {{out}}'");
    assert!(place.exits(&wrong("miscompile"), 1).contains(" reproduces\n"));
    assert!(place.exits(&wrong("none"), 0).contains(" fixed\n"));
}

#[test]
fn a_damaged_finding_does_not_stop_a_campaign_from_resuming() {
    let place = Place::new();
    place.thaw("wrong-result");
    place.exits("for record in wrong-result/findings/*/finding.json; do : >$record; done", 0);
    let printed = place.exits(&format!("{} -o wrong-result --count 24", hunt("wrong-result")), 0);
    assert!(printed.contains("finding.json is damaged: it is empty") && printed.contains("1 finding"), "{printed}");
}

#[test]
#[ignore = "needs lavapipe as the first Vulkan driver"]
fn a_drivers_campaign_resumes_on_that_driver_alone() {
    let place = Place::new();
    ["lavapipe", "swiftshader"].iter().for_each(|sort| place.thaw(sort));
    // The launcher lets jobs through that are no longer than the input's.
    place.exits("spirv-fuzz run in.spv --launcher dying-launcher", 0);
    let names = place.fields("lavapipe", "name");
    place.exits(&format!("{} -o lavapipe --count 8", hunt("lavapipe")), 0);
    assert_eq!(place.fields("lavapipe", "name"), names);
    assert!(total(&place.fields("lavapipe", "variants")) > 4);
    let printed = place.exits(&format!("{} -o swiftshader --count 8", hunt("swiftshader")), 1);
    assert!(printed.contains("another driver (vulkan: SwiftShader"), "{printed}");
}

#[test]
fn notes_in_the_reports_of_two_campaigns_are_both_merged() {
    let place = Place::new();
    place.thaw("wrong-result");
    let annotate = |copy| format!("cp -R wrong-result {copy} && echo 'note of {copy}' >>$(ls {copy}/f*/*/report.md)");
    place.exits(&format!("{} && {}", annotate("one"), annotate("two")), 0);
    let printed = place.exits("spirv-fuzz merge one two -o both && cat both/findings/*/report*.md", 0);
    assert!(printed.contains("note of one") && printed.contains("note of two"), "{printed}");
}
