use std::fmt;
use std::ops::ControlFlow;

use super::module::unreadable;
use crate::fuzz::{self, Donor, Donors, Options};
use crate::{Error, Module, Variant, catalogue, ir};

/// Makes variants of modules. One fuzzer can serve any number of modules, seeds and threads.
///
/// ```
/// use spirv_fuzz::{Fuzzer, Module};
///
/// let module = Module::from_bytes(&std::fs::read("testdata/recordings/inputs/flat_colour.frag.spv")?)?;
/// let donor = std::fs::read("testdata/recordings/inputs/short_loop.comp.spv")?;
/// let fuzzer = Fuzzer::new().steps(50).donors([donor])?.skip_passes(["split_blocks"])?;
/// assert_eq!(fuzzer.fuzz(&module, 7), fuzzer.fuzz(&module, 7));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct Fuzzer {
    options: Options,
    donors: Donors,
}

impl Fuzzer {
    /// A fuzzer with every pass and no donors, whose variants behave exactly as their input does.
    pub fn new() -> Self {
        Self { options: Options::default(), donors: Donors::none() }
    }

    /// Sets the binary modules from which functions are copied into variants.
    pub fn donors(mut self, modules: impl IntoIterator<Item = Vec<u8>>) -> Result<Self, Error> {
        let donor = |(bytes, number): (Vec<u8>, usize)| Self::donor(format!("donor {number}"), bytes);
        self.donors = Donors::new(modules.into_iter().zip(1..).map(donor).collect::<Result<_, _>>()?);
        self.donors.check_all().map_err(Error::Module)?;
        Ok(self)
    }

    /// Applies about this many steps, and at most 100,000. By default each seed draws its own number.
    #[must_use]
    pub fn steps(mut self, steps: u32) -> Self {
        self.options.steps = Some(steps);
        self
    }

    /// Runs only these passes. `spirv-fuzz passes` lists the names.
    pub fn passes(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, Error> {
        self.options.passes = names.into_iter().map(|name| Self::pass(name.as_ref())).collect::<Result<_, _>>()?;
        Ok(self)
    }

    /// Never runs these passes.
    pub fn skip_passes(mut self, names: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, Error> {
        self.options.skip_passes = names.into_iter().map(|name| Self::pass(name.as_ref())).collect::<Result<_, _>>()?;
        Ok(self)
    }

    /// Makes only steps that Khronos' spirv-fuzz can replay.
    #[must_use]
    pub fn original_catalogue(mut self, only: bool) -> Self {
        self.options.original_only = only;
        self
    }

    /// Also allows steps that may change how floats round.
    #[must_use]
    pub fn inexact_floats(mut self, allow: bool) -> Self {
        self.options.inexact_floats = allow;
        self
    }

    /// Also allows valid steps that change behaviour, for users who only compile variants.
    #[must_use]
    pub fn allow_behaviour_change(mut self, allow: bool) -> Self {
        self.options.allow_behaviour_change = allow;
        self
    }

    /// Makes the variant of `seed`: the same on every platform, but only within one release.
    pub fn fuzz(&self, module: &Module, seed: u64) -> Variant {
        Variant::fuzzed(fuzz::run(&module.0, &self.donors, &self.options, seed, &mut |_, _| ControlFlow::Continue(())))
    }

    /// Checks a donor as far as that is cheap, so that whether a damaged one is noticed does not depend on the seed.
    pub(crate) fn donor(name: String, bytes: Vec<u8>) -> Result<Donor, Error> {
        match ir::check_words(&bytes) {
            Ok(()) => Ok(Donor::new(name, bytes)),
            Err(error) => Err(Error::Module(format!("{name}: {}", unreadable(&bytes, &error)))),
        }
    }

    pub(crate) fn pass(name: &str) -> Result<String, Error> {
        match catalogue::passes().any(|pass| pass.name == name) {
            true => Ok(name.into()),
            false => Err(Error::UnknownPass(name.into())),
        }
    }
}

impl Default for Fuzzer {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Fuzzer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Fuzzer").finish_non_exhaustive()
    }
}
