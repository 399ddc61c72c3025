//! Chooses a region, and splits blocks until its ends are fit to be outlined.

use super::outline::Outline;
use crate::catalogue::control_flow::split_before;
use crate::catalogue::prelude::*;

pub(in crate::catalogue::functions) const PASS: Pass =
    Pass::new("outline_functions", "Moves regions of code into new functions", attempt).burst(3).then(&[
        "add_parameters",
        "permute_function_parameters",
        "replace_params_with_struct",
        "replace_parameter_with_global",
        "inline_functions",
    ]);

/// A region spans at most this many blocks or whole constructs in a row.
const MAX_SPAN: usize = 6;

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let module = fuzz.module();
    let picked = module.block_of(fuzz.pick_point(Op::FunctionCall)?)?;
    let mut entry = if module.is_loop_header(picked) { module.idom(picked)? } else { picked };
    let span = module.spine(entry).take(1 + fuzz.random.below(MAX_SPAN));
    let exits: Vec<Block> = span.filter(|&block| !module.is_loop_header(block)).collect();
    // The longest region that nothing leaves early.
    let (mut exit, blocks) =
        exits.into_iter().rev().find_map(|exit| Some((exit, module.blocks_within(entry, exit)?)))?;
    (blocks.len() as u64 * 4 <= fuzz.stride()).then_some(())?;
    let size = |inst| 1 + module.callee(inst).map_or(0, |callee| module.inlined_func_size(callee));
    let size = blocks.iter().flat_map(|&block| module.body(block)).map(size).fold(0, u64::saturating_add);
    (size > 1 && !module.is_loop_header(entry)).then_some(())?;
    // The new function counts once more than the code did, whatever the copies of its caller.

    fuzz.afford_call(module.block_func(entry), size.div_ceil(module.copies(module.block_func(entry))))?;

    let start = first_movable(module, entry)?;
    if start != module.first_inst(entry) || module.is_merge_or_continue(entry) {
        let rest = split_before(fuzz, start)?;
        (entry, exit) = (rest, if exit == entry { rest } else { exit });
    }
    if fuzz.module().is_merge_or_continue(exit) {
        exit = split_before(fuzz, first_movable(fuzz.module(), exit)?)?;
    }

    let Outline { region, inputs, outputs } = Outline::check(fuzz, entry, exit).ok()?;
    let module = fuzz.module();
    (!fuzz.rules().original_only || region.matches_dominance(module)).then_some(())?;
    fuzz.afford(Some(module.block_func(entry)), inputs.len() + outputs.len())?;
    let renamed = |ids: Vec<Id>| pairs(ids.into_iter().map(|id| (id, fuzz.fresh_id())));
    fuzz.commit(proto::TransformationOutlineFunction {
        entry_block: module.label(entry).0,
        exit_block: module.label(exit).0,
        new_function_struct_return_type_id: fuzz.fresh_id(),
        new_function_type_id: fuzz.fresh_id(),
        new_function_id: fuzz.fresh_id(),
        new_function_region_entry_block: fuzz.fresh_id(),
        new_caller_result_id: fuzz.fresh_id(),
        new_callee_result_id: fuzz.fresh_id(),
        input_id_to_fresh_id: renamed(inputs),
        output_id_to_fresh_id: renamed(outputs),
    })
}

/// The first instruction after the block's phis and variables, and after the debug information that opens a function.
fn first_movable(module: &Module, block: Block) -> Option<Inst> {
    let is_entry = module.prev_block(block).is_none();
    let is_opening = |inst| is_entry && module.is_non_semantic(inst);
    module.body(block).find(|&inst| module.can_insert_before(Op::FunctionCall, inst) && !is_opening(inst))
}
