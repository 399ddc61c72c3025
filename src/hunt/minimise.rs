//! Has `spirv-reduce` cut away the input shader too. It changes behaviour, so it serves only where that is no matter.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::{Context, Result};

use super::finding::{RECORD, Record};
use super::input::Input;
use super::oracle::{Oracle, SHOWN_VARIANT};
use super::suspect::Suspect;
use super::target::quote;
use super::{folder, tools};
use crate::host::{capture, files, formats, interrupt};

/// The hidden subcommand that calls [`still_shows`].
pub(crate) const TEST_COMMAND: &str = "hunt-test";
const TIME: Duration = Duration::from_secs(30);
/// For the last test to end by itself.
const GRACE: Duration = Duration::from_secs(120);

/// The smallest module found in the time that still shows the bug of the finding with these `files`.
pub(super) fn run(oracle: &Oracle, files: &[(String, Vec<u8>)]) -> Result<Option<Vec<u8>>> {
    if !cfg!(unix) || !tools::is_installed("spirv-reduce") {
        return Ok(None);
    }
    files.iter().try_for_each(|(name, bytes)| oracle.scratch_file(name, bytes).map(drop))?;
    // spirv-reduce gives its test to a shell unquoted, so all that it sees are plain names in the current folder. It
    // writes its result only at the end, so the script keeps the best itself, and ends the group when time is up.
    let text = |path: &Path| quote(&[path.to_string_lossy().into_owned()]);
    let script = format!(
        "[ \"$(date +%s)\" -lt {} ] || kill 0\nhere=$PWD\n(cd {} && exec {} {TEST_COMMAND} \"$here\" \"$here/$1\") && cp \"$1\" next && mv next best\n",
        (SystemTime::now().duration_since(UNIX_EPOCH)? + TIME).as_secs(),
        text(&std::env::current_dir()?),
        text(&std::env::current_exe()?),
    );
    let script = oracle.scratch_file("test.sh", script.as_bytes())?;
    let best = script.with_file_name("best");
    let _ = fs::remove_file(&best);

    let mut command = Command::new("spirv-reduce");
    command.current_dir(script.with_file_name("")).args([SHOWN_VARIANT, "-o", "last.spv"]);
    let is_relaxation = |flag: &&String| flag.starts_with("--") && *flag != "--target-env";
    command.args(oracle.rules.validator_flags.iter().filter(is_relaxation)).args(["--", "sh", "test.sh"]);
    capture::run(command, TIME + GRACE).context("cannot run spirv-reduce")?;
    interrupt::check()?;
    Ok(fs::read(best).ok())
}

/// Whether `candidate` is valid and shows the bug of the finding in `folder`.
pub(crate) fn still_shows(folder: &Path, candidate: &Path) -> Result<bool> {
    interrupt::watch()?;
    let record: Record = folder::read_json(&folder.join(RECORD))?;
    let input = Input::new(&formats::Input::load(&folder.join("input.spv"), None)?);
    let mut oracle = Oracle::new(&record.rules, &folder.join("run"))?;
    // A reduced shader that loops for ever is of no interest, and must not use up the time.
    oracle.timeout = oracle.timeout.min(TIME / 6);
    let (suspect, candidate) =
        (Suspect { input: &input, invocation: record.invocation, bug: record.bug }, files::read(candidate)?);
    Ok(suspect.shows(&mut oracle, &candidate)? && input.complaint_about(&oracle, &candidate)?.is_none())
}
