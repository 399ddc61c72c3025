//! A module that every target should take, to tell whether it works at all.

use crate::exec::job::Bytes;
use crate::ir::Op;

/// A compute shader that does nothing.
pub(crate) fn least_module() -> Vec<u8> {
    let instructions: [(Op, &[u32]); 10] = [
        (Op::Capability, &[spirv::Capability::Shader as u32]),
        (Op::MemoryModel, &[spirv::AddressingModel::Logical as u32, spirv::MemoryModel::GLSL450 as u32]),
        (Op::EntryPoint, &[spirv::ExecutionModel::GLCompute as u32, 3, u32::from_le_bytes(*b"main"), 0]),
        (Op::ExecutionMode, &[3, spirv::ExecutionMode::LocalSize as u32, 1, 1, 1]),
        (Op::TypeVoid, &[1]),
        (Op::TypeFunction, &[2, 1]),
        (Op::Function, &[1, 3, 0, 2]),
        (Op::Label, &[4]),
        (Op::Return, &[]),
        (Op::FunctionEnd, &[]),
    ];
    let mut words = vec![spirv::MAGIC_NUMBER, 1 << 16, 0, 5, 0];
    for (op, operands) in instructions {
        words.push((operands.len() as u32 + 1) << 16 | op as u32);
        words.extend(operands);
    }
    Bytes::from_words(&words).0
}
