//! What a module wrote, and how two such results compare.

use std::fmt;

use xxhash_rust::xxh3::Xxh3;

use super::format::Format;
use super::job::{Bytes, Job, Place};
use super::picture::Picture;

#[derive(Clone, Debug, Default)]
pub(crate) struct Results {
    pub outputs: Vec<Output>,
}

#[derive(Clone, Debug)]
pub(crate) struct Output {
    /// The index of the job, among those of the module.
    pub job: usize,
    pub place: Place,
    pub contents: Vec<u8>,
    initial: Vec<u8>,
    /// The width, if it is an image of 8-bit RGBA.
    picture_width: Option<u32>,
}

/// Names a result in 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Hash(u64);

impl fmt::Display for Hash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl Output {
    /// The index and new value of each word that the shader changed.
    fn changes(&self) -> impl Iterator<Item = (usize, &[u8])> {
        let words = self.contents.chunks(4).zip(self.initial.chunks(4)).enumerate();
        words.filter_map(|(index, (new, old))| (new != old).then_some((index, new)))
    }

    pub fn picture(&self) -> Option<Picture> {
        Some(Picture { width: self.picture_width?, pixels: self.contents.clone() })
    }

    fn untouched(&self) -> Self {
        Self { contents: self.initial.clone(), ..self.clone() }
    }
}

/// One output of two runs that disagree.
pub(crate) struct Difference {
    pub expected: Output,
    pub actual: Output,
}

impl Results {
    /// Adds what the driver read back after job number `index`.
    pub fn add(&mut self, index: usize, job: &Job, contents: Vec<Bytes>) {
        self.outputs.extend(job.writables().into_iter().zip(contents).map(|(writable, contents)| Output {
            job: index,
            place: writable.place,
            contents: contents.0,
            initial: writable.initial.to_vec(),
            picture_width: writable.image.filter(|image| image.format == Format::RGBA8).map(|image| image.extent[0]),
        }));
    }

    /// Covers only what changed, so a resource that one module names and leaves alone, and another lacks, is no
    /// difference.
    pub fn hash(&self) -> Hash {
        let mut hasher = Xxh3::new();
        for output in self.outputs.iter().filter(|output| output.contents != output.initial) {
            let mut bytes = format!("{} {}\n", output.job, output.place).into_bytes();
            for (index, word) in output.changes() {
                bytes.extend_from_slice(&(index as u32).to_le_bytes());
                bytes.extend_from_slice(word);
            }
            hasher.update(&bytes);
        }
        Hash(hasher.digest())
    }

    /// The first colour output, or else the first storage image, that is 8-bit RGBA.
    pub fn picture(&self) -> Option<Picture> {
        let pictures = self.outputs.iter().filter(|output| output.picture_width.is_some());
        pictures.min_by_key(|output| (output.contents == output.initial, output.job, output.place))?.picture()
    }

    /// The first output in which `actual` differs. If `tolerant`, only pictures count, and only if they are not alike.
    pub fn difference(&self, actual: &Self, tolerant: bool) -> Option<Difference> {
        let twin = |output: &Output, others: &Self| {
            let found = others.outputs.iter().find(|other| (other.job, other.place) == (output.job, output.place));
            found.cloned().unwrap_or_else(|| output.untouched())
        };
        let differ = |Difference { expected, actual }: &Difference| match (expected.picture(), actual.picture()) {
            (Some(expected), Some(actual)) if tolerant => !expected.is_like(&actual),
            _ => !tolerant && expected.contents != actual.contents && expected.changes().ne(actual.changes()),
        };
        (self.outputs.iter().chain(&actual.outputs))
            .map(|output| Difference { expected: twin(output, self), actual: twin(output, actual) })
            .find(differ)
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = |output: &Output| Bytes(output.contents.clone()).to_words();
        let (expected, actual) = (words(&self.expected), words(&self.actual));
        let differing: Vec<_> = expected.iter().zip(&actual).enumerate().filter(|(_, (a, b))| a != b).collect();
        write!(f, "{}: {} of {} words differ", self.expected.place, differing.len(), expected.len())?;
        for (index, (expected, actual)) in differing.iter().take(8) {
            write!(f, "\n  at byte {}: expected {expected:#010x}, got {actual:#010x}", 4 * index)?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn buffer(binding: u32, contents: [u8; 8]) -> Output {
        let place = Place::Descriptor { set: 0, binding, element: 0 };
        Output { job: 0, place, contents: contents.to_vec(), initial: vec![0; 8], picture_width: None }
    }

    #[test]
    fn only_changes_count_and_their_place_matters() {
        let written = Results { outputs: vec![buffer(1, [7, 0, 0, 0, 0, 0, 0, 0])] };
        let with_idle_buffer = Results { outputs: vec![buffer(0, [0; 8]), written.outputs[0].clone()] };
        assert_eq!(written.hash(), with_idle_buffer.hash());
        assert!(written.difference(&with_idle_buffer, false).is_none());

        for elsewhere in [buffer(2, [7, 0, 0, 0, 0, 0, 0, 0]), buffer(1, [0, 0, 0, 0, 7, 0, 0, 0])] {
            let elsewhere = Results { outputs: vec![elsewhere] };
            assert_ne!(written.hash(), elsewhere.hash());
            let text = written.difference(&elsewhere, false).unwrap().to_string();
            assert!(text.contains("at byte 0: expected 0x00000007, got 0x00000000"), "{text}");
        }
    }
}
