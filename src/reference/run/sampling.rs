//! Sampling with the runner's sampler: the nearest texel of the nearest level, repeating.
//!
//! Where an implementation may choose between texels, the result allows them all.

use std::cmp::Ordering;
use std::f64::consts::SQRT_2;
use std::ops::RangeInclusive;

use smallvec::SmallVec;

use crate::arithmetic::{Cause, Floats, Format, Kind, Level, Value, hull};
use crate::exec::job::Dimension;
use crate::reference::code::instr::{ImageAccess, ImageAction, Reg};
use crate::reference::code::program::Texture;

/// Vulkan promises four bits below a texel, and below a level.
const SLACK: f64 = 1.0 / 16.0;
/// The least `maxSamplerLodBias`.
const SURE_BIAS: f64 = 2.0;
/// How near to a depth a reference may be rounded to it.
const DEPTH_SLACK: f64 = 1.0 / 16384.0;

/// The least and the greatest that a number may be.
type Limits = (f64, f64);

const ANY: Limits = (f64::NEG_INFINITY, f64::INFINITY);

#[derive(Clone, Copy)]
pub(super) struct Texel {
    pub place: [u32; 3],
    pub layer: u32,
    pub level: u32,
}

impl Texture {
    /// Those of one layer or face.
    pub(super) fn axes(&self) -> usize {
        match self.dimension {
            Dimension::One => 1,
            Dimension::Two | Dimension::Cube => 2,
            Dimension::Three => 3,
        }
    }

    pub(super) fn extent_at(&self, level: u32) -> [u32; 3] {
        self.extent.map(|size| (size >> level).max(1))
    }

    /// In bytes.
    pub(super) fn offset(&self, Texel { place: [x, y, z], layer, level }: Texel) -> u32 {
        let before: u32 = (0..level).map(|level| self.extent_at(level).iter().product::<u32>() * self.layers).sum();
        let [width, height, depth] = self.extent_at(level);
        (before + ((layer * depth + z) * height + y) * width + x) * self.format.texel_size() as u32
    }
}

/// A face of a cube, or else the whole layer, with the coordinates in it.
struct Face {
    number: u32,
    coordinates: [Limits; 3],
}

struct Request<'a> {
    texture: &'a Texture,
    access: &'a ImageAccess,
    regs: &'a [Value],
}

fn magnitudes((low, high): Limits) -> Limits {
    (low.max(-high).max(0.0), high.max(-low))
}

/// The whole numbers nearest to those within `limits`, from 0 to `count - 1`.
fn nearest((low, high): Limits, count: u32) -> RangeInclusive<u32> {
    let whole = |x: f64| (libm::floor(x + 0.5) as u32).min(count.saturating_sub(1));
    whole(low - SLACK)..=whole(high + SLACK)
}

impl Request<'_> {
    /// The error is the poison that the result is.
    fn limits(&self, reg: Reg) -> Result<Limits, Value> {
        let limits = Floats::from(Format::Single).limits(self.regs[reg as usize]);
        limits.or_else(|unknown| if unknown.level() == Some(Level::Open) { Ok(ANY) } else { Err(unknown) })
    }

    fn coordinate(&self, axis: usize) -> Result<Limits, Value> {
        self.access.coordinate.iter().nth(axis).map_or(Ok((0.0, 0.0)), |reg| self.limits(reg))
    }

    fn faces(&self) -> Result<SmallVec<[Face; 1]>, Value> {
        let is_cube = self.texture.dimension == Dimension::Cube;
        let axes = if is_cube { 3 } else { self.texture.axes() };
        let mut all = [(0.5, 0.5); 3];
        for (axis, limits) in all.iter_mut().enumerate().take(axes) {
            *limits = self.coordinate(axis)?;
        }
        if all.contains(&ANY) {
            return Err(Cause::Texel.into());
        }
        if !is_cube {
            return Ok(smallvec::smallvec![Face { number: 0, coordinates: all }]);
        }
        let least_major = all.iter().map(|it| magnitudes(*it).0).fold(0.0, f64::max);
        if least_major == 0.0 {
            return Err(Cause::Texel.into());
        }
        let (flip, [x, y, z]) = (|(low, high): Limits| (-high, -low), all);
        let sides = [
            (x, flip(z), flip(y)),
            (flip(x), z, flip(y)),
            (y, x, z),
            (flip(y), x, flip(z)),
            (z, x, flip(y)),
            (flip(z), flip(x), flip(y)),
        ];
        // A face may be chosen by the quad rather than the pixel, or with few bits.
        let least_major = least_major * (1.0 - SLACK / 4.0);
        let face = |(number, (major, s, t)): (u32, (Limits, Limits, Limits))| {
            let ends = [major.0.max(least_major), major.1];
            let project = |(low, high): Limits| {
                (0.5 + 0.5 * (low / ends[0]).min(low / ends[1]), 0.5 + 0.5 * (high / ends[0]).max(high / ends[1]))
            };
            (major.1 >= least_major).then(|| Face { number, coordinates: [project(s), project(t), (0.5, 0.5)] })
        };
        Ok((0..).zip(sides).filter_map(face).collect())
    }

    /// How many texels of the first level one pixel spans.
    fn scale(&self) -> Result<Limits, Value> {
        let (mut least, mut most) = (0.0_f64, 0.0_f64);
        let is_cube = self.texture.dimension == Dimension::Cube;
        for gradient in self.access.gradients.iter().flatten() {
            let mut sum = 0.0;
            for (reg, size) in gradient.iter().zip(self.texture.extent) {
                let (low, high) = magnitudes(self.limits(reg)?);
                least = least.max(low * f64::from(size));
                sum += high * f64::from(if is_cube { self.texture.extent[0] } else { size });
            }
            most = most.max(SQRT_2 * sum);
        }
        if !is_cube {
            return Ok((least, most));
        }
        // Along a face, a coordinate moves by at most half of its own and the major axis' steps, over the major axis.
        let major =
            (0..3).try_fold(0.0_f64, |major, axis| self.coordinate(axis).map(|it| major.max(magnitudes(it).0)))?;
        Ok((0.0, most / major))
    }

    fn levels(&self) -> Result<RangeInclusive<u32>, Value> {
        let (mut low, mut high) = match self.access.lod {
            _ if self.access.action != ImageAction::Sample => return Ok(0..=0),
            Some(lod) => self.limits(lod)?,
            None => self.scale().map(|(least, most)| (libm::log2(least), libm::log2(most)))?,
        };
        if let Some(bias) = self.access.bias {
            let bias = self.limits(bias)?;
            (low, high) = (low + bias.0.min(SURE_BIAS), high.max(f64::MIN) + bias.1.max(-SURE_BIAS));
        }
        if let Some(least) = self.access.least_lod {
            let least = self.limits(least)?;
            (low, high) = (low.max(least.0), high.max(least.1));
        }
        Ok(nearest((low, high), self.texture.levels))
    }

    fn layers(&self) -> Result<RangeInclusive<u32>, Value> {
        let (axis, faces) = if self.texture.dimension == Dimension::Cube { (3, 6) } else { (self.texture.axes(), 1) };
        Ok(if self.texture.arrayed { nearest(self.coordinate(axis)?, self.texture.layers / faces) } else { 0..=0 })
    }

    /// The texels along one axis. `shift` is in texels.
    fn along(&self, (low, high): Limits, size: u32, shift: f64) -> impl Iterator<Item = u32> + Clone + use<> {
        let (is_cube, scale) = (self.texture.dimension == Dimension::Cube, f64::from(size));
        // Far from the origin, a float cannot hold the fraction of a texel.
        let slack = SLACK + high.max(-low) * scale / f64::from(1 << 20);
        let [first, last] =
            [low * scale - slack, high * scale + slack].map(|end| libm::floor(end + shift).clamp(-1e15, 1e15) as i64);
        let wrap =
            move |at: i64| if is_cube { at.clamp(0, i64::from(size) - 1) } else { at.rem_euclid(size.into()) } as u32;
        let count = if slack > 1.0 { i64::from(size) } else { (last - first + 1).min(i64::from(size) + 2) };
        (first..first + count).map(wrap)
    }

    /// Every texel that may be read, if it is moved by `shifts`.
    fn texels(&self, shifts: [f64; 3]) -> Result<SmallVec<[Texel; 8]>, Value> {
        let (faces, levels, layers, mut all) = (self.faces()?, self.levels()?, self.layers()?, SmallVec::new());
        let per_layer = if self.texture.dimension == Dimension::Cube { 6 } else { 1 };
        for (face, level) in faces.iter().flat_map(|face| levels.clone().map(move |level| (face, level))) {
            let extent = self.texture.extent_at(level);
            let [xs, ys, zs] = [0, 1, 2].map(|axis| self.along(face.coordinates[axis], extent[axis], shifts[axis]));
            for layer in layers.clone().map(|layer| layer * per_layer + face.number) {
                for (z, y) in zs.clone().flat_map(|z| ys.clone().map(move |y| (z, y))) {
                    all.extend(xs.clone().map(|x| Texel { place: [x, y, z], layer, level }));
                }
            }
        }
        Ok(all)
    }

    /// 1 if the reference is less than the depth, and else 0.
    fn compare(&self, reference: Reg, depth: Value) -> Value {
        let floats = Floats::from(Format::Single);
        let reference = floats.clamp(self.regs[reference as usize], floats.leaf(0.0), floats.leaf(1.0));
        let blurred = floats.add(reference, floats.between(-DEPTH_SLACK, DEPTH_SLACK));
        let passes = floats.compare(blurred, depth, Ordering::is_lt, false);
        if let Kind::Float(format) = self.access.kind {
            Floats::from(format).indicator(passes)
        } else {
            Cause::Texel.into()
        }
    }
}

/// The result of a sample or a gather. `read` gives the components of a texel.
pub(super) fn sample<E>(
    texture: &Texture,
    access: &ImageAccess,
    regs: &[Value],
    offsets: &[i64],
    mut read: impl FnMut(Texel) -> Result<[Value; 4], E>,
) -> Result<[Value; 4], E> {
    let request = Request { texture, access, regs };
    let offset = |index: usize| offsets.get(index).map_or(0.0, |offset| *offset as f64);
    let mut any_of = |shifts| {
        let texels = match request.texels(shifts) {
            Ok(texels) => texels,
            Err(unknown) => return Ok([unknown; 4]),
        };
        let mut all = None::<[Value; 4]>;
        for texel in texels {
            let one = read(texel)?;
            let one = access.reference.map_or(one, |reference| [request.compare(reference, one[0]); 4]);
            all = Some(all.map_or(one, |all| [0, 1, 2, 3].map(|index| hull(access.kind, all[index], one[index]))));
        }
        Ok(all.unwrap_or([Cause::Texel.into(); 4]))
    };
    let ImageAction::Gather { component } = access.action else { return any_of([0, 1, 2].map(offset)) };
    let mut gathered = [Cause::Texel.into(); 4];
    // On a cube, a gather reaches over the edge of a face.
    for (index, corner) in [[0.0, 1.0], [1.0, 1.0], [1.0, 0.0], [0.0, 0.0]].into_iter().enumerate() {
        if texture.dimension != Dimension::Cube {
            let shift =
                |axis| if offsets.len() == 8 { offset(2 * index + axis) } else { offset(axis) + corner[axis] } - 0.5;
            gathered[index] = any_of([shift(0), shift(1), 0.0])?[usize::from(component)];
        }
    }
    Ok(gathered)
}
