//! The failures that the user does not want to hear of.

use regex::Regex;

use crate::hunt::bug::Bug;
use crate::hunt::diagnose;

#[derive(Clone, Debug, Default)]
pub(crate) struct Ignore(Vec<(String, Option<Regex>)>);

impl Ignore {
    /// Each text is a finding's name, a part of a signature as it was pasted, or a regular expression.
    pub(crate) fn new(texts: &[String]) -> Self {
        // The `||` of an assertion would match everything.
        let pattern = |text: &String| Regex::new(text).ok().filter(|_| !text.contains("||"));
        // An empty one, as from a variable that is not set, would too.
        let texts = texts.iter().filter(|text| !text.trim().is_empty());
        Self(texts.map(|text| (text.trim().to_owned(), pattern(text))).collect())
    }

    pub(super) fn has_name(&self, name: &str) -> bool {
        // A shell completes a folder with its path and a slash.
        self.0.iter().any(|(text, _)| text.trim_end_matches('/').rsplit('/').next() == Some(name))
    }

    /// `printed` is the target's output.
    pub(crate) fn matches(&self, bug: &Bug, printed: &str) -> bool {
        let title = bug.to_string();
        self.0.iter().any(|(text, pattern)| {
            let is_pasted = *text == title || bug.signature.contains(text) || diagnose::upgrade(text) == bug.signature;
            is_pasted
                || printed.contains(text)
                || pattern.iter().any(|it| it.is_match(&bug.signature) || it.is_match(printed))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::hunt::bug::Class;

    #[test]
    fn a_pasted_signature_matches_its_own_bug_and_no_other() {
        let signature = "a.cpp: void Peel(Loop*): Assertion `a[N] || *b' failed.";
        let (pasted, other) = (Bug::new(Class::Crash, signature), Bug::new(Class::Crash, "SIGSEGV"));
        for text in [signature, &pasted.to_string(), &signature.replace("cpp", "cpp:88"), "Peel(Loop", "P.el"] {
            let ignore = Ignore::new(&[text.into()]);
            assert!(ignore.matches(&pasted, "") && !ignore.matches(&other, ""), "{text}");
        }
        assert!(!Ignore::new(&[String::new(), " ".into()]).matches(&pasted, "any output"));
        assert!(Ignore::new(&["night/findings/crash-cc-01/".into()]).has_name("crash-cc-01"));
    }
}
