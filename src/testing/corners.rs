//! Modules for other APIs, stages and extensions than those of the ordinary test shaders, and what steps may not do to them.

use std::path::Path;

use super::{Case, assemble};
use crate::exec::job::Bytes;
use crate::ir::{Module, Op, Section};
use crate::step::memory::TWO_NAMES;
use crate::step::{Hazard, Reject};

/// The modules of `testdata/corners`, each with its file's name.
pub(crate) fn corner_modules() -> Vec<(String, Module)> {
    let entries = std::fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata/corners")).unwrap();
    let read = |entry: std::fs::DirEntry| {
        let text = std::fs::read_to_string(entry.path()).unwrap();
        let minor = text.strip_prefix("; Version: 1.").unwrap()[..1].parse().unwrap();
        (entry.file_name().into_string().unwrap(), Module::read(&assemble(&text, minor)).unwrap())
    };
    let mut modules: Vec<_> = entries.map(|entry| read(entry.unwrap())).collect();
    modules.sort_by(|a, b| a.0.cmp(&b.0));
    modules
}

/// The words of `module` followed by instructions that the tests' assembler may not know.
fn followed_by(module: &Module, tail: &[(u32, &[u32])]) -> Vec<u8> {
    let mut words = module.to_words();
    words[3] = 100;
    for (opcode, operands) in tail {
        words.push((operands.len() as u32 + 1) << 16 | opcode);
        words.extend(*operands);
    }
    Bytes::from_words(&words).0
}

fn fuzzed(bytes: &[u8], seed: u64) -> Module {
    let options = crate::fuzz::Options { steps: Some(150), enable_all_passes: true, ..Default::default() };
    let input = crate::step::Context::new(Module::read(bytes).unwrap());
    let donors = crate::fuzz::Donors::new(vec![crate::fuzz::Donor::new("", Case::new("").module().to_bytes())]);
    crate::fuzz::run(&input, &donors, &options, seed, &mut |_, _| std::ops::ControlFlow::Continue(())).module
}

#[test]
fn a_vector_of_one_lane_is_not_its_scalar() {
    let case = Case::new("; needs %int_1");
    let (module, int) = (case.module(), case.id("int"));
    let mut words = module.to_words()[..5].to_vec();
    module.section(Section::Globals).for_each(|inst| module.write_inst(inst, &mut words));
    let declarations = Module::read(&Bytes::from_words(&words).0).unwrap();
    let module = Module::read(&followed_by(&declarations, &[(Op::TypeVector as u32, &[90, int.0, 1])])).unwrap();
    let vector = crate::ir::Id(90);
    assert!(module.lanes(vector) == (int, 1) && !module.same_but_for_sign(int, vector));
}

#[test]
fn graphs_and_unknown_sections_stay_last() {
    let case = Case::new("%sum = OpIAdd %int %int_1 %int_2");
    let ty = case.id("int").0;
    let graph = [
        (Op::GraphEntryPointARM as u32, &[90, u32::from(b'g')][..]),
        (Op::GraphARM as u32, &[ty, 90]),
        (Op::GraphEndARM as u32, &[]),
    ];
    let without_functions = {
        let (m, mut words) = (case.module(), case.module().to_words()[..5].to_vec());
        let sections = [Section::Capabilities, Section::MemoryModel, Section::Globals];
        sections.into_iter().flat_map(|it| m.section(it)).for_each(|inst| m.write_inst(inst, &mut words));
        Module::read(&Bytes::from_words(&words).0).unwrap()
    };
    let unknown = [(60_000, &[ty][..])];
    for (module, tail, may_grow) in [
        (case.module(), &graph[..], true),
        (&without_functions, &graph, true),
        (case.module(), &unknown, true),
        (&without_functions, &unknown, false),
    ] {
        let input = followed_by(module, tail);
        assert_eq!(Module::read(&input).unwrap().to_bytes(), input);
        for seed in 0..4 {
            let variant = fuzzed(&input, seed).to_bytes();
            assert!(variant.ends_with(&input[module.to_bytes().len()..]), "seed {seed}");
            assert_eq!(variant.len() > input.len(), may_grow);
        }
    }
}

#[test]
fn a_listed_input_that_acts_by_being_read_stays_unread() {
    let load = "{load: {fresh_id: %new, pointer_id: %in, instruction_to_insert_before: at(%entry, OpReturn, 0)}}";
    for (marks, is_free) in [("", true), ("OpDecorate %in Sample", false), ("OpMemberDecorate %S 0 Sample", false)] {
        let case = Case::new(&format!(
            "; stage Fragment | OpCapability SampleRateShading | OpDecorate %in Location 0 | {marks}
             %S = OpTypeStruct %float | %in = OpVariable %ptr_Input_S Input"
        ));
        assert_eq!(case.hazard(load).is_none(), is_free, "{marks}");
    }
}

#[test]
fn only_a_shader_that_cannot_be_for_opengl_gains_a_vertex_index() {
    let step = "{add_built_in_variable: {fresh_ids: [%new], built_in_word: 42}}";
    let input = |name: &str| format!("OpDecorate %in BuiltIn {name} | %in = OpVariable %ptr_Input_int Input");
    for (text, is_free) in [
        ("; version 1.0".to_owned(), false),
        (format!("; version 1.0 | {}", input("InstanceIndex")), true),
        (format!("; version 1.3 | {}", input("VertexId")), false),
        ("; version 1.3".to_owned(), true),
    ] {
        let case = Case::new(&format!("; stage Vertex | ; needs %ptr_Input_uint | {text}"));
        assert_eq!(case.hazard(step).is_none(), is_free, "{text}");
    }
}

#[test]
fn device_scope_is_not_new_to_a_module() {
    let widen = r#"{strengthen_atomic: {atomic: at(%old, OpAtomicLoad, 0), form: "SCOPE"}}"#;
    let with = |code: &str| {
        Case::new(&format!(
            "; needs %uint_1 | %counter = OpVariable %ptr_Workgroup_uint Workgroup
             %old = OpAtomicLoad %uint %counter %uint_2 %uint_0 | {code}"
        ))
    };
    assert_eq!(with("").hazard(widen).map(Hazard::phrase), Some("would be the first to need Device scope"));
    assert_eq!(with("OpMemoryBarrier %uint_1 %uint_72").hazard(widen), None);
    assert_eq!(with("OpControlBarrier %uint_2 %uint_1 %uint_72").hazard(widen), None);
}

#[test]
fn a_rounded_conversion_gets_no_new_kind_of_use() {
    let case = Case::new(
        "; stage Fragment | OpCapability Float16 | OpCapability StorageInputOutput16 | OpDecorate %out Location 0
         OpDecorate %narrow FPRoundingMode RTE | %out = OpVariable %ptr_Output_v2half Output
         %narrow = OpFConvert %v2half %null_v2float | OpStore %out %narrow",
    );
    let at = "fresh_id: %new, instruction_to_insert_before: at(%narrow, OpReturn, 0)";
    for step in [
        format!("{{composite_extract: {{{at}, composite_id: %narrow, index: [0]}}}}"),
        format!("{{vector_shuffle: {{{at}, vector1: %narrow, vector2: %narrow, component: [0, 1]}}}}"),
    ] {
        assert_eq!(case.reject(&step), Reject::Rule(case.id("narrow"), "may have no other kind of use"));
    }
}

#[test]
fn an_exported_function_keeps_its_parameters() {
    let case = Case::new(
        r#"OpCapability Linkage | OpDecorate %f LinkageAttributes "f" Export
           %f = OpFunction %void None %fn_void_int_float | %a = OpFunctionParameter %int
           %b = OpFunctionParameter %float | %body = OpLabel | OpReturn | OpFunctionEnd"#,
    );
    let step = "{permute_function_parameters: {function_id: %f, function_type_fresh_id: %new, permutation: [1, 0]}}";
    assert_eq!(case.hazard(step).map(Hazard::phrase), Some("is exported, so it has callers that would not change"));
}

#[test]
fn a_function_never_gets_two_names_for_one_variable() {
    let case = Case::new(
        "%lent = OpVariable %ptr_Private_int Private %int_0 | %named = OpVariable %ptr_Private_int Private %int_0
         %a = OpVariable %ptr_Private_int Private %int_0 | %b = OpVariable %ptr_Private_int Private %int_0
         %signature = OpTypeFunction %void %ptr_Private_int %ptr_Private_int | %other = OpVariable %ptr_Private_int Private
         %call = OpFunctionCall %void %f %lent %other
         %f = OpFunction %void None %signature | %p = OpFunctionParameter %ptr_Private_int
         %q = OpFunctionParameter %ptr_Private_int | %body = OpLabel | OpStore %p %int_1 | OpStore %named %int_1
         OpReturn | OpFunctionEnd | ; fact {function_is_livesafe_fact: {function_id: %f}}",
    );
    let irrelevant =
        |case: Case, name| case.fact(&format!("{{pointee_value_is_irrelevant_fact: {{pointer_id: %{name}}}}}"));
    let case = ["named", "a", "b"].into_iter().fold(case, irrelevant);
    let load = |name| {
        format!(
            "{{load: {{fresh_id: %new, pointer_id: %{name}, instruction_to_insert_before: at(%body, OpReturn, 0)}}}}"
        )
    };
    let call = |arguments| {
        format!(
            "{{function_call: {{fresh_id: %new, callee_id: %f, argument_id: [{arguments}], instruction_to_insert_before: at(%call, OpReturn, 0)}}}}"
        )
    };
    for (step, culprit) in [(load("lent"), "lent"), (call("%a, %named"), "named"), (call("%a, %a"), "a")] {
        assert_eq!(case.hazard(&step), Some(Hazard::Behaviour(case.id(culprit), TWO_NAMES)));
    }
    assert_eq!([load("named"), call("%a, %b")].map(|step| case.hazard(&step)), [None, None]);
}

#[test]
fn an_array_of_push_constants_takes_uniform_indices_only() {
    let case = Case::new(
        "; needs %bool %uint_0 %uint_1 %ptr_PushConstant_int | OpDecorate %B Block | OpMemberDecorate %B 0 Offset 0
         OpDecorate %arr2_int ArrayStride 4 | %B = OpTypeStruct %arr2_int | %block = OpVariable %ptr_PushConstant_B PushConstant
         OpDecorate %index BuiltIn LocalInvocationIndex | %index = OpVariable %ptr_Input_uint Input
         %lane = OpLoad %uint %index | %all = OpLoad %B %block",
    );
    let chain = |index: &str| {
        case.hazard(&format!(
            "{{access_chain: {{fresh_id: %new, pointer_id: %block, index_id: [%uint_0, %{index}],
              fresh_ids_for_clamping: [pair(%fits, %clamped)], instruction_to_insert_before: at(%all, OpReturn, 0)}}}}"
        ))
    };
    assert_eq!(chain("lane").map(Hazard::phrase), Some("may not be uniform, and indexes a push constant"));
    assert_eq!(chain("uint_1"), None);
}
