//! Where expressions start: constants, inputs, and values that exist already.

use spirv::Op;

use super::state::{Builder, Root};
use crate::arithmetic::integer;
use crate::generate::buffers::Role;
use crate::generate::cells::{self, Lanes, ROWS};
use crate::generate::code::{Node, Origin, Value, Values};
use crate::generate::features::Feature;
use crate::generate::numbers::Domain;
use crate::generate::types::{Basic, Class, Ty};

/// With this many inputs, an old one is loaded again if it will do.
const ENOUGH_INPUTS: usize = 24;
/// Vulkan promises this many bytes of push constants, and more of a uniform buffer.
const PUSH_CONSTANT_BYTES: u32 = 128;
const MAX_SPEC_CONSTANTS: usize = 24;

impl Builder<'_> {
    /// A value that varies, unless the theme is constants.
    pub(super) fn leaf(&mut self, ty: Basic, domain: Domain) -> Value {
        if self.theme.is_constant {
            return self.constant(ty, domain, None);
        }
        let fits = |value: Value| self.data_type(value) == Some(ty.into()) && self.lies_in(value, domain);
        let find = |values: &[Value], percent| {
            self.random.percent(percent).then(|| self.random.find(values, values.len(), fits)).flatten()
        };
        let is_old_input = |value: Value| self.inputs.contains(&value) && fits(value);
        let found = find(&self.theme.values, 40).or_else(|| find(&self.scope, 15)).or_else(|| {
            let is_new = |value| !self.theme.values.contains(&value) && is_old_input(value);
            self.random.percent(88).then(|| self.random.find(&self.scope, self.scope.len(), is_new)).flatten()
        });
        match found {
            Some(value) => self.stress(value),
            None => self.input(ty, domain),
        }
    }

    /// Whether a value is in the domain in the rows that are running.
    pub(super) fn lies_in(&self, value: Value, domain: Domain) -> bool {
        let ty = self.machine.basic(value);
        if domain == Domain::Any && !ty.is_float() {
            return true;
        }
        let mut rows = (0..ROWS).filter(|row| self.machine.active >> row & 1 == 1);
        rows.all(|row| (0..ty.count.into()).all(|leaf| domain.contains(ty, self.machine.bits_at(value, leaf, row))))
    }

    /// What one component of a value is in some row that is running.
    pub(super) fn sample(&self, value: Value) -> u64 {
        let start = self.random.below(ROWS) as u32;
        let row = (start + self.machine.active.rotate_right(start).trailing_zeros()) as usize % ROWS;
        self.machine.bits_at(value, self.random.below(self.machine.code[value].columns.len()), row)
    }

    /// A constant or a specialization constant. It may be one that the value `beside` takes.
    pub(super) fn constant(&mut self, ty: Basic, domain: Domain, beside: Option<Value>) -> Value {
        let is_splat = self.random.percent(50);
        // Such a vector picks components in a product or a blend.
        let one = if ty.is_float() { ty.format().encode(1.0) } else { 1 };
        let is_mask = ty.count > 1 && self.random.percent(12) && [0, one].iter().all(|&it| domain.contains(ty, it));
        let mut parts = Values::new();
        for _ in 0..ty.count {
            let part = match parts.first() {
                _ if is_mask => self.scalar_constant(ty.scalar(), one * u64::from(self.random.percent(40)), domain),
                Some(&first) if is_splat => first,
                _ => {
                    let bits = self.constant_bits(ty.scalar(), domain, beside);
                    self.scalar_constant(ty.scalar(), bits, domain)
                }
            };
            parts.push(part);
        }
        let is_zero = |&part: &Value| matches!(self.machine.code[part].origin, Origin::Scalar(0));
        if parts.iter().all(is_zero) && self.uses(Feature::Nulls, 50) {
            return self.machine.fresh(ty.into(), Origin::Null);
        }
        if ty.count == 1 { parts[0] } else { self.machine.composite(ty.into(), parts) }
    }

    fn constant_bits(&mut self, ty: Basic, domain: Domain, beside: Option<Value>) -> u64 {
        let earlier = self.random.pick(&self.theme.constants).filter(|_| ty.is_integer() && self.random.percent(35));
        let bits = match (earlier, beside) {
            (Some(earlier), _) => self.numbers.related(ty, domain, earlier),
            (_, Some(beside)) => self.numbers.near(ty, domain, self.sample(beside)),
            _ => self.numbers.draw(ty, domain),
        };
        if ty.is_integer() {
            if self.theme.constants.len() == 2 {
                self.theme.constants.remove(0);
            }
            self.theme.constants.push(integer::signed(bits, ty.bits()));
        }
        bits
    }

    /// A scalar that is `bits` when the program runs. As a specialization constant it may have another default.
    pub(super) fn scalar_constant(&mut self, ty: Basic, bits: u64, domain: Domain) -> Value {
        if !self.random.percent(self.swarm.spec_odds) || self.spec_constants.len() >= MAX_SPEC_CONSTANTS {
            return self.machine.constant(ty, bits);
        }
        let id = self.spec_constants.len() as u32;
        let default = if self.uses(Feature::SpecValues, 50) { self.numbers.draw(ty, domain) } else { bits };
        if default != bits {
            self.spec_values.insert(id, bits);
        }
        let value = self.machine.scalar(ty, bits, Origin::Spec { id, default });
        self.spec_constants.push(value);
        value
    }

    /// A constant of any type.
    pub(super) fn any_constant(&mut self, ty: Ty) -> Value {
        if let Ty::Basic(basic) = ty {
            return self.constant(basic, Domain::Any, None);
        }
        if self.uses(Feature::Nulls, 15) {
            return self.machine.fresh(ty, Origin::Null);
        }
        let parts = (0..self.machine.code.types.parts(ty))
            .map(|index| self.any_constant(self.machine.code.types.part(ty, index).0))
            .collect();
        self.machine.composite(ty, parts)
    }

    /// Loads a value that the compiler cannot know.
    pub(super) fn input(&mut self, ty: Basic, domain: Domain) -> Value {
        if let Some(value) = self.random.percent(20).then(|| self.uniform_input(ty, domain)).flatten() {
            return value;
        }
        let (stored, slots) = (self.stored_type(ty), &self.buffers[Role::Inputs as usize].slots);
        if slots.len() >= ENOUGH_INPUTS && stored == ty {
            let start = self.random.below(slots.len());
            let will_do = |&index: &usize| {
                let slot = &slots[index];
                slot.member.ty == ty.into() && slot.initial.iter().flatten().all(|&bits| domain.contains(ty, bits))
            };
            if let Some(index) = (start..slots.len()).chain(0..start).find(will_do) {
                return self.load_input(Role::Inputs, index, ty);
            }
        }
        let lanes = (0..ty.count).map(|_| self.draw_lanes(ty.scalar(), domain)).collect();
        self.input_with(ty, lanes)
    }

    /// An input that is the same in every invocation, if there is a buffer with room for it.
    pub(super) fn uniform_input(&mut self, ty: Basic, domain: Domain) -> Option<Value> {
        let role = if self.uses(Feature::PushConstants, 60) { Role::PushConstants } else { Role::Uniforms };
        let is_wanted = role == Role::PushConstants || self.has(Feature::Uniforms);
        let most_bytes = u32::from(ty.count).next_power_of_two() * ty.bits() / 8 * 2;
        if !is_wanted || ty.width < 32 || self.buffers[role as usize].end + most_bytes > PUSH_CONSTANT_BYTES {
            return None;
        }
        let lanes = (0..ty.count).map(|_| [self.numbers.draw(ty.scalar(), domain); ROWS]).collect();
        let index = self.buffers[role as usize].add(&mut self.machine, ty.into(), lanes);
        Some(self.load_input(role, index, ty))
    }

    /// An input whose components have those values in each row.
    pub(super) fn input_with(&mut self, ty: Basic, mut lanes: Vec<Lanes>) -> Value {
        let stored = self.stored_type(ty);
        if ty.is_float() && stored != ty {
            lanes.iter_mut().flatten().for_each(|bits| *bits = stored.format().encode(ty.format().decode(*bits)));
        }
        let index = self.buffers[Role::Inputs as usize].add(&mut self.machine, stored.into(), lanes);
        self.load_input(Role::Inputs, index, ty)
    }

    /// A scalar's value in each row. In some it is what the last input of its width is, or nearly.
    pub(super) fn draw_lanes(&mut self, ty: Basic, domain: Domain) -> Lanes {
        let mut slots = self.buffers[Role::Inputs as usize].slots.iter().rev().take(4);
        let earlier = slots.find(|slot| slot.leaves[0].0.kind() == ty.kind()).map(|slot| &slot.initial[0]);
        let mut lanes = self.numbers.lanes(ty, domain);
        if let Some(earlier) = earlier {
            // A run of rows, so that three inputs are equal in a few.
            let rows = 0xf_ffff << (ROWS - 20 - self.random.below(12));
            cells::for_each(rows, |row| lanes[row] = self.numbers.near(ty, domain, earlier[row]));
        }
        lanes
    }

    /// The type in which a buffer holds it.
    pub(super) fn stored_type(&self, ty: Basic) -> Basic {
        match ty.class {
            Class::Bool => Basic::UINT.with_count(ty.count),
            _ if self.swarm.can_store(ty) => ty,
            _ => ty.with_width(32),
        }
    }

    fn load_input(&mut self, role: Role, index: usize, ty: Basic) -> Value {
        let (pointer, stored) = (self.pointer_into(Root::Slot(role, index), &[]), self.stored_type(ty));
        let loaded = self.machine.op(Op::Load, stored, &[pointer]);
        let value = if ty.class == Class::Bool {
            let zero = self.machine.constant(stored, 0);
            self.machine.op(Op::INotEqual, ty, &[loaded, zero])
        } else {
            self.resized(loaded, ty.width)
        };
        self.inputs.push(value);
        self.remember(value)
    }

    /// The same number in another width.
    pub(super) fn resized(&mut self, value: Value, width: u8) -> Value {
        let ty = self.machine.basic(value);
        let op = match ty.class {
            _ if ty.width == width => return value,
            Class::Float => Op::FConvert,
            Class::Signed => Op::SConvert,
            _ => Op::UConvert,
        };
        self.machine.emit(Node::new(op, &[value]), ty.with_width(width))
    }

    /// An integer with the same bits and that sign.
    pub(super) fn with_sign(&mut self, value: Value, class: Class) -> Value {
        let ty = self.machine.basic(value);
        if ty.class == class { value } else { self.machine.op(Op::Bitcast, ty.with_class(class), &[value]) }
    }
}
