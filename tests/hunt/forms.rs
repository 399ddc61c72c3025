//! A bug that shows in several forms is one finding, and no form is lost.

use std::fs;

use crate::support::*;

const ADD_ANDS: &str = "128:199";
const SUB_ORS: &str = "130:197";
const COMPILER: &str = "--compiler 'cc {} {out}'";

fn place() -> Place {
    let place = Place::new();
    optimiser(&place, &[ADD_ANDS, SUB_ORS]);
    for op in ["OpIAdd", "OpISub"] {
        fs::write(place.path(&format!("{op}.spv")), compute(&format!("%result = {op} %u %x %c7"))).unwrap();
    }
    place
}

fn hunt(place: &Place, inputs: &str, flags: &str, status: i32) {
    let fuzzing = "--count 2 --steps 1 --passes add_composite_types --jobs 1 --seed 1";
    exits(&mut place.run(&format!("hunt {inputs} {COMPILER} {fuzzing} {flags}")), status);
}

#[test]
fn a_finding_is_fixed_only_once_each_of_its_forms_is() {
    let place = place();
    hunt(&place, "OpIAdd.spv OpISub.spv", "-o c", 0);
    assert_eq!(fs::read_dir(place.only_finding("c").join("forms")).unwrap().count(), 1);
    let finding = &place.summary("c")["findings"][0];
    let mut signatures = [&finding["signature"], &finding["forms"][0]].map(|it| it.as_str().unwrap());
    signatures.sort_unstable();
    assert_eq!(signatures, ["OpIAdd", "OpISub"]);

    for (bugs, word, status) in [(&[ADD_ANDS][..], "reproduces", 1), (&[SUB_ORS], "reproduces", 1), (&[], "fixed", 0)] {
        optimiser(&place, bugs);
        assert!(prints(&mut place.run(&format!("recheck c {COMPILER}")), status).ends_with(&format!(" {word}\n")));
    }
}

#[test]
fn every_form_is_known_and_merged_as_its_finding() {
    let place = place();
    hunt(&place, "OpIAdd.spv OpISub.spv", "-o both", 0);
    hunt(&place, "OpISub.spv OpIAdd.spv", "-o swapped", 0);
    for op in ["OpIAdd", "OpISub"] {
        hunt(&place, &format!("{op}.spv"), &format!("-o {op}"), 0);
        hunt(&place, &format!("{op}.spv"), &format!("-o known-{op} --known both --fail-on-finding"), 0);
    }
    fs::write(place.only_finding("OpISub").join("notes.txt"), "mine").unwrap();
    for _ in 0..2 {
        exits(&mut place.run("merge OpIAdd OpISub both swapped -o all"), 0);
        let finding = &place.summary("all")["findings"][0];
        assert_eq!(finding["forms"].as_array().unwrap().len(), 1, "{finding}");
        let files = walkdir::WalkDir::new(place.only_finding("all")).into_iter().map(Result::unwrap);
        let names: Vec<_> = files.map(|it| it.file_name().to_str().unwrap().to_owned()).collect();
        assert!(names.contains(&"notes.txt".into()) && !names.iter().any(|it| it.contains("-2.")), "{names:?}");
    }
}
