//! Runs one job, again if need be, and collects its results.

use rustc_hash::FxHashSet;

use super::machine::Machine;
use super::memory::Memory;
use super::picture::Canvas;
use super::thread::Halt;
use super::trace::Trace;
use super::{compute, fragment, outputs};
use crate::exec::job::{Bytes, Stage};
use crate::exec::{Grid, Job, Results, Undefined, Writers};
use crate::reference::code::program::Program;
use crate::reference::limits;

/// A run that runs out of fuel within this much of reading an atomic is taken to be waiting for another invocation.
const SPIN_FUEL: i64 = 1000;

/// Adds the outputs of job number `index` to `results`, even if it ends as spoiled.
pub(in crate::reference) fn job<'a>(
    program: &'a Program<'a>,
    (index, job): (usize, &'a Job),
    fuel: u64,
    results: &mut Results,
    trace: Option<&mut Trace>,
) -> Result<(), Halt> {
    let size = program.workgroup_size;
    if size.iter().fold(1_u64, |all, size| all.saturating_mul((*size).into())) > limits::WORKGROUP_INVOCATIONS {
        return Err(Halt::Unsupported(format!(
            "a workgroup has more than {} invocations",
            limits::WORKGROUP_INVOCATIONS
        )));
    }
    let (fuel, mut contended, mut runs) = (fuel.min(u32::MAX.into()).cast_signed(), FxHashSet::default(), 0);
    let (machine, canvas, ending) = loop {
        let mut canvas = if let Stage::Fragment(draw) = &job.stage { Some(Canvas::new(program, draw)) } else { None };
        let (known, is_draw) = (contended.len(), canvas.is_some());
        let mut machine = Machine {
            program,
            grid: canvas
                .as_ref()
                .map_or(Grid::Dispatch { size, groups: job.workgroups }, |it| Grid::Picture { width: it.size[0] }),
            memory: Memory::new(program, contended, is_draw),
            tokens: Default::default(),
            trace: Trace::default(),
            fuel,
            fuel_at_atomic: None,
            may_fork: is_draw && !program.has_side_effects(),
        };
        let ending = match &mut canvas {
            Some(canvas) => fragment::draw(&mut machine, canvas),
            None => compute::dispatch(&mut machine, size, job.workgroups),
        };
        runs += 1;
        if machine.memory.contended.len() == known {
            break (machine, canvas, ending);
        }
        if runs > limits::RERUNS || matches!(ending, Err(Halt::OutOfFuel)) {
            break (
                machine,
                canvas,
                Err(Halt::Spoiled("too much depends on the order in which invocations run".into())),
            );
        }
        contended = machine.memory.contended;
    };
    results.work += (fuel - machine.fuel).max(0).cast_unsigned();
    let first = results.outputs.len();
    results.add(index, job, job.writables().iter().map(|writable| Bytes(writable.initial.to_vec())).collect());
    for output in results.outputs[first..].iter_mut().filter(|_| ending.is_ok()) {
        output.writers = Writers::new(machine.grid);
        outputs::of_memory(&machine, output);
        canvas.iter().for_each(|canvas| outputs::of_canvas(program, canvas, output));
    }
    let at_atomic = machine.fuel_at_atomic.map(|left| left - machine.fuel);
    if let Some(trace) = trace {
        trace.merge(machine.trace);
    }
    ending.map_err(|halt| match halt {
        Halt::OutOfFuel if at_atomic.is_some_and(|since| since < SPIN_FUEL) => {
            Halt::Unsupported("an invocation seems to wait for another, which Vulkan does not promise to run".into())
        }
        // Invocations that never ran might have changed what the atomic gave.
        Halt::Undefined(undefined) if at_atomic.is_some() => {
            Halt::Undefined(Undefined { is_certain: false, ..undefined })
        }
        halt => halt,
    })
}
