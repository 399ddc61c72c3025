//! Puts synonyms to use: finds an operand that one can replace, and extracts it first if it is part of a composite.

use smallvec::SmallVec;

use super::compute_data_synonym_fact_closure::close;
use super::rules::is_in_dead_block;
use crate::analysis::operands::{may_replace_operand, suits_operand, vulkan_may_replace_operand};
use crate::catalogue::prelude::*;
use crate::facts::Datum;

/// How many instructions after a synonym, or uses of an id, one search looks at.
const WINDOW: usize = 12;
/// How many of the last ids to get a synonym count as recent.
const RECENT: usize = 32;

pub(super) const PASS: Pass =
    Pass::new("apply_id_synonyms", "Replace operands by other values that are known to be equal", attempt)
        .weight(12)
        .staple();

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    if fuzz.random.percent(8) {
        close(fuzz);
    }
    let (found, source) = (0..4).find_map(|_| {
        let ids = fuzz.facts().ids_with_synonyms();
        let id = fuzz.random.pick(if fuzz.random.coin() { ids } else { &ids[ids.len().saturating_sub(RECENT)..] })?;
        let class = fuzz.facts().synonyms(id);
        let source = class.get(fuzz.random.below(class.len()))?;
        Some((find_use_for(fuzz, source)?, source.clone()))
    })?;
    substitute(fuzz, found, &source)
}

/// Ends an attempt that has made `synonym`, by often putting it to use at once. It always succeeds.
pub(super) fn offer(fuzz: &mut Fuzzer, synonym: impl Into<Datum>) -> Option<()> {
    if fuzz.random.percent(65) {
        put_to_use(fuzz, &synonym.into());
    }
    Some(())
}

/// Replaces some operand by `source`.
pub(super) fn put_to_use(fuzz: &mut Fuzzer, source: &Datum) -> Option<()> {
    let found = find_use_for(fuzz, source)?;
    substitute(fuzz, found, source)
}

/// The last point at which code can compute the value for a use.
pub(super) fn point_before(m: &Module, found: IdUse) -> Option<Inst> {
    match m.op(found.inst) {
        Op::Phi => m.block(m.operand(found.inst, found.index + 1)).map(|from| m.block_end(from)),
        op if opcodes::is_terminator(op) => m.block_of(found.inst).map(|block| m.block_end(block)),
        _ => Some(found.inst),
    }
}

/// Whether `with` may be the operand. [`Id::NONE`] stands for a value that is yet to be computed.
pub(super) fn accepts(m: &Module, IdUse { inst, index, .. }: IdUse, with: Id) -> bool {
    may_replace_operand(m, inst, index, with) && vulkan_may_replace_operand(m, inst, index, with)
}

pub(super) fn replace(fuzz: &mut Fuzzer, found: IdUse, with: Id) -> Option<()> {
    let id_use_descriptor = fuzz.describe_use(found);
    fuzz.commit(proto::TransformationReplaceIdWithSynonym { id_use_descriptor, synonymous_id: with.0 })
}

fn substitute(fuzz: &mut Fuzzer, found: IdUse, source: &Datum) -> Option<()> {
    if let Some(id) = source.as_id() {
        return replace(fuzz, found, id);
    }
    let fresh_id = fuzz.fresh_id();
    fuzz.commit(proto::TransformationCompositeExtract {
        instruction_to_insert_before: fuzz.describe(point_before(fuzz.module(), found)?),
        fresh_id,
        composite_id: source.object.0,
        index: source.path.to_vec(),
    })?;
    replace(fuzz, found, Id(fresh_id))
}

/// An operand that `source` can replace: one that comes soon after it, or else any use of some synonym.
fn find_use_for(fuzz: &Fuzzer, source: &Datum) -> Option<IdUse> {
    let (m, facts) = (fuzz.module(), fuzz.facts());
    let (ty, class) = (source.ty(m)?, facts.synonyms(source));
    // Only newer ids replace older ones, so that no step undoes another.
    let is_older = |id: Id| id < source.object;
    let fits = |found: IdUse| {
        let can_extract = |at| !is_in_dead_block(fuzz, at) && m.can_insert_before(Op::CompositeExtract, at);
        is_older(found.id)
            && m.is_available_at_use(source.object, found.inst, found.index)
            && fuzz.is_site(found.inst)
            && suits_operand(m, found.inst, found.index, ty)
            && accepts(m, found, source.as_id().unwrap_or(Id::NONE))
            && (source.as_id().is_some() || point_before(m, found).is_some_and(can_extract))
    };
    let onward = |inst| m.next(inst).or_else(|| Some(m.first_inst(m.successors(m.block_of(inst)?).next()?)));
    let mut at = m.def(source.object).filter(|&inst| m.block_of(inst).is_some());
    let mut candidates = SmallVec::<[IdUse; WINDOW]>::new();
    for _ in 0..WINDOW {
        at = at.and_then(onward);
        let Some(inst) = at else { break };
        for (index, id) in m.id_operands(inst).take(WINDOW) {
            if class.contains(id) {
                candidates.push(IdUse { inst, index, id });
            }
        }
    }
    fuzz.random.find(&candidates, WINDOW, fits).or_else(|| {
        (0..class.len().min(4)).find_map(|_| {
            let id = class.get(fuzz.random.below(class.len()))?.as_id().filter(|&id| is_older(id))?;
            let uses = m.uses(id).take(WINDOW).filter_map(|at| Some(IdUse { inst: at.inst, index: at.operand?, id }));
            candidates.clear();
            uses.for_each(|found| candidates.push(found));
            fuzz.random.find(&candidates, WINDOW, fits)
        })
    })
}
