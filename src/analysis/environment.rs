//! What a module shows of the API and the device that it is meant for. New code may ask for no more than that.

use rspirv::grammar::OperandKind;
use spirv::{BuiltIn, ExecutionMode, Scope};

use super::workgroup::built_ins;
use crate::ir::{Capability, Decoration, Id, Inst, Module, Op, Section, StorageClass, Version, grammar};

/// Whether a shader might be meant for OpenGL: it has something that only OpenGL allows, or nothing that OpenGL forbids.
pub(crate) fn may_be_for_opengl(m: &Module) -> bool {
    let has_built_in = |wanted: [BuiltIn; 2]| wanted.into_iter().any(|it| built_ins(m, it).next().is_some());
    let is_for_vulkan = |inst: Inst| match (m.op(inst), m.operands(inst)) {
        (Op::Decorate, &[_, decoration, set]) => decoration == Decoration::DescriptorSet as u32 && set != 0,
        (Op::Variable, &[class, ..]) => class == StorageClass::PushConstant as u32,
        (op, _) => op == Op::TypeSampler,
    };
    has_built_in([BuiltIn::VertexId, BuiltIn::InstanceId])
        || m.has_capability(Capability::AtomicStorage)
        || m.has_execution_mode(ExecutionMode::OriginLowerLeft)
        || m.version() == Version(1, 0)
            && !has_built_in([BuiltIn::VertexIndex, BuiltIn::InstanceIndex])
            && !m.section(Section::Annotations).chain(m.section(Section::Globals)).any(is_for_vulkan)
}

/// Whether `inst` is an atomic or a barrier whose memory scope is Device.
pub(crate) fn has_device_scope(m: &Module, inst: Inst) -> bool {
    let Some(entry) = grammar::lookup(m.opcode(inst)) else { return false };
    let kinds = entry.operands.iter().map(|operand| operand.kind);
    let mut kinds = kinds.filter(|kind| !matches!(kind, OperandKind::IdResultType | OperandKind::IdResult));
    // The memory scope stands just before the semantics.
    let scope = kinds.position(|kind| kind == OperandKind::IdMemorySemantics).and_then(|at| at.checked_sub(1));
    scope.is_some_and(|at| m.constant_int(m.operand(inst, at)) == Some(Scope::Device as u64))
}

/// Whether every device that takes the module takes Device as a memory scope. A device on which `vulkanMemoryModel` is
/// enabled needs a feature for it, whatever the module's own memory model (VUID-RuntimeSpirv-vulkanMemoryModel-06265).
pub(crate) fn may_use_device_scope(m: &Module) -> bool {
    m.has_capability(Capability::VulkanMemoryModelDeviceScope)
        || m.funcs().iter().any(|&func| m.notable(func).iter().any(|&inst| has_device_scope(m, inst)))
}

/// Whether other modules may call the function `id`, or use the variable.
pub(crate) fn is_linked(m: &Module, id: Id) -> bool {
    m.has_decoration(id, Decoration::LinkageAttributes)
}
