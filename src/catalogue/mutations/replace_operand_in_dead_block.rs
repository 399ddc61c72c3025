//! Replaces an operand in a dead block by any value of its type, or the pointer of a load or store by another.
//!
//! ```diff
//! # ; fact {block_is_dead_fact: {block_id: %dead}}
//!   %sum = OpIAdd %int %int_1 %int_2
//!   OpSelectionMerge %merge None
//!   OpBranchConditional %true %merge %dead
//!   %dead = OpLabel
//! - %x = OpSDiv %int %int_1 %int_2
//! + %x = OpSDiv %int %int_1 %sum
//!   OpBranch %merge
//!   %merge = OpLabel
//! ```
//! ```json
//! {replace_operand_in_dead_block: {id_use_descriptor: use(%int_2, at(%x, OpSDiv, 0), 1), replacement_id: %sum}}
//! ```

use super::substitution::{self, is_open, pick_substitute};
use crate::catalogue::operands::rules::vulkan_hazard;
use crate::catalogue::prelude::*;
use crate::step::memory::{read_hazard, write_hazard};

impl Transformation for proto::TransformationReplaceOperandInDeadBlock {
    type Plan = IdUse;

    fn check(&self, cx: &Context) -> Result<IdUse, Reject> {
        let (found, new) = (cx.find_use(&self.id_use_descriptor)?, Id(self.replacement_id));
        require(cx.live_block(found.inst).is_none(), Reject::Rule(found.id, "is not used in a dead block there"))?;
        if is_plain_access(cx.module(), found) {
            cx.value_of_type(new, cx.type_of(found.id)?)?;
            cx.pointer_at(new, found.inst)?;
        } else {
            substitution::check(cx, found, new)?;
        }
        Ok(found)
    }

    fn hazard(&self, &found: &IdUse, cx: &Context) -> Result<(), Hazard> {
        let (m, new) = (cx.module(), Id(self.replacement_id));
        match m.op(found.inst) {
            _ if !is_plain_access(m, found) => vulkan_hazard(m, found, Id::NONE),
            Op::Load => read_hazard(cx, found.inst, new),
            _ => write_hazard(cx, found.inst, new),
        }
    }

    fn apply(&self, found: IdUse, edit: &mut Edit) {
        edit.ir.set_operand(found.inst, found.index, self.replacement_id);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        let found = IdUseDescriptor::phrase(&self.id_use_descriptor);
        format!("In a dead block, replace {found} by %{}.", self.replacement_id)
    }
}

/// Whether the use is the pointer of a load or store of data that has no memory operands.
fn is_plain_access(m: &Module, found: IdUse) -> bool {
    matches!((m.op(found.inst), m.operands(found.inst).len(), found.index), (Op::Load, 1, 0) | (Op::Store, 2, 0))
        && m.pointer(found.id).is_some_and(|(_, pointee)| m.is_plain_data(pointee))
}

pub(super) const PASS: Pass =
    Pass::new("replace_operands_in_dead_blocks", "Replace any operand in a dead block by another value", attempt);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    /// How many of a block's last instructions are looked at.
    const WINDOW: usize = 24;
    let m = fuzz.module();
    let pick = |block: Block| {
        let code = std::iter::successors(Some(m.terminator(block)), |&inst| m.prev(inst)).take(WINDOW);
        let uses = code.flat_map(|inst| m.id_operands(inst).take(8).map(move |(index, id)| IdUse { inst, index, id }));
        fuzz.random.pick_from(uses.filter(|&found| is_plain_access(m, found) || is_open(m, found)))
    };
    let found = (0..4).find_map(|_| pick(fuzz.pick_dead_block()?))?;
    let replacement_id = pick_substitute(fuzz, found)?.0;
    let id_use_descriptor = fuzz.describe_use(found);
    fuzz.commit(proto::TransformationReplaceOperandInDeadBlock { id_use_descriptor, replacement_id })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalogue::operands::rules::MUST_STAY;

    const MODULE: &str = "; version 1.4 | OpCapability GroupNonUniformClustered | ; needs %int_n1 %float_1
        ; fact {block_is_dead_fact: {block_id: %dead}} | OpDecorate %fixed NonWritable
        %array = OpVariable %ptr_Function_arr3_int Function | %fixed = OpVariable %ptr_Function_int Function %int_1
        %local = OpVariable %ptr_Function_int Function | %sum = OpIAdd %int %int_1 %int_2
        OpSelectionMerge %merge None | OpBranchConditional %true %merge %dead
        %dead = OpLabel | %element = OpAccessChain %ptr_Function_int %array %int_1 | OpStore %element %sum
        %cluster = OpGroupNonUniformIAdd %int %uint_3 ClusteredReduce %int_1 %uint_2 | OpBranch %merge
        %merge = OpLabel | %late = OpNot %int %sum";

    fn step(found: &str, new: &str) -> String {
        format!("{{replace_operand_in_dead_block: {{id_use_descriptor: {found}, replacement_id: %{new}}}}}")
    }

    #[test]
    fn rejects_live_code_and_values_that_do_not_fit() {
        let case = Case::new(MODULE);
        let reject = |found, new| case.reject(&step(found, new));
        let (stored, size) =
            ("use(%sum, at(%dead, OpStore, 0), 1)", "use(%uint_2, at(%dead, OpGroupNonUniformIAdd, 0), 3)");
        assert_eq!(
            reject("use(%sum, at(%late, OpNot, 0), 0)", "int_1"),
            Reject::Rule(case.id("sum"), "is not used in a dead block there")
        );
        assert_eq!(reject(stored, "float_1"), Reject::WrongType(case.id("float_1"), case.id("int")));
        assert_eq!(reject(stored, "late"), Reject::Unavailable(case.id("late")));
        assert_eq!(reject(size, "uint_3"), Reject::Rule(case.id("uint_2"), MUST_STAY));
    }

    #[test]
    fn an_index_stays_within_bounds() {
        let (case, index) = (Case::new(MODULE), "use(%int_1, at(%dead, OpAccessChain, 0), 1)");
        for new in ["int_n1", "sum"] {
            assert_eq!(case.reject(&step(index, new)), Reject::NotA(case.id(new), "a constant index within bounds"));
        }
        assert_eq!(case.hazard(&step(index, "int_2")), None);
    }

    #[test]
    fn a_store_goes_only_where_writing_is_allowed() {
        let (case, target) = (Case::new(MODULE), "use(%element, at(%dead, OpStore, 0), 0)");
        assert_eq!(case.hazard(&step(target, "local")), None);
        assert_eq!(case.hazard(&step(target, "fixed")), Some(Hazard::Vulkan(case.id("fixed"), "may not be written")));
    }
}
