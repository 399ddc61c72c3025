//! Records that composites of one type are synonyms if all their elements are. The module does not change.
//!
//! ```diff
//!   %a = OpCompositeConstruct %v2int %int_1 %int_2
//!   %b = OpCompositeConstruct %v2int %int_1 %int_2
//! ```
//! ```json
//! {compute_data_synonym_fact_closure: {maximum_equivalence_class_size: 1000}}
//! ```

use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationComputeDataSynonymFactClosure {
    type Plan = ();

    fn check(&self, _: &Context) -> Result<(), Reject> {
        Ok(())
    }

    fn apply(&self, (): (), edit: &mut Edit) {
        edit.facts.compute_closure(&edit.ir, self.maximum_equivalence_class_size);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        Vec::new()
    }

    fn explain(&self) -> String {
        "Record that composites with equal elements are equal.".into()
    }
}

/// Commits a closure, unless it could find nothing.
pub(super) fn close(fuzz: &mut Fuzzer) {
    if fuzz.facts().closure_is_stale() {
        fuzz.commit(proto::TransformationComputeDataSynonymFactClosure { maximum_equivalence_class_size: 1000 });
    }
}
