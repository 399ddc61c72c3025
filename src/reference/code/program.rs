//! One entry point, lowered, with the resources that it names.

use spirv::BuiltIn;

use super::instr::{Class, Instr, Pc, Reg, Regs};
use super::quick::Quick;
use crate::arithmetic::{Kind, Value};
use crate::exec::Site;
use crate::exec::format::Format;
use crate::exec::job::{Dimension, Place};
use crate::ir::{Inst, Module};

pub(in crate::reference) struct Program<'a> {
    pub module: &'a Module,
    pub code: Vec<Instr>,
    pub quick: Vec<Quick>,
    /// What each instruction was lowered from.
    pub sources: Vec<Inst>,
    pub start: Pc,
    /// The registers as an invocation starts. Only the constants matter.
    pub registers: Vec<Value>,
    /// The offset and kind of each scalar of a type.
    pub layouts: Vec<Vec<(u32, Kind)>>,
    /// For each loop around a place, outermost first: its header, and the register that counts its rounds.
    pub nests: Vec<Vec<(Pc, Reg)>>,
    pub views: Vec<View>,
    pub regions: Vec<Region<'a>>,
    pub built_in_inputs: Vec<(BuiltIn, Regs)>,
    pub built_in_outputs: Vec<(BuiltIn, Outlet)>,
    pub varyings: Vec<Varying>,
    pub colours: Vec<Colour>,
    pub traits: Traits,
    pub workgroup_size: [u32; 3],
}

/// What is true of the entry point as a whole.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::reference) struct Traits {
    /// Invocations just outside the picture may affect those in it.
    pub needs_helpers: bool,
    pub has_subgroup_barriers: bool,
    pub demotes: bool,
    pub tests_early: bool,
    /// SignedZeroInfNanPreserve, for floats of 16, 32 and 64 bits.
    pub preserves_specials: [bool; 3],
    /// Whether a 2x2 quad of a compute shader is four invocations in a row, if it has quads.
    pub linear_quads: Option<bool>,
}

/// A region as one variable sees it.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::reference) struct View {
    pub region: usize,
    pub is_aliased: bool,
}

/// Memory that invocations share.
#[derive(Clone, Debug)]
pub(in crate::reference) struct Region<'a> {
    pub initial: Initial<'a>,
    /// In the unit of its pointers.
    pub size: u32,
    /// The bytes that are always accessed together, or `None` if its pointers count scalars.
    pub granule: Option<u32>,
    pub class: Class,
    pub may_be_written: bool,
    /// Where its final contents belong in the results.
    pub place: Option<Place>,
    pub texture: Option<Texture>,
}

#[derive(Clone, Copy, Debug)]
pub(in crate::reference) enum Initial<'a> {
    Bytes(&'a [u8]),
    Everywhere(Value),
}

/// How a region is laid out as an image. A texel buffer has one dimension.
#[derive(Clone, Copy, Debug)]
pub(in crate::reference) struct Texture {
    pub format: Format,
    pub dimension: Dimension,
    pub arrayed: bool,
    pub multisampled: bool,
    pub is_attachment: bool,
    pub extent: [u32; 3],
    pub layers: u32,
    pub levels: u32,
}

/// One scalar of a stage input.
#[derive(Clone, Copy, Debug)]
pub(in crate::reference) struct Varying {
    pub register: Reg,
    pub kind: Kind,
    pub corners: [u64; 3],
    pub is_flat: bool,
}

/// One scalar of an output variable.
#[derive(Clone, Copy, Debug)]
pub(in crate::reference) struct Outlet {
    pub register: Reg,
    /// Holds a value whose origin is the last store to the variable.
    pub writer: Reg,
}

/// One scalar of a colour output.
#[derive(Clone, Copy, Debug)]
pub(in crate::reference) struct Colour {
    pub outlet: Outlet,
    pub kind: Kind,
    pub is_signed: bool,
    pub location: u32,
    pub component: u32,
}

impl Program<'_> {
    pub fn site(&self, pc: Pc) -> Site {
        let (module, inst) = (self.module, self.sources[pc as usize]);
        let mut ids = module.id_operands(inst).map(|(_, id)| id.0);
        Site {
            op: module.op(inst),
            result: module.result(inst).0,
            operands: [(); 2].map(|()| ids.next().unwrap_or(0)),
            block: module.block_of(inst).map_or(0, |block| module.label(block).0),
        }
    }

    /// The instruction that the origin of a value's doubt stands for: one more than its number.
    pub fn origin(&self, origin: u32) -> Option<Site> {
        origin.checked_sub(1).filter(|pc| (*pc as usize) < self.sources.len()).map(|pc| self.site(pc))
    }

    /// What a value depends on, if it is not determined, and where that arose.
    pub fn doubt(&self, value: Value) -> Option<String> {
        let (cause, origin) = value.doubt()?;
        Some(format!(
            "{}{}",
            cause.phrase(),
            self.origin(origin).map(|site| format!(", from {site}")).unwrap_or_default()
        ))
    }

    pub fn output(&self, wanted: BuiltIn) -> Option<Outlet> {
        self.built_in_outputs.iter().find(|(built_in, _)| *built_in == wanted).map(|(_, outlet)| *outlet)
    }

    /// Whether it may write anything but its attachments.
    pub fn has_side_effects(&self) -> bool {
        self.regions.iter().any(|region| region.may_be_written)
    }
}
