//! New ways to compute values that the module has already, and the facts that say so.

mod add_bit_instruction_synonym;
mod add_loop_to_create_int_constant_synonym;
mod add_opphi_synonym;
mod add_synonym;
mod composite_construct;
mod composite_extract;
mod composite_insert;
mod compute_data_synonym_fact_closure;
mod equation_instruction;
mod expand_vector_reduction;
mod record_synonymous_constants;
mod rules;
mod sampling;
mod usage;
mod vector_shuffle;
mod wrap_vector_synonym;

family! {
    kinds: [
        add_synonym: AddSynonym(TransformationAddSynonym),
        composite_construct: CompositeConstruct(TransformationCompositeConstruct),
        composite_extract: CompositeExtract(TransformationCompositeExtract),
        composite_insert: CompositeInsert(TransformationCompositeInsert),
        vector_shuffle: VectorShuffle(TransformationVectorShuffle),
        equation_instruction: EquationInstruction(TransformationEquationInstruction),
        compute_data_synonym_fact_closure: ComputeDataSynonymFactClosure(TransformationComputeDataSynonymFactClosure),
        record_synonymous_constants: RecordSynonymousConstants(TransformationRecordSynonymousConstants),
        add_opphi_synonym: AddOpphiSynonym(TransformationAddOpPhiSynonym),
        add_bit_instruction_synonym: AddBitInstructionSynonym(TransformationAddBitInstructionSynonym),
        add_loop_to_create_int_constant_synonym:
            AddLoopToCreateIntConstantSynonym(TransformationAddLoopToCreateIntConstantSynonym),
        wrap_vector_synonym: WrapVectorSynonym(TransformationWrapVectorSynonym),
        expand_vector_reduction: ExpandVectorReduction(TransformationExpandVectorReduction),
    ]
    passes: [
        add_synonym::ADD_SYNONYMS,
        add_synonym::COPY_OBJECTS,
        usage::PASS,
        composite_construct::PASS,
        composite_extract::PASS,
        composite_insert::PASS,
        vector_shuffle::PASS,
        equation_instruction::PASS,
        record_synonymous_constants::ZEROS,
        record_synonymous_constants::SIGNEDNESS,
        add_opphi_synonym::PASS,
        add_bit_instruction_synonym::PASS,
        add_loop_to_create_int_constant_synonym::PASS,
        wrap_vector_synonym::PASS,
        expand_vector_reduction::PASS,
    ]
}
