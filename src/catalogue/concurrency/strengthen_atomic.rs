//! Gives a relaxed atomic an ordering on the memory that it accesses, or widens its scope.
//!
//! A load gets Acquire, a store Release, and any other AcquireRelease. A compare-exchange keeps its order on failure.
//!
//! ```diff
//! # %counter = OpVariable %ptr_Workgroup_uint Workgroup | OpStore %counter %uint_9
//! - %old = OpAtomicIAdd %uint %counter %uint_2 %uint_0 %uint_5
//! + %old = OpAtomicIAdd %uint %counter %uint_2 %uint_264 %uint_5
//! # %now = OpLoad %uint %counter
//! ```
//! ```json
//! {strengthen_atomic: {atomic: at(%old, OpAtomicIAdd, 0)}}
//! ```

use spirv::{MemorySemantics as Semantics, Scope};

use crate::analysis::environment::may_use_device_scope;
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Draft, Recipe, Stop};
use crate::proto::transformation_strengthen_atomic::Form;

#[rustfmt::skip]
const OPS: [Op; 15] = {
    use Op::*;
    [AtomicLoad, AtomicStore, AtomicExchange, AtomicCompareExchange, AtomicIIncrement, AtomicIDecrement, AtomicIAdd,
     AtomicISub, AtomicSMin, AtomicUMin, AtomicSMax, AtomicUMax, AtomicAnd, AtomicOr, AtomicXor]
};

impl Recipe for proto::TransformationStrengthenAtomic {
    fn write(&self, draft: &mut Draft) -> Result<(), Stop> {
        let (m, inst) = (draft.m, draft.cx.find(&self.atomic)?);
        require(OPS.contains(&m.op(inst)), Reject::Malformed("the instruction is not an integer atomic"))?;
        let pointer = m.operand(inst, 0);
        let memory = match m.pointer(pointer) {
            Some((StorageClass::Workgroup, _)) => Semantics::WORKGROUP_MEMORY,
            Some((StorageClass::Image, _)) => Semantics::IMAGE_MEMORY,
            Some((StorageClass::Uniform | StorageClass::StorageBuffer | StorageClass::PhysicalStorageBuffer, _)) => {
                Semantics::UNIFORM_MEMORY
            }
            _ => return Err(Reject::NotA(pointer, "a pointer to a buffer, an image or shared memory").into()),
        };
        let [scope, semantics] = [1, 2].map(|index| m.constant_int(m.operand(inst, index)));
        let scope = scope.and_then(|scope| Scope::from_u32(scope as u32));
        let (index, word) = match Form::try_from(self.form).map_err(|_| Reject::Malformed("the form is unknown"))? {
            Form::Order => {
                // Vulkan has no ordering within one invocation.
                let is_open = semantics == Some(0) && scope.is_some_and(|scope| scope != Scope::Invocation);
                require(is_open, Reject::Malformed("the atomic is ordered already, or cannot be"))?;
                let order = match m.op(inst) {
                    Op::AtomicLoad => Semantics::ACQUIRE,
                    Op::AtomicStore => Semantics::RELEASE,
                    _ => Semantics::ACQUIRE_RELEASE,
                };
                (2, (order | memory).bits())
            }
            Form::Scope => {
                let is_narrow = matches!(scope, Some(Scope::Invocation | Scope::Subgroup | Scope::Workgroup));
                require(is_narrow, Reject::Malformed("the atomic's scope is wide already"))?;
                // In Vulkan's memory model, Device needs a capability of its own.
                let wide =
                    if m.has_capability(Capability::VulkanMemoryModel) { Scope::QueueFamily } else { Scope::Device };
                let is_free = wide != Scope::Device || may_use_device_scope(m);
                draft.sound_if(is_free, Hazard::Vulkan(pointer, "would be the first to need Device scope"));
                (1, wide as u32)
            }
        };
        let is_shader = m.has_capability(Capability::Shader);
        draft.sound_if(is_shader, Hazard::Vulkan(pointer, "would need an order or a scope that is optional in OpenCL"));
        let constant = draft.uint(word)?;
        draft.set_operand(inst, index, constant);
        Ok(())
    }

    fn sentence(&self) -> String {
        let what = if self.form() == Form::Order { "an ordering" } else { "a wider scope" };
        format!("Give {} {what}.", InstructionDescriptor::phrase(&self.atomic))
    }
}

pub(super) const PASS: Pass = Pass::new("strengthen_atomics", "Order an atomic or widen its scope", attempt).burst(3);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let atomic = fuzz.describe(fuzz.pick_inst(&OPS, |_| true)?);
    fuzz.commit_recipe(proto::TransformationStrengthenAtomic { atomic, form: fuzz.random.below(2) as i32 }).map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_what_is_strong_enough() {
        let case = Case::new(
            "%counter = OpVariable %ptr_Workgroup_uint Workgroup | %old = OpAtomicLoad %uint %counter %uint_1 %uint_258",
        );
        assert_eq!(
            case.reject("{strengthen_atomic: {atomic: at(%old, OpReturn, 0)}}"),
            Reject::Malformed("the instruction is not an integer atomic")
        );
        assert_eq!(
            case.reject("{strengthen_atomic: {atomic: at(%old, OpAtomicLoad, 0)}}"),
            Reject::Malformed("the atomic is ordered already, or cannot be")
        );
        assert_eq!(
            case.reject("{strengthen_atomic: {atomic: at(%old, OpAtomicLoad, 0), form: \"SCOPE\"}}"),
            Reject::Malformed("the atomic's scope is wide already")
        );
    }
}
