//! Swaps the declarations of two variables of one function.
//!
//! ```diff
//! - %a = OpVariable %ptr_Function_int Function
//! + %c = OpVariable %ptr_Function_bool Function
//!   %b = OpVariable %ptr_Function_float Function
//! - %c = OpVariable %ptr_Function_bool Function
//! + %a = OpVariable %ptr_Function_int Function
//! # OpStore %a %int_5
//! ```
//! ```json
//! {swap_function_variables: {result_id1: %c, result_id2: %a}}
//! ```

use crate::catalogue::prelude::*;
use crate::ir::grammar::ExtSet;

impl Transformation for proto::TransformationSwapFunctionVariables {
    /// The earlier variable and the later one.
    type Plan = [Inst; 2];

    fn check(&self, cx: &Context) -> Result<[Inst; 2], Reject> {
        let module = cx.module();
        let variable = |id| {
            let is_local = |&inst: &Inst| module.op(inst) == Op::Variable && module.block_of(inst).is_some();
            module.def(Id(id)).filter(is_local).ok_or(Reject::NotA(Id(id), "a variable of a function"))
        };
        let mut both = [variable(self.result_id1)?, variable(self.result_id2)?];
        let are_siblings = both[0] != both[1] && module.block_of(both[0]) == module.block_of(both[1]);
        require(are_siblings, Reject::NotA(Id(self.result_id2), "another variable of the same function"))?;
        both.sort_unstable_by_key(|&inst| module.inst_order(inst));
        // Only debug information can stand between two variables and name one.
        let has_debug_info = [ExtSet::OpenClDebugInfo, ExtSet::ShaderDebugInfo, ExtSet::NonSemantic]
            .into_iter()
            .any(|set| module.import_of(set).is_some());
        let first = module.result(both[0]);
        let is_used_early = has_debug_info && module.users(first).any(|user| module.inst_dominates(user, both[1]));
        require(!is_used_early, Reject::Rule(first, "is named before the other variable")).map(|()| both)
    }

    fn apply(&self, [first, second]: [Inst; 2], edit: &mut Edit) {
        let gap = edit.ir.next(second).expect("a block does not end in a variable");
        edit.ir.move_to(second, Pos::Before(first));
        edit.ir.move_to(first, Pos::Before(gap));
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        format!("Swap the declarations of the variables %{} and %{}.", self.result_id1, self.result_id2)
    }
}

pub(super) const PASS: Pass =
    Pass::new("permute_function_variables", "Reorder the variables of a function", attempt).weight(5).burst(4);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let module = fuzz.module();
    let is_variable = |inst: &Inst| module.op(*inst) == Op::Variable;
    let first = fuzz.pick_inst(&[Op::Variable], |inst| module.next(inst).is_some_and(|next| is_variable(&next)))?;
    let later = std::iter::successors(module.next(first), |&inst| module.next(inst));
    let second = fuzz.random.pick_from(later.take_while(is_variable).take(16))?;
    fuzz.commit(proto::TransformationSwapFunctionVariables {
        result_id1: module.result(first).0,
        result_id2: module.result(second).0,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn swaps_only_two_variables_of_one_function() {
        let mut case = Case::new(
            "%global = OpVariable %ptr_Private_int Private
            %a = OpVariable %ptr_Function_int Function | %b = OpVariable %ptr_Function_int Function
            %f = OpFunction %void None %fn_void | %body = OpLabel | %c = OpVariable %ptr_Function_int Function
            OpReturn | OpFunctionEnd",
        );
        let step = |other: &str| format!("{{swap_function_variables: {{result_id1: %a, result_id2: %{other}}}}}");
        for name in ["global", "entry"] {
            assert_eq!(case.reject(&step(name)), Reject::NotA(case.id(name), "a variable of a function"));
        }
        for name in ["a", "c"] {
            assert_eq!(case.reject(&step(name)), Reject::NotA(case.id(name), "another variable of the same function"));
        }
        case.apply(&step("b"));
        case.assert_has("%b = OpVariable %ptr_Function_int Function | %a = OpVariable %ptr_Function_int Function");
    }
}
