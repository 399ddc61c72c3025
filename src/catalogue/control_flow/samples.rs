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
pub(super) const ELECT: &str = "OpCapability GroupNonUniform | %elect = OpGroupNonUniformElect %bool %uint_3";
