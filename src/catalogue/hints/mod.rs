//! The hints family.

family! {
    kinds: []
    passes: []
}
