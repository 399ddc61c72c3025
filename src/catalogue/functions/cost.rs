//! Estimates of what a call adds to the time that a shader runs.

use rustc_hash::FxHashMap;

use crate::analysis::promises::loops_around;
use crate::catalogue::prelude::*;
use crate::ir::Funcs;

/// How often a loop is taken to go round. The loops of a livesafe function share one limit of about this.
const TRIPS: u64 = 16;
/// How many instructions one new call may add to an invocation's run, by the estimates here.
const MAX_WORK: u64 = 30_000;

type Totals = FxHashMap<Func, u64>;

/// Gives each function a total from those of the functions after it in `order`, and returns that of the first.
fn accumulate(order: Funcs, total: impl Fn(Func, &Totals) -> u64) -> u64 {
    let (mut totals, mut last) = (Totals::default(), 0);
    for &func in order.iter().rev() {
        last = total(func, &totals);
        totals.insert(func, last);
    }
    last
}

fn of(totals: &Totals, func: Option<Func>) -> u64 {
    func.and_then(|func| totals.get(&func)).copied().unwrap_or(0)
}

/// How often `inst` runs in one call of its function.
fn repeats(cx: &Context, inst: Inst) -> u64 {
    let Some(block) = cx.live_block(inst) else { return 0 };
    let module = cx.module();
    let is_limited = cx.facts().is_livesafe(module.func_id(module.block_func(block)));
    TRIPS.saturating_pow(loops_around(module, block).take(if is_limited { 1 } else { 8 }).count() as u32)
}

/// Whether a call of the livesafe function `callee` before `at` leaves the shader's running time in bounds.
pub(super) fn is_quick_enough(cx: &Context, at: Inst, callee: Func) -> bool {
    let module = cx.module();
    let Some(caller) = module.func_of(at) else { return false };
    let runs = accumulate(module.callers_tree(caller), |func, runs| {
        let by_call =
            module.calls_to(func).map(|call| repeats(cx, call).saturating_mul(of(runs, module.func_of(call))));
        by_call.fold(0, u64::saturating_add).max(1)
    });
    let work = accumulate(module.call_tree(callee), |func, work| {
        let has_loop = module.blocks(func).any(|block| module.is_loop_header(block));
        let own = u64::from(module.func_size(func)) * if has_loop { TRIPS } else { 1 };
        let calls = module.notable(func).iter().filter(|&&inst| module.op(inst) == Op::FunctionCall);
        calls
            .map(|&call| repeats(cx, call).saturating_mul(of(work, module.callee(call))))
            .fold(own, u64::saturating_add)
    });
    runs.saturating_mul(repeats(cx, at)).saturating_mul(work) <= MAX_WORK
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn loops_multiply_the_cost_of_a_call_through_its_callers() {
        let repeat = |name: &str, body: &str| {
            format!(
                "%{name} = OpFunction %void None %fn_void | %{name}0 = OpLabel | OpBranch %{name}1
                 %{name}1 = OpLabel | {body} | OpLoopMerge %{name}2 %{name}1 None
                 OpBranchConditional %false %{name}1 %{name}2 | %{name}2 = OpLabel | OpReturn | OpFunctionEnd\n"
            )
        };
        let calls = "%x = OpFunctionCall %void %b | %y = OpFunctionCall %void %b";
        let functions = [("a", calls), ("b", "%z = OpCopyObject %bool %true"), ("safe", "")];
        let text: String = functions.iter().map(|(name, body)| repeat(name, body)).collect();
        let case = Case::new(&format!("%first = OpFunctionCall %void %a | {text}"));
        assert_eq!(case.module().inlined_func_size(case.func("a")), 9 + 2 * 8);
        let is_quick = |at| is_quick_enough(&case.cx, case.inst(at), case.func("safe"));
        assert_eq!(["first", "x", "z"].map(is_quick), [true, true, false]);
    }
}
