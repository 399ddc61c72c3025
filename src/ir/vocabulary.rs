//! Which opcodes, enumerants and number types a module's version, capabilities and extensions allow.

use std::fmt;

use rspirv::dr::Operand;
use rspirv::grammar::{GLSL_STD_450_INSTRUCTION_TABLE, OperandKind};
use spirv::{ImageOperands, LoopControl};

use super::grammar::{self, ExtSet, Surroundings};
use super::{Capability, Decoration, Module, Op, StorageClass, Version, opcodes};

/// A part of an instruction that SPIR-V may allow in some modules only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Term {
    Op(Op),
    /// An enumerant, or one bit of a mask.
    Operand(OperandKind, u32),
    /// An instruction of GLSL.std.450.
    Glsl(u32),
    Int {
        width: u32,
        signed: bool,
    },
    Float {
        width: u32,
    },
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Term::Op(op) => f.write_str(&opcodes::name(op as u32)),
            Term::Operand(kind, value) => match operand(kind, value) {
                Some(known) => write!(f, "{known:?}"),
                None => write!(f, "{kind:?}({value})"),
            },
            Term::Glsl(number) => write!(f, "instruction {number} of GLSL.std.450"),
            Term::Int { width, signed } => write!(f, "{}signed {width}-bit integers", if signed { "" } else { "un" }),
            Term::Float { width } => write!(f, "{width}-bit floats"),
        }
    }
}

/// The enumerant or bit in the form that the grammar's tables take. `None` for one that no step may spell.
fn operand(kind: OperandKind, value: u32) -> Option<Operand> {
    macro_rules! by_kind {
        ($($read:ident: $($name:ident)*;)*) => {
            match kind {
                $($(OperandKind::$name => spirv::$name::$read(value).map(Operand::$name),)*)*
                _ => None,
            }
        };
    }
    by_kind! {
        from_u32: BuiltIn Capability Decoration GroupOperation PackedVectorFormat StorageClass;
        from_bits: FunctionControl ImageOperands LoopControl MemoryAccess SelectionControl;
    }
}

/// Whether words of this kind are ids or plain numbers.
fn is_free(kind: OperandKind) -> bool {
    use OperandKind::*;
    matches!(kind, IdResultType | IdResult | IdRef | IdScope | IdMemorySemantics | PairIdRefIdRef)
        || matches!(kind, LiteralInteger | LiteralFloat | LiteralString | LiteralContextDependentNumber)
        || matches!(kind, PairLiteralIntegerIdRef | PairIdRefLiteralInteger)
}

impl Term {
    /// The version that made the term part of the core, where its capabilities do not settle that. rspirv's tables
    /// have no versions.
    fn core_since(self) -> Option<Version> {
        use OperandKind as K;
        let minor = match self {
            Term::Op(Op::SizeOf | Op::ModuleProcessed) => 1,
            Term::Op(Op::ExecutionModeId | Op::DecorateId) => 2,
            Term::Op(Op::CopyLogical | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff) => 4,
            Term::Op(Op::DecorateString | Op::MemberDecorateString) => 4,
            Term::Op(Op::TerminateInvocation) | Term::Operand(K::PackedVectorFormat, _) => 6,
            Term::Operand(kind, value) => match operand(kind, value)? {
                Operand::Capability(capability) => match capability {
                    Capability::SubgroupDispatch | Capability::NamedBarrier | Capability::PipeStorage => 1,
                    _ if (Capability::GroupNonUniform..=Capability::GroupNonUniformQuad).contains(&capability) => 3,
                    Capability::ShaderLayer | Capability::ShaderViewportIndex => 5,
                    Capability::UniformDecoration => 6,
                    _ => 0,
                },
                Operand::Decoration(Decoration::MaxByteOffset) => 1,
                Operand::Decoration(Decoration::AlignmentId | Decoration::MaxByteOffsetId) => 2,
                Operand::Decoration(Decoration::UniformId | Decoration::CounterBuffer | Decoration::UserSemantic) => 4,
                Operand::Decoration(Decoration::NoSignedWrap | Decoration::NoUnsignedWrap) => 4,
                Operand::StorageClass(StorageClass::StorageBuffer) => 3,
                Operand::ImageOperands(ImageOperands::SIGN_EXTEND | ImageOperands::ZERO_EXTEND) => 4,
                Operand::ImageOperands(ImageOperands::NONTEMPORAL) => 6,
                Operand::LoopControl(LoopControl::DEPENDENCY_INFINITE | LoopControl::DEPENDENCY_LENGTH) => 1,
                Operand::LoopControl(_)
                    if (LoopControl::MIN_ITERATIONS.bits()..=LoopControl::PARTIAL_COUNT.bits()).contains(&value) =>
                {
                    4
                }
                _ => return None,
            },
            _ => return None,
        };
        Some(Version(1, minor))
    }

    /// The last version that has the term, if a later one dropped it.
    fn last_in(self) -> Option<Version> {
        match self {
            Term::Op(Op::AtomicCompareExchangeWeak) => Some(Version(1, 3)),
            Term::Operand(OperandKind::Decoration, value) if value == Decoration::BufferBlock as u32 => {
                Some(Version(1, 3))
            }
            Term::Op(Op::LessOrGreater) => Some(Version(1, 5)),
            _ => None,
        }
    }
}

impl Module {
    /// Calls `visit` with each term of an instruction that this module has or might get.
    pub(crate) fn for_terms(&self, op: Op, operands: &[u32], visit: &mut impl FnMut(Term)) {
        use OperandKind as K;
        visit(Term::Op(op));
        match (op, operands) {
            (Op::TypeInt, &[width, signed]) => return visit(Term::Int { width, signed: signed != 0 }),
            (Op::TypeFloat, &[width]) => return visit(Term::Float { width }),
            (Op::Decorate, &[_, decoration, value]) if decoration == Decoration::BuiltIn as u32 => {
                visit(Term::Operand(K::BuiltIn, value));
            }
            _ => {}
        }
        let has_terms = |entry: &&rspirv::grammar::Instruction| !entry.operands.iter().all(|it| is_free(it.kind));
        let Some(entry) = grammar::lookup(op as u32).filter(has_terms) else { return };
        let mut words = operands.iter().copied();
        // The shape of an instruction is the business of the kind that makes it.
        _ = grammar::classify(entry, operands, self, |_, kind| {
            let word = words.next().unwrap_or(0);
            match kind {
                _ if is_free(kind) => {}
                K::LiteralSpecConstantOpInteger => Op::from_u32(word).into_iter().map(Term::Op).for_each(&mut *visit),
                K::LiteralExtInstInteger if self.ext_set(operands[0]) == ExtSet::Glsl => visit(Term::Glsl(word)),
                K::FunctionControl | K::ImageOperands | K::LoopControl | K::MemoryAccess | K::SelectionControl => {
                    let rests = std::iter::successors(Some(word), |rest| Some(rest & rest.wrapping_sub(1)));
                    let bits = rests.take_while(|&rest| rest != 0).map(|rest| 1 << rest.trailing_zeros());
                    bits.for_each(|bit| visit(Term::Operand(kind, bit)));
                }
                _ => visit(Term::Operand(kind, word)),
            }
        });
    }

    /// Whether the module's version, capabilities and extensions let new code use `term`.
    pub(crate) fn allows(&self, term: Term) -> bool {
        let has = |capability| self.has_capability(capability);
        match term {
            Term::Op(op) => grammar::lookup(op as u32)
                .is_some_and(|entry| self.meets(term, entry.capabilities, || entry.extensions.to_vec())),
            Term::Glsl(number) => GLSL_STD_450_INSTRUCTION_TABLE
                .lookup_opcode(number)
                .is_some_and(|entry| self.meets(term, entry.capabilities, || entry.extensions.to_vec())),
            Term::Operand(kind, value) => operand(kind, value).is_some_and(|known| {
                // The capabilities that a capability lists are those that it implies.
                let needed = if kind == OperandKind::Capability { Vec::new() } else { known.required_capabilities() };
                self.meets(term, &needed, || known.required_extensions())
            }),
            Term::Int { signed: true, .. } if has(Capability::Kernel) => false,
            Term::Int { width: 32, .. } | Term::Float { width: 32 } => true,
            Term::Int { width: 8, .. } => has(Capability::Int8),
            Term::Int { width: 16, .. } => has(Capability::Int16),
            Term::Int { width: 64, .. } => has(Capability::Int64),
            Term::Float { width: 16 } => has(Capability::Float16),
            Term::Float { width: 64 } => has(Capability::Float64),
            Term::Int { .. } | Term::Float { .. } => false,
        }
    }

    /// A module that declares a capability has what that capability needs, so most terms ask for no more.
    fn meets(&self, term: Term, capabilities: &[Capability], extensions: impl Fn() -> Vec<&'static str>) -> bool {
        let has_extension = || extensions().into_iter().any(|name| self.has_extension(name));
        (capabilities.is_empty() || capabilities.iter().any(|&needed| self.has_capability(needed)))
            && term.last_in().is_none_or(|last| self.version() <= last)
            && match term.core_since() {
                Some(first) => self.version() >= first || has_extension(),
                None => !capabilities.is_empty() || extensions().is_empty() || has_extension(),
            }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ir::Section;
    use crate::testing::{assemble, validate};

    const SHADER: &str = "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450";
    const KERNEL: &str =
        "OpCapability Kernel\nOpCapability Addresses\nOpCapability Linkage\nOpMemoryModel Physical32 OpenCL";

    /// Annotations, declarations, and code for a loop header.
    const SAMPLES: &[[&str; 3]] = &[
        ["", "%t = OpTypeInt 32 1", ""],
        ["", "%t = OpTypeInt 64 0", ""],
        ["", "%t = OpTypeFloat 64", ""],
        ["", "%f = OpTypeFloat 32\n%v = OpTypeVector %f 2\n%t = OpTypeMatrix %v 2", ""],
        ["", "%t = OpTypePointer Private %uint", ""],
        ["", "%t = OpTypePointer StorageBuffer %uint", ""],
        ["", "%t = OpTypePointer Generic %uint", ""],
        ["OpDecorate %t BufferBlock", "%t = OpTypeStruct %uint", ""],
        ["OpDecorate %x NoContraction", "", "%x = OpIAdd %uint %one %one\nOpLoopMerge %end %head None"],
        ["OpDecorate %x RelaxedPrecision", "", "%x = OpIAdd %uint %one %one\nOpLoopMerge %end %head None"],
        ["OpDecorate %x NoSignedWrap", "", "%x = OpIAdd %uint %one %one\nOpLoopMerge %end %head None"],
        ["OpDecorate %x NonUniform", "", "%x = OpIAdd %uint %one %one\nOpLoopMerge %end %head None"],
        ["", "", "%x = OpBitReverse %uint %one\nOpLoopMerge %end %head None"],
        ["", "", "OpLoopMerge %end %head Unroll|DependencyInfinite"],
        ["", "", "OpLoopMerge %end %head Unroll|PeelCount 2"],
    ];

    #[test]
    fn a_module_allows_its_terms_exactly_where_the_validator_accepts_it() {
        let mut verdicts = [0, 0];
        for (preamble, minor) in [SHADER, KERNEL].into_iter().flat_map(|it| (0..=6).map(move |minor| (it, minor))) {
            for &[annotations, declarations, code] in SAMPLES {
                let code = if code.is_empty() { "OpLoopMerge %end %head None" } else { code };
                let text = format!(
                    "{preamble}\n{annotations}\n%void = OpTypeVoid\n%bool = OpTypeBool\n%uint = OpTypeInt 32 0
                    %one = OpConstant %uint 1\n%no = OpConstantFalse %bool\n%fn = OpTypeFunction %void\n{declarations}
                    %main = OpFunction %void None %fn\n%entry = OpLabel\nOpBranch %head\n%head = OpLabel\n{code}
                    OpBranchConditional %no %head %end\n%end = OpLabel\nOpReturn\nOpFunctionEnd"
                );
                let m = Module::read(&assemble(&text, minor)).unwrap();
                let declared = m.section(Section::Annotations).chain(m.section(Section::Globals));
                let mut is_allowed = true;
                for inst in declared.chain(m.func_body(m.funcs()[0])) {
                    m.for_terms(m.op(inst), m.operands(inst), &mut |term| is_allowed &= m.allows(term));
                }
                assert_eq!(is_allowed, validate(&m).is_ok(), "1.{minor}: {text}\n{:?}", validate(&m));
                verdicts[usize::from(is_allowed)] += 1;
            }
        }
        assert!(verdicts.iter().all(|&count| count > 50), "{verdicts:?}");
    }
}
