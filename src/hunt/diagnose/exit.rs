//! What the status and the output of a process that failed say together.

use std::process::ExitStatus;

use super::{message, signature};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    /// It did not get to do its work, for this cause.
    Prevented(String),
    /// SIGKILL, which a person sends, or the kernel when the process takes all the memory.
    Killed,
    Crashed {
        signature: String,
        /// Its words do not tell it from other crashes.
        is_bare: bool,
    },
    /// It said that it lacks something.
    Refused(String),
    Error(String),
}

/// The signature of a process that is killed whenever it gets one module.
pub(crate) const KILLED: &str = "SIGKILL";

pub(crate) fn classify(status: ExitStatus, output: &str) -> Exit {
    if let Some(lack) = message::lack_of_space(output) {
        return Exit::Prevented(lack.into());
    }
    if let Some(signature) = message::of_crash(output) {
        return Exit::Crashed { is_bare: signature::is_common_panic(&signature), signature };
    }
    match (fatal_signal(status).as_deref(), status.code()) {
        (Some(KILLED), _) => Exit::Killed,
        (Some(signal @ ("SIGTERM" | "SIGINT" | "SIGHUP" | "SIGQUIT" | "SIGXFSZ")), _) => {
            Exit::Prevented(format!("it was ended by {signal}"))
        }
        (Some(signal), _) => {
            // What a shell says of its child's death is no message of the target's.
            let complaint = message::complaint(output).filter(|line| !line.contains("core dumped"));
            let signature =
                complaint.and_then(message::of_error).map_or(signal.into(), |line| format!("{signal} after {line}"));
            Exit::Crashed { signature, is_bare: true }
        }
        // Shells, `env` and the dynamic loader give these for a program that they cannot start or find.
        (None, Some(code @ (126 | 127))) => {
            let said = output.lines().rfind(|line| !line.trim().is_empty());
            Exit::Prevented(format!("it exits with {code}{}", said.map(|line| format!(": {line}")).unwrap_or_default()))
        }
        (None, _) => {
            let signature = message::of_error(output).unwrap_or_else(|| status.to_string());
            if message::is_polite_refusal(output) { Exit::Refused(signature) } else { Exit::Error(signature) }
        }
    }
}

#[cfg(unix)]
fn fatal_signal(status: ExitStatus) -> Option<String> {
    use signal_hook::consts::signal::*;
    use signal_hook::low_level::signal_name;
    use std::os::unix::process::ExitStatusExt;
    // A wrapper script passes on its child's signal as 128 more.
    let passed_on = [SIGSEGV, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGKILL, SIGTERM, SIGINT, SIGHUP];
    let number = status.signal().or_else(|| Some(status.code()? - 128).filter(|it| passed_on.contains(it)))?;
    Some(signal_name(number).map_or_else(|| format!("signal {number}"), String::from))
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
        let crashed = |signature: &str, is_bare| Exit::Crashed { signature: signature.into(), is_bare };
        for (status, output, expected) in [
            (signal(11), "compiling...\n", crashed("SIGSEGV", true)),
            (code(139), "Segmentation fault\n", crashed("SIGSEGV", true)),
            (signal(6), "unsupported opcode 7\n", crashed("SIGABRT after unsupported opcode N", true)),
            (code(1), "assert failed: id 7\n", crashed("assert failed: id N", false)),
            (code(101), "panicked at a.rs:1:2:\nexplicit panic\n", crashed("a.rs: explicit panic", true)),
            (code(1), "error: unsupported opcode 7\n", Exit::Refused("error: unsupported opcode N".into())),
            (code(3), "", Exit::Error("exit status: 3".into())),
            (code(126), "", Exit::Prevented("it exits with 126".into())),
            (code(127), "sh: cc: not found\n", Exit::Prevented("it exits with 127: sh: cc: not found".into())),
            (signal(15), "", Exit::Prevented("it was ended by SIGTERM".into())),
            (code(137), "Killed\n", Exit::Killed),
            (
                code(101),
                "panicked at a.rs:1:2:\nNo space left on device",
                Exit::Prevented("No space left on device".into()),
            ),
        ] {
            assert_eq!(classify(status, output), expected);
        }
    }
}
