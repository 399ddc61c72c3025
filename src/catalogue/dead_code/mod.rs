//! The dead_code family.

family! {
    kinds: []
    passes: []
}
