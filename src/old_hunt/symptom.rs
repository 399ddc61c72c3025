//! What went wrong in one run.

use std::process::ExitStatus;

use serde::{Deserialize, Serialize};

use super::signature;
use crate::exec::Difference;

/// In order of importance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Class {
    WrongResult,
    Crash,
    InvalidOutput,
    Hang,
    /// The target took the input and refuses the variant.
    Error,
    /// As `Error`, but it says that it lacks something. That is no finding.
    Unsupported,
}

impl Class {
    pub(crate) fn words(self) -> &'static str {
        match self {
            Self::WrongResult => "wrong result",
            Self::Crash => "crash",
            Self::InvalidOutput => "invalid output",
            Self::Hang => "hang",
            Self::Error => "error",
            Self::Unsupported => "unsupported",
        }
    }
}

/// What makes two failures of one target the same.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Bug {
    pub class: Class,
    pub signature: String,
}

pub(crate) struct Symptom {
    pub bug: Bug,
    /// A crash that left no message. Only a debugger can tell it from others.
    pub is_bare: bool,
    /// What the target, or the judge of its output, printed.
    pub output: String,
    pub difference: Option<Box<Difference>>,
}

impl Symptom {
    pub(super) fn new(class: Class, signature: impl Into<String>, output: String) -> Self {
        Self { bug: Bug { class, signature: signature.into() }, is_bare: false, output, difference: None }
    }

    pub(super) fn hang(output: String) -> Self {
        Self::new(Class::Hang, "does not finish", output)
    }

    pub(super) fn invalid_output(complaint: String) -> Self {
        Self::new(Class::InvalidOutput, signature::of_error(&complaint).unwrap_or_default(), complaint)
    }

    pub(super) fn wrong_result(difference: Difference) -> Self {
        let output = difference.to_string();
        Self {
            difference: Some(Box::new(difference)),
            ..Self::new(Class::WrongResult, "differs from the input", output)
        }
    }

    /// Of a process that ended with a failing `status`.
    pub(super) fn of_exit(status: ExitStatus, output: String) -> Self {
        if let Some(message) = signature::of_crash(&output) {
            return Self::new(Class::Crash, message, output);
        }
        if let Some(signal) = fatal_signal(status) {
            // What a shell says of its child's death is no message of the target's.
            let complaint = signature::complaint(&output).filter(|line| !line.contains("core dumped"));
            let name =
                complaint.and_then(signature::of_error).map_or(signal.clone(), |line| format!("{signal} after {line}"));
            return Self { is_bare: true, ..Self::new(Class::Crash, name, output) };
        }
        let class = if signature::is_polite_refusal(&output) { Class::Unsupported } else { Class::Error };
        Self::new(class, signature::of_error(&output).unwrap_or_else(|| status.to_string()), output)
    }
}

#[cfg(unix)]
fn fatal_signal(status: ExitStatus) -> Option<String> {
    use rustix::process::Signal;
    use std::os::unix::process::ExitStatusExt;
    const NAMES: [(Signal, &str); 7] = [
        (Signal::SEGV, "SIGSEGV"),
        (Signal::ABORT, "SIGABRT"),
        (Signal::BUS, "SIGBUS"),
        (Signal::FPE, "SIGFPE"),
        (Signal::ILL, "SIGILL"),
        (Signal::TRAP, "SIGTRAP"),
        (Signal::KILL, "SIGKILL"),
    ];
    let name =
        |number: i32| NAMES.iter().find(|(signal, _)| signal.as_raw() == number).map(|(_, name)| name.to_string());
    match status.signal() {
        Some(number) => Some(name(number).unwrap_or_else(|| format!("signal {number}"))),
        // A wrapper script passes on its child's signal as 128 more.
        None => name(status.code()? - 128),
    }
}

/// Windows ends a crashed process with an NTSTATUS error.
#[cfg(not(unix))]
fn fatal_signal(status: ExitStatus) -> Option<String> {
    status.code().filter(|code| code.cast_unsigned() >> 28 == 0xC).map(|code| format!("exception {code:#x}"))
}

#[cfg(all(test, unix))]
mod tests {
    use std::os::unix::process::ExitStatusExt;

    use super::*;

    #[test]
    fn an_exit_is_classed_by_its_status_and_its_words() {
        let (signal, code) = (ExitStatus::from_raw, |code: i32| ExitStatus::from_raw(code << 8));
        for (status, output, class, signature) in [
            (signal(11), "compiling...\n", Class::Crash, "SIGSEGV"),
            (code(139), "Segmentation fault\n", Class::Crash, "SIGSEGV"),
            (signal(6), "unsupported opcode 7\n", Class::Crash, "SIGABRT after unsupported opcode N"),
            (code(1), "assert failed: id 7\n", Class::Crash, "assert failed: id N"),
            (code(1), "error: unsupported opcode 7\n", Class::Unsupported, "error: unsupported opcode N"),
            (code(3), "", Class::Error, "exit status: 3"),
        ] {
            assert_eq!(Symptom::of_exit(status, output.into()).bug, Bug { class, signature: signature.into() });
        }
    }
}
