use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::tempdir;

use super::*;
use crate::hunt::bug::Class;
use crate::hunt::store::samples::{campaign, files, record, words};
use crate::hunt::store::{Cause, Fate, Folder, Listed, Record, SetAside, Snapshot, Tally, Witness, WrongWord};

/// Tries to leave code, a table, an attribute, an element and a script.
const HOSTILE: &str = "\"'></pre></script><img src=x onerror=alert(1)> ]]> `|` \x07\u{FFFF}\n```\n# ![a](http://b)";

fn change_tally(path: &Path, change: impl FnOnce(&mut Tally)) {
    let (folder, state) = Folder::open(path).unwrap();
    let mut state = state.unwrap();
    change(&mut state.tally);
    folder.save(&state).unwrap();
}

/// `summary.md`, `summary.json`, `index.html` and the JUnit file.
fn reports(path: &Path) -> [String; 4] {
    let snapshot = Snapshot::read(path).unwrap();
    restore_reports(&snapshot).unwrap();
    write_campaign(&snapshot).unwrap();
    junit::write_campaign(&snapshot, &path.join("ci/junit.xml")).unwrap();
    ["summary.md", "summary.json", "index.html", "ci/junit.xml"].map(|it| fs::read_to_string(path.join(it)).unwrap())
}

#[test]
fn the_summary_leads_with_what_each_target_really_did() {
    let top = tempdir().unwrap();
    let (new, known) = (record(Class::Crash, "fresh", 0), record(Class::Hang, "stale", 0));
    campaign(top.path(), 5, &[(new, files(&[])), (known.clone(), files(&[]))]);
    change_tally(top.path(), |tally| {
        tally.known.insert(known.name());
        tally.target("cc").add_version("cc 1.0\nbuilt today");
        tally.count("cc", Some("in.spv"), Fate::NotCompared("a data race".into()));
        tally.count("cc", Some("odd.spv"), Fate::NotAccepted(Cause::Unsupported));
        tally.count("away", Some("in.spv"), Fate::NotAccepted(Cause::SetAside));
        tally.target("away").only_compiles = Some("it fails the known answer".into());
    });
    let [page, json, _, junit] = reports(top.path());
    let lead = "# Campaign

1 new finding and 1 known, from 5 variants in 7s, with `--seed 1`.

| Target | Version | Inputs tested | Variants | Accepted | Compared | Findings |
|---|---|---|---|---|---|---|
| `away` | unknown | 0 of 1 | 1 | 0 | 0 | 0 |
| `cc` | `cc 1.0` | 1 of 2 | 7 | 6 | 5 | 2 |

- `away` accepted no variant, so nothing was tested.
- `away` only compiles: `it fails the known answer`.
- `away` failed on or did not get 1 variant: 1 of inputs that are set aside.
- `away` was not tested on 1 input: `in.spv`.
- `cc` failed on or did not get 1 variant: 1 unsupported.
- `cc` accepted 1 variant whose results were not compared: 1 for `a data race`.
- `cc` was not tested on 1 input: `odd.spv`.

## Findings
";
    assert!(page.starts_with(lead), "{page}");
    assert!(page.split_once("## Known bugs seen again").unwrap().1.contains(&known.name()));
    let json: Value = serde_json::from_str(&json).unwrap();
    assert_eq!([&json["findings"][0]["new"], &json["findings"][1]["new"]], [true, false]);
    assert_eq!(json["targets"][1]["not_accepted"], json!({"unsupported": 1}));
    assert!(junit.contains(r#"tests="4" skipped="1" failures="1" errors="1""#), "{junit}");
}

#[test]
fn a_released_campaign_keeps_every_field_of_its_summary() {
    let frozen = Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/frozen/campaigns/format-1-wrong-result");
    let old: Value = serde_json::from_slice(&fs::read(frozen.join("summary.json")).unwrap()).unwrap();
    let new = serde_json::to_value(summary::Summary::new(&Snapshot::read(&frozen).unwrap())).unwrap();
    for (old, new) in [(&old, &new), (&old["findings"][0], &new["findings"][0])] {
        let fields = old.as_object().unwrap().iter().filter(|(name, _)| *name != "findings");
        fields.for_each(|(name, value)| assert_eq!(&new[name], value, "{name}"));
    }
}

#[test]
fn other_peoples_text_stays_text_in_every_report() {
    let (top, text) = (tempdir().unwrap(), || HOSTILE.to_owned());
    let word = WrongWord {
        place: text(),
        byte: 0,
        expected: text(),
        actual: text(),
        invocation: Some(text()),
        instruction: Some(text()),
    };
    let mut record = Record {
        input: text(),
        blamed_pass: Some(text()),
        wrong_word: Some(word),
        witnesses: vec![Witness { driver: text(), agrees: true }],
        sources: words("compiled.frag ../../campaign.json"),
        ..record(Class::WrongResult, HOSTILE, 1)
    };
    (record.target.name, record.target.version, record.invocation.commands) = (text(), text(), vec![vec![text()]]);
    let contents = ["output.txt", "steps.txt", "compiled.frag", "minimal.spvasm"].map(|name| (name, HOSTILE));
    let finding = campaign(top.path(), 1, &[(record, files(&contents))]).remove(0);
    change_tally(top.path(), |tally| {
        tally.count(HOSTILE, Some(HOSTILE), Fate::NotCompared(text()));
        tally.target(HOSTILE).add_version(HOSTILE);
        tally.unjudged.insert(text(), text());
        tally.unsupported.push(Listed { target: text(), signature: text(), count: 1, input: text(), seed: None });
        tally.set_aside.insert(SetAside { input: text(), target: text(), flags: text(), reason: text() });
    });
    let [page, _, html, junit] = reports(top.path());
    for markdown in [page, fs::read_to_string(finding.join("report.md")).unwrap()] {
        use pulldown_cmark::{Event, Options, Parser, Tag};
        let events: Vec<_> = Parser::new_ext(&markdown, Options::ENABLE_TABLES).collect();
        let is_markup =
            |it: &&Event| matches!(it, Event::Html(_) | Event::InlineHtml(_) | Event::Start(Tag::Image { .. }));
        assert_eq!(events.iter().find(is_markup), None, "{markdown}");
        assert!(events.iter().any(|it| matches!(it, Event::Code(code) if code.contains("onerror"))));
    }
    assert_eq!(html.matches("</script>").count(), 1);
    assert!(!html.contains("variants_of_format_1"), "a source's name led out of the finding");
    for page in [html, junit] {
        assert!(page.contains("&lt;img src=x") && !page.contains("<img") && !page.contains(['\x07', '\u{FFFF}']));
    }
}

#[test]
fn a_wrong_result_shows_the_word_the_pass_the_drivers_and_the_source() {
    let word = WrongWord {
        place: "set 0, binding 1".into(),
        byte: 12,
        expected: "0x00000007".into(),
        actual: "0x00000009".into(),
        invocation: Some("invocation 3".into()),
        instruction: Some("OpStore %5 %6".into()),
    };
    let record = Record {
        blamed_pass: Some("--ccp".into()),
        wrong_word: Some(word),
        witnesses: vec![Witness { driver: "a".into(), agrees: true }, Witness { driver: "b".into(), agrees: false }],
        sources: words("compiled.comp"),
        ..record(Class::WrongResult, "OpSDiv", 0)
    };
    let mut files = files(&[("compiled.comp", "void main() {}")]);
    write::add_report(&record, &mut files);
    let report = String::from_utf8(files.remove("report.md").unwrap()).unwrap();
    for part in [
        "goes wrong is `--ccp`",
        "| byte 12 of `set 0, binding 1` | `0x00000007` | `0x00000009` |",
        "written by `OpStore %5 %6`, in `invocation 3`",
        "| `a` | yes |\n| `b` | no |",
        "## `compiled.comp`\n\n```text\nvoid main() {}\n```",
        "`cc --version` prints:\n\n```text\ncc 1.0\n```",
    ] {
        assert!(report.contains(part), "no {part} in {report}");
    }
}

#[cfg(unix)]
#[test]
fn the_commands_fail_while_the_bug_is_there_and_pass_once_it_is_fixed() {
    let halts = "echo 'a.c: runtime error: x'; cp $1 $2; [ \"$UBSAN_OPTIONS\" != halt_on_error=1 ]";
    let cases = [
        (Class::Crash, "", "kill -SEGV $$"),
        (Class::Crash, "a.c: runtime error: x", halts),
        (Class::Error, "", "exit 1"),
        (Class::InvalidOutput, "", "echo invalid >$2"),
        (Class::InvalidOutput, "", "exit 0"),
        (Class::WrongResult, "", "echo wrong >$2"),
        #[cfg(target_os = "linux")]
        (Class::Hang, "", "exec sleep 60"),
    ];
    for (class, signature, bug) in cases {
        let top = tempdir().unwrap();
        let write = |name: &str, text: &str| fs::write(top.path().join(name), text).unwrap();
        write("minimal.spv", "valid\n");
        write("compiled.spv", "wrong\n");
        write("validator", "grep -qx valid \"$1\"");
        let mut record = record(class, signature, 0);
        record.invocation.minimal_commands = vec![words("sh it's minimal.spv out.spv")];
        let blocks = commands::reproduction(&record, true);
        let document::Block::Code { text, .. } = &blocks[1] else { panic!("{blocks:?}") };
        let passes = |compiler: &str, text: &str| {
            write("it's", compiler);
            let script = format!("alias spirv-val='sh validator'\n{text}");
            std::process::Command::new("sh").args(["-c", &script]).current_dir(&top).output().unwrap().status.success()
        };
        // On a busy machine, even the fixed one may take longer than the hang was given.
        assert!(passes("cp $1 $2", &text.replace("KILL 0.3", "KILL 60")), "{text}");
        assert!(!passes(bug, text), "{text}");
    }
}

#[test]
fn a_chain_is_run_as_far_as_its_fault_shows() {
    for (class, expected) in [(Class::Crash, "cc a.frag"), (Class::InvalidOutput, "cc a.frag &&\nglsl a.frag")] {
        let mut record = Record { failed_command: Some(0), ..record(class, "", 0) };
        record.invocation.commands = vec![words("cc a.frag"), words("glsl a.frag")];
        let blocks = commands::reproduction(&record, false);
        assert!(matches!(&blocks[1], document::Block::Code { text, .. } if text == expected), "{blocks:?}");
    }
}

#[test]
fn amber_is_told_the_findings_device() {
    let mut record = record(Class::Crash, "", 0);
    record.target.spec = crate::hunt::store::TargetSpec::Driver { device: 2, launcher: words("env A=1") };
    record.amber = Some(crate::hunt::store::Amber::Command(words("amber reproduce.amber")));
    let blocks = commands::reproduction(&record, false);
    let expected = "env A=1 amber reproduce.amber -D 2";
    assert!(matches!(&blocks[1], document::Block::Code { text, .. } if text == expected), "{blocks:?}");
}

#[test]
fn a_wrong_result_of_a_round_trip_says_how_to_tell_who_is_at_fault() {
    let mut record = Record { sources: vec!["compiled.comp".into()], ..record(Class::WrongResult, "OpIAdd", 0) };
    let report = |record: &Record| format!("{:?}", finding::body(record, &files(&[("compiled.comp", "text")])));
    assert!(!report(&record).contains("on the way back"));
    record.invocation.commands = vec![words("cc reduced.spv out.spv.comp"), words("glsl out.spv.comp out.spv")];
    let report = report(&record);
    let (_, advice) = report.split_once("on the way back").unwrap();
    assert!(advice.find("\"glsl\"").unwrap() < advice.find("\"cc\"").unwrap(), "{advice}");
}
