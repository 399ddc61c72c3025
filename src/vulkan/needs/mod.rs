//! What a pipeline asks of a device, by the Vulkan specification's names for features and limits.
//!
//! A validator cannot check these rules, because they depend on the device: they are those of the appendix "Vulkan
//! Environment for SPIR-V" (a number in a comment is that of a `VUID-RuntimeSpirv`), and of pipeline creation. Rules
//! about the values that a shader computes are the reference interpreter's concern.

mod declarations;
mod floats;
mod footprint;
mod instructions;
mod layouts;
mod list;
mod resources;
mod stages;
#[cfg(test)]
mod tests;

pub(super) use self::declarations::for_capability;
pub(super) use self::list::Need;
use self::list::Needs;
use super::pipeline::{Pipeline, Shader};
use crate::exec::entry::Entry;
use crate::exec::{Constants, Job};
use crate::ir::Module;

/// The error is something that no device allows.
pub(super) fn of_pipeline(pipeline: &Pipeline) -> Result<Vec<Need>, String> {
    let mut needs = Needs::default();
    needs.pipeline(pipeline, false)?;
    Ok(needs.0)
}

pub(super) fn of_job(job: &Job, pipeline: &Pipeline) -> Result<Vec<Need>, String> {
    let mut needs = Needs::default();
    needs.pipeline(pipeline, true)?;
    needs.contents(job);
    Ok(needs.0)
}

impl Needs {
    fn pipeline(&mut self, pipeline: &Pipeline, is_executed: bool) -> Result<(), String> {
        [&pipeline.subject].into_iter().chain(&pipeline.companions).try_for_each(|it| self.shader(it, is_executed))?;
        self.layout(pipeline);
        Ok(())
    }

    fn shader(&mut self, shader: &Shader, is_executed: bool) -> Result<(), String> {
        let module = Module::read(&shader.code.0).map_err(|error| error.to_string())?;
        let constants = Constants::with(&module, &shader.spec_constants);
        let entry = Entry::all(&constants).find(|it| it.model == shader.stage.model() && it.name == shader.entry_point);
        let entry = entry.ok_or("it lacks its entry point")?;
        self.declarations(&module);
        self.stage(&entry, shader.stage)?;
        self.block_layouts(&entry);
        self.float_controls(&entry);
        entry.instructions().for_each(|inst| self.instruction(&entry, shader.stage, inst, is_executed));
        Ok(())
    }
}
