//! Names a crash that left no message, by the innermost frames that belong to the target itself.

use std::collections::BTreeMap;

const FRAMES_ASKED_FOR: usize = 120;
const FRAMES_KEPT: usize = 3;
/// In a full backtrace, a function that comes this often is part of a runaway recursion.
const CYCLE_REPEATS: usize = 8;

/// How many programs a wrapper may run before the one that crashes.
const WRAPPED_PROGRAMS: usize = 12;

/// Put before a command, this runs it and prints what [`of_gdb`] reads. The last `env` lets the command be a script.
pub(super) fn gdb_launcher(follows_children: bool) -> Vec<String> {
    let mut settings = vec!["debuginfod enabled off", "auto-load off", "width 0", "print frame-arguments presence"];
    let look = ["info proc mappings".into(), format!("backtrace {FRAMES_ASKED_FOR}")];
    let mut commands = [&["run".into()], &look[..]].concat();
    if follows_children {
        settings.extend(["follow-fork-mode child", "detach-on-fork off", "schedule-multiple on"]);
        // The debugger stops whenever a child ends, and there is no stack to show.
        let resume = [&["inferior 1".into(), "continue".into()], &look[..]].concat();
        commands.extend(std::iter::repeat_n(resume, WRAPPED_PROGRAMS).flatten());
    }
    let mut words = ["env", "SHELL=/bin/sh", "gdb", "-nx", "-batch"].map(String::from).to_vec();
    words.extend(settings.iter().flat_map(|setting| ["-iex".into(), format!("set {setting}")]));
    words.extend(commands.into_iter().flat_map(|command| ["-ex".into(), command]));
    words.extend(["--args", "env"].map(String::from));
    words
}

/// Whether the command started other programs, as a wrapper does, which the debugger did not follow.
pub(super) fn left_children(output: &str) -> bool {
    output.contains("[Detaching after")
}

/// What the debugger, following children, printed about the first to get a signal.
pub(super) fn first_crash(output: &str) -> Option<&str> {
    output.split_once(" received signal ")?.1.split("[Switching to inferior").next()
}

/// The backtrace alone, for a report.
pub(super) fn excerpt(output: &str) -> String {
    output.lines().filter(|line| regex!(r"^#[0-9]+ ").is_match(line)).take(24).flat_map(|line| [line, "\n"]).collect()
}

pub(super) fn of_gdb(output: &str) -> Option<String> {
    let hex = |digits: &str| u64::from_str_radix(digits, 16).ok();
    let mappings: Vec<_> = regex!(r"(?m)^ *0x([0-9a-f]+) +0x([0-9a-f]+) +0x[0-9a-f]+ +0x([0-9a-f]+) .*/(.+)$")
        .captures_iter(output)
        .filter_map(|it| Some((hex(&it[1])?..hex(&it[2])?, hex(&it[3])?, it.get(4)?.as_str().trim_end())))
        .collect();
    let mut frames = Vec::new();
    for frame in regex!(r"(?m)^#[0-9]+ +(?:0x([0-9a-f]+) in )?(.*?) \((?:\.\.\.)?\)").captures_iter(output) {
        let address = frame.get(1).and_then(|digits| hex(digits.as_str()));
        let place = address.and_then(|address| {
            let (range, offset, file) = mappings.iter().find(|(range, ..)| range.contains(&address))?;
            Some((*file, address - range.start + offset))
        });
        frames.push(match (&frame[2], place) {
            // The stack of a process that sends itself a signal, as scripts do, is only its interpreter's.
            ("kill" | "__GI_kill", _) if frames.is_empty() => return None,
            (_, Some((file, _)))
                if regex!(r"^(libc|libm|libstdc\+\+|libc\+\+|libgcc_s|libpthread|ld)[.-]").is_match(file) =>
            {
                None
            }
            // The offset in a stripped file is the same in every run of that build.
            ("??", Some((file, offset))) => Some(format!("{file}+{offset:#x}")),
            ("??", None) if frames.is_empty() => return Some("generated code".into()),
            ("??", None) => break,
            (function, _) => telling_name(function),
        });
    }
    summarise(frames)
}

/// Reads the first stack of a sanitizer's report.
pub(super) fn of_sanitizer(report: &str) -> Option<String> {
    let is_frame = |line: &&str| line.trim_start().starts_with('#');
    let stack = report.lines().skip_while(|line| !is_frame(line)).take_while(is_frame);
    summarise(stack.map(|line| telling_name(&regex!(r" in (.*) \S+$").captures(line)?[1])).collect())
}

/// `None` stands for a frame that tells nothing.
fn summarise(frames: Vec<Option<String>>) -> Option<String> {
    let mut repeats: BTreeMap<&str, usize> = BTreeMap::new();
    frames.iter().flatten().for_each(|name| *repeats.entry(name).or_default() += 1);
    let cycle: Vec<&str> =
        repeats.into_iter().filter(|(_, count)| *count >= CYCLE_REPEATS).map(|(name, _)| name).collect();
    if frames.len() >= FRAMES_ASKED_FOR && !cycle.is_empty() {
        // Where in the cycle the stack ran out is chance.
        return Some(format!("a recursion through {}", cycle.join(", ")));
    }
    let innermost: Vec<&str> = frames.iter().flatten().take(FRAMES_KEPT).map(String::as_str).collect();
    (!innermost.is_empty()).then(|| innermost.join(" < "))
}

/// A function's name without types, unless it is the standard library's or an iterator's.
fn telling_name(function: &str) -> Option<String> {
    let mut depth = 0_usize;
    let outside_brackets = |c: &char| {
        let opens = "<([{".contains(*c);
        depth += usize::from(opens);
        let outside = depth == 0;
        depth = depth.saturating_sub(usize::from(">)]}".contains(*c)));
        outside
    };
    let bare: String = function.replace("(anonymous namespace)::", "").chars().filter(outside_brackets).collect();
    let name = bare.split_whitespace().rfind(|word| *word != "const")?.trim_matches(':');
    let plumbing = regex!(
        r"^(std::|core::|alloc::|_|operator|(raise|abort|malloc|free|mem(cpy|move|set))$)|[Ii]terator|::(ForEach|WhileEach)[A-Za-z]*$"
    );
    (!name.is_empty() && !plumbing.is_match(name)).then(|| name.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    const MAPPINGS: &str = "  0x1000  0x2000  0x1000  0x400  r-xp   /usr/lib/libdriver.so\n  \
                            0x5000  0x6000  0x1000    0x0  r-xp   /usr/lib/libc.so.6\n";

    #[test]
    fn library_and_iterator_frames_are_passed_over() {
        let stack = "#0  0x5010 in ?? () from /usr/lib/libc.so.6\n\
                     #1  0x1010 in void std::vector<int, std::allocator<int> >::grow<int>(int&&) () from x\n\
                     #2  0x1020 in opt::UptrIterator<Block>::next() () from x\n\
                     #3  0x1030 in opt::Loop::Header(std::set<int> const&) const () from x\n\
                     #4  0x1040 in ?? () from x\n\
                     #5  peel (...) at peel.c:7\n\
                     #6  0x1060 in main ()\n";
        assert_eq!(of_gdb(&format!("{MAPPINGS}{stack}")).unwrap(), "opt::Loop::Header < libdriver.so+0x440 < peel");
        assert_eq!(of_gdb("No stack.\n"), None);
    }

    #[test]
    fn a_stack_overflow_is_known_by_its_cycle() {
        let overflow = |leaf: &str, phase: usize| {
            let name = |depth: usize| if depth == 0 { leaf } else { ["emit", "visit"][(depth + phase) % 2] };
            of_gdb(
                &(0..FRAMES_ASKED_FOR)
                    .map(|depth| format!("#{depth}  0x9 in {} ()\n", name(depth)))
                    .collect::<String>(),
            )
        };
        assert_eq!(overflow("hash", 0).unwrap(), "a recursion through emit, visit");
        assert_eq!(overflow("hash", 0), overflow("lookup", 1));
    }
}
