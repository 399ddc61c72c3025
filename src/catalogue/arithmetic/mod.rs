//! The arithmetic family.

family! {
    kinds: []
    passes: []
}
