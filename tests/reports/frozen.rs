//! The campaigns of release 0.1.

use std::fs;

use crate::support::Place;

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
            assert_eq!(place.findings(&new, field), place.findings(sort, field), "{field} of {sort}");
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
