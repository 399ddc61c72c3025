//! Barriers, races, atomics and subgroups.

use super::support::dispatch;

const ME: &str = "%me = OpLoad %uint %index | %other = OpBitwiseXor %uint %me %uint_1";
/// What GLSL's `barrier()` gives, which orders Workgroup memory alone.
const BARRIER: &str = "OpControlBarrier %uint_2 %uint_2 %uint_264";

#[test]
fn a_barrier_orders_workgroup_memory() {
    let exchange = |barrier: &str| {
        let code = format!(
            "%shared = OpVariable %ptr_Workgroup_arr2_uint Workgroup | {ME}
            %p = OpAccessChain %ptr_Workgroup_uint %shared %me | OpStore %p %me | {barrier}
            %q = OpAccessChain %ptr_Workgroup_uint %shared %other | %x = OpLoad %uint %q | put %me %x"
        );
        dispatch(2, 1, &code)
    };
    let bare = "OpControlBarrier %uint_2 %uint_2 %uint_0";
    assert_eq!([BARRIER, "; none", bare].map(exchange), ["1 0", "undefined", "maybe undefined"]);
}

#[test]
fn a_buffer_needs_coherence_and_a_barrier_that_names_it() {
    let exchange = |decoration: &str, barrier: &str| {
        let code = format!(
            "{decoration} | {ME} | put %me %me | {barrier} | %p = word %other | %x = OpLoad %uint %p
            %to = OpIAdd %uint %me %uint_2 | put %to %x"
        );
        dispatch(2, 1, &code)
    };
    let (coherent, both) = ("OpDecorate %buffer Coherent", "OpControlBarrier %uint_2 %uint_2 %uint_328");
    assert_eq!(exchange(coherent, both), "0 1 1 0");
    assert_eq!(exchange(coherent, &format!("OpMemoryBarrier %uint_1 %uint_72 | {BARRIER}")), "0 1 1 0");
    assert_eq!(exchange(coherent, BARRIER), "maybe undefined");
    assert_eq!(exchange("; private", both), "maybe undefined");
}

#[test]
fn equal_writes_race_and_reads_do_not() {
    assert_eq!(
        [(1, 1), (2, 1), (1, 2)].map(|(size, groups)| dispatch(size, groups, "put %uint_0 %uint_5")),
        ["5", "undefined", "undefined"]
    );
    let read = |word| dispatch(2, 1, &format!("{ME} | %p = word %uint_{word} | %x = OpLoad %uint %p | put %me %x"));
    assert_eq!([read(2), read(1)], ["102 102", "undefined"]);
}

#[test]
fn all_must_reach_one_instance_of_a_barrier() {
    // Invocation `me` meets the barrier in the round `round`.
    let meet = |round| {
        let code = format!(
            "%entry = OpLabel | {ME} | OpBranch %head | %head = OpLabel | %i = OpPhi %uint %uint_0 %entry %next %tail
            OpLoopMerge %end %tail None | OpBranch %body | %body = OpLabel | %now = OpIEqual %bool %i {round}
            OpSelectionMerge %after None | OpBranchConditional %now %then %after | %then = OpLabel | {BARRIER} | OpBranch %after
            %after = OpLabel | OpBranch %tail | %tail = OpLabel | %next = OpIAdd %uint %i %uint_1
            %more = OpULessThan %bool %next %uint_2 | OpBranchConditional %more %head %end | %end = OpLabel | put %me %me"
        );
        dispatch(2, 1, &code)
    };
    assert_eq!(["%uint_1", "%me"].map(meet), ["0 1", "undefined"]);
}

#[test]
fn a_contended_word_settles_only_under_one_class_of_operation() {
    let atomics = |size, code: &str| dispatch(size, 1, &format!("{ME} | %p = word %uint_7 | {code}"));
    let add = "%a = OpAtomicIAdd %uint %p %uint_1 %uint_0 %uint_5 | %b = OpAtomicIDecrement %uint %p %uint_1 %uint_0";
    assert_eq!(atomics(3, add), "119");
    let mixed = format!("{add} | %c = OpAtomicXor %uint %p %uint_1 %uint_0 %uint_1");
    assert_eq!([atomics(1, &mixed), atomics(2, &mixed)], ["110", "open"]);
    assert_eq!(
        ["%uint_4", "%me"].map(|value| atomics(2, &format!("OpAtomicStore %p %uint_1 %uint_0 {value}"))),
        ["4", "open"]
    );
    assert_eq!(atomics(2, &format!("{add} | %x = OpLoad %uint %p")), "undefined");
}

#[test]
fn even_the_first_result_of_a_contended_atomic_is_open() {
    let code = format!("{ME} | %p = word %uint_7 | %a = OpAtomicIIncrement %uint %p %uint_1 %uint_0 | put %me %a");
    assert_eq!([dispatch(1, 1, &code), dispatch(2, 1, &code)], ["107 108", "open open 109"]);
}

#[test]
fn an_atomic_is_atomic_only_within_its_scope() {
    let add = |scope, groups| {
        dispatch(2, groups, &format!("%p = word %uint_0 | %a = OpAtomicIIncrement %uint %p %uint_{scope} %uint_0"))
    };
    assert_eq!([add(2, 1), add(2, 2), add(1, 2)], ["102", "undefined", "104"]);
}

#[test]
fn waiting_for_another_invocation_is_not_judged() {
    let code = format!(
        "{ME} | %p = word %uint_0 | OpBranch %head | %head = OpLabel | %x = OpAtomicLoad %uint %p %uint_1 %uint_0
        %waits = OpINotEqual %bool %x %me | OpLoopMerge %end %head None | OpBranchConditional %waits %head %end
        %end = OpLabel | OpAtomicStore %p %uint_1 %uint_0 %uint_0"
    );
    assert!(dispatch(2, 1, &code).starts_with("unsupported: an invocation seems to wait"));
}

fn subgroup(size: u32, code: &str) -> String {
    let capabilities =
        ["Arithmetic", "Ballot", "Shuffle", "Vote", "Clustered"].map(|it| format!("OpCapability GroupNonUniform{it}"));
    let lane = "OpDecorate %lane BuiltIn SubgroupLocalInvocationId | %lane = OpVariable %ptr_Input_uint Input";
    dispatch(
        size,
        1,
        &format!("{} | {lane} | {ME} | %own = OpLoad %uint %lane | {code} | put %me %r", capabilities.join(" | ")),
    )
}

#[test]
fn a_reduction_is_determined_if_every_subgroup_would_give_it() {
    let reduce = |size, op, value| subgroup(size, &format!("%r = OpGroupNonUniform{op} %uint %uint_3 Reduce {value}"));
    assert_eq!([reduce(2, "UMax", "%uint_5"), reduce(2, "UMax", "%me")], ["5 5", "open 1"]);
    assert_eq!([reduce(1, "IAdd", "%uint_5"), reduce(2, "IAdd", "%uint_5")], ["5", "open open"]);
    let first = |value| subgroup(2, &format!("%r = OpGroupNonUniformBroadcastFirst %uint %uint_3 {value}"));
    assert_eq!(["%uint_5", "%me"].map(first), ["5 5", "open open"]);
    let cluster =
        |size| subgroup(2, &format!("%r = OpGroupNonUniformIAdd %uint %uint_3 ClusteredReduce %me %uint_{size}"));
    assert_eq!([cluster(1), cluster(2)], ["0 1", "maybe undefined"]);
}

#[test]
fn an_invocation_can_read_its_own_lane() {
    let shuffle = |mask| {
        subgroup(
            2,
            &format!(
                "%up = OpIAdd %uint %own %uint_256 | %same = OpBitwiseAnd %uint %up %uint_{mask}
            %r = OpGroupNonUniformShuffle %uint %uint_3 %me %same"
            ),
        )
    };
    assert_eq!([shuffle(127), shuffle(63)], ["0 1", "open open"]);
    let ballot = |lane| {
        subgroup(2, &format!(
            "%odd = OpIEqual %bool %me %uint_1 | %votes = OpGroupNonUniformBallot %v4uint %uint_3 %odd
            %bit = OpGroupNonUniformBallotBitExtract %bool %uint_3 %votes {lane} | %r = OpSelect %uint %bit %uint_5 %uint_4"
        ))
    };
    assert_eq!(["%own", "%uint_0"].map(ballot), ["4 5", "4..5 4..5"]);
}
