use std::time::Duration;

use anyhow::Result;

use super::input::Feed;
use super::lab::Sample;
use super::*;
use crate::exec::{Inputs, Results, Undefined};
use crate::hunt::diagnose::Place;
use crate::hunt::oracle::{Behaviour, Verdict};
use crate::hunt::target::{
    self, Bench, Check, Identity, Invocation, Observation, Outcome, Spec, Subject, Takes, Target,
};
use crate::ir::Module;

/// A driver that compiles everything, and loses its device whenever it executes.
struct Fragile(Identity, Takes);

impl Target for Fragile {
    fn identity(&self) -> &Identity {
        &self.0
    }

    fn takes(&self) -> &Takes {
        &self.1
    }

    fn writes_spirv(&self) -> bool {
        false
    }

    fn executes(&self) -> bool {
        true
    }

    fn invocations(&self, _: &Module, _: u64) -> Vec<Invocation> {
        vec![Invocation::default()]
    }

    fn observe(&self, _: &mut Bench, _: &Invocation, subject: &Subject) -> Result<Observation> {
        let lost = Outcome::LostDevice("VK_ERROR_DEVICE_LOST".into());
        Ok(if subject.compile_only { Outcome::NotComparable("it was only compiled".into()) } else { lost }.into())
    }

    fn locate(&self, _: &mut Bench, _: &Invocation, _: &Subject, _: &Observation) -> Result<Option<Place>> {
        Ok(None)
    }

    fn commands(&self, _: &Invocation, _: &[u8], _: &str) -> Vec<Vec<String>> {
        Vec::new()
    }
}

#[test]
fn a_lost_device_is_blamed_only_on_a_short_and_well_defined_run() {
    let (timeout, spec) = (Duration::from_secs(1), Spec::Driver { device: 0, launcher: Vec::new() });
    let identity = Identity { spec, name: "gpu".into(), slug: "gpu".into(), version: Default::default() };
    let driver = Watched::new(Box::new(Fragile(identity, Takes::default())), timeout);
    let options = target::Options::new(Vec::new(), Some(Check::Behaviour), Some(timeout));
    let mut lab = Lab::new(&Rules::new(options), "unused".as_ref()).unwrap();
    let (module, feed) = (target::least_module(), Feed::from(Inputs::default()));
    let mut verdict = |expected: Behaviour| {
        let sample = Sample { module: &module, feed: &feed, expected: Some(&expected) };
        lab.trial(&driver, &Invocation::default(), sample).unwrap().verdict
    };
    let working = |work| Behaviour::Defined(Results { work, ..Results::default() });
    assert!(matches!(verdict(working(1000)), Verdict::Failed(_)));
    assert!(matches!(verdict(working(100_000_000)), Verdict::TooSlow));
    assert!(matches!(verdict(Behaviour::OutOfFuel), Verdict::NotCompared(cause) if cause.contains("too slow")));
    let undefined = Behaviour::Undefined(Undefined { reason: String::new(), is_certain: true });
    assert!(matches!(verdict(undefined), Verdict::NotCompared(cause) if cause.contains("undefined")));
}
