//! Full validation, for the flags that ask for it: `spirv-val` from PATH, or without it the built-in verifier.

use std::sync::Once;

use anyhow::{Context, Result, bail};

use crate::Module;
use crate::cli::console::Console;
use crate::cli::flags::validation::Flags;
use crate::host::formats::Input;
use crate::host::validator::{self, Answer};

pub(super) struct Validator {
    /// The user's own flags, with no default added.
    pub(super) given: Vec<String>,
    arguments: Vec<String>,
    console: Console,
    missing: Once,
}

impl Validator {
    /// Fails if the environment does not accept the input's version of SPIR-V.
    pub(super) fn new(flags: Flags, input: &Input, console: Console) -> Result<Self> {
        let environment = flags.environment_for(input)?;
        let given = flags.arguments();
        let arguments = flags.in_environment(environment).arguments();
        Ok(Self { given, arguments, console, missing: Once::new() })
    }

    /// Checks the input itself, so that no step is blamed for its faults.
    pub(super) fn check_input(&self, input: &Input) -> Result<()> {
        self.check(&input.bytes).with_context(|| input.path.display().to_string())
    }

    pub(super) fn check(&self, module: &[u8]) -> Result<()> {
        if !self.missing.is_completed() {
            match validator::judge(module, &self.arguments)? {
                Answer::Valid => return Ok(()),
                Answer::Invalid(output) => {
                    let line = output.lines().next().unwrap_or("it gives no reason");
                    bail!("spirv-val refuses the module: {}", line.trim_start_matches("error: "))
                }
                Answer::Undecided => bail!("spirv-val crashed or hung"),
                Answer::NotInstalled => self.missing.call_once(|| self.console.warn(validator::MISSING)),
            }
        }
        Module::from_bytes(module)?;
        Ok(())
    }
}
