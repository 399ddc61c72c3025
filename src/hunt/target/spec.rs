//! A target as a user names it, and as a folder stores it.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::description::Description;
use crate::host::files;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Spec {
    /// The words of `--compiler`.
    Command(Vec<String>),
    Preset(String),
    /// A description in TOML, and the folder from which its relative paths start.
    File {
        text: String,
        folder: PathBuf,
    },
    Driver {
        device: usize,
        launcher: Vec<String>,
    },
}

impl Spec {
    /// A mistake in the file is an error that names its line, or the program that is missing.
    pub(crate) fn read(path: &Path) -> Result<Self> {
        let text = files::with_text(path, str::to_owned)?;
        let folder = std::path::absolute(path)?.parent().map(Path::to_owned).unwrap_or_default();
        Description::parse(&text, &folder)
            .and_then(|it| it.check_programs())
            .with_context(|| path.display().to_string())?;
        Ok(Self::File { text, folder })
    }
}

macro_rules! presets {
    ($($name:literal),*) => {
        pub(crate) const PRESETS: &[&str] = &[$($name),*];

        /// The TOML that is the preset.
        pub(crate) fn preset_text(name: &str) -> Option<&'static str> {
            match name {
                $($name => Some(include_str!(concat!("presets/", $name, ".toml"))),)*
                _ => None,
            }
        }
    };
}

presets!("spirv-opt", "spirv-cross", "naga", "tint", "slang");
