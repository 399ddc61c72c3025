//! The JSON files of a campaign, each of which begins with the version of its format.

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};

/// Of `campaign.json` and `finding.json`.
const FORMAT: u32 = 2;

/// The text of a file whose format this release knows.
pub(super) struct Versioned {
    pub format: u32,
    pub text: String,
}

/// There is no limit on the size, since a merged campaign grows with its shards.
pub(super) fn read(path: &Path) -> Result<Versioned> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let read = || {
        ensure!(fs::metadata(path)?.is_file(), "it is not a regular file");
        let text = encoding_rs::UTF_8.decode(&fs::read(path)?).0.into_owned();
        ensure!(!text.is_empty(), "it is empty");
        let Version { format } = serde_json::from_str(&text)?;
        ensure!((1..=FORMAT).contains(&format), "it has format {format}, and this spirv-fuzz knows up to {FORMAT}");
        Ok(Versioned { format, text })
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

/// `contents`, after the field that gives today's format.
pub(super) fn versioned<T: Serialize>(contents: &T) -> Result<Vec<u8>> {
    #[derive(Serialize)]
    struct File<'a, T> {
        format: u32,
        #[serde(flatten)]
        contents: &'a T,
    }
    to_json(&File { format: FORMAT, contents })
}

pub(crate) fn to_json(value: &impl Serialize) -> Result<Vec<u8>> {
    Ok((serde_json::to_string_pretty(value)? + "\n").into_bytes())
}
