//! Draws: interpolation, derivatives, discards, depth and side effects.

use super::support::fragment;

const NOTHING: &str = "; no declarations";

/// Does `then` where `%c` holds, and else `otherwise`.
fn branch(then: &str, otherwise: &str) -> String {
    let end = |code: &str| if code.ends_with("OpKill") { code.to_owned() } else { format!("{code} | OpBranch %end") };
    format!(
        "OpSelectionMerge %end None | OpBranchConditional %c %then %else
        %then = OpLabel | {} | %else = OpLabel | {} | %end = OpLabel",
        end(then),
        end(otherwise)
    )
}

const LEFT: &str = "%c = OpFOrdLessThan %bool %x %float_3";
/// Holds left of the sixth column, and may hold in it.
const BLURRED: &str =
    "%twice = OpFAdd %float %x %x | %q = OpFDiv %float %twice %float_11 | %c = OpFOrdLessThan %bool %q %float_1";

#[test]
fn a_colour_is_exact_only_at_its_ends() {
    let code = "%f = OpFDiv %float %x %float_11 | OpStore %colour %f";
    assert_eq!(fragment(NOTHING, code), "11..12 127..128 255");
    assert_eq!(
        fragment(NOTHING, &format!("{LEFT} | {}", branch("OpStore %colour %float_0", "; unwritten"))),
        "0 poison poison"
    );
}

#[test]
fn an_input_is_interpolated_unless_it_is_flat() {
    let input = "OpDecorate %varying Location 1 | %varying = OpVariable %ptr_Input_float Input";
    let slope = "%v = OpLoad %float %varying | %d = OpDPdx %float %v | %a = OpExtInst %float %glsl FAbs %d
        %moves = OpFOrdGreaterThan %bool %a %float_0 | %f = OpSelect %float %moves %float_1 %float_0 | OpStore %colour %f";
    assert_eq!(fragment(input, slope), "255 255 255");
    assert_eq!(fragment(&format!("{input} | OpDecorate %varying Flat"), slope), "0 0 0");
}

#[test]
fn an_open_branch_is_followed_each_way() {
    let either =
        |otherwise| fragment(NOTHING, &format!("{BLURRED} | {}", branch("OpStore %colour %float_1", otherwise)));
    assert_eq!(either("OpStore %colour %float_1"), "255 255 255");
    // The shorter span that holds both 255 and 0 wraps round.
    assert_eq!(either("OpStore %colour %float_0"), "255 255..256 0");
    assert_eq!(either("; unwritten"), "255 open poison");
}

#[test]
fn possible_undefined_behaviour_stays_in_its_pixel() {
    let divide = |condition| {
        let code = "%n = OpSelect %uint %c %uint_1 %uint_0 | %far = OpFOrdGreaterThan %bool %x %float_6
            %m = OpSelect %uint %far %uint_1 %n | %z = OpUDiv %uint %uint_1 %m | OpStore %colour %float_1";
        fragment(NOTHING, &format!("{condition} | {code}"))
    };
    assert_eq!([divide(BLURRED), divide(LEFT)], ["255 open 255", "undefined"]);
}

#[test]
fn a_derivative_is_determined_if_all_quads_agree() {
    let slope = |field: &str, op| {
        let code = format!(
            "{field} | %d = {op} %float %f | %is = OpFOrdEqual %bool %d %y
            %out = OpSelect %float %is %float_1 %float_0 | OpStore %colour %out"
        );
        fragment("OpCapability DerivativeControl", &code)
    };
    assert_eq!(slope("%f = OpFMul %float %x %y", "OpDPdxFine"), "255 255 255");
    assert_eq!(slope("%f = OpFMul %float %x %y", "OpDPdxCoarse"), "open open open");
    assert_eq!(slope("%f = OpFMul %float %x %x", "OpDPdy"), "0 0 0");
}

#[test]
fn a_discard_ends_uniform_flow_and_a_demotion_does_not() {
    let extension = "OpCapability DemoteToHelperInvocation | OpExtension \"SPV_EXT_demote_to_helper_invocation\"";
    let after = |discard, code| fragment(extension, &format!("{LEFT} | {} | {code}", branch(discard, "; goes on")));
    let derivative = "%d = OpDPdx %float %x | OpStore %colour %d";
    assert_eq!(after("OpKill", "OpStore %colour %float_1"), "32 255 255");
    assert_eq!(after("OpKill", derivative), "maybe undefined");
    assert_eq!(after("OpDemoteToHelperInvocation", derivative), "32 255 255");
}

#[test]
fn a_replaced_depth_must_be_written_and_in_range() {
    let declarations = "OpExecutionMode %main DepthReplacing | OpDecorate %depth BuiltIn FragDepth | %depth = OpVariable %ptr_Output_float Output";
    let depth =
        |otherwise| fragment(declarations, &format!("{LEFT} | {}", branch("OpStore %depth %float_1", otherwise)));
    assert_eq!(depth("OpStore %depth %float_0"), "65535 0 0");
    assert_eq!(depth("OpStore %depth %float_2"), "65535 open open");
    assert_eq!(depth("; unwritten"), "undefined");
}

#[test]
fn a_fragment_may_be_shaded_twice() {
    let own = "%row = OpConvertFToU %uint %y | %start = OpIMul %uint %row %uint_32 | %column = OpConvertFToU %uint %x
        %i = OpIAdd %uint %start %column | %p = word %i";
    let show = "%is = OpIEqual %bool %n %uint_9 | %out = OpSelect %float %is %float_1 %float_0 | OpStore %colour %out";
    let effect = |code| fragment(NOTHING, &format!("{own} | {code} | {show}"));
    assert_eq!(effect("OpStore %p %uint_9 | %n = OpLoad %uint %p"), "255 255 255");
    assert_eq!(effect("%n = OpLoad %uint %p | OpStore %p %uint_9"), "open open open");
    assert_eq!(effect("put %uint_0 %uint_9 | %n = OpCopyObject %uint %uint_9"), "undefined");
    assert_eq!(
        effect(&format!("{BLURRED} | {} | %n = OpCopyObject %uint %uint_9", branch("OpStore %p %uint_9", "; nothing"))),
        "spoiled"
    );
}
