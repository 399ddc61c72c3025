use std::collections::HashSet;

use crate::support::{Folder, expect};

const SHRINK: &str = "in.spv -o small.spv --shrink v.transformations";
/// A bug that shows once the module has grown by 40 bytes.
const GROWN: &str = r#"[ $(($(wc -c < "$1") - $(wc -c < in.spv))) -ge 40 ]"#;

fn with_test(body: &str) -> Folder {
    let folder = Folder::with_variant();
    folder.script("test", body);
    folder
}

#[track_caller]
fn assert_result_is_whole(folder: &Folder) {
    folder.succeed("in.spv -o again.spv --replay small.transformations --strict");
    assert_eq!(folder.read("again.spv"), folder.read("small.spv"));
    assert!(folder.read("small.spv").len() >= folder.read("in.spv").len() + 40);
}

#[test]
fn jobs_do_not_change_the_result_and_no_candidate_is_left() {
    let folder = with_test(&format!("echo \"$1\" >> names; {GROWN}"));
    folder.write("temp/c0001.spv", "not ours");
    let summary = folder.succeed(&format!("{SHRINK} --shrinker-temp-file-prefix temp/c ./test"));
    let (alone, names) = (folder.read("small.transformations"), folder.text("names"));
    assert!(summary.contains(&format!(" with {} tests", names.lines().collect::<HashSet<_>>().len())), "{summary}");
    assert!(folder.sequence("small.transformations").len() <= 4);
    assert_result_is_whole(&folder);

    let mut command = folder.command(&format!("{SHRINK} --jobs 3 -- ./test"));
    expect(0, command.env("TMPDIR", folder.path("temp")).output().unwrap());
    assert_eq!(folder.read("small.transformations"), alone);
    assert_eq!((folder.list("temp"), folder.text("temp/c0001.spv")), (vec!["c0001.spv".into()], "not ours".into()));
}

#[test]
fn arguments_arrive_as_given() {
    let folder = with_test(r#"[ $# = 3 ] && [ "$1" = 'a  $b; "c"' ] && [ "$2" = --seed ] && ! cmp -s in.spv "$3""#);
    folder.succeed(&format!(r#"{SHRINK} -- ./test 'a  $b; "c"' --seed"#));
    assert_eq!(folder.sequence("small.transformations").len(), 1);
}

#[test]
fn says_at_once_why_there_is_nothing_to_shrink() {
    let folder = with_test("echo no driver; exit 7");
    folder.fail(&format!("{SHRINK} ./test"), &["full variant does not show the bug", "7", "no driver"]);
    folder.fail(&format!("{SHRINK} ./missing"), &["cannot start the test ./missing"]);
    folder.fail(&format!("{SHRINK} ./in.facts"), &["cannot start the test ./in.facts", "make it executable"]);
    let message = folder.succeed(&format!("{SHRINK} true"));
    assert!(
        message.contains("in.spv shows the bug with no steps") && message.contains("to 0 with 2 tests"),
        "{message}"
    );
}

#[test]
fn a_test_that_hangs_does_not_show_the_bug() {
    let folder = with_test("sleep 60");
    folder.fail(&format!("{SHRINK} --test-timeout 0.1 ./test"), &["does not show the bug", "--test-timeout"]);
}

#[test]
fn repeats_see_through_a_flaky_test() {
    let folder = with_test(&format!("echo >> calls; [ $(($(wc -l < calls) % 3)) = 0 ] && {GROWN}"));
    folder.script("steady", GROWN);
    folder.succeed(&format!("{SHRINK} ./steady"));
    let steady = folder.read("small.spv");
    folder.succeed(&format!("{SHRINK} --test-repeats 3 ./test"));
    assert_eq!(folder.read("small.spv"), steady);
}

#[test]
fn stops_cleanly_at_the_limit() {
    for limit in 0..3 {
        let folder = with_test(&format!("echo >> calls; {GROWN}"));
        let message = folder.succeed(&format!("{SHRINK} --shrinker-step-limit={limit} ./test"));
        assert!(message.starts_with("warning: stopped at --shrinker-step-limit"), "{message}");
        assert_eq!(folder.read("calls").len(), limit + 1);
        assert_result_is_whole(&folder);
    }
}

#[test]
fn a_signal_ends_the_test_and_leaves_the_best_result() {
    for signal in ["INT", "TERM"] {
        let folder = with_test(&format!(
            "echo >> calls; if [ $(wc -l < calls) -eq 4 ]; then kill -{signal} $PPID; sleep 20; touch survived; fi; {GROWN}"
        ));
        std::fs::create_dir(folder.path("temp")).unwrap();
        let mut command = folder.command(&format!("{SHRINK} ./test"));
        let message = expect(1, command.env("TMPDIR", folder.path("temp")).output().unwrap());
        assert!(message.starts_with("error: interrupted; the best so far"), "{message}");
        assert!(folder.list("temp").is_empty() && !folder.path("survived").exists());
        assert_result_is_whole(&folder);
    }
}
