//! A program's buffers: their members, which are added as the code needs them, and their words.

use spirv::StorageClass;

use super::cells::{Column, Lanes, ROWS};
use super::code::{Memory, Origin, Pointer, Value, Variable};
use super::layout::Rules;
use super::machine::Machine;
use super::swarm::Swarm;
use super::types::{Aggregate, Basic, Member, Ty};
use crate::catalogue::Random;
use crate::generate::features::Feature;

/// In the order of their bindings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Inputs,
    Outputs,
    Scratch,
    Uniforms,
    Counters,
    PushConstants,
}

impl Role {
    pub const ALL: [Role; 6] =
        [Role::Inputs, Role::Outputs, Role::Scratch, Role::Uniforms, Role::Counters, Role::PushConstants];

    pub fn binding(self) -> Option<u32> {
        (self != Role::PushConstants).then_some(self as u32)
    }

    /// Whether it is an array with an element for each row. If not, all rows share its members.
    pub fn has_rows(self) -> bool {
        matches!(self, Role::Inputs | Role::Outputs | Role::Scratch)
    }

    pub fn is_writable(self) -> bool {
        matches!(self, Role::Outputs | Role::Scratch | Role::Counters)
    }
}

/// One member of a buffer, or of each of its rows.
pub(super) struct Slot {
    pub member: Member,
    /// Its first leaf.
    pub column: Column,
    /// The type of each leaf, and its offset from the start of the row.
    pub leaves: Vec<(Basic, u32)>,
    /// What each leaf holds at the start.
    pub initial: Vec<Lanes>,
}

pub(super) struct Buffer<'r> {
    pub role: Role,
    pub variable: Value,
    /// A second variable with the same binding.
    pub alias: Option<Value>,
    pub slots: Vec<Slot>,
    /// Where the members so far end, in bytes.
    pub end: u32,
    alignment: u32,
    rules: Rules<'r>,
    is_buffer_block: bool,
}

impl<'r> Buffer<'r> {
    pub fn new(role: Role, machine: &mut Machine, swarm: &Swarm, random: &'r Random) -> Self {
        let is_storage = !matches!(role, Role::Uniforms | Role::PushConstants);
        let is_buffer_block = is_storage && swarm.spirv_minor < 3;
        let class = match role {
            Role::PushConstants => StorageClass::PushConstant,
            _ if is_storage && !is_buffer_block => StorageClass::StorageBuffer,
            _ => StorageClass::Uniform,
        };
        let memory = if role.is_writable() { Memory::WritableBuffer } else { Memory::ReadOnlyBuffer };
        let is_aliased = role == Role::Scratch && swarm.has(Feature::Aliasing);
        let variable = Variable { binding: role.binding(), is_aliased, ..Variable::default() };
        // `finish` gives it its type.
        let mut declare =
            || machine.pointer(Basic::UINT.into(), Pointer { class, memory, column: None }, Origin::Variable(variable));
        let rules = Rules {
            least_alignment: if role == Role::Uniforms { 16 } else { 1 },
            random: (swarm.has(Feature::Layouts) && role != Role::PushConstants).then_some(random),
        };
        let (variable, alias) = (declare(), is_aliased.then(declare));
        Self { role, variable, alias, slots: Vec::new(), end: 0, alignment: 4, rules, is_buffer_block }
    }

    /// Adds a member whose leaves hold `initial`, and returns its number.
    pub fn add(&mut self, machine: &mut Machine, ty: Ty, initial: Vec<Lanes>) -> usize {
        let placed = self.rules.place(&mut machine.code.types, ty);
        let offset = self.rules.after(self.end, placed.alignment);
        (self.end, self.alignment) = (offset + placed.size, self.alignment.max(placed.alignment));
        let (column, mut leaves) = (machine.cells.next(), Vec::with_capacity(initial.len()));
        machine.code.types.for_each_leaf(ty, &mut |leaf| {
            machine.cells.add_lanes(leaf.is_float(), &initial[leaves.len()]);
            leaves.push((leaf, offset + placed.offsets[leaves.len()]));
        });
        self.slots.push(Slot { member: Member { offset: Some(offset), ..placed.member }, column, leaves, initial });
        self.slots.len() - 1
    }

    /// Gives the members their first contents again.
    pub fn reset(&self, machine: &mut Machine) {
        for slot in self.slots.iter().filter(|_| self.role.is_writable()) {
            (slot.column..).zip(&slot.initial).for_each(|(column, lanes)| machine.cells.set_bits(column, lanes, !0));
        }
    }

    fn stride(&self) -> u32 {
        self.end.next_multiple_of(self.alignment)
    }

    /// Gives the variables their type, once there will be no more members.
    pub fn finish(&self, machine: &mut Machine) {
        let types = &mut machine.code.types;
        let mut members: Vec<Member> = self.slots.iter().map(|slot| slot.member).collect();
        if self.role.has_rows() {
            let element = types.add(Aggregate::Struct(members));
            let ty = types.add(Aggregate::Array { element, length: None, stride: Some(self.stride()) });
            members = vec![Member { ty, offset: Some(0), matrix: None }];
        }
        let is_read_only = self.role == Role::Inputs;
        let ty = types.add(Aggregate::Block { members, is_read_only, is_buffer_block: self.is_buffer_block });
        self.alias.iter().chain([&self.variable]).for_each(|&variable| machine.code[variable].ty = ty);
    }

    /// The buffer's words, where `bits(slot, leaf, row)` is what that leaf holds.
    pub fn words(&self, bits: impl Fn(&Slot, usize, usize) -> u64) -> Vec<u32> {
        let (rows, stride) = (if self.role.has_rows() { ROWS } else { 1 }, self.stride() as usize / 4);
        let mut words = vec![0; rows * stride];
        for slot in &self.slots {
            for (leaf, &(ty, offset)) in slot.leaves.iter().enumerate() {
                for (row, words) in words.chunks_exact_mut(stride).enumerate() {
                    let (bits, index) = (bits(slot, leaf, row), offset as usize / 4);
                    words[index] |= (bits as u32) << (offset % 4 * 8);
                    if ty.width == 64 {
                        words[index + 1] = (bits >> 32) as u32;
                    }
                }
            }
        }
        words
    }
}
