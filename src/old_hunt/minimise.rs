//! Has `spirv-reduce` cut away the input shader too. It changes behaviour, so it serves only where that is no matter.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use super::input::Input;
use super::oracle::{Oracle, Rules};
use super::suspect::Suspect;
use super::symptom::Bug;
use super::target::{Invocation, quote};
use super::{folder, tools};
use crate::host::{capture, files, formats, interrupt};

/// The hidden subcommand that calls [`still_shows`].
pub(crate) const TEST_COMMAND: &str = "hunt-test";
const MOST_TIME: Duration = Duration::from_secs(30);
const LEAST_TIME: Duration = Duration::from_secs(5);
/// For the last test to end by itself.
const GRACE: Duration = Duration::from_secs(120);
const QUESTION: &str = "question.json";

/// What the test, in a process of its own, is to look for.
#[derive(Serialize, Deserialize)]
struct Question {
    rules: Rules,
    invocation: Invocation,
    bug: Bug,
}

/// The smallest form of `module` found in the time that is valid and still shows the bug.
pub(super) fn run(
    oracle: &mut Oracle,
    suspect: &Suspect,
    module: &[u8],
    deadline: Option<Instant>,
) -> Result<Option<Vec<u8>>> {
    if !cfg!(unix) || !tools::is_installed("spirv-reduce") {
        return Ok(None);
    }
    let left = deadline.map_or(MOST_TIME, |deadline| deadline.saturating_duration_since(Instant::now()));
    let mut improvements = reduce(oracle, &suspect.hasty(), module, left.clamp(LEAST_TIME, MOST_TIME))?;

    // Its test was the quick one, so it may have strayed to another bug, or out of Vulkan's rules. Find where.
    let (mut good, mut bad) = (0, improvements.len() + 1);
    let mut next = improvements.len();
    while next > good {
        let candidate = &improvements[next - 1];
        match suspect.input.complaint_about(&oracle.rules, candidate)?.is_none() && suspect.shows(oracle, candidate)? {
            true => good = next,
            false => bad = next,
        }
        next = good.midpoint(bad);
    }
    improvements.truncate(good);
    Ok(improvements.pop())
}

/// Each module that passed the test, after `module` itself.
fn reduce(oracle: &Oracle, suspect: &Suspect, module: &[u8], time: Duration) -> Result<Vec<Vec<u8>>> {
    let mut rules = oracle.rules.clone();
    // A reduced shader that loops for ever is of no interest, and must not use up the time.
    rules.runner.timeout = rules.runner.timeout.min(LEAST_TIME);
    let question = Question { rules, invocation: suspect.invocation.clone(), bug: suspect.bug.clone() };
    oracle.scratch_file(QUESTION, &folder::to_json(&question)?)?;
    oracle.scratch_file("input.spv", &suspect.input.bytes)?;
    oracle.scratch_file("input.facts", suspect.input.facts.to_json()?.as_bytes())?;
    oracle.scratch_file("start.spv", module)?;
    // spirv-reduce gives its test to a shell unquoted, so all that it sees are plain names in the current folder. It
    // writes its result only at the end, so the script keeps each success, and ends its own group when time is up.
    let text = |path: &Path| quote(&[path.to_string_lossy().into_owned()]);
    let script = format!(
        "[ \"$(date +%s)\" -lt {} ] || kill 0\nhere=$PWD\n(cd {} && exec {} {TEST_COMMAND} \"$here\" \"$here/$1\") && cp \"$1\" \"kept/$1\"\n",
        (SystemTime::now().duration_since(UNIX_EPOCH)? + time).as_secs(),
        text(&std::env::current_dir()?),
        text(&std::env::current_exe()?),
    );
    let kept = oracle.scratch_file("test.sh", script.as_bytes())?.with_file_name("kept");
    let _ = fs::remove_dir_all(&kept);
    files::create_folder(&kept)?;

    let mut command = Command::new("spirv-reduce");
    command.current_dir(kept.with_file_name("")).args(["start.spv", "-o", "last.spv"]);
    let is_relaxation = |flag: &&String| flag.starts_with("--") && *flag != "--target-env";
    command.args(oracle.rules.validator_flags.iter().filter(is_relaxation)).args(["--", "sh", "test.sh"]);
    capture::run(command, time + GRACE).context("cannot run spirv-reduce")?;
    interrupt::check()?;
    // It numbers its candidates with leading zeros.
    files::modules_in(&kept)?.iter().skip(1).map(|path| files::read(path)).collect()
}

/// Whether `candidate` shows the bug that `folder` asks about.
pub(crate) fn still_shows(folder: &Path, candidate: &Path) -> Result<bool> {
    interrupt::watch()?;
    let Question { rules, invocation, bug } = folder::read_json(&folder.join(QUESTION))?;
    let input = Input::new(&formats::Input::load(&folder.join("input.spv"), None)?);
    let suspect = Suspect { input: &input, invocation, bug, at_a_glance: None };
    suspect.shows(&mut Oracle::new(&rules, &folder.join("run"))?, &files::read(candidate)?)
}
