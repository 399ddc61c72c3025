use crate::support::{Folder, data, expect};

#[test]
fn every_command_has_its_summary_examples_and_documented_flags() {
    let folder = Folder::new();
    let help = folder.print("--help");
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1).take_while(|line| !line.is_empty());
    let commands: Vec<_> =
        listed.filter_map(|line| line.split_whitespace().next()).filter(|&it| it != "help").collect();
    assert!(commands.contains(&"explain") && help.contains("Examples:"));
    let pages = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap();
    let pages: String = pages.filter_map(|page| std::fs::read_to_string(page.unwrap().path()).ok()).collect();
    for command in commands {
        let own = folder.print(&format!("{command} --help"));
        assert!(own.contains("Example"), "{command}");
        assert!(help.contains(own.lines().next().unwrap()), "{command} does not open with its own summary");
        let options = own.lines().filter(|line| line.trim_start().starts_with('-'));
        for flag in options.filter_map(|line| line.split_whitespace().find(|word| word.starts_with("--"))) {
            assert!(pages.contains(flag), "no page has {command} {flag}");
        }
    }
}

#[test]
fn the_manual_has_every_flag() {
    let (help, manual) = (Folder::new().print("--help"), String::from_utf8(data("docs/cli.md")).unwrap());
    let options = help.lines().filter(|line| line.trim_start().starts_with('-'));
    for flag in options.filter_map(|line| line.split_whitespace().find(|word| word.starts_with("--"))) {
        assert!(manual.contains(flag), "{flag}");
    }
}

#[test]
fn prints_completions_a_man_page_and_the_version() {
    let folder = Folder::new();
    assert!(folder.print("completions bash").contains("--replay-range"));
    assert!(!folder.print("completions zsh").contains("vulkan-worker"));
    assert!([".TH spirv-fuzz 1", "preset", "shrinker"].iter().all(|part| folder.print("man").contains(part)));
    assert_eq!(folder.print("--version"), format!("spirv-fuzz {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let folder = Folder::new();
    let closed = || std::io::pipe().unwrap().1;
    assert_eq!(expect(0, folder.command("passes").stdout(closed()).output().unwrap()), "");
    assert!(folder.command("in.spv -o out.spv --steps 1").stderr(closed()).status().unwrap().success());
}
