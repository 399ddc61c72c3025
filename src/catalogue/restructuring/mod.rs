//! Rewrites of whole loops, switches and regions.
//!
//! Values that cross the new edges go through variables first (`carry`), so the edges can then be drawn freely. Where
//! code is copied to run in turn with its original, the original runs last: facts about its values then stay true
//! wherever those values are available.

mod add_dispatcher_loop;
mod add_divergent_twin;
mod peel_loop;
mod replace_if_with_switch;
mod replace_switch_with_ifs;
mod split_loop;
mod unroll_loop;
mod unswitch_loop;
mod wrap_region_in_loop;

mod area;
mod builder;
mod carry;
mod loops;
mod sampling;
#[cfg(test)]
mod tests;

family! {
    kinds: [
        peel_loop: PeelLoop(TransformationPeelLoop),
        unroll_loop: UnrollLoop(TransformationUnrollLoop),
        split_loop: SplitLoop(TransformationSplitLoop),
        unswitch_loop: UnswitchLoop(TransformationUnswitchLoop),
        wrap_region_in_loop: WrapRegionInLoop(TransformationWrapRegionInLoop),
        replace_switch_with_ifs: ReplaceSwitchWithIfs(TransformationReplaceSwitchWithIfs),
        replace_if_with_switch: ReplaceIfWithSwitch(TransformationReplaceIfWithSwitch),
        add_dispatcher_loop: AddDispatcherLoop(TransformationAddDispatcherLoop),
        add_divergent_twin: AddDivergentTwin(TransformationAddDivergentTwin),
    ]
    passes: [
        peel_loop::PASS,
        unroll_loop::PASS,
        split_loop::PASS,
        unswitch_loop::PASS,
        wrap_region_in_loop::PASS,
        replace_switch_with_ifs::PASS,
        replace_if_with_switch::PASS,
        add_dispatcher_loop::PASS,
        add_divergent_twin::PASS,
    ]
}
