//! An edge that is never taken, added beside an OpBranch: what dead breaks and dead continues share.

use smallvec::SmallVec;

use crate::catalogue::control_flow::edits::branch_if;
use crate::catalogue::control_flow::rules::{branch_target, equal_targets, guard, reachable};
use crate::catalogue::prelude::*;

/// A pass leaves alone an edge that bypasses more blocks than this, since each costs a look at all its values.
const MAX_BYPASSED: usize = 64;

pub(crate) struct DeadEdge {
    from: Block,
    to: Block,
    /// The constant that keeps control on the old edge, and its value.
    guard: (Id, bool),
    /// For the phis of `to`.
    values: SmallVec<[Id; 4]>,
}

/// Refuses to change any edge of a function in which a phi takes a computed value from an unreachable block. No
/// dominance can be shown for such a value, and recorded sequences rely on the step being skipped.
pub(super) fn phis_are_dominated(module: &Module, func: Func) -> Result<(), Reject> {
    for from in module.unreachable_blocks(func) {
        for phi in module.successors(from).filter(|&to| module.is_reachable(to)).flat_map(|to| module.phis(to)) {
            let is_computed = module.phi_value(phi, from).is_some_and(|value| module.def_block(value).is_some());
            require(!is_computed, Reject::Rule(module.result(phi), "takes a value from an unreachable block"))?;
        }
    }
    Ok(())
}

/// The rules that depend on the two blocks alone.
fn check_blocks(module: &Module, from: Block, to: Block) -> Result<(), Reject> {
    reachable(module, to)?;
    if branch_target(module, from)? == to {
        equal_targets(module, to)?;
    }
    require(module.phis_have_room(to, 1), Reject::Rule(module.label(to), "has too many predecessors"))?;
    module.value_lost_by_edge(from, to).map_or(Ok(()), |id| Err(Reject::Rule(id, "would not dominate all its uses")))
}

impl DeadEdge {
    /// Structured control flow is the caller's business.
    pub(super) fn check(cx: &Context, from: Block, to: Block, value: bool, phi_ids: &[u32]) -> Result<Self, Reject> {
        let (module, condition) = (cx.module(), guard(cx, value, Relevant)?);
        check_blocks(module, from, to)?;
        phis_are_dominated(module, module.block_func(from))?;
        let mut values = SmallVec::new();
        if module.has_edge(from, to) {
            require(phi_ids.is_empty(), Reject::Malformed("values are given for an edge that exists"))?;
        } else {
            for (index, phi) in module.phis(to).enumerate() {
                let given = phi_ids.get(index).ok_or(Reject::Rule(module.result(phi), "is given no value"))?;
                let id = cx.value_of_type(given, module.result_type(phi))?;
                require(
                    module.def_block(id) == Some(from) || module.is_available_at_end(id, from),
                    Reject::Unavailable(id),
                )?;
                values.push(id);
            }
        }
        Ok(DeadEdge { from, to, guard: (condition, value), values })
    }

    pub(super) fn add(self, edit: &mut Edit) {
        let (ir, (condition, value)) = (&mut edit.ir, self.guard);
        let branch = ir.terminator(self.from);
        let operands = branch_if(condition, value, ir.operand(branch, 0), ir.label(self.to));
        ir.rewrite(branch, Op::BranchConditional, operands);
        ir.extend_phis(self.to, ir.label(self.from), self.values);
    }
}

/// Whether a pass should go on with this edge.
pub(super) fn is_promising(module: &Module, from: Block, to: Block) -> bool {
    module.bypassed(from, to).nth(MAX_BYPASSED).is_none() && check_blocks(module, from, to).is_ok()
}

/// Declares what the edge needs, and returns the value of its guard and the values for the phis of `to`.
pub(super) fn prepare(fuzz: &mut Fuzzer, from: Block, to: Block) -> Option<(bool, Vec<u32>)> {
    let module = fuzz.module();
    let phis: Vec<Inst> = module.phis(to).filter(|_| !module.has_edge(from, to)).collect();
    fuzz.afford(Some(module.block_func(from)), phis.len())?;
    let values = phis.into_iter().map(|phi| phi_value(fuzz, phi, from).map(u32::from)).collect::<Option<_>>()?;
    let value = fuzz.random.coin();
    fuzz.ensure_bool(value, Relevant).map(|_| (value, values))
}

fn phi_value(fuzz: &mut Fuzzer, phi: Inst, from: Block) -> Option<Id> {
    let module = fuzz.module();
    let ty = module.result_type(phi);
    let shared = module.phi_pairs(phi).map(|(value, _)| value).find(|&id| module.is_available_at_end(id, from));
    // A computed value from an unreachable block would rule out every later dead edge.
    let shared = shared.filter(|&id| module.is_reachable(from) || module.def_block(id).is_none());
    let is_zero_wanted = module.is_plain_data(ty) && (shared.is_none() || fuzz.random.percent(75));
    is_zero_wanted.then(|| fuzz.ensure_zero(ty, Irrelevant)).flatten().or(shared)
}
