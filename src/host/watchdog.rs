//! Ends the process groups that we started if we die first, as we do of `kill -9` or of a hang-up.
//!
//! One small shell reads the list of groups from a pipe whenever that changes. The system closes the pipe when we die,
//! however we do, and the shell then kills the groups on the last list.

use std::collections::BTreeSet;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Mutex, PoisonError};

const SCRIPT: &str = "trap '' HUP INT TERM
while read -r line; do groups=$line; done
[ -z \"$groups\" ] || kill -s KILL -- $groups";

struct Watch {
    shell: Option<Child>,
    groups: BTreeSet<u32>,
}

static WATCH: Mutex<Watch> = Mutex::new(Watch { shell: None, groups: BTreeSet::new() });

/// Makes sure that the shell is there, before a group is started.
pub(super) fn prepare() {
    let mut watch = WATCH.lock().unwrap_or_else(PoisonError::into_inner);
    if watch.shell.is_none() {
        let mut command = Command::new("/bin/sh");
        // In a group of its own, so that a signal for all of ours spares it.
        command.args(["-c", SCRIPT]).env_clear().current_dir("/").process_group(0);
        watch.shell = command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().ok();
    }
}

pub(super) fn add(group: u32) {
    update(|groups| groups.insert(group));
}

pub(super) fn remove(group: u32) {
    update(|groups| groups.remove(&group));
}

fn update(change: impl FnOnce(&mut BTreeSet<u32>) -> bool) {
    let mut watch = WATCH.lock().unwrap_or_else(PoisonError::into_inner);
    if !change(&mut watch.groups) {
        return;
    }
    let line = watch.groups.iter().map(|group| format!("-{group} ")).collect::<String>() + "\n";
    let is_gone = |shell: &mut Child| shell.stdin.as_mut().is_none_or(|pipe| pipe.write_all(line.as_bytes()).is_err());
    if let Some(mut shell) = watch.shell.take_if(is_gone) {
        let _ = shell.wait();
    }
}
