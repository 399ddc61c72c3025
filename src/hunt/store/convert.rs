//! Between the types that targets work with and those that are stored, which may never change their spelling.

use super::record::{Check, Rules, TargetInfo, TargetSpec};
use crate::hunt::target::{self, Identity, Spec};

impl From<&Identity> for TargetInfo {
    fn from(identity: &Identity) -> Self {
        let Identity { spec, name, slug, version } = identity.clone();
        let spec = match spec {
            Spec::Command(words) => TargetSpec::Command(words),
            Spec::Preset(name) => TargetSpec::Preset(name),
            Spec::File { text, folder } => TargetSpec::File { text, folder },
            Spec::Driver { device, launcher } => TargetSpec::Driver { device, launcher },
        };
        Self {
            name,
            slug,
            spec,
            version: version.text.unwrap_or_default(),
            version_command: version.command.unwrap_or_default(),
        }
    }
}

impl From<&TargetSpec> for Spec {
    fn from(stored: &TargetSpec) -> Self {
        match stored.clone() {
            TargetSpec::Command(words) => Self::Command(words),
            TargetSpec::Preset(name) => Self::Preset(name),
            TargetSpec::File { text, folder } => Self::File { text, folder },
            TargetSpec::Driver { device, launcher } => Self::Driver { device, launcher },
        }
    }
}

impl Rules {
    /// With no pattern, and exact floats.
    pub(crate) fn new(options: &target::Options) -> Self {
        Self {
            check: match options.check {
                target::Check::None => Check::None,
                target::Check::Valid => Check::Valid,
                target::Check::Behaviour => Check::Behaviour,
            },
            timeout: options.timeout,
            validator_flags: options.validator_flags.clone(),
            pattern: None,
            inexact_floats: false,
            allow_behaviour_change: options.allow_behaviour_change,
        }
    }

    pub(crate) fn options(&self) -> target::Options {
        target::Options {
            check: match self.check {
                Check::None => target::Check::None,
                Check::Valid => target::Check::Valid,
                Check::Behaviour => target::Check::Behaviour,
            },
            timeout: self.timeout,
            validator_flags: self.validator_flags.clone(),
            allow_behaviour_change: self.allow_behaviour_change,
        }
    }
}
