//! The attachments of a draw.

use spirv::BuiltIn;

use super::machine::Machine;
use super::texels;
use super::thread::{Halt, Thread};
use crate::arithmetic::{Cause, Floats, Format, Kind, Level, Value, hull};
use crate::exec::Invocation;
use crate::exec::job::{Draw, Image, Place, TARGET_SIZE};
use crate::reference::code::program::{Colour, Outlet, Program};

/// One channel of one attachment.
pub(super) struct Channel<'a> {
    pub place: Place,
    pub image: &'a Image,
    pub component: usize,
    source: Option<Colour>,
    /// For each pixel, what the channel may hold and the instruction that wrote it, as an origin.
    pub pixels: Vec<Option<(Value, u32)>>,
}

pub(super) struct Canvas<'a> {
    pub size: [u32; 2],
    pub channels: Vec<Channel<'a>>,
}

impl Channel<'_> {
    /// In bytes.
    pub fn size(&self) -> usize {
        self.image.format.channel.size()
    }

    pub fn offset(&self, pixel: usize) -> usize {
        pixel * self.image.format.texel_size() + self.component * self.size()
    }

    fn initial(&self, pixel: usize) -> Value {
        let bytes = self.image.texels.0.iter().skip(self.offset(pixel)).take(self.size());
        Value::Bits(bytes.rev().fold(0, |all, byte| all << 8 | u64::from(*byte)))
    }

    fn put(&mut self, pixel: usize, value: Value, writer: u32) {
        let kind = texels::stored_kind(self.image.format);
        self.pixels[pixel] =
            Some(self.pixels[pixel].map_or((value, writer), |(old, writer)| (hull(kind, old, value), writer)));
    }

    /// What the invocation gives it.
    fn shaded(&self, machine: &Machine, thread: &Thread) -> Result<Value, Halt> {
        let Some(Colour { outlet, kind, is_signed, .. }) = self.source else { return Ok(Cause::Masked.into()) };
        let value = thread.regs[outlet.register as usize];
        if self.place == Place::Depth {
            if matches!(value, Value::Unknown { cause: Cause::Uninitialised, origin } if origin > machine.program.start)
            {
                return Err(Halt::Undefined(machine.undefined(
                    thread,
                    "the depth is to be replaced, and is not written",
                    true,
                )));
            }
            let is_outside =
                Floats::from(Format::Single).limits(value).is_ok_and(|(low, high)| low < 0.0 || high > 1.0);
            if is_outside || machine.program.traits.tests_early {
                return Ok(Cause::Unbounded.into());
            }
        }
        Ok(texels::encode(self.image.format, value, kind, is_signed))
    }
}

impl<'a> Canvas<'a> {
    pub fn new(program: &Program, draw: &'a Draw) -> Self {
        let any = draw.colours.first().map(|colour| &colour.image).or(draw.depth.as_ref());
        let size = any.map_or([TARGET_SIZE; 2], |image| [image.extent[0], image.extent[1]]);
        let channel = |place, image, component, source| Channel {
            place,
            image,
            component,
            source,
            pixels: vec![None; size[0] as usize * size[1] as usize],
        };
        let mut channels = Vec::new();
        for target in &draw.colours {
            for component in
                (0..target.image.format.channels).filter(|component| target.write_mask >> component & 1 == 1)
            {
                let is_it = |it: &&Colour| (it.location, it.component as usize) == (target.location, component);
                let source = program.colours.iter().find(is_it).copied();
                channels.push(channel(Place::Colour { location: target.location }, &target.image, component, source));
            }
        }
        let kind = Kind::Float(Format::Single);
        let depth = |outlet: Outlet| Colour { outlet, kind, is_signed: false, location: 0, component: 0 };
        channels.extend(
            draw.depth.iter().map(|it| channel(Place::Depth, it, 0, program.output(BuiltIn::FragDepth).map(depth))),
        );
        Self { size, channels }
    }

    pub fn index(&self, pixel: [i32; 2]) -> Option<usize> {
        let [x, y] = [0, 1].map(|axis| u32::try_from(pixel[axis]).ok().filter(|place| *place < self.size[axis]));
        Some(y? as usize * self.size[0] as usize + x? as usize)
    }

    fn index_of(&self, machine: &Machine, thread: &Thread) -> Option<usize> {
        if let Invocation::Pixel(pixel) = machine.grid.invocation(thread.who) { self.index(pixel) } else { None }
    }

    /// The number of the invocation that shades a pixel.
    pub fn who(&self, pixel: usize) -> u32 {
        let (pixel, width) = (pixel as u32, self.size[0]);
        (pixel / width + 1) * (width + 2) + pixel % width + 1
    }

    /// Adds the outputs of one path through a pixel to what the pixel may hold.
    pub fn paint(&mut self, machine: &Machine, thread: &Thread, is_discarded: bool) -> Result<(), Halt> {
        let Some(pixel) = self.index_of(machine, thread) else { return Ok(()) };
        let mask = machine.program.output(BuiltIn::SampleMask).filter(|_| !is_discarded);
        let mask = mask.map_or(Value::Bits(1), |outlet| thread.regs[outlet.register as usize]);
        let Value::Bits(mask) = mask else {
            self.leave_open(
                machine,
                thread,
                if mask.level() == Some(Level::Open) { Cause::Path } else { Cause::Masked },
            );
            return Ok(());
        };
        for channel in &mut self.channels {
            let is_early = channel.place == Place::Depth && machine.program.traits.tests_early;
            if (is_discarded || mask & 1 == 0) && !is_early {
                channel.put(pixel, channel.initial(pixel), thread.pc + 1);
                continue;
            }
            let store = channel.source.and_then(|source| thread.regs[source.outlet.writer as usize].doubt());
            let origin = store.map(|(_, origin)| origin).filter(|origin| *origin != 0);
            channel.put(pixel, channel.shaded(machine, thread)?, origin.unwrap_or(thread.pc + 1));
        }
        Ok(())
    }

    pub fn leave_open(&mut self, machine: &Machine, thread: &Thread, cause: Cause) {
        let (pixel, origin) = (self.index_of(machine, thread), thread.pc + 1);
        for (channel, pixel) in self.channels.iter_mut().filter_map(|channel| Some((channel, pixel?))) {
            channel.put(pixel, Value::Unknown { cause, origin }, origin);
        }
    }
}
