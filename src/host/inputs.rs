//! Loads the `.inputs` file of a module.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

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
    let data =
        files::with_text(&path, |text| serde_json::from_str(text))?.with_context(|| path.display().to_string())?;
    Ok(Loaded { inputs: Inputs::new(module, facts, data), warnings: Vec::new(), path: Some(path) })
}
