//! The needs of a pipeline, as they are collected.

#[derive(Clone, Debug, PartialEq, Eq)]
pub(in crate::vulkan) enum Need {
    /// One of some versions, extensions, features or properties, whose names are joined by `|`. With none, no device
    /// will do.
    Offer { what: String, any_of: String },
    /// The value may not pass the limit.
    Limit { name: &'static str, value: i64 },
}

#[derive(Default)]
pub(super) struct Needs(pub Vec<Need>);

impl Needs {
    pub fn offer(&mut self, what: impl Into<String>, any_of: &str) {
        let need = Need::Offer { what: what.into(), any_of: any_of.into() };
        if !self.0.iter().take(256).any(|known| *known == need) {
            self.0.push(need);
        }
    }

    pub fn feature(&mut self, name: &str) {
        self.offer(format!("the feature {name}"), name);
    }

    pub fn feature_if(&mut self, is_needed: bool, name: &str) {
        if is_needed {
            self.feature(name);
        }
    }

    pub fn refuse(&mut self, what: impl Into<String>) {
        self.offer(what, "");
    }

    pub fn limit(&mut self, name: &'static str, value: impl TryInto<i64>) {
        self.0.push(Need::Limit { name, value: value.try_into().unwrap_or(i64::MAX) });
    }
}
