//! Which build of a target it is.

use std::collections::BTreeSet;
use std::fs::File;

use std::path::{Path, PathBuf};
use std::time::Duration;

use xxhash_rust::xxh3::Xxh3;

use super::process;
use crate::host::files;

const TIMEOUT: Duration = Duration::from_secs(5);
/// A library from here comes with the machine, and differs between the machines of one campaign.
const SYSTEM_FOLDERS: [&str; 4] = ["/lib", "/lib64", "/usr/lib", "/usr/lib64"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Version {
    /// What it says of itself, if anything.
    pub text: Option<String>,
    /// What printed that.
    pub command: Option<Vec<String>>,
    /// Changes with the build, even if the text does not.
    pub fingerprint: String,
}

impl Version {
    /// Of the programs that `commands` run, their own libraries, and the files that they are given, such as a script.
    pub(super) fn of_programs(command: Option<Vec<String>>, commands: &[Vec<String>]) -> Self {
        let text = command.as_deref().and_then(printed_by).and_then(|printed| {
            let lines: Vec<&str> = printed.trim().lines().take(3).collect();
            (!lines.is_empty()).then(|| lines.join("\n"))
        });
        let programs: BTreeSet<&String> = commands.iter().filter_map(|words| words.first()).collect();
        let programs: Vec<PathBuf> = programs.into_iter().filter_map(|name| which::which(name).ok()).collect();
        let arguments: BTreeSet<&String> = commands.iter().flat_map(|words| words.iter().skip(1)).collect();
        let mut files: Vec<PathBuf> = programs.iter().flat_map(|program| libraries(program)).collect();
        files.extend(programs);
        files.extend(arguments.into_iter().map(PathBuf::from).filter(|path| is_code(path)));

        let mut hasher = Xxh3::new();
        hasher.update(text.as_deref().unwrap_or_default().as_bytes());
        for file in files.iter().filter_map(|path| File::open(path).ok()) {
            let _ = files::hash_into(&mut hasher, file);
        }
        Self { command: command.filter(|_| text.is_some()), text, fingerprint: format!("{:016x}", hasher.digest()) }
    }
}

/// A log that a command adds to is an argument too, and is no part of the build.
fn is_code(path: &Path) -> bool {
    let is_script =
        |extension| ["py", "sh", "js", "mjs", "pl", "rb", "jar", "so", "dll"].iter().any(|it| extension == *it);
    path.is_file() && (path.extension().is_some_and(is_script) || which::which(Path::new(".").join(path)).is_ok())
}

fn printed_by(command: &[String]) -> Option<String> {
    process::output_on_success(command, TIMEOUT)
}

fn libraries(program: &Path) -> Vec<PathBuf> {
    let listed = printed_by(&["ldd".into(), program.to_string_lossy().into_owned()]).unwrap_or_default();
    let paths = listed.lines().filter_map(|line| Some(PathBuf::from(line.split_once(" => ")?.1.rsplit_once(" (")?.0)));
    paths.filter(|path| !SYSTEM_FOLDERS.iter().any(|folder| path.starts_with(folder))).collect()
}
