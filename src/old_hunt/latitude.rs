//! Tells whether an input leaves its own result open, so that a different one is no fault of the target's.
//!
//! Shaders from applications often do, and two runs of one build cannot show it. Altered copies of the input can.

use anyhow::Result;

use super::input::Input;
use super::oracle::Oracle;
use super::suspect::Suspect;
use crate::ir::{Decoration, Editor, Id, Inst, Module, Op, Pos, Section, StorageClass, Type, opcodes};

/// A larger variable is left undefined.
const MAX_SCALARS: u32 = 4096;

/// Why `input` has more than one allowed result, if that shows without a variant.
pub(super) fn of_input(oracle: &mut Oracle, input: &Input) -> Result<Option<&'static str>> {
    let m = input.cx.module();
    let is_read_atomic = |inst| opcodes::is_atomic(m.op(inst)) && m.users(m.result(inst)).next().is_some();
    if code(m).any(is_read_atomic) {
        return Ok(Some("its result may depend on the order of atomic operations"));
    }
    for is_zero in [true, false] {
        if gives_another_result(oracle, input, &input.altered(filled(m, is_zero)))? {
            return Ok(Some("its result depends on undefined values"));
        }
    }
    Ok(None)
}

/// The same if `variant` differs only by the freedom that a compiler has with the input's own float arithmetic: the
/// difference goes once that is taken away, and either it is slight or the input's result changes too.
pub(super) fn of_rounding(oracle: &mut Oracle, suspect: &Suspect, variant: &[u8]) -> Result<Option<&'static str>> {
    let input = suspect.input.altered(precise(suspect.input.cx.module()));
    if input.bytes == suspect.input.bytes {
        return Ok(None);
    }
    let difference = suspect.symptom(oracle, variant)?.and_then(|symptom| symptom.difference);
    let pictures = difference.and_then(|it| it.expected.picture().zip(it.actual.picture()));
    let is_slight = pictures.is_some_and(|(expected, actual)| expected.is_like(&actual));
    let is_rounding = (is_slight || gives_another_result(oracle, suspect.input, &input)?)
        && oracle.observe(&suspect.invocation, &input, &precise(&Module::read(variant)?).to_bytes())?.is_none();
    Ok(is_rounding.then_some("its result depends on how floats round; try --inexact-floats"))
}

fn gives_another_result(oracle: &mut Oracle, input: &Input, altered: &Input) -> Result<bool> {
    if altered.bytes == input.bytes {
        return Ok(false);
    }
    let (expected, actual) = (oracle.expected(input)?.as_ref(), oracle.expected(altered)?.as_ref());
    Ok(matches!((expected, actual), (Ok(expected), Ok(actual)) if expected.hash() != actual.hash()))
}

fn code(m: &Module) -> impl Iterator<Item = Inst> {
    m.funcs().iter().flat_map(|&func| m.func_body(func))
}

/// A copy whose float arithmetic may be neither fused nor reordered.
fn precise(m: &Module) -> Module {
    let is_arithmetic = |&inst: &Inst| {
        let ty = m.result_type(inst);
        (Op::FNegate..=Op::Dot).contains(&m.op(inst))
            && matches!(m.ty(m.lanes(ty).0), Type::Float { .. } | Type::Matrix { .. })
    };
    let mut copy = m.clone();
    let mut editor = Editor::new(&mut copy);
    code(m).filter(is_arithmetic).for_each(|inst| editor.decorate(m.result(inst), Decoration::NoContraction, &[]));
    drop(editor);
    copy
}

/// A copy in which each OpUndef, and each variable that the shader must set, starts out as zero or as something else.
fn filled(m: &Module, is_zero: bool) -> Module {
    let mut copy = m.clone();
    let mut editor = Editor::new(&mut copy);
    for inst in m.section(Section::Globals).chain(code(m)) {
        let ty = match (m.op(inst), m.pointer(m.result(inst))) {
            (Op::Undef, _) => m.result_type(inst),
            (Op::Variable, Some((StorageClass::Function | StorageClass::Private | StorageClass::Output, pointee)))
                if m.operands(inst).len() == 1 =>
            {
                pointee
            }
            _ => continue,
        };
        if m.is_plain_data(ty) && m.scalar_count(ty) <= MAX_SCALARS {
            let at = if m.is_global(inst) { Pos::Before(inst) } else { Pos::Section(Section::Globals) };
            let value = constant(&mut editor, at, ty, is_zero);
            match m.op(inst) {
                Op::Undef => editor.replace_uses(m.result(inst), value, |_, _| true),
                _ => editor.push_operands(inst, [value]),
            }
        }
    }
    drop(editor);
    copy
}

fn constant(editor: &mut Editor, at: Pos, ty: Id, is_zero: bool) -> Id {
    let number = |bits: u64| (Op::Constant, editor.literal(ty, bits).to_vec());
    let (op, operands) = match editor.ty(ty) {
        _ if is_zero => (Op::ConstantNull, Vec::new()),
        Type::Bool => (Op::ConstantTrue, Vec::new()),
        Type::Int { .. } => number(1),
        Type::Float { width: 16 } => number(half::f16::from_f32(0.75).to_bits().into()),
        Type::Float { width: 32 } => number(0.75_f32.to_bits().into()),
        Type::Float { .. } => number(0.75_f64.to_bits()),
        _ => {
            let elements: Vec<Id> = (0..).map_while(|index| editor.element_type(ty, index)).collect();
            (Op::ConstantComposite, elements.into_iter().map(|ty| constant(editor, at, ty, false).0).collect())
        }
    };
    let id = Id(editor.bound());
    editor.insert(at, op, ty, id, operands);
    id
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Case, disassemble, validate_for_vulkan};

    #[test]
    fn the_altered_copies_are_valid() {
        let case = Case::new(
            "%pair = OpTypeStruct %v2float %arr2_bool | %g = OpVariable %ptr_Private_pair Private
             %v = OpVariable %ptr_Function_int Function | OpStore %v %undef_int | %sum = OpFAdd %float %float_1 %float_1",
        );
        let m = case.module();
        for (copy, expected) in
            [(filled(m, true), "OpConstantNull"), (filled(m, false), "0.75"), (precise(m), "NoContraction")]
        {
            assert_eq!(validate_for_vulkan(&copy), Ok(()));
            assert!(disassemble(&copy).contains(expected), "{expected}");
        }
        assert_eq!(filled(m, true).users(case.id("undef_int")).count(), 0);
    }
}
