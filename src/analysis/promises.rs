//! What function and loop controls promise to a compiler, and which promises new code would make false.

use spirv::{FunctionControl, LoopControl};

use crate::ir::{Block, Func, Module};

/// What new code does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Effect {
    /// Reads or writes a variable of the function that it is in.
    LocalAccess,
    /// Reads a global variable, or through a parameter.
    GlobalRead,
    /// Writes a global variable or through a parameter, ends the invocation, or calls code that may do any of these.
    GlobalWrite,
    /// Leaves the loops around it early.
    LoopExit,
}

/// Where a promise is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Promise {
    /// A function marked Pure or Const.
    Function(Func),
    /// The header of a loop that promises independent iterations or a trip count.
    Loop(Block),
}

/// The loop controls that say that iterations do not depend on each other.
pub(crate) const INDEPENDENT: LoopControl = LoopControl::DEPENDENCY_INFINITE.union(LoopControl::DEPENDENCY_LENGTH);
/// The loop controls that an early exit makes false.
pub(crate) const TRIP_COUNT: LoopControl = LoopControl::MIN_ITERATIONS.union(LoopControl::ITERATION_MULTIPLE);

/// Whether code with this effect in `block` would break a promise of its function or of any caller.
pub(crate) fn breaks_promise(m: &Module, block: Block, effect: Effect) -> bool {
    broken_promise(m, block, effect).is_some()
}

/// One promise that code with this effect in `block` would break.
pub(crate) fn broken_promise(m: &Module, block: Block, effect: Effect) -> Option<Promise> {
    let (functions, loops) = m.controls_in_use();
    if functions & (FunctionControl::CONST | FunctionControl::PURE).bits() | loops & (INDEPENDENT | TRIP_COUNT).bits()
        == 0
    {
        return None;
    }
    let marks = match effect {
        Effect::LoopExit => return promising_loop(m, block, TRIP_COUNT),
        Effect::LocalAccess => return promising_loop(m, block, INDEPENDENT),
        Effect::GlobalRead => FunctionControl::CONST,
        Effect::GlobalWrite => FunctionControl::CONST | FunctionControl::PURE,
    };
    let broken_in = |func: Func| {
        let is_marked = m.operand(m.func_inst(func), 0).0 & marks.bits() != 0;
        let mut sites = m.calls_to(func).filter_map(|call| m.block_of(call));
        is_marked
            .then_some(Promise::Function(func))
            .or_else(|| sites.find_map(|site| promising_loop(m, site, INDEPENDENT)))
    };
    let func = m.block_func(block);
    promising_loop(m, block, INDEPENDENT).or_else(|| match m.calls_to(func).next() {
        None => broken_in(func),
        Some(_) => m.callers_tree(func).into_iter().find_map(broken_in),
    })
}

/// The headers of the loops that repeat `block`, innermost first. A loop repeats its own header.
pub(crate) fn loops_around(m: &Module, block: Block) -> impl Iterator<Item = Block> {
    let innermost = if m.is_loop_header(block) { Some(block) } else { m.nesting(block).in_loop };
    // SPIR-V's limit on nesting ends the walk among unreachable blocks.
    std::iter::successors(innermost, |&header| m.nesting(header).in_loop).take(1024)
}

fn promising_loop(m: &Module, block: Block, controls: LoopControl) -> Option<Promise> {
    let promises = |&header: &Block| m.operand(m.block_end(header), 2).0 & controls.bits() != 0;
    loops_around(m, block).find(promises).map(Promise::Loop)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::Case;

    /// A loop of `%main` calls `%outer`, which calls `%inner`.
    fn case(loop_control: &str, function_control: &str) -> Case {
        Case::new(&format!(
            "; version 1.4 | OpBranch %loop | %loop = OpLabel | %c1 = OpFunctionCall %void %outer
             OpLoopMerge %after %loop {loop_control} | OpBranchConditional %false %loop %after | %after = OpLabel
             %outer = OpFunction %void {function_control} %fn_void | %b1 = OpLabel | %c2 = OpFunctionCall %void %inner
             OpReturn | OpFunctionEnd | %inner = OpFunction %void None %fn_void | %deep = OpLabel | OpReturn | OpFunctionEnd"
        ))
    }

    fn breaking(case: &Case, block: &str) -> Vec<Effect> {
        let effects = [Effect::LocalAccess, Effect::GlobalRead, Effect::GlobalWrite, Effect::LoopExit];
        effects.into_iter().filter(|&effect| breaks_promise(case.module(), case.block(block), effect)).collect()
    }

    #[test]
    fn the_mark_of_a_caller_binds_its_callees() {
        assert_eq!(breaking(&case("None", "Pure"), "deep"), [Effect::GlobalWrite]);
        assert_eq!(breaking(&case("None", "Const"), "deep"), [Effect::GlobalRead, Effect::GlobalWrite]);
        assert_eq!(breaking(&case("Unroll", "Const"), "loop"), []);
    }

    #[test]
    fn a_loop_binds_its_own_blocks_and_the_global_accesses_of_its_callees() {
        let independent = case("DependencyInfinite", "None");
        assert_eq!(breaking(&independent, "loop"), [Effect::LocalAccess, Effect::GlobalRead, Effect::GlobalWrite]);
        assert_eq!(breaking(&independent, "deep"), [Effect::GlobalRead, Effect::GlobalWrite]);
        assert_eq!(breaking(&independent, "after"), []);
        assert_eq!(breaking(&case("MinIterations 1", "None"), "loop"), [Effect::LoopExit]);
    }
}
