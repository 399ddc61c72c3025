//! The operands family.

mod replace_id_with_synonym;

family! {
    kinds: [
        replace_id_with_synonym: ReplaceIdWithSynonym(TransformationReplaceIdWithSynonym),
    ]
    passes: []
}
