//! Decorations and debug information that stay behind when code moves to another function.

use spirv::NonsemanticShaderDebuginfo100Op::DebugFunctionDefinition;

use crate::catalogue::prelude::*;
use crate::ir::grammar::ExtSet;

/// Why the instruction that defines `id` cannot do without its decorations. `runs` is false in dead code.
pub(super) fn lost_decoration_hazard(cx: &Context, id: Id, runs: bool) -> Result<(), Hazard> {
    let module = cx.module();
    let is_integer = || module.type_of(id).is_some_and(|ty| matches!(module.ty(module.lanes(ty).0), Type::Int { .. }));
    let is_needed = |number| match Decoration::from_u32(number) {
        Some(Decoration::NoSignedWrap | Decoration::NoUnsignedWrap) => false,
        Some(Decoration::NoContraction) => runs && !cx.is_irrelevant(id) && !is_integer(),
        Some(Decoration::RelaxedPrecision) => runs && !cx.is_irrelevant(id),
        Some(Decoration::NonUniform) => runs,
        _ => true,
    };
    let is_free = !module.decorations(id).any(|found| is_needed(found.number));
    require(is_free, Hazard::Behaviour(id, "would lose a decoration"))
}

/// Requires that `inst` may be moved or copied to another function. The debug definition of a function may not: it
/// would name a function that can be laid out after it.
pub(super) fn unpinned(module: &Module, inst: Inst) -> Result<(), Reject> {
    let is_pinned = module.ext_inst(inst) == Some((ExtSet::ShaderDebugInfo, DebugFunctionDefinition as u32));
    require(!is_pinned, Reject::Rule(module.result(inst), "must stay in the entry block of its function"))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// `%f` takes `%x`, and opens with the debug instruction `%debug`.
    fn with_debug_information(debug: &str) -> Case {
        Case::new(&format!(
            r#"; version 1.6 | %set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100" | %name = OpString "f"
               %S = OpTypeStruct %int | %source = OpExtInst %void %set DebugSource %name
               %unit = OpExtInst %void %set DebugCompilationUnit %uint_1 %uint_4 %source %uint_2
               %dint = OpExtInst %void %set DebugTypeBasic %name %uint_32 %uint_4 %uint_0
               %dtype = OpExtInst %void %set DebugTypeFunction %uint_3 %void %dint
               %df = OpExtInst %void %set DebugFunction %name %dtype %source %uint_1 %uint_1 %unit %name %uint_3 %uint_1
               %dx = OpExtInst %void %set DebugLocalVariable %name %dint %source %uint_1 %uint_1 %df %uint_4
               %plain = OpExtInst %void %set DebugExpression
               %call = OpFunctionCall %void %f %int_1 | OpBranch %next | %next = OpLabel
               %f = OpFunction %void None %fn_void_int | %x = OpFunctionParameter %int | %body = OpLabel
               %debug = OpExtInst %void %set {debug} | OpReturn | OpFunctionEnd"#
        ))
        .with_overflow_ids()
    }

    const INLINE: &str = "{inline_function: {function_call_id: %call}}";

    #[test]
    fn the_definition_of_a_function_is_neither_copied_nor_moved() {
        let case = with_debug_information("DebugFunctionDefinition %df %f");
        let pinned = Reject::Rule(case.id("debug"), "must stay in the entry block of its function");
        assert_eq!(case.reject(INLINE), pinned);
        let outline =
            "{outline_function: {entry_block: %body, exit_block: %body, new_function_struct_return_type_id: %a,
            new_function_type_id: %b, new_function_id: %c, new_function_region_entry_block: %d,
            new_caller_result_id: %e, new_callee_result_id: %g}}";
        assert_eq!(case.reject(outline), pinned);
    }

    #[test]
    fn a_declared_parameter_is_not_replaced_by_a_value() {
        let case = with_debug_information("DebugDeclare %dx %x %plain");
        assert_eq!(case.reject(INLINE), Reject::Rule(case.id("int_1"), "cannot stand for its parameter"));
        let pack =
            "{replace_params_with_struct: {parameter_id: [%x], fresh_parameter_id: %a, fresh_function_type_id: %b}}";
        assert_eq!(case.reject(pack), Reject::Rule(case.id("x"), "is a parameter to its debug information"));
    }
}
