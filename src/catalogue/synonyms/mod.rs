//! The synonyms family.

family! {
    kinds: []
    passes: []
}
