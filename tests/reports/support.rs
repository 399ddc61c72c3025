use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub fn data(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("testdata").join(name)
}

/// A working folder with `in.spv`. Its commands have spirv-fuzz and the mock tools on PATH.
pub struct Place(TempDir);

impl Place {
    pub fn new() -> Self {
        let place = Self(TempDir::new().unwrap());
        fs::copy(data("hunt/plain.frag.spv"), place.path("in.spv")).unwrap();
        place
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    /// Copies `testdata/frozen/campaigns/format-1-NAME` to `NAME`.
    pub fn thaw(&self, name: &str) {
        let frozen = data(&format!("frozen/campaigns/format-1-{name}"));
        assert!(Command::new("cp").arg("-R").arg(frozen).arg(self.path(name)).status().unwrap().success());
    }

    pub fn shell(&self, script: &str) -> Command {
        let ours = Path::new(env!("CARGO_BIN_EXE_spirv-fuzz")).parent().unwrap().to_owned();
        let theirs = std::env::var_os("PATH").unwrap();
        let path =
            [ours, data("frozen/campaigns/tools"), data("hunt")].into_iter().chain(std::env::split_paths(&theirs));
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(&self.0).env("PATH", std::env::join_paths(path).unwrap());
        command.env("MOCK_WRONG", data("frozen/campaigns/tools/blue.frag.spv")).env("FIRST", self.path("first"));
        command
    }

    /// Returns standard output and then standard error.
    #[track_caller]
    pub fn exits(&self, script: &str, code: i32) -> String {
        let output = self.shell(script).output().unwrap();
        let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert_eq!(output.status.code(), Some(code), "{script}\n{printed}");
        printed
    }

    pub fn text(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn summary(&self, campaign: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{campaign}/summary.json"))).unwrap()
    }

    /// One field of each finding.
    pub fn findings(&self, campaign: &str, field: &str) -> Vec<Value> {
        self.summary(campaign)["findings"].as_array().unwrap().iter().map(|it| it[field].clone()).collect()
    }
}
