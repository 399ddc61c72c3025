//! Other ways to arrange the blocks and branches of live code.

mod add_loop_preheader;
mod duplicate_region_with_selection;
pub(super) mod edits;
mod flatten_conditional_branch;
mod merge_blocks;
mod merge_function_returns;
#[cfg(test)]
mod properties;
mod replace_opselect_with_conditional_branch;
pub(super) mod rules;
#[cfg(test)]
pub(super) mod samples;
mod sampling;
mod split_block;
mod swap_conditional_branch_operands;
mod wrap_region_in_selection;

pub(super) use split_block::split_before;

family! {
    kinds: [
        split_block: SplitBlock(TransformationSplitBlock),
        merge_blocks: MergeBlocks(TransformationMergeBlocks),
        add_loop_preheader: AddLoopPreheader(TransformationAddLoopPreheader),
        wrap_region_in_selection: WrapRegionInSelection(TransformationWrapRegionInSelection),
        duplicate_region_with_selection: DuplicateRegionWithSelection(TransformationDuplicateRegionWithSelection),
        flatten_conditional_branch: FlattenConditionalBranch(TransformationFlattenConditionalBranch),
        replace_opselect_with_conditional_branch:
            ReplaceOpselectWithConditionalBranch(TransformationReplaceOpSelectWithConditionalBranch),
        swap_conditional_branch_operands: SwapConditionalBranchOperands(TransformationSwapConditionalBranchOperands),
        merge_function_returns: MergeFunctionReturns(TransformationMergeFunctionReturns),
    ]
    passes: [
        split_block::PASS,
        merge_blocks::PASS,
        add_loop_preheader::PASS,
        wrap_region_in_selection::PASS,
        duplicate_region_with_selection::PASS,
        flatten_conditional_branch::PASS,
        replace_opselect_with_conditional_branch::PASS,
        swap_conditional_branch_operands::PASS,
        merge_function_returns::PASS,
    ]
}
