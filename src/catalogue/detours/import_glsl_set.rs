//! Imports GLSL.std.450 into a shader that lacks it, for donated code and for detours. Every device has that set.
//!
//! ```diff
//! + %set = OpExtInstImport "GLSL.std.450"
//! ```
//! ```json
//! {import_glsl_set: {fresh_id: %set}}
//! ```

use crate::catalogue::prelude::*;
use crate::ir::Section;
use crate::ir::grammar::{self, ExtSet};

impl Transformation for proto::TransformationImportGlslSet {
    type Plan = Id;

    fn check(&self, cx: &Context) -> Result<Id, Reject> {
        require(cx.module().has_capability(Capability::Shader), Reject::Missing("the Shader capability"))?;
        let import = cx.module().import_of(ExtSet::Glsl);
        import.map_or_else(|| cx.fresh(self.fresh_id), |id| Err(Reject::Rule(id, "imports that set already")))
    }

    fn apply(&self, id: Id, edit: &mut Edit) {
        let name = grammar::spell("GLSL.std.450");
        edit.ir.insert(Pos::Section(Section::Imports), Op::ExtInstImport, Id::NONE, id, name);
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        format!("Import GLSL.std.450 as %{}.", self.fresh_id)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_set_is_imported_once() {
        let case = Case::new("; needs %glsl");
        let import = case.module().import_of(ExtSet::Glsl).unwrap();
        assert_eq!(
            case.reject("{import_glsl_set: {fresh_id: %set}}"),
            Reject::Rule(import, "imports that set already")
        );
    }
}
