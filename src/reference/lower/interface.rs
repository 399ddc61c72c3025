//! Stage inputs and outputs, built in or not.

use spirv::BuiltIn;

use super::lowerer::Lowerer;
use super::types::{Laid, Lowered, ensure};
use crate::arithmetic::Cause;
use crate::exec::job::{Stage, StageInput};
use crate::ir::{Decoration, Id, StorageClass, Type};
use crate::reference::code::instr::{Pure, Reg, Regs};
use crate::reference::code::program::{Colour, Outlet, Varying};

const MAX_SCALARS: u32 = 1024;

impl Lowerer<'_> {
    /// Notes what the registers of a variable, from `first` on, get or give.
    pub fn interface_variable(&mut self, id: Id, class: StorageClass, ty: Id, first: Reg) -> Lowered {
        let (module, len) = (self.module, self.types.registers(ty)?);
        let number = |decoration| module.decoration(id, decoration).and_then(<[u32]>::first).copied();
        if !matches!(class, StorageClass::Input | StorageClass::Output) {
            return Ok(());
        }
        ensure(len <= MAX_SCALARS, "a stage input or output is too large")?;
        if class == StorageClass::Output {
            let to = self.allocate(1)?;
            self.prologue.push((Pure::Fill { to, cause: Cause::Path }, module.def(id).unwrap_or(self.source)));
        }
        if let Some(number) = number(Decoration::BuiltIn) {
            return self.add_built_in(number, class, Regs { first, len });
        }
        let built_ins = module.decorations(ty).filter(|found| found.is(Decoration::BuiltIn));
        let built_ins: Vec<_> = built_ins.filter_map(|found| Some((found.member?, *found.values.first()?))).collect();
        for &(member, number) in &built_ins {
            let (laid, offset) = self.types.member(Laid::logical(ty), member)?;
            self.add_built_in(number, class, Regs { first: first + offset, len: self.types.registers(laid.ty)? })?;
        }
        let (location, component) = (number(Decoration::Location), number(Decoration::Component).unwrap_or(0));
        match class {
            _ if !built_ins.is_empty() => Ok(()),
            StorageClass::Input => self.add_varyings(id, ty, (location, component), Regs { first, len }),
            _ if number(Decoration::Index).unwrap_or(0) != 0 => Ok(()),
            _ => self.add_colours(ty, first, &mut location.unwrap_or(0), component),
        }
    }

    /// For the output variable that was allocated last.
    fn outlet(&self, register: Reg) -> Outlet {
        Outlet { register, writer: self.program.registers.len() as Reg - 1 }
    }

    fn add_built_in(&mut self, number: u32, class: StorageClass, regs: Regs) -> Lowered {
        let built_in = BuiltIn::from_u32(number).ok_or("a built-in variable is not known")?;
        if class == StorageClass::Input {
            self.program.built_in_inputs.push((built_in, regs));
        } else if regs.len > 0 {
            self.program.built_in_outputs.push((built_in, self.outlet(regs.first)));
        }
        Ok(())
    }

    fn add_varyings(&mut self, id: Id, ty: Id, slot: (Option<u32>, u32), regs: Regs) -> Lowered {
        let module = self.module;
        let Stage::Fragment(draw) = &self.job.stage else { return Err("a compute shader has a stage input".into()) };
        let start = slot.0.or_else(|| module.member_decoration(ty, 0, Decoration::Location)?.first().copied());
        let is_it = |input: &&StageInput| {
            (input.slot.location, input.slot.component) == slot && input.scalars.first().map(|it| it.location) == start
        };
        let input = draw.inputs.iter().find(is_it).filter(|input| !input.scalars.is_empty());
        let input = input.ok_or_else(|| format!("the stage input {id} has no values"))?;
        let is_per_vertex = module.has_decoration(id, Decoration::PerVertexKHR);
        for (index, (register, (_, scalar))) in regs.iter().zip(self.types.scalars(Laid::logical(ty))?).enumerate() {
            let given = &input.scalars[index % input.scalars.len()];
            let is_flat_member = |member: &u32| module.member_decoration(ty, *member, Decoration::Flat).is_some();
            let is_flat = module.has_decoration(id, Decoration::Flat) || given.path.first().is_some_and(is_flat_member);
            let corners =
                if is_per_vertex { [given.corners[index / input.scalars.len() % 3]; 3] } else { given.corners };
            let kind = self.types.kind(scalar)?;
            self.program.varyings.push(Varying { register, kind, corners, is_flat: is_flat || is_per_vertex });
        }
        Ok(())
    }

    fn add_colours(&mut self, ty: Id, first: Reg, location: &mut u32, component: u32) -> Lowered {
        let module = self.module;
        let parts = match module.ty(ty) {
            _ if self.types.registers(ty)? == 0 => 0,
            Type::Struct { members } => members.len() as u32,
            Type::Array { .. } => self.types.length(ty),
            Type::Matrix { count, .. } => count,
            _ => {
                let (kind, is_signed) = (self.types.kind(ty)?, self.types.is_signed(ty));
                let lanes = (first..first + self.types.registers(ty)?).zip(component.min(4)..4);
                let colour = |(register, component)| Colour {
                    outlet: self.outlet(register),
                    kind,
                    is_signed,
                    location: *location,
                    component,
                };
                let colours: Vec<_> = lanes.map(colour).collect();
                self.program.colours.extend(colours);
                *location = location.saturating_add(1);
                0
            }
        };
        for index in 0..parts {
            let number = |decoration| module.member_decoration(ty, index, decoration).and_then(<[u32]>::first).copied();
            let (part, offset) = self.types.part(Laid::logical(ty), index)?;
            *location = number(Decoration::Location).unwrap_or(*location);
            self.add_colours(part.ty, first + offset, location, number(Decoration::Component).unwrap_or(component))?;
        }
        Ok(())
    }
}
