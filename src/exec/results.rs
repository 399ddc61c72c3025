//! What a module wrote, and how two such results compare.

use std::fmt;

use xxhash_rust::xxh3::Xxh3;

use super::allowed::{Allowed, Loose};
use super::format::Format;
use super::job::{Bytes, Job, Place};
use super::picture::Picture;
use super::writers::{Writer, Writers};

/// How many wrong scalars a difference lists when it is shown.
const LISTED: usize = 8;

#[derive(Clone, Debug, Default)]
pub(crate) struct Results {
    pub outputs: Vec<Output>,
    /// Why the reference can vouch for no word at all.
    pub spoiled: Option<String>,
    /// The fuel that the reference used.
    pub work: u64,
}

#[derive(Clone, Debug)]
pub(crate) struct Output {
    /// The index of the job, among those of the module.
    pub job: usize,
    pub place: Place,
    /// Where a scalar is loose, this is the middle of its range, or what was there before.
    pub contents: Vec<u8>,
    /// In order of offset, and apart. Only the reference gives any.
    pub loose: Vec<Loose>,
    /// Only the reference gives any.
    pub writers: Writers,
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

/// How many of the words that the reference wrote are of each sort. A word counts as its least known part.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Census {
    pub determined: usize,
    pub ranged: usize,
    pub open: usize,
    pub undefined: usize,
}

fn exactly(bytes: &[u8]) -> Allowed {
    Allowed::exactly(bytes.iter().rev().fold(0, |all, byte| all << 8 | u64::from(*byte)))
}

impl Output {
    /// The index and new value of each word that the shader changed.
    pub(super) fn changes(&self) -> impl Iterator<Item = (usize, &[u8])> {
        let words = self.contents.chunks(4).zip(self.initial.chunks(4)).enumerate();
        words.filter_map(|(index, (new, old))| (new != old).then_some((index, new)))
    }

    pub fn picture(&self) -> Option<Picture> {
        Some(Picture { width: self.picture_width?, pixels: self.contents.clone() })
    }

    fn untouched(&self) -> Self {
        Self { contents: self.initial.clone(), loose: Vec::new(), writers: Writers::default(), ..self.clone() }
    }

    /// What last wrote the word that holds the byte at `offset`.
    pub fn writer(&self, offset: usize) -> Option<Writer> {
        self.writers.get(offset / 4)
    }

    /// The loose scalars that overlap `size` bytes at `offset`.
    pub fn loose_at(&self, offset: usize, size: usize) -> &[Loose] {
        let later = &self.loose[self.loose.partition_point(|loose| loose.offset + loose.size <= offset)..];
        &later[..later.partition_point(|loose| loose.offset < offset + size)]
    }

    /// What a scalar of up to 8 bytes may hold. Past the end, that is anything.
    pub fn allowed(&self, offset: usize, size: usize) -> Allowed {
        match self.loose_at(offset, size) {
            [] => self.contents.get(offset..offset + size).map_or(Allowed::Open, exactly),
            [loose] if (loose.offset, loose.size) == (offset, size) => loose.allowed,
            some if some.iter().any(|loose| loose.allowed == Allowed::Undefined) => Allowed::Undefined,
            _ => Allowed::Open,
        }
    }

    fn is_changed(&self, offset: usize, size: usize) -> bool {
        self.contents.get(offset..offset + size) != self.initial.get(offset..offset + size)
    }

    /// The scalars of `actual` that this output rules out, in order.
    fn mismatches(&self, actual: &Self) -> Vec<Mismatch> {
        if self.contents == actual.contents && self.loose == actual.loose {
            return Vec::new();
        }
        let mut scalars: Vec<_> = self.loose.iter().chain(&actual.loose).map(|it| (it.offset, it.size)).collect();
        let is_loose = |offset, size| [self, actual].iter().any(|it| !it.loose_at(offset, size).is_empty());
        for (word, bytes) in self.changes().chain(actual.changes()) {
            if is_loose(4 * word, 4) {
                scalars.extend((4 * word..4 * word + bytes.len()).filter(|at| !is_loose(*at, 1)).map(|at| (at, 1)));
            } else {
                scalars.push((4 * word, bytes.len()));
            }
        }
        scalars.sort_unstable();
        scalars.dedup();
        let mismatch = |(offset, size)| {
            // One module may declare less of a buffer than the other, and so leaves the rest as it was.
            let allowed = |own: &Self, other: &Self| match other.initial.get(offset..offset + size) {
                Some(initial) if own.contents.len() < offset + size => exactly(initial),
                _ => own.allowed(offset, size),
            };
            let (expected, found) = (allowed(self, actual), allowed(actual, self));
            let is_touched = is_loose(offset, size) || self.is_changed(offset, size) || actual.is_changed(offset, size);
            (is_touched && expected.excludes(found, size)).then_some(Mismatch { offset, size, expected, actual: found })
        };
        scalars.into_iter().filter_map(mismatch).collect()
    }

    /// Why a scalar is loose: its place, its cause and what wrote it.
    fn explain(&self, loose: &Loose) -> String {
        let Loose { offset, size, allowed, cause, origin } = *loose;
        let origin = origin.map(|site| format!(", from {site}")).unwrap_or_default();
        let writer = self.writer(offset).map(|writer| format!("; written by {writer}")).unwrap_or_default();
        let (place, allowed, cause) = (self.place, allowed.describe(size), cause.phrase());
        format!("{place}, byte {offset} may hold {allowed}: it depends on {cause}{origin}{writer}")
    }
}

/// One output of two runs that disagree.
#[derive(Clone, Debug)]
pub(crate) struct Difference {
    pub expected: Output,
    pub actual: Output,
    /// At least one, in order.
    pub mismatches: Vec<Mismatch>,
}

/// A word, or where ranges are involved a scalar, that is wrong.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Mismatch {
    /// Both in bytes.
    pub offset: usize,
    pub size: usize,
    pub expected: Allowed,
    pub actual: Allowed,
}

impl Difference {
    pub fn first(&self) -> Mismatch {
        self.mismatches[0]
    }

    /// What wrote the first wrong word in the expected run. `None` if that run left it alone, or was a driver's.
    pub fn writer(&self) -> Option<Writer> {
        self.expected.writer(self.first().offset)
    }
}

impl Results {
    /// Adds what job number `index` left in each of its writable resources.
    pub fn add(&mut self, index: usize, job: &Job, contents: Vec<Bytes>) {
        self.outputs.extend(job.writables().into_iter().zip(contents).map(|(writable, contents)| Output {
            job: index,
            place: writable.place,
            contents: contents.0,
            loose: Vec::new(),
            writers: Writers::default(),
            initial: writable.initial.to_vec(),
            picture_width: writable.image.filter(|image| image.format == Format::RGBA8).map(|image| image.extent[0]),
        }));
    }

    /// Covers only what changed, so a resource that one module names and leaves alone, and another lacks, is no
    /// difference. The reference's hash means something only if it [is determined](Self::is_determined).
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

    /// Whether every word has one right value.
    pub fn is_determined(&self) -> bool {
        self.spoiled.is_none() && self.outputs.iter().all(|output| output.loose.is_empty())
    }

    /// Why it is not determined: the first undefined scalar, or else the first open one, or else the first range.
    pub fn doubt(&self) -> Option<String> {
        let all = self.outputs.iter().flat_map(|output| output.loose.iter().map(move |loose| (output, loose)));
        let gravest = all.min_by_key(|(_, it)| (it.allowed != Allowed::Undefined, it.allowed != Allowed::Open));
        self.spoiled.clone().or_else(|| gravest.map(|(output, loose)| output.explain(loose)))
    }

    /// All zero if the result is spoiled.
    pub fn census(&self) -> Census {
        let mut census = Census::default();
        for output in self.outputs.iter().filter(|_| self.spoiled.is_none()) {
            for word in output.writers.words() {
                let loose = output.loose_at(4 * word, 4);
                let has = |allowed| loose.iter().any(|loose| loose.allowed == allowed);
                *match loose {
                    [] => &mut census.determined,
                    _ if has(Allowed::Undefined) => &mut census.undefined,
                    _ if has(Allowed::Open) => &mut census.open,
                    _ => &mut census.ranged,
                } += 1;
            }
        }
        census
    }

    /// The first colour output, or else the first storage image, that is 8-bit RGBA.
    pub fn picture(&self) -> Option<Picture> {
        let pictures = self.outputs.iter().filter(|output| output.picture_width.is_some());
        pictures.min_by_key(|output| (output.contents == output.initial, output.job, output.place))?.picture()
    }

    /// The first output in which `actual` cannot be right if `self` is: a word differs, two ranges are apart, or a
    /// value is undefined that should not be. What is open on either side is no difference.
    pub fn difference(&self, actual: &Self) -> Option<Difference> {
        fn find<'a>(results: &'a Results, like: &Output) -> Option<&'a Output> {
            results.outputs.iter().find(|output| (output.job, output.place) == (like.job, like.place))
        }
        let compare = |expected: &Output, actual: &Output| {
            let mismatches = expected.mismatches(actual);
            (!mismatches.is_empty()).then(|| Difference {
                expected: expected.clone(),
                actual: actual.clone(),
                mismatches,
            })
        };
        if self.spoiled.is_some() || actual.spoiled.is_some() {
            return None;
        }
        let shared = self.outputs.iter().find_map(|expected| match find(actual, expected) {
            Some(actual) => compare(expected, actual),
            None => compare(expected, &expected.untouched()),
        });
        let mut extra = actual.outputs.iter().filter(|output| find(self, output).is_none());
        shared.or_else(|| extra.find_map(|output| compare(&output.untouched(), output)))
    }
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let wrong = self.mismatches.chunk_by(|a, b| a.offset / 4 == b.offset / 4).count();
        write!(f, "{}: {wrong} of {} words differ", self.expected.place, self.expected.contents.len() / 4)?;
        for &Mismatch { offset, size, expected, actual } in self.mismatches.iter().take(LISTED) {
            write!(f, "\n  at byte {offset}: expected {}, got {}", expected.describe(size), actual.describe(size))?;
        }
        if let Some(writer) = self.writer() {
            write!(f, "\n  the first is written by {writer}")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arithmetic::Cause;

    fn buffer(binding: u32, contents: [u8; 8]) -> Output {
        Output {
            job: 0,
            place: Place::Descriptor { set: 0, binding, element: 0 },
            contents: contents.to_vec(),
            loose: Vec::new(),
            writers: Writers::default(),
            initial: vec![0; 8],
            picture_width: None,
        }
    }

    fn results(outputs: &[Output]) -> Results {
        Results { outputs: outputs.to_vec(), ..Results::default() }
    }

    #[test]
    fn only_changes_count_and_their_place_matters() {
        let written = results(&[buffer(1, [7, 0, 0, 0, 0, 0, 0, 0])]);
        let with_idle_buffer = results(&[buffer(0, [0; 8]), written.outputs[0].clone()]);
        assert_eq!(written.hash(), with_idle_buffer.hash());
        assert!(written.difference(&with_idle_buffer).is_none());

        for elsewhere in [buffer(2, [7, 0, 0, 0, 0, 0, 0, 0]), buffer(1, [0, 0, 0, 0, 7, 0, 0, 0])] {
            let elsewhere = results(&[elsewhere]);
            assert_ne!(written.hash(), elsewhere.hash());
            let text = written.difference(&elsewhere).unwrap().to_string();
            assert!(text.contains("at byte 0: expected 0x00000007, got 0x00000000"), "{text}");
        }
    }

    #[test]
    fn a_loose_byte_leaves_its_neighbours_binding() {
        let with = |allowed| {
            let loose = vec![Loose { offset: 1, size: 1, allowed, cause: Cause::Rounding, origin: None }];
            results(&[Output { loose, ..buffer(0, [1, 5, 3, 4, 0, 0, 0, 0]) }])
        };
        let wrong_byte = |expected: &Results, bytes: [u8; 2]| {
            let actual = results(&[buffer(0, [1, bytes[0], bytes[1], 4, 0, 0, 0, 0])]);
            expected.difference(&actual).map(|difference| difference.first().offset)
        };
        let range = with(Allowed::Bits { low: 5, extent: 1 });
        assert_eq!([[6, 3], [7, 3], [5, 9]].map(|bytes| wrong_byte(&range, bytes)), [None, Some(1), Some(2)]);
        assert_eq!([[0, 3], [0, 9]].map(|bytes| wrong_byte(&with(Allowed::Open), bytes)), [None, Some(2)]);
        assert!(range.difference(&with(Allowed::Undefined)).is_some());
        assert!(range.difference(&with(Allowed::Open)).is_none());
        assert!(with(Allowed::Undefined).difference(&range).is_none());
    }
}
