//! Donation: copies a function of another module, with its callees, into the one that is being fuzzed.
//!
//! What donated code computes never matters, so it is adapted freely. Interface variables become Private ones, arrays
//! are cut short, and an instruction that the recipient cannot have gives way to a stand-in for its result. Each
//! declaration is made when the code first needs it, unless the recipient has it already.

mod atomics;
mod body;
mod control;
mod donation;
mod globals;
mod livesafe;
#[cfg(test)]
mod tests;
mod types;

use rustc_hash::{FxBuildHasher, FxHashMap};

use self::donation::{Donation, Shared, Style};
use crate::analysis::stages::{Stages, module_stages};
use crate::catalogue::prelude::*;
use crate::ir::grammar::ExtSet;

pub(super) const PASS: Pass =
    Pass::new("donate_modules", "Copies a function of a donor, as dead or livesafe code", attempt)
        .weight(6)
        .burst(2)
        .staple()
        .then(&["add_function_calls"]);

/// An optimised donor is one large function, so a donation may be twice as large as another step. Half of the run's
/// room is the most that a step gets, so it still fits.
const STRIDES: usize = 2;
const LIVESAFE_PERCENT: u32 = 70;

fn attempt(fuzz: &mut Fuzzer) -> Option<()> {
    let donors = fuzz.donors().all();
    let donor = donors.get(fuzz.random.below(donors.len()))?.module()?;
    let root = fuzz.random.find(donor.funcs(), 4, |func| is_donatable(fuzz, donor, func))?;
    let is_livesafe = fuzz.random.percent(LIVESAFE_PERCENT);
    let shared = if is_livesafe || module_stages(fuzz.module()) != Stages::COMPUTE {
        Shared::None
    } else if atomics::accessed_classes(donor, root).any(|class| class != StorageClass::Workgroup) {
        Shared::WorkgroupAndBuffers
    } else {
        fuzz.random.pick(&[Shared::None, Shared::Workgroup])?
    };
    let style = Style { is_livesafe, shared, max_length: fuzz.random.pick(&[4, 8, 16])? };
    donate(fuzz, donor, root, style)
}

/// The most instructions that one attempt takes from a donor.
fn max_size(fuzz: &Fuzzer) -> u32 {
    fuzz.stride() as u32 * STRIDES as u32
}

fn is_donatable(fuzz: &Fuzzer, donor: &Module, func: Func) -> bool {
    donor.has_capability(Capability::Shader)
        && (1..=max_size(fuzz)).contains(&donor.func_size(func))
        && !donor.has_opaque_code(func)
}

/// Donates `root`, after as many of its callees as there is room for. Calls of the others are left out.
fn donate(fuzz: &mut Fuzzer, donor: &Module, root: Func, style: Style) -> Option<()> {
    let (mut funcs, mut size) = (Vec::new(), 0);
    for func in donor.call_tree(root) {
        if is_donatable(fuzz, donor, func) && size + donor.func_size(func) <= max_size(fuzz) {
            funcs.push(func);
            size += donor.func_size(func);
        }
    }
    // Declarations are wasted if the run ends before the functions that need them.
    let expected_steps = 4 * funcs.len() + (size as usize / 4).min(60);
    (expected_steps <= fuzz.steps_left()).then_some(())?;
    fuzz.afford(None, size as usize / STRIDES)?;
    if donor.import_of(ExtSet::Glsl).is_some_and(|set| donor.uses(set).next().is_some()) {
        // Where that fails, the set's instructions are left out.
        fuzz.ensure_glsl_import();
    }

    let (stages, fitting) = (module_stages(fuzz.module()), types::survey(donor, fuzz.module(), style));
    let ids = FxHashMap::with_capacity_and_hasher(size as usize, FxBuildHasher);
    let mut donation = Donation { fuzz, donor, style, stages, fitting, ids, donated: FxHashMap::default() };
    funcs.into_iter().rev().try_for_each(|func| donation.add_function(func))
}

impl Donation<'_, '_> {
    fn add_function(&mut self, func: Func) -> Option<()> {
        let draft = self.draft(func)?;
        let (size, inlined_size) = (draft.size(), draft.size() + draft.called_size);
        self.fuzz.afford(None, size.max(inlined_size / 2) / STRIDES)?;
        self.donated.insert(func, inlined_size);
        // A loop's new exit may break dominance, and calls may be too many. The function can still serve as dead code.
        let outcome = if self.style.is_livesafe { self.fuzz.commit_or_return(draft.step) } else { Err(draft.step) };
        let Err(proto::TransformationAddFunction { instruction, .. }) = outcome else { return Some(()) };
        self.fuzz.commit(proto::TransformationAddFunction { instruction, ..Default::default() })
    }
}
