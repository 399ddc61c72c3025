//! Small modules that the tests of control flow share.

/// An if-else whose merge block has a phi.
pub(in crate::catalogue) const DIAMOND: &str = "; needs %true %false %int_0
    %var = OpVariable %ptr_Function_int Function %int_1
    %x = OpLoad %int %var | %c = OpSLessThan %bool %x %int_2 | OpBranch %head
    %head = OpLabel | OpSelectionMerge %join None | OpBranchConditional %c %then %else
    %then = OpLabel | %a = OpIAdd %int %x %int_1 | OpBranch %join
    %else = OpLabel | %b = OpISub %int %x %int_1 | OpBranch %join
    %join = OpLabel | %both = OpPhi %int %a %then %b %else";

/// A counting loop with two blocks in its body and two in its continue construct.
pub(in crate::catalogue) const LOOP: &str = "; needs %true %false
    OpBranch %loop
    %loop = OpLabel | %i = OpPhi %int %int_0 %entry %next %latch | %more = OpSLessThan %bool %i %int_4
    OpLoopMerge %done %step None | OpBranchConditional %more %body %done
    %body = OpLabel | OpBranch %tail
    %tail = OpLabel | %stride = OpIAdd %int %int_1 %int_1 | OpBranch %step
    %step = OpLabel | %next = OpIAdd %int %i %stride | OpBranch %latch
    %latch = OpLabel | OpBranch %loop
    %done = OpLabel | %last = OpPhi %int %i %loop";

/// A block that loads an image and a sampler, combines them and samples.
pub(super) const TEXTURE: &str = "; needs %true
    %image_t = OpTypeImage %float 2D 0 0 0 1 Unknown | %sampler_t = OpTypeSampler | %sampled_t = OpTypeSampledImage %image_t
    %image_ptr = OpTypePointer UniformConstant %image_t | %sampler_ptr = OpTypePointer UniformConstant %sampler_t
    %image_var = OpVariable %image_ptr UniformConstant | %sampler_var = OpVariable %sampler_ptr UniformConstant
    OpDecorate %image_var DescriptorSet 0 | OpDecorate %image_var Binding 0
    OpDecorate %sampler_var DescriptorSet 0 | OpDecorate %sampler_var Binding 1
    OpBranch %b | %b = OpLabel
    %image = OpLoad %image_t %image_var | %sampler = OpLoad %sampler_t %sampler_var
    %sampled = OpSampledImage %sampled_t %image %sampler
    %texel = OpImageSampleExplicitLod %v4float %sampled %null_v2float Lod %float_0";

/// Lines that ask for maximal reconvergence.
pub(in crate::catalogue) const MAXIMAL: &str =
    "OpExtension \"SPV_KHR_maximal_reconvergence\" | OpExecutionMode %main MaximallyReconvergesKHR";

/// An instruction that depends on which invocations run it together.
pub(in crate::catalogue) const ELECT: &str =
    "OpCapability GroupNonUniform | %elect = OpGroupNonUniformElect %bool %uint_3";

/// A switch in a loop, with a fall-through, a break, a continue and a return, and a loop in the continue construct.
pub(in crate::catalogue) const SWITCH: &str = "OpBranch %loop
    %loop = OpLabel | %i = OpPhi %int %int_0 %entry %next %latch | OpLoopMerge %done %step None | OpBranch %pick
    %pick = OpLabel | OpSelectionMerge %picked None | OpSwitch %i %other 1 %one 2 %two 3 %three 4 %picked
    %one = OpLabel | %a = OpSelect %int %true %i %int_1 | OpBranch %two
    %two = OpLabel | %b = OpPhi %int %i %pick %a %one | OpSelectionMerge %stay None | OpBranchConditional %false %quit %stay
    %quit = OpLabel | OpReturn | %stay = OpLabel | OpBranch %picked
    %three = OpLabel | OpBranch %done | %other = OpLabel | OpBranch %step
    %picked = OpLabel | %c = OpPhi %int %i %pick %b %stay | OpBranch %step
    %step = OpLabel | OpBranch %spin
    %spin = OpLabel | OpLoopMerge %spun %spin None | OpBranchConditional %false %spin %spun
    %spun = OpLabel | %next = OpIAdd %int %i %int_1 | OpBranch %latch | %latch = OpLabel | OpBranch %loop
    %done = OpLabel | %d = OpCopyObject %int %i";

/// Unreachable merge blocks and continue targets that branch on, and a block that nothing leads to.
pub(in crate::catalogue) const UNREACHABLE: &str = "OpSelectionMerge %end None | OpBranchConditional %true %left %right
    %left = OpLabel | OpSelectionMerge %never None | OpBranchConditional %true %quit %stop
    %quit = OpLabel | OpReturn | %stop = OpLabel | OpUnreachable | %never = OpLabel | OpBranch %meet
    %right = OpLabel | %a = OpCopyObject %int %int_1 | OpBranch %meet | %lost = OpLabel | OpBranch %meet
    %meet = OpLabel | OpBranch %once | %once = OpLabel | OpLoopMerge %done %step None | OpBranch %body
    %body = OpLabel | %b = OpSelect %int %true %a %int_1 | OpBranch %done
    %step = OpLabel | OpBranch %latch | %latch = OpLabel | OpBranch %once
    %done = OpLabel | %c = OpCopyObject %int %b | OpBranch %end | %end = OpLabel";

/// Two nested loops that are left only from their middles.
pub(in crate::catalogue) const MID_EXIT: &str =
    "OpBranch %outer | %outer = OpLabel | OpLoopMerge %done %step None | OpBranch %inner
    %inner = OpLabel | OpLoopMerge %after %latch None | OpBranch %test
    %test = OpLabel | OpSelectionMerge %join None | OpBranchConditional %true %then %else
    %then = OpLabel | %a = OpCopyObject %int %int_1 | OpBranch %after | %else = OpLabel | OpBranch %join
    %join = OpLabel | OpBranch %latch | %latch = OpLabel | OpBranch %inner
    %after = OpLabel | OpBranch %more | %more = OpLabel | OpBranchConditional %true %done %step
    %step = OpLabel | %b = OpCopyObject %int %a | OpBranch %outer | %done = OpLabel | %c = OpCopyObject %int %a";
