//! Loads the `.inputs` file of a module.

use std::path::{Path, PathBuf};

use anyhow::{Result, anyhow, bail};

use super::files;
use super::formats::Input;
use crate::exec::{Data, Inputs};

pub(crate) struct Loaded {
    /// The file's data, with the module's facts.
    pub inputs: Inputs,
    pub path: Option<PathBuf>,
    /// A line for each part that was left out.
    pub warnings: Vec<String>,
}

/// Reads `explicit`, or else the `.inputs` file beside the module, if there is one.
pub(crate) fn load(input: &Input, explicit: Option<&Path>) -> Result<Loaded> {
    let (module, facts) = (input.module.0.module(), &input.facts.0);
    let beside = || Some(input.path.with_extension("inputs")).filter(|path| path.symlink_metadata().is_ok());
    let Some(path) = explicit.map(Path::to_owned).or_else(beside) else {
        return Ok(Loaded { inputs: Inputs::new(module, facts, Data::default()), path: None, warnings: Vec::new() });
    };
    let named = |text: &String| format!("{}: {text}", path.display());
    let (data, warnings) =
        files::with_text(&path, |text| Data::from_json(text, module))?.map_err(|cause| anyhow!(named(&cause)))?;
    let inputs = Inputs::new(module, facts, data);
    if let (Some(place), Some(facts)) = (inputs.contradiction(), &input.facts_path) {
        bail!("{}: {place} has another value in {}", path.display(), facts.display());
    }
    Ok(Loaded { inputs, warnings: warnings.iter().map(named).collect(), path: Some(path) })
}
