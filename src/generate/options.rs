//! What a caller can choose. The seed draws the rest.

use serde::{Deserialize, Serialize};

use super::features::Features;

/// The largest size that can be asked for.
pub(crate) const MAX_SIZE: u32 = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Stage {
    Compute,
    Fragment,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Options {
    /// Each seed draws a subset of these.
    pub features: Features,
    /// About how many instructions the functions hold, up to [`MAX_SIZE`].
    pub size: Option<u32>,
    pub stage: Option<Stage>,
    /// Programs are SPIR-V 1.N for an N up to this. The default, 3, is what Vulkan 1.1 takes.
    pub spirv_minor: u8,
}

impl Default for Options {
    fn default() -> Self {
        Self { features: Features::ALL, size: None, stage: None, spirv_minor: 3 }
    }
}
