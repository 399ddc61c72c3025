//! Turns what triage has learnt of a bug into the files of its finding.

use anyhow::Result;

use crate::exec::job::Bytes;
use crate::exec::{Data, Difference, Job, Results};
use crate::host::programs;
use crate::hunt::bug::Class;
use crate::hunt::report::add_report;
use crate::hunt::store::names::*;
use crate::hunt::store::{Amber, Files, Record, TargetSpec, WrongWord};
use crate::vulkan::amber;
use crate::{Facts, Variant, explain, ir};

/// From `compiled` on, each field is of the smallest module: `minimal` if there is one, else `reduced`.
pub(super) struct Evidence<'a> {
    pub input: &'a [u8],
    pub facts: &'a Facts,
    pub data: &'a Data,
    pub reduced: &'a Variant,
    pub minimal: Option<(&'a [u8], &'a Data)>,
    /// The SPIR-V that the target wrote, valid or not.
    pub compiled: Option<&'a [u8]>,
    /// What else it wrote, by the names that its commands use.
    pub sources: &'a [(String, Vec<u8>)],
    pub printed: &'a str,
    /// Empty if it cannot be run.
    pub jobs: &'a [Job],
    /// The reference's results for those.
    pub expected: Option<&'a Results>,
    pub difference: Option<&'a Difference>,
}

impl Evidence<'_> {
    /// Every file but `finding.json`. It fills in the record's `sources`, `cannot_be_run`, `wrong_word` and `amber`.
    pub(super) fn files(&self, record: &mut Record) -> Result<Files> {
        let mut files = Files::new();
        let mut add = |name: &str, contents: &[u8]| drop(files.insert(name.into(), contents.into()));
        add(INPUT, self.input);
        add(INPUT_FACTS, self.facts.to_json()?.as_bytes());
        add(SEQUENCE, &self.reduced.sequence.to_bytes());
        add(SEQUENCE_JSON, self.reduced.sequence.to_json()?.as_bytes());
        add(OUTPUT, self.printed.as_bytes());
        for (name, data) in [(INPUT_DATA, Some(self.data)), (MINIMAL_DATA, self.minimal.map(|(_, data)| data))] {
            if let Some(data) = data.filter(|data| **data != Data::default()) {
                add(name, data.to_json().as_bytes());
            }
        }
        let modules = [
            (REDUCED, REDUCED_ASSEMBLY, Some(&self.reduced.bytes[..])),
            (MINIMAL, MINIMAL_ASSEMBLY, self.minimal.map(|(module, _)| module)),
            (COMPILED, COMPILED_ASSEMBLY, self.compiled),
        ];
        for (name, assembly_name, module) in modules {
            let Some(module) = module else { continue };
            add(name, module);
            assembly(module).inspect(|text| add(assembly_name, text.as_bytes()));
        }
        record.sources = self.sources.iter().map(|(name, _)| kept_name(name)).collect();
        record.sources.iter().zip(self.sources).for_each(|(name, (_, contents))| add(name, contents));

        record.cannot_be_run = self.jobs.is_empty();
        record.wrong_word = self.difference.map(wrong_word);
        if let Some((expected, actual)) = self.difference.and_then(|it| it.expected.picture().zip(it.actual.picture()))
        {
            add(EXPECTED_PICTURE, &expected.to_png()?);
            add(ACTUAL_PICTURE, &actual.to_png()?);
            add(DIFFERENCE_PICTURE, &expected.difference(&actual).to_png()?);
        }
        record.amber = self.amber(record).map(|script| match script {
            Ok(script) => {
                add(AMBER, script.text.as_bytes());
                script.files.iter().for_each(|(name, contents)| add(name, contents));
                Amber::Command(script.command)
            }
            Err(lacking) => Amber::Lacks(lacking),
        });
        add_report(record, &mut files);
        Ok(files)
    }

    /// `None` if the bug would not show in a run on a driver.
    fn amber(&self, record: &Record) -> Option<Result<amber::Script, String>> {
        let shader = match record.target.spec {
            TargetSpec::Driver { .. } if self.minimal.is_some() => MINIMAL,
            TargetSpec::Driver { .. } => REDUCED,
            _ => self.compiled.filter(|_| record.bug.class == Class::WrongResult).map(|_| WRITTEN)?,
        };
        let index = self.difference.map(|difference| difference.expected.job);
        Some(match (index, self.jobs) {
            (None, [_, _, ..]) => Err("several entry points".into()),
            (index, jobs) => match jobs.get(index.unwrap_or(0)) {
                Some(job) => amber::script(&self.as_compiled(job), self.expected, index.unwrap_or(0), shader),
                None => Err("a pipeline around a shader that is only compiled".into()),
            },
        })
    }

    /// The same run of the compiler's output, which may have a later version, other capabilities and another name.
    fn as_compiled(&self, job: &Job) -> Job {
        let Some((code, Ok(module))) = self.compiled.map(|code| (code, ir::Module::read(code))) else {
            return job.clone();
        };
        let names: Vec<String> = module.entry_points().map(|entry| module.entry_name(entry)).collect();
        let entry_point = if let [only] = &names[..] { only } else { &job.entry_point };
        Job { code: Bytes(code.into()), entry_point: entry_point.clone(), ..job.clone() }
    }
}

/// In the words of `spirv-dis`, which `spirv-as` reads back, or else in our own.
fn assembly(module: &[u8]) -> Option<String> {
    programs::disassemble(module).or_else(|| Some(explain::disassemble(&ir::Module::read(module).ok()?)))
}

/// Running the report's commands must not overwrite the evidence.
fn kept_name(written: &str) -> String {
    match written.strip_prefix(WRITTEN).and_then(|rest| rest.strip_prefix('.')) {
        Some(extension) if !extension.starts_with("spv") => format!("compiled.{extension}"),
        _ => format!("compiled-{}", written.replace(['/', '\\'], "-")),
    }
}

fn wrong_word(difference: &Difference) -> WrongWord {
    let (first, writer) = (difference.first(), difference.writer());
    WrongWord {
        place: difference.expected.place.to_string(),
        byte: first.offset as u64,
        expected: first.expected.describe(first.size),
        actual: first.actual.describe(first.size),
        invocation: writer.map(|it| it.invocation.to_string()),
        instruction: writer.map(|it| it.site.to_string()),
    }
}
