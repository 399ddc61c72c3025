//! Steps that put another id in the place of one operand.

mod add_image_sample_unused_components;
mod obfuscate_constants;
mod replace_boolean_constant_with_constant_binary;
mod replace_constant_with_uniform;
mod replace_id_with_synonym;
mod replace_irrelevant_id;
mod replace_opphi_id_from_dead_predecessor;
pub(super) mod rules;

family! {
    kinds: [
        replace_id_with_synonym: ReplaceIdWithSynonym(TransformationReplaceIdWithSynonym),
        replace_irrelevant_id: ReplaceIrrelevantId(TransformationReplaceIrrelevantId),
        replace_constant_with_uniform: ReplaceConstantWithUniform(TransformationReplaceConstantWithUniform),
        replace_boolean_constant_with_constant_binary: ReplaceBooleanConstantWithConstantBinary(TransformationReplaceBooleanConstantWithConstantBinary),
        replace_opphi_id_from_dead_predecessor: ReplaceOpphiIdFromDeadPredecessor(TransformationReplaceOpPhiIdFromDeadPredecessor),
        add_image_sample_unused_components: AddImageSampleUnusedComponents(TransformationAddImageSampleUnusedComponents),
    ]
    passes: [
        replace_irrelevant_id::PASS,
        obfuscate_constants::PASS,
        replace_opphi_id_from_dead_predecessor::PASS,
        add_image_sample_unused_components::PASS,
    ]
}
