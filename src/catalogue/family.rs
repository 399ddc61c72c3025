//! How a family lists its kinds and passes.

use super::Pass;
use crate::proto::transformation::Transformation as Step;
use crate::step::Kind;

pub(super) struct Family {
    #[cfg(test)]
    pub module: &'static str,
    #[cfg(test)]
    pub kinds: &'static [&'static str],
    pub find: fn(&Step) -> Option<(&'static str, &dyn Kind)>,
    pub passes: &'static [Pass],
}

#[cfg(test)]
impl Family {
    pub(super) fn name(&self) -> &'static str {
        self.module.rsplit("::").next().unwrap()
    }
}

/// Defines a family's `FAMILY`. A kind is listed as `field_name: OneofVariant(Message)`, and its file is
/// `field_name.rs` or `field_name/mod.rs`.
macro_rules! family {
    (kinds: [$($name:ident: $variant:ident($message:ident)),* $(,)?] passes: [$($pass:expr),* $(,)?]) => {
        pub(super) const FAMILY: super::family::Family = super::family::Family {
            #[cfg(test)]
            module: module_path!(),
            #[cfg(test)]
            kinds: &[$(stringify!($name)),*],
            find: |step| match step {
                $(crate::proto::transformation::Transformation::$variant(message) => Some((stringify!($name), message)),)*
                _ => None,
            },
            passes: &[$($pass),*],
        };

        $(impl From<crate::proto::$message> for crate::proto::Transformation {
            fn from(message: crate::proto::$message) -> Self {
                Self { transformation: Some(crate::proto::transformation::Transformation::$variant(message)) }
            }
        })*
    };
}
