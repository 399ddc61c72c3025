//! An arena whose entries are put in order by doubly linked lists, and can be compared in constant time.

use std::ops::{Index, IndexMut};

use super::handles::with_room;

const NIL: u32 = u32::MAX;
/// The distance between the keys of neighbours in a freshly numbered list.
const STRIDE: u64 = 1 << 36;
const FIRST_KEY: u64 = 1 << 62;

fn some(node: u32) -> Option<u32> {
    (node != NIL).then_some(node)
}

/// Most queries want both what an entry is and where, so the two share a bounds check and start one cache line.
#[derive(Clone)]
#[repr(C, align(64))]
struct Node<Owner, Data> {
    place: Links<Owner>,
    data: Data,
}

#[derive(Clone, Copy)]
struct Links<Owner> {
    key: u64,
    prev: u32,
    next: u32,
    list: u32,
    /// That of the list.
    owner: Option<Owner>,
}

impl<Owner> Links<Owner> {
    const LOOSE: Self = Links { key: 0, prev: NIL, next: NIL, list: NIL, owner: None };
}

#[derive(Clone, Copy)]
struct List<Owner> {
    first: u32,
    last: u32,
    owner: Owner,
}

/// Lists of numbered nodes. A node is in at most one list, and each list has an owner.
#[derive(Clone)]
pub(super) struct Layout<Owner, Data> {
    nodes: Vec<Node<Owner, Data>>,
    lists: Vec<List<Owner>>,
}

impl<Owner, Data> Index<usize> for Layout<Owner, Data> {
    type Output = Data;

    fn index(&self, node: usize) -> &Data {
        &self.nodes[node].data
    }
}

impl<Owner, Data> IndexMut<usize> for Layout<Owner, Data> {
    fn index_mut(&mut self, node: usize) -> &mut Data {
        &mut self.nodes[node].data
    }
}

impl<Owner: Copy, Data: Clone> Layout<Owner, Data> {
    pub(super) fn with_capacity(nodes: usize) -> Self {
        Layout { nodes: Vec::with_capacity(nodes), lists: Vec::new() }
    }

    pub(super) fn with_room(&self, nodes: usize) -> Self {
        Layout { nodes: with_room(&self.nodes, nodes), lists: with_room(&self.lists, nodes / 4) }
    }

    pub(super) fn len(&self) -> usize {
        self.nodes.len()
    }

    pub(super) fn get(&self, node: usize) -> Option<&Data> {
        self.nodes.get(node).map(|node| &node.data)
    }

    /// Adds a node that is in no list, and returns its number.
    pub(super) fn new_node(&mut self, data: Data) -> u32 {
        self.nodes.push(Node { place: Links::LOOSE, data });
        self.nodes.len() as u32 - 1
    }

    pub(super) fn new_list(&mut self, owner: Owner) -> u32 {
        self.lists.push(List { first: NIL, last: NIL, owner });
        self.lists.len() as u32 - 1
    }

    pub(super) fn list_of(&self, node: u32) -> Option<u32> {
        some(self.nodes[node as usize].place.list)
    }

    pub(super) fn owner_of(&self, node: u32) -> Option<Owner> {
        self.nodes[node as usize].place.owner
    }

    /// Grows along a list.
    pub(super) fn key(&self, node: u32) -> u64 {
        self.nodes[node as usize].place.key
    }

    pub(super) fn next(&self, node: u32) -> Option<u32> {
        some(self.nodes[node as usize].place.next)
    }

    pub(super) fn prev(&self, node: u32) -> Option<u32> {
        some(self.nodes[node as usize].place.prev)
    }

    pub(super) fn first(&self, list: u32) -> Option<u32> {
        some(self.lists[list as usize].first)
    }

    pub(super) fn last(&self, list: u32) -> Option<u32> {
        some(self.lists[list as usize].last)
    }

    pub(super) fn iter(&self, list: u32) -> impl Iterator<Item = u32> + Clone {
        let mut at = self.lists[list as usize].first;
        std::iter::from_fn(move || {
            // No node has the number `NIL`.
            let next = self.nodes.get(at as usize)?.place.next;
            Some(std::mem::replace(&mut at, next))
        })
    }

    /// Makes `node` belong to `list`, ahead of all its members, without being one of them.
    pub(super) fn set_heading(&mut self, node: u32, list: u32) {
        self.nodes[node as usize].place.list = list;
        self.nodes[node as usize].place.owner = Some(self.lists[list as usize].owner);
    }

    pub(super) fn clear_heading(&mut self, node: u32) {
        self.nodes[node as usize].place = Links::LOOSE;
    }

    /// Puts a loose node into `list`, before `next` or else last.
    pub(super) fn link(&mut self, node: u32, list: u32, next: Option<u32>) {
        let ends = &mut self.lists[list as usize];
        let (prev, high) = match next {
            Some(next) => {
                let after = &mut self.nodes[next as usize].place;
                (std::mem::replace(&mut after.prev, node), Some(after.key))
            }
            None => (std::mem::replace(&mut ends.last, node), None),
        };
        // No node has the number `NIL`.
        let (link, low) = match self.nodes.get_mut(prev as usize) {
            Some(Node { place, .. }) => (&mut place.next, Some(place.key)),
            None => (&mut ends.first, None),
        };
        let next = std::mem::replace(link, node);
        let key = match (low, high) {
            (None, None) => Some(FIRST_KEY),
            (Some(low), None) => low.checked_add(STRIDE),
            (None, Some(high)) => high.checked_sub(STRIDE).filter(|&key| key > 0),
            // Runs of instructions are inserted first to last, so most of the gap is left behind the new one.
            (Some(low), Some(high)) => (high - low > 1).then(|| low + (high - low).div_ceil(8)),
        };
        self.nodes[node as usize].place = Links { key: key.unwrap_or(0), prev, next, list, owner: Some(ends.owner) };
        if key.is_none() && low.and_then(|low| self.spread(node, low)).is_none() {
            self.renumber(list);
        }
    }

    pub(super) fn unlink(&mut self, node: u32) {
        let Links { prev, next, list, .. } = self.nodes[node as usize].place;
        self.nodes[node as usize].place = Links::LOOSE;
        match some(prev) {
            Some(prev) => self.nodes[prev as usize].place.next = next,
            None => self.lists[list as usize].first = next,
        }
        match some(next) {
            Some(next) => self.nodes[next as usize].place.prev = prev,
            None => self.lists[list as usize].last = prev,
        }
    }

    /// Spaces out the fewest nodes from `first` on that leave gaps in proportion to their number, which costs a
    /// logarithm for each insertion in the long run (Dietz and Sleator). `low` is the key before `first`.
    #[cold]
    fn spread(&mut self, first: u32, low: u64) -> Option<()> {
        let (mut end, mut count) = (self.next(first), 1);
        let gap = loop {
            let Some(node) = end else { break low.checked_add(count * STRIDE).map(|_| STRIDE)? };
            let gap = (self.key(node) - low) / (count + 1);
            if gap > count << 8 {
                break gap;
            }
            (end, count) = (self.next(node), count + 1);
        };
        let mut at = first;
        for rank in 1..=count {
            let place = &mut self.nodes[at as usize].place;
            (place.key, at) = (low + rank * gap, place.next);
        }
        Some(())
    }

    #[cold]
    fn renumber(&mut self, list: u32) {
        let (mut at, mut key) = (self.first(list), FIRST_KEY);
        while let Some(node) = at {
            self.nodes[node as usize].place.key = key;
            (at, key) = (self.next(node), key + STRIDE);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn insertions_at_one_place_leave_distant_keys_alone() {
        for is_forward in [true, false] {
            let mut layout = Layout::with_capacity(0);
            let list = layout.new_list(());
            for node in 0..5000 {
                layout.new_node(());
                layout.link(
                    node,
                    list,
                    (node >= 1000).then(|| if is_forward || node == 1000 { 500 } else { node - 1 }),
                );
            }
            assert!(layout.iter(list).map(|node| layout.key(node)).is_sorted_by(|a, b| a < b));
            assert_eq!(layout.key(999), FIRST_KEY + 999 * STRIDE);
        }
    }

    #[test]
    fn keys_stay_ordered_when_a_gap_runs_out() {
        let mut layout = Layout::with_capacity(0);
        let list = layout.new_list(());
        for node in 0..200 {
            layout.new_node(());
            layout.link(node, list, (node > 1).then(|| node - 1));
        }
        assert!(layout.iter(list).eq([0].into_iter().chain((1..200).rev())));
        assert!(layout.iter(list).map(|node| layout.key(node)).is_sorted_by(|a, b| a < b));
    }
}
