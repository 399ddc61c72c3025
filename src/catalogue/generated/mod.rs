//! Livesafe functions that are generated, not donated, so that their control flow has shapes that no front end writes.
//! They are added by add_function, so the family has no kind of its own.

mod code;
mod graph;

use super::prelude::*;
use graph::Graph;

family! {
    kinds: []
    passes: [PASS]
}

const PASS: Pass = Pass::new("add_generated_functions", "Add a livesafe function with unusual control flow", attempt)
    .weight(5)
    .burst(1)
    .then(&["add_function_calls", "inline_functions"]);

/// About how many instructions a block comes to.
const BLOCK_SIZE: usize = 9;
/// Declarations are wasted if the run ends before the function that needs them.
const EXPECTED_STEPS: usize = 16;

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    (fuzz.steps_left() >= EXPECTED_STEPS).then_some(())?;
    let graph = Graph::generate(&fuzz.random, fuzz.random.range(4..=24) as usize);
    fuzz.afford(None, graph.nodes.len() * BLOCK_SIZE)?;
    let draft = code::write(fuzz, &graph)?;
    fuzz.afford(None, draft.size())?;
    fuzz.commit(draft.step)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::catalogue::{Donors, Limits, Random, Rules};
    use crate::testing::validate_for_vulkan;

    #[test]
    fn every_graph_is_accepted_as_livesafe_and_the_unusual_shapes_turn_up() {
        const FUNCTIONS: usize = 150;
        let (donors, limits) =
            (Donors::none(), Limits { steps: 2000, instructions: 200_000, inlined: 2_000_000, stride: 20_000 });
        let mut fuzz =
            Fuzzer::new(Case::new("; version 1.6").cx, Random::new(0), &donors, Rules::default(), limits, drop);
        assert_eq!((0..FUNCTIONS).filter(|_| fuzz.attempt(&PASS)).count(), FUNCTIONS);
        let m = fuzz.module();
        assert_eq!(fuzz.facts().livesafe_functions().len(), FUNCTIONS);
        assert_eq!(validate_for_vulkan(m), Ok(()));

        let has = |shape: &dyn Fn(Block) -> bool| m.funcs().iter().flat_map(|&func| m.blocks(func)).any(shape);
        let is_case = |block| m.users(m.label(block)).any(|user| m.op(user) == Op::Switch);
        assert!(has(&|block| m.has_edge(block, block)), "a loop of one block");
        assert!(has(&|block| !m.is_reachable(block) && m.header_of_merge(block).is_some()), "an unreachable merge");
        assert!(has(&|block| m.is_loop_header(block) && m.header_of_merge(block).is_some()), "a merge that loops");
        assert!(has(&|block| m.is_loop_header(block) && m.is_in_continue_construct(block)), "a loop in a continue");
        assert!(
            has(&|block| is_case(block) && !m.is_merge_or_continue(block) && m.predecessors(block).len() > 1),
            "a fall-through"
        );
    }
}
