//! Every kind of step and every pass: a folder per family, a file per kind.

#[macro_use]
mod family;

mod arithmetic;
mod control_flow;
mod dead_code;
mod declarations;
mod functions;
mod hints;
mod memory;
mod operands;
mod reorder;
mod synonyms;

mod donors;
mod handle;
mod pass;
mod prelude;

pub(crate) use donors::{Donor, Donors};
pub(crate) use handle::{Fuzzer, Limits, Random, Rules};
pub(crate) use pass::Pass;

use crate::proto;
pub(crate) use crate::step::Kind;

const FAMILIES: &[family::Family] = &[
    arithmetic::FAMILY,
    control_flow::FAMILY,
    dead_code::FAMILY,
    declarations::FAMILY,
    functions::FAMILY,
    hints::FAMILY,
    memory::FAMILY,
    operands::FAMILY,
    reorder::FAMILY,
    synonyms::FAMILY,
];

/// The name of a step's kind, which is that of its protobuf field, and the step itself. `None` for an empty message.
pub(crate) fn kind(step: &proto::Transformation) -> Option<(&'static str, &dyn Kind)> {
    let step = step.transformation.as_ref()?;
    FAMILIES.iter().find_map(|family| (family.find)(step))
}

pub(crate) fn passes() -> impl Iterator<Item = &'static Pass> {
    FAMILIES.iter().flat_map(|family| family.passes)
}

/// Each kind's family and name.
#[cfg(test)]
pub(crate) fn kinds() -> impl Iterator<Item = (&'static str, &'static str)> {
    FAMILIES.iter().flat_map(|family| family.kinds.iter().map(|&kind| (family.name(), kind)))
}
