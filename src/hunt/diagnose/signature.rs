//! What a signature leaves out, and how it relates to one that an earlier release stored.

use std::borrow::Cow;

use regex::Captures;

/// The signature of a hang whose place is not known.
pub(crate) const HANG: &str = "does not finish";

const MAX_CHARS: usize = 200;

/// Drops addresses, ids, numbers and paths. Of a place in the target's source, the name of the file stays.
pub(super) fn normalise(text: &str) -> String {
    let variable = regex!(concat!(
        r"(?:[^\s'`(]*[/\\])?(?<source>[A-Za-z0-9_.+-]+\.(?:c|cc|cpp|cxx|h|hpp|inl|rs|py):[0-9]+)",
        r"|(?<path>[^\s'`(]*/[^\s'`):,]+|[A-Za-z]:\\[^\s'`):,]+|[a-z]+\.spv[.a-z]*|[A-Za-z0-9_-]+\.(?:ll|bc|o|s|tmp)(?-u:\b))",
        r"|(?<id>%[A-Za-z0-9_]+)",
        r"|0[xX][0-9a-fA-F]+|(?-u:\b)[0-9a-f]*[0-9][0-9a-f]*(?-u:\b)|[0-9]+",
    ));
    let text = without_colours(text);
    let text = variable.replace_all(&text, |found: &Captures| match found.name("source") {
        Some(source) => source.as_str().to_owned(),
        None if found.name("path").is_some() => "PATH".to_owned(),
        None if found.name("id").is_some() => "%N".to_owned(),
        None => "N".to_owned(),
    });
    let words: Vec<&str> =
        text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|it| !it.is_empty()).collect();
    without_lines(&words.join(" "))
}

pub(crate) fn without_colours(text: &str) -> Cow<'_, str> {
    regex!(r"\x1b\[[0-9;]*[mK]").replace_all(text, "")
}

/// Also drops what is left of a folder that has a space in its name, and the types of the operands that naga spells out.
fn without_lines(signature: &str) -> String {
    let place = regex!(r"(?:^PATH[^:]* |(?:PATH )*)([A-Za-z0-9_.+-]+\.(?:c|cc|cpp|cxx|h|hpp|inl|rs|py)):[0-9]+(?::N)?");
    let signature = signature.split(" (of type ").next().unwrap_or(signature);
    let shorter: String = place.replace_all(signature, "$1").chars().take(MAX_CHARS).collect();
    shorter.trim_end().to_owned()
}

/// Drops the hash of a Rust function, and the number that a C compiler gives its copy of a function.
pub(super) fn without_build_marks(frames: &str) -> String {
    regex!(r"(?-u)::h[0-9a-f]{16}\b|\.(part|isra|constprop|llvm|lto_priv)\.[0-9]+|\.cold\b")
        .replace_all(frames, "")
        .into()
}

/// Today's signature for one that any release stored. One of today's stays as it is.
pub(crate) fn upgrade(stored: &str) -> String {
    let named = regex!(r"^signal ([0-9]+)").replace(stored, |found: &Captures| {
        found[1].parse().ok().and_then(signal_hook::low_level::signal_name).unwrap_or(&found[0]).to_owned()
    });
    let named = regex!(r" in memfd:.*").replace(&named, " in generated code");
    let (signal, message) = match named.split_once(" after ") {
        Some((signal, message)) if !signal.contains(' ') => (format!("{signal} after "), message),
        _ => (String::new(), &*named),
    };
    // Frames hold no line numbers, and are never cut.
    if regex!(r"^(SIG[A-Z0-9]+|[A-Za-z]+Sanitizer: \S+|does not finish) in |^output matches |^after ").is_match(&named)
        || named.split_once(" in ").is_some_and(|(message, _)| is_common_panic(message))
    {
        return without_build_marks(&named);
    }
    signal + &without_lines(message)
}

/// Whether it is a panic with one of the standard library's messages, which many places in one file can give.
pub(super) fn is_common_panic(signature: &str) -> bool {
    regex!(concat!(
        r"^\S+\.rs: (called `Option::unwrap\(\)` on a `None` value|index out of bounds: the len is N but the index is N",
        r"|internal error: entered unreachable code|not (yet )?implemented|explicit panic|no entry found for key",
        r"|attempt to [a-z ]+ (overflow|zero)|assertion `left [=!]= right` failed)$"
    ))
    .is_match(signature)
}

/// Whether it says too little without a place. Release 0.1 kept none for these, and nor does a machine that cannot find one.
pub(crate) fn needs_a_place(signature: &str) -> bool {
    signature == HANG || is_common_panic(signature)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_released_signature_becomes_todays() {
        for (released, today) in [
            ("lower.cpp:41: Assertion `node != N` failed in PATH", "lower.cpp: Assertion `node != N` failed in PATH"),
            ("mod.rs:120:N: no entry for key N", "mod.rs: no entry for key N"),
            ("PATH mod.rs:120:N: no entry for key N", "mod.rs: no entry for key N"),
            ("SIGABRT after error at a.cc:7: odd", "SIGABRT after error at a.cc: odd"),
            ("SIGSEGV in a::b < libc2.so+0x440", "SIGSEGV in a::b < libc2.so+0x440"),
            ("SIGSEGV in a::b::h2451eb69aa80eff1 < peel.isra.0.cold", "SIGSEGV in a::b < peel"),
            ("Add can't work with [N] (of type Vector) and [N] (of type Scalar)", "Add can't work with [N]"),
            ("SIGSEGV in memfd:swiftshader_jit (deleted)+0xc2d", "SIGSEGV in generated code"),
            ("output matches a.cpp:12", "output matches a.cpp:12"),
            #[cfg(unix)]
            ("signal 13", "SIGPIPE"),
        ] {
            assert_eq!(upgrade(released), today);
            assert_eq!(upgrade(today), today);
        }
    }

    #[test]
    fn a_long_message_is_cut_at_the_same_word_wherever_its_line_is() {
        let at = |line: u32| format!("a.cpp:{line}: {}", "word ".repeat(60));
        assert_eq!(normalise(&at(99)), normalise(&at(1000)));
        assert_eq!(upgrade(&at(99)[..240]), normalise(&at(1000)));
    }
}
