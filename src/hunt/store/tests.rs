use std::fs;
use std::path::{Path, PathBuf};

use tempfile::tempdir;

use super::samples::{campaign, files, record, words};
use super::*;
use crate::hunt::bug::Class;

fn crash(signature: &str, steps: usize) -> (Record, Files) {
    (record(Class::Crash, signature, steps), files(&[("report.md", &format!("{steps} steps"))]))
}

fn frozen(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/frozen/campaigns").join(name)
}

fn merged(sources: &[&PathBuf], output: &Path) -> Snapshot {
    merge(&sources.iter().map(|it| it.to_path_buf()).collect::<Vec<_>>(), output).unwrap();
    Snapshot::read(output).unwrap()
}

/// Each file below `folder` but the record, as `name: contents`.
fn listing(folder: &Path) -> Vec<String> {
    let entries = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(Result::unwrap);
    let files = entries.filter(|it| it.file_type().is_file() && it.file_name() != names::RECORD);
    let name = |path: &Path| path.strip_prefix(folder).unwrap().to_str().unwrap().replace('\\', "/");
    files.map(|it| format!("{}: {}", name(it.path()), fs::read_to_string(it.path()).unwrap())).collect()
}

#[test]
fn a_record_comes_back_as_it_was_written() {
    let top = tempdir().unwrap();
    let record = Record { seed: Some(u64::MAX), amber: Some(Amber::Lacks("a cube".into())), ..crash("a", 1).0 };
    publish(&record, &Files::new(), &top.path().join("f")).unwrap();
    assert_eq!(Finding::read(&top.path().join("f")).unwrap().record, record);
}

#[test]
fn released_findings_open_whole() {
    let snapshot = Snapshot::read(&frozen("format-1-preset")).unwrap();
    let seen: Vec<_> = (snapshot.findings.whole.iter())
        .inspect(|it| assert_eq!(it.former_name, Some(it.folder_name())))
        .map(|it| (it.record.invocation.commands[0].join(" "), snapshot.state.tally.hits[&it.record.name()].variants))
        .collect();
    let (whole, ccp) = ("spirv-opt -O reduced.spv -o out.spv", "spirv-opt --ccp reduced.spv -o out.spv");
    assert_eq!(seen, [(whole.into(), 9), (whole.into(), 17), (ccp.into(), 1)]);
    let Record { bug, target, .. } = &snapshot.findings.whole[0].record;
    assert_eq!(bug.signature, "lower.cpp: Assertion `node != N` failed in PATH");
    assert_eq!((&*target.version, &target.version_command), ("mock compiler 1.0", &words("spirv-opt --version")));

    let driver = &Snapshot::read(&frozen("format-1-lavapipe")).unwrap().findings.whole[0].record.target;
    assert_eq!(driver.spec, TargetSpec::Driver { device: 0, launcher: words("dying-launcher") });
    assert!(driver.name.ends_with("llvmpipe") && driver.version.contains("Mesa 26.2.3"), "{driver:?}");
}

#[test]
fn a_merge_keeps_a_second_drivers_finding() {
    let top = tempdir().unwrap();
    for _ in 0..2 {
        let both = merged(&[&frozen("format-1-lavapipe"), &frozen("format-1-swiftshader")], top.path());
        let [first, second] = &both.findings.whole[..] else { panic!("{:?}", both.findings) };
        assert!(first.record.bug == second.record.bug && first.record.target.name != second.record.target.name);
        assert_eq!((both.state.tally.variants, both.state.tally.hits.len()), (8, 2));
    }
}

#[test]
fn a_campaign_counts_once_however_often_it_is_merged_in() {
    let top = tempdir().unwrap();
    let [a, b, first, second, third] = ["a", "b", "first", "second", "third"].map(|name| top.path().join(name));
    campaign(&a, 10, &[crash("x", 1)]);
    campaign(&b, 200, &[crash("x", 1)]);
    let counts = |it: Snapshot| {
        let tally = it.state.tally;
        (tally.variants, tally.targets["cc"].compared, tally.hits.into_values().map(|it| it.variants).sum::<u64>())
    };
    assert_eq!(counts(merged(&[&a, &b, &a], &first)), (210, 210, 2));
    assert_eq!(counts(merged(&[&first, &a], &second)), (210, 210, 2));
    campaign(&a, 5, &[]);
    assert_eq!(counts(merged(&[&a, &first, &second], &third)), (215, 215, 2));
    assert_eq!(counts(merged(&[&first, &a], &second)), (215, 215, 2));

    let (old, with_old) = (frozen("format-1"), top.path().join("with old"));
    merged(&[&old], &with_old);
    assert_eq!(merged(&[&with_old, &old], &top.path().join("again")).state.tally.variants, 20);
}

#[test]
fn a_merge_loses_nobodys_notes() {
    let top = tempdir().unwrap();
    let [long, short, output] = ["long", "short", "output"].map(|name| top.path().join(name));
    let in_long = campaign(&long, 1, &[(crash("x", 9).0, files(&[("report.md", "9 steps"), ("compiled.frag", "")]))]);
    fs::write(in_long[0].join("notes.txt"), "of long").unwrap();
    let in_short = campaign(&short, 1, &[crash("x", 2)]);
    fs::write(in_short[0].join("notes.txt"), "of short").unwrap();
    fs::create_dir(in_short[0].join("logs")).unwrap();
    fs::write(in_short[0].join("logs/1"), "log").unwrap();

    let filed = output.join("findings/filed");
    fs::rename(&merged(&[&long], &output).findings.whole[0].path, &filed).unwrap();
    fs::write(filed.join("notes.txt"), "mine").unwrap();
    fs::write(filed.join("report.md"), "edited").unwrap();
    for _ in 0..2 {
        assert_eq!(merged(&[&long, &short], &output).findings.whole.len(), 1);
        let expected = [
            "logs/1: log",
            "notes-2.txt: of short",
            "notes-3.txt: of long",
            "notes.txt: mine",
            "report-2.md: edited",
            "report.md: 2 steps",
        ];
        assert_eq!(listing(&filed), expected);
    }
}

#[test]
fn a_merge_copies_files_of_any_size() {
    let top = tempdir().unwrap();
    let finding = campaign(&top.path().join("a"), 1, &[crash("x", 1)]).remove(0);
    fs::File::create(finding.join(names::AMBER)).unwrap().set_len(75 << 20).unwrap();
    let copy = merged(&[&top.path().join("a")], &top.path().join("m")).findings.whole.remove(0);
    assert_eq!(fs::metadata(copy.path.join(names::AMBER)).unwrap().len(), 75 << 20);
}

#[test]
fn a_damaged_record_is_named_blocks_nothing_and_is_mended_when_its_bug_shows_again() {
    let top = tempdir().unwrap();
    let path = top.path().join("c");
    let folders = campaign(&path, 1, &["empty", "cut", "later", "whole"].map(|it| crash(it, 1)));
    for (folder, text) in folders.iter().zip(["", r#"{"format": 2, "cl"#, r#"{"format": 99}"#]) {
        fs::write(folder.join(names::RECORD), text).unwrap();
    }
    fs::write(folders[0].join("note"), "kept").unwrap();
    let damaged = merge(std::slice::from_ref(&path), &top.path().join("m")).unwrap().damaged;
    let reason = |folder: &PathBuf| &damaged.iter().find(|it| it.path == *folder).unwrap().reason;
    assert_eq!(reason(&folders[0]), "it is empty");
    assert!(reason(&folders[1]).contains("EOF") && reason(&folders[2]).contains("has format 99"));
    assert_eq!(Snapshot::read(&top.path().join("m")).unwrap().findings.whole.len(), 1);

    assert_eq!(campaign(&path, 1, &[crash("empty", 1)]), folders[..1]);
    assert_eq!(listing(&folders[0]), ["note: kept", "report.md: 1 steps"]);
    assert_eq!(Snapshot::read(&path).unwrap().findings.damaged.len(), 2);
}

#[test]
fn a_replacement_that_fails_or_is_killed_leaves_the_old_finding() {
    let top = tempdir().unwrap();
    let place = campaign(top.path(), 1, &[crash("x", 9)]).remove(0);
    let only_the_old = || {
        assert_eq!(listing(&place), ["report.md: 9 steps"]);
        assert_eq!(fs::read_dir(top.path().join(names::FINDINGS)).unwrap().count(), 1);
    };
    publish(&crash("x", 1).0, &files(&[("report.md", "new"), ("z/../../out", "")]), &place).unwrap_err();
    only_the_old();

    fs::rename(&place, durable::hidden_beside(&place, publish::REPLACED)).unwrap();
    fs::create_dir(durable::hidden_beside(&place, publish::STAGED)).unwrap();
    Folder::open(top.path()).unwrap();
    only_the_old();
}

#[test]
fn findings_are_searched_for_in_whatever_folder_holds_them() {
    let top = tempdir().unwrap();
    assert!(Findings::search(top.path()).unwrap().whole.is_empty());
    fs::write(top.path().join("a.spv"), "").unwrap();
    assert!(Findings::search(top.path()).unwrap_err().to_string().ends_with("holds no campaign and no finding"));
    campaign(&top.path().join("quiet"), 1, &[]);
    assert!(Findings::search(top.path()).unwrap().whole.is_empty());
    let finding = campaign(&top.path().join("c"), 1, &[crash("x", 1)]).remove(0);
    for folder in finding.ancestors().take(4) {
        assert_eq!(Findings::search(folder).unwrap().whole[0].path, finding);
    }
}

#[test]
fn a_folder_is_not_taken_over() {
    for name in [names::INDEX, names::SUMMARY_PAGE] {
        let top = tempdir().unwrap();
        fs::write(top.path().join(name), "mine").unwrap();
        assert!(Folder::open(top.path()).err().unwrap().to_string().contains(name));
        assert_eq!(fs::read_dir(top.path()).unwrap().count(), 1);
    }
}
