//! The memory family.

family! {
    kinds: []
    passes: []
}
