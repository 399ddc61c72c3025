//! The operands family.

family! {
    kinds: []
    passes: []
}
