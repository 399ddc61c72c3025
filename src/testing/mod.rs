//! The driver that every kind's tests share: assemble, check, apply, validate, compare.
//!
//! # Modules
//! A test gives only the lines that matter, with named ids, in any order of sections; ` | ` also ends a line. The rest
//! is filled in:
//! - the Shader capability, the memory model, `%glsl`, and a compute entry point `%main` with its interface;
//! - unless it is given, the function `%main`, first in the module. Its body is the code outside all functions; its
//!   first block is `%entry`, and its last one returns if it has no terminator;
//! - any of these that is named but not defined: `%void`, `%bool`, `%int`, `%uint`, `%float`, `%long`, `%ulong`,
//!   `%short`, `%ushort`, `%half`, `%double`, `%v4float`, `%mat2v3float`, `%arr3_int`, `%ptr_Function_int`,
//!   `%fn_void`, `%fn_int_float_bool` (the return type first), `%true`, `%false`, `%int_3`, `%int_n3`, `%float_2`,
//!   `%null_v2int`, `%undef_int`. A comment counts: `; needs %true %int_0`.
//!
//! The comments `; version 1.4` (the default is 1.3), `; stage Fragment` and `; fact {…}` set those things.
//!
//! # Steps and facts
//! They are protobuf JSON in which keys need no quotes and these stand for what they suggest: `%name` (a new name is a
//! fresh id), `OpLoad`, `Class.Private`, `at(%base, OpStore, 0)` for an instruction descriptor,
//! `use(%id, at(…), 1)` for an id use descriptor, and `pair(%a, %b)`.
//!
//! # Examples
//! A kind's file opens with its description, a `diff` block and a `json` block. In the diff, a line that starts with
//! `-` is only in the module before the step, one with `+` only after it, and one with `#` is in both but left out of
//! the manual. The step has no hazard, unless a comment says `; has a hazard`. Both modules are run on the reference
//! interpreter, and what `%main` has at hand when it returns is compared, so an example should compute something.

mod corners;
mod examples;
mod execution;
mod limits;
pub(crate) mod planted;
mod source;
mod spelling;
mod syntax;
mod tools;

pub(crate) use corners::corner_modules;
pub(crate) use execution::{Run, inputs_for};
pub(crate) use spelling::replay_checking_terms;
pub(crate) use tools::{assemble, disassemble, strictest_validator, validate, validate_for_vulkan};

use crate::ir::{self, Id, Module};
use crate::step::{Context, Hazard, Kind, Reject};
use crate::{catalogue, proto};
use source::Source;

/// A module and its facts, under test.
#[derive(Clone)]
pub(crate) struct Case {
    pub cx: Context,
    source: Source,
    facts: Vec<proto::Fact>,
    /// Whether the module must still be valid for Vulkan: it was, and no step had a hazard.
    is_for_vulkan: bool,
}

impl Case {
    /// The module must be valid.
    #[track_caller]
    pub(crate) fn new(text: &str) -> Case {
        Case::from_source(Source::new(text), text)
    }

    #[track_caller]
    fn from_source(source: Source, text: &str) -> Case {
        let module = source.assemble(text);
        if let Err(why) = validate(&module) {
            panic!("the test's module is invalid: {why}\n{}", source.render(&module));
        }
        let mut case = Case {
            is_for_vulkan: validate_for_vulkan(&module).is_ok(),
            cx: Context::new(module),
            source,
            facts: Vec::new(),
        };
        for fact in
            text.lines().flat_map(|line| line.split(" | ")).filter_map(|line| line.trim().strip_prefix("; fact "))
        {
            case = case.fact(fact);
        }
        case
    }

    /// Adds a fact: `{block_is_dead_fact: {block_id: %b}}`.
    #[track_caller]
    pub(crate) fn fact(mut self, fact: &str) -> Case {
        let fact = syntax::parse(fact, &self.source);
        self.cx.add_fact(&fact).expect("the fact is accepted");
        self.facts.push(fact);
        self
    }

    /// Makes overflow ids available. They count up from `%1000`.
    pub(crate) fn with_overflow_ids(mut self) -> Case {
        self.cx.start_overflow_ids(1000);
        self
    }

    pub(crate) fn module(&self) -> &Module {
        self.cx.module()
    }

    /// The id of a name, with or without its `%`.
    pub(crate) fn id(&self, name: &str) -> Id {
        self.source.id(name.trim_start_matches('%'))
    }

    #[track_caller]
    pub(crate) fn inst(&self, name: &str) -> ir::Inst {
        self.module().def(self.id(name)).expect("the name is defined")
    }

    #[track_caller]
    pub(crate) fn block(&self, name: &str) -> ir::Block {
        self.module().block(self.id(name)).expect("the name is a label")
    }

    #[track_caller]
    pub(crate) fn func(&self, name: &str) -> ir::Func {
        self.module().func(self.id(name)).expect("the name is a function")
    }

    #[track_caller]
    pub(crate) fn step(&self, step: &str) -> proto::Transformation {
        syntax::parse(step, &self.source)
    }

    /// Why the step is rejected. It must be.
    #[track_caller]
    pub(crate) fn reject(&self, step: &str) -> Reject {
        kind(&self.step(step)).probe(&self.cx).expect_err("the step is rejected")
    }

    /// The step's hazard, if it has one. The step is applied to a copy, with all the checks of [`Case::replay`].
    #[track_caller]
    pub(crate) fn hazard(&self, step: &str) -> Option<Hazard> {
        self.clone().replay(step)
    }

    /// Applies a step that must have no hazard.
    #[track_caller]
    pub(crate) fn apply(&mut self, step: &str) -> &mut Case {
        assert_eq!(self.replay(step), None);
        self
    }

    /// Applies a step that must be applicable, validates the result and audits the analyses.
    #[track_caller]
    pub(crate) fn replay(&mut self, step: &str) -> Option<Hazard> {
        let hazard = replay_checking_terms(kind(&self.step(step)), &mut self.cx).expect("the step is applicable");
        self.is_for_vulkan &= hazard.is_none_or(|hazard| hazard.is_liftable());
        let check = if self.is_for_vulkan { validate_for_vulkan } else { validate };
        if let Err(why) = check(self.module()) {
            panic!("the step makes the module invalid: {why}\n{}", self.text());
        }
        self.module().audit();
        hazard
    }

    /// The module's disassembly, with the test's names and single spaces.
    pub(crate) fn text(&self) -> String {
        self.source.render(self.module())
    }

    /// Asserts that these lines stand one after another in the module.
    #[track_caller]
    pub(crate) fn assert_has(&self, lines: &str) {
        let (wanted, text) = (source::lines(lines).collect::<Vec<_>>().join("\n"), self.text());
        assert!(text.contains(&format!("\n{wanted}\n")), "no\n{wanted}\nin\n{text}");
    }
}

fn kind(step: &proto::Transformation) -> &dyn Kind {
    catalogue::kind(step).expect("the kind is in the catalogue").1
}
