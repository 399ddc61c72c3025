//! What a stored finding has to do with today's targets.

use anyhow::{Result, ensure};

use super::watched::Watched;
use crate::hunt::bug::Bug;
use crate::hunt::diagnose;
use crate::hunt::store::{Finding, Record, TargetSpec};
use crate::hunt::target::Spec;

/// Whether a failure with the signature of `seen` is the bug of `stored`. Release 0.1 knew no place for a hang or a panic.
pub(crate) fn is_same_bug(seen: &Bug, stored: &Bug) -> bool {
    seen == stored || diagnose::needs_a_place(&stored.signature) && seen.is_placed(stored)
}

/// The targets of which `finding` is a bug: its own, or else the commands that may be another build of its own, since a
/// build's path is a part of a command's name.
pub(crate) fn heirs<'a>(targets: &'a [Watched], finding: &'a Finding) -> impl Iterator<Item = &'a Watched> {
    let stored = &finding.record.target;
    let is_present = targets.iter().any(|target| target.name() == stored.name);
    let has_namesake = targets.iter().any(|target| target.identity().slug == stored.slug);
    targets.iter().filter(move |target| match (&stored.spec, &target.identity().spec) {
        _ if is_present => target.name() == stored.name,
        (TargetSpec::Driver { .. }, _) | (_, Spec::Driver { .. }) => false,
        _ if has_namesake => target.identity().slug == stored.slug,
        specs => matches!(specs, (TargetSpec::Command(_), Spec::Command(_))),
    })
}

/// A record's words become arguments of a program, which must not be told to write somewhere. Only a file's pool, which
/// is the user's own, may have passes that name a path.
pub(crate) fn check_arguments(record: &Record, spec: &Spec) -> Result<()> {
    let is_plain =
        |word: &str| word != "-o" && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_=.,: ".contains(c));
    let passes = record.invocation.passes.iter().filter(|_| matches!(spec, Spec::Preset(_)));
    let mut words = passes.chain(&record.rules.validator_flags).flat_map(|it| it.split(' '));
    ensure!(words.all(is_plain), "its passes or flags name a file");
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hunt::bug::Class;

    #[test]
    fn only_a_hang_or_a_common_panic_is_the_same_with_a_place() {
        let is_same = |seen, stored| is_same_bug(&Bug::new(Class::Crash, seen), &Bug::new(Class::Crash, stored));
        assert!(is_same("does not finish in Peel < Run", diagnose::HANG));
        assert!(is_same("a.rs: explicit panic in a::f", "a.rs: explicit panic"));
        assert!(!is_same("SIGSEGV in Peel", "SIGSEGV"));
        assert!(!is_same("does not finish in Peel < Run", "does not finish in Peel"));
    }
}
