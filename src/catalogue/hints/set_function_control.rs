//! Sets the control of a function. Inline or DontInline may be added; Pure and Const may only be kept or dropped.
//!
//! ```diff
//! # %call = OpFunctionCall %void %f
//! - %f = OpFunction %void Pure %fn_void
//! + %f = OpFunction %void DontInline %fn_void
//! # %body = OpLabel
//! # OpReturn
//! # OpFunctionEnd
//! ```
//! ```json
//! {set_function_control: {function_id: %f, function_control: 2}}
//! ```

use spirv::FunctionControl as Control;

use crate::catalogue::prelude::*;

const PROMISES: Control = Control::PURE.union(Control::CONST);
const REQUESTS: [Control; 3] = [Control::NONE, Control::INLINE, Control::DONT_INLINE];

fn control_of(module: &Module, func: Func) -> Control {
    Control::from_bits_retain(module.operand(module.func_inst(func), 0).0)
}

impl Transformation for proto::TransformationSetFunctionControl {
    type Plan = Inst;

    fn check(&self, cx: &Context) -> Result<Inst, Reject> {
        let (module, id, new) = (cx.module(), Id(self.function_id), Control::from_bits_retain(self.function_control));
        let func = module.func(id).ok_or(Reject::NotA(id, "a function"))?;
        require(
            REQUESTS.contains(&(new - PROMISES)),
            Reject::Malformed("the control has unknown or conflicting bits"),
        )?;
        require(control_of(module, func).contains(new & PROMISES), Reject::Rule(id, "does not make that promise"))?;
        Ok(module.func_inst(func))
    }

    fn apply(&self, function: Inst, edit: &mut Edit) {
        edit.ir.set_operand(function, 0, self.function_control);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        format!("Set the control of function %{} to {:#x}.", self.function_id, self.function_control)
    }
}

pub(super) const PASS: Pass =
    Pass::new("adjust_function_controls", "Ask for functions to be inlined, or not", attempt).weight(5).burst(2);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let (module, func) = (fuzz.module(), fuzz.pick_func(|_| true)?);
    let old = control_of(module, func);
    let kept = old & PROMISES & Control::from_bits_retain(fuzz.random.word());
    let new = fuzz.random.pick_from(REQUESTS.into_iter().map(|request| request | kept).filter(|&new| new != old))?;
    fuzz.commit(proto::TransformationSetFunctionControl {
        function_id: module.func_id(func).0,
        function_control: new.bits(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_false_promises_and_conflicts() {
        let case = Case::new("");
        let reject = |bits: u32| {
            case.reject(&format!("{{set_function_control: {{function_id: %main, function_control: {bits}}}}}"))
        };
        assert_eq!(
            case.reject("{set_function_control: {function_id: %void}}"),
            Reject::NotA(case.id("void"), "a function")
        );
        assert_eq!([3, 16].map(reject), [Reject::Malformed("the control has unknown or conflicting bits"); 2]);
        assert_eq!(reject(4), Reject::Rule(case.id("main"), "does not make that promise"));
    }
}
