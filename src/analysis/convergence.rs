//! Instructions whose effect depends on which invocations run them together.

use super::stages::{interpolates, takes_derivatives};
use crate::ir::grammar::{self, ExtSet};
use crate::ir::{Capability, Func, Inst, Module, Op, opcodes};

/// Extensions keep adding to these families, so they are found by name.
fn is_named_as_collective(op: Op) -> bool {
    const WORDS: [&str; 8] =
        ["Group", "Subgroup", "ControlBarrier", "NamedBarrier", "Interlock", "Cooperative", "Mesh", "Footprint"];
    grammar::lookup(op as u32).is_some_and(|entry| WORDS.iter().any(|word| entry.opname.contains(word)))
}

/// Whether the opcode is a derivative, implicit-LOD sampling, a subgroup operation, a control barrier, an interlock,
/// a cooperative operation or a mesh shader's collective call.
pub(crate) fn is_convergent_op(op: Op) -> bool {
    match op {
        _ if takes_derivatives(op) => true,
        Op::ControlBarrier => true,
        _ if op < Op::GroupAsyncCopy || opcodes::is_pure(op) => false,
        _ => (Op::GroupNonUniformElect..=Op::GroupNonUniformQuadSwap).contains(&op) || is_named_as_collective(op),
    }
}

fn is_convergent_itself(m: &Module, inst: Inst) -> bool {
    is_convergent_op(m.op(inst))
        || m.is_opaque(inst)
        || interpolates(m, inst)
        || matches!(m.ext_inst(inst), Some((ExtSet::Amd, _)))
}

/// Whether `inst` may depend on which invocations run it together, or calls code that may.
pub(crate) fn is_convergent(m: &Module, inst: Inst) -> bool {
    m.callee(inst).map_or_else(|| is_convergent_itself(m, inst), |callee| has_convergent_code(m, callee))
}

/// Whether `func`, or anything that it calls, has a convergent instruction.
pub(crate) fn has_convergent_code(m: &Module, func: Func) -> bool {
    // A function keeps no list of its extended instructions, and few modules can have convergent ones.
    let read_all = m.has_capability(Capability::InterpolationFunction) || m.import_of(ExtSet::Amd).is_some();
    m.call_tree(func).into_iter().any(|func| {
        m.has_opaque_code(func)
            || m.entry_block(func).is_none()
            || m.notable(func).iter().any(|&inst| is_convergent_op(m.op(inst)))
            || read_all && m.func_body(func).any(|inst| is_convergent_itself(m, inst))
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_executable_instruction_with_a_collective_name_is_convergent() {
        for op in rspirv::grammar::INSTRUCTION_TABLE.iter().map(|entry| entry.opcode) {
            let expected = takes_derivatives(op) || !op.is_annotation() && is_named_as_collective(op);
            assert_eq!(is_convergent_op(op), expected, "{op:?}");
        }
    }

    use super::*;
    use crate::testing::Case;

    #[test]
    fn collective_opcodes_are_convergent_and_others_are_not() {
        use Op::*;
        let collective =
            [DPdy, ImageQueryLod, ControlBarrier, GroupNonUniformIAdd, SubgroupBallotKHR, SetMeshOutputsEXT];
        assert_eq!(collective.map(is_convergent_op), [true; 6]);
        assert_eq!([IAdd, ImageSampleExplicitLod, MemoryBarrier, AtomicIAdd, Kill].map(is_convergent_op), [false; 5]);
    }

    #[test]
    fn a_call_is_as_convergent_as_all_that_it_calls() {
        let function = |name: &str, body: &str| {
            format!(
                "%{name} = OpFunction %void None %fn_void | %{name}0 = OpLabel | {body} | OpReturn | OpFunctionEnd\n"
            )
        };
        let case = Case::new(&format!(
            "%far = OpFunctionCall %void %outer | %plain = OpFunctionCall %void %empty | {}{}{}",
            function("outer", "%near = OpFunctionCall %void %inner"),
            function("inner", "OpControlBarrier %uint_2 %uint_2 %uint_264"),
            function("empty", ""),
        ));
        assert_eq!(["far", "plain"].map(|name| is_convergent(case.module(), case.inst(name))), [true, false]);
    }
}
