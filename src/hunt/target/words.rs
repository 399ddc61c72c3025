//! Between a command as people write it and its words. No shell ever runs one.

use std::path::{Component, Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};

/// Splits as a shell would, and refuses what only a shell could do.
pub(crate) fn split(line: &str) -> Result<Vec<String>> {
    let words = shlex::split(line).context("a quote is not closed")?;
    ensure!(!words.is_empty(), "the command is empty");
    if let Some(operator) = shell_operator(line) {
        bail!(
            "it has `{operator}`, but no shell is used; quote it if it is an argument, or else put the commands in a \
             script or in the steps of a --target file"
        );
    }
    Ok(words)
}

/// The first one outside quotes. A `;` or a `|` inside a word, as in `--passes=a;b`, is taken as text.
fn shell_operator(line: &str) -> Option<String> {
    let (mut quote, mut is_escaped) = (None, false);
    let mut hide = |c: char| {
        let is_text = is_escaped || quote.is_some();
        match (quote, c) {
            _ if is_escaped => is_escaped = false,
            (None | Some('"'), '\\') => is_escaped = true,
            (None, '\'' | '"') => quote = Some(c),
            (Some(open), _) if open == c => quote = None,
            _ => {}
        }
        if is_text { 'x' } else { c }
    };
    let bare: String = line.chars().map(&mut hide).collect();
    bare.split_whitespace().find_map(|word| {
        let inside = ["&&", "||"].into_iter().find(|it| word.contains(it));
        let at_an_end = ["|", ";", "&"].into_iter().find(|it| word.starts_with(it) || word.ends_with(it));
        let redirection = ["2>", "1>", ">", "<"].into_iter().find(|it| word.starts_with(it));
        inside.or(at_an_end).or(redirection).map(String::from)
    })
}

/// A line that a shell splits into these words.
pub(crate) fn quote(words: &[String]) -> String {
    let is_plain = |word: &str| {
        let rest = word.replace("{out}", "x").replace("{}", "x");
        !rest.is_empty() && rest.chars().all(|c| c.is_ascii_alphanumeric() || "-_./=:+@".contains(c))
    };
    let quoter = shlex::Quoter::new().allow_nul(true);
    let quoted =
        words.iter().map(|word| if is_plain(word) { word.into() } else { quoter.quote(word).unwrap_or_default() });
    quoted.collect::<Vec<_>>().join(" ")
}

/// The ways to read `word` as a flag and a path: `PATH`, `--flag=PATH`, `@PATH` and `-IPATH`.
fn readings(word: &str) -> impl Iterator<Item = (&str, &str)> {
    let starts = [
        Some(0),
        word.find('=').map(|at| at + 1),
        word.starts_with('@').then_some(1),
        (word.starts_with("-I") || word.starts_with("-L")).then_some(2),
    ];
    starts.into_iter().flatten().map(|at| word.split_at(at)).filter(|(_, path)| !path.is_empty())
}

fn joined(flag: &str, folder: &Path, path: &str) -> String {
    let path: PathBuf = folder.join(path).components().filter(|part| *part != Component::CurDir).collect();
    format!("{flag}{}", path.display())
}

/// Makes a path that starts with `./` or `../` start from `folder`.
pub(super) fn start_from(folder: &Path, word: &str) -> String {
    let relative = readings(word).find(|(_, path)| path.starts_with("./") || path.starts_with("../"));
    relative.map_or_else(|| word.into(), |(flag, path)| joined(flag, folder, path))
}

/// Makes a command that works in `folder` work anywhere: each word that names something there gets its whole path.
pub(super) fn anchor(folder: &Path, words: &[String]) -> Vec<String> {
    let anchored = |(index, word): (usize, &String)| {
        let follows_flag = index > 0 && words[index - 1].starts_with('-');
        let is_path = |(flag, path): &(&str, &str)| {
            let found = folder.join(path);
            match index {
                _ if Path::new(path).is_absolute() => false,
                0 => flag.is_empty() && path.contains('/'),
                // A subcommand may well have the name of a folder.
                _ => {
                    found.is_file() || found.is_dir() && (follows_flag || !flag.is_empty() || path.contains(['/', '.']))
                }
            }
        };
        readings(word).find(is_path).map_or_else(|| word.clone(), |(flag, path)| joined(flag, folder, path))
    };
    words.iter().enumerate().map(anchored).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_needs_a_shell_is_refused() {
        for (line, operator) in [
            ("a {} && b", "&&"),
            ("a {}&&b", "&&"),
            ("a {} | b", "|"),
            ("a {}; b", ";"),
            ("a {} >{out}", ">"),
            ("a {} 2>&1", "2>"),
            ("a < {}", "<"),
        ] {
            let error = split(line).unwrap_err().to_string();
            assert!(error.starts_with(&format!("it has `{operator}`, but no shell is used")), "{line}: {error}");
        }
        assert_eq!(split(r#"sh -c 'a "$0" && b | c' {} \; "|" --x=a;b"#).unwrap()[3..], ["{}", ";", "|", "--x=a;b"]);
    }

    #[cfg(unix)]
    #[test]
    fn a_reports_command_works_from_another_folder() {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("cc.py"), "").unwrap();
        std::fs::create_dir(folder.path().join("lib")).unwrap();
        let given = split("bin/cc lib cc.py --with=cc.py @cc.py -Ilib --in lib A=./lib other.txt").unwrap();
        let expected = "D/bin/cc lib D/cc.py --with=D/cc.py @D/cc.py -ID/lib --in D/lib A=D/lib other.txt";
        assert_eq!(anchor(folder.path(), &given).join(" ").replace(folder.path().to_str().unwrap(), "D"), expected);
        assert_eq!(anchor(folder.path(), &["cc.py".into()]), ["cc.py"]);
    }
}
