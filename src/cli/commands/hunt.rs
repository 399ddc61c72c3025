//! `hunt`: from shaders, or from nothing, to reduced bug reports.

use std::collections::BTreeSet;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail, ensure};
use clap::ValueEnum;

use crate::cli::console::{Console, counted};
use crate::cli::flags::{fuzzing, generating, targets, validation, values};
use crate::host::{files, formats, interrupt};
use crate::hunt::campaign::{self, Settings, Status};
use crate::hunt::report::junit;
use crate::hunt::store::names::{OWN_FOLDERS, SUMMARY_PAGE};
use crate::hunt::store::{Cause, Finding, Findings, Listed, Shard, Snapshot, Tally, TargetTally};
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
        let generate = self.generating.options(self.validate.newest_minor());
        if !self.generate && generate != generating::Choices::default().options(self.validate.newest_minor()) {
            values::wrong_usage("--features, --skip-features, --size and --stage need --generate");
        }
        let (inputs, unreadable) = self.load_inputs(console)?;
        let known = self.load_known(console)?;
        let fuzzing = self.choices.options();
        let options = Options {
            validator_flags: self.validate.arguments(),
            check: self.check_output.unwrap_or_default(),
            allow_behaviour_change: fuzzing.allow_behaviour_change,
            timeout: self.timeout,
        };
        let targets = targets::open(&self.targets.specs()?, &options, self.check_output, console)?;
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

/// Says what was really done, and returns the targets on which that is nothing. It is an error if all are such.
fn announce(status: &Status, output: &Path, console: Console) -> Result<Vec<String>> {
    let (tally, summary) = (&status.tally, output.join(SUMMARY_PAGE));
    let idle = idle_targets(status);
    if let Some(first) = idle.first().filter(|_| idle.len() == tally.targets.len()) {
        let what = if tally.variants == 0 { "every input was set aside" } else { "no variant was accepted" };
        bail!("nothing was tested: {what}, as {} lists{}", summary.display(), first_refusal(tally, first));
    }
    for (name, target) in &tally.targets {
        if idle.contains(name) {
            console.warn(format_args!("{name} took no input{}", first_refusal(tally, name)));
        }
        target.only_compiles.iter().for_each(|reason| console.warn(format_args!("{name}: {reason}")));
        let inputs = (!target.inputs.is_empty())
            .then(|| format!("{} of {} tested, ", target.inputs_tested(), counted(target.inputs.len(), "input")));
        let (variants, accepted) = (counted(target.variants() as usize, "variant"), target.accepted());
        console.summary(format_args!(
            "{name}: {}{accepted} of {variants} accepted, {} compared",
            inputs.unwrap_or_default(),
            target.compared
        ));
    }
    for (list, fault) in [
        (&tally.invalid_variants, "spirv-val rejects"),
        (&tally.unsound_variants, "the reference gives another result for"),
    ] {
        if !list.is_empty() {
            let variants = counted(total(list), "variant");
            console.warn(format_args!("{fault} {variants}, which is a bug in spirv-fuzz; the summary has the seeds"));
        }
    }
    let ending = match status.was_finished {
        true => "; it was already finished, so nothing was tested now: raise --count or --duration to go on",
        false if interrupt::requested() => "; interrupted, and the same command resumes",
        false => "",
    };
    console.summary(format_args!("seed {}: {}; see {}{ending}", status.seed, describe(status), summary.display()));
    Ok(idle)
}

/// Those that were given variants, and have neither accepted one nor shown a bug. What they did before the campaign
/// resumed counts only if it was finished then.
fn idle_targets(status: &Status) -> Vec<String> {
    let tally = &status.tally;
    let counts = |target: &TargetTally| {
        let causes = [Cause::Finding, Cause::Ignored, Cause::NotShrunk];
        let failures: u64 = causes.iter().filter_map(|cause| target.not_accepted.get(cause)).sum();
        (target.variants(), target.accepted() + failures)
    };
    let is_idle = |name: &&String| {
        let (given, tested) = counts(&tally.targets[*name]);
        let before = status.targets_before.get(*name).filter(|_| !status.was_finished).map_or((0, 0), counts);
        given > before.0 && tested == before.1 && !status.faulty_targets.contains(*name)
    };
    let is_unknown = interrupt::requested() || status.was_finished && tally.variants_of_format_1 > 0;
    tally.targets.keys().filter(|_| !is_unknown).filter(is_idle).cloned().collect()
}

fn first_refusal(tally: &Tally, target: &str) -> String {
    let set_aside = tally.set_aside.iter().find(|it| it.target == target).map(|it| (&it.input, &it.reason));
    let refused = tally.unsupported.iter().find(|it| it.target == target).map(|it| (&it.input, &it.signature));
    set_aside.or(refused).map(|(input, reason)| format!("; the first is {input}: {reason}")).unwrap_or_default()
}

fn total(list: &[Listed]) -> usize {
    list.iter().map(|listed| listed.count as usize).sum()
}

fn describe(status: &Status) -> String {
    let tally = &status.tally;
    let mut line = counted(tally.variants as usize, "variant");
    if status.variants_now > 0 {
        line += &format!(" ({:.1} a second)", status.variants_now as f64 / status.seconds_now.max(0.001));
    }
    line += &format!(", {}", counted(status.findings, "finding"));
    if status.new_findings < status.findings {
        line += &format!(" ({} new)", status.new_findings);
    }
    for (count, what) in [(tally.unsupported.len(), "unsupported"), (tally.unconfirmed.len(), "unconfirmed")] {
        line.extend((count > 0).then(|| format!(", {count} {what}")));
    }
    let set_aside = tally.set_aside.iter().map(|it| &it.input).collect::<BTreeSet<_>>().len();
    line.extend((set_aside > 0).then(|| format!(", {} set aside", counted(set_aside, "input"))));
    line
}
