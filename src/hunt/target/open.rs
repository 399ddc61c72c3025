//! Makes targets of what a user names.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::chain::Chains;
use super::description::Description;
use super::driver::Driver;
use super::identity::{self, Identity};
use super::interface::{Options, Target};
use super::spec::{PRESETS, Spec, preset_text};
use super::words;

/// Fails if a program or a driver is missing.
pub(crate) fn open(spec: &Spec, options: &Options) -> Result<Box<dyn Target>> {
    open_beside(spec, options, &BTreeSet::new())
}

/// As [`open`], and sees to it that no two have one name. A target that is named twice is opened once.
pub(crate) fn open_all(specs: &[Spec], options: &Options) -> Result<Vec<Box<dyn Target>>> {
    let (mut targets, mut names) = (Vec::new(), BTreeSet::new());
    for (_, spec) in specs.iter().enumerate().filter(|(index, spec)| !specs[..*index].contains(spec)) {
        let target = open_beside(spec, options, &names)?;
        let Identity { name, .. } = target.identity();
        ensure!(names.insert(name.clone()), "two targets are named {name}; change the name in one's file");
        targets.push(target);
    }
    Ok(targets)
}

fn open_beside(spec: &Spec, options: &Options, taken: &BTreeSet<String>) -> Result<Box<dyn Target>> {
    let description = match spec {
        Spec::Command(words) => {
            ensure!(!words.is_empty(), "the command is empty");
            Description::of_command(words)
        }
        Spec::Preset(name) => {
            let text = preset_text(name);
            let text = text.with_context(|| format!("there is no preset {name}; there are {}", PRESETS.join(", ")))?;
            Description::parse(text, Path::new(""))?
        }
        Spec::File { text, folder } => Description::parse(text, folder)?,
        Spec::Driver { device, launcher } => {
            let mut driver = Driver::open(*device, launcher, options)?;
            // Two versions of one driver, or two cards of one model.
            if taken.contains(&driver.identity.name) {
                let behind =
                    if launcher.is_empty() { String::new() } else { format!(" behind {}", words::quote(launcher)) };
                driver.identity.name += &format!(", device {device}{behind}");
            }
            return Ok(Box::new(driver));
        }
    };
    let slug = match spec {
        Spec::Command(words) => identity::slug_of_program(&words[0]),
        _ => identity::slug(&description.name),
    };
    Ok(Box::new(Chains::open(spec, slug, description, options)?))
}
