//! What the builder knows at the place where it adds code.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use spirv::BuiltIn;

use crate::catalogue::Random;
use crate::generate::buffers::{Buffer, Role};
use crate::generate::cells::{Column, ROWS, Rows};
use crate::generate::code::{BlockId, FunctionId, Literals, Value, Values};
use crate::generate::features::Feature;
use crate::generate::machine::Machine;
use crate::generate::numbers::Numbers;
use crate::generate::operations::Operation;
use crate::generate::swarm::Swarm;
use crate::generate::types::{Basic, Class, Ty};

/// How many values a theme keeps.
const THEME_VALUES: usize = 6;

/// What the current few statements have in common. Optimisers' rules need operands that recur.
#[derive(Clone, Default)]
pub(super) struct Theme {
    /// The latest last.
    pub values: SmallVec<[Value; THEME_VALUES]>,
    pub constants: SmallVec<[i64; 4]>,
    /// In percent, for an operand beside the one that carries the chain.
    pub constant_odds: u32,
    /// Every leaf is a constant.
    pub is_constant: bool,
    /// The next chain starts from this, if its type fits.
    pub start: Option<Value>,
    /// The next comparison is of this type, if it can be.
    pub compared: Option<Basic>,
    /// The last path into a composite.
    pub path: Literals,
    /// The last index that was not constant.
    pub index: Option<Value>,
}

/// How a value was computed, so that something like it can be.
#[derive(Clone)]
pub(super) struct Recipe {
    pub operation: &'static Operation,
    pub operands: Values,
}

/// A branch to a block that has not begun.
pub(super) struct Edge {
    pub from: BlockId,
    pub to: BlockId,
    pub scope: Vec<Value>,
}

/// Where the current block is nested.
#[derive(Clone, Copy, Default)]
pub(super) struct Nest {
    /// Of selections, switches, loops and calls.
    pub depth: u32,
    pub call_depth: u32,
    /// About how often it runs.
    pub repeats: u32,
    /// The merge block of the innermost loop or switch.
    pub break_target: Option<BlockId>,
    /// The merge block and the continue target of the innermost loop.
    pub loop_targets: Option<[BlockId; 2]>,
    /// The whole workgroup is here together.
    pub is_uniform: bool,
    /// Nothing may leave the enclosing loop early, since it may hold a barrier.
    pub is_lockstep: bool,
    /// Every path through a construct may leave it, without that ending the program's text.
    pub may_close: bool,
}

/// A function that has been built.
#[derive(Clone, Copy)]
pub(super) struct Callee {
    pub function: FunctionId,
    /// How many instructions one call may run, roughly.
    pub cost: u32,
}

/// A workgroup array with an element for each invocation.
#[derive(Clone, Copy)]
pub(super) struct Shared {
    pub variable: Value,
    pub column: Column,
}

/// Memory that can be named anew in any function.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Root {
    Pointer(Value),
    Slot(Role, usize),
}

pub(in crate::generate) struct Builder<'r> {
    pub machine: Machine<'r>,
    pub buffers: Vec<Buffer<'r>>,
    /// The specialization constants that do not keep their defaults.
    pub spec_values: BTreeMap<u32, u64>,
    pub(super) random: &'r Random,
    pub(super) swarm: &'r Swarm,
    pub(super) numbers: Numbers<'r>,
    /// `None` after a block has ended, until the next begins.
    pub(super) block: Option<BlockId>,
    pub(super) edges: Vec<Edge>,
    /// Values that dominate this place. Pointers among them lead to memory that has been written.
    pub(super) scope: Vec<Value>,
    pub(super) nest: Nest,
    pub(super) theme: Theme,
    /// The number of the invocation's row.
    pub(super) row: Option<Value>,
    pub(super) recipes: FxHashMap<Value, Recipe>,
    /// The values that came straight from a buffer of inputs.
    pub(super) inputs: Vec<Value>,
    pub(super) aggregates: Vec<Ty>,
    pub(super) spec_constants: Vec<Value>,
    pub(super) built_ins: Vec<(BuiltIn, Value)>,
    pub(super) global_roots: Vec<Root>,
    /// The memory that the last statement used.
    pub(super) focus: Option<Root>,
    pub(super) shared: Vec<Shared>,
    pub(super) shared_bytes: u32,
    pub(super) callees: Vec<Callee>,
    /// A fragment shader's outputs, and how many words have been written to them.
    pub(super) colours: Vec<Value>,
    pub(super) colour_words: u32,
    /// The rows that have been seen to leave the entry point early.
    pub(super) departed: Rows,
    /// How many early ways out of the entry point there are.
    pub(super) departures: u32,
    /// How many instructions the code so far may run, roughly.
    pub(super) cost: u32,
    /// How likely each kind of statement is.
    pub(super) weights: Vec<u32>,
    /// For each type so far, exact or not, the running total of the weights of the outlines that suit it.
    pub(super) outlines: Vec<((Basic, bool), Vec<u32>)>,
}

impl<'r> Builder<'r> {
    pub fn new(random: &'r Random, swarm: &'r Swarm) -> Self {
        let rows_are_fixed = swarm.uses_index || swarm.has(Feature::Barriers);
        let mut machine =
            Machine::new(random, swarm.features, swarm.size, if rows_are_fixed { 0 } else { ROWS as u32 / 3 });
        Self {
            buffers: Role::ALL.into_iter().map(|role| Buffer::new(role, &mut machine, swarm, random)).collect(),
            machine,
            spec_values: BTreeMap::new(),
            random,
            swarm,
            numbers: Numbers::new(random),
            block: None,
            edges: Vec::new(),
            scope: Vec::new(),
            nest: Nest { repeats: 1, is_uniform: true, ..Nest::default() },
            theme: Theme::default(),
            row: None,
            recipes: FxHashMap::default(),
            inputs: Vec::new(),
            aggregates: Vec::new(),
            spec_constants: Vec::new(),
            built_ins: Vec::new(),
            global_roots: Vec::new(),
            focus: None,
            shared: Vec::new(),
            shared_bytes: 0,
            callees: Vec::new(),
            colours: Vec::new(),
            colour_words: 0,
            departed: 0,
            departures: 0,
            cost: 0,
            weights: Vec::new(),
            outlines: Vec::new(),
        }
    }

    pub(super) fn has(&self, feature: Feature) -> bool {
        self.swarm.has(feature)
    }

    /// True that often, if the program has the feature.
    pub(super) fn uses(&self, feature: Feature, percent: u32) -> bool {
        self.has(feature) && self.random.percent(percent)
    }

    /// One of choices that are not empty.
    pub(super) fn pick<T: Copy>(&self, choices: &[T]) -> T {
        choices[self.random.below(choices.len())]
    }

    pub(super) fn is_full(&self) -> bool {
        self.machine.size >= self.swarm.size
    }

    /// The type of a value that is not a pointer.
    pub(super) fn data_type(&self, value: Value) -> Option<Ty> {
        let definition = &self.machine.code[value];
        definition.pointer.is_none().then_some(definition.ty)
    }

    /// Makes a value available to later statements, and likely in the next ones.
    pub(super) fn remember(&mut self, value: Value) -> Value {
        if !self.scope.iter().rev().take(THEME_VALUES).any(|&other| other == value) {
            self.scope.push(value);
        }
        self.stress(value)
    }

    pub(super) fn stress(&mut self, value: Value) -> Value {
        self.theme.values.retain(|other| *other != value);
        if self.theme.values.len() == THEME_VALUES {
            self.theme.values.remove(0);
        }
        self.theme.values.push(value);
        value
    }

    /// Draws new odds for the next statement, and at times forgets the values of the last.
    pub(super) fn shift_theme(&mut self) {
        if self.random.percent(65) {
            self.theme.values.clear();
            self.theme.constants.clear();
        }
        self.theme.constant_odds = self.pick(&[10, 45, 90, 90]);
        (self.theme.is_constant, self.theme.start, self.theme.compared) = (false, None, None);
    }

    pub(super) fn width(&self, class: Class) -> u8 {
        let widths = self.swarm.widths(class);
        let is_other = widths.len() > 1 && self.random.percent(self.swarm.other_width_odds);
        if is_other { self.pick(&widths[1..]) } else { widths[0] }
    }

    pub(super) fn count(&self) -> u8 {
        if self.random.percent(self.swarm.vector_odds) { self.pick(&[2, 2, 3, 4]) } else { 1 }
    }

    pub(super) fn sign(&self) -> Class {
        self.pick(&[Class::Signed, Class::Unsigned])
    }

    pub(super) fn scalar_of(&self, class: Class) -> Basic {
        Basic { class, width: self.width(class), count: 1 }
    }

    pub(super) fn integer_scalar(&self) -> Basic {
        self.scalar_of(self.sign())
    }

    /// An integer or a float.
    pub(super) fn number_scalar(&self) -> Basic {
        self.scalar_of(if self.uses(Feature::Floats, self.swarm.float_odds) { Class::Float } else { self.sign() })
    }

    /// Often the type of a recent value.
    pub(super) fn basic_type(&self) -> Basic {
        let recent = self.random.pick(&self.theme.values).and_then(|value| self.data_type(value)?.basic());
        match recent.filter(|ty| ty.class != Class::Bool && self.random.percent(60)) {
            Some(ty) => ty,
            None if self.random.percent(8) => Basic::BOOL.with_count(self.count()),
            None => self.number_scalar().with_count(self.count()),
        }
    }

    /// The type of an index, a shift amount or the like.
    pub(super) fn amount_type(&self) -> Basic {
        if self.uses(Feature::MixedWidths, 25) { self.integer_scalar() } else { Basic::INT.with_class(self.sign()) }
    }

    /// A constant that picks a member or an element.
    pub(super) fn index(&mut self, number: u32) -> Value {
        self.machine.constant(self.swarm.index_type, number.into())
    }
}
