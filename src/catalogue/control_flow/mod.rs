//! Other ways to arrange the blocks and branches of live code.

pub(super) mod rules;
#[cfg(test)]
pub(super) mod samples;
mod split_block;

pub(super) use split_block::split_before;

family! {
    kinds: [
        split_block: SplitBlock(TransformationSplitBlock),
    ]
    passes: [
        split_block::PASS,
    ]
}
