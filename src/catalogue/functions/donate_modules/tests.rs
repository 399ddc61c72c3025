use super::*;
use crate::catalogue::{Donors, Limits, Random, Rules};
use crate::testing::{disassemble, validate_for_vulkan};

const LIVE: Style = Style { is_livesafe: true, shared: Shared::None, max_length: 4 };
const DEAD: Style = Style { is_livesafe: false, ..LIVE };

/// The recipient once it has been given each entry point of `donor`, in the style asked for.
#[track_caller]
fn receive(recipient: &str, donor: &Module, style: Style) -> Context {
    receive_under(Rules::default(), recipient, donor, style)
}

#[track_caller]
fn receive_under(rules: Rules, recipient: &str, donor: &Module, style: Style) -> Context {
    let (donors, limits) =
        (Donors::none(), Limits { steps: 2000, instructions: 20_000, inlined: 200_000, stride: 800 });
    let mut fuzz = Fuzzer::new(Case::new(recipient).cx, Random::new(1), &donors, rules, limits, drop);
    for entry in donor.entry_points() {
        donate(&mut fuzz, donor, donor.func(entry.function).unwrap(), style).expect("the donation is complete");
    }
    let cx = fuzz.finish();
    assert_eq!(validate_for_vulkan(cx.module()), Ok(()));
    cx.module().audit();
    cx
}

/// Asserts which words the recipient's disassembly then has, and which, marked by `!`, it lacks.
#[track_caller]
fn assert_donates(recipient: &str, donor: &str, style: Style, words: &str) {
    let cx = receive(recipient, Case::new(donor).module(), style);
    let expected = if style.is_livesafe { cx.module().funcs().len() - 1 } else { 0 };
    assert_eq!(cx.facts().livesafe_functions().len(), expected);
    let text = disassemble(cx.module());
    for word in words.split(' ') {
        let is_there = text.split_whitespace().any(|found| found == word.trim_start_matches('!'));
        assert_eq!(is_there, !word.starts_with('!'), "{word} in\n{text}");
    }
}

const BUFFER: &str = "%items = OpTypeRuntimeArray %uint | %block = OpTypeStruct %uint %items
    %buffer = OpVariable %ptr_StorageBuffer_block StorageBuffer | OpDecorate %items ArrayStride 4 | OpDecorate %block Block
    OpMemberDecorate %block 0 Offset 0 | OpMemberDecorate %block 1 Offset 4";

#[test]
fn buffers_become_private_arrays_and_atomics_become_loads() {
    let code = "%n = OpArrayLength %uint %buffer 1 | %p = OpAccessChain %ptr_StorageBuffer_uint %buffer %int_1 %n
        %q = OpAccessChain %ptr_StorageBuffer_uint %buffer %int_1 %int_9 | %old = OpAtomicIAdd %uint %p %uint_1 %uint_0 %n";
    let words = "Private OpTypeArray OpConstantNull OpLoad OpSelect !StorageBuffer !OpArrayLength !OpAtomicIAdd";
    assert_donates("", &format!("{BUFFER} | {code}"), LIVE, words);
}

#[test]
fn images_are_left_out_wherever_they_stand() {
    let donor = "%image = OpTypeImage %uint 2D 0 0 0 2 R32ui | %holder = OpTypeStruct %image %int
        %texture = OpVariable %ptr_UniformConstant_image UniformConstant | %held = OpVariable %ptr_Function_holder Function
        %reader = OpTypeFunction %v4uint %ptr_UniformConstant_image %int
        %member = OpAccessChain %ptr_Function_int %held %int_1 | %slot = OpAccessChain %ptr_Function_image %held %int_0
        %texel = OpImageTexelPointer %ptr_Image_uint %texture %null_v2int %uint_0
        %old = OpAtomicIIncrement %uint %texel %uint_1 %uint_0 | %got = OpFunctionCall %v4uint %read %texture %int_1
        %read = OpFunction %v4uint None %reader | %from = OpFunctionParameter %ptr_UniformConstant_image
        %at = OpFunctionParameter %int | %start = OpLabel | %loaded = OpLoad %image %from
        %value = OpImageRead %v4uint %loaded %null_v2int | OpReturnValue %value | OpFunctionEnd";
    assert_donates("", donor, LIVE, "OpFunctionCall OpFunctionParameter OpAccessChain !OpTypeImage !OpImageRead");
}

#[test]
fn code_that_needs_what_the_recipient_lacks_is_left_out_and_the_rest_is_donated() {
    let donor = "OpCapability Int64 | OpCapability GroupNonUniformVote | ; version 1.5
        %wide = OpSConvert %long %int_1 | %narrow = OpSConvert %int %wide | %sum = OpIAdd %int %narrow %int_2
        %all = OpGroupNonUniformAll %bool %uint_3 %true | %abs = OpExtInst %int %glsl SAbs %sum
        %both = OpSelect %v2int %all %null_v2int %null_v2int
        OpSelectionMerge %end None | OpSwitch %wide %end 7 %case | %case = OpLabel | OpBranch %end | %end = OpLabel";
    let words = "OpIAdd OpSwitch !OpSConvert !OpGroupNonUniformAll OpExtInst !OpSelect";
    assert_donates("; version 1.0", donor, DEAD, words);
    let peer = "OpCapability Int64 | OpCapability GroupNonUniformVote | ; version 1.6 | ; needs %glsl";
    assert_donates(peer, donor, DEAD, "OpSConvert OpGroupNonUniformAll OpExtInst OpSelect");
    assert_donates(peer, donor, LIVE, "OpSConvert !OpGroupNonUniformAll");
}

#[test]
fn only_dead_code_in_a_suitable_stage_keeps_what_is_tied_to_one() {
    let fragment = "; stage Fragment | %slope = OpDPdx %float %float_1 | OpKill";
    assert_donates("; stage Fragment", fragment, DEAD, "OpDPdx OpKill");
    assert_donates("; stage Fragment", fragment, LIVE, "!OpDPdx !OpKill");
    assert_donates("", fragment, DEAD, "!OpDPdx !OpKill");
    let compute = "%shared = OpVariable %ptr_Workgroup_int Workgroup | OpControlBarrier %uint_2 %uint_2 %uint_264
        %x = OpLoad %int %shared";
    assert_donates("", compute, Style { shared: Shared::Workgroup, ..DEAD }, "Workgroup OpControlBarrier");
    assert_donates("", compute, LIVE, "Private !Workgroup !OpControlBarrier");
    assert_donates("; stage Vertex", compute, DEAD, "!Workgroup !OpControlBarrier");
}

#[test]
fn specialization_constants_keep_their_defaults() {
    let donor = "%size = OpSpecConstant %int 77 | %twice = OpSpecConstantOp %int IAdd %size %size
        %array = OpTypeArray %int %twice | %v = OpVariable %ptr_Function_array Function
        %p = OpAccessChain %ptr_Function_int %v %size | OpStore %p %twice | OpStore %p %undef_int";
    assert_donates("", donor, LIVE, "77 OpSpecConstantOp OpTypeArray !OpSpecConstant !OpUndef");
    assert_donates("", donor, DEAD, "OpUndef");
}

#[test]
fn risky_operands_are_guarded_in_livesafe_code() {
    let donor = "%i = OpNot %v3int %null_v3int | %n = OpNot %int %int_1 | %r = OpConvertSToF %v3float %i
        %a = OpSRem %v3int %i %i | %b = OpShiftLeftLogical %v3int %i %i | %c = OpBitFieldInsert %v3int %i %i %n %n
        %d = OpVectorInsertDynamic %v3int %i %n %n | %e = OpConvertFToU %v3uint %r | %f = OpFMod %v3float %r %r
        %g = OpExtInst %v3float %glsl SmoothStep %r %r %r | %h = OpExtInst %v3int %glsl SClamp %i %i %i
        %j = OpUDiv %v3uint %e %e | %k = OpExtInst %v3float %glsl Atanh %r";
    let kept = "OpSRem OpShiftLeftLogical OpBitFieldInsert OpVectorInsertDynamic OpUDiv OpBitwiseAnd OpBitwiseOr";
    assert_donates("", donor, LIVE, &format!("{kept} OpConvertFToU OpFMod SmoothStep SClamp Atanh NClamp"));
}

#[test]
fn an_instruction_set_is_imported_unless_khronos_tool_must_replay_the_steps() {
    let donor =
        Case::new("%abs = OpExtInst %float %glsl FAbs %float_1 | %n = OpConvertFToU %uint %abs").cx.into_module();
    for original_only in [false, true] {
        let cx = receive_under(Rules { original_only, ..Rules::default() }, "", &donor, LIVE);
        let text = disassemble(cx.module());
        assert_eq!([text.contains("FAbs"), text.contains("OpConvertFToU")], [!original_only; 2], "{text}");
    }
}

#[test]
fn dead_code_keeps_its_atomics_on_workgroup_memory() {
    let code = "%p = OpAccessChain %ptr_StorageBuffer_uint %buffer %int_0 | %old = OpAtomicIAdd %uint %p %uint_1 %uint_72 %uint_5
        %swapped = OpAtomicCompareExchange %uint %p %uint_1 %uint_0 %uint_0 %old %uint_5
        %count = OpVariable %ptr_Workgroup_uint Workgroup | OpAtomicStore %count %uint_2 %uint_0 %swapped";
    let (donor, style) = (format!("{BUFFER} | {code}"), |shared| Style { shared, ..DEAD });
    let all = "OpAtomicIAdd OpAtomicCompareExchange OpAtomicStore !StorageBuffer";
    assert_donates("", &donor, style(Shared::WorkgroupAndBuffers), all);
    assert_donates("", &donor, style(Shared::Workgroup), "!OpAtomicIAdd OpLoad OpAtomicStore");
    assert_donates("", &donor, DEAD, "!OpAtomicIAdd !OpAtomicStore");
}

#[test]
fn a_recipient_keeps_using_the_declarations_that_it_has() {
    let donor = "%v = OpVariable %ptr_Function_int Function %int_1 | %x = OpIAdd %int %int_1 %int_1 | OpStore %v %x";
    let globals = |m: &Module| m.section(crate::ir::Section::Globals).count();
    let module = Case::new(donor).cx.into_module();
    assert_eq!(globals(receive(donor, &module, LIVE).module()), globals(&module));
}

#[test]
fn every_test_shader_can_be_donated_and_nearly_all_of_it_is_livesafe() {
    let (mut donated, mut livesafe) = (0, 0);
    for folder in ["shaders", "edge-modules"] {
        let folder = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata").join(folder);
        for path in std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let Ok(donor) = Module::read(&std::fs::read(&path).unwrap()) else { continue };
            let cx = receive("; stage Vertex | ; needs %glsl", &donor, LIVE);
            donated += cx.module().funcs().len() - 1;
            livesafe += cx.facts().livesafe_functions().len();
        }
    }
    assert!(donated > 48 && livesafe * 10 >= donated * 9, "{livesafe} of {donated}");
}
