//! Declares a built-in input that tells invocations apart, and lists it in every entry point.
//!
//! ```diff
//! # ; needs %ptr_Input_uint
//! + OpDecorate %index BuiltIn LocalInvocationIndex
//! + %index = OpVariable %ptr_Input_uint Input
//! ```
//! ```json
//! {add_built_in_variable: {fresh_ids: [%index], built_in_word: 29}}
//! ```

use spirv::BuiltIn;

use crate::analysis::environment::may_be_for_opengl;
use crate::analysis::stages::{Stages, module_stages};
use crate::analysis::workgroup::built_ins;
use crate::catalogue::prelude::*;
use crate::catalogue::recipe::{Draft, Recipe, Stop, with_fresh_ids};

impl Recipe for proto::TransformationAddBuiltInVariable {
    fn write(&self, draft: &mut Draft) -> Result<(), Stop> {
        let (m, built_in) =
            (draft.m, BuiltIn::from_u32(self.built_in_word).ok_or(Reject::Malformed("the built-in is unknown"))?);
        let is_lane = built_in == BuiltIn::SubgroupLocalInvocationId;
        let fits = match is_lane {
            true => module_stages(m) == Stages::COMPUTE && m.has_capability(Capability::GroupNonUniform),
            false => usual_index(m) == Some(built_in),
        };
        require(fits, Reject::Malformed("the built-in does not suit the module's stages"))?;
        built_ins(m, built_in).try_for_each(|id| Err(Reject::Rule(id, "is that built-in already")))?;
        if built_in == BuiltIn::VertexIndex {
            let hazard = Hazard::Vulkan(
                m.entry_points().next().map_or(Id::NONE, |entry| entry.function),
                "may be meant for OpenGL, which has no VertexIndex",
            );
            draft.sound_if(!may_be_for_opengl(m), hazard);
        }
        let ty = match built_in {
            BuiltIn::FragCoord => draft.vector_type(draft.float_type()?, 4)?,
            BuiltIn::LaunchIdKHR => draft.vector_type(draft.uint_type()?, 3)?,
            _ => draft.uint_type()?,
        };
        let variable = draft.variable(StorageClass::Input, ty)?;
        draft.decorate(variable, Decoration::BuiltIn, Some(self.built_in_word));
        Ok(())
    }

    with_fresh_ids!();

    fn sentence(&self) -> String {
        let name = BuiltIn::from_u32(self.built_in_word).map_or("unknown".into(), |built_in| format!("{built_in:?}"));
        format!("Declare %{} as the built-in input {name}.", self.fresh_ids.first().unwrap_or(&0))
    }
}

/// The built-in that tells invocations apart in all of the module's stages, and that asks nothing of the pipeline.
fn usual_index(m: &Module) -> Option<BuiltIn> {
    let stages = Some(module_stages(m)).filter(|stages| !stages.is_empty())?;
    let choices = [
        (Stages::COMPUTE | Stages::TASK | Stages::MESH, BuiltIn::LocalInvocationIndex),
        (Stages::VERTEX, BuiltIn::VertexIndex),
        (Stages::FRAGMENT, BuiltIn::FragCoord),
        (Stages::RAY, BuiltIn::LaunchIdKHR),
    ];
    choices.into_iter().find(|(within, _)| within.contains(stages)).map(|(_, built_in)| built_in)
}

impl Draft<'_> {
    /// Reads the built-in `variable` as an unsigned integer that differs between invocations.
    pub(crate) fn invocation_index(&mut self, variable: Id) -> Result<Id, Stop> {
        let (m, ty) = (self.m, self.input_type(variable)?);
        let (component, lanes) = m.lanes(ty);
        let is_index =
            usual_index(m).is_some_and(|usual| m.decoration(variable, Decoration::BuiltIn) == Some(&[usual as u32]));
        let is_word = matches!(m.ty(component), Type::Int { width: 32, .. } | Type::Float { width: 32 });
        require(is_index && is_word, Reject::NotA(variable, "an index of the invocation in every stage"))?;
        let whole = self.op(Op::Load, ty, &[variable]);
        let first = if lanes > 1 { self.op(Op::CompositeExtract, component, &[whole, Id(0)]) } else { whole };
        Ok(match m.ty(component) {
            Type::Float { .. } => self.op(Op::ConvertFToU, self.uint_type()?, &[first]),
            _ => self.cast(first, component, self.uint_type()?),
        })
    }
}

impl Fuzzer<'_> {
    /// A variable for [`Draft::invocation_index`].
    pub(crate) fn ensure_invocation_index(&mut self) -> Option<Id> {
        let built_in = usual_index(self.module())?;
        let found = built_ins(self.module(), built_in).next();
        found.or_else(|| self.add_built_in(built_in))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rejects_what_cannot_be_declared() {
        let case =
            Case::new("OpDecorate %index BuiltIn LocalInvocationIndex | %index = OpVariable %ptr_Input_uint Input");
        assert_eq!(
            case.reject("{add_built_in_variable: {built_in_word: 2}}"),
            Reject::Malformed("the built-in is unknown")
        );
        assert_eq!(
            case.reject("{add_built_in_variable: {built_in_word: 15}}"),
            Reject::Malformed("the built-in does not suit the module's stages")
        );
        assert_eq!(
            case.reject("{add_built_in_variable: {built_in_word: 29}}"),
            Reject::Rule(case.id("index"), "is that built-in already")
        );
    }
}
