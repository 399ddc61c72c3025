//! Every kind of step and every pass: a folder per family, a file per kind.

#[macro_use]
mod family;

mod arithmetic;
mod concurrency;
mod control_flow;
mod dead_code;
mod declarations;
mod detours;
mod functions;
mod generated;
mod hints;
mod memory;
mod mutations;
mod operands;
mod reorder;
mod restructuring;
mod storage;
mod synonyms;

mod donors;
mod handle;
mod pass;
mod prelude;
mod recipe;

pub(crate) use detours::OPTIONAL_CAPABILITIES;
pub(crate) use donors::{Donor, Donors};
pub(crate) use handle::{Fuzzer, Limits, Random, Rules};
pub(crate) use pass::Pass;

use crate::proto;
pub(crate) use crate::step::Kind;

/// The families of Khronos' spirv-fuzz.
const ORIGINAL: &[family::Family] = &[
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

/// Our own, whose fields are numbered from 1000.
const ADDED: &[family::Family] = &[
    concurrency::FAMILY,
    detours::FAMILY,
    generated::FAMILY,
    mutations::FAMILY,
    restructuring::FAMILY,
    storage::FAMILY,
];

fn families() -> impl Iterator<Item = &'static family::Family> {
    ORIGINAL.iter().chain(ADDED)
}

/// The name of a step's kind, which is that of its protobuf field, and the step itself. `None` for an empty message.
pub(crate) fn kind(step: &proto::Transformation) -> Option<(&'static str, &dyn Kind)> {
    let step = step.transformation.as_ref()?;
    families().find_map(|family| (family.find)(step))
}

pub(crate) fn passes() -> impl Iterator<Item = &'static Pass> {
    families().flat_map(|family| family.passes)
}

/// The passes that make only what Khronos' spirv-fuzz can replay. They are the first of [`passes`].
pub(crate) fn original_passes() -> impl Iterator<Item = &'static Pass> {
    ORIGINAL.iter().flat_map(|family| family.passes)
}

/// Each kind's family and name.
#[cfg(test)]
pub(crate) fn kinds() -> impl Iterator<Item = (&'static str, &'static str)> {
    families().flat_map(|family| family.kinds.iter().map(|&kind| (family.name(), kind)))
}
