//! Declares a Private or Workgroup variable, whose contents may be marked as irrelevant. From SPIR-V 1.4 every entry
//! point lists it.
//!
//! ```diff
//! + %new = OpVariable %ptr_Private_int Private %int_0
//! ```
//! ```json
//! {add_global_variable: {fresh_id: %new, type_id: %ptr_Private_int, storage_class: Class.Private,
//!   initializer_id: %int_0, value_is_irrelevant: true}}
//! ```

use rustc_hash::FxHashSet;

use super::scratch;
use crate::analysis::stages::{Stages, module_stages};
use crate::analysis::workgroup;
use crate::catalogue::prelude::*;
use crate::ir::Section;
use crate::step::NewVariable;

impl Transformation for proto::TransformationAddGlobalVariable {
    type Plan = NewVariable;

    fn check(&self, cx: &Context) -> Result<NewVariable, Reject> {
        let (module, ty) = (cx.module(), Id(self.type_id));
        let initializer = Some(Id(self.initializer_id)).filter(|id| id.is_some());
        let variable = NewVariable::of_type(cx, self.fresh_id, ty, initializer, None)?;
        require(variable.class as u32 == self.storage_class, Reject::Rule(ty, "has another storage class"))?;
        match (variable.class, initializer) {
            (StorageClass::Private, None) => {}
            (StorageClass::Private, Some(id)) => {
                require(has_known_value(module, id), Reject::NotA(id, "a known constant"))?
            }
            (StorageClass::Workgroup, None) => {
                let is_laid_out = |ty| module.holds(ty).contains(Holds::BLOCK);
                let mixes = module.has_capability(Capability::WorkgroupMemoryExplicitLayoutKHR)
                    && workgroup_types(module).chain([variable.pointee]).any(is_laid_out);
                require(!mixes, Reject::Rule(ty, "would join Workgroup memory that has an explicit layout"))?;
            }
            _ => return Err(Reject::Malformed("the variable is neither Private nor an uninitialised Workgroup one")),
        }
        Ok(variable)
    }

    fn hazard(&self, variable: &NewVariable, cx: &Context) -> Result<(), Hazard> {
        variable.hazard(cx)?;
        if variable.class == StorageClass::Workgroup {
            let hazard = Hazard::Vulkan(variable.id, "needs Workgroup memory that an entry point may lack");
            return require(has_workgroup_room(cx.module(), variable.pointee), hazard);
        }
        let hazard = Hazard::Behaviour(variable.id, "may be passed to livesafe code while it is undefined");
        require(self.initializer_id != 0 || !self.value_is_irrelevant, hazard)
    }

    fn apply(&self, variable: NewVariable, edit: &mut Edit) {
        let id = variable.declare(edit);
        if self.value_is_irrelevant {
            edit.facts.mark_pointee_irrelevant(id);
        }
    }

    fn fresh_ids(&self) -> Vec<u32> {
        vec![self.fresh_id]
    }

    fn explain(&self) -> String {
        format!("Declare the global variable %{} of type %{}.", self.fresh_id, self.type_id)
    }
}

/// Whether no part of the constant `id` is undefined or can be specialized.
fn has_known_value(module: &Module, id: Id) -> bool {
    let (mut pending, mut seen) = (vec![id], FxHashSet::default());
    while let Some(inst) = pending.pop().and_then(|id| module.def(id)) {
        if !opcodes::is_fixed_constant(module.op(inst)) && module.op(inst) != Op::SpecConstantComposite {
            return false;
        }
        pending.extend(module.id_operands(inst).map(|(_, part)| part).filter(|&part| seen.insert(part)));
    }
    true
}

/// What each Workgroup variable holds.
fn workgroup_types(module: &Module) -> impl Iterator<Item = Id> {
    let variables = module.section(Section::Globals).filter(|&inst| module.op(inst) == Op::Variable);
    let pointers = variables.filter_map(|inst| module.pointer(module.result(inst)));
    pointers.filter(|&(class, _)| class == StorageClass::Workgroup).map(|(_, pointee)| pointee)
}

/// Whether every entry point has Workgroup memory, and room in it for a `ty` on every device.
fn has_workgroup_room(module: &Module, ty: Id) -> bool {
    let total = || Some(workgroup::shared_bytes(module)? + workgroup::size(module, ty)?);
    Stages::WORKGROUP.contains(module_stages(module)) && total().is_some_and(|total| total <= workgroup::SHARED_BYTES)
}

pub(super) const PASS: Pass = Pass::new("add_global_variables", "Declare global variables that do not matter", attempt)
    .weight(6)
    .burst(3)
    .then(&["add_stores", "add_loads", "add_access_chains", "add_function_calls"]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let pointee = scratch::any_type(fuzz)?;
    let is_shared = fuzz.random.percent(20) && has_workgroup_room(fuzz.module(), pointee);
    let class = if is_shared { StorageClass::Workgroup } else { StorageClass::Private };
    let type_id = fuzz.ensure_pointer_type(class, pointee)?.0;
    let initializer_id = if is_shared { 0 } else { scratch::initializer(fuzz, pointee)?.0 };
    fuzz.commit(proto::TransformationAddGlobalVariable {
        fresh_id: fuzz.fresh_id(),
        type_id,
        storage_class: class as u32,
        initializer_id,
        value_is_irrelevant: true,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn step(ty: &str, class: &str, initializer: &str) -> String {
        format!(
            "{{add_global_variable: {{fresh_id: %new, type_id: {ty}, storage_class: Class.{class},
              initializer_id: {initializer}, value_is_irrelevant: true}}}}"
        )
    }

    #[test]
    fn rejects_what_cannot_be_declared() {
        let case = Case::new(
            "OpCapability StorageBuffer16BitAccess | %spec = OpSpecConstant %int 1
             ; needs %ptr_Private_int %ptr_Workgroup_int %ptr_Private_short %uint_0 %int_0 %undef_int",
        );
        let (id, private) = (|name| case.id(name), |value| case.reject(&step("%ptr_Private_int", "Private", value)));
        assert_eq!(case.reject("{add_global_variable: {fresh_id: %main}}"), Reject::NotFresh(id("main")));
        assert_eq!(case.reject(&step("%int", "Private", "0")), Reject::NotA(id("int"), "a pointer type"));
        let reason = Reject::Rule(id("ptr_Private_int"), "has another storage class");
        assert_eq!(case.reject(&step("%ptr_Private_int", "Workgroup", "0")), reason);
        let reason = Reject::Rule(id("short"), "cannot be held by such a variable");
        assert_eq!(case.reject(&step("%ptr_Private_short", "Private", "0")), reason);
        assert!(matches!(case.reject(&step("%ptr_Workgroup_int", "Workgroup", "%int_0")), Reject::Malformed(_)));
        assert_eq!(private("%uint_0"), Reject::WrongType(id("uint_0"), id("int")));
        assert_eq!(private("%undef_int"), Reject::NotA(id("undef_int"), "a constant"));
        assert_eq!(private("%spec"), Reject::NotA(id("spec"), "a known constant"));
    }

    #[test]
    fn entry_points_list_it_from_version_1_4_only() {
        for (version, listed) in [("1.3", ""), ("1.4", " %new")] {
            let mut case = Case::new(&format!("; version {version} | ; needs %ptr_Private_int %int_0"));
            case.apply(&step("%ptr_Private_int", "Private", "%int_0"));
            case.assert_has(&format!("OpEntryPoint GLCompute %main \"main\"{listed}"));
            assert!(case.cx.facts().is_pointee_irrelevant(case.id("new")));
        }
    }

    #[test]
    fn an_irrelevant_private_variable_starts_defined() {
        let hazard = Case::new("; needs %ptr_Private_int").hazard(&step("%ptr_Private_int", "Private", "0"));
        assert!(matches!(hazard, Some(Hazard::Behaviour(..))));
    }

    #[test]
    fn workgroup_memory_needs_the_stage_and_the_room() {
        let hazard = |text: &str| {
            Case::new(&format!("{text} | ; needs %ptr_Workgroup_int")).hazard(&step(
                "%ptr_Workgroup_int",
                "Workgroup",
                "0",
            ))
        };
        assert_eq!(hazard("%old = OpVariable %ptr_Workgroup_arr8_int Workgroup"), None);
        assert!(matches!(hazard("%old = OpVariable %ptr_Workgroup_arr4096_int Workgroup"), Some(Hazard::Vulkan(..))));
        assert!(matches!(hazard("; stage Fragment"), Some(Hazard::Vulkan(..))));
    }

    #[test]
    fn no_workgroup_variable_joins_a_block() {
        let case = Case::new(
            "; version 1.4 | OpCapability WorkgroupMemoryExplicitLayoutKHR
             OpExtension \"SPV_KHR_workgroup_memory_explicit_layout\" | OpDecorate %B Block
             OpMemberDecorate %B 0 Offset 0 | %B = OpTypeStruct %int | %old = OpVariable %ptr_Workgroup_B Workgroup
             ; needs %ptr_Workgroup_int",
        );
        let reason =
            Reject::Rule(case.id("ptr_Workgroup_int"), "would join Workgroup memory that has an explicit layout");
        assert_eq!(case.reject(&step("%ptr_Workgroup_int", "Workgroup", "0")), reason);
    }
}
