//! Which regions can become a function.

use super::super::calls::{is_movable_value, passable};
use super::super::marks::unpinned;
use crate::analysis::decorations::needs_its_opcode;
use crate::catalogue::prelude::*;
use crate::ir::Region;

/// A region that can become a function, with the values that cross its boundary.
pub(crate) struct Outline {
    pub region: Region,
    pub inputs: Vec<Id>,
    pub outputs: Vec<Id>,
}

impl Outline {
    pub(super) fn check(cx: &Context, entry: Block, exit: Block) -> Result<Outline, Reject> {
        let module = cx.module();
        let (first, last) = (module.label(entry), module.label(exit));
        let is_plain = module.can_insert_before(Op::FunctionCall, module.first_inst(entry));
        require(is_plain, Reject::Rule(first, "starts with a variable or a phi"))?;
        for block in [entry, exit] {
            require(!module.is_loop_header(block), Reject::Rule(module.label(block), "is a loop header"))?;
        }
        require(!module.is_merge_or_continue(exit), Reject::Rule(last, "is a merge block or a continue target"))?;
        let region = Region::new(module, entry, exit).ok_or(Reject::Rule(first, "starts no region with that exit"))?;
        for &block in &region.blocks {
            let is_closed = module.incoming(block).all(|from| module.is_reachable(from));
            require(is_closed, Reject::Rule(module.label(block), "has an unreachable predecessor"))?;
        }
        let is_known = region.insts(module).all(|inst| !module.is_opaque(inst));
        require(is_known, Reject::Rule(first, "starts a region with an unknown instruction"))?;
        region.insts(module).try_for_each(|inst| unpinned(module, inst))?;

        let (inputs, outputs) = (region.inputs(module), region.outputs(module));
        let is_within_limits = inputs.len() <= limits::PARAMETERS && outputs.len() <= limits::MEMBERS;
        require(is_within_limits, Reject::Rule(first, "starts a region that too many values cross"))?;
        inputs.iter().try_for_each(|&id| passable(cx, id))?;
        outputs.iter().try_for_each(|&id| returnable(cx, id, exit))?;
        let has_result = !outputs.is_empty() || module.find_type(Op::TypeVoid, &[]).is_some();
        require(has_result, Reject::Missing("the void type"))?;
        Ok(Outline { region, inputs, outputs })
    }
}

/// Requires that `id` can be put in a struct at the end of `exit`, and that an extract can take over its decorations.
fn returnable(cx: &Context, id: Id, exit: Block) -> Result<(), Reject> {
    let (module, ty) = (cx.module(), cx.type_of(id)?);
    require(module.is_available_at_end(id, exit), Reject::Unavailable(id))?;
    let fits = is_movable_value(module, id)
        && !matches!(module.def_op(ty), Some(Op::TypePointer | Op::TypeUntypedPointerKHR))
        && !module.holds(ty).contains(Holds::BUILT_IN)
        && module.type_depth(ty) < limits::TYPE_DEPTH
        && !needs_its_opcode(module, id);
    require(fits, Reject::Rule(id, "cannot be returned in a struct"))
}
