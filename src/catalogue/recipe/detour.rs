//! Recipes that compute an existing value again, and record the result as its synonym.

use super::{Draft, Recipe, Stop};
use crate::analysis::operands;
use crate::analysis::promises::{Effect, breaks_promise};
use crate::analysis::stages::{Stages, module_stages};
use crate::catalogue::prelude::*;

/// The value that a detour starts from.
#[derive(Clone, Copy)]
pub(in crate::catalogue) struct Detour {
    pub value: Id,
    pub ty: Id,
    pub at: Inst,
}

/// Whether `value` is a 32-bit integer, as most detours need.
pub(in crate::catalogue) fn is_word(m: &Module, value: Id) -> bool {
    matches!(m.value_type(value), Type::Int { width: 32, .. })
}

impl Detour {
    /// Checks the fields that all detours have, lets `route` write the code, and records the synonym.
    pub(crate) fn write(
        draft: &mut Draft,
        value: u32,
        insert_before: &Option<InstructionDescriptor>,
        route: impl FnOnce(&mut Draft, Detour) -> Result<Id, Stop>,
    ) -> Result<(), Stop> {
        let (cx, value) = (draft.cx, Id(value));
        let at = cx.insert_point(insert_before, Op::CopyObject)?;
        let ty = cx.type_at(value, at)?;
        require(cx.facts().can_make_synonym_of(draft.m, value), Reject::Rule(value, "can have no synonym"))?;
        require(draft.m.has_capability(Capability::Shader), Reject::Missing("the Shader capability"))?;
        draft.before(at);
        let result = route(draft, Detour { value, ty, at })?;
        draft.synonym(value, result);
        Ok(())
    }

    /// Requires a 32-bit integer, and says whether it is signed.
    pub(crate) fn word(self, draft: &Draft) -> Result<bool, Reject> {
        match draft.m.ty(self.ty) {
            Type::Int { width: 32, signed } => Ok(signed),
            _ => Err(Reject::NotA(self.value, "a 32-bit integer")),
        }
    }

    /// The opcode, one of `ops`, and the two operands that define the value. They have its type and mean as much here.
    pub(crate) fn operation(self, draft: &Draft, ops: &[Op]) -> Result<(Op, [Id; 2]), Reject> {
        let (m, inst) = (draft.m, draft.cx.def(self.value)?);
        require(ops.contains(&m.op(inst)), Reject::Rule(self.value, "is not the result of a suitable operation"))?;
        let operands = [m.operand(inst, 0), m.operand(inst, 1)];
        for id in operands {
            draft.cx.value_of_type(id, self.ty)?;
            require(draft.cx.facts().can_make_synonym_of(m, id), Reject::Rule(id, "can have no synonym"))?;
        }
        Ok((m.op(inst), operands))
    }
}

impl Draft<'_> {
    /// Requires that every entry point is a compute shader, so that no later call can bring the code to another stage.
    pub(crate) fn compute_only(&self) -> Result<(), Reject> {
        require(module_stages(self.m) == Stages::COMPUTE, Reject::Missing("compute entry points alone"))
    }

    /// Notes a hazard if code before `at` with this effect would make a function's or a loop's promise false.
    pub(crate) fn has_effect(&mut self, at: Inst, effect: Effect) {
        if let Some(block) = self.m.block_of(at) {
            let hazard = Hazard::Behaviour(self.m.label(block), "is under a promise that the new code breaks");
            self.sound_if(!breaks_promise(self.m, block, effect), hazard);
        }
    }
}

/// Implements [`Recipe`] for a detour's message, which has a method `route`, with the way that it takes in words.
macro_rules! detour_recipe {
    ($message:ident, $way:literal) => {
        impl crate::catalogue::recipe::Recipe for proto::$message {
            fn write(&self, draft: &mut Draft) -> Result<(), Stop> {
                Detour::write(draft, self.value_id, &self.insert_before, |draft, from| self.route(draft, from))
            }

            crate::catalogue::recipe::with_fresh_ids!();

            fn sentence(&self) -> String {
                let (result, at) =
                    (self.fresh_ids.last().unwrap_or(&0), InstructionDescriptor::phrase(&self.insert_before));
                format!("Compute %{} again as %{result}, {}, before {at}.", self.value_id, $way)
            }
        }
    };
}
pub(in crate::catalogue) use detour_recipe;

impl Fuzzer<'_> {
    /// A use in live code, of a value that `wanted` accepts, which a detour's result could take over.
    pub(crate) fn pick_detour_site(&self, mut wanted: impl FnMut(Id) -> bool) -> Option<IdUse> {
        self.pick_use(|found| wanted(found.id) && self.is_detour_site(found))
    }

    /// The same, for a value that is defined by one of `ops`.
    pub(crate) fn pick_detour_site_after(&self, ops: &[Op], mut wanted: impl FnMut(Id) -> bool) -> Option<IdUse> {
        let m = self.module();
        let id = m.result(self.pick_inst(ops, |inst| wanted(m.result(inst)))?);
        let uses = m.uses(id).take(8).filter_map(|found| Some(IdUse { inst: found.inst, index: found.operand?, id }));
        self.random.pick_from(uses).filter(|&found| self.is_site(found.inst) && self.is_detour_site(found))
    }

    fn is_detour_site(&self, IdUse { inst, index, id }: IdUse) -> bool {
        let m = self.module();
        m.op(inst) != Op::Phi
            && m.block_of(inst).is_some_and(|block| !self.facts().is_dead(m.label(block)))
            && self.facts().can_make_synonym_of(m, id)
            && operands::may_replace_operand(m, inst, index, Id::NONE)
            && operands::vulkan_may_replace_operand(m, inst, index, Id::NONE)
    }

    /// Commits the detour that `make` builds from a value and a point, just before `site`, and uses its result there.
    pub(in crate::catalogue) fn commit_detour<T: Recipe + Into<proto::Transformation>>(
        &mut self,
        site: IdUse,
        make: impl FnOnce(u32, Option<InstructionDescriptor>) -> T,
    ) -> Option<()> {
        let (m, block) = (self.module(), self.module().block_of(site.inst)?);
        let at = if site.inst == m.terminator(block) { m.block_end(block) } else { site.inst };
        let synonym = self.commit_recipe(make(site.id.0, self.describe(at)))?;
        let id_use_descriptor = self.describe_use(site);
        self.commit(proto::TransformationReplaceIdWithSynonym { id_use_descriptor, synonymous_id: synonym.0 })
    }
}
