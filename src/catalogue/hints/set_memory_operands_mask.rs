//! Adds Volatile to a load, store or copy, or toggles Nontemporal. From SPIR-V 1.4 a copy has a second mask, for its
//! source.
//!
//! ```diff
//! # %var = OpVariable %ptr_Function_int Function %int_5
//! - %value = OpLoad %int %var Aligned 4
//! + %value = OpLoad %int %var Volatile|Aligned 4
//! ```
//! ```json
//! {set_memory_operands_mask: {memory_access_instruction: at(%value, OpLoad, 0), memory_operands_mask: 3}}
//! ```

use spirv::MemoryAccess as Access;

use crate::catalogue::prelude::*;

const ACCESSES: [Op; 4] = [Op::Load, Op::Store, Op::CopyMemory, Op::CopyMemorySized];
/// Each of these is followed by one word.
const WITH_OPERAND: Access = Access::ALIGNED
    .union(Access::MAKE_POINTER_AVAILABLE)
    .union(Access::MAKE_POINTER_VISIBLE)
    .union(Access::ALIAS_SCOPE_INTEL_MASK)
    .union(Access::NO_ALIAS_INTEL_MASK);

/// One mask of an instruction, which need not be written out yet.
#[derive(Clone, Copy)]
pub(crate) struct Mask {
    inst: Inst,
    /// The index of its operand word.
    position: usize,
    bits: Access,
}

impl Mask {
    fn at(module: &Module, inst: Inst, position: usize) -> Mask {
        Mask { inst, position, bits: Access::from_bits_retain(module.operand(inst, position).0) }
    }

    fn first(module: &Module, inst: Inst) -> Option<Mask> {
        let position = match module.op(inst) {
            _ if module.is_opaque(inst) => return None,
            Op::Load => 1,
            Op::Store | Op::CopyMemory => 2,
            Op::CopyMemorySized => 3,
            _ => return None,
        };
        Some(Mask::at(module, inst, position))
    }

    /// The mask after this first one, if the instruction may have two.
    fn second(self, module: &Module) -> Option<Mask> {
        let second = Mask::at(module, self.inst, self.position + 1 + (self.bits & WITH_OPERAND).iter().count());
        let is_physical = |index| {
            matches!(module.pointer(module.operand(self.inst, index)), Some((StorageClass::PhysicalStorageBuffer, _)))
        };
        // A new mask could take over neither the source's visibility nor a required alignment.
        let may_be_added = !self.bits.contains(Access::MAKE_POINTER_VISIBLE) && !is_physical(0) && !is_physical(1);
        let is_copy = matches!(module.op(self.inst), Op::CopyMemory | Op::CopyMemorySized);
        (is_copy && module.version() >= Version(1, 4) && (may_be_added || second.is_written(module))).then_some(second)
    }

    fn is_written(self, module: &Module) -> bool {
        self.position < module.operands(self.inst).len()
    }
}

impl Transformation for proto::TransformationSetMemoryOperandsMask {
    type Plan = Mask;

    fn check(&self, cx: &Context) -> Result<Mask, Reject> {
        let (module, inst) = (cx.module(), cx.find(&self.memory_access_instruction)?);
        let mask = Mask::first(module, inst).and_then(|first| match self.memory_operands_mask_index {
            0 => Some(first),
            1 => first.second(module),
            _ => None,
        });
        let mask = mask.ok_or(Reject::Malformed("the instruction can have no such mask"))?;
        let new = Access::from_bits_retain(self.memory_operands_mask);
        let may_change = Access::NONTEMPORAL | (Access::VOLATILE - mask.bits);
        require(
            may_change.contains(new ^ mask.bits),
            Reject::Malformed("the mask does more than add Volatile or toggle Nontemporal"),
        )?;
        Ok(mask)
    }

    fn hazard(&self, mask: &Mask, cx: &Context) -> Result<(), Hazard> {
        // A lone mask covers the source too, until a second one is written.
        let module = cx.module();
        let covering = Mask::first(module, mask.inst).filter(|_| !mask.is_written(module));
        let needed = covering.map_or(Access::NONE, |first| first.bits - Access::NONTEMPORAL - Access::ALIGNED);
        let hazard = Hazard::Behaviour(module.operand(mask.inst, 1), "loses its memory operands");
        require(Access::from_bits_retain(self.memory_operands_mask).contains(needed), hazard)
    }

    fn spell(&self, mask: &Mask, spelling: &mut Spelling) {
        spelling.inst(Op::Load, &[0, self.memory_operands_mask & !mask.bits.bits()]);
    }

    fn apply(&self, mask: Mask, edit: &mut Edit) {
        if mask.is_written(&edit.ir) {
            edit.ir.set_operand(mask.inst, mask.position, self.memory_operands_mask);
        } else {
            let gap = mask.position - edit.ir.operands(mask.inst).len();
            edit.ir.push_operands(
                mask.inst,
                std::iter::repeat_n(Access::NONE.bits(), gap).chain([self.memory_operands_mask]),
            );
        }
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        let which = if self.memory_operands_mask_index == 0 { "" } else { "second " };
        let access = InstructionDescriptor::phrase(&self.memory_access_instruction);
        format!("Set the {which}memory operands mask of {access} to {:#x}.", self.memory_operands_mask)
    }
}

pub(super) const PASS: Pass =
    Pass::new("adjust_memory_operands_masks", "Make memory accesses volatile or non-temporal", attempt).weight(7);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let (module, inst) = (fuzz.module(), fuzz.pick_inst(&ACCESSES, |_| true)?);
    let first = Mask::first(module, inst)?;
    let second = first.second(module).filter(|_| fuzz.random.coin());
    let old = second.map_or(first.bits, |second| second.bits | first.bits & Access::VOLATILE);
    let choices = [old ^ Access::NONTEMPORAL, old | Access::VOLATILE, (old ^ Access::NONTEMPORAL) | Access::VOLATILE];
    fuzz.commit(proto::TransformationSetMemoryOperandsMask {
        memory_access_instruction: fuzz.describe(inst),
        memory_operands_mask: fuzz.random.pick_from(choices.into_iter().filter(|&new| new != old))?.bits(),
        memory_operands_mask_index: second.is_some().into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn case(preamble: &str, operands: &str) -> Case {
        Case::new(&format!(
            "{preamble} | %a = OpVariable %ptr_Workgroup_int Workgroup | %b = OpVariable %ptr_Workgroup_int Workgroup
             OpCopyMemory %a %b {operands}"
        ))
    }

    fn step(mask: u32, index: u32) -> String {
        format!(
            "{{set_memory_operands_mask: {{memory_access_instruction: at(%entry, OpCopyMemory, 0),
              memory_operands_mask: {mask}, memory_operands_mask_index: {index}}}}}"
        )
    }

    #[test]
    fn rejects_other_changes_and_a_second_mask_before_version_1_4() {
        let case = case("; version 1.3", "Volatile");
        for step in [step(1, 1), step(1, 2), step(1, 0).replace("OpCopyMemory", "OpReturn")] {
            assert_eq!(case.reject(&step), Reject::Malformed("the instruction can have no such mask"));
        }
        for step in [step(0, 0), step(3, 0)] {
            assert_eq!(
                case.reject(&step),
                Reject::Malformed("the mask does more than add Volatile or toggle Nontemporal")
            );
        }
    }

    #[test]
    fn a_second_mask_takes_over_from_the_first() {
        case("; version 1.4", "").apply(&step(4, 1)).assert_has("OpCopyMemory %a %b None Nontemporal");
        let case = case("; version 1.4", "Volatile");
        assert_eq!(case.hazard(&step(4, 1)), Some(Hazard::Behaviour(case.id("b"), "loses its memory operands")));
        assert_eq!(case.hazard(&step(5, 1)), None);
    }

    #[test]
    fn the_second_mask_is_found_behind_a_scope() {
        let model = "; version 1.5 | OpCapability VulkanMemoryModel | OpMemoryModel Logical Vulkan";
        let first = "MakePointerAvailable|NonPrivatePointer %uint_2";
        let mut case = case(model, &format!("{first} NonPrivatePointer"));
        case.apply(&step(0x24, 1)).assert_has(&format!("OpCopyMemory %a %b {first} Nontemporal|NonPrivatePointer"));
    }
}
