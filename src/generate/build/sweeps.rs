//! Counted loops over arrays, one straight after another, with subscripts that follow the counter. Optimisers fuse, split,
//! peel and vectorise such loops, and must first work out which iterations meet.

use spirv::{Op, StorageClass};

use super::loops::{Form, MAX_REPEATS, Plan};
use super::state::{Builder, Root};
use crate::generate::buffers::Role;
use crate::generate::code::Value;
use crate::generate::features::Feature;
use crate::generate::induction::Course;
use crate::generate::types::{Aggregate, Basic, Class, Ty};

/// The most that a subscript adds to a multiple of the counter.
const MAX_OFFSET: u32 = 2;

impl Builder<'_> {
    pub(super) fn sweep_statement(&mut self) {
        let trips = self.pick(&[2, 3, 4, 4]);
        let needed = [Feature::Arrays, Feature::DynamicIndices, Feature::Variables];
        if !needed.into_iter().all(|it| self.has(it)) || trips * self.nest.repeats > MAX_REPEATS {
            return self.loop_statement();
        }
        let (ty, length) = (Basic::INT.with_class(self.sign()), 2 * trips + MAX_OFFSET + 1);
        let array =
            self.machine.code.types.intern(Aggregate::Array { element: ty.into(), length: Some(length), stride: None });
        let arrays: Vec<Root> = (0..self.pick(&[1, 2, 2])).map(|_| self.array(array)).collect();
        let [zero, end] = [0, trips].map(|number| self.machine.constant(ty, number.into()));
        let plan = match self.random.percent(75) {
            true => Plan { course: Course::plain(ty), start: zero, bound: end, is_uniform: true },
            false => Plan { course: Course::backwards(ty), start: end, bound: zero, is_uniform: true },
        };
        let (form, outside) = (self.pick(&[Form::Header, Form::Top, Form::Top]), self.value(ty.into(), 0));
        for _ in 0..self.pick(&[1, 2, 2, 2, 3]) {
            let done = self.counted_loop(form, &plan, trips, &[], |this, counter| {
                (0..this.pick(&[1, 1, 2])).for_each(|_| this.assign_element(&arrays, counter, trips, outside));
                if this.uses(Feature::Selections, 40) {
                    this.in_some_trips(counter, trips, |this| this.assign_element(&arrays, counter, trips, outside));
                }
            });
            self.begin(done.merge);
        }
        for _ in 0..3 {
            let index = self.index(self.random.range(0..=trips + 1));
            let pointer = self.pointer_into(self.pick(&arrays), &[index]);
            let value = self.load(pointer);
            self.observe(value);
        }
    }

    fn array(&mut self, ty: Ty) -> Root {
        let in_buffer = self.uses(Feature::BufferMemory, 50).then(|| self.slot(Role::Scratch, ty)).flatten();
        in_buffer.unwrap_or_else(|| Root::Pointer(self.local_variable(ty, StorageClass::Function)))
    }

    /// Under a test of the counter, so that the first or the last trips differ and can be peeled off.
    fn in_some_trips(&mut self, counter: Value, trips: u32, build: impl FnOnce(&mut Self)) {
        use Op::*;
        let limit = self.machine.constant(self.machine.basic(counter), self.random.range(0..=trips).into());
        let mut operands = [counter, limit];
        self.random.shuffle(&mut operands);
        let test = self.pick(&[SLessThan, SLessThanEqual, SGreaterThan, SGreaterThanEqual, IEqual, INotEqual]);
        let is_unsigned = self.machine.basic(counter).class == Class::Unsigned;
        let condition =
            self.machine.op(if is_unsigned { self.pick(&[ULessThan, IEqual]) } else { test }, Basic::BOOL, &operands);
        let [arm, merge] = [(); 2].map(|()| self.machine.add_block());
        self.end(self.selection_header(merge), self.conditional(condition, [arm, merge]));
        self.begin(arm);
        build(self);
        self.branch(merge);
        self.begin(merge);
    }

    /// Such as `a[i + 1] = b[2 * i] - i`.
    fn assign_element(&mut self, arrays: &[Root], counter: Value, trips: u32, outside: Value) {
        let [source, target] = [(); 2].map(|()| {
            let subscript = self.subscript(counter, trips);
            self.pointer_into(self.pick(arrays), &[subscript])
        });
        let operands = [self.load(source), self.pick(&[counter, outside, outside])];
        let op = self.pick(&[Op::IAdd, Op::IAdd, Op::ISub, Op::BitwiseXor]);
        let value = self.machine.op(op, self.machine.basic(counter), &operands);
        self.store(target, value);
    }

    /// For a counter from 0 to `trips`.
    fn subscript(&mut self, counter: Value, trips: u32) -> Value {
        let ty = self.machine.basic(counter);
        let [offset, two, end] =
            [self.random.range(1..=MAX_OFFSET), 2, trips].map(|number| self.machine.constant(ty, number.into()));
        let scaled = match self.random.below(10) {
            0 => return offset,
            1 => self.machine.op(Op::IMul, ty, &[counter, two]),
            2 => self.machine.op(Op::ISub, ty, &[end, counter]),
            _ => counter,
        };
        if self.random.percent(40) { self.machine.op(Op::IAdd, ty, &[scaled, offset]) } else { scaled }
    }
}
