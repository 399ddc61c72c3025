//! Robust access does not cover an index past the end of an array of descriptors. The runner chooses both the length of
//! such an array and the data that an index is computed from, so the crash that follows is not the driver's.

use crate::exec::job::RUNTIME_DESCRIPTORS;
use crate::exec::{Constants, Ending, Job};
use crate::ir::{Holds, Inst, Module, Type, opcodes};
use crate::reference::Reference;

/// Says why `job` may do that. `None` if every index is a constant in range, or the reference finds the run sound.
pub(super) fn doubt(job: &Job) -> Option<String> {
    let module = Module::read(&job.code.0).ok()?;
    let constants = Constants::with(&module, &job.spec_constants);
    module.funcs().iter().flat_map(|func| module.func_body(*func)).find(|inst| may_overrun(&constants, *inst))?;
    let reason = match Reference::default().run(std::slice::from_ref(job)) {
        Ending::Finished(results) => results.spoiled?,
        Ending::Undefined(undefined) => undefined.reason,
        Ending::Unsupported(what) => what,
        _ => "the reference interpreter does not finish it".into(),
    };
    Some(format!("it may index past the descriptors that the runner binds: {reason}"))
}

fn may_overrun(constants: &Constants, inst: Inst) -> bool {
    let module = constants.module;
    let base = module.pointer(module.operand(inst, 0)).filter(|_| opcodes::is_access_chain(module.op(inst)));
    let Some((_, array)) = base else { return false };
    let (element, length) = match module.ty(array) {
        Type::Array { element, .. } => (element, constants.array_length(array).unwrap_or(0)),
        Type::RuntimeArray { element } => (element, RUNTIME_DESCRIPTORS),
        _ => return false,
    };
    module.holds(element).intersects(Holds::OPAQUE | Holds::BLOCK)
        && constants.value(module.operand(inst, 1), &[]).is_none_or(|index| index >= length)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::exec::{Inputs, prepare};
    use crate::testing::Case;

    #[test]
    fn only_an_index_that_is_out_of_range_excuses_the_driver() {
        let doubt_at = |index: u32| {
            let case = Case::new(&format!(
                "; version 1.5 | OpCapability RuntimeDescriptorArray | OpDecorate %Block Block
                 OpMemberDecorate %Block 0 Offset 0 | OpDecorate %all DescriptorSet 0 | OpDecorate %all Binding 0
                 %Block = OpTypeStruct %uint | %array = OpTypeRuntimeArray %Block
                 %all = OpVariable %ptr_StorageBuffer_array StorageBuffer | %index = OpIAdd %uint %uint_{index} %uint_0
                 %at = OpAccessChain %ptr_StorageBuffer_uint %all %index %uint_0 | %x = OpLoad %uint %at"
            ));
            doubt(&prepare(case.module(), &Inputs::default()).unwrap()[0])
        };
        assert_eq!(doubt_at(15), None);
        assert!(doubt_at(16).unwrap().contains("past the descriptors"));
    }
}
