//! The reorder family.

family! {
    kinds: []
    passes: []
}
