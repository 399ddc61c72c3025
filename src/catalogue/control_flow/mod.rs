//! The control_flow family.

family! {
    kinds: []
    passes: []
}
