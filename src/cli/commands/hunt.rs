//! `hunt`: from shaders to shrunk bug reports.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use regex::{Regex, RegexSet};

use crate::cli::console::{Console, counted};
use crate::cli::flags::device::DeviceArgs;
use crate::cli::flags::targets::check_targets;
use crate::cli::flags::values::{self, CommandLine};
use crate::cli::flags::{fuzzing, validation};
use crate::host::{files, formats, interrupt};
use crate::old_hunt::{self as hunt, Check, Comparison, Input, Preset, Rules, Settings, Shard, Status, Target};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("targets").required(true).multiple(true))]
#[command(after_help = "Examples:\n  \
    spirv-fuzz hunt shaders/ -o campaign --preset spirv-opt --duration 10m\n  \
    spirv-fuzz hunt shaders/ -o campaign --compiler 'my-compiler {} -o {out}' --check-output valid --count 1000\n  \
    spirv-fuzz hunt shaders/ -o campaign --vulkan")]
pub(in crate::cli) struct Hunt {
    /// Modules, or folders of .spv files
    #[arg(required = true, value_name = "INPUT")]
    inputs: Vec<PathBuf>,
    /// The campaign's folder. The same command resumes it
    #[arg(short, long, value_name = "DIR")]
    output: PathBuf,
    /// A command to test: {} is the variant's path, and {out} a path for SPIR-V that it writes
    #[arg(long, value_name = "COMMAND", value_parser = values::compiler, group = "targets")]
    compiler: Vec<CommandLine>,
    /// A compiler to test that needs no command
    #[arg(long, value_name = "NAME", value_enum, group = "targets")]
    preset: Vec<Preset>,
    /// Test a Vulkan driver: each variant must give its input's result
    #[arg(long, group = "targets")]
    vulkan: bool,
    /// Judge the SPIR-V that a compiler writes
    #[arg(long, value_name = "CHECK", value_enum)]
    check_output: Option<Check>,
    /// Stop after N variants, over all shards [default: at Ctrl-C]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// Stop after this long, such as 90s, 10m or 2h
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    duration: Option<Duration>,
    /// A run that takes longer is a hang
    #[arg(long, value_name = "SECONDS", default_value = "30", value_parser = values::seconds)]
    timeout: Duration,
    /// The first variant's seed [default: drawn, and printed]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Variants tried at a time [default: one per core]
    #[arg(short, long, value_name = "J")]
    jobs: Option<NonZeroUsize>,
    /// Do only part I of N; `merge` combines the parts
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    /// Make no finding of a failure whose signature or output matches
    #[arg(long, value_name = "REGEX")]
    ignore: Vec<Regex>,
    /// Exit with 1 if the campaign has a finding
    #[arg(long)]
    fail_on_finding: bool,
    #[command(flatten)]
    device: DeviceArgs,
    /// Modules to copy functions from: a folder, or a file with a path on each line [default: each input itself]
    #[arg(long, value_name = "LIST|DIR", help_heading = "Fuzzing")]
    donors: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Fuzzing")]
    choices: fuzzing::Choices,
    #[command(flatten)]
    validate: validation::Flags,
}

impl Hunt {
    pub(in crate::cli) fn run(self, console: Console) -> Result<()> {
        let (output, fail_on_finding) = (self.output.clone(), self.fail_on_finding);
        let settings = self.settings(console)?;
        interrupt::watch()?;
        let progress = console.progress(None);
        let status = hunt::hunt(&settings, &output, &mut |status| {
            for (name, title) in &status.news {
                progress.suspend(|| console.summary(format_args!("found {name}: {title}")));
            }
            progress.set_message(describe(status));
        });
        progress.finish_and_clear();
        let status = status?;

        let summary = output.join("summary.md");
        if let (0, 0, Some(first)) = (status.variants, status.findings, &status.first_set_aside)
            && !interrupt::requested()
        {
            bail!(
                "every input was set aside, as {} lists; the first is {}: {}",
                summary.display(),
                first.input,
                first.reason
            );
        }
        for first in &status.idle_targets {
            console
                .warn(format_args!("{} took no input; the first is {}: {}", first.target, first.input, first.reason));
        }
        if status.invalid_variants > 0 {
            let variants = counted(status.invalid_variants as usize, "variant");
            console.warn(format_args!(
                "spirv-val rejects {variants}, which is a bug in spirv-fuzz; the summary has the seeds"
            ));
        }
        let ending = if interrupt::requested() { "; interrupted, and the same command resumes" } else { "" };
        console.summary(format_args!("seed {}: {}; see {}{ending}", status.seed, describe(&status), summary.display()));
        ensure!(
            !fail_on_finding || status.findings == 0,
            "{} has {}",
            output.display(),
            counted(status.findings, "finding")
        );
        Ok(())
    }

    fn settings(self, console: Console) -> Result<Settings> {
        let mut targets: Vec<Target> = self.compiler.into_iter().map(|command| Target::Compiler(command.0)).collect();
        targets.extend(self.preset.into_iter().map(Target::Preset).chain(self.vulkan.then_some(Target::Vulkan)));
        check_targets(&targets, self.check_output, console)?;
        if self.shard.is_some() && self.seed.is_none() {
            console.warn("without --seed, each shard draws its own; give them all the same to share out one campaign");
        }
        let load = |path: &Path| {
            let loaded = console.load(path, None)?;
            self.validate.environment_for(&loaded).map(|_| Input::new(&loaded))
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
        ensure!(!inputs.is_empty(), "{} has no .spv file that can be fuzzed", self.inputs[0].display());

        let fuzzing = self.choices.options();
        let comparison = match (fuzzing.allow_behaviour_change, fuzzing.inexact_floats) {
            (true, _) => Comparison::Never,
            (false, true) => Comparison::Tolerant,
            (false, false) => Comparison::Exact,
        };
        let donors = self.donors.as_deref().map(formats::read_donors).transpose()?.map(|(donors, _)| donors);
        donors.iter().try_for_each(|donors| donors.check_all().map_err(fuzzing::bad_donor))?;
        Ok(Settings {
            inputs,
            unreadable,
            targets,
            check: self.check_output,
            rules: Rules {
                runner: self.device.options(self.timeout),
                comparison,
                validator_flags: self.validate.arguments(),
                pattern: None,
            },
            ignore: RegexSet::new(self.ignore.iter().map(Regex::as_str))?,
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
}

/// The modules in `folder`, less a campaign's own if it lies inside.
fn modules_outside(folder: &Path, campaign: &Path) -> Result<Vec<PathBuf>> {
    let ours = hunt::OWN_FOLDERS.map(|name| campaign.join(name).canonicalize().ok());
    let is_ours =
        |path: &Path| path.canonicalize().is_ok_and(|path| ours.iter().flatten().any(|it| path.starts_with(it)));
    Ok(files::modules_in(folder)?.into_iter().filter(|path| !is_ours(path)).collect())
}

fn describe(status: &Status) -> String {
    let (variants, findings) = (counted(status.variants as usize, "variant"), counted(status.findings, "finding"));
    let mut line =
        format!("{variants} ({:.1} a second), {findings}", status.variants as f64 / status.seconds.max(0.001));
    if status.unsupported > 0 {
        line += &format!(", {} unsupported", status.unsupported);
    }
    if status.unconfirmed > 0 {
        line += &format!(", {} unconfirmed", status.unconfirmed);
    }
    if status.inputs_set_aside > 0 {
        line += &format!(", {} set aside", counted(status.inputs_set_aside, "input"));
    }
    line
}

/// The test that `spirv-reduce` is given.
#[derive(clap::Args)]
pub(in crate::cli) struct HuntTest {
    folder: PathBuf,
    candidate: PathBuf,
}

impl HuntTest {
    pub(in crate::cli) fn run(self) -> Result<()> {
        ensure!(
            hunt::still_shows(&self.folder, &self.candidate)?,
            "{} does not show the bug",
            self.candidate.display()
        );
        Ok(())
    }
}
