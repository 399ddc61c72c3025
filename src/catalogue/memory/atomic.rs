//! The atomic forms of `load` and `store`. Recorded sequences hold them, but no pass makes one.

use spirv::{MemorySemantics, Scope};

use crate::catalogue::prelude::*;

/// Requires a relaxed access at Invocation scope, of a number in memory that allows atomics.
pub(super) fn check(cx: &Context, pointer: Id, scope: u32, semantics: u32) -> Result<(), Reject> {
    use StorageClass::*;
    let module = cx.module();
    let (class, pointee) = module.pointer(pointer).ok_or(Reject::NotA(pointer, "a pointer"))?;
    let is_number = match module.ty(pointee) {
        Type::Int { width: 64, .. } => module.has_capability(Capability::Int64Atomics),
        other => matches!(other, Type::Int { .. } | Type::Float { .. }),
    };
    let memory = match class {
        Workgroup => Some(MemorySemantics::WORKGROUP_MEMORY),
        StorageBuffer | PhysicalStorageBuffer => Some(MemorySemantics::UNIFORM_MEMORY),
        Image => Some(MemorySemantics::IMAGE_MEMORY),
        CrossWorkgroup => Some(MemorySemantics::CROSS_WORKGROUP_MEMORY),
        AtomicCounter => Some(MemorySemantics::ATOMIC_COUNTER_MEMORY),
        Uniform | Generic | TaskPayloadWorkgroupEXT => Some(MemorySemantics::empty()),
        Function if !module.has_capability(Capability::Shader) => Some(MemorySemantics::empty()),
        _ => None,
    };
    // Vulkan's memory model wants an order with any storage class bit.
    let is_allowed =
        |memory: &MemorySemantics| memory.is_empty() || !module.has_capability(Capability::VulkanMemoryModel);
    let memory = memory.filter(|memory| is_number && is_allowed(memory));
    let memory = memory.ok_or(Reject::Rule(pointer, "allows no relaxed atomic access"))?;
    let spells = |id: u32, value: u32| {
        matches!(module.value_type(Id(id)), Type::Int { width: 32, .. })
            && module.constant_bits(Id(id)) == Some(value.into())
    };
    require(spells(scope, Scope::Invocation as u32), Reject::NotA(Id(scope), "the constant for Invocation scope"))?;
    require(spells(semantics, memory.bits()), Reject::NotA(Id(semantics), "the constant for the pointer's memory"))
}

pub(super) fn hazard(is_atomic: bool, pointer: u32) -> Result<(), Hazard> {
    require(!is_atomic, Hazard::Vulkan(Id(pointer), "is accessed atomically with no memory order"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn case() -> Case {
        Case::new(
            "%shared = OpVariable %ptr_Workgroup_uint Workgroup | %pair = OpVariable %ptr_Workgroup_v2int Workgroup
             %own = OpVariable %ptr_Function_uint Function | ; needs %uint_4 %uint_256
             ; fact {pointee_value_is_irrelevant_fact: {pointer_id: %shared}}",
        )
    }

    fn load(pointer: &str, scope: &str, semantics: &str) -> String {
        format!(
            "{{load: {{fresh_id: %new, pointer_id: {pointer}, is_atomic: true, memory_scope_id: {scope},
              memory_semantics_id: {semantics}, instruction_to_insert_before: at(%entry, OpReturn, 0)}}}}"
        )
    }

    #[test]
    fn an_atomic_needs_a_shared_number_and_exact_constants() {
        let case = case();
        for pointer in ["%pair", "%own"] {
            let reason = Reject::Rule(case.id(pointer), "allows no relaxed atomic access");
            assert_eq!(case.reject(&load(pointer, "%uint_4", "%uint_256")), reason);
        }
        let reason = Reject::NotA(case.id("uint_256"), "the constant for Invocation scope");
        assert_eq!(case.reject(&load("%shared", "%uint_256", "%uint_256")), reason);
        let reason = Reject::NotA(case.id("uint_4"), "the constant for the pointer's memory");
        assert_eq!(case.reject(&load("%shared", "%uint_4", "%uint_4")), reason);
    }

    #[test]
    fn the_atomic_forms_replay_with_a_hazard() {
        let mut case = case();
        let hazard = Some(Hazard::Vulkan(case.id("shared"), "is accessed atomically with no memory order"));
        assert_eq!(case.replay(&load("%shared", "%uint_4", "%uint_256")), hazard);
        let store = "{store: {pointer_id: %shared, value_id: %new, is_atomic: true, memory_scope_id: %uint_4,
            memory_semantics_id: %uint_256, instruction_to_insert_before: at(%entry, OpReturn, 0)}}";
        assert_eq!(case.replay(store), hazard);
        case.assert_has(
            "%new = OpAtomicLoad %uint %shared %uint_4 %uint_256 | OpAtomicStore %shared %uint_4 %uint_256 %new",
        );
    }
}
