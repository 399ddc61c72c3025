//! Turns the memory and the attachments of a finished run into results.

use super::machine::Machine;
use super::memory::Cells;
use super::picture::Canvas;
use super::texels;
use crate::arithmetic::{Cause, Floats, Format, Kind, Level, Value};
use crate::exec::{Allowed, Loose, Output, Store};
use crate::reference::code::program::Program;

/// What a value in memory may be, with the bits that stand for it in a picture, if any do.
fn allowed(program: &Program, value: Value, kind: Kind) -> (Allowed, Option<u64>, Cause) {
    let cause = value.doubt().map_or(Cause::ZeroSign, |(cause, _)| cause);
    match (value, kind) {
        (Value::Unknown { .. } | Value::Token(_), _) => {
            (if cause.level() == Level::Poison { Allowed::Undefined } else { Allowed::Open }, None, cause)
        }
        (Value::Bits(bits), Kind::Float(format)) if !format.decode(bits).is_finite() || format.decode(bits) == 0.0 => {
            let (x, is_kept) =
                (format.decode(bits), program.traits.preserves_specials[format.width().ilog2() as usize - 4]);
            match x {
                _ if is_kept && !x.is_nan() => (Allowed::exactly(bits), Some(bits), cause),
                0.0 => (Allowed::Floats { low: 0.0, high: 0.0, format }, Some(bits), cause),
                _ => (Allowed::Open, Some(bits), Cause::NotFinite),
            }
        }
        (Value::Bits(bits), _) => (Allowed::exactly(bits), Some(bits), cause),
        (Value::Span { low, extent, step, .. }, Kind::Int(_) | Kind::Bool) => {
            (Allowed::Bits { low, extent }, Some(low.wrapping_add(((extent >> step) / 2) << step)), cause)
        }
        (_, Kind::Float(format)) => match Floats::from(format).limits(value) {
            Ok((low, high)) => {
                let middle = format.encode(f64::midpoint(low, high) + 0.0);
                let is_single = low == high && low != 0.0;
                let format = if format == Format::Relaxed { Format::Single } else { format };
                (
                    if is_single { Allowed::exactly(middle) } else { Allowed::Floats { low, high, format } },
                    Some(middle),
                    cause,
                )
            }
            Err(_) => (Allowed::Open, None, cause),
        },
        _ => (Allowed::Open, None, cause),
    }
}

#[inline(always)]
fn put(program: &Program, output: &mut Output, offset: usize, (value, kind): (Value, Kind), store: Store) {
    let size = kind.width().div_ceil(8) as usize;
    let Some(bytes) = output.contents.get_mut(offset..offset + size) else { return };
    if let (Value::Bits(bits), Kind::Int(32)) = (value, kind) {
        bytes.copy_from_slice(&(bits as u32).to_le_bytes());
    } else {
        let (allowed, bits, cause) = allowed(program, value, kind);
        bits.inspect(|bits| bytes.iter_mut().zip(bits.to_le_bytes()).for_each(|(byte, new)| *byte = new));
        if !matches!(allowed, Allowed::Bits { extent: 0, .. }) {
            let origin = value.doubt().and_then(|(_, origin)| program.origin(origin));
            output.loose.push(Loose { offset, size, allowed, cause, origin });
        }
    }
    for word in offset / 4..(offset + size).div_ceil(4) {
        output.writers.add(word, store, || program.site(store.instruction));
    }
}

/// Fills in a buffer or an image that the run may have written.
pub(super) fn of_memory(machine: &Machine, output: &mut Output) {
    let program = machine.program;
    let Some(index) = program.regions.iter().position(|region| region.place == Some(output.place)) else { return };
    let (cells, granule): (&Cells, u32) = (&machine.memory.cells[index], program.regions[index].granule.unwrap_or(4));
    let mut next = 0;
    for (number, cell) in cells.written() {
        let atomic = if cell.has_phase { cells.phases.get(&number).and_then(|phase| phase.last_writer) } else { None };
        let last = atomic.filter(|atomic| atomic.time >= cell.write.time).unwrap_or(cell.write);
        if number < next || last.time == 0 {
            continue;
        }
        let count = |kind: Kind| (kind.width() >> (8 * granule).trailing_zeros()).max(1);
        let scalar = match cells.whole(number, count(cell.kind), cell.kind.width()) {
            Some(_) => (cell.value, cell.kind),
            None => (cell.piece(8 * granule), Kind::Int(8 * granule as u8)),
        };
        next = number + count(scalar.1);
        put(
            program,
            output,
            number as usize * granule as usize,
            scalar,
            Store { who: last.who, instruction: last.pc() },
        );
    }
}

/// Fills in an attachment.
pub(super) fn of_canvas(program: &Program, canvas: &Canvas, output: &mut Output) {
    let channels: Vec<_> = canvas.channels.iter().filter(|channel| channel.place == output.place).collect();
    let Some(first) = channels.first() else { return };
    let kind = texels::stored_kind(first.image.format);
    for pixel in 0..first.pixels.len() {
        let who = canvas.who(pixel);
        for channel in &channels {
            if let Some((value, origin)) = channel.pixels[pixel] {
                put(program, output, channel.offset(pixel), (value, kind), Store { who, instruction: origin - 1 });
            }
        }
    }
}
