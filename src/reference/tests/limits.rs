//! Modules that would take too much time or memory, and ones that are broken.

use super::support::{compute, dispatch};
use crate::exec::{self, Inputs};
use crate::ir::Module;
use crate::reference::Reference;

#[test]
fn an_endless_loop_runs_out_of_fuel() {
    let code = "OpBranch %head | %head = OpLabel | OpLoopMerge %end %head None | OpBranch %head | %end = OpLabel";
    assert_eq!(compute(code), "timeout");
    assert_eq!(dispatch(1, 65535, "; nothing"), "");
    assert_eq!(dispatch(1024, 65535, "; nothing"), "timeout");
}

#[test]
fn what_is_too_large_is_refused() {
    let array = compute("%v = OpVariable %ptr_Function_arr2000000000_uint Function | put %uint_0 %uint_1");
    assert!(array.starts_with("unsupported") && array.contains("OpVariable") && array.contains("scalars"), "{array}");
    assert!(dispatch(1_000_000, 1, "; nothing").starts_with("unsupported: a workgroup has more"));
}

#[test]
fn an_instruction_that_is_not_implemented_matters_only_if_it_runs() {
    let clock = |condition| {
        compute(&format!(
            "OpCapability ShaderClockKHR | OpExtension \"SPV_KHR_shader_clock\" | put %uint_0 %uint_1
            OpSelectionMerge %end None | OpBranchConditional {condition} %then %end
            %then = OpLabel | %t = OpReadClockKHR %v2uint %uint_3 | OpBranch %end | %end = OpLabel"
        ))
    };
    assert_eq!(clock("%false"), "1");
    assert!(clock("%true").contains("OpReadClockKHR"));
}

#[test]
fn a_damaged_module_ends_without_a_panic() {
    let mut ran = 0;
    for name in ["matrix_chain.comp", "atomic_histogram.comp", "texture_pyramid.comp", "derivative_grid.frag"] {
        let bytes = std::fs::read(format!("testdata/shaders/{name}.spv")).unwrap();
        let (module, words) = (Module::read(&bytes).unwrap(), bytes.len() / 4 - 5);
        let mut jobs = exec::prepare(&module, &Inputs::default()).unwrap();
        for round in 0..150 {
            // A word becomes one of those near it, so that it is often an id of the wrong sort.
            let (to, distance) = (5 + round * 7919 % words, 1 + round % 23);
            jobs[0].code.0.clone_from(&bytes);
            jobs[0].code.0.copy_within(4 * to.saturating_sub(distance)..4 * to.saturating_sub(distance) + 4, 4 * to);
            ran += usize::from(Module::read(&jobs[0].code.0).is_ok());
            Reference::with_fuel(5000).run(&jobs);
        }
    }
    assert!(ran > 200, "only {ran} could be read");
}
