//! What the library's functions can fail with.

/// Why an input was refused, or a job could not be done. The text is one line, meant for people.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The bytes are not a SPIR-V module, or the module breaks a rule that fuzzing relies on.
    #[error("{0}")]
    Module(String),
    /// The sequence is damaged, or holds a kind of step that this release does not know.
    #[error("{0}")]
    Sequence(String),
    /// The facts are damaged, or one of them does not fit the module.
    #[error("{0}")]
    Facts(String),
    /// No pass has this name.
    #[error("there is no pass named `{0}`")]
    UnknownPass(String),
    /// The step does not apply to the module, for this reason.
    #[error("{0}")]
    NotApplicable(String),
    /// There is nothing to shrink, because the test does not fail on the variant of the whole sequence.
    #[error("the full variant does not show the bug")]
    BugNotShown,
}
