//! Ends a dead block with a return, OpKill or OpUnreachable in place of its branch.
//!
//! ```diff
//! # ; fact {block_is_dead_fact: {block_id: %dead}}
//! # %entry = OpLabel
//!   OpSelectionMerge %next None
//!   OpBranchConditional %true %next %dead
//!   %dead = OpLabel
//! - OpBranch %next
//! + OpUnreachable
//!   %next = OpLabel
//! - %value = OpPhi %int %int_1 %entry %int_2 %dead
//! + %value = OpPhi %int %int_1 %entry
//! ```
//! ```json
//! {replace_branch_from_dead_block_with_exit: {block_id: %dead, opcode: OpUnreachable}}
//! ```

use super::dead_edge::phis_are_dominated;
use crate::catalogue::control_flow::rules::plain_branch_target;
use crate::catalogue::prelude::*;
use crate::ir::ExecutionModel;

pub(crate) struct Plan {
    block: Block,
    successor: Block,
    exit: Op,
    value: Option<Id>,
}

/// The successor of `block`, if it can do without the edge.
fn successor_of(module: &Module, block: Block) -> Result<Block, Reject> {
    let successor = plain_branch_target(module, block)?;
    require(!module.is_in_continue_construct(block), Reject::Rule(module.label(block), "is in a continue construct"))?;
    require(
        module.incoming(successor).nth(1).is_some(),
        Reject::Rule(module.label(successor), "has no other predecessor"),
    )?;
    Ok(successor)
}

fn may_kill(module: &Module) -> bool {
    module.entry_points().all(|entry| entry.model == Some(ExecutionModel::Fragment))
}

impl Transformation for proto::TransformationReplaceBranchFromDeadBlockWithExit {
    type Plan = Plan;

    fn check(&self, cx: &Context) -> Result<Plan, Reject> {
        let (module, label) = (cx.module(), Id(self.block_id));
        let block = cx.block(label)?;
        require(cx.facts().is_dead(label), Reject::NotA(label, "known to be dead"))?;
        let (successor, func) = (successor_of(module, block)?, module.block_func(block));
        let (returns, mut value) = (module.return_type(func), None);
        let exit = Op::from_u32(self.opcode).unwrap_or(Op::Nop);
        match exit {
            Op::Unreachable => {}
            Op::Kill => {
                require(may_kill(module), Reject::Malformed("OpKill needs every entry point to be a fragment shader"))?
            }
            Op::Return => {
                require(module.ty(returns) == Type::Void, Reject::Rule(module.func_id(func), "returns a value"))?
            }
            Op::ReturnValue => {
                cx.type_at(self.return_value_id, module.terminator(block))?;
                value = Some(cx.value_of_type(self.return_value_id, returns)?);
            }
            _ => return Err(Reject::Malformed("the opcode is not one that exits")),
        }
        phis_are_dominated(module, func)?;
        require(
            module.keeps_order_without_branch(block),
            Reject::Rule(label, "leads to a block that would precede its dominator"),
        )?;
        Ok(Plan { block, successor, exit, value })
    }

    fn spell(&self, plan: &Plan, spelling: &mut Spelling) {
        spelling.op(plan.exit);
    }

    fn apply(&self, Plan { block, successor, exit, value }: Plan, edit: &mut Edit) {
        edit.ir.trim_phis(successor, Id(self.block_id));
        edit.ir.rewrite(edit.ir.terminator(block), exit, value);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        let exit = Op::from_u32(self.opcode).unwrap_or(Op::Nop);
        format!("End the dead block %{} with Op{exit:?}.", self.block_id)
    }
}

pub(super) const PASS: Pass = Pass::new(
    "replace_branches_from_dead_blocks_with_exits",
    "Makes a dead block return, discard or be unreachable",
    attempt,
)
.burst(2)
.then(&["merge_function_returns"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let (module, block) = (fuzz.module(), fuzz.pick_dead_block()?);
    successor_of(module, block).ok().filter(|&successor| module.is_spare_edge(block, successor))?;
    let (block_id, returns) = (module.label(block).0, module.return_type(module.block_func(block)));
    let (exit, value) = match fuzz.random.below(4) {
        0 => (Op::Unreachable, Id::NONE),
        1 if may_kill(module) => (Op::Kill, Id::NONE),
        _ if module.ty(returns) == Type::Void => (Op::Return, Id::NONE),
        _ if module.is_plain_data(returns) => (Op::ReturnValue, fuzz.ensure_zero(returns, Irrelevant)?),
        _ => (Op::Unreachable, Id::NONE),
    };
    let (opcode, return_value_id) = (exit as u32, value.0);
    fuzz.commit(proto::TransformationReplaceBranchFromDeadBlockWithExit { block_id, opcode, return_value_id })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalogue::control_flow::samples::{DIAMOND, LOOP};

    fn exit(block: &str, rest: &str) -> String {
        format!("{{replace_branch_from_dead_block_with_exit: {{block_id: %{block}, opcode: {rest}}}}}")
    }

    fn with_dead(text: &str, block: &str) -> Case {
        Case::new(text).fact(&format!("{{block_is_dead_fact: {{block_id: %{block}}}}}"))
    }

    #[test]
    fn rejects_blocks_whose_branch_is_needed() {
        for (block, id, rule) in [
            ("latch", "latch", "is in a continue construct"),
            ("body", "tail", "has no other predecessor"),
            ("loop", "loop", "is a header"),
        ] {
            let case = with_dead(LOOP, block);
            assert_eq!(case.reject(&exit(block, "OpReturn")), Reject::Rule(case.id(id), rule));
            assert_eq!(case.reject(&exit("tail", "OpReturn")), Reject::NotA(case.id("tail"), "known to be dead"));
        }
    }

    #[test]
    fn the_exit_must_suit_the_function_and_the_stage() {
        let case = with_dead(DIAMOND, "then");
        assert_eq!(case.reject(&exit("then", "OpStore")), Reject::Malformed("the opcode is not one that exits"));
        assert_eq!(
            case.reject(&exit("then", "OpKill")),
            Reject::Malformed("OpKill needs every entry point to be a fragment shader")
        );
        assert_eq!(with_dead(&format!("; stage Fragment | {DIAMOND}"), "then").hazard(&exit("then", "OpKill")), None);
        let case = with_dead(
            &format!(
                "%f = OpFunction %int None %fn_int | %start = OpLabel | {DIAMOND} | OpReturnValue %both | OpFunctionEnd"
            ),
            "then",
        );
        assert_eq!(case.reject(&exit("then", "OpReturn")), Reject::Rule(case.id("f"), "returns a value"));
        let returning = |value: &str| exit("then", &format!("OpReturnValue, return_value_id: %{value}"));
        assert_eq!(case.reject(&returning("b")), Reject::Unavailable(case.id("b")));
        assert_eq!(case.reject(&returning("c")), Reject::WrongType(case.id("c"), case.id("int")));
        assert_eq!(case.hazard(&returning("a")), None);
    }

    #[test]
    fn the_other_arm_may_not_come_to_dominate_a_block_before_it() {
        let text = "OpSelectionMerge %join None | OpBranchConditional %true %live %dead
            %dead = OpLabel | OpBranch %join | %join = OpLabel | OpReturn | %live = OpLabel | OpBranch %join";
        let case = with_dead(text, "dead");
        assert_eq!(
            case.reject(&exit("dead", "OpReturn")),
            Reject::Rule(case.id("dead"), "leads to a block that would precede its dominator")
        );
    }
}
