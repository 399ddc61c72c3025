//! Builds the new function out of the region, and leaves a call in its place.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::outline::Outline;
use crate::catalogue::prelude::*;
use crate::ir::{Editor, Region};

type Message = proto::TransformationOutlineFunction;

pub(super) fn outline(step: &Message, outline: &Outline, edit: &mut Edit) {
    let (Outline { region, inputs, outputs }, Edit { ir, facts, overflow }) = (outline, edit);
    let mut inner: FxHashMap<Id, Id> = FxHashMap::default();
    for (ids, given) in [(inputs, &step.input_id_to_fresh_id), (outputs, &step.output_id_to_fresh_id)] {
        let given = IdPairs::new(given);
        inner.extend(ids.iter().map(|&id| (id, overflow.or(given.get(id)))));
    }
    step.fresh_ids().into_iter().for_each(|id| ir.reserve(Id(id)));
    let types = |ids: &[Id]| ids.iter().filter_map(|&id| ir.type_of(id)).collect::<Vec<Id>>();
    let (input_types, output_types) = (types(inputs), types(outputs));

    let func = declare_function(ir, step, &input_types, &output_types);
    for (id, ty) in inputs.iter().zip(input_types) {
        ir.insert(Pos::LastParameter(func), Op::FunctionParameter, ty, inner[id], NO_OPERANDS);
        if facts.is_pointee_irrelevant(*id) {
            facts.mark_pointee_irrelevant(inner[id]);
        }
    }
    let last = move_region(ir, region, func, Id(step.new_function_region_entry_block));
    for inst in ir.func_body(func).collect::<Vec<_>>() {
        let renamed = ir.id_operands(inst).filter_map(|(index, id)| Some((index, *inner.get(&id)?)));
        for (index, id) in renamed.collect::<SmallVec<[_; 4]>>() {
            ir.set_operand(inst, index, id);
        }
        if let Some(&id) = inner.get(&ir.result(inst)) {
            ir.set_result(inst, id);
        }
    }

    let (returns, results, call) = (ir.return_type(func), Id(step.new_callee_result_id), Id(step.new_caller_result_id));
    if outputs.is_empty() {
        ir.insert_effect(Pos::End(last), Op::Return, NO_OPERANDS);
    } else {
        ir.insert(Pos::End(last), Op::CompositeConstruct, returns, results, outputs.iter().map(|id| inner[id]));
        ir.insert_effect(Pos::End(last), Op::ReturnValue, [results]);
    }
    let at = Pos::Before(ir.block_end(region.entry));
    ir.insert(
        at,
        Op::FunctionCall,
        returns,
        call,
        [Id(step.new_function_id)].into_iter().chain(inputs.iter().copied()),
    );
    for (member, (&id, ty)) in (0..).zip(outputs.iter().zip(output_types)) {
        ir.insert(at, Op::CompositeExtract, ty, id, [call.0, member]);
    }
}

/// Adds the function with its types, and as yet no parameter or block.
fn declare_function(ir: &mut Editor, step: &Message, inputs: &[Id], outputs: &[Id]) -> Func {
    let void = ir.find_type(Op::TypeVoid, &[]).filter(|_| outputs.is_empty());
    let returns = void.unwrap_or_else(|| {
        let id = Id(step.new_function_struct_return_type_id);
        ir.declare(Op::TypeStruct, Id::NONE, id, outputs.iter().copied());
        id
    });
    let signature: Vec<u32> = std::iter::once(&returns).chain(inputs).map(|id| id.0).collect();
    let ty = ir.find_type(Op::TypeFunction, &signature).unwrap_or_else(|| {
        ir.declare(Op::TypeFunction, Id::NONE, Id(step.new_function_type_id), signature);
        Id(step.new_function_type_id)
    });
    ir.add_function(Id(step.new_function_id), returns, 0, ty)
}

/// Moves the region's code to `func`, whose first block gets `label`. The entry block stays, with nothing but the
/// exit's merge instruction and terminator. Returns the block of `func` that is left without a terminator.
fn move_region(ir: &mut Editor, region: &Region, func: Func, label: Id) -> Block {
    let (entry, exit, ending) = (ir.label(region.entry), ir.label(region.exit), ir.block_end(region.exit));
    let first = ir.add_block(BlockPos::Last(func), label);
    ir.move_tail(ir.first_inst(region.entry), first);
    let mut last = first;
    for &block in region.blocks.iter().filter(|&&block| block != region.entry) {
        let moved = ir.transplant_block(block, BlockPos::Last(func));
        ir.rename_predecessor(moved, entry, label);
        if block == region.exit {
            last = moved;
        }
    }
    ir.move_tail(ending, region.entry);
    for successor in ir.successors(region.entry).collect::<SmallVec<[Block; 4]>>() {
        ir.rename_predecessor(successor, exit, entry);
    }
    last
}
