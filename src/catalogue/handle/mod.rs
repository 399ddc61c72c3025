//! The handle through which a pass samples the module, declares what it needs and commits steps.
//!
//! Sampling and drawing take `&self`, so that a pass can hold the module meanwhile. Only committing changes anything.

mod ensure;
mod index;
mod promises;
mod random;
mod sites;
mod values;

use std::cell::Cell;
use std::ops::Deref;

pub(crate) use random::Random;

use super::Donors;
use crate::ir::{Capability, Func};
use crate::proto;
use crate::step::{Context, Hazard, Transformation, admit};

/// What the user allows.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rules<'a> {
    pub inexact_floats: bool,
    pub allow_behaviour_change: bool,
    pub capabilities: &'a [Capability],
    /// Emit only what Khronos' spirv-fuzz can replay.
    pub original_only: bool,
    /// Emit only what can be translated to WGSL.
    pub wgsl: bool,
}

impl Rules<'_> {
    pub(super) fn lift(&self, hazard: Hazard) -> bool {
        match hazard {
            Hazard::InexactFloat(_) => self.inexact_floats || self.allow_behaviour_change,
            Hazard::Deliberate => self.allow_behaviour_change,
            Hazard::NewCapability(capability) => self.capabilities.contains(&capability),
            Hazard::Behaviour(..) | Hazard::Vulkan(..) => false,
        }
    }
}

/// How much one run may add.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub steps: usize,
    pub instructions: u64,
    /// Instructions, counted as if every call were inlined.
    pub inlined: u64,
    /// The most instructions that one step may add. A few large steps would take most of a compiler's time.
    pub stride: u64,
}

/// Any pass may add this many instructions without asking.
const SMALL_STEP: u64 = 24;
/// A call may add this many strides once it is inlined.
const STRIDES_PER_CALL: u64 = 3;
/// Large steps together may add this many strides for each thousand steps of the run, and at least for one thousand.
const STRIDES_PER_THOUSAND: u64 = 24;
/// Fresh ids start this far above the input's bound, so that a sequence survives small edits of its input.
const ID_GAP: u32 = 100;

/// One fuzzing run in progress. It reads as its [`Context`].
pub(crate) struct Fuzzer<'a> {
    cx: Context,
    pub random: Random,
    donors: &'a Donors,
    rules: Rules<'a>,
    steps_left: usize,
    max_size: u64,
    max_inlined_size: u64,
    /// The instructions that may still be added: as they stand, and once inlined.
    room: (u64, u64),
    stride: u64,
    /// What steps that are not small may still add, once inlined.
    large_room: u64,
    on_step: Box<dyn FnMut(proto::Transformation) + 'a>,
    index: index::Index,
    next_id: Cell<u32>,
    /// `next_id` as the last commit left it. Ids drawn since are in no recorded message.
    unspent_id: u32,
}

impl Deref for Fuzzer<'_> {
    type Target = Context;

    fn deref(&self) -> &Context {
        &self.cx
    }
}

impl<'a> Fuzzer<'a> {
    pub(crate) fn new(
        cx: Context,
        random: Random,
        donors: &'a Donors,
        rules: Rules<'a>,
        limits: Limits,
        on_step: impl FnMut(proto::Transformation) + 'a,
    ) -> Fuzzer<'a> {
        let module = cx.module();
        let first_id = module.bound() + ID_GAP;
        Fuzzer {
            random,
            donors,
            rules,
            steps_left: limits.steps,
            max_size: module.size() as u64 + limits.instructions,
            max_inlined_size: module.inlined_size().saturating_add(limits.inlined),
            room: (limits.instructions, limits.inlined),
            stride: limits.stride,
            large_room: limits.stride * STRIDES_PER_THOUSAND * limits.steps.max(1000) as u64 / 1000,
            on_step: Box::new(on_step),
            index: index::Index::new(module, limits.steps),
            next_id: Cell::new(first_id),
            unspent_id: first_id,
            cx,
        }
    }

    pub(crate) fn finish(self) -> Context {
        self.cx
    }

    /// Takes back the ids that the last attempt drew and did not spend.
    pub(super) fn start_attempt(&mut self) {
        self.next_id.set(self.unspent_id);
    }

    pub(super) fn donors(&self) -> &'a Donors {
        self.donors
    }

    pub(super) fn rules(&self) -> Rules<'a> {
        self.rules
    }

    pub(crate) fn steps_left(&self) -> usize {
        self.steps_left
    }

    /// Whether the run has no room for another small step.
    pub(crate) fn is_spent(&self) -> bool {
        let (room, inlined_room) = self.room;
        self.steps_left() == 0 || room.min(inlined_room) < SMALL_STEP.min(self.steps_left() as u64 * 4)
    }

    fn measure_room(&mut self) {
        let module = self.module();
        self.room = (
            self.max_size.saturating_sub(module.size() as u64),
            self.max_inlined_size.saturating_sub(module.inlined_size()),
        );
    }

    /// Whether one step may add `instructions` to `func`, or to a new function. No step gets more than a part of
    /// what is left, so that one cannot end the run.
    pub(super) fn afford(&self, func: Option<Func>, instructions: usize) -> Option<()> {
        let (room, inlined_room) = self.room;
        let (instructions, copies) = (instructions as u64, func.map_or(1, |func| self.module().copies(func)));
        let inlined = instructions.saturating_mul(copies);
        let is_modest = instructions <= SMALL_STEP || instructions <= self.stride && inlined <= self.large_room;
        (is_modest && instructions <= room / 2 && inlined <= inlined_room / 4).then_some(())
    }

    /// Whether one step may add to `caller` a call of a function that has `inlined_size` instructions once inlined.
    pub(super) fn afford_call(&self, caller: Func, inlined_size: u64) -> Option<()> {
        let inlined = inlined_size.saturating_mul(self.module().copies(caller));
        let most = (STRIDES_PER_CALL * self.stride).min(self.large_room).max(SMALL_STEP);
        (inlined <= most.min(self.room.1 / 4)).then_some(())
    }

    /// The most instructions that one step may add in this run.
    pub(super) fn stride(&self) -> u64 {
        self.stride
    }

    /// Whether a small step may be made in `func`.
    fn may_edit(&self, func: Func) -> bool {
        let module = self.module();
        !module.has_opaque_code(func) && (module.copies(func) - 1) * SMALL_STEP <= self.room.1
    }

    /// An id that no recorded step names.
    pub(super) fn fresh_id(&self) -> u32 {
        self.next_id.replace(self.next_id.get().saturating_add(1))
    }

    /// What [`Fuzzer::fresh_id`] will return next. Those after it count up.
    pub(super) fn next_fresh_id(&self) -> u32 {
        self.next_id.get()
    }

    pub(super) fn fresh_ids(&self, count: usize) -> Vec<u32> {
        (0..count).map(|_| self.fresh_id()).collect()
    }

    /// Checks, applies and records a step. `None` if it is rejected, has a hazard, or is over the run's limit.
    pub(super) fn commit<T: Transformation + Into<proto::Transformation>>(&mut self, step: T) -> Option<()> {
        self.commit_or_return(step).ok()
    }

    /// As [`Fuzzer::commit`], but a step that is not committed comes back.
    pub(super) fn commit_or_return<T: Transformation + Into<proto::Transformation>>(
        &mut self,
        step: T,
    ) -> Result<(), T> {
        match step.check(&self.cx) {
            Ok(plan) => self.commit_checked(step, plan),
            Err(_) => Err(step),
        }
    }

    /// The rest of [`Fuzzer::commit_or_return`], given what the step's `check` returns.
    pub(super) fn commit_checked<T: Transformation + Into<proto::Transformation>>(
        &mut self,
        step: T,
        plan: T::Plan,
    ) -> Result<(), T> {
        if self.steps_left == 0 || self.room.0 == 0 {
            return Err(step);
        }
        let before = self.module().inlined_size();
        match admit(&step, &plan, &self.cx) {
            Ok(hazard) if hazard.is_none_or(|it| self.rules.lift(it)) => step.apply(plan, &mut self.cx.edit()),
            _ => return Err(step),
        }
        self.account(step.into(), before);
        Ok(())
    }

    /// Takes in a step that has been applied to a module of that inlined size.
    #[inline(never)]
    fn account(&mut self, step: proto::Transformation, before: u64) {
        (self.on_step)(step);
        self.steps_left -= 1;
        let growth = self.module().inlined_size().saturating_sub(before);
        self.large_room = self.large_room.saturating_sub(if growth > 2 * SMALL_STEP { growth } else { 0 });
        self.measure_room();
        self.unspent_id = self.next_id.get();
        self.index.catch_up(self.cx.module());
    }
}
