//! Chains of shell scripts, put to work.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::time::Duration;

use tempfile::TempDir;

use super::*;
use crate::exec::Inputs;
use crate::ir::Module;

const SHADER: &[u8] = include_bytes!("../../../testdata/hunt/plain.frag.spv");

struct Lab {
    folder: TempDir,
    options: Options,
}

impl Lab {
    fn new() -> Self {
        let timeout = Duration::from_secs(60);
        let options =
            Options { validator_flags: Vec::new(), check: Check::Behaviour, allow_behaviour_change: false, timeout };
        Self { folder: tempfile::tempdir().unwrap(), options }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// `sh` is the program, because a file that another thread has just written may be too busy to be one.
    fn script(&self, name: &str, text: &str) -> &Self {
        std::fs::write(self.path(name), text).unwrap();
        self
    }

    fn file(&self, text: &str) -> Box<dyn Target> {
        std::fs::write(self.path("cc.toml"), format!("name = 'cc'\n{text}")).unwrap();
        open(&Spec::read(&self.path("cc.toml")).unwrap(), &self.options).unwrap()
    }

    fn compiler(&self, script: &str) -> Box<dyn Target> {
        self.script("cc.sh", script).file("[[chain]]\nsteps = [{ run = 'sh ./cc.sh {} {out}' }]")
    }

    fn bench(&self) -> Bench {
        Bench::new(&self.path("scratch"), self.options.timeout).unwrap()
    }

    fn observe(&self, target: &dyn Target) -> Observation {
        let subject = Subject { module: SHADER, inputs: &Inputs::default(), compile_only: false };
        target.observe(&mut self.bench(), &invocations(target, 0)[0], &subject).unwrap()
    }

    fn outcome(&self, target: &dyn Target) -> String {
        format!("{:?}", self.observe(target).outcome)
    }
}

fn invocations(target: &dyn Target, seed: u64) -> Vec<Invocation> {
    target.invocations(&Module::read(SHADER).unwrap(), seed)
}

#[test]
fn each_way_to_end_is_told_from_the_others() {
    for (script, expected) in [
        (r#"cp "$1" "$2""#, "Wrote"),
        ("true", r#"InvalidOutput("exits with 0 and writes no output")"#),
        (r#"head -c 100 "$1" >"$2""#, "InvalidOutput("),
        ("echo 'error: op 7 is not supported'; exit 1", r#"Refused("error: op N is not supported")"#),
        ("echo 'error: odd'; exit 1", r#"Error("error: odd")"#),
        ("kill -SEGV $$", r#"Crashed { signature: "SIGSEGV", is_bare: true }"#),
        ("exit 127", r#"Unavailable("sh: it exits with 127")"#),
        ("exec /", r#"Unavailable("sh: it exits with 126"#),
        ("kill -TERM $$", r#"Unavailable("sh: it was ended by SIGTERM")"#),
        ("echo 'cannot write: No space left on device'; exit 1", r#"Unavailable("sh: No space left on device")"#),
        ("kill -KILL $$", r#"Unavailable("it is killed whatever it is given")"#),
        (r#"mkdir "$0.once" && kill -KILL $$; cp "$1" "$2""#, "Wrote"),
        (r#"[ $(wc -c <"$1") -gt 200 ] && kill -KILL $$; cp "$1" "$2""#, r#"Crashed { signature: "SIGKILL""#),
    ] {
        let lab = Lab::new();
        let outcome = lab.outcome(&*lab.compiler(script));
        assert!(outcome.starts_with(expected), "{script}: {outcome}");
    }
    let mut lab = Lab::new();
    lab.options.timeout = Duration::from_millis(100);
    assert_eq!(lab.outcome(&*lab.compiler("sleep 60")), "Hung");
}

#[test]
fn a_program_that_goes_away_or_a_folder_that_cannot_be_written_is_an_outage() {
    let lab = Lab::new();
    lab.script("cc", "#!/bin/sh\n");
    std::fs::set_permissions(lab.path("cc"), PermissionsExt::from_mode(0o755)).unwrap();
    let target = lab.file("[[chain]]\nsteps = [{ run = './cc {}' }]");
    std::fs::remove_file(lab.path("cc")).unwrap();
    assert!(lab.outcome(&*target).starts_with("Unavailable(\"cannot run /"));

    let target = lab.compiler(r#"rm -r "$(dirname "$1")"; touch "$(dirname "$1")"; echo 'error: cannot open'; exit 1"#);
    assert!(lab.outcome(&*target).starts_with("Unavailable(\"cannot write in /"));
    assert!(lab.outcome(&*target).starts_with("Unavailable(\"cannot write /"));
}

#[test]
fn a_chain_names_the_step_that_failed_and_keeps_its_sources() {
    for (role, second, expected, step) in [
        ("judge", "echo 'error: bad text'; exit 1", r#"InvalidOutput("error: bad text")"#, Some(1)),
        ("tested", "echo 'error: bad text'; exit 1", r#"InvalidOutput("error: bad text")"#, Some(1)),
        ("helper", "echo 'error: bad text'; exit 1", r#"Inconclusive("sh: error: bad text")"#, Some(2)),
        ("judge", "echo 'error: E42'; exit 1", r#"Refused("error: EN")"#, Some(2)),
        ("judge", "kill -SEGV $$", r#"Inconclusive("sh: SIGSEGV")"#, Some(2)),
        ("tested", "echo E42; kill -SEGV $$", "Crashed", Some(2)),
        ("judge", r#"echo no >"$2""#, "Inconclusive", Some(2)),
        ("judge", r#"cp "$1" "$2""#, "Wrote", None),
    ] {
        let lab = Lab::new();
        let target = lab.script("back.sh", second).file(&format!(
            "refusals = ['E42']\n[[chain]]\nsteps = [{{ run = 'cp {{}} {{out}}.{{stage}}' }},\n\
             {{ run = 'sh ./back.sh {{out}}.{{stage}} {{out}}', role = '{role}' }}]"
        ));
        let seen = lab.observe(&*target);
        assert!(format!("{:?}", seen.outcome).starts_with(expected), "{role} {second}: {:?}", seen.outcome);
        assert_eq!(seen.step.map(|step| step.number), step);
        assert_eq!(seen.sources, [("out.spv.frag".to_owned(), SHADER.to_vec())]);
    }
}

#[test]
fn output_is_compared_only_where_it_must_be_the_same() {
    let mut lab = Lab::new();
    let copy = |more: &str| format!("[[chain]]\nsteps = [{{ run = 'cp {{}} {{out}}' }}]\n{more}");
    for used in ["OpReturn", "'Capability Shader'", "'StorageClass Output'", "'Decoration Location + OpReturn'"] {
        let target = lab.file(&copy(&format!("not-compared.{used} = 'it differs'")));
        assert_eq!(lab.outcome(&*target), r#"NotComparable("it differs")"#);
    }
    for unused in [
        "'OpReturn + OpFRem'",
        "'GLSL.std.450 Asinh'",
        "'BuiltIn Layer'",
        "spec-values",
        "several-entry-points",
        "stage-inputs",
    ] {
        assert_eq!(lab.outcome(&*lab.file(&copy(&format!("not-compared.{unused} = 'it differs'")))), "Wrote");
    }
    lab.options.check = Check::Valid;
    assert_eq!(lab.outcome(&*lab.file(&copy(""))), "Accepted");
    lab.options.check = Check::None;
    assert_eq!(lab.outcome(&*lab.compiler("true")), "Accepted");
}

#[test]
fn passes_are_drawn_by_seed_and_expanded_by_the_compiler() {
    let mut lab = Lab::new();
    let text = "expand = { run = 'sh ./cc.sh {} {out} {passes}', pattern = 'runs (.*)', pass = '--$1' }\n\
                [[chain]]\nsteps = [{ run = 'sh ./cc.sh {} {out} {passes}' }]\n\
                passes = ['-O']\npool = ['-a', '-b -c']\nbehaviour-changing-pool = ['-z']\ndraw = 3";
    lab.script("cc.sh", r#"cp "$1" "$2"; [ "$3" != -O ] || printf 'runs x\nruns y\n'"#);
    let drawn = |target: &dyn Target| (0..50).map(|seed| invocations(target, seed).remove(0)).collect::<Vec<_>>();
    let changes = |invocation: &Invocation| invocation.passes.iter().any(|pass| pass == "-z");
    let target = lab.file(text);
    assert!(drawn(&*target).iter().all(|it| (2..=4).contains(&it.passes.len()) && !changes(it)));
    assert_eq!(drawn(&*target), drawn(&*target));
    let given = Invocation { name: String::new(), passes: vec!["-O".into(), "-b -c".into()] };
    assert_eq!(target.expand(&mut lab.bench(), &given).unwrap().passes, ["--x", "--y", "-b -c"]);

    lab.options.allow_behaviour_change = true;
    let target = lab.file(text);
    let changing = drawn(&*target).into_iter().find(changes).unwrap();
    let subject = Subject { module: SHADER, inputs: &Inputs::default(), compile_only: false };
    let seen = target.observe(&mut lab.bench(), &changing, &subject).unwrap();
    assert!(matches!(seen.outcome, Outcome::NotComparable(_)));
}

#[test]
fn a_step_runs_the_first_of_its_programs_that_is_installed() {
    let lab = Lab::new();
    let target = lab.file(
        "[[chain]]\nname = 'a'\nsteps = [{ run = 'no-such-cc {}', or = ['true {profile} {}', 'false {}'] }]\n\
         [[chain]]\nname = 'b'\nstages = ['vert']\nsteps = [{ run = 'true {}' }]",
    );
    let [only] = &invocations(&*target, 0)[..] else { panic!("one applies") };
    assert_eq!(target.commands(only, SHADER, "minimal.spv"), [["true", "ps", "minimal.spv"]]);

    let text = "name = 'cc'\n[[chain]]\nsteps = [{ run = 'no-such-cc {}' }]".into();
    let spec = Spec::File { text, folder: PathBuf::new() };
    let error = open(&spec, &lab.options).err().unwrap().to_string();
    assert_eq!(error, "cannot run no-such-cc: it is not on PATH, or not executable");
}

#[test]
fn a_rebuilt_compiler_has_another_version_and_the_same_name() {
    let lab = Lab::new();
    let [first, same, rebuilt] = ["true", "true", "false"].map(|script| lab.compiler(script).identity().clone());
    assert_eq!(first, same);
    assert_eq!(first.name, rebuilt.name);
    assert_ne!(first.version.fingerprint, rebuilt.version.fingerprint);
}

#[test]
fn every_preset_is_a_description_of_its_own_name() {
    for name in PRESETS {
        let description = description::Description::parse(preset_text(name).unwrap(), "".as_ref()).unwrap();
        assert_eq!(description.name, *name);
    }
}
