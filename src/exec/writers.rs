//! What wrote each word of an output. Few are ever asked for, so they are kept as numbers.

use std::fmt;

use rustc_hash::FxHashMap;

use super::allowed::Site;
use super::grid::{Grid, Invocation};

/// What wrote a word last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Writer {
    pub invocation: Invocation,
    pub site: Site,
}

impl fmt::Display for Writer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, {}", self.site, self.invocation)
    }
}

/// A store by invocation number `who`. The executor numbers the instructions as it likes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Store {
    pub who: u32,
    pub instruction: u32,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Writers {
    grid: Option<Grid>,
    /// By the index of the word, in order.
    stores: Vec<(u32, Store)>,
    sites: FxHashMap<u32, Site>,
}

impl Writers {
    pub fn new(grid: Grid) -> Self {
        Self { grid: Some(grid), ..Self::default() }
    }

    /// Words must come in order. The first store that is added for one stands.
    #[inline]
    pub fn add(&mut self, word: usize, store: Store, site: impl FnOnce() -> Site) {
        if self.stores.last().is_none_or(|(last, _)| *last as usize != word) {
            self.sites.entry(store.instruction).or_insert_with(site);
            self.stores.push((word as u32, store));
        }
    }

    pub fn is_empty(&self) -> bool {
        self.stores.is_empty()
    }

    /// The index of each word that was written, in order.
    pub fn words(&self) -> impl Iterator<Item = usize> {
        self.stores.iter().map(|(word, _)| *word as usize)
    }

    pub fn get(&self, word: usize) -> Option<Writer> {
        let (_, store) = self.stores[self.stores.binary_search_by_key(&word, |(word, _)| *word as usize).ok()?];
        Some(Writer { invocation: self.grid?.invocation(store.who), site: self.sites[&store.instruction] })
    }
}
