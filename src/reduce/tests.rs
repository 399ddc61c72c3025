use super::view::code_size;
use super::{Case, Options, reduce};
use crate::exec::Inputs;
use crate::ir::{Module, Op};
use crate::testing;

/// Reduces `start`, and checks that every module which the test is asked about is valid for Vulkan.
fn reduced(start: Case, options: Options, mut test: impl FnMut(&Module, &Case) -> bool) -> Case {
    assert!(test(&start.module().unwrap(), &start), "the test fails at the start");
    let mut checked = |case: &Case| {
        let module = case.module()?;
        if let Err(why) = testing::validate_for_vulkan(&module) {
            panic!("{why}\n{}", testing::disassemble(&module));
        }
        Ok(test(&module, case))
    };
    reduce(start, &options, &mut checked).unwrap()
}

fn written(text: &str) -> Case {
    Case::new(testing::Case::new(text).module(), &Inputs::default())
}

fn ops(module: &Module) -> Vec<Op> {
    module.funcs().iter().flat_map(|&func| module.func_body(func)).map(|inst| module.op(inst)).collect()
}

fn keeping(start: Case, op: Op) -> Module {
    reduced(start, Options::default(), |module, _| ops(module).contains(&op)).module().unwrap()
}

#[test]
fn a_variant_of_a_real_shader_comes_down_to_the_instruction_that_matters() {
    for (seed, name, op) in [
        (1, "bitonic_sort.comp", Op::ControlBarrier),
        (2, "voronoi_cells.frag", Op::IMul),
        (3, "bitonic_sort.comp", Op::LoopMerge),
    ] {
        let input = crate::Module::from_bytes(&std::fs::read(format!("testdata/shaders/{name}.spv")).unwrap()).unwrap();
        let variant = Module::read(&crate::Fuzzer::new().steps(150).fuzz(&input, seed).bytes).unwrap();
        let minimal = keeping(Case::new(&variant, &Inputs::default()), op);
        let most = if op == Op::LoopMerge { 11 } else { 5 };
        assert!(code_size(&minimal) <= most, "{}", testing::disassemble(&minimal));
        assert!(minimal.size() <= most + 12, "{}", testing::disassemble(&minimal));
        assert_eq!(minimal.funcs().len(), 1);
    }
}

#[test]
fn code_is_brought_out_of_calls_loops_and_switches() {
    let start = written(
        "%r = OpFunctionCall %int %f %int_3
         %f = OpFunction %int None %fn_int_int | %p = OpFunctionParameter %int | %top = OpLabel | OpBranch %head
         %head = OpLabel | %i = OpPhi %int %int_0 %top %next %continue | %c = OpSLessThan %bool %i %p
         OpLoopMerge %done %continue None | OpBranchConditional %c %body %done
         %body = OpLabel | OpSelectionMerge %joined None | OpSwitch %i %joined 1 %one 2 %two
         %one = OpLabel | %x = OpBitReverse %int %i | OpBranch %two
         %two = OpLabel | OpBranch %joined
         %joined = OpLabel | OpBranch %continue
         %continue = OpLabel | %next = OpIAdd %int %i %int_1 | OpBranch %head
         %done = OpLabel | OpReturnValue %i | OpFunctionEnd",
    );
    assert_eq!(ops(&keeping(start, Op::BitReverse)), [Op::BitReverse, Op::Return]);
}

#[test]
fn wide_numbers_are_narrowed_and_their_capability_goes() {
    let start = written(
        "OpCapability Int64 | %v = OpVariable %ptr_Function_long Function | %a = OpLoad %long %v
         %b = OpSConvert %int %a | %c = OpSConvert %long %b | %d = OpSDiv %long %c %long_n3 | OpStore %v %d",
    );
    let text = testing::disassemble(&keeping(start, Op::SDiv));
    assert!(text.contains("OpConstant %3 -3") && !text.contains("64"), "{text}");
}

#[test]
fn a_clamp_becomes_the_half_that_matters() {
    let start = written("%x = OpNot %int %int_7 | %a = OpExtInst %int %glsl SClamp %x %int_1 %int_3");
    let is_kept = |text: &str| text.contains("SClamp") || text.contains("SMax");
    let minimal = reduced(start, Options::default(), |module, _| is_kept(&testing::disassemble(module)));
    assert!(testing::disassemble(&minimal.module().unwrap()).contains("SMax"));
}

#[test]
fn two_values_that_feed_each_other_do_not_take_turns_for_ever() {
    let start = written(
        "OpDecorate %block Block | OpMemberDecorate %block 0 Offset 0 | OpDecorate %out DescriptorSet 0 | OpDecorate %out Binding 0
         %block = OpTypeStruct %int | %to_block = OpTypePointer StorageBuffer %block | %to_int = OpTypePointer StorageBuffer %int
         %out = OpVariable %to_block StorageBuffer
         OpBranch %head | %head = OpLabel | %i = OpPhi %int %int_0 %entry %next %head | %next = OpIAdd %int %i %int_1
         %c = OpSLessThan %bool %next %int_3 | OpLoopMerge %done %head None | OpBranchConditional %c %head %done
         %done = OpLabel | %p = OpAccessChain %to_int %out %int_0 | OpStore %p %next",
    );
    let mut calls = 0;
    reduced(start, Options::default(), |module, _| {
        calls += 1;
        assert!(calls < 1000);
        let store =
            module.funcs().iter().flat_map(|&func| module.func_body(func)).find(|&it| module.op(it) == Op::Store);
        let stored = store.and_then(|store| module.def_op(module.operand(store, 1)));
        matches!(stored, Some(Op::Phi | Op::IAdd))
            && [Op::Phi, Op::IAdd, Op::SLessThan].iter().all(|op| ops(module).contains(op))
    });
}

#[test]
fn nothing_is_tried_after_the_deadline() {
    let start = written("%a = OpIAdd %int %int_1 %int_2");
    let options = Options { deadline: Some(std::time::Instant::now()), ..Options::default() };
    assert_eq!(reduce(start.clone(), &options, &mut |_| panic!("the test was called")).unwrap(), start);
}
