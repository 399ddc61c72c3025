//! Holds each step to showing all the terms that it brings into a module.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use super::assemble;
use crate::ir::{Module, Section, Term};
use crate::step::{Context, Hazard, Kind, Reject};

/// The plainest shader and kernel. What both allow, every module does.
static PLAINEST: LazyLock<[Module; 2]> = LazyLock::new(|| {
    ["Shader", "Kernel"].map(|name| Module::read(&assemble(&format!("OpCapability {name}"), 0)).unwrap())
});

fn terms(m: &Module) -> FxHashSet<Term> {
    let declarations =
        [Section::Capabilities, Section::Annotations, Section::Globals].map(|section| m.section(section));
    let code = m.funcs().iter().flat_map(|&func| m.func_body(func).chain([m.func_inst(func)]));
    let mut found = FxHashSet::default();
    for inst in declarations.into_iter().flatten().chain(code) {
        m.for_terms(m.op(inst), m.operands(inst), &mut |term| _ = found.insert(term));
    }
    found
}

/// Replays a step, and asserts that its `spell` has shown each term that is new to the module and that some modules lack.
#[track_caller]
pub(crate) fn replay_checking_terms(kind: &dyn Kind, cx: &mut Context) -> Result<Option<Hazard>, Reject> {
    let (before, shown) = (terms(cx.module()), kind.terms(cx));
    let hazard = kind.replay(cx)?;
    for term in terms(cx.module()).difference(&before) {
        let is_universal = PLAINEST.iter().all(|module| module.allows(*term));
        assert!(is_universal || shown.contains(term), "{term} is not spelled by: {}", kind.explain());
    }
    Ok(hazard)
}
