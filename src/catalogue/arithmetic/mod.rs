//! Other ways to write one arithmetic instruction.

mod invert_comparison_operator;
mod make_vector_operation_dynamic;
mod replace_add_sub_mul_with_carrying_extended;
mod replace_linear_algebra_instruction;
mod swap_commutable_operands;

family! {
    kinds: [
        swap_commutable_operands: SwapCommutableOperands(TransformationSwapCommutableOperands),
        invert_comparison_operator: InvertComparisonOperator(TransformationInvertComparisonOperator),
        replace_linear_algebra_instruction: ReplaceLinearAlgebraInstruction(TransformationReplaceLinearAlgebraInstruction),
        make_vector_operation_dynamic: MakeVectorOperationDynamic(TransformationMakeVectorOperationDynamic),
        replace_add_sub_mul_with_carrying_extended:
            ReplaceAddSubMulWithCarryingExtended(TransformationReplaceAddSubMulWithCarryingExtended),
    ]
    passes: [
        swap_commutable_operands::PASS,
        invert_comparison_operator::PASS,
        replace_linear_algebra_instruction::PASS,
        make_vector_operation_dynamic::PASS,
        replace_add_sub_mul_with_carrying_extended::PASS,
    ]
}
