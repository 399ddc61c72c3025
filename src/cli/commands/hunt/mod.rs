//! `hunt`: from shaders, or from nothing, to reduced bug reports.

mod status;

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;

use self::status::{announce, describe};
use crate::cli::console::{Console, counted};
use crate::cli::flags::{fuzzing, generating, targets, validation, values};
use crate::host::{files, formats, interrupt};
use crate::hunt::campaign::{self, Settings};
use crate::hunt::report::junit;
use crate::hunt::store::names::OWN_FOLDERS;
use crate::hunt::store::{Finding, Findings, Shard, Snapshot};
use crate::hunt::target::{Check, Options};
use crate::hunt::triage::{Ignore, Input, Rules};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("targets").required(true).multiple(true))]
#[command(after_help = "Examples:\n  \
    spirv-fuzz hunt --generate -o campaign --preset spirv-opt --duration 10m\n  \
    spirv-fuzz hunt shaders/ -o campaign --compiler 'my-compiler {} -o {out}' --count 1000\n  \
    spirv-fuzz hunt shaders/ --generate -o tonight --vulkan --known last-night --fail-on-finding --duration 2h")]
pub(in crate::cli) struct Hunt {
    /// Modules, or folders of .spv files
    #[arg(required_unless_present = "generate", value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// Generate programs, and try each as it is and after rewriting steps
    #[arg(long)]
    generate: bool,
    /// The campaign's folder. The same command resumes it
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// Stop after N variants, over all shards [default: at Ctrl-C]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// Stop after this long, such as 90s, 10m or 2h
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    duration: Option<Duration>,
    /// A run that takes longer is a hang
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = values::seconds)]
    timeout: Duration,
    /// How the SPIR-V that a compiler writes is judged [default: behaviour]
    #[arg(long, value_name = "CHECK", value_enum)]
    check_output: Option<Check>,
    /// Decides the order of the inputs, and every variant [default: drawn, and printed]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Variants tried at a time [default: one per core]
    #[arg(short, long, value_name = "J")]
    jobs: Option<NonZeroUsize>,
    /// Do only part I of N; `merge` combines the parts
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// An earlier campaign or finding. Its bugs are counted, and are neither shrunk again nor new
    #[arg(long, value_name = "DIR")]
    known: Vec<PathBuf>,
    /// Make no finding of a bug: its name, a part of its signature or output, or a regular expression for either
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    ignore: Vec<String>,
    /// Exit with 1 if the campaign has a new finding, or a target that took nothing
    #[arg(long)]
    fail_on_finding: bool,
    /// Also write the result as JUnit XML
    #[arg(long, value_name = "FILE")]
    junit: Option<PathBuf>,
    #[command(flatten)]
    targets: targets::Flags,
    #[command(flatten, next_help_heading = "Generating")]
    generating: generating::Choices,
    /// Modules to copy functions from: a folder, or a file with a path on each line [default: each input itself]
    #[arg(long, value_name = "LIST|DIR", help_heading = "Fuzzing")]
    donors: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Fuzzing")]
    choices: fuzzing::Choices,
    #[command(flatten)]
    validate: validation::Flags,
}

/// Files among the inputs that cannot be loaded, each with the reason.
type Unreadable = Vec<(String, String)>;

impl Hunt {
    pub(in crate::cli) fn run(self, console: Console) -> Result<()> {
        let (output, junit, fail_on_finding) = (self.output.clone(), self.junit.clone(), self.fail_on_finding);
        let settings = self.settings(console)?;
        junit.iter().try_for_each(|path| junit::prepare(path))?;
        interrupt::watch()?;
        let (progress, mut has_started) = (console.progress(None), false);
        let status = campaign::hunt(&settings, &output, &mut |status| {
            status.warnings.iter().for_each(|warning| progress.suspend(|| console.warn(warning)));
            status.news.iter().for_each(|news| progress.suspend(|| console.summary(news)));
            progress.set_message(describe(status));
            has_started = true;
        });
        progress.finish_and_clear();
        let written = junit.filter(|_| has_started).map(|path| junit::write_campaign(&Snapshot::read(&output)?, &path));
        let status = status?;
        written.transpose()?;

        let idle = announce(&status, &output, console)?;
        let noun = if status.new_findings < status.findings { "new finding" } else { "finding" };
        ensure!(
            !fail_on_finding || status.new_findings == 0,
            "{} has {}",
            output.display(),
            counted(status.new_findings, noun)
        );
        ensure!(!fail_on_finding || idle.is_empty(), "nothing was tested on {}", idle.join(", "));
        Ok(())
    }

    fn settings(self, console: Console) -> Result<Settings> {
        let newest_minor = match self.validate.newest_minor_for_vulkan() {
            Err(cause) if self.generate => values::wrong_usage(format_args!("--target-env with --generate: {cause}")),
            minor => minor.unwrap_or_default(),
        };
        let generate = self.generating.options(newest_minor);
        if !self.generate && generate != generating::Choices::default().options(newest_minor) {
            values::wrong_usage("--features, --skip-features, --size and --stage need --generate");
        }
        let (inputs, unreadable) = self.load_inputs(console)?;
        let known = self.load_known(console)?;
        let fuzzing = self.choices.options();
        let options = Options {
            allow_behaviour_change: fuzzing.allow_behaviour_change,
            ..Options::new(self.validate.arguments(), self.check_output, Some(self.timeout))
        };
        let targets = targets::open(&self.targets.specs(console)?, &options, self.check_output, console)?;
        if self.shard.is_some() && self.seed.is_none() {
            console.warn("without --seed, each shard draws its own; give them all the same to share out one campaign");
        }
        let donors = self.donors.as_deref().map(formats::read_donors).transpose()?.map(|(donors, _)| donors);
        donors.iter().try_for_each(|donors| donors.check_all().map_err(fuzzing::bad_donor))?;
        let check = self
            .check_output
            .and_then(|check| Some(format!("--check-output {}", check.to_possible_value()?.get_name())));
        Ok(Settings {
            inputs,
            unreadable,
            generate: self.generate.then_some(generate),
            targets,
            target_flags: check.into_iter().chain(self.targets.driver_flags()).collect(),
            rules: Rules { inexact_floats: fuzzing.inexact_floats, ..Rules::new(options) },
            ignore: Ignore::new(&self.ignore),
            known,
            fuzzing,
            donors,
            seed: self.seed,
            drawn_seed: fuzzing::draw_seed(),
            shard: self.shard.unwrap_or(Shard::WHOLE),
            count: self.count,
            duration: self.duration,
            jobs: self.jobs.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZeroUsize::get),
        })
    }

    fn load_inputs(&self, console: Console) -> Result<(Vec<Input>, Unreadable)> {
        let load = |path: &Path| {
            let loaded = console.load(path, None)?;
            self.validate.environment_for(&loaded)?;
            console.load_inputs(&loaded, None).map(|data| Input::new(&loaded, data.inputs))
        };
        let (mut inputs, mut unreadable) = (Vec::new(), Vec::new());
        for given in &self.inputs {
            if !given.is_dir() {
                inputs.push(load(given)?);
                continue;
            }
            // One odd file in a folder must not hold up the rest.
            for path in modules_outside(given, &self.output)? {
                match load(&path) {
                    Ok(input) => inputs.push(input),
                    Err(error) => {
                        console.warn(format_args!("set aside: {error:#}"));
                        unreadable.push((path.display().to_string(), error.root_cause().to_string()));
                    }
                }
            }
        }
        if let (true, Some(first)) = (inputs.is_empty(), self.inputs.first()) {
            bail!("{} has no .spv file that can be fuzzed", first.display());
        }
        Ok((inputs, unreadable))
    }

    fn load_known(&self, console: Console) -> Result<Vec<Finding>> {
        let mut known = Vec::new();
        for folder in &self.known {
            let found = Findings::search(folder)?;
            found.damaged.iter().for_each(|damaged| console.warn(damaged));
            known.extend(found.whole);
        }
        Ok(known)
    }
}

/// The modules in `folder`, less a campaign's own if it lies inside.
fn modules_outside(folder: &Path, campaign: &Path) -> Result<Vec<PathBuf>> {
    let ours = OWN_FOLDERS.map(|name| campaign.join(name).canonicalize().ok());
    let is_ours =
        |path: &Path| path.canonicalize().is_ok_and(|path| ours.iter().flatten().any(|it| path.starts_with(it)));
    Ok(files::modules_in(folder)?.into_iter().filter(|path| !is_ours(path)).collect())
}
