//! A result in full: a line for each word that was written.

use std::fmt;

use super::results::{Output, Results};

/// Shows as indented lines, in order of entry point, place and offset.
pub(crate) struct Listing<'a>(pub &'a Results);

/// The offset and size of each word that was written, or of its parts where they are not all determined.
fn scalars(output: &Output) -> Vec<(usize, usize)> {
    let mut scalars: Vec<_> = output.loose.iter().map(|loose| (loose.offset, loose.size)).collect();
    // Only the reference knows of a store that changes nothing.
    for word in output.changes().map(|(word, _)| word).chain(output.writers.words()) {
        let bytes = 4 * word..output.contents.len().min(4 * word + 4);
        if output.loose_at(bytes.start, bytes.len()).is_empty() {
            scalars.push((bytes.start, bytes.len()));
        } else {
            scalars.extend(bytes.filter(|byte| output.loose_at(*byte, 1).is_empty()).map(|byte| (byte, 1)));
        }
    }
    scalars.sort_unstable();
    scalars.dedup();
    scalars
}

impl fmt::Display for Listing<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Results { outputs, spoiled, .. } = self.0;
        if spoiled.is_some() {
            return writeln!(f, "  everywhere: any value");
        }
        let has_several_jobs = outputs.iter().any(|output| output.job > 0);
        for output in outputs {
            let job = if has_several_jobs { format!("entry point {}, ", output.job) } else { String::new() };
            for (offset, size) in scalars(output) {
                let (place, allowed) = (output.place, output.allowed(offset, size).describe(size));
                write!(f, "  {job}{place}, bytes {offset}-{}: {allowed}", offset + size - 1)?;
                match output.loose_at(offset, size) {
                    [loose] => writeln!(f, " (depends on {})", loose.cause.phrase())?,
                    _ => writeln!(f)?,
                }
            }
        }
        Ok(())
    }
}
