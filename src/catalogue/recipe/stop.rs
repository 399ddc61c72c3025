//! Why a recipe stops short.

use spirv::BuiltIn;

use crate::catalogue::prelude::*;

/// Why a recipe could not be written to its end.
pub(in crate::catalogue) enum Stop {
    Rejected(Reject),
    Needs(Need),
}

impl From<Reject> for Stop {
    fn from(reject: Reject) -> Stop {
        Stop::Rejected(reject)
    }
}

impl Stop {
    pub(super) fn into_reject(self) -> Reject {
        match self {
            Stop::Rejected(reject) => reject,
            Stop::Needs(Need::Scalar(..)) => Reject::Missing("a constant that the step uses"),
            Stop::Needs(Need::Capability(_)) => Reject::Missing("a capability that the step uses"),
            Stop::Needs(Need::BuiltIn(_)) => Reject::Missing("a built-in variable that the step uses"),
            Stop::Needs(Need::GlslImport) => Reject::Missing("GLSL.std.450"),
            Stop::Needs(_) => Reject::Missing("a type that the step uses"),
        }
    }
}

pub(in crate::catalogue) enum Need {
    Bool,
    Int(u32, bool),
    Float,
    Vector(Id, u32),
    Array(Id, Id),
    Pointer(StorageClass, Id),
    Scalar(Id, u64),
    Capability(Capability),
    BuiltIn(BuiltIn),
    GlslImport,
}
