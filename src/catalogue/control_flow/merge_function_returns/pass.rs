//! Proposes functions with several returns, after making room in their entry and merge blocks.

use super::loops::{LeftLoop, returns};
use crate::catalogue::control_flow::add_loop_preheader::add_preheader;
use crate::catalogue::control_flow::rules::{branch_target, phi_type};
use crate::catalogue::control_flow::sampling::split_at_start;
use crate::catalogue::control_flow::split_before;
use crate::catalogue::prelude::*;

/// The step nests a whole function anew, so it costs as much as the function is long.
const MAX_FUNCTION_SIZE: u32 = 4000;

pub(in crate::catalogue::control_flow) const PASS: Pass =
    Pass::new("merge_function_returns", "Leaves a function with one return", attempt)
        .burst(2)
        .then(&["add_dead_breaks"]);

fn left_loops(module: &Module, func: Func) -> Vec<LeftLoop> {
    LeftLoop::all(module, returns(module, func).into_iter())
}

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let module = fuzz.module();
    let has_returns = |func| module.func_size(func) <= MAX_FUNCTION_SIZE && returns(module, func).len() > 1;
    let func = fuzz.pick_func(has_returns)?;
    let (entry, ty, loops) = (module.entry_block(func)?, module.return_type(func), left_loops(module, func));
    let has_value = module.ty(ty) != Type::Void;
    let is_sound = loops.iter().all(|left| left.check_dominance(module).is_ok() && left.hazard(fuzz).is_ok());
    // Khronos' tool aborts on a loop that is left by way of a loop inside it, or of a named or decorated value.
    let is_bare = |block| module.results(block).all(|id| module.notes(id).next().is_none());
    let is_left_directly = |left: &LeftLoop| {
        let header = module.header_of_merge(left.merge);
        let mut inside = module.dominators(left.merge).skip(1).take_while(|&block| Some(block) != header);
        inside.all(|block| module.nesting(block).in_loop == header && is_bare(block))
    };
    (!fuzz.rules().original_only || loops.iter().all(is_left_directly)).then_some(())?;
    fuzz.afford(Some(func), 12 + 6 * loops.len())
        .filter(|()| is_sound && (!has_value || phi_type(module, ty).is_ok()))?;

    if branch_target(module, entry).is_err() {
        split_before(fuzz, module.block_end(entry))?;
    }
    for left in loops {
        if fuzz.module().is_loop_header(left.merge) {
            add_preheader(fuzz, left.merge)?;
        } else if !left.has_bare_merge(fuzz.module()) {
            split_at_start(fuzz, left.merge)?;
        }
    }
    fuzz.ensure_bool(true, Relevant)?;
    fuzz.ensure_bool(false, Relevant)?;
    let loops = left_loops(fuzz.module(), func);
    let any_returnable_val_id = if has_value && !loops.is_empty() { fuzz.ensure_zero(ty, Irrelevant)?.0 } else { 0 };
    let return_merging_info = loops.iter().map(|left| info_for(fuzz, left.merge)).collect::<Option<_>>()?;
    fuzz.commit(proto::TransformationMergeFunctionReturns {
        function_id: fuzz.module().func_id(func).0,
        outer_header_id: fuzz.fresh_id(),
        outer_return_id: fuzz.fresh_id(),
        return_val_id: if has_value { fuzz.fresh_id() } else { 0 },
        any_returnable_val_id,
        return_merging_info,
        unreachable_continue_id: fuzz.fresh_id(),
    })
}

fn info_for(fuzz: &mut Fuzzer, merge: Block) -> Option<proto::ReturnMergingInfo> {
    let module = fuzz.module();
    let phis: Vec<(Id, Id)> = module.phis(merge).map(|phi| (module.result(phi), module.result_type(phi))).collect();
    let placeholders = phis.into_iter().map(|(id, ty)| Some((id, fuzz.ensure_zero(ty, Irrelevant)?)));
    Some(proto::ReturnMergingInfo {
        opphi_to_suitable_id: pairs(placeholders.collect::<Option<Vec<_>>>()?),
        merge_block_id: fuzz.module().label(merge).0,
        is_returning_id: fuzz.fresh_id(),
        maybe_return_val_id: fuzz.fresh_id(),
    })
}

#[cfg(test)]
mod tests {
    use std::ops::ControlFlow;

    use super::PASS;
    use crate::fuzz::{self, Donors, Options};
    use crate::testing::Case;

    #[test]
    fn the_original_catalogue_leaves_a_loop_alone_if_a_return_would_bypass_a_named_value() {
        let is_merged = |note: &str, original_only| {
            let case = Case::new(&format!(
                "{note} | OpBranch %loop | %loop = OpLabel | OpLoopMerge %done %latch None
                 OpBranchConditional %true %early %latch | %early = OpLabel | OpReturn
                 %latch = OpLabel | %late = OpLogicalNot %bool %true | OpBranchConditional %late %loop %done
                 %done = OpLabel"
            ));
            let options = Options { passes: vec![PASS.name.into()], original_only, ..Options::default() };
            !fuzz::run(&case.cx, &Donors::none(), &options, 1, &mut |_, _| ControlFlow::Continue(())).steps.is_empty()
        };
        let name = r#"OpName %late "late""#;
        assert_eq!([is_merged("", true), is_merged(name, false), is_merged(name, true)], [true, true, false]);
    }
}
