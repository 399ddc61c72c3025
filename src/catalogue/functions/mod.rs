//! The functions family.

family! {
    kinds: []
    passes: []
}
