//! Differences between neighbouring invocations.

use super::thread::Thread;
use crate::arithmetic::{Cause, Kind, Value, hull};
use crate::reference::code::instr::Derivative;

/// Gives each of `threads` the derivative for any way of cutting the picture into quads.
///
/// `paths` has, for each invocation row by row, how many of `threads` it takes to know its value. Rows are `width` long.
pub(super) fn in_picture(derivative: &Derivative, threads: &mut [Thread], paths: &[u8], width: usize) {
    let Derivative { floats, to, from, axis, is_fine } = *derivative;
    let (kind, unknown) = (Kind::Float(floats.format), Value::from(Cause::Path));
    let mut values = vec![(0, unknown); paths.len()];
    for thread in threads.iter() {
        let (own, (count, value)) = (thread.regs[from as usize], &mut values[thread.who as usize]);
        *value = if *count == 0 { own } else { hull(kind, *value, own) };
        *count += 1;
    }
    let value = |at: usize| values.get(at).filter(|it| it.0 == paths[at]).map_or(unknown, |it| it.1);
    let [along, across] = if axis == 0 { [1, width] } else { [width, 1] };
    let steps: Vec<Value> = (0..paths.len()).map(|at| floats.subtract(value(at + along), value(at))).collect();
    let step = |at: usize| steps.get(at).copied().unwrap_or(unknown);
    let either: Vec<Value> = (0..paths.len()).map(|at| hull(kind, step(at), step(at.wrapping_sub(along)))).collect();
    let fine = |at: usize| either.get(at).copied().unwrap_or(unknown);
    for thread in threads {
        let at = thread.who as usize;
        let coarse = || hull(kind, fine(at), hull(kind, fine(at + across), fine(at.wrapping_sub(across))));
        let result = if is_fine { fine(at) } else { coarse() };
        // Only the invocation's own value is sure to count.
        let is_own = thread.regs[from as usize].level() == result.level();
        thread.regs[to as usize] = if is_own { result } else { result.softened() }.arising_at(thread.pc + 1);
    }
}

/// The derivative for the invocation at `corner` of a compute shader's quad, whose values are given row by row.
pub(super) fn in_quad(derivative: &Derivative, values: [Value; 4], corner: usize) -> Value {
    let (floats, bit) = (derivative.floats, 1 << derivative.axis);
    let step = |corner: usize| floats.subtract(values[corner | bit], values[corner & !bit]);
    if derivative.is_fine { step(corner) } else { hull(Kind::Float(floats.format), step(0), step(3)) }
}
