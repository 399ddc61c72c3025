//! Image instructions. A projection becomes a division, and an implicit level of detail becomes gradients.

use spirv::ImageOperands;

use super::lowerer::{Lowerer, Operand, Place};
use super::types::{Lowered, ensure};
use crate::arithmetic::{Cause, Format, Kind, Operation};
use crate::ir::{Id, Op};
use crate::reference::code::instr::{ImageAccess, ImageAction, Instr, Pure, Reg, Regs};
use crate::reference::code::pointer::COMPARES;

const FLOAT: Kind = Kind::Float(Format::Single);

/// The instruction that a sparse one is, but for its code of residency.
fn dense(op: Op) -> Option<Op> {
    match op {
        Op::ImageSparseRead => Some(Op::ImageRead),
        _ if (Op::ImageSparseSampleImplicitLod..=Op::ImageSparseDrefGather).contains(&op) => {
            Op::from_u32(op as u32 - Op::ImageSparseSampleImplicitLod as u32 + Op::ImageSampleImplicitLod as u32)
        }
        _ => None,
    }
}

impl Lowerer<'_> {
    /// Says whether `op` is of this family.
    pub fn image_access(&mut self, op: Op, operands: &[u32]) -> Lowered<bool> {
        use Op::*;
        if let (SampledImage, [image, sampler]) = (op, operands) {
            return self.combine(image.into(), sampler.into()).map(|()| true);
        }
        if let (ImageSparseTexelsResident, [_]) = (op, operands) {
            let first = self.literal(1)?;
            return self.result_from(Regs { first, len: 1 }, false).map(|()| true);
        }
        let (op, is_sparse) = (dense(op).unwrap_or(op), dense(op).is_some());
        let is_sample = (ImageSampleImplicitLod..=ImageSampleProjDrefExplicitLod).contains(&op);
        // The eight ways to sample are numbered by three bits.
        let [is_explicit, has_reference, is_projective] =
            [1, 2, 4].map(|bit| is_sample && (op as u32 - ImageSampleImplicitLod as u32) & bit != 0);
        let operand = |index: usize| operands.get(index).map_or(Id::NONE, Id::from);
        // How many operands come before the optional ones.
        let (action, fixed) = match op {
            _ if is_sample => (ImageAction::Sample, 2 + usize::from(has_reference)),
            ImageGather => {
                let component = self.constant_bits(operand(2)).filter(|component| *component < 4);
                (
                    ImageAction::Gather {
                        component: component.ok_or("its component is not a constant below 4")? as u8,
                    },
                    3,
                )
            }
            ImageDrefGather => (ImageAction::Gather { component: 0 }, 3),
            ImageFetch | ImageRead => (ImageAction::Read, 2),
            ImageWrite => (ImageAction::Write, 3),
            ImageTexelPointer => (ImageAction::Pointer, 3),
            ImageQuerySize | ImageQuerySizeLod => (ImageAction::Size, 2),
            ImageQueryLevels => (ImageAction::Levels, 1),
            ImageQuerySamples => (ImageAction::Samples, 1),
            ImageQueryLod => (ImageAction::Lod, 2),
            _ => return Ok(false),
        };
        let place = self.image_place(operand(0))?;
        let mut access = self.bare_access(action, place, operands, is_sparse)?;
        if has_reference || op == ImageDrefGather {
            access.reference = Some(self.float_scalar(operand(2))?);
        }
        if op == ImageQuerySizeLod {
            access.lod = Some(self.scalar(operand(1))?);
        }
        self.image_operands(&mut access, operands.get(fixed..).unwrap_or_default())?;
        if is_projective {
            self.project(&mut access, self.axes(operand(0))?)?;
        }
        if is_sample && !is_explicit || op == ImageQueryLod {
            let from = Regs { len: access.coordinate.len.min(self.axes(operand(0))?), ..access.coordinate };
            access.gradients = Some(self.gradients(from, Format::Single.into(), [true; 2], None)?);
        }
        match action {
            ImageAction::Write => self.touch(place.root, true),
            ImageAction::Pointer => {
                *self.places.get_mut(self.module.result(self.source)) =
                    Some(Place { root: place.root, ..Place::default() });
            }
            _ => {}
        }
        self.emit(Instr::Image(Box::new(access)));
        Ok(true)
    }

    /// A sampled image is the image, with the sampler's word on whether it compares.
    fn combine(&mut self, image: Id, sampler: Id) -> Lowered {
        let (to, flag, bit) = (self.scalar_result()?, self.borrow(1)?.first, u64::from(COMPARES));
        for (to, handle, mask) in [(to, image, !bit), (flag, sampler, bit)] {
            let (a, b) = (self.scalar(handle)?, self.literal(mask)?);
            self.pure(Pure::Integer { op: Op::BitwiseAnd, widths: [64; 2], to, a, b });
        }
        self.pure(Pure::Integer { op: Op::BitwiseOr, widths: [64; 2], to, a: to, b: flag });
        Ok(())
    }

    /// What is known of the variable that an image, or a pointer to one, came from.
    fn image_place(&mut self, mut image: Id) -> Lowered<Place> {
        let module = self.module;
        if let Some(copy) = module.def(image).filter(|inst| module.op(*inst) == Op::CopyObject) {
            image = module.operand(copy, 0);
        }
        self.place(image)
    }

    /// How many coordinates place a texel within a layer of the sampled image.
    fn axes(&self, sampled: Id) -> Lowered<u32> {
        let module = self.module;
        let image = module.type_of(sampled).and_then(|ty| module.def(module.operand(module.def(ty)?, 0)));
        match image.and_then(|image| spirv::Dim::from_u32(module.operand(image, 1).0)) {
            Some(spirv::Dim::Dim1D) => Ok(1),
            Some(spirv::Dim::Dim2D) => Ok(2),
            Some(spirv::Dim::Dim3D | spirv::Dim::DimCube) => Ok(3),
            _ => Err("such an image cannot be sampled".into()),
        }
    }

    fn bare_access(
        &mut self,
        action: ImageAction,
        place: Place,
        operands: &[u32],
        is_sparse: bool,
    ) -> Lowered<ImageAccess> {
        use ImageAction::*;
        let operand = |index: usize| operands.get(index).map_or(Id::NONE, Id::from);
        let image = self.value(operand(0))?.regs;
        let mut texel = if action == Write { self.value(operand(2))? } else { self.result()? };
        if is_sparse {
            // Every texel is resident, and the code that says so is the implementation's own.
            self.pure(Pure::Fill { to: self.part_of(texel, &[0])?, cause: Cause::Texel });
            texel = Operand {
                regs: self.part_of(texel, &[1])?,
                ty: self.module.element_type(texel.ty, 1).unwrap_or(Id::NONE),
            };
        }
        let (coordinate, width) = match action {
            Sample | Gather { .. } | Lod => (self.float_vector(operand(1))?, 32),
            Read | Write | Pointer => {
                self.value(operand(1)).and_then(|it: Operand| Ok((it.regs, self.integer_width(it)?)))?
            }
            Size | Levels | Samples => (Regs::default(), 32),
        };
        ensure(image.len > 0 && (1..=4).contains(&texel.regs.len), "an operand has the wrong size")?;
        Ok(ImageAccess {
            action,
            texel: texel.regs,
            kind: if action == Pointer { Kind::Int(64) } else { self.kind(texel)? },
            image: image.first,
            coordinate,
            width,
            lod: None,
            bias: None,
            least_lod: None,
            gradients: None,
            offset: None,
            reference: None,
            sample: None,
            is_coherent: place.is_coherent && !self.has_vulkan_model,
        })
    }

    fn float_vector(&mut self, id: Id) -> Lowered<Regs> {
        let regs = self.value(id)?.regs;
        self.as_kind(id, regs, FLOAT)
    }

    fn float_scalar(&mut self, id: Id) -> Lowered<Reg> {
        self.scalar(id)?;
        Ok(self.float_vector(id)?.first)
    }

    fn image_operands(&mut self, access: &mut ImageAccess, operands: &[u32]) -> Lowered {
        let Some((mask, ids)) = operands.split_first() else { return Ok(()) };
        let mut ids = ids.iter().map(Id::from);
        let mut next = || ids.next().unwrap_or(Id::NONE);
        for flag in (0..32).map(|bit| ImageOperands::from_bits_retain(mask & 1 << bit)).filter(|flag| !flag.is_empty())
        {
            match flag {
                ImageOperands::BIAS => access.bias = Some(self.float_scalar(next())?),
                ImageOperands::LOD if access.action == ImageAction::Sample => {
                    access.lod = Some(self.float_scalar(next())?)
                }
                ImageOperands::LOD if access.action == ImageAction::Read => access.lod = Some(self.scalar(next())?),
                ImageOperands::GRAD => {
                    access.gradients = Some([self.float_vector(next())?, self.float_vector(next())?])
                }
                ImageOperands::CONST_OFFSET | ImageOperands::OFFSET | ImageOperands::CONST_OFFSETS => {
                    access.offset = Some(self.value(next())?.regs);
                }
                ImageOperands::SAMPLE => access.sample = Some(self.scalar(next())?),
                ImageOperands::MIN_LOD => access.least_lod = Some(self.float_scalar(next())?),
                ImageOperands::MAKE_TEXEL_AVAILABLE | ImageOperands::MAKE_TEXEL_VISIBLE => _ = next(),
                ImageOperands::NON_PRIVATE_TEXEL => access.is_coherent = true,
                ImageOperands::VOLATILE_TEXEL
                | ImageOperands::SIGN_EXTEND
                | ImageOperands::ZERO_EXTEND
                | ImageOperands::NONTEMPORAL => {}
                _ => return Err(format!("the image operand {flag:?} is not implemented")),
            }
        }
        Ok(())
    }

    fn project(&mut self, access: &mut ImageAccess, axes: u32) -> Lowered {
        ensure(access.coordinate.len > axes, "the coordinate is too short")?;
        let divide = Operation::new(Op::FDiv, FLOAT, FLOAT).ok_or("it takes floats")?;
        let (divisor, projected) = (access.coordinate.first + axes, self.borrow(axes + 1)?);
        for (to, from) in projected.iter().zip((access.coordinate.first..divisor).chain(access.reference)) {
            self.operate(divide, to, [from, divisor, from, from]);
        }
        access.coordinate = Regs { len: axes, ..projected };
        access.reference = access.reference.map(|_| projected.first + axes);
        Ok(())
    }
}
