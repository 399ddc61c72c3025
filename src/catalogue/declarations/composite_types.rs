//! The pass that gives other passes more types to work with.

use crate::catalogue::prelude::*;

/// Keeps values of the new types cheap to build and copy.
const MAX_ELEMENT_SCALARS: u32 = 16;

pub(super) const PASS: Pass =
    Pass::new("add_composite_types", "Declare vector, matrix, array and struct types", attempt).burst(3).then(&[
        "construct_composites",
        "add_local_variables",
        "add_global_variables",
    ]);

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let steps_left = fuzz.steps_left();
    let count = fuzz.random.range(2..=4);
    match fuzz.random.below(6) {
        0 => {
            let component = scalar_type(fuzz)?;
            fuzz.ensure_vector_type(component, count)
        }
        1 => {
            let float = fuzz.ensure_float_type(32)?;
            let column = fuzz.ensure_vector_type(float, fuzz.random.range(2..=4))?;
            fuzz.ensure_matrix_type(column, count)
        }
        2 | 3 => {
            let element = element_type(fuzz)?;
            let length = fuzz.ensure_int(fuzz.random.range(1..=8), false)?;
            fuzz.ensure_array_type(element, length)
        }
        _ => {
            let members: Option<Vec<Id>> = (0..fuzz.random.range(1..=5)).map(|_| element_type(fuzz)).collect();
            fuzz.ensure_struct_type(&members?)
        }
    }?;
    (fuzz.steps_left() < steps_left).then_some(())
}

fn scalar_type(fuzz: &mut Fuzzer) -> Option<Id> {
    match fuzz.random.below(4) {
        0 => fuzz.ensure_bool_type(),
        1 => fuzz.ensure_float_type(32),
        _ => fuzz.ensure_int_type(32, fuzz.random.coin()),
    }
}

fn element_type(fuzz: &mut Fuzzer) -> Option<Id> {
    let module = fuzz.module();
    let is_small = |ty| (1..=MAX_ELEMENT_SCALARS).contains(&module.scalar_count(ty));
    fuzz.pick_type(|ty| module.is_plain_data(ty) && is_small(ty)).or_else(|| scalar_type(fuzz))
}
