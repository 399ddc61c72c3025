//! Swaps a block with the next one in the layout, which it does not dominate.
//!
//! ```diff
//! # OpSelectionMerge %merge None
//!   OpBranchConditional %true %then %else
//! - %then = OpLabel
//! - OpBranch %merge
//!   %else = OpLabel
//!   OpBranch %merge
//! + %then = OpLabel
//! + OpBranch %merge
//!   %merge = OpLabel
//! ```
//! ```json
//! {move_block_down: {block_id: %then}}
//! ```

use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationMoveBlockDown {
    /// The block and the next one.
    type Plan = (Block, Block);

    fn check(&self, cx: &Context) -> Result<(Block, Block), Reject> {
        let block = cx.block(self.block_id)?;
        let next = passable(cx.module(), block).map_err(|rule| Reject::Rule(Id(self.block_id), rule))?;
        Ok((block, next))
    }

    fn apply(&self, (block, next): (Block, Block), edit: &mut Edit) {
        edit.ir.move_block(block, BlockPos::After(next));
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        format!("Move the block %{} after the next one.", self.block_id)
    }
}

/// The next block, or the rule that keeps `block` before it.
fn passable(module: &Module, block: Block) -> Result<Block, &'static str> {
    require(module.prev_block(block).is_some(), "is the entry block")?;
    require(module.is_reachable(block), "is unreachable")?;
    let next = module.next_block(block).ok_or("is the last block")?;
    require(!module.dominates(block, next), "dominates the next block")?;
    // Unreachable code may use any value that stands above it.
    let is_value_of_block = |(_, id)| module.def_block(id) == Some(block) && id != module.label(block);
    let depends =
        |inst| module.is_opaque(inst) || module.op(inst) != Op::Phi && module.id_operands(inst).any(is_value_of_block);
    require(module.is_reachable(next) || !module.body(next).any(depends), "defines a value that the next block uses")?;
    Ok(next)
}

pub(super) const PASS: Pass =
    Pass::new("permute_blocks", "Change the order in which blocks are laid out", attempt).burst(4);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let block = fuzz.pick_block(|block| passable(fuzz.module(), block).is_ok())?;
    let step = proto::TransformationMoveBlockDown { block_id: fuzz.module().label(block).0 };
    fuzz.commit(step)?;
    while fuzz.random.percent(65) && fuzz.commit(step).is_some() {}
    Some(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_a_block_that_must_stay_first() {
        let case = Case::new(
            "OpBranch %a | %a = OpLabel | OpBranch %b | %b = OpLabel | %x = OpSNegate %int %int_1 | OpBranch %last
            %island = OpLabel | %y = OpSNegate %int %x | OpReturn | %last = OpLabel",
        );
        for (name, rule) in [
            ("entry", "is the entry block"),
            ("a", "dominates the next block"),
            ("b", "defines a value that the next block uses"),
            ("island", "is unreachable"),
            ("last", "is the last block"),
        ] {
            assert_eq!(
                case.reject(&format!("{{move_block_down: {{block_id: %{name}}}}}")),
                Reject::Rule(case.id(name), rule)
            );
        }
        assert_eq!(case.reject("{move_block_down: {block_id: %x}}"), Reject::NotA(case.id("x"), "a block"));
    }
}
