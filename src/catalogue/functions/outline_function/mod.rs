//! Moves a single-entry, single-exit region into a new function. The values that the region uses become parameters,
//! and those that it leaves behind come back in a struct.
//!
//! ```diff
//! + %Results = OpTypeStruct %int
//! + %signature = OpTypeFunction %Results %int
//!   %x = OpCopyObject %int %int_1
//!   OpBranch %region
//!   %region = OpLabel
//! - %y = OpIAdd %int %x %x
//! + %call = OpFunctionCall %Results %f %x
//! + %y = OpCompositeExtract %int %call 0
//!   OpBranch %next
//!   %next = OpLabel
//!   %z = OpSNegate %int %y
//!   OpReturn
//! + %f = OpFunction %Results None %signature
//! + %x2 = OpFunctionParameter %int
//! + %body = OpLabel
//! + %y2 = OpIAdd %int %x2 %x2
//! + %results = OpCompositeConstruct %Results %y2
//! + OpReturnValue %results
//! + OpFunctionEnd
//! ```
//! ```json
//! {outline_function: {entry_block: %region, exit_block: %region, new_function_struct_return_type_id: %Results,
//!     new_function_type_id: %signature, new_function_id: %f, new_function_region_entry_block: %body,
//!     new_caller_result_id: %call, new_callee_result_id: %results,
//!     input_id_to_fresh_id: [pair(%x, %x2)], output_id_to_fresh_id: [pair(%y, %y2)]}}
//! ```

mod edit;
mod outline;
mod pass;
#[cfg(test)]
mod tests;

pub(super) use pass::PASS;

use self::outline::Outline;
use super::marks::lost_decoration_hazard;
use crate::catalogue::prelude::*;

impl Transformation for proto::TransformationOutlineFunction {
    type Plan = Outline;

    fn check(&self, cx: &Context) -> Result<Outline, Reject> {
        cx.all_fresh(self.fresh_ids())?;
        let outline = Outline::check(cx, cx.block(self.entry_block)?, cx.block(self.exit_block)?)?;
        for (ids, given) in
            [(&outline.inputs, &self.input_id_to_fresh_id), (&outline.outputs, &self.output_id_to_fresh_id)]
        {
            let given = IdPairs::new(given);
            ids.iter().filter(|&&id| given.get(id).is_none()).try_for_each(|&id| cx.overflow_for(id))?;
        }
        Ok(outline)
    }

    fn hazard(&self, Outline { inputs, outputs, .. }: &Outline, cx: &Context) -> Result<(), Hazard> {
        let (module, runs) = (cx.module(), !cx.facts().is_dead(Id(self.entry_block)));
        for &id in inputs {
            let is_special = match module.value_type(id) {
                Type::Pointer { pointee, .. } => module.holds(pointee).contains(Holds::POINTER),
                _ => module.type_of(id).is_some_and(|ty| module.holds(ty).intersects(Holds::OPAQUE | Holds::POINTER)),
            };
            require(!is_special, Hazard::Vulkan(id, "is not plain data"))?;
            // Its own instruction keeps these; the others say how it may be used, which the parameter would not.
            let is_about_use = |number| {
                use Decoration::{FPFastMathMode, NoContraction, NoSignedWrap, NoUnsignedWrap, RelaxedPrecision};
                let known = Decoration::from_u32(number);
                !matches!(
                    known,
                    Some(RelaxedPrecision | NoContraction | NoSignedWrap | NoUnsignedWrap | FPFastMathMode)
                )
            };
            let is_marked = module.decorations(id).any(|found| is_about_use(found.number));
            require(!is_marked, Hazard::Behaviour(id, "would lose a decoration"))?;
        }
        outputs.iter().try_for_each(|&id| {
            require(module.type_of(id).is_some_and(|ty| module.is_data(ty)), Hazard::Vulkan(id, "is not plain data"))?;
            lost_decoration_hazard(cx, id, runs)
        })
    }

    fn spell(&self, _: &Outline, spelling: &mut Spelling) {
        spelling.op(Op::Function);
    }

    fn apply(&self, outline: Outline, edit: &mut Edit) {
        let caller = edit.ir.func_id(edit.ir.block_func(outline.region.entry));
        edit::outline(self, &outline, edit);
        if edit.facts.is_livesafe(caller) {
            // Its arguments may be the clamped index or the loop counter that made the caller safe.
            edit.facts.mark_livesafe(Id(self.new_function_id));
            edit.facts.mark_fragment(Id(self.new_function_id));
        }
        if edit.facts.is_dead(Id(self.entry_block)) {
            edit.facts.mark_dead(Id(self.new_function_region_entry_block));
        }
    }

    fn fresh_ids(&self) -> Vec<u32> {
        let renamed = self.input_id_to_fresh_id.iter().chain(&self.output_id_to_fresh_id).map(|pair| pair.second);
        let own = [
            self.new_function_struct_return_type_id,
            self.new_function_type_id,
            self.new_function_id,
            self.new_function_region_entry_block,
            self.new_caller_result_id,
            self.new_callee_result_id,
        ];
        own.into_iter().chain(renamed).collect()
    }

    fn explain(&self) -> String {
        let (entry, exit, function) = (self.entry_block, self.exit_block, self.new_function_id);
        format!("Move the blocks from %{entry} to %{exit} into the new function %{function}.")
    }
}
