use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use spirv_fuzz::Sequence;
use tempfile::TempDir;

pub fn data(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(name)).unwrap()
}

pub fn input(name: &str) -> Vec<u8> {
    data(&format!("testdata/recordings/inputs/{name}"))
}

/// A working folder with `in.spv` and `in.facts`.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(TempDir::new().unwrap());
        folder.write("in.spv", input("short_loop.comp.spv"));
        folder.write("in.facts", input("short_loop.comp.facts"));
        folder
    }

    /// Also has the variant `v.spv` and its sequence.
    pub fn with_variant() -> Self {
        let folder = Self::new();
        folder.succeed("in.spv -o v.spv --seed 1 --steps 60");
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    #[cfg(unix)]
    pub fn script(&self, name: &str, body: &str) {
        // Copied by another process: a file that we held open while another test forked could not be run.
        self.write("script", format!("#!/bin/sh\n{body}\n"));
        let mut install = Command::new("sh");
        install.args(["-c", "cp script \"$0\" && chmod +x \"$0\" && rm script", name]);
        assert!(install.current_dir(self.0.path()).status().unwrap().success());
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn sequence(&self, name: &str) -> Sequence {
        Sequence::from_bytes(&self.read(name)).unwrap()
    }

    pub fn list(&self, name: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(name)).unwrap();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// The arguments are split as a shell would split them.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_spirv-fuzz"));
        command.args(shlex::split(arguments).unwrap()).current_dir(self.0.path());
        command
    }

    /// Returns standard error.
    #[track_caller]
    pub fn succeed(&self, arguments: &str) -> String {
        expect(0, self.command(arguments).output().unwrap())
    }

    /// Returns standard output.
    #[track_caller]
    pub fn print(&self, arguments: &str) -> String {
        let output = self.command(arguments).output().unwrap();
        assert_eq!(expect(0, output.clone()), "");
        String::from_utf8(output.stdout).unwrap()
    }

    /// Expects status 1, one line that holds each of `words`, and no file to come or go.
    #[track_caller]
    pub fn fail(&self, arguments: &str, words: &[&str]) {
        let before = self.list(".");
        let message = expect(1, self.command(arguments).output().unwrap());
        assert!(message.lines().count() == 1 && words.iter().all(|word| message.contains(word)), "{message}");
        assert_eq!(self.list("."), before);
    }
}

/// Returns standard error.
#[track_caller]
pub fn expect(status: i32, output: Output) -> String {
    let message = String::from_utf8(output.stderr).unwrap();
    assert_eq!(output.status.code(), Some(status), "{message}");
    message
}
