//! `reduce`: cuts a whole module down to what shows a bug.

use std::ffi::OsString;
use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use regex::Regex;

use crate::cli::console::{Console, counted};
use crate::cli::flags::{targets, validation, values};
use crate::cli::script::Script;
use crate::cli::single;
use crate::exec::Data;
use crate::host::formats::VariantFiles;
use crate::host::{files, interrupt};
use crate::hunt::oracle::Verdict;
use crate::hunt::store;
use crate::hunt::target::{Check, Options};
use crate::hunt::triage::{Effort, Ignore, Input, Interpreter, Lab, Register, Rules, Soundness, Suspect, triage};
use crate::ir::Module;
use crate::reduce::{self, Case};

/// How many draws of random passes are tried for a failure.
const DRAWS: u64 = 16;

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("targets").required(true).multiple(true))]
#[command(after_help = "Examples:\n  \
    spirv-fuzz reduce big.spv -o small.spv --preset spirv-opt\n  \
    spirv-fuzz reduce big.spv -o small.spv --compiler 'my-compiler {} -o {out}'\n  \
    spirv-fuzz reduce big.spv -o small.spv -- ./shows-the-bug.sh")]
pub(in crate::cli) struct Reduce {
    /// The module that shows the bug. Its .facts and .inputs files are read if it has them
    #[arg(value_name = "IN.spv")]
    input: PathBuf,
    /// The module to write. Its data goes to OUT.inputs, and with a target the report to OUT.finding/
    #[arg(short, long, value_name = "OUT.spv")]
    output: PathBuf,
    /// Allow an output to replace an input, or a variant and its steps
    #[arg(long)]
    force: bool,
    /// Stop with the best so far after this long, such as 90s, 10m or 2h
    #[arg(long, value_name = "TIME", default_value = "1h", value_parser = values::duration)]
    duration: Duration,
    /// A target that takes longer hangs, and a TEST is killed [default: 30, or 300 for a TEST]
    #[arg(long, alias = "test-timeout", value_name = "SECONDS", value_parser = values::seconds)]
    timeout: Option<Duration>,
    /// For a flaky bug: run a TEST up to N times on each candidate, and a target to confirm the bug
    #[arg(long, value_name = "N", default_value = "1")]
    test_repeats: NonZeroU32,
    /// The bug is that the target's output matches
    #[arg(long = "match", value_name = "REGEX", conflicts_with = "test")]
    pattern: Option<Regex>,
    /// How the SPIR-V that a compiler writes is judged [default: behaviour]
    #[arg(long, value_name = "CHECK", value_enum, conflicts_with = "test")]
    check_output: Option<Check>,
    /// In place of a target: a program and its arguments. It gets a candidate's path after them, and exits 0 if the bug shows
    #[arg(value_name = "TEST", last = true, group = "targets")]
    #[arg(conflicts_with_all = ["compiler", "preset", "target", "vulkan"])]
    test: Vec<OsString>,
    #[command(flatten)]
    targets: targets::Flags,
    #[command(flatten)]
    validate: validation::Flags,
}

impl Reduce {
    pub(in crate::cli) fn run(self, console: Console) -> Result<()> {
        let loaded = console.load(&self.input, None)?;
        self.validate.environment_for(&loaded)?;
        let data = console.load_inputs(&loaded, None)?;
        let (input, data_path) = (Input::new(&loaded, data.inputs), data.path);
        self.check_outputs(&loaded.paths().chain(data_path.as_deref()).collect::<Vec<_>>())?;
        if let Err(complaint) = input.validity(&self.validate.arguments())? {
            bail!("{}: it is invalid: {}", self.input.display(), complaint.lines().next().unwrap_or_default());
        }
        interrupt::watch()?;
        let progress = console.progress(None);
        let smallest = if self.test.is_empty() { self.with_targets(&input, console) } else { self.with_test(&input) };
        progress.finish_and_clear();
        let (before, after) = (counted(code_size(input.ir()), "instruction"), code_size(&Module::read(&smallest?)?));
        console.summary(format_args!("reduced {before} in functions to {after}, wrote {}", self.output.display()));
        Ok(())
    }

    fn check_outputs(&self, inputs: &[&Path]) -> Result<()> {
        let (data, finding) = (self.output.with_extension("inputs"), self.output.with_extension("finding"));
        ensure!(
            self.output != data && self.output != finding,
            "{}: give -o a name that ends in .spv",
            self.output.display()
        );
        let folder = self.output.parent().filter(|folder| !folder.as_os_str().is_empty());
        ensure!(folder.is_none_or(Path::is_dir), "cannot write {}: its folder does not exist", self.output.display());
        let reported = self.test.is_empty().then(|| store::replaced_files(&finding)).transpose()?;
        for output in [self.output.clone(), data].into_iter().chain(reported.into_iter().flatten()) {
            let is_input = inputs.iter().any(|input| same_file::is_same_file(input, &output).unwrap_or(false));
            ensure!(
                self.force || !is_input,
                "{} is an input and would be overwritten; change -o, or pass --force",
                output.display()
            );
        }
        if let Some(steps) = self.stale_steps().first().filter(|_| !self.force) {
            let (steps, output) = (steps.display(), self.output.display());
            bail!("{steps} holds the steps of {output} and would be removed with it; change -o, or pass --force");
        }
        Ok(())
    }

    fn write(&self, module: &[u8], data: &Data) -> Result<()> {
        let (beside, text) = (self.output.with_extension("inputs"), data.to_json());
        // One that is left from an earlier run would be taken for this module's.
        let data = (*data != Data::default() || beside.exists()).then_some((&*beside, text.as_bytes()));
        files::write_together(&data.into_iter().chain([(&*self.output, module)]).collect::<Vec<_>>())?;
        self.stale_steps().iter().try_for_each(|path| files::remove(path))
    }

    /// Those of the variant that the output replaces, which no longer lead to it.
    fn stale_steps(&self) -> Vec<PathBuf> {
        let variant = VariantFiles::new(self.output.clone(), true);
        variant.existing_records().filter(|_| files::is_named_as_module(&self.output)).map(Path::to_owned).collect()
    }

    fn with_targets(&self, input: &Input, console: Console) -> Result<Vec<u8>> {
        let options = Options::new(self.validate.arguments(), self.check_output, self.timeout);
        let targets = targets::open(&self.targets.specs(console)?, &options, self.check_output, console)?;
        let scratch = files::temporary_folder()?;
        let lab = &mut Lab::new(&Rules { pattern: self.pattern.clone(), ..Rules::new(options) }, scratch.path())?;
        let (mut tried, mut remark) = (Vec::new(), String::new());
        for (seed, target) in (0..DRAWS).flat_map(|seed| targets.iter().map(move |target| (seed, target))) {
            for invocation in target.invocations(input.ir(), seed) {
                if tried.contains(&(target.name(), invocation.clone())) {
                    continue;
                }
                let trial = lab.try_variant(target, &invocation, input, &input.bytes)?;
                if let Some(suspect) = Suspect::of(target, &invocation, &trial, &lab.rules) {
                    let is_broken = self.pattern.is_none() && suspect.is_refusal_of_everything();
                    ensure!(!is_broken, "{} fails even on an empty shader: {}", target.name(), suspect.bug.signature);
                    let (time, retries) = (Some(self.duration), self.test_repeats.get() - 1);
                    let keep = |case: &Case| self.write(&case.bytes(), &case.data);
                    let effort =
                        Effort { time, on_progress: Some(&keep), retries, targets: &targets, ..Effort::default() };
                    let conclusion =
                        triage(lab, &Register::new(Ignore::default(), 1), suspect, input, &input.unfuzzed(), effort)?;
                    let report = single::report_of(conclusion).map_err(|reason| anyhow!("{}: {reason}", input.name))?;
                    single::publish(&report, &self.output.with_extension("finding"), console)?;
                    let (module, data) = report
                        .minimal
                        .context("there is no smaller module: the bug loses the device, or comes and goes")?;
                    return self.write(&module, &data).map(|()| module);
                }
                match trial.verdict {
                    Verdict::NotCompared(cause) => remark = format!(", and no result can be compared: {cause}"),
                    Verdict::Refused(cause) => remark = format!("; a refusal counts only with --match: {cause}"),
                    _ => {}
                }
                tried.push((target.name(), invocation));
            }
        }
        bail!("{} shows no bug: no target fails on it{remark}", input.name)
    }

    /// The test may be about a result, so a module that is well defined stays so.
    fn with_test(&self, input: &Input) -> Result<Vec<u8>> {
        let (script, flags) = (Script::new(&self.test, self.timeout, None)?, self.validate.arguments());
        let passes = |case: &Case| {
            let data = (case.data != Data::default()).then(|| case.data.to_json());
            let mut runs = (0..self.test_repeats.get()).map(|_| script.passes(&case.bytes(), data.as_deref()));
            let verdict = runs.find(|verdict| !matches!(verdict, Ok(false))).unwrap_or(Ok(false));
            interrupt::check().map_err(Into::into).and(verdict)
        };
        let start = Case::new(input.ir(), &input.feed.inputs);
        ensure!(passes(&start)?, "{} does not show the bug: {}", input.name, script.first_ending());
        self.write(&start.bytes(), &start.data)?;

        let soundness = Soundness::of(&*Interpreter::default().of_input(input)?);
        let options = reduce::Options { deadline: Instant::now().checked_add(self.duration), invocation: None };
        let smallest = reduce::reduce(start, &options, &mut |case| {
            let shows =
                soundness.is_kept_in(case)? && input.complaint_about(&flags, &case.bytes())?.is_none() && passes(case)?;
            if shows {
                self.write(&case.bytes(), &case.data)?;
            }
            Ok(shows)
        });
        let smallest =
            smallest.map_err(|error| anyhow!("{error:#}; the best so far is in {}", self.output.display()))?;
        self.write(&smallest.bytes(), &smallest.data).map(|()| smallest.bytes())
    }
}

fn code_size(module: &Module) -> usize {
    module.funcs().iter().map(|&func| module.func_size(func) as usize).sum()
}
