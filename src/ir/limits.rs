//! SPIR-V's universal limits: what every consumer must accept, and so what no step may exceed.

/// The largest id bound that every consumer of SPIR-V must accept.
pub(crate) const MAX_BOUND: u32 = 4_194_303;
pub(crate) const PARAMETERS: usize = 255;
pub(crate) const MEMBERS: usize = 16_383;
/// The limit on nested structs. Steps apply it to all composites, and it bounds every recursion over a type.
pub(crate) const TYPE_DEPTH: u32 = 255;
/// The indices of one instruction.
pub(crate) const INDICES: usize = 255;
/// The constructs around a block.
pub(crate) const NESTING: usize = 1023;
pub(crate) const SWITCH_CASES: usize = 16_383;
pub(crate) const GLOBAL_VARIABLES: usize = 65_535;
/// In all functions together.
pub(crate) const LOCAL_VARIABLES: usize = 524_287;
/// The operand words of an instruction that has a result and a type.
pub(crate) const OPERANDS: usize = 65_532;
