//! Makes values part of the result. In a compute shader each has a member of its own, so a report can name it.

use spirv::Op;

use super::state::{Builder, Root};
use crate::generate::buffers::Role;
use crate::generate::cells::ROWS;
use crate::generate::code::Value;
use crate::generate::options::Stage;
use crate::generate::types::{Basic, Class, Ty};

/// What an integer output holds until it is written. A float holds zero, which is never written.
const UNWRITTEN: u64 = 77;

impl Builder<'_> {
    /// Of a large composite, only a few parts.
    pub(super) fn observe(&mut self, value: Value) {
        let ty = self.machine.ty(value);
        if let Ty::Basic(basic) = ty {
            return self.observe_basic(value, basic);
        }
        for _ in 0..self.machine.code.types.leaves(ty).min(self.pick(&[1, 2, 3])) {
            let mut path = self.path(ty);
            let types = &self.machine.code.types;
            while let (part @ (Ty::Aggregate(_) | Ty::Matrix(..)), _) = types.follow(ty, &path) {
                path.push(self.random.range(0..=types.parts(part) - 1));
            }
            let part = self.extract(value, &path);
            self.observe(part);
        }
    }

    fn observe_basic(&mut self, value: Value, ty: Basic) {
        let stored = self.stored_type(ty);
        let value = if ty.class == Class::Bool {
            let [one, zero] = [1, 0].map(|bits| self.machine.constant(stored, bits));
            self.machine.op(Op::Select, stored, &[value, one, zero])
        } else {
            self.resized(value, stored.width)
        };
        if self.swarm.stage == Stage::Fragment {
            return self.observe_in_colours(value);
        }
        let initial = vec![[if ty.is_float() { 0 } else { UNWRITTEN }; ROWS]; ty.count.into()];
        let slot = self.buffers[Role::Outputs as usize].add(&mut self.machine, stored.into(), initial);
        let pointer = self.pointer_into(Root::Slot(Role::Outputs, slot), &[]);
        self.write_output(pointer, value, self.may_repeat() && !ty.is_float() && self.random.percent(70));
    }

    fn may_repeat(&self) -> bool {
        self.nest.repeats > 1 || self.nest.call_depth > 0
    }

    /// If it `accumulates`, what was there still counts.
    fn write_output(&mut self, pointer: Value, mut value: Value, accumulates: bool) {
        if accumulates {
            let ty = self.machine.basic(value);
            let (old, factor) = (self.machine.op(Op::Load, ty, &[pointer]), self.machine.constant(ty, 33));
            let scaled = self.machine.op(Op::IMul, ty, &[old, factor]);
            value = self.machine.op(Op::IAdd, ty, &[scaled, value]);
        }
        self.store(pointer, value);
    }

    /// The outputs' words take turns.
    fn observe_in_colours(&mut self, value: Value) {
        let ty = self.machine.basic(value);
        let words = self.colours.len() as u32 * 4;
        for component in 0..u32::from(ty.count) {
            let scalar = if ty.count == 1 { value } else { self.extract(value, &[component]) };
            for word in self.words_of(scalar) {
                let place = self.colour_words % words;
                let index = self.index(place % 4);
                let pointer = self.pointer_into(Root::Pointer(self.colours[place as usize / 4]), &[index]);
                self.write_output(pointer, word, self.may_repeat() || self.colour_words >= words);
                self.colour_words += 1;
            }
        }
    }

    fn words_of(&mut self, scalar: Value) -> Vec<Value> {
        let ty = self.machine.basic(scalar);
        if ty.width == 64 {
            let both = self.machine.op(Op::Bitcast, Basic::UINT.with_count(2), &[scalar]);
            return vec![self.extract(both, &[0]), self.extract(both, &[1])];
        }
        let word = self.resized(scalar, 32);
        vec![self.with_sign(word, Class::Unsigned)]
    }
}
