//! What an invocation finds in its input variables.

use spirv::BuiltIn;

use crate::arithmetic::{Cause, Floats, Format, Kind, Value};
use crate::exec::job::CORNERS;
use crate::exec::unravel;
use crate::reference::code::program::{Program, Varying};
use crate::reference::code::tokens::{LANES, OWN_LANE};

/// Vulkan asks for one part in 10^5 in each step of interpolation. This allows three.
const INTERPOLATION_ERROR: f64 = 3e-5;

fn set(regs: &mut [Value], values: impl IntoIterator<Item = Value>) {
    regs.iter_mut()
        .zip(values.into_iter().chain(std::iter::repeat(Cause::Unbounded.into())))
        .for_each(|(reg, value)| *reg = value);
}

/// What is the same in both stages.
fn common(built_in: BuiltIn) -> Value {
    use BuiltIn::*;
    match built_in {
        SubgroupLocalInvocationId => OWN_LANE,
        SubgroupSize => Value::between(1, LANES as i128, 32, Cause::Subgroup.into()),
        SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask | SubgroupLtMask => Cause::Subgroup.into(),
        DeviceIndex | ViewIndex | ViewportIndex | Layer | PrimitiveId | SampleId => Value::Bits(0),
        SampleMask | FrontFacing => Value::Bits(1),
        SamplePosition => Value::float(Format::Single, 0.5),
        _ => Cause::Unbounded.into(),
    }
}

/// For invocation number `local` of workgroup number `group`.
pub(super) fn compute(program: &Program, regs: &mut [Value], [group, local]: [u32; 2], groups: [u32; 3]) {
    let size = program.workgroup_size;
    let (group_id, local_id, each) = (unravel(group, groups), unravel(local, size), size.iter().product::<u32>());
    for &(built_in, place) in &program.built_in_inputs {
        let regs = &mut regs[place.range()];
        let numbers = match built_in {
            BuiltIn::GlobalInvocationId => {
                [0, 1, 2].map(|i| group_id[i].wrapping_mul(size[i]).wrapping_add(local_id[i]))
            }
            BuiltIn::LocalInvocationId => local_id,
            BuiltIn::LocalInvocationIndex => [local; 3],
            BuiltIn::WorkgroupId => group_id,
            BuiltIn::NumWorkgroups => groups,
            BuiltIn::WorkgroupSize => size,
            _ => {
                regs.fill(match built_in {
                    BuiltIn::SubgroupId => Value::between(0, (each - 1).into(), 32, Cause::Subgroup.into()),
                    BuiltIn::NumSubgroups => Value::between(1, each.into(), 32, Cause::Subgroup.into()),
                    _ => common(built_in),
                });
                continue;
            }
        };
        set(regs, numbers.map(|number| Value::Bits(number.into())));
    }
}

/// For a pixel of a picture of that size, or for one just outside it.
pub(super) fn fragment(program: &Program, regs: &mut [Value], pixel: [i32; 2], size: [u32; 2], is_helper: bool) {
    let centre = pixel.map(|place| f64::from(place) + 0.5);
    let about = |x: f32| near(Format::Single, x.into(), x.into());
    for &(built_in, place) in &program.built_in_inputs {
        let regs = &mut regs[place.range()];
        match built_in {
            BuiltIn::FragCoord => {
                let [x, y] = centre.map(|place| Value::float(Format::Single, place));
                set(regs, [x, y, about(CORNERS[0][2]), about(CORNERS[0][3])]);
            }
            // Whether a demotion shows in it is left open.
            BuiltIn::HelperInvocation if program.traits.demotes => regs.fill(Cause::Path.into()),
            BuiltIn::HelperInvocation => regs.fill(is_helper.into()),
            _ => regs.fill(common(built_in)),
        }
    }
    // The second corner is two heights down, and the third two widths across.
    let [across, down] = [0, 1].map(|axis| centre[axis] / f64::from(2 * size[axis]));
    for &Varying { register, kind, corners, is_flat } in &program.varyings {
        regs[register as usize] = match kind {
            Kind::Float(format) if !is_flat => {
                let [a, b, c] = corners.map(|bits| format.decode(bits));
                near(format, a + (b - a) * down + (c - a) * across, a.abs().max(b.abs()).max(c.abs()))
            }
            _ => Value::Bits(corners[0]),
        };
    }
}

/// An interpolated `x`, made from numbers as large as `scale`.
fn near(format: Format, x: f64, scale: f64) -> Value {
    let error = scale * if format == Format::Half { 1.0 / 256.0 } else { INTERPOLATION_ERROR };
    Floats::from(format).between(x - error, x + error)
}
