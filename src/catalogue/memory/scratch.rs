//! How passes choose the type, the storage class and the initializer of a new variable.

use crate::analysis::promises::Effect;
use crate::catalogue::prelude::*;
use crate::step::suits_new_variable;

/// The size of a 4x4 matrix. Compilers split an access into one for each scalar, and a few larger writes to a
/// dynamically indexed array make them slow enough to look hung.
pub(super) const USUAL_SCALARS: u32 = 16;
/// The size of a variable that is mostly accessed in parts.
const VARIABLE_SCALARS: u32 = 32;
const MAX_SCALARS: u32 = 256;

/// How many scalars one attempt may read at once, or copy to a new variable.
pub(super) fn size_limit(fuzz: &Fuzzer) -> u32 {
    if fuzz.random.percent(4) { MAX_SCALARS } else { USUAL_SCALARS }
}

/// Whether `ty` has a known size within `limit`, and may be put in a new Function or Private variable.
pub(super) fn is_worth_holding(module: &Module, ty: Id, limit: u32) -> bool {
    (1..=limit).contains(&module.scalar_count(ty))
        && !module.holds(ty).contains(Holds::UNKNOWN_LENGTH)
        && suits_new_variable(module, StorageClass::Function, ty)
}

/// A type for a variable that nothing needs yet.
pub(super) fn any_type(fuzz: &mut Fuzzer) -> Option<Id> {
    let module = fuzz.module();
    let found = fuzz.pick_type(|ty| module.is_plain_data(ty) && is_worth_holding(module, ty, VARIABLE_SCALARS));
    found.or_else(|| fuzz.ensure_int_type(32, fuzz.random.coin()))
}

pub(super) fn initializer(fuzz: &mut Fuzzer, ty: Id) -> Option<Id> {
    let module = fuzz.module();
    // Spelling out a large zero takes many steps that add little.
    if module.type_depth(ty) > 3 || module.scalar_count(ty) > VARIABLE_SCALARS || fuzz.random.percent(15) {
        return fuzz.ensure_null(ty);
    }
    fuzz.ensure_zero(ty, Relevant).or_else(|| fuzz.ensure_null(ty))
}

/// The fields of a message that declares a variable.
pub(super) struct Scratch {
    pub class: u32,
    pub initializer: u32,
}

/// Commits what a new variable of type `ty` needs in order to be written before `at`.
pub(super) fn prepare(fuzz: &mut Fuzzer, at: Inst, ty: Id) -> Option<Scratch> {
    let module = fuzz.module();
    let is_livesafe = fuzz.facts().is_livesafe(module.func_id(module.func_of(at)?));
    let (class, effect) = if is_livesafe || fuzz.random.coin() {
        (StorageClass::Function, Effect::LocalAccess)
    } else {
        (StorageClass::Private, Effect::GlobalWrite)
    };
    if let Some(block) = fuzz.live_block(at) {
        fuzz.drop_promises(block, effect)?;
    }
    fuzz.ensure_pointer_type(class, ty)?;
    Some(Scratch { class: class as u32, initializer: initializer(fuzz, ty)?.0 })
}

#[cfg(test)]
mod tests {
    use super::super::push_id_through_variable::PASS;
    use super::*;
    use crate::catalogue::{Donors, Limits, Random, Rules};

    #[test]
    fn a_pass_withdraws_the_promises_that_its_variable_would_break() {
        let mut case = Case::new(
            "%main = OpFunction %void Pure %fn_void | %entry = OpLabel | OpBranch %head | %head = OpLabel
             %call = OpFunctionCall %int %f | OpLoopMerge %end %head DependencyInfinite
             OpBranchConditional %false %head %end | %end = OpLabel | OpReturn | OpFunctionEnd
             %f = OpFunction %int Inline|Const %fn_int | %body = OpLabel | OpReturnValue %int_1 | OpFunctionEnd",
        );
        let (donors, limits) =
            (Donors::none(), Limits { steps: 200, instructions: 1000, inlined: 10_000, stride: 800 });
        let mut fuzz = Fuzzer::new(case.cx.clone(), Random::new(0), &donors, Rules::default(), limits, drop);
        assert!((0..40).filter(|_| fuzz.attempt(&PASS)).count() > 20);
        case.cx = fuzz.finish();
        case.assert_has("%main = OpFunction %void None %fn_void");
        case.assert_has("OpLoopMerge %end %head None");
        case.assert_has("%f = OpFunction %int Inline %fn_int");
    }
}
