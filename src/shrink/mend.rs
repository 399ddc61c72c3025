//! Rewrites a step that named something which is gone, so that it names something which is there.
//!
//! The rewriting knows nothing of kinds: it guesses, nearest things first, and the step's own check judges each guess.

use std::ops::ControlFlow::{Break, Continue};

use prost::Message;

use super::candidate::{Candidate, Item};
use super::history::{Birth, History, rest_of_block};
use super::parts::{Part, Parts};
use super::workbench::{Pins, Run, Workbench};
use crate::ir::{Id, Inst, Module, Op, Section};
use crate::proto::{InstructionDescriptor, Transformation};
use crate::step::Context;

/// Guesses to make from each source: ancestors, globals and local instructions.
const GUESSES: usize = 5;
/// How many instructions or ancestors to look through for them.
const HORIZON: usize = 500;
/// A message longer than this many bytes, in practice a function, is costly to check and gets one guess.
const LONG_MESSAGE: usize = 500;

#[derive(Clone, Copy, PartialEq)]
enum Freedom {
    /// The step may move to another instruction, block or function.
    Place,
    /// It may also take other values and types.
    Operands,
}

/// Replays `items`, mending where needed, if the pinned ones all apply. Those may move, but keep their operands.
pub(super) fn keeping(bench: &Workbench, items: &[Item], pins: &Pins) -> Option<Run> {
    bench.run(items, |cx, item| match pins.contains(&item.origin) {
        true => mend(bench, cx, item, Freedom::Place).map_or(Break(()), |mended| Continue(Some(mended))),
        false => Continue(mend(bench, cx, item, Freedom::Operands)),
    })
}

/// The origins of the steps that made the operands which a pinned step keeps. No replay is needed to see that they stay.
pub(super) fn makers_of_operands(history: &History, item: &Item) -> impl Iterator<Item = usize> {
    let ids = plain_ids(&mut Transformation::clone(&item.step));
    ids.into_iter().filter_map(|id| history.births.get(&id)).filter(|birth| !is_place(birth)).map(|birth| birth.origin)
}

fn is_place(birth: &Birth) -> bool {
    matches!(birth.op, Op::Label | Op::Function)
}

/// The candidate made of those of `items` that apply or can be made to.
pub(super) fn freely(bench: &Workbench, items: &[Item]) -> Candidate {
    let run = bench.run(items, |cx, item| Continue(mend(bench, cx, item, Freedom::Operands)));
    bench.finish(run.expect("this rescue never gives up"))
}

/// Applies the first rewriting of `item` that is accepted, and returns it.
fn mend(bench: &Workbench, cx: &mut Context, item: &Item, freedom: Freedom) -> Option<Item> {
    let guesser = Guesser::new(bench.history, cx);
    let mut step = Transformation::clone(&item.step);
    let mut stand_ins: Vec<(Id, Vec<Id>)> = Vec::new();
    for id in plain_ids(&mut step) {
        let lost = |birth: &&Birth| birth.origin < item.origin && cx.module().def(id).is_none();
        let Some(birth) = bench.history.births.get(&id).filter(lost) else { continue };
        let may_change = freedom == Freedom::Operands || is_place(birth);
        if may_change && stand_ins.iter().all(|(known, _)| *known != id) {
            stand_ins.push((id, guesser.stand_ins(id, birth)));
        }
    }

    let most = stand_ins.iter().map(|(_, guesses)| guesses.len()).fold(1, usize::max);
    let turns = if step.encoded_len() > LONG_MESSAGE { 1 } else { most };
    std::iter::repeat_n(step, turns).enumerate().find_map(|(turn, mut step)| {
        step.visit(&mut |part| {
            if let Part::Id(id) = part
                && let Some((_, guesses)) = stand_ins.iter().find(|(lost, _)| lost.0 == *id)
                && let Some(guess) = in_turn(guesses, turn)
            {
                *id = guess.0;
            }
        });
        let targets = Guesser::new(bench.history, cx).all_targets(&mut step);
        let turns = targets.iter().map(Vec::len).fold(1, usize::max);
        std::iter::repeat_n(step, turns).enumerate().find_map(|(turn, mut step)| {
            point_at(cx, &mut step, targets.iter().map(|guesses| in_turn(guesses, turn)));
            let applied = step != *item.step && bench.apply(cx, item.origin, &step);
            applied.then(|| Item::new(bench.input, item.origin, step))
        })
    })
}

/// Points each descriptor of `step` at its target, if it has one.
fn point_at(cx: &Context, step: &mut Transformation, mut targets: impl Iterator<Item = Option<Inst>>) {
    step.visit(&mut |part| {
        let target = if matches!(part, Part::Id(_)) { None } else { targets.next().flatten() };
        match (part, target) {
            (Part::Instruction(descriptor), Some(inst)) => *descriptor = cx.describe(inst).unwrap_or_default(),
            (Part::Use(it), Some(inst)) => {
                it.enclosing_instruction = cx.describe(inst);
                it.id_of_interest = cx.module().operand(inst, it.in_operand_index as usize).0;
            }
            _ => {}
        }
    });
}

fn in_turn<T: Copy>(guesses: &[T], turn: usize) -> Option<T> {
    guesses.get(turn.checked_rem(guesses.len())?).copied()
}

/// The ids that `step` names outside descriptors.
fn plain_ids(step: &mut Transformation) -> Vec<Id> {
    let mut ids = Vec::new();
    step.visit(&mut |part| {
        if let Part::Id(id) = part {
            ids.push(Id(*id));
        }
    });
    ids
}

fn without_repeats<T: PartialEq>(all: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut distinct = Vec::new();
    for one in all {
        if !distinct.contains(&one) {
            distinct.push(one);
        }
    }
    distinct
}

struct Guesser<'a> {
    history: &'a History,
    cx: &'a Context,
    module: &'a Module,
}

impl<'a> Guesser<'a> {
    fn new(history: &'a History, cx: &'a Context) -> Self {
        Self { history, cx, module: cx.module() }
    }

    /// `id` if it exists. Otherwise what its maker named, and so on back to ids that do exist; nearest first.
    fn ancestors(&self, id: Id) -> Vec<Id> {
        let mut line = vec![id];
        let mut next = 0;
        while let Some(&id) = line.get(next).filter(|_| line.len() < HORIZON) {
            next += 1;
            if let Some(birth) = self.history.births.get(&id).filter(|_| self.module.def(id).is_none()) {
                for &named in self.history.steps[birth.origin].named.iter().take(2 * GUESSES) {
                    line.extend((!line.contains(&named)).then_some(named));
                }
            }
        }
        line.retain(|&id| self.module.def(id).is_some());
        line
    }

    /// Existing ids of the same sort as `lost`.
    fn stand_ins(&self, lost: Id, birth: &Birth) -> Vec<Id> {
        let module = self.module;
        let type_op = self.history.births.get(&birth.ty).map(|ty| ty.op).filter(|_| module.def(birth.ty).is_none());
        let alike = |&id: &Id| match module.type_of(id) {
            _ if birth.op == Op::Function || !birth.ty.is_some() => module.def_op(id) == Some(birth.op),
            Some(ty) => ty == birth.ty || type_op.is_some() && module.def_op(ty) == type_op,
            None => false,
        };
        let ancestors = self.ancestors(lost);
        // A lost block is best replaced by the one in which it arose.
        let homes: Vec<_> = ancestors.iter().filter_map(|&id| module.def_block(id)).collect();
        let near = ancestors.iter().copied().chain(homes.iter().map(|&block| module.label(block)));
        let globals = module.section(Section::Globals).take(4 * HORIZON).map(|inst| module.result(inst));
        let funcs =
            homes.first().map(|&block| module.block_func(block)).into_iter().chain(module.funcs().iter().copied());
        let locals = funcs.flat_map(|func| {
            let blocks =
                module.blocks(func).flat_map(|it| std::iter::once(module.label_inst(it)).chain(module.body(it)));
            std::iter::once(module.func_inst(func)).chain(module.parameters(func)).chain(blocks)
        });
        let locals = locals.take(HORIZON).map(|inst| module.result(inst));
        let guesses = near.filter(alike).take(GUESSES).chain(globals.filter(alike).take(GUESSES));
        without_repeats(guesses.chain(locals.filter(alike).take(GUESSES)))
    }

    /// The likely instructions for each descriptor of `step`.
    fn all_targets(&self, step: &mut Transformation) -> Vec<Vec<Inst>> {
        let operands = plain_ids(step);
        let mut guesses: Vec<Vec<Inst>> = Vec::new();
        step.visit(&mut |part| match part {
            Part::Id(_) => {}
            Part::Instruction(descriptor) => guesses.push(self.targets(*descriptor, &operands)),
            Part::Use(it) => guesses.push(self.targets(it.enclosing_instruction.unwrap_or_default(), &operands)),
        });
        guesses
    }

    /// What a descriptor might name now: its own target; then instructions near its base, or near the step's
    /// operands; then the start and end of an entry point.
    fn targets(&self, descriptor: InstructionDescriptor, operands: &[Id]) -> Vec<Inst> {
        let module = self.module;
        let in_block = |&id: &Id| module.def_block(id).is_some();
        let bases = self.ancestors(Id(descriptor.base_instruction_result_id)).into_iter().filter(in_block).take(2);
        let entry = module.entry_points().find_map(|entry| module.func(entry.function));
        let ends = entry.into_iter().flat_map(|func| [module.entry_block(func), module.last_block(func)]).flatten();
        let hints =
            bases.chain(operands.iter().copied().filter(in_block).take(2)).chain(ends.map(|it| module.label(it)));
        let near = hints.flat_map(|hint| {
            let rest = || rest_of_block(module, hint).take(HORIZON);
            let same_opcode =
                rest().filter(|&inst| module.opcode(inst) == descriptor.target_instruction_opcode).take(2);
            let next = rest().skip(1).find(|&inst| !matches!(module.op(inst), Op::Phi | Op::Variable));
            same_opcode.chain(next).chain(module.def_block(hint).map(|block| module.block_end(block)))
        });
        without_repeats(self.cx.find(&Some(descriptor)).into_iter().chain(near))
    }
}
