//! What a device is and what it offers, as plain data.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use spirv::Capability;

use super::needs::{self, Need};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Device {
    /// Its name, its driver's version and the version of Vulkan, on one line.
    pub description: String,
    /// The ids of the vendor, the device and the driver, and the UUID that changes with each build of the compiler.
    pub fingerprint: String,
    /// The versions, extensions and features that are enabled and the properties that hold, by Vulkan's names.
    pub(super) offers: BTreeSet<String>,
    pub(super) limits: BTreeMap<String, i64>,
}

impl Device {
    /// A module with the capability may still ask too much: 16-bit subgroup operations, say.
    pub fn supports(&self, capability: Capability) -> bool {
        self.has_any(needs::for_capability(capability))
    }

    fn has_any(&self, names: &str) -> bool {
        names.split('|').any(|name| self.offers.contains(name))
    }

    /// Names the first of `needs` that is not met. With such a module a driver may do anything, and would be blamed.
    pub(super) fn check<'a>(&self, needs: impl IntoIterator<Item = &'a Need>) -> Result<(), String> {
        needs.into_iter().try_for_each(|need| match need {
            Need::Offer { what, any_of } if any_of.is_empty() => Err(format!("the runner does not support {what}")),
            Need::Offer { what, any_of } if !self.has_any(any_of) => Err(format!("the device lacks {what}")),
            Need::Offer { .. } => Ok(()),
            Need::Limit { name, value } => {
                let limit = self.limits.get(*name).copied().unwrap_or(0);
                let is_within = if name.starts_with("min") { *value >= limit } else { *value <= limit };
                is_within.then_some(()).ok_or_else(|| format!("the device's {name} is {limit}, and {value} is needed"))
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_missing_is_named() {
        let limits = [("maxTexelOffset".into(), 7), ("minTexelOffset".into(), -8)].into();
        let device = Device { offers: ["shaderInt16".into()].into(), limits, ..Device::default() };
        let offer = |any_of: &str| device.check([&Need::Offer { what: "it".into(), any_of: any_of.into() }]);
        assert_eq!(offer("shaderInt64|shaderInt16"), Ok(()));
        assert_eq!(offer("shaderInt64").unwrap_err(), "the device lacks it");
        assert_eq!(offer("").unwrap_err(), "the runner does not support it");
        let limit = |name, value| device.check([&Need::Limit { name, value }]);
        assert_eq!([limit("maxTexelOffset", 7), limit("minTexelOffset", -8)], [Ok(()), Ok(())]);
        assert_eq!(limit("maxTexelOffset", 8).unwrap_err(), "the device's maxTexelOffset is 7, and 8 is needed");
        assert!(limit("minTexelOffset", -9).is_err());
        let capabilities = [Capability::Int16, Capability::Int64, Capability::Kernel];
        assert_eq!(capabilities.map(|it| device.supports(it)), [true, false, false]);
    }
}
