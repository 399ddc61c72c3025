//! Valid changes to what code computes: in dead blocks, or anywhere for users who allow behaviour to change.

mod change_operand;
mod change_operator;
mod influence;
mod mix_value_into_store;
mod replace_operand_in_dead_block;
mod substitution;

family! {
    kinds: [
        replace_operand_in_dead_block: ReplaceOperandInDeadBlock(TransformationReplaceOperandInDeadBlock),
        change_operand: ChangeOperand(TransformationChangeOperand),
        change_operator: ChangeOperator(TransformationChangeOperator),
        mix_value_into_store: MixValueIntoStore(TransformationMixValueIntoStore),
    ]
    passes: [
        replace_operand_in_dead_block::PASS,
        change_operand::OPERANDS,
        change_operand::CONSTANTS,
        change_operand::CONDITIONS,
        change_operator::PASS,
        mix_value_into_store::PASS,
    ]
}
