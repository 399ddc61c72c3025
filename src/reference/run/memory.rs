//! The memory that invocations share: buffers, images and Workgroup variables.
//!
//! What is never written is read from the job's bytes. The rest is cut into cells as it is touched. A scalar that is
//! wider than a cell is kept whole in each that it covers, so it loses nothing unless it is read as something else.

use rustc_hash::{FxHashMap, FxHashSet};

use super::races::{Clock, Fault, Phase, Stamp};
use crate::arithmetic::{Cause, Kind, Value, bitcast, packing};
use crate::reference::code::instr::Class;
use crate::reference::code::pointer::{LOCAL, PAST_THE_END, Pointer};
use crate::reference::code::program::{Initial, Program, Region, View};
use crate::reference::code::pure::put;
use crate::reference::limits;

const PAGE: usize = 32;

#[derive(Clone, Copy)]
pub(super) struct Cell {
    pub value: Value,
    /// That of the scalar that was stored, and which of its cells this is.
    pub kind: Kind,
    part: u8,
    pub has_phase: bool,
    pub write: Stamp,
    pub reads: [Stamp; 2],
    /// The view through which it was last accessed, or 0.
    pub view: u32,
}

/// The cells of one region.
#[derive(Default)]
pub(super) struct Cells {
    /// For each page of the region, 0 or one more than its place in `pages`.
    index: Vec<u32>,
    /// Each with its number.
    pages: Vec<(u32, Box<[Cell; PAGE]>)>,
    /// By their first cell.
    pub phases: FxHashMap<u32, Phase>,
}

/// A region, a cell, and a time.
pub(super) type Moment = (usize, u32, u32);

pub(super) struct Memory<'a> {
    program: &'a Program<'a>,
    pub cells: Vec<Cells>,
    pub clock: Clock,
    /// Words that must read as open from a time on, because of what the run does later.
    pub contended: FxHashSet<Moment>,
    /// Any invocation may be run more than once.
    pub is_reshaded: bool,
    pub bytes: usize,
    /// How many cells have been set up, which takes time.
    pub made: u64,
}

/// The cells that a scalar covers.
#[derive(Clone, Copy)]
pub(super) struct Span {
    pub region: usize,
    pub first: u32,
    pub count: u32,
}

fn from_bytes(bytes: &[u8], offset: usize, size: usize) -> Value {
    let bytes = bytes.get(offset..offset + size).unwrap_or_default();
    Value::Bits(match *bytes {
        [a, b, c, d] => u32::from_le_bytes([a, b, c, d]).into(),
        _ => bytes.iter().rev().fold(0, |all, byte| all << 8 | u64::from(*byte)),
    })
}

impl Cells {
    #[inline]
    pub fn get(&self, cell: u32) -> Option<&Cell> {
        let page = self.index.get(cell as usize / PAGE)?.checked_sub(1)?;
        Some(&self.pages[page as usize].1[cell as usize % PAGE])
    }

    /// The cells that may have been written, in order.
    pub fn written(&self) -> impl Iterator<Item = (u32, &Cell)> {
        let pages = self.index.iter().filter_map(|place| self.pages.get(place.checked_sub(1)? as usize));
        pages
            .flat_map(|(page, cells)| (page * PAGE as u32..).zip(cells.iter()))
            .filter(|(_, cell)| cell.write.time != 0 || cell.has_phase)
    }

    /// The scalar that was stored at `first`, if that is as wide as `count` cells and still whole.
    #[inline]
    pub fn whole(&self, first: u32, count: u32, width: u32) -> Option<&Cell> {
        let is_part =
            |part: u32| self.get(first + part).is_some_and(|it| it.kind.width() == width && u32::from(it.part) == part);
        self.get(first).filter(|cell| cell.part == 0 && cell.kind.width() == width && (1..count).all(is_part))
    }
}

impl Cell {
    /// Its own bits, of which it has `width`.
    pub fn piece(&self, width: u32) -> Value {
        let integer = bitcast(self.value, self.kind, Kind::Int(self.kind.width() as u8));
        if self.kind.width() == width { integer } else { packing::part(integer, width, self.part.into()) }
    }

    #[inline(always)]
    pub fn set(&mut self, value: Value, kind: Kind, part: u32) {
        put(&mut self.value, value, 0);
        (self.kind, self.part) = (kind, part as u8);
    }
}

impl<'a> Memory<'a> {
    pub fn new(program: &'a Program<'a>, contended: FxHashSet<Moment>, is_reshaded: bool) -> Self {
        let cells = program.regions.iter().map(|_| Cells::default()).collect();
        Self { program, cells, clock: Clock::default(), contended, is_reshaded, bytes: 0, made: 0 }
    }

    pub fn start_group(&mut self) {
        self.clock.start_group();
        for (cells, _) in self.cells.iter_mut().zip(&self.program.regions).filter(|it| it.1.class == Class::Workgroup) {
            self.bytes -= cells.pages.len() * size_of::<[Cell; PAGE]>() + cells.phases.len() * 2 * size_of::<Phase>();
            cells.pages.drain(..).for_each(|(page, _)| cells.index[page as usize] = 0);
            cells.phases = FxHashMap::default();
        }
    }

    #[inline]
    pub fn view(&self, pointer: Pointer) -> Result<View, Fault> {
        match self.program.views.get(pointer.view as usize) {
            Some(view) if pointer.view > LOCAL => Ok(*view),
            _ if pointer.bits() & PAST_THE_END != 0 => Err(Fault::OutOfBounds),
            _ => Err(Fault::Null),
        }
    }

    #[inline(always)]
    pub fn span(&self, pointer: Pointer, kind: Kind) -> Result<(Span, &'a Region<'a>), Fault> {
        let index = self.view(pointer)?.region;
        let region = &self.program.regions[index];
        let (size, shift) =
            region.granule.map_or((1, 0), |granule| (kind.width().div_ceil(8), granule.trailing_zeros()));
        if region.size.checked_sub(size).is_none_or(|last| pointer.offset > last) {
            return Err(Fault::OutOfBounds);
        }
        Ok((Span { region: index, first: pointer.offset >> shift, count: (size >> shift).max(1) }, region))
    }

    /// Counts memory that is about to be taken.
    pub fn reserve(&mut self, bytes: usize) -> Result<(), Fault> {
        self.bytes += bytes;
        if self.bytes > limits::MEMORY_BYTES { Err(Fault::TooLarge) } else { Ok(()) }
    }

    #[cold]
    fn add_page(&mut self, index: usize, page: usize) -> Result<(), Fault> {
        let Region { initial, granule, .. } = self.program.regions[index];
        let (size, known) = (granule.unwrap_or(1) as usize, self.cells[index].index.len());
        self.reserve(size_of::<[Cell; PAGE]>() + 4 * (page + 1).saturating_sub(known))?;
        let cell = |within| Cell {
            value: match initial {
                Initial::Bytes(bytes) => from_bytes(bytes, (page * PAGE + within) * size, size),
                Initial::Everywhere(value) => value,
            },
            kind: Kind::Int(8 * size as u8),
            part: 0,
            has_phase: false,
            write: Stamp::default(),
            reads: Default::default(),
            view: 0,
        };
        let cells = &mut self.cells[index];
        cells.pages.push((page as u32, Box::new(std::array::from_fn(cell))));
        cells.index.resize(known.max(page + 1), 0);
        cells.index[page] = cells.pages.len() as u32;
        self.made += PAGE as u64;
        Ok(())
    }

    #[inline(always)]
    pub fn cell(&mut self, region: usize, cell: u32) -> Result<&mut Cell, Fault> {
        let page = cell as usize / PAGE;
        if self.cells[region].index.get(page).is_none_or(|place| *place == 0) {
            self.add_page(region, page)?;
        }
        let cells = &mut self.cells[region];
        Ok(&mut cells.pages[cells.index[page] as usize - 1].1[cell as usize % PAGE])
    }

    /// Checks an access to one cell against the earlier ones that were not atomic.
    #[inline(always)]
    pub fn check(&mut self, span: Span, index: u32, view: u32, stamp: Stamp, writes: bool) -> Result<&mut Cell, Fault> {
        let (clock, program) = (self.clock, self.program);
        let (class, cell) = (program.regions[span.region].class, self.cell(span.region, index)?);
        clock.check(cell.write, stamp, class)?;
        if writes {
            cell.reads.iter().try_for_each(|read| clock.check(*read, stamp, class))?;
        }
        let last = std::mem::replace(&mut cell.view, view);
        let is_aliased = |view: u32| program.views[view as usize].is_aliased;
        if last != view && last != 0 && (writes || cell.write.time != 0) && !(is_aliased(last) && is_aliased(view)) {
            return Err(Fault::Aliased);
        }
        Ok(cell)
    }

    #[cold]
    fn check_phase(&self, span: Span, index: u32, stamp: Stamp, writes: bool) -> Result<(), Fault> {
        let class = self.program.regions[span.region].class;
        self.cells[span.region].phases.get(&index).map_or(Ok(()), |it| it.check(&self.clock, stamp, writes, class))
    }

    /// The bytes from `pointer` on, if nothing may write them.
    #[inline(always)]
    pub fn unchanging(&self, pointer: Pointer) -> Option<&'a [u8]> {
        match self.program.regions[self.view(pointer).ok()?.region] {
            Region { may_be_written: false, initial: Initial::Bytes(bytes), .. } => {
                bytes.get(pointer.offset as usize..)
            }
            _ => None,
        }
    }

    /// The one cell of a 32-bit scalar that exists already, if an access needs no more than to be checked against it.
    #[inline(always)]
    pub fn plain_cell(&mut self, pointer: Pointer, stamp: Stamp) -> Option<(&mut Cell, &Clock, Class)> {
        let index = self.view(pointer).ok()?.region;
        let (region, cells) = (&self.program.regions[index], &mut self.cells[index]);
        let number = match region.granule {
            None if pointer.offset < region.size => pointer.offset as usize,
            Some(4) if pointer.offset / 4 < region.size / 4 => pointer.offset as usize / 4,
            _ => return None,
        };
        let page = cells.index.get(number / PAGE)?.checked_sub(1)?;
        let cell = &mut cells.pages[page as usize].1[number % PAGE];
        let is_plain = (cell.view == pointer.view || cell.view == 0)
            && !cell.has_phase
            && cell.kind.width() == 32
            && !self.is_reshaded;
        (is_plain && self.clock.check(cell.write, stamp, region.class).is_ok()).then_some((
            cell,
            &self.clock,
            region.class,
        ))
    }

    /// With no stamp it leaves no trace.
    #[inline(always)]
    pub fn read(&mut self, pointer: Pointer, kind: Kind, stamp: Option<Stamp>) -> Result<Value, Fault> {
        let (span, region) = self.span(pointer, kind)?;
        if let (false, Initial::Bytes(bytes)) = (region.may_be_written, region.initial) {
            return Ok(from_bytes(bytes, pointer.offset as usize, kind.width().div_ceil(8) as usize));
        }
        let Some(stamp) = stamp else { return Ok(Cause::Helper.into()) };
        let (clock, mut is_own) = (self.clock, true);
        for index in span.first..span.first + span.count {
            let cell = self.check(span, index, pointer.view, stamp, false)?;
            is_own &= cell.write.is_by(stamp.who) && !cell.has_phase;
            clock.note_read(&mut cell.reads, stamp, region.class);

            if cell.has_phase {
                self.check_phase(span, index, stamp, false)?;
            }
            if self.is_reshaded && self.contended.contains(&(span.region, index, 0)) {
                return Ok(Cause::Reshaded.into());
            }
        }
        // What one invocation knows of its lane means nothing to another.
        Ok(match self.value(span, kind) {
            Value::Token(_) if !is_own => Cause::Subgroup.into(),
            value => value,
        })
    }

    /// What the cells hold, which must exist.
    #[inline]
    pub fn value(&self, span: Span, kind: Kind) -> Value {
        let (cells, granule) = (&self.cells[span.region], self.program.regions[span.region].granule);
        let Some(granule) = granule else { return cells.get(span.first).map_or(Value::Bits(0), |cell| cell.value) };
        if let Some(cell) = cells.whole(span.first, span.count, kind.width()) {
            return bitcast(cell.value, cell.kind, kind);
        }
        let pieces = (span.first..span.first + span.count).filter_map(|index| cells.get(index));
        let pieces: smallvec::SmallVec<[Value; 8]> = pieces.map(|cell| cell.piece(8 * granule)).collect();
        bitcast(packing::join(&pieces, 8 * granule), Kind::Int(kind.width() as u8), kind)
    }

    #[inline(always)]
    pub fn write(&mut self, pointer: Pointer, kind: Kind, value: Value, stamp: Stamp) -> Result<(), Fault> {
        let (span, region) = self.span(pointer, kind)?;
        if !region.may_be_written {
            return Err(Fault::ReadOnly);
        }
        for index in span.first..span.first + span.count {
            let cell = self.check(span, index, pointer.view, stamp, true)?;
            let (has_phase, was_read) = (cell.has_phase, cell.reads.iter().any(|read| read.is_by(stamp.who)));
            cell.write = stamp;
            cell.set(value, kind, index - span.first);
            if has_phase {
                self.check_phase(span, index, stamp, true)?;
            }
            if self.is_reshaded && was_read {
                self.contended.insert((span.region, index, 0));
            }
        }
        Ok(())
    }
}
