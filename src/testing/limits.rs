//! Steps at SPIR-V's universal limits. The validator takes minutes on such modules, so these tests do without it.

use std::fmt::Write;

use super::{Case, assemble};
use crate::facts::Datum;
use crate::ir::{Id, Module, limits};
use crate::proto::{self, Transformation};
use crate::replay;
use crate::step::{Context, Reject};

fn module(globals: &str, main: &str, functions: &str) -> Context {
    let bytes = assemble(
        &format!(
            "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint GLCompute %1 \"main\"
             %2 = OpTypeVoid\n%3 = OpTypeFunction %2\n%4 = OpTypeBool\n%5 = OpConstantTrue %4\n%6 = OpTypeInt 32 0
             %7 = OpConstant %6 0\n%8 = OpTypePointer Private %6\n{globals}
             %1 = OpFunction %2 None %3\n%9 = OpLabel\n{main}\nOpReturn\nOpFunctionEnd\n{functions}"
        ),
        4,
    );
    Context::new(Module::read(&bytes).unwrap())
}

/// `inner` within `depth` selections, whose ids start at `first`.
fn nested(depth: usize, first: usize, inner: &str) -> String {
    let mut text = String::new();
    let ids = || (first..).step_by(2).take(depth).collect::<Vec<_>>().into_iter();
    for id in ids() {
        writeln!(text, "OpSelectionMerge %{id} None\nOpBranchConditional %5 %{0} %{id}\n%{0} = OpLabel", id + 1)
            .unwrap();
    }
    ids().rev().fold(text + inner, |text, id| text + &format!("\nOpBranch %{id}\n%{id} = OpLabel"))
}

#[test]
fn inlining_stops_at_the_limit_on_nesting() {
    for (depth, fits) in [(limits::NESTING - 2, true), (limits::NESTING - 1, false)] {
        let callee =
            format!("%10 = OpFunction %2 None %3\n%11 = OpLabel\n{}\nOpReturn\nOpFunctionEnd", nested(2, 20, ""));
        let mut cx =
            module("", &nested(depth, 100, "%12 = OpFunctionCall %2 %10\nOpBranch %13\n%13 = OpLabel"), &callee);
        cx.start_overflow_ids(5000);
        let step = proto::TransformationInlineFunction { function_call_id: 12, result_id_map: Vec::new() };
        let outcome = replay::apply(&mut cx, &step.into());
        assert_eq!(outcome.err(), (!fits).then_some(Reject::Rule(Id(10), "would be nested too deep")));
        assert!(crate::ir::verify(cx.module()).is_ok());
    }
}

fn add_global(fresh_id: u32) -> Transformation {
    let (type_id, storage_class, initializer_id) = (8, spirv::StorageClass::Private as u32, 7);
    proto::TransformationAddGlobalVariable {
        fresh_id,
        type_id,
        storage_class,
        initializer_id,
        value_is_irrelevant: true,
    }
    .into()
}

#[test]
fn variables_stop_at_the_length_of_an_interface_and_at_their_limit() {
    let added = |mut cx: Context| (100_000..).take_while(|&id| replay::apply(&mut cx, &add_global(id)).is_ok()).count();
    // The entry point has four other operand words.
    assert_eq!(added(module("", "", "")), 65_530);
    let unlisted: String = (100..110).map(|id| format!("%{id} = OpVariable %8 Private\n")).collect();
    assert_eq!(added(module(&unlisted, "", "")), limits::GLOBAL_VARIABLES - 10);
}

#[test]
fn a_new_switch_stays_within_the_limit_on_cases() {
    for (cases, fits) in [(limits::SWITCH_CASES, true), (limits::SWITCH_CASES + 1, false)] {
        let targets: String = (0..cases).map(|case| format!(" {case} %20")).collect();
        let cx = module("", &format!("OpSelectionMerge %20 None\nOpSwitch %7 %20{targets}\n%20 = OpLabel"), "");
        let m: &Module = cx.module();
        assert_eq!(crate::ir::verify_new_function(m, m.funcs()[0]).is_ok(), fits);
    }
}

#[test]
fn facts_about_the_elements_of_huge_arrays_are_bounded() {
    let mut case = Case::new("; needs %undef_arr4096_arr4096_arr4096_uint %uint_1");
    for name in ["a", "b"] {
        case.replay(&format!(
            "{{composite_insert: {{composite_id: %undef_arr4096_arr4096_arr4096_uint, object_id: %uint_1, index: [0, 0, 0],
              fresh_id: %{name}, instruction_to_insert_before: at(%entry, OpReturn, 0)}}}}"
        ));
    }
    let element = |name, index| Datum::new(case.id(name), &[index]);
    let is_kept = |name, index| {
        case.cx.facts().are_synonyms(element(name, index), element("undef_arr4096_arr4096_arr4096_uint", index))
    };
    assert!(is_kept("a", 1) && !is_kept("b", 4095));
}
