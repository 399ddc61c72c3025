use super::*;
use crate::exec::{Results, Undefined};
use crate::hunt::target::Outcome;

fn idle(work: u64) -> Behaviour {
    Behaviour::Defined(Results { work, ..Results::default() })
}

fn undefined(is_certain: bool) -> Behaviour {
    Behaviour::Undefined(Undefined { reason: "it divides by zero".into(), is_certain })
}

#[test]
fn output_is_blamed_only_for_what_is_certain() {
    let is_blamed =
        |expected, written| matches!(judge(&Outcome::Wrote, Some(&expected), Some(&written)), Verdict::Failed(_));
    assert!(is_blamed(idle(10), undefined(true)));
    assert!(is_blamed(idle(10), Behaviour::OutOfFuel));
    assert!(!is_blamed(idle(1 << 30), Behaviour::OutOfFuel));
    for written in [undefined(false), Behaviour::Open, Behaviour::Unknown("OpTraceRayKHR".into())] {
        assert!(!is_blamed(idle(10), written));
    }
    for expected in [undefined(true), undefined(false), Behaviour::Open, Behaviour::OutOfFuel] {
        assert!(!is_blamed(expected, undefined(true)));
    }
}

#[test]
fn a_module_that_writes_nothing_is_not_compared() {
    let verdict = judge(&Outcome::Ran(Results::default()), Some(&idle(10)), None);
    assert!(matches!(verdict, Verdict::NotCompared(cause) if cause.contains("writes nothing")));
}

#[test]
fn a_driver_may_give_up_only_on_what_is_slow_or_not_known_to_be_defined() {
    let lost = Outcome::LostDevice("VK_ERROR_DEVICE_LOST".into());
    let crashed = |is_bare| Outcome::Crashed { signature: "SIGSEGV".into(), is_bare };
    assert!(may_be_excused(&lost, &idle(1 << 30)) && may_be_excused(&Outcome::Hung, &Behaviour::Open));
    assert!(!may_be_excused(&lost, &idle(10)) && !may_be_excused(&Outcome::Hung, &idle(10)));
    assert!(may_be_excused(&crashed(true), &Behaviour::Open));
    assert!(!may_be_excused(&crashed(false), &Behaviour::Open) && !may_be_excused(&crashed(true), &idle(1 << 30)));
}
