//! Numbers a module's ids from 1, for the reader's sake.

use rustc_hash::FxHashMap;

use crate::ir::Module;
use crate::ir::grammar::{self, Word};

/// The words with each id numbered by its definition's place. `None` if the grammar cannot say which words are ids.
pub(super) fn renumbered(module: &Module) -> Option<Vec<u32>> {
    let mut words = module.to_words();
    let (mut numbers, mut places, mut at) = (FxHashMap::default(), Vec::new(), 5);
    while let Some(&first) = words.get(at) {
        let (entry, end) = (grammar::lookup(first & 0xFFFF)?, at + (first >> 16) as usize);
        let (has_type, has_result) = grammar::results(entry);
        let operands = at + 1 + usize::from(has_type) + usize::from(has_result);
        if has_result {
            numbers.insert(words[operands - 1], numbers.len() as u32 + 1);
        }
        let mut classes = Vec::new();
        grammar::classify(entry, &words[operands..end], module, |class, _| classes.push(class)).ok()?;
        if classes.contains(&Word::Unknown) {
            return None;
        }
        let ids = (operands..end).zip(classes).filter(|(_, class)| *class == Word::Id);
        places.extend((at + 1..operands).chain(ids.map(|(place, _)| place)));
        at = end;
    }
    for place in places {
        words[place] = *numbers.get(&words[place])?;
    }
    words[3] = numbers.len() as u32 + 1;
    Some(words)
}
