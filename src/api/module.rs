use std::fmt;

use crate::step::{self, Context};
use crate::{Error, Facts, Sequence, Step, fuzz, ir, replay, shrink};

/// A SPIR-V module, with the facts that are known about it.
#[derive(Clone)]
pub struct Module(pub(crate) Context);

impl Module {
    /// Reads a binary module of SPIR-V 1.0 to 1.6, in either byte order.
    ///
    /// This checks ids, operand shapes, dominance and structured control flow. It is not a full validator: variants
    /// are valid only if the module is.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, Error> {
        let module = ir::Module::read(bytes).map_err(|error| unreadable(bytes, &error))?;
        ir::verify(&module).map_err(|error| Error::Module(format!("invalid SPIR-V: {error}")))?;
        Ok(Self(Context::new(module)))
    }

    /// Writes the module. Whatever no step has touched comes back word for word.
    pub fn to_bytes(&self) -> Vec<u8> {
        self.0.module().to_bytes()
    }

    /// Adds the facts in order, and returns an [`Error::Facts`] for each one left out because it does not fit.
    ///
    /// Facts are taken on trust: a false one leads to variants that behave differently.
    #[must_use = "some facts may have been left out"]
    pub fn add_facts(&mut self, facts: &Facts) -> Vec<Error> {
        let refusal = |(fact, number): (_, usize)| {
            self.0.add_fact(fact).err().map(|why| Error::Facts(format!("fact {number} is left out: {why}")))
        };
        facts.0.iter().zip(1..).filter_map(refusal).collect()
    }

    /// Says what [`apply`](Self::apply) would return, and changes nothing.
    pub fn check(&self, step: Step<'_>) -> Result<Option<Hazard>, Error> {
        publish(replay::probe(&self.0, step.0))
    }

    /// Applies one step, even if it has a hazard, and records the facts that follow from it. If the step is
    /// [not applicable](Error::NotApplicable), the module stays as it was.
    ///
    /// A few kinds list a fresh id for each instruction that they copy. Here that list must be complete, whereas
    /// [`replay`](Self::replay) fills gaps with ids that no later step names.
    ///
    /// ```
    /// use spirv_fuzz::{Module, Sequence};
    ///
    /// let mut module = Module::from_bytes(&std::fs::read("testdata/recordings/inputs/flat_colour.frag.spv")?)?;
    /// let sequence = Sequence::from_json(r#"{"transformation": [{"addTypeBoolean": {"freshId": 90}}]}"#)?;
    /// let step = sequence.iter().next().unwrap();
    /// assert!(module.apply(step)?.is_none());
    /// assert!(module.check(step).is_err(), "%90 is no longer fresh");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn apply(&mut self, step: Step<'_>) -> Result<Option<Hazard>, Error> {
        publish(replay::apply(&mut self.0, step.0))
    }

    /// Applies a sequence to a copy of the module, skipping the steps that are not applicable.
    pub fn replay(&self, sequence: &Sequence) -> Replay {
        let mut cx = replay::start(&self.0, &sequence.0);
        let outcomes: Vec<_> = sequence.0.iter().map(|step| publish(replay::apply(&mut cx, step))).collect();
        let applied = sequence.iter().zip(&outcomes).filter(|(_, outcome)| outcome.is_ok()).map(|(step, _)| step);
        Replay { variant: Variant { bytes: cx.module().to_bytes(), sequence: applied.collect() }, outcomes }
    }

    /// Cuts `sequence` down to a few steps whose variant still shows a bug, rewriting steps where that lets others go.
    ///
    /// `shows_bug` is given binary modules, never the same one twice. Without any one step of the result it says no, or
    /// another step would gain a hazard. No step gains a hazard, so if the full variant behaves as this module does, so does the result.
    ///
    /// ```
    /// use spirv_fuzz::{Fuzzer, Module};
    ///
    /// let module = Module::from_bytes(&std::fs::read("testdata/recordings/inputs/short_loop.comp.spv")?)?;
    /// let variant = Fuzzer::new().steps(200).fuzz(&module, 1);
    /// // This "compiler" fails on any module that is larger than the input.
    /// let size = module.to_bytes().len();
    /// let small = module.shrink(&variant.sequence, |candidate| candidate.len() > size)?;
    /// assert_eq!(small.sequence.len(), 1);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn shrink(&self, sequence: &Sequence, mut shows_bug: impl FnMut(&[u8]) -> bool) -> Result<Variant, Error> {
        let shrunk = shrink::shrink(&self.0, &sequence.0, None, &mut shows_bug);
        if shrunk.ending == shrink::Ending::BugNotShown {
            return Err(Error::BugNotShown);
        }
        Ok(Variant::shrunk(&shrunk.best))
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Module").field("bound", &self.0.module().bound()).finish_non_exhaustive()
    }
}

/// A rewritten module, and the steps that made it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Variant {
    /// The binary module.
    pub bytes: Vec<u8>,
    /// The steps that applied.
    pub sequence: Sequence,
}

impl Variant {
    pub(crate) fn fuzzed(outcome: fuzz::Outcome) -> Self {
        Self { bytes: outcome.module.to_bytes(), sequence: Sequence(outcome.steps) }
    }

    pub(crate) fn shrunk(draft: &shrink::Candidate) -> Self {
        Self { bytes: draft.bytes.clone(), sequence: Sequence(draft.steps().cloned().collect()) }
    }
}

/// What [`Module::replay`] made, and what became of each step.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Replay {
    /// The result.
    pub variant: Variant,
    /// For each step, in order: that it applied, perhaps with a hazard, or why it was skipped.
    pub outcomes: Vec<Result<Option<Hazard>, Error>>,
}

/// Why an applicable step might change the module's behaviour or break a rule of Vulkan. It displays as the reason.
///
/// Fuzzing makes no such step unless asked to, but a sequence from elsewhere, or a part of one, may hold some.
#[derive(Clone, Debug, PartialEq)]
pub struct Hazard(step::Hazard);

impl fmt::Display for Hazard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

fn publish(outcome: replay::Outcome) -> Result<Option<Hazard>, Error> {
    outcome.map(|hazard| hazard.map(Hazard)).map_err(|reject| Error::NotApplicable(reject.to_string()))
}

/// The error for bytes that do not read as a module. Shader source is the usual cause, so that gets advice.
pub(super) fn unreadable(bytes: &[u8], error: &ir::ReadError) -> Error {
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes[..bytes.len().min(1 << 16)]);
    let mentions = |words: &[&str]| words.iter().any(|word| text.contains(word));
    Error::Module(if bytes.is_empty() {
        "not a SPIR-V module: it is empty".into()
    } else if *error != ir::ReadError::NotSpirv || text.contains('\0') {
        error.to_string()
    } else if mentions(&["#version", "gl_"]) && !mentions(&["OpMemoryModel"]) {
        "it is GLSL source, not SPIR-V; compile it with `glslangValidator -V FILE -o OUT.spv`".into()
    } else if mentions(&["OpCapability", "OpMemoryModel"]) {
        "it is SPIR-V assembly text, not a binary module; assemble it with `spirv-as FILE -o OUT.spv`".into()
    } else if mentions(&["SV_", "numthreads", "cbuffer", "float4"]) {
        "it is HLSL source, not SPIR-V; compile it with `dxc -spirv -T PROFILE FILE -Fo OUT.spv`".into()
    } else {
        format!("{error}; if it is shader source, compile it first, as with `glslangValidator -V FILE -o OUT.spv`")
    })
}
