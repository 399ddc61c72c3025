//! Classes of opcodes.

use std::ops::RangeInclusive;

use spirv::Op;

/// Opcodes from here on were given out to extensions.
pub(crate) const FIRST_EXTENSION: u32 = 4096;

pub(crate) fn is_terminator(op: Op) -> bool {
    is_branch(op) || is_return(op) || is_abort(op)
}

pub(crate) fn is_branch(op: Op) -> bool {
    matches!(op, Op::Branch | Op::BranchConditional | Op::Switch)
}

pub(crate) fn is_return(op: Op) -> bool {
    matches!(op, Op::Return | Op::ReturnValue)
}

/// A terminator that neither branches nor returns.
pub(crate) fn is_abort(op: Op) -> bool {
    use Op::*;
    matches!(op, Kill | Unreachable | TerminateInvocation | TerminateRayKHR | IgnoreIntersectionKHR | EmitMeshTasksEXT)
}

pub(crate) fn is_merge(op: Op) -> bool {
    matches!(op, Op::SelectionMerge | Op::LoopMerge)
}

/// An access chain whose first operand is the base and whose others are all indices into it.
pub(crate) fn is_access_chain(op: Op) -> bool {
    matches!(op, Op::AccessChain | Op::InBoundsAccessChain)
}

/// An atomic instruction of the core grammar, other than those on flags.
pub(crate) fn is_atomic(op: Op) -> bool {
    (Op::AtomicLoad..=Op::AtomicXor).contains(&op)
}

/// A constant that specialization cannot change by itself. A composite may still hold one that it can.
pub(crate) fn is_fixed_constant(op: Op) -> bool {
    matches!(op, Op::Constant | Op::ConstantTrue | Op::ConstantFalse | Op::ConstantComposite | Op::ConstantNull)
}

/// The result depends on the operands alone, and nothing else happens. Some of these are undefined for some
/// operands, so it does not follow that they may run on new paths.
pub(crate) fn is_pure(op: Op) -> bool {
    use Op::*;
    const PURE: Set = set(&[
        Undef..=Undef,
        AccessChain..=InBoundsAccessChain,
        ArrayLength..=ArrayLength,
        VectorExtractDynamic..=Transpose,
        ConvertFToU..=QuantizeToF16,
        SatConvertSToU..=SatConvertUToS,
        Bitcast..=Bitcast,
        SNegate..=SMulExtended,
        Any..=FUnordGreaterThanEqual,
        ShiftRightLogical..=BitCount,
        Phi..=Phi,
        CopyLogical..=PtrNotEqual,
    ]);
    PURE.get(op as usize) == Some(&true)
}

/// Some core opcodes, as a table: a chain of comparisons would be hard to predict.
type Set = [bool; Op::PtrDiff as usize + 1];

const fn set(mut ranges: &[RangeInclusive<Op>]) -> Set {
    let mut set = [false; _];
    while let [range, rest @ ..] = ranges {
        let mut number = *range.start() as usize;
        while number <= *range.end() as usize {
            (set[number], number) = (true, number + 1);
        }
        ranges = rest;
    }
    set
}

/// "OpLoad", or "opcode 9999" if the grammar lacks it.
pub(crate) fn name(opcode: u32) -> String {
    Op::from_u32(opcode).map_or_else(|| format!("opcode {opcode}"), |op| format!("Op{op:?}"))
}
