//! Reads, writes and queries of images, by whole coordinates.

use smallvec::SmallVec;

use super::machine::Machine;
use super::races::Stamp;
use super::sampling::{self, Texel};
use super::texels;
use super::thread::{Stop, Thread};
use crate::arithmetic::integer::signed;
use crate::arithmetic::{Cause, Floats, Format, Kind, Value};
use crate::exec::Invocation;
use crate::exec::format::Channel;
use crate::exec::job::{Dimension, SAMPLE_DEPTH, SAMPLE_FLOATS, SAMPLE_INTEGERS};
use crate::reference::code::instr::{ImageAccess, ImageAction, Reg};
use crate::reference::code::pointer::{COMPARES, Pointer};
use crate::reference::code::program::Texture;

const SAMPLES: i64 = 4;
const TEXEL_FUEL: i64 = 60;

impl Machine<'_> {
    #[inline(never)]
    pub fn image(&mut self, thread: &mut Thread, access: &ImageAccess) -> Result<(), Stop> {
        let image = self.pointer(thread, access.image)?;
        let region = self.memory.view(image).map_err(|fault| self.fault(thread, fault))?.region;
        let texture =
            self.program.regions[region].texture.ok_or_else(|| self.unsupported(thread, "it has no image"))?;
        let number = |number: u32| Value::Bits(number.into());
        self.fuel -= TEXEL_FUEL;
        let result = match access.action {
            ImageAction::Write if thread.is_helper => return Ok(()),
            ImageAction::Write => return self.write_texel(thread, access, image, &texture),
            ImageAction::Read => {
                let (texel, stamp) =
                    (self.locate_texel(thread, access, &texture)?, self.stamp(thread, image, access.is_coherent));
                self.read_texel(thread, (image, &texture), texel, access.kind, stamp)?
            }
            ImageAction::Pointer => {
                let offset = texture.offset(self.locate_texel(thread, access, &texture)?);
                [Pointer { offset, ..image }.value(), number(0), number(0), number(0)]
            }
            ImageAction::Size => {
                let level = self.level(thread, access, &texture)?;
                let layers = texture.layers / if texture.dimension == Dimension::Cube { 6 } else { 1 };
                let mut sizes = [layers; 4];
                sizes[..texture.axes()].copy_from_slice(&texture.extent_at(level)[..texture.axes()]);
                sizes.map(number)
            }
            ImageAction::Levels => [number(texture.levels); 4],
            ImageAction::Samples => [number(SAMPLES as u32); 4],
            ImageAction::Lod => [Cause::Texel.into(); 4],
            ImageAction::Sample | ImageAction::Gather { .. }
                if (image.offset == COMPARES) != access.reference.is_some() =>
            {
                [Cause::Sampler.into(); 4]
            }
            ImageAction::Sample | ImageAction::Gather { .. } => {
                let mut offsets = SmallVec::<[i64; 8]>::new();
                for reg in access.offset.iter().flat_map(|offset| offset.iter()) {
                    offsets.push(self.coordinate(thread, reg, 32)?);
                }
                let kind = if access.reference.is_some() { Kind::Float(Format::Single) } else { access.kind };
                sampling::sample(&texture, access, &thread.regs, &offsets, |texel| {
                    self.fuel -= TEXEL_FUEL;
                    self.read_texel(thread, (image, &texture), texel, kind, None)
                })?
            }
        };
        let origin = thread.pc + 1;
        thread.regs[access.texel.range()]
            .iter_mut()
            .zip(result)
            .for_each(|(reg, value)| *reg = value.arising_at(origin));
        Ok(())
    }

    fn coordinate(&self, thread: &Thread, reg: Reg, width: u8) -> Result<i64, Stop> {
        Ok(signed(self.known(thread, reg, width)?, width.into()))
    }

    fn level(&self, thread: &Thread, access: &ImageAccess, texture: &Texture) -> Result<u32, Stop> {
        let level = access.lod.map_or(Ok(0), |reg| self.coordinate(thread, reg, 32))?;
        let within = u32::try_from(level).ok().filter(|level| *level < texture.levels);
        within.ok_or_else(|| self.fail(thread, &format!("the image has no level {level}"), false))
    }

    /// Devices differ in what they do outside an image, and many are robust, so that is never certain to be undefined.
    fn locate_texel(&self, thread: &Thread, access: &ImageAccess, texture: &Texture) -> Result<Texel, Stop> {
        let (level, axes) = (self.level(thread, access, texture)?, texture.axes());
        let has_layer = texture.arrayed || texture.dimension == Dimension::Cube;
        let mut place = [0_i64; 4];
        for (axis, reg) in access.coordinate.iter().take(axes + usize::from(has_layer)).enumerate() {
            place[if axis == axes { 3 } else { axis }] = self.coordinate(thread, reg, access.width)?;
        }
        for (axis, reg) in access.offset.iter().flat_map(|offset| offset.iter()).take(axes).enumerate() {
            place[axis] = place[axis].saturating_add(self.coordinate(thread, reg, 32)?);
        }
        if let (true, Invocation::Pixel(pixel)) = (texture.is_attachment, self.grid.invocation(thread.who)) {
            (place[0], place[1]) = (place[0].saturating_add(pixel[0].into()), place[1].saturating_add(pixel[1].into()));
        }
        let [width, height, depth] = texture.extent_at(level);
        let sample = access.sample.map_or(Ok(0), |reg| self.coordinate(thread, reg, 32))?;
        let is_inside =
            place.iter().zip([width, height, depth, texture.layers]).all(|(at, size)| (0..size.into()).contains(at));
        if !is_inside || !(0..SAMPLES).contains(&sample) {
            return Err(self.fail(thread, &format!("the texel {:?} lies outside the image", &place[..axes]), false));
        }
        Ok(Texel { place: [0, 1, 2].map(|axis| place[axis] as u32), layer: place[3] as u32, level })
    }

    fn read_texel(
        &mut self,
        thread: &Thread,
        (image, texture): (Pointer, &Texture),
        texel: Texel,
        kind: Kind,
        stamp: Option<Stamp>,
    ) -> Result<[Value; 4], Stop> {
        let (format, stored_kind) = (texture.format, texels::stored_kind(texture.format));
        let mut stored = [Value::Bits(0); 4];
        for (index, channel) in stored.iter_mut().enumerate().take(format.channels) {
            let offset = texture.offset(texel).saturating_add(index as u32 * stored_kind.width() / 8);
            *channel = match (texture.multisampled, format.channel) {
                (false, _) => self
                    .memory
                    .read(Pointer { offset, ..image }, stored_kind, stamp)
                    .map_err(|it| self.fault(thread, it))?,
                (true, Channel::Uint(_) | Channel::Sint(_)) => Value::Bits(SAMPLE_INTEGERS[index].into()),
                (true, channel) => {
                    let cleared = if channel == Channel::Depth { SAMPLE_DEPTH } else { SAMPLE_FLOATS[index] };
                    let floats = Floats::from(Format::Single);
                    let about = floats.between(cleared.next_down().into(), cleared.next_up().into());
                    texels::encode(format, about, Kind::Float(floats.format), false)
                }
            };
        }
        Ok([0, 1, 2, 3].map(|index| texels::decode(format, index, kind, &stored[..format.channels])))
    }

    fn write_texel(
        &mut self,
        thread: &mut Thread,
        access: &ImageAccess,
        image: Pointer,
        texture: &Texture,
    ) -> Result<(), Stop> {
        let (start, kind) =
            (texture.offset(self.locate_texel(thread, access, texture)?), texels::stored_kind(texture.format));
        let (stamp, is_signed) =
            (self.stamp(thread, image, access.is_coherent), matches!(texture.format.channel, Channel::Sint(_)));
        for index in 0..texture.format.channels {
            let given = thread.regs[access.texel.range()].get(index).copied().unwrap_or(Cause::Masked.into());
            let value = texels::encode(texture.format, given, access.kind, is_signed).arising_at(thread.pc + 1);
            let offset = start.saturating_add(index as u32 * kind.width() / 8);
            self.write(thread, Pointer { offset, ..image }, (value, kind), stamp)?;
        }
        Ok(())
    }
}
