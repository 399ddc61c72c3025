//! Commands as people and CI jobs type them.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;

use crate::support::{Place, data, exits};

impl Place {
    /// Copies `testdata/frozen/campaigns/format-1-NAME` to `NAME`.
    pub fn thaw(&self, name: &str) {
        exits(
            Command::new("cp").arg("-R").arg(data(&format!("frozen/campaigns/format-1-{name}"))).arg(self.path(name)),
            0,
        );
    }

    /// It has spirv-fuzz on PATH, with the mocks and whatever else the frozen campaigns were made with.
    pub fn shell(&self, script: &str) -> Command {
        let ours = Path::new(env!("CARGO_BIN_EXE_spirv-fuzz")).parent().unwrap().to_owned();
        let (first, rest) =
            ([self.path(""), ours, data("frozen/campaigns/tools"), data("hunt")], std::env::var_os("PATH"));
        let path = std::env::join_paths(first.into_iter().chain(std::env::split_paths(&rest.unwrap()))).unwrap();
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(&self.0).env("PATH", path);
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

    /// One field of each finding in the summary.
    pub fn fields(&self, campaign: &str, field: &str) -> Vec<Value> {
        self.summary(campaign)["findings"].as_array().unwrap().iter().map(|it| it[field].clone()).collect()
    }
}

/// The contents of each block of `language` in a Markdown page.
pub fn blocks<'a>(page: &'a str, language: &str) -> Vec<&'a str> {
    page.split(&*format!("\n```{language}\n")).skip(1).map(|rest| rest.split("\n```").next().unwrap()).collect()
}
