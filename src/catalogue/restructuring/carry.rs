//! Passes values through new variables, so that edges can be redrawn with no thought for phis or dominance.

use super::area::Area;
use crate::analysis::promises::Effect;
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Draft, Stop};
use crate::ir::Use;
use crate::step::suits_new_variable;

/// Larger values make variants that drivers are slow to compile.
const MAX_SCALARS: u32 = 64;

/// A value with its uses beyond its part, each with the block that needs it there. They are in layout order.
struct Escape {
    inst: Inst,
    home: Block,
    uses: Vec<(Block, Use)>,
}

/// Whether the result of `inst` may pass through a new variable.
pub(super) fn can_carry(m: &Module, inst: Inst) -> bool {
    let ty = m.result_type(inst);
    m.is_data(ty)
        && suits_new_variable(m, StorageClass::Function, ty)
        && m.scalar_count(ty) <= MAX_SCALARS
        && !m.has_decoration(m.result(inst), Decoration::FPRoundingMode)
}

/// Frees `area` to be copied or skipped.
pub(super) fn isolate(draft: &mut Draft, area: &Area) -> Result<(), Stop> {
    carry(draft, &[&area.blocks], &[area.entry, area.stop])
}

/// Stores each value of one of `parts` that is used beyond it, and loads it there. Turns the phis of `joins` into loads
/// too. It defines no id within a part, unless that uses the values of another.
pub(super) fn carry(draft: &mut Draft, parts: &[&[Block]], joins: &[Block]) -> Result<(), Stop> {
    let m = draft.m;
    let mut escapes = Vec::new();
    parts.iter().for_each(|part| find_escapes(m, part, &mut escapes));
    let phis: Vec<Inst> = joins.iter().flat_map(|&join| m.body(join)).filter(|&inst| m.op(inst) == Op::Phi).collect();

    let refusal = |inst: Inst| Reject::Rule(m.result(inst), "cannot pass through a variable");
    for &Escape { inst, home, ref uses } in &escapes {
        let follows_load = |user: Inst| {
            m.op(user) == Op::Phi || m.can_insert_before(Op::Load, user) || opcodes::is_terminator(m.op(user))
        };
        require(can_carry(m, inst) && uses.iter().all(|(_, found)| follows_load(found.inst)), refusal(inst))?;
        draft.has_effect(m.terminator(home), Effect::LocalAccess);
    }
    for &phi in &phis {
        require(can_carry(m, phi), refusal(phi))?;
        for from in live_sources(m, phi) {
            draft.has_effect(m.terminator(from), Effect::LocalAccess);
        }
    }

    escapes.into_iter().try_for_each(|escape| spill(draft, escape))?;
    for phi in phis {
        let variable = new_variable(draft, phi)?;
        let sources: Vec<Block> = live_sources(m, phi).collect();
        draft.later(move |ir, _| {
            for from in sources {
                let value = ir.phi_value(phi, from).expect("the phi names its predecessor");
                ir.insert_effect(Pos::Before(ir.block_end(from)), Op::Store, [variable, value]);
            }
            ir.rewrite(phi, Op::Load, [variable]);
        });
    }
    Ok(())
}

/// The value of an unreachable predecessor is never taken, and need not be available there.
fn live_sources(m: &Module, phi: Inst) -> impl Iterator<Item = Block> {
    m.phi_pairs(phi).filter_map(|(_, from)| m.block(from)).filter(|&from| m.is_reachable(from))
}

fn find_escapes(m: &Module, part: &[Block], found: &mut Vec<Escape>) {
    let members: HandleSet<Block> = part.iter().copied().collect();
    for &home in part {
        for inst in m.body(home).filter(|&inst| m.result(inst).is_some()) {
            let placed = m.uses(m.result(inst)).filter_map(|found| Some((m.use_block(found)?, found)));
            let mut uses = Vec::new();
            placed.filter(|(place, _)| !members.contains(*place)).for_each(|beyond| uses.push(beyond));
            if !uses.is_empty() {
                uses.sort_by_key(|&(place, _)| m.block_order(place));
                found.push(Escape { inst, home, uses });
            }
        }
    }
}

/// A variable for the result of `inst`.
fn new_variable(draft: &mut Draft, inst: Inst) -> Result<Id, Stop> {
    let ty = draft.pointer_type(StorageClass::Function, draft.m.result_type(inst))?;
    let (id, func) = (draft.take_id(), draft.m.func_of(inst).expect("the value is in a block"));
    draft.later(move |ir, _| _ = ir.add_local_variable(func, id, ty, None));
    Ok(id)
}

fn spill(draft: &mut Draft, Escape { inst, home, uses }: Escape) -> Result<(), Stop> {
    let (m, variable) = (draft.m, new_variable(draft, inst)?);
    let (value, ty) = (m.result(inst), m.result_type(inst));
    let (is_irrelevant, is_non_uniform) =
        (draft.cx.is_irrelevant(value), m.has_decoration(value, Decoration::NonUniform));
    draft.later(move |ir, _| _ = ir.insert_effect(Pos::Before(ir.block_end(home)), Op::Store, [variable, value]));
    for group in uses.chunk_by(|a, b| a.0 == b.0) {
        let (place, load, group) = (group[0].0, draft.take_id(), group.to_vec());
        draft.later(move |ir, facts| {
            let first = ir.body(place).find(|&inst| ir.can_insert_before(Op::Load, inst));
            ir.insert(Pos::Before(first.expect("code can go before the end")), Op::Load, ty, load, [variable]);
            for (_, found) in group {
                ir.set_operand(found.inst, found.operand.expect("a value is no result type"), load);
            }
            if is_non_uniform {
                ir.decorate(load, Decoration::NonUniform, &[]);
            }
            if is_irrelevant {
                facts.mark_irrelevant(load);
            }
        });
    }
    Ok(())
}
