//! Blocks and edges that never run, guarded by a constant.

mod add_dead_block;
mod add_dead_break;
mod add_dead_continue;
mod dead_edge;
mod replace_branch_from_dead_block_with_exit;

family! {
    kinds: [
        add_dead_block: AddDeadBlock(TransformationAddDeadBlock),
        add_dead_break: AddDeadBreak(TransformationAddDeadBreak),
        add_dead_continue: AddDeadContinue(TransformationAddDeadContinue),
        replace_branch_from_dead_block_with_exit:
            ReplaceBranchFromDeadBlockWithExit(TransformationReplaceBranchFromDeadBlockWithExit),
    ]
    passes: [
        add_dead_block::PASS,
        add_dead_break::PASS,
        add_dead_continue::PASS,
        replace_branch_from_dead_block_with_exit::PASS,
    ]
}
