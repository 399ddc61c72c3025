//! The functions family.

mod add_function;

family! {
    kinds: [
        add_function: AddFunction(TransformationAddFunction),
    ]
    passes: []
}
