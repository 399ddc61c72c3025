//! Steps that change where code stands, and not what it computes.

mod memory_order;
mod move_block_down;
mod move_instruction_down;
mod permute_phi_operands;
mod propagate_instruction_down;
mod propagate_instruction_up;
mod propagation;
mod swap_function_variables;
mod swap_two_functions;

family! {
    kinds: [
        move_block_down: MoveBlockDown(TransformationMoveBlockDown),
        move_instruction_down: MoveInstructionDown(TransformationMoveInstructionDown),
        propagate_instruction_up: PropagateInstructionUp(TransformationPropagateInstructionUp),
        propagate_instruction_down: PropagateInstructionDown(TransformationPropagateInstructionDown),
        permute_phi_operands: PermutePhiOperands(TransformationPermutePhiOperands),
        swap_function_variables: SwapFunctionVariables(TransformationSwapFunctionVariables),
        swap_two_functions: SwapTwoFunctions(TransformationSwapTwoFunctions),
    ]
    passes: [
        move_block_down::PASS,
        move_instruction_down::PASS,
        propagate_instruction_up::PASS,
        propagate_instruction_down::PASS,
        permute_phi_operands::PASS,
        swap_function_variables::PASS,
        swap_two_functions::PASS,
    ]
}
