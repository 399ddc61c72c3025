//! Computations that are undefined behaviour for some operands, even when their result is never used.

use spirv::GlslStd450Op as Glsl;

use super::convergence::is_convergent;
use crate::ir::grammar::ExtSet;
use crate::ir::{Decoration, Inst, Module, Op, Type, opcodes};

/// Whether `inst` may run on paths where it did not, with any values in place of its operands that are not constants.
///
/// It then has no effect and no undefined behaviour, but its result may be an undefined value.
pub(crate) fn is_speculatable(m: &Module, inst: Inst) -> bool {
    let computes = match m.op(inst) {
        Op::Phi | Op::ArrayLength => false,
        Op::ExtInst => pure_glsl_op(m, inst).is_some(),
        op => opcodes::is_pure(op),
    };
    computes && !is_convergent(m, inst) && !may_wrap_illegally(m, inst) && has_safe_operands(m, inst)
}

/// Whether some value of operand number `index` would make the computation `inst` undefined behaviour, or would make
/// a shift or a bit field undefined.
pub(crate) fn is_risky_operand(m: &Module, inst: Inst, index: usize) -> bool {
    use Op::*;
    match m.op(inst) {
        _ if may_wrap_illegally(m, inst) => true,
        AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain => index > 0,
        ConvertFToS | ConvertFToU => true,
        UDiv | UMod | VectorExtractDynamic | ShiftLeftLogical | ShiftRightLogical | ShiftRightArithmetic => index == 1,
        SDiv | SRem | SMod => index == 1 || !has_safe_operands(m, inst),
        BitFieldSExtract | BitFieldUExtract => index > 0,
        BitFieldInsert | VectorInsertDynamic => index > 1,
        _ => false,
    }
}

/// Which instruction of GLSL.std.450 `inst` is, unless it is one that takes a pointer.
pub(crate) fn pure_glsl_op(m: &Module, inst: Inst) -> Option<Glsl> {
    use Glsl::*;
    let (ExtSet::Glsl, number) = m.ext_inst(inst)? else { return None };
    Glsl::from_u32(number)
        .filter(|op| !matches!(op, Modf | Frexp | InterpolateAtCentroid | InterpolateAtSample | InterpolateAtOffset))
}

/// Whether operand number `index` is an integer constant, scalar or vector, and `test` accepts the bits and the width
/// of every lane.
pub(super) fn all_lanes(m: &Module, inst: Inst, index: usize, test: impl Fn(u64, u32) -> bool) -> bool {
    let id = m.operand(inst, index);
    let Some(def) = m.def(id) else { return false };
    let Type::Int { width, .. } = m.ty(m.lanes(m.result_type(def)).0) else { return false };
    let passes = |lane| m.constant_int(lane).is_some_and(|bits| test(bits, width.clamp(1, 64)));
    match m.op(def) {
        Op::ConstantComposite => m.id_operands(def).all(|(_, lane)| passes(lane)),
        _ => passes(id),
    }
}

fn may_wrap_illegally(m: &Module, inst: Inst) -> bool {
    m.decorations(m.result(inst))
        .any(|found| found.is(Decoration::NoSignedWrap) || found.is(Decoration::NoUnsignedWrap))
}

fn has_safe_operands(m: &Module, inst: Inst) -> bool {
    let is_lane = |index| {
        let count = m.type_of(m.operand(inst, 0)).and_then(|ty| m.element_count(ty)).unwrap_or(0);
        all_lanes(m, inst, index, |lane, _| lane < count.into())
    };
    match m.op(inst) {
        Op::UDiv | Op::UMod => all_lanes(m, inst, 1, |bits, _| bits != 0),
        Op::SDiv | Op::SRem | Op::SMod => all_lanes(m, inst, 1, |bits, width| bits != 0 && bits.count_ones() != width),
        Op::ConvertFToS | Op::ConvertFToU => false,
        Op::VectorExtractDynamic => is_lane(1),
        Op::VectorInsertDynamic => is_lane(2),
        Op::AccessChain | Op::InBoundsAccessChain => {
            let base = m.pointer(m.operand(inst, 0)).map(|(_, pointee)| pointee);
            let step = |ty, index: &u32| m.element_type(ty, m.constant_int(index.into())?.try_into().ok()?);
            base.and_then(|base| m.operands(inst)[1..].iter().try_fold(base, step)).is_some()
        }
        _ => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Case;

    #[test]
    fn only_what_is_safe_for_all_operands_is_speculatable() {
        for (code, expected) in [
            ("OpShiftLeftLogical %int %n %n", true),
            ("OpSDiv %int %n %int_3", true),
            ("OpSDiv %int %n %int_n1", false),
            ("OpSMod %int %int_3 %n", false),
            ("OpConvertFToS %int %float_1", false),
            ("OpVectorExtractDynamic %int %null_v2int %int_1", true),
            ("OpVectorExtractDynamic %int %null_v2int %int_2", false),
            ("OpAccessChain %ptr_Function_int %v %int_2", true),
            ("OpAccessChain %ptr_Function_int %v %n", false),
            ("OpExtInst %float %glsl Sqrt %float_1", true),
            ("OpLoad %arr3_int %v", false),
            ("OpIAdd %int %n %n | OpDecorate %x NoSignedWrap | ; version 1.4", false),
        ] {
            let case = Case::new(&format!(
                "%v = OpVariable %ptr_Function_arr3_int Function | %n = OpNot %int %int_1 | %x = {code}"
            ));
            assert_eq!(is_speculatable(case.module(), case.inst("x")), expected, "{code}");
        }
    }
}
