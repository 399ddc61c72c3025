//! Puts a stack in a few words: the innermost frames that belong to the target itself.

use std::collections::BTreeMap;

use regex::{Captures, Regex};

use super::signature::without_build_marks;

pub(super) const FRAMES_ASKED_FOR: usize = 120;
const FRAMES_KEPT: usize = 3;
/// In a full backtrace, a function that comes this often is part of a runaway recursion.
const CYCLE_REPEATS: usize = 8;

/// The place of code that no file holds, which a driver's compiler made.
pub(super) const GENERATED_CODE: &str = "generated code";

/// The backtrace alone, for a report.
pub(super) fn excerpt(output: &str) -> String {
    output.lines().filter(|line| regex!(r"^#[0-9]+ ").is_match(line)).take(24).flat_map(|line| [line, "\n"]).collect()
}

struct Frame<'text> {
    /// `None` where there are no symbols.
    function: Option<&'text str>,
    /// The file that holds the code, and the offset in it, which is the same in every run of that build.
    place: Option<(&'text str, u64)>,
}

impl Frame<'_> {
    fn is_generated(&self) -> bool {
        self.function.is_none() && self.place.is_none()
    }

    fn is_in(&self, files: &Regex) -> bool {
        self.place.is_some_and(|(file, _)| files.is_match(file))
    }

    fn name(&self) -> Option<String> {
        if self.is_in(regex!(r"^(libc|libm|libstdc\+\+|libc\+\+|libgcc_s|libpthread|ld)[.-]")) {
            return None;
        }
        self.function.map_or_else(|| self.place.map(|(file, offset)| format!("{file}+{offset:#x}")), telling_name)
    }
}

/// The frames in `stack`, placed by the mappings that the debugger printed in `output`.
fn frames<'text>(output: &'text str, stack: &'text str) -> Vec<Frame<'text>> {
    let hex = |digits: &str| u64::from_str_radix(digits, 16).ok();
    let mappings: Vec<_> = regex!(r"(?m)^ *0x([0-9a-f]+) +0x([0-9a-f]+) +0x[0-9a-f]+ +0x([0-9a-f]+) .*/(.+)$")
        .captures_iter(output)
        .filter_map(|it| Some((hex(&it[1])?..hex(&it[2])?, hex(&it[3])?, it.get(4)?.as_str().trim_end())))
        // Some drivers keep the code that they make in a file of memory.
        .filter(|(_, _, file)| !file.starts_with("memfd:"))
        .collect();
    let frame = |found: Captures<'text>| {
        let address = found.get(1).and_then(|digits| hex(digits.as_str()));
        let place = address.and_then(|address| {
            let (range, offset, file) = mappings.iter().find(|(range, ..)| range.contains(&address))?;
            Some((*file, address - range.start + offset))
        });
        Frame { function: found.get(2).map(|name| name.as_str()).filter(|name| *name != "??"), place }
    };
    regex!(r"(?m)^#[0-9]+ +(?:0x([0-9a-f]+) in )?(.*?) \((?:\.\.\.)?\)").captures_iter(stack).map(frame).collect()
}

/// Where a program crashed, from what the debugger printed.
pub(super) fn of_crash(output: &str) -> Option<String> {
    let frames = frames(output, output);
    // The stack of a process that sends itself a signal, as scripts do, is only its interpreter's.
    if matches!(frames.first()?.function, Some("kill" | "__GI_kill")) { None } else { innermost(&frames) }
}

/// Where a program hangs. `stack` is the part of `output` that starts at the frame which does not return.
pub(super) fn of_hang(output: &str, stack: &str) -> Option<String> {
    let mut frames = frames(output, stack);
    // Every script hangs in the same few functions.
    let interpreters =
        regex!(r"^(lib)?((ba|da|z|k)?sh|busybox|sleep|cat|tail|ssh|[gm]?awk|python|perl|ruby|node)([0-9.-]|$)");
    if frames.iter().any(|frame| frame.is_in(interpreters)) {
        return None;
    }
    // Where in its loop the program was stopped is chance.
    if frames.first().is_some_and(|frame| frame.function.is_none() && frame.place.is_some()) {
        frames.remove(0);
    }
    // So is how deep a recursion has got, which leaves its outermost call.
    let recurs = |index: &usize| {
        let name = frames[*index].name();
        name.is_some() && frames[..*index].iter().any(|inner| inner.name() == name)
    };
    if let Some(outermost) = (0..frames.len()).rfind(recurs).filter(|_| frames.len() < FRAMES_ASKED_FOR) {
        frames.drain(..outermost);
    }
    innermost(&frames)
}

fn innermost(frames: &[Frame]) -> Option<String> {
    let names: Vec<_> = frames.iter().take_while(|frame| !frame.is_generated()).map(Frame::name).collect();
    let is_generated = names.len() < frames.len() && names.iter().all(Option::is_none);
    if is_generated { Some(GENERATED_CODE.into()) } else { summarise(names) }
}

/// The function that panicked, from what `RUST_BACKTRACE=1` prints.
pub(super) fn of_panic(output: &str) -> Option<String> {
    let stack = output.split_once("stack backtrace:")?.1;
    let functions = regex!(r"(?m)^ +[0-9]+: (.+)$").captures_iter(stack);
    // A method of a trait is spelled with its type in brackets, and an inherent one may be.
    let own = functions.filter(|it| !regex!(r"^<\S+ as (core|std|alloc)::(slice|ops::index)").is_match(&it[1]));
    let mut names = own.filter_map(|it| telling_name(&regex!(r"^<([A-Za-z0-9_:]+).*>::").replace(&it[1], "$1::")));
    names.find(|name| name.contains("::") && !name.starts_with("hashbrown::"))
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
    (!name.is_empty() && !plumbing.is_match(name)).then(|| without_build_marks(name))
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
        assert_eq!(of_crash(&format!("{MAPPINGS}{stack}")).unwrap(), "opt::Loop::Header < libdriver.so+0x440 < peel");
        assert_eq!(of_crash("No stack.\n"), None);
    }

    #[test]
    fn a_hang_is_known_by_what_does_not_change_between_samples() {
        let hang = |stack: &str| of_hang(&format!("{MAPPINGS} 0x7000 0x8000 0x1000 0x0 r-xp /bin/dash\n"), stack);
        assert_eq!(hang("#0  0x1010 in ?? ()\n#1  0x1040 in ?? ()\n").unwrap(), "libdriver.so+0x440");
        assert_eq!(hang("#0  0x1010 in Peel ()\n#1  0x1040 in Run ()\n").unwrap(), "Peel < Run");
        let recursion =
            "#0  0x1 in Emit ()\n#1  0x1 in Visit ()\n#2  0x1 in Emit ()\n#3  0x1 in Visit ()\n#4  0x1 in Run ()\n";
        assert_eq!(hang(recursion).unwrap(), "Visit < Run");
        assert_eq!(hang("#0  0x9999 in ?? ()\n#1  0x1040 in Run ()\n").unwrap(), GENERATED_CODE);
        assert_eq!(hang("#0  0x5010 in read ()\n#1  0x7040 in ?? ()\n"), None);
    }

    #[test]
    fn a_panic_is_placed_in_the_first_function_of_the_program() {
        let output = "stack backtrace:\n   0: __rustc::rust_begin_unwind\n   1: core::panicking::panic\n   \
                      2: <usize as core::slice::index::SliceIndex<[T]>>::index\n   \
                      3: <cc::back::Writer<W>>::write_expr::{{closure}}\n             at ./a.rs:1:2\n   4: cc::main\n";
        assert_eq!(of_panic(output).unwrap(), "cc::back::Writer::write_expr");
    }

    #[test]
    fn a_stack_overflow_is_known_by_its_cycle() {
        let overflow = |leaf: &str, phase: usize| {
            let name = |depth: usize| if depth == 0 { leaf } else { ["emit", "visit"][(depth + phase) % 2] };
            of_crash(
                &(0..FRAMES_ASKED_FOR)
                    .map(|depth| format!("#{depth}  0x9 in {} ()\n", name(depth)))
                    .collect::<String>(),
            )
        };
        assert_eq!(overflow("hash", 0).unwrap(), "a recursion through emit, visit");
        assert_eq!(overflow("hash", 0), overflow("lookup", 1));
    }
}
