//! A campaign as its folder has it. Reading one changes nothing, so it may still be running.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use super::finding::Findings;
use super::names::STATE;
use super::state::State;
use super::{format1, json};

#[derive(Clone, Debug)]
pub(crate) struct Snapshot {
    pub path: PathBuf,
    pub state: State,
    pub findings: Findings,
}

impl Snapshot {
    pub(crate) fn read(path: &Path) -> Result<Self> {
        Self::find(path)?.with_context(|| format!("{} holds no campaign", path.display()))
    }

    /// `None` if `path` holds no campaign.
    pub(super) fn find(path: &Path) -> Result<Option<Self>> {
        let state_path = path.join(STATE);
        if !state_path.exists() {
            return Ok(None);
        }
        let (file, findings) = (json::read(&state_path)?, Findings::of_campaign(path)?);
        let state = if file.format == 1 {
            let new_names = findings.whole.iter().filter_map(|it| Some((it.former_name.clone()?, it.record.name())));
            format1::state(&file.text, &new_names.collect())
        } else {
            serde_json::from_str(&file.text)
        };
        let state = state.with_context(|| format!("cannot read {}", state_path.display()))?;
        Ok(Some(Self { path: path.to_owned(), state, findings }))
    }
}
