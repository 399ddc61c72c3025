//! Reads a target's output for what went wrong.

use std::sync::LazyLock;

use regex::Regex;

use super::backtrace;
use super::signature::normalise;

/// What programs say as they die, most telling first. The groups of a match make the signature.
static LAST_WORDS: LazyLock<[Regex; 9]> = LazyLock::new(|| {
    [
        r"panicked at (.*\n?.*)",
        r"(SPIR-V parsing FAILED:)\s*(?:In file (.*)\n)?(.*)",
        r"(\S+:[0-9]+: .*Assertion .*)",
        r"(?m)^((?:.*[^A-Za-z0-9_/.\n-])?(?:ASSERT(?:ION)?(?-u:\b)|[Aa]ssert(?:ion)?(?: *[:(]| .*(?:fail|violat))|[Ff]ailed assert).*)",
        r"(LLVM ERROR: .*|UNREACHABLE executed.*)",
        r"(terminate called after throwing.*(?:\n *what\(\):.*)?)",
        r"(\S+:[0-9]+:[0-9]+: runtime error: .*)",
        // Tint. What follows `error:` is the instruction that happens to meet the fault.
        r"(?m)^== (IR validation failed).*\n=+\n\S* ?error: (?:[a-z_.0-9]+: )?(.*?)(?:s? but .*)?$",
        r"(?i-u:(internal compiler error))(.*)",
    ]
    .map(|pattern| Regex::new(pattern).expect("the pattern is well formed"))
});

/// The message of an assertion, a panic, a sanitizer, Mesa or LLVM.
pub(crate) fn of_crash(output: &str) -> Option<String> {
    if let Some(report) = regex!(r"ERROR: ([A-Za-z]+Sanitizer: [A-Za-z-]+)").captures(output) {
        return Some(match backtrace::of_sanitizer(&output[report.get(0)?.end()..]) {
            Some(frames) => format!("{} in {frames}", &report[1]),
            None => report[1].to_owned(),
        });
    }
    let found = LAST_WORDS.iter().find_map(|pattern| pattern.captures(output))?;
    let groups: Vec<&str> = found.iter().skip(1).flatten().map(|group| group.as_str()).collect();
    Some(normalise(&groups.join(" ")))
}

/// Whether the sanitizer for undefined behaviour has spoken. It lets the program go on.
pub(crate) fn has_runtime_error(output: &str) -> bool {
    regex!(r"\.(?:c|cc|cpp|cxx|h|hpp|inl):[0-9]+:[0-9]+: runtime error: ").is_match(output)
}

/// The line that looks most like a complaint.
pub(super) fn complaint(output: &str) -> Option<&str> {
    let complains =
        regex!(r"(?i-u)error|fail|fatal|exception|invalid|cannot|could not|unsupported|not supported|\bbug\b");
    let lines = || output.lines().filter(|line| !is_warning(line));
    let labelled = lines().find(|line| regex!(r"(?i-u)\b(error|fatal) *:").is_match(line));
    let line = labelled.or_else(|| lines().find(|line| complains.is_match(line)))?;
    if !line.trim_end().ends_with(':') {
        return Some(line);
    }
    // A heading. If indented causes follow it, the last is the root.
    let below = || lines().skip_while(|other| *other != line).skip(1).filter(|it| !it.trim().is_empty());
    below().take_while(|it| it.starts_with([' ', '\t'])).last().or_else(|| below().next()).or(Some(line))
}

/// The gist of an error message. Quoted names are dropped too: they are the shader's.
pub(crate) fn of_error(output: &str) -> Option<String> {
    if let Some(cause) = of_annotated_source(output) {
        return Some(normalise(&regex!(r"`[^`]*`|'[^' ]*'").replace_all(cause, "'_'")));
    }
    let line = complaint(output).or_else(|| output.lines().rfind(|line| !line.trim().is_empty()))?;
    // glslang ends some messages with a bare name.
    let line = regex!(r"^(ERROR: .* : [a-z ]+): *[A-Za-z0-9_]+ *$").replace(line, "$1");
    Some(normalise(&regex!(r#"(^|[^A-Za-z])(?:'[^']*'|"[^"]*")"#).replace_all(&line, "$1'_'")))
}

/// naga draws the source that it rejects. Where its heading only names what is invalid, the last note is the cause.
fn of_annotated_source(output: &str) -> Option<&str> {
    let heading = complaint(output).filter(|_| output.contains("┌─"))?;
    let last_note = output.lines().rev().find_map(|line| line.trim_start().strip_prefix("= "));
    Some(last_note.filter(|_| heading.ends_with("is invalid")).unwrap_or(heading))
}

/// Whether the output says that the target knowingly lacks something.
pub(crate) fn is_polite_refusal(output: &str) -> bool {
    let refuses = regex!(
        r"(?i-u)unsupported|unimplemented|(not|n't|cannot)( yet| currently| be)? (support|implement)|only supported|supports [ -~]* only|no support for"
    );
    output.lines().any(|line| refuses.is_match(line) && !is_warning(line))
}

/// Whether the program could not write, through no fault of the module's.
pub(crate) fn lack_of_space(output: &str) -> Option<&str> {
    Some(regex!(r"No space left on device|Disk quota exceeded|Read-only file system").find(output)?.as_str())
}

fn is_warning(line: &str) -> bool {
    regex!(r"^[^A-Za-z]*(?i-u:warn|(note|info|remark):)").is_match(line)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_crash_is_known_by_its_message_alone() {
        for (output, signature) in [
            (
                "reading /tmp/a/1.spv\nopt: /src/opt/loop.cpp:88: void Peel(): Assertion `id != 17 && p == 0x7f00' failed.\n",
                "loop.cpp: void Peel(): Assertion `id != N && p == N' failed.",
            ),
            ("ASSERT: bad node %main_4 at 7ffd12ab in /tmp/x9/v.spv", "ASSERT: bad node %N at N in PATH"),
            (
                "thread 'main' (4711) panicked at src/front/spv/mod.rs:120:9:\nno entry for key 41\nnote: run with",
                "mod.rs: no entry for key N",
            ),
            (
                "SPIR-V parsing FAILED:\n    In file ../src/vtn_cfg.c:733\n    Invalid back edge to 9\n    88 bytes in",
                "SPIR-V parsing FAILED: vtn_cfg.c Invalid back edge to N",
            ),
            (
                "validate.cc:78 internal compiler error: \n===\n== IR validation failed before Dce:\n===\n\
                 :9:3 error: spirv.add: %39 is not in scope\n",
                "IR validation failed %N is not in scope",
            ),
            ("LLVM ERROR: Cannot select: 0x55d0: v8i32 = add", "LLVM ERROR: Cannot select: N: vNiN = add"),
            (
                "==81==ERROR: AddressSanitizer: heap-use-after-free on address 0x60\n    \
                 #0 0x55 in std::vector<int>::size() const /usr/v.h:9\n    #1 0x56 in Merge(Block*) /s/m.cpp:4:2\n\n\
                 freed by thread T0 here:\n    #0 0x57 in Other() /s/o.cpp:1\n",
                "AddressSanitizer: heap-use-after-free in Merge",
            ),
        ] {
            assert_eq!(of_crash(output).as_deref(), Some(signature));
        }
        assert_eq!(of_crash("Assertion failed in cc-x8Kq.ll"), of_crash("Assertion failed in cc-Zp0a.ll"));
        for output in
            ["error: 3 blocks have no terminator", "build-assert/cc: error: it failed", "cc 1 (assert enabled)"]
        {
            assert_eq!(of_crash(output), None);
        }
    }

    #[test]
    fn a_crash_keeps_its_name_in_a_build_with_other_lines_and_folders() {
        let places = [("src", 9), ("/home/a/b-1.2/src", 120), ("/my builds/x y/src", 1000), (r"C:\work\src", 77)];
        for form in [
            "thread 'main' panicked at FOLDER/lower.rs:LINE:LINE:\nodd phi",
            "thread 'main' panicked at 'odd phi', FOLDER/lower.rs:LINE:5\nnote: run with",
            "cc: FOLDER/lower.cpp:LINE: void Lower(): Assertion `phi' failed.",
            "UNREACHABLE executed at FOLDER/Lower.cpp:LINE!",
            "FOLDER/lower.cc:LINE:3: runtime error: shift exponent 40 is too large",
            "SPIR-V parsing FAILED:\n    In file FOLDER/vtn_cfg.c:LINE\n    Invalid back edge",
        ] {
            let names = places
                .map(|(folder, line)| of_crash(&form.replace("FOLDER", folder).replace("LINE", &line.to_string())));
            assert!(names[0].is_some() && names.iter().all(|name| *name == names[0]), "{names:?}");
        }
    }

    #[test]
    fn an_error_loses_the_shaders_names() {
        let of =
            |name: &str| of_error(&format!("warning: cannot guess\nerror: line 9: ID '{name}' can't be used\n  OpX"));
        assert_eq!(of("5[%colour]").unwrap(), "error: line N: ID '_' can't be used");
        assert_eq!(of("5[%colour]"), of("812[%812]"));
        assert_eq!(
            of_error("Could not parse:\n\n\tblock 4 is invalid\n\todd merge\nGiving up\n").unwrap(),
            "odd merge"
        );
        assert_eq!(of_error("ERROR: out.spv.frag:7: no").unwrap(), "ERROR: PATH:N: no");
        let of_glslang = |name: &str| of_error(&format!("ERROR: 0:7: '' : function does not return a value: {name}"));
        assert_eq!(of_glslang("horner"), of_glslang("_81"));
        assert_eq!(of_error("Compiling with 2 errors so far\nerror: odd phi").unwrap(), "error: odd phi");
        let drawn =
            "error: Function [0] 'f' is invalid\n ┌─ a.wgsl:1:1\n = Expression [5] is invalid\n = `i32` is odd\n";
        assert_eq!(of_error(drawn).unwrap(), "'_' is odd");
        assert_eq!(of_error(" \n"), None);
    }

    #[test]
    fn a_warning_is_no_refusal() {
        assert!(is_polite_refusal("error: Subgroups are not yet supported"));
        assert!(is_polite_refusal("It supports runtime arrays in buffers only"));
        assert!(!is_polite_refusal("warning: unsupported decoration\nerror: out of ids"));
        assert!(!is_polite_refusal("note: -g is not supported\nerror: out of ids"));
    }
}
