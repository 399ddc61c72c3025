//! What each step of the full sequence made and used, learnt by watching one replay.

use rustc_hash::FxHashMap;

use super::candidate::{Candidate, Item};
use super::parts::{Part, Parts};
use crate::ir::{Id, Inst, Module, Op};
use crate::proto::{InstructionDescriptor, Transformation};
use crate::replay;
use crate::step::{Context, Hazard};

pub(super) struct History {
    /// By origin.
    pub(super) steps: Vec<Provenance>,
    /// The ids that steps added.
    pub(super) births: FxHashMap<Id, Birth>,
}

pub(super) struct Provenance {
    pub(super) hazard: Option<Hazard>,
    /// The existing ids in its message.
    pub(super) named: Vec<Id>,
    /// The origins of the steps that made an instruction which this one names, counts past or uses. It may need
    /// others too, such as those that established a fact.
    pub(super) needs: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Birth {
    pub(super) origin: usize,
    pub(super) op: Op,
    pub(super) ty: Id,
}

impl History {
    /// Replays `steps`, and also returns the full variant.
    pub(super) fn record(input: &Context, steps: &[Transformation]) -> (Self, Candidate) {
        let mut history = Self { steps: Vec::new(), births: FxHashMap::default() };
        let mut cx = replay::start(input, steps);
        let mut makers: FxHashMap<Inst, usize> = FxHashMap::default();
        let mut items = Vec::new();
        for step in steps {
            let (mut step, origin) = (step.clone(), items.len());
            let (named, mut used) = mentions(&cx, &mut step);
            let journalled = cx.module().journal().len();
            let Ok(hazard) = replay::apply(&mut cx, &step) else { continue };

            let module = cx.module();
            let made = module.journal()[journalled..].iter().copied().filter(|&inst| module.contains(inst));
            for inst in made.clone() {
                let ids = module.id_operands(inst).map(|(_, id)| id).chain([module.result_type(inst)]);
                // The instruction itself has a maker already if the step only changed its opcode.
                used.extend(ids.filter_map(|id| module.def(id)).chain([inst]));
            }
            let mut needs: Vec<usize> = used.iter().filter_map(|inst| makers.get(inst).copied()).collect();
            needs.sort_unstable();
            needs.dedup();
            for inst in made {
                makers.insert(inst, origin);
                let id = module.result(inst);
                if id.is_some() && input.module().def(id).is_none() {
                    history.births.entry(id).or_insert(Birth {
                        origin,
                        op: module.op(inst),
                        ty: module.result_type(inst),
                    });
                }
            }
            history.steps.push(Provenance { hazard, named, needs });
            items.push(Item::new(input, origin, step));
        }
        (history, Candidate { items, bytes: cx.module().to_bytes() })
    }
}

/// The existing ids that `step` names, and the instructions that it needs in order to name things.
fn mentions(cx: &Context, step: &mut Transformation) -> (Vec<Id>, Vec<Inst>) {
    let module = cx.module();
    let (mut named, mut used) = (Vec::new(), Vec::new());
    step.visit(&mut |part| {
        let (id, descriptor) = match part {
            Part::Id(id) => (*id, None),
            Part::Instruction(descriptor) => (0, Some(*descriptor)),
            Part::Use(it) => (it.id_of_interest, it.enclosing_instruction),
        };
        for id in [id, descriptor.map_or(0, |it| it.base_instruction_result_id)].map(Id) {
            if let Some(def) = module.def(id) {
                named.push(id);
                used.push(def);
            }
        }
        used.extend(descriptor.into_iter().flat_map(|descriptor| counted(module, descriptor)));
    });
    (named, used)
}

/// The instructions that a descriptor counts past, and then its target.
fn counted(module: &Module, descriptor: InstructionDescriptor) -> impl Iterator<Item = Inst> {
    let matches = move |&inst: &Inst| module.opcode(inst) == descriptor.target_instruction_opcode;
    let count = (descriptor.num_opcodes_to_ignore as usize).saturating_add(1);
    rest_of_block(module, Id(descriptor.base_instruction_result_id)).filter(matches).take(count)
}

/// The instructions from the definition of `id` to the end of its block, without the label.
pub(super) fn rest_of_block(module: &Module, id: Id) -> impl Iterator<Item = Inst> {
    let in_block = || module.def(id).filter(|&def| module.block_of(def).is_some());
    let first = module.block(id).map(|block| module.first_inst(block)).or_else(in_block);
    std::iter::successors(first, |&inst| module.next(inst))
}
