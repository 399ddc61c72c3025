//! A target that is chains of commands, each from SPIR-V to anything and perhaps back.

mod locate;
mod run;

use std::collections::HashMap;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result};

use self::run::Run;
use super::bench::{Bench, OUTPUT_FILE, VARIANT_FILE};
use super::control::least_module;
use super::description::{Chain, Description, Role};
use super::identity::Identity;
use super::interface::{Invocation, Options, Subject, Target};
use super::observation::{Observation, Testimony};
use super::process;
use super::spec::Spec;
use super::takes::Takes;
use super::template::{Entry, Filling, Hole};
use super::version::Version;
use crate::catalogue::Random;
use crate::hunt::diagnose::Place;
use crate::ir::Module;

pub(super) struct Chains {
    identity: Identity,
    description: Description,
    options: Options,
    /// What each pass that was asked about stands for.
    expansions: Mutex<HashMap<String, Vec<String>>>,
}

impl Chains {
    pub(super) fn open(spec: &Spec, slug: String, description: Description, options: &Options) -> Result<Self> {
        description.check_programs()?;
        let commands = description.chains.iter().flat_map(|chain| &chain.commands);

        let tested: Vec<_> =
            commands.filter(|(_, role)| *role == Role::Tested).map(|(it, _)| it.fixed_words()).collect();
        let version = Version::of_programs(description.version.clone(), &tested);
        let identity = Identity { spec: spec.clone(), name: description.name.clone(), slug, version };
        Ok(Self { identity, description, options: options.clone(), expansions: Mutex::default() })
    }

    /// A finding of another target may be put to one that has a single chain.
    fn chain(&self, invocation: &Invocation) -> Result<&Chain> {
        match &self.description.chains[..] {
            [only] => Ok(only),
            all => {
                let found = all.iter().find(|chain| chain.name == invocation.name);
                found.with_context(|| format!("{} has no chain named `{}`", self.identity.name, invocation.name))
            }
        }
    }

    fn run<'a>(&'a self, bench: &'a Bench, invocation: &'a Invocation, subject: &'a Subject) -> Result<Run<'a>> {
        let (chain, refusals) = (self.chain(invocation)?, &self.description.refusals);
        Ok(Run::new(bench, chain, &invocation.passes, subject, refusals, &self.options))
    }

    /// Asks the compiler itself, because the answer changes from one version to the next.
    fn stands_for(&self, bench: &Bench, pass: &str) -> Option<Vec<String>> {
        let expansion = self.description.expansion.as_ref()?;
        let command = |passes: &[String]| {
            let (variant, output) = (bench.path(VARIANT_FILE), bench.path(OUTPUT_FILE));
            let entry = run::entry_of(&least_module());
            expansion.command.fill(&Filling {
                variant: &variant,
                output: &output,
                entry: &entry,
                passes,
                validator_flags: &[],
            })
        };
        bench.stage(&least_module()).ok()?;
        let printed = process::output_on_success(&command(&[pass.into()]), bench.timeout)?;
        let spell = |found: regex::Captures| {
            let mut pass = String::new();
            found.expand(&expansion.pass, &mut pass);
            pass
        };
        let passes: Vec<String> = expansion.pattern.captures_iter(&printed).map(spell).collect();
        // Not every pass has a flag of its own name.
        (!passes.is_empty() && process::output_on_success(&command(&passes), bench.timeout).is_some()).then_some(passes)
    }

    fn draw(&self, chain: &Chain, seed: u64) -> Vec<String> {
        let changing = if self.options.allow_behaviour_change { &chain.behaviour_changing_pool[..] } else { &[] };
        let pool: Vec<&String> = chain.pool.iter().chain(changing).collect();
        let random = Random::new(!seed);
        let count = if pool.is_empty() { 0 } else { random.range(1..=chain.draw) };
        chain.passes.iter().chain((0..count).filter_map(|_| random.pick(&pool))).cloned().collect()
    }
}

impl Target for Chains {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn takes(&self) -> &Takes {
        &self.description.takes
    }

    fn writes_spirv(&self) -> bool {
        self.description.chains.iter().any(run::writes_spirv)
    }

    fn executes(&self) -> bool {
        false
    }

    fn invocations(&self, input: &Module, seed: u64) -> Vec<Invocation> {
        let stage = Entry::of(input).stage;
        let applies = |chain: &&Chain| match stage {
            Some(stage) => chain.stages.is_empty() || chain.stages.iter().any(|it| it == stage),
            None => {
                chain.stages.is_empty()
                    && !chain.commands.iter().any(|(command, _)| command.has(Hole::Stage) || command.has(Hole::Profile))
            }
        };
        let invocation = |chain: &Chain| Invocation { name: chain.name.clone(), passes: self.draw(chain, seed) };
        self.description.chains.iter().filter(applies).map(invocation).collect()
    }

    fn expand(&self, bench: &mut Bench, invocation: &Invocation) -> Result<Invocation> {
        let chain = self.chain(invocation)?;
        let mut known = self.expansions.lock().unwrap_or_else(PoisonError::into_inner);
        let mut passes = Vec::new();
        for pass in &invocation.passes {
            if chain.passes.contains(pass)
                && !known.contains_key(pass)
                && let Some(parts) = self.stands_for(bench, pass)
            {
                known.insert(pass.clone(), parts);
            }
            passes.extend(known.get(pass).cloned().unwrap_or_else(|| vec![pass.clone()]));
        }
        Ok(Invocation { name: invocation.name.clone(), passes })
    }

    fn observe(&self, bench: &mut Bench, invocation: &Invocation, subject: &Subject) -> Result<Observation> {
        self.run(bench, invocation, subject)?.observe()
    }

    fn ask_witness(&self, bench: &mut Bench, invocation: &Invocation, subject: &Subject) -> Result<Option<Testimony>> {
        self.run(bench, invocation, subject)?.ask_witness()
    }

    fn locate(
        &self,
        bench: &mut Bench,
        invocation: &Invocation,
        subject: &Subject,
        seen: &Observation,
    ) -> Result<Option<Place>> {
        locate::locate(&self.run(bench, invocation, subject)?, seen)
    }

    fn commands(&self, invocation: &Invocation, module: &[u8], file: &str) -> Vec<Vec<String>> {
        let filling = Filling {
            variant: file,
            output: OUTPUT_FILE,
            entry: &run::entry_of(module),
            passes: &invocation.passes,
            validator_flags: &self.options.validator_flags,
        };
        let here = std::env::current_dir().unwrap_or_default();
        let commands = self.chain(invocation).map_or(&[][..], |chain| &chain.commands);
        commands.iter().map(|(command, _)| command.anchored(&here).fill(&filling)).collect()
    }
}
