//! Runs a module before and after some steps on the reference interpreter, and holds the second run to the first.

use rustc_hash::FxHashSet;

use crate::exec::{self, Data, Ending, Inputs, Results};
use crate::facts::Datum;
use crate::ir::{Editor, Id, Inst, Module, NO_OPERANDS, Op, Pos, Section, StorageClass, opcodes};
use crate::proto;
use crate::reference::{Reference, Trace};
use crate::step::Context;

/// Far more than any test's module needs.
const FUEL: u64 = 200_000_000;

/// One run of a module, with what it did on its way.
pub(crate) struct Run {
    pub results: Results,
    trace: Trace,
    /// The labels of the blocks that ran.
    blocks: FxHashSet<Id>,
}

/// The usual fill, but for what `facts` say, and for one workgroup.
pub(crate) fn inputs_for(module: &Module, facts: &[proto::Fact]) -> Inputs {
    Inputs::new(module, facts, Data { workgroups: Some([1; 3]), ..Data::default() })
}

/// A copy in which each block computes a new value, so that a trace shows which ran. Gives each value with its label.
fn with_marks(module: &Module) -> (Module, Vec<(Id, Id)>) {
    let mut marked = module.clone();
    let mut ir = Editor::new(&mut marked);
    let (ty, yes) = (module.find_bool_type().unwrap_or(Id(module.bound())), Id(module.bound() + 1));
    if !module.is_type(ty) {
        ir.declare(Op::TypeBool, Id::NONE, ty, NO_OPERANDS);
    }
    ir.declare(Op::ConstantTrue, ty, yes, NO_OPERANDS);
    let mark = |block| {
        let (id, first) = (Id(ir.bound()), module.body(block).find(|&at| module.can_insert_before(Op::CopyObject, at)));
        ir.insert(Pos::Before(first.unwrap()), Op::CopyObject, ty, id, [yes]);
        (id, module.label(block))
    };
    let marks = module.funcs().iter().flat_map(|&func| module.blocks(func)).map(mark).collect();
    drop(ir);
    (marked, marks)
}

impl Run {
    /// The error says why the run has no result.
    pub(crate) fn of(module: &Module, inputs: &Inputs) -> Result<Run, String> {
        let (marked, marks) = with_marks(module);
        match Reference::with_fuel(FUEL).trace(&exec::prepare(&marked, inputs)?) {
            (Ending::Finished(results), trace) => {
                let ran = marks.into_iter().filter(|(mark, _)| trace.values.contains_key(mark));
                Ok(Run { results, blocks: ran.map(|(_, label)| label).collect(), trace })
            }
            (other, _) => Err(format!("{other:?}")),
        }
    }

    /// Requires that `variant` wrote the same, and that it is known as well what that must be.
    pub(crate) fn allows(&self, variant: &Run) -> Result<(), String> {
        if let Some(difference) = self.results.difference(&variant.results) {
            return Err(difference.to_string());
        }
        let (before, after) = (self.results.census(), variant.results.census());
        let is_as_determined = after.determined >= before.determined
            && after.determined + after.ranged >= before.determined + before.ranged
            && (variant.results.is_determined() || !self.results.is_determined());
        let doubt = || format!("{before:?} became {after:?}: {}", variant.results.doubt().unwrap_or_default());
        is_as_determined.then_some(()).ok_or_else(doubt)
    }

    /// Requires that `variant` ran the same blocks of the entry point, or new ones in the place of some. Gives the number of
    /// blocks beyond the first that both ran.
    pub(super) fn leads_as(&self, variant: &Run, [input, output]: [&Module; 2]) -> Result<usize, String> {
        let (before, after) = (&self.blocks, &variant.blocks);
        let is_old = |label: &&Id| input.block(**label).is_some();
        let is_kept = |label: &&Id| {
            [input, output].iter().all(|m| m.block(**label).is_some_and(|block| m.is_entry_point(m.block_func(block))))
        };
        let has_new = !after.iter().all(|label| is_old(&label));
        let stray = after.difference(before).chain(before.difference(after).filter(|_| !has_new)).find(is_kept);
        stray.map_or(Ok(before.intersection(after).count() - 1), |label| {
            Err(format!("{label} ran in only one of the two"))
        })
    }

    /// The scalars of a datum of `m`, if they were the same whenever it was computed.
    fn steady(&self, m: &Module, datum: &Datum) -> Option<Vec<u64>> {
        let (mut ty, mut first) = (m.type_of(datum.object)?, 0);
        let seen = self.trace.values.get(&datum.object).filter(|seen| seen.is_constant).and_then(|it| it.last.clone());
        let whole = seen.or_else(|| m.constant_int(datum.object).map(|bits| vec![bits]))?;
        for &index in datum.path.iter() {
            first += (0..index).filter_map(|at| m.element_type(ty, at)).map(|it| m.scalar_count(it)).sum::<u32>();
            ty = m.element_type(ty, index)?;
        }
        whole.get(first as usize..(first + m.scalar_count(ty)) as usize).map(<[u64]>::to_vec)
    }

    /// Requires that the run bears out the facts of `cx`, its module. Gives the number of synonyms that it could compare.
    pub(crate) fn bears_out(&self, cx: &Context) -> Result<usize, String> {
        let (m, facts) = (cx.module(), cx.facts());
        if let Some(label) = facts.dead_blocks().iter().find(|label| self.blocks.contains(label)) {
            return Err(format!("the dead block {label} ran"));
        }
        let mut compared = 0;
        for &id in facts.ids_with_synonyms() {
            let Some(value) = self.steady(m, &id.into()) else { continue };
            // Synonyms are equal where both are available.
            let is_beside = |other: Id| is_available_at(m, id, other) || is_available_at(m, other, id);
            for other in facts.synonyms(id).iter().filter(|other| other.object != id && is_beside(other.object)).take(8)
            {
                let Some(found) = self.steady(m, other) else { continue };
                if found != value {
                    return Err(format!("{id} is {value:?}, but its synonym {other:?} is {found:?}"));
                }
                compared += 1;
            }
        }
        Ok(compared)
    }
}

fn is_available_at(m: &Module, id: Id, other: Id) -> bool {
    m.def(other).is_some_and(|at| m.is_available_before(id, at))
}

/// The bits of each scalar of a value.
type Scalars = Vec<u64>;

/// What a small module computes, although it writes no output: the values and variables that are at hand where its entry
/// point returns.
pub(super) struct Probes(Vec<Id>);

impl Probes {
    /// Those of `before` that matter after the step, which has left `after`.
    pub(super) fn new(before: &Module, after: &Context) -> Probes {
        let code = before.funcs().iter().flat_map(|&func| before.parameters(func).chain(before.func_body(func)));
        let globals = before.section(Section::Globals).filter(|&inst| before.op(inst) == Op::Variable);
        let matters = |&id: &Id| match before.pointer(id) {
            Some((StorageClass::Function | StorageClass::Private, pointee)) => {
                before.is_plain_data(pointee) && !after.points_to_irrelevant(id)
            }
            _ => before.type_of(id).is_some_and(|ty| before.is_plain_data(ty)) && !after.is_irrelevant(id),
        };
        Probes(globals.chain(code).map(|inst| before.result(inst)).filter(matters).collect())
    }

    /// Runs `module` with a copy or a load of each probe before each return. Gives the scalars of each that has one value.
    pub(super) fn run(&self, module: &Module, inputs: &Inputs) -> Result<(Run, Vec<Option<Scalars>>), String> {
        let mut probed = module.clone();
        let mut ir = Editor::new(&mut probed);
        let mains = module.entry_points().filter_map(|entry| module.func(entry.function));
        let returns: Vec<Inst> =
            mains.flat_map(|func| module.func_body(func)).filter(|&inst| opcodes::is_return(module.op(inst))).collect();
        let mut read = |id: Id, at: Inst| {
            let (op, ty) = module.pointer(id).map_or((Op::CopyObject, module.type_of(id)), |it| (Op::Load, Some(it.1)));
            let (ty, copy) = (ty.filter(|_| module.is_available_before(id, at))?, Id(ir.bound()));
            ir.insert(Pos::Before(at), op, ty, copy, [id]);
            Some(copy)
        };
        let copies: Vec<Vec<Id>> =
            self.0.iter().map(|&id| returns.iter().filter_map(|&at| read(id, at)).collect()).collect();
        drop(ir);
        let run = Run::of(&probed, inputs)?;
        let values =
            copies.iter().map(|copies| copies.iter().find_map(|&copy| run.steady(&probed, &copy.into()))).collect();
        Ok((run, values))
    }

    /// Requires that each value which never changed, wherever it is, stays so. Gives their number.
    pub(super) fn compare_steady(&self, [before, after]: [&Run; 2]) -> Result<usize, String> {
        let both = self.0.iter().filter_map(|id| Some((id, before.trace.values.get(id)?, after.trace.values.get(id)?)));
        both.filter(|(_, old, _)| old.is_constant).try_fold(0, |compared, (id, old, new)| {
            (old == new).then_some(compared + 1).ok_or_else(|| format!("{id} was {old:?}, and is {new:?}"))
        })
    }

    /// Requires that each probe which had a value has the same in `after`, unless the step has removed it. Gives their number.
    pub(super) fn compare(&self, after: &Module, values: [&[Option<Vec<u64>>]; 2]) -> Result<usize, String> {
        let mut compared = 0;
        for ((&id, old), new) in self.0.iter().zip(values[0]).zip(values[1]) {
            let is_at_hand = |func| {
                after.func_body(func).any(|at| opcodes::is_return(after.op(at)) && after.is_available_before(id, at))
            };
            if old.is_some() && after.entry_points().filter_map(|entry| after.func(entry.function)).any(is_at_hand) {
                if old != new {
                    return Err(format!("{id} was {old:?}, and is {new:?}"));
                }
                compared += 1;
            }
        }
        Ok(compared)
    }
}
