//! Tries the passes in turn, until none finds a cut that keeps the test true.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, Instant};

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::case::Case;
use super::draft::{Cut, Draft};
use super::invocations::{self, Grid};
use super::renumber::renumbered;
use super::tidy::{self, Orphans};
use super::view::{View, code_size};
use super::{buffers, calls, clamps, code, flow, lanes, members, packing, ports, preamble, values, widths};
use crate::ir;

type Pass = fn(&View) -> Vec<Cut>;

/// They remove the most for each call of the test, so the others wait until these have done.
const COARSE: &[Pass] = &[
    preamble::strip_debug_information,
    calls::drop_entry_points,
    code::effects,
    code::unused,
    flow::drop_unreachable_blocks,
    flow::skip_constructs,
    values::to_only_value,
    flow::fold_constant_branches,
    flow::join_blocks,
    calls::inline,
];

const FINE: &[Pass] = &[
    flow::take_side::<0>,
    flow::take_side::<1>,
    flow::drop_cases,
    flow::run_loops_once,
    values::to_ancestor::<0>,
    values::to_last_value,
    values::to_zero,
    values::to_ancestor::<1>,
    values::to_ancestor::<2>,
    values::to_one,
    values::freeze_specialization,
    lanes::narrow_extracts,
    lanes::narrow_stores::<0>,
    lanes::narrow_stores::<1>,
    lanes::narrow_stores::<2>,
    lanes::narrow_stores::<3>,
    calls::drop_parameters,
    clamps::halve::<0>,
    clamps::halve::<1>,
    clamps::halve::<2>,
    widths::narrow,
    code::options,
];

/// They put code in the place of other code, so they wait until nothing can simply go.
const PORTS: &[Pass] = &[ports::to_output, ports::to_input];

/// They remove no code.
const POLISH: &[Pass] = &[
    invocations::halve::<0>,
    invocations::halve::<1>,
    invocations::one_workgroup,
    buffers::keep_used_rows,
    packing::pack_buffers,
    members::drop_unused,
    preamble::drop_decorations,
    preamble::drop_capabilities,
    buffers::clear_words,
];

/// How many invocations are tried by themselves when nothing says which one fails.
const MAX_INVOCATIONS_TRIED: usize = 256;

/// Ports may take each other's place for ever, as those of two values in a loop do. So only this many such cuts are kept
/// in a row that leave as much code as before.
const MOST_SIDEWAYS_CUTS: usize = 12;

/// Polishing takes few tests and removes much to read, so it may go on for a fifth as long again, and at most this.
const MOST_TIME_FOR_POLISH: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Options {
    /// The best so far is polished and returned then.
    pub deadline: Option<Instant>,
    /// The global id or the pixel of an invocation that shows the bug.
    pub invocation: Option<[u32; 3]>,
}

/// The smallest case found for which `test` holds. It is taken to hold for `start`.
pub(crate) fn reduce(start: Case, options: &Options, test: &mut dyn FnMut(&Case) -> Result<bool>) -> Result<Case> {
    let (tried, module) = (FxHashSet::from_iter([fingerprint(&start)]), start.module()?);
    let mut search = Search { best: View::new(start, module), test, tried, deadline: options.deadline, sideways: None };
    let extended = |end: Instant| end + MOST_TIME_FOR_POLISH.min(end.saturating_duration_since(Instant::now()) / 5);
    let last_deadline = options.deadline.map(extended);
    let is_focused = search.focus(options.invocation)?;
    search.simplify(Orphans::Removed)?;
    if let Some(grid) = Grid::of(&search.best).filter(|_| !is_focused)
        && search.focus(grid.invocations().take(MAX_INVOCATIONS_TRIED))?
    {
        search.simplify(Orphans::Removed)?;
    }
    search.use_ports()?;
    search.simplify(Orphans::Kept)?;
    search.deadline = last_deadline;
    while search.round(POLISH, Orphans::Removed)? {}
    search.round(&[code::unused], Orphans::Removed)?;
    if let Some(words) = renumbered(&search.best.module) {
        search.offer(Case { words, data: search.best.case.data.clone() })?;
    }
    Ok(search.best.case)
}

fn fingerprint(case: &Case) -> u64 {
    let mut hasher = DefaultHasher::new();
    // The header's bound grows with every id that a draft tries out.
    (&case.words[5..], &case.data).hash(&mut hasher);
    hasher.finish()
}

struct Search<'test> {
    best: View,
    test: &'test mut dyn FnMut(&Case) -> Result<bool>,
    tried: FxHashSet<u64>,
    deadline: Option<Instant>,
    /// While ports are tried: how many cuts have been kept since one removed code.
    sideways: Option<usize>,
}

/// Each method says whether the best case has changed.
impl Search<'_> {
    fn is_out_of_time(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    fn simplify(&mut self, orphans: Orphans) -> Result<()> {
        while self.round(COARSE, orphans)? | self.round(FINE, orphans)? {}
        Ok(())
    }

    fn use_ports(&mut self) -> Result<()> {
        let mut sideways = Some(0);
        loop {
            self.sideways = sideways;
            let has_changed = self.round(PORTS, Orphans::Removed)?;
            sideways = self.sideways.take();
            if !has_changed {
                return Ok(());
            }
            self.simplify(Orphans::Removed)?;
        }
    }

    fn round(&mut self, passes: &[Pass], orphans: Orphans) -> Result<bool> {
        passes.iter().try_fold(false, |changed, &pass| Ok(self.run(pass, orphans)? || changed))
    }

    /// Tries all of the pass's cuts together, then each half, and so on down to each by itself.
    fn run(&mut self, pass: Pass, orphans: Orphans) -> Result<bool> {
        if self.is_out_of_time() {
            return Ok(false);
        }
        let (mut cuts, mut changed) = (pass(&self.best), false);
        let mut size = cuts.len();
        while size > 0 {
            let mut start = 0;
            while start < cuts.len() && !self.is_out_of_time() {
                if self.attempt(&cuts[start..cuts.len().min(start + size)], orphans)? {
                    (cuts, changed) = (pass(&self.best), true);
                } else {
                    start += size;
                }
            }
            size = if size == 1 { 0 } else { size.div_ceil(2).min(cuts.len()) };
        }
        Ok(changed)
    }

    /// Keeps the first of `candidates` that shows the bug by itself.
    fn focus(&mut self, candidates: impl IntoIterator<Item = [u32; 3]>) -> Result<bool> {
        let Some(grid) = Grid::of(&self.best) else { return Ok(false) };
        for at in candidates {
            if self.attempt(&[invocations::only(&self.best, grid, at)], Orphans::Removed)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn attempt(&mut self, cuts: &[Cut], orphans: Orphans) -> Result<bool> {
        let mut copy = self.best.module.clone();
        let mut draft = Draft::new(&mut copy, self.best.case.data.clone());
        cuts.iter().for_each(|cut| cut(&mut draft));
        self.offer(tidy::finish(draft, &self.best.module, orphans))
    }

    fn offer(&mut self, case: Case) -> Result<bool> {
        if self.is_out_of_time() || !self.tried.insert(fingerprint(&case)) {
            return Ok(false);
        }
        let Ok(module) = case.module() else { return Ok(false) };
        let (size, best_size) = (code_size(&module), code_size(&self.best.module));
        let may_be_equal = self.sideways.is_none_or(|count| count < MOST_SIDEWAYS_CUTS);
        let holds = size < best_size + usize::from(may_be_equal) && ir::verify(&module).is_ok() && (self.test)(&case)?;
        if holds {
            self.sideways = self.sideways.map(|count| if size < best_size { 0 } else { count + 1 });
            self.best = View::new(case, module);
        }
        Ok(holds)
    }
}
