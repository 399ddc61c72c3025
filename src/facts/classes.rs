//! Data, partitioned into classes of equal values.
//!
//! Each datum is a node in a tree under its object, and points straight at its class. A union relabels the smaller
//! class, so queries need no mutation and a class is always one list.

use std::num::NonZeroU32;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::Datum;
use crate::ir::{Id, IdMap, Op};

/// A datum that a fact names, or one that contains such a datum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node(Index);

/// Names a class until that is absorbed by another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Number(Index);

/// A position in a vector. An `Option` of it is no larger.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Index(NonZeroU32);

impl Index {
    fn new(position: usize) -> Index {
        Index(NonZeroU32::MIN.saturating_add(position as u32))
    }

    fn get(self) -> usize {
        self.0.get() as usize - 1
    }
}

/// The node of an id as a whole, with a copy of its class.
#[derive(Clone, Copy, Debug, Default)]
struct Root {
    node: Option<Node>,
    class: Option<Number>,
}

#[derive(Clone, Debug)]
struct NodeData {
    datum: Datum,
    parent: Option<Node>,
    /// `None` until a fact names this very datum.
    class: Option<Number>,
    /// How many of its elements have a class.
    classified_elements: u32,
    /// Whether it is in `Classes::touched`.
    touched: bool,
}

#[derive(Clone, Debug)]
pub(super) struct Class {
    pub members: SmallVec<[Node; 4]>,
    /// The member under which equations name the class. A union keeps its second class's.
    pub leader: Node,
    /// Few classes have any.
    relations: Option<Box<Relations>>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Relations {
    /// What the members are the result of.
    pub equations: Vec<Equation>,
    /// The results of converting a member to a float, with the opcode.
    pub conversions: Vec<(Op, Node)>,
}

impl Class {
    pub(super) fn equations(&self) -> &[Equation] {
        self.relations.as_ref().map_or(&[], |relations| &relations.equations)
    }

    pub(super) fn conversions(&self) -> &[(Op, Node)] {
        self.relations.as_ref().map_or(&[], |relations| &relations.conversions)
    }
}

/// The right-hand side of an equation. Each operand was the leader of its class; a unary one has it twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Equation {
    pub op: Op,
    pub left: Node,
    pub right: Node,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Classes {
    nodes: Vec<NodeData>,
    roots: IdMap<Root>,
    elements: FxHashMap<(Node, u32), Node>,
    /// A class that was absorbed stays, empty, so that its number is not reused.
    classes: Vec<Class>,
    /// The ids whose class has another member, in the order in which they got one.
    pub paired_ids: Vec<Id>,
    /// Composites with an element whose class number has changed since they were last taken.
    touched: Vec<Node>,
    pub unions: u64,
}

impl Classes {
    /// Spares the tables from moving while about this many nodes are added.
    pub(super) fn reserve(&mut self, nodes: usize) {
        self.nodes.reserve(nodes);
        self.roots.reserve(2 * nodes);
        self.elements.reserve(nodes / 4);
        self.classes.reserve(nodes);
        self.paired_ids.reserve(nodes / 2);
    }

    fn node(&self, node: Node) -> &NodeData {
        &self.nodes[node.0.get()]
    }

    pub(super) fn datum(&self, node: Node) -> &Datum {
        &self.node(node).datum
    }

    pub(super) fn find_element(&self, node: Node, index: u32) -> Option<Node> {
        self.elements.get(&(node, index)).copied()
    }

    pub(super) fn element_count(&self) -> usize {
        self.elements.len()
    }

    pub(super) fn has_object(&self, object: Id) -> bool {
        self.roots.get(object).node.is_some()
    }

    /// The datum's node, if it has a class.
    #[inline]
    pub(super) fn find(&self, datum: &Datum) -> Option<Node> {
        let root = self.roots.get(datum.object).node?;
        let node = datum.path.iter().try_fold(root, |node, &index| self.find_element(node, index))?;
        self.number(node).map(|_| node)
    }

    /// The number of the class of `id` as a whole.
    pub(super) fn number_of_id(&self, id: Id) -> Option<Number> {
        self.roots.get(id).class
    }

    pub(super) fn number(&self, node: Node) -> Option<Number> {
        self.node(node).class
    }

    fn enrolled(&self, node: Node) -> Number {
        self.number(node).expect("the node is enrolled")
    }

    pub(super) fn class(&self, node: Node) -> &Class {
        &self.classes[self.enrolled(node).0.get()]
    }

    pub(super) fn relations_mut(&mut self, node: Node) -> &mut Relations {
        let number = self.enrolled(node);
        self.classes[number.0.get()].relations.get_or_insert_default()
    }

    pub(super) fn are_equal(&self, a: Node, b: Node) -> bool {
        self.number(a).is_some() && self.number(a) == self.number(b)
    }

    pub(super) fn classified_elements(&self, node: Node) -> u32 {
        self.node(node).classified_elements
    }

    fn new_node(&mut self, datum: Datum, parent: Option<Node>) -> Node {
        self.nodes.push(NodeData { datum, parent, class: None, classified_elements: 0, touched: false });
        Node(Index::new(self.nodes.len() - 1))
    }

    pub(super) fn element(&mut self, parent: Node, index: u32) -> Node {
        self.find_element(parent, index).unwrap_or_else(|| {
            let node = self.new_node(self.datum(parent).element(index), Some(parent));
            self.elements.insert((parent, index), node);
            node
        })
    }

    /// The datum's node, which gets a class of its own if it had none.
    pub(super) fn intern(&mut self, datum: &Datum) -> Node {
        let root = self.roots.get(datum.object).node.unwrap_or_else(|| {
            let root = self.new_node(datum.object.into(), None);
            *self.roots.get_mut(datum.object).node.insert(root)
        });
        let node = datum.path.iter().fold(root, |node, &index| self.element(node, index));
        self.enrol(node);
        node
    }

    fn enrol(&mut self, node: Node) -> Number {
        self.number(node).unwrap_or_else(|| self.found_class(node))
    }

    #[inline(never)]
    fn found_class(&mut self, node: Node) -> Number {
        let number = Number(Index::new(self.classes.len()));
        self.assign(node, number);
        self.classes.push(Class { members: SmallVec::from_buf_and_len([node; 4], 1), leader: node, relations: None });
        if let Some(parent) = self.node(node).parent {
            self.nodes[parent.0.get()].classified_elements += 1;
        }
        number
    }

    fn assign(&mut self, node: Node, class: Number) {
        let data = &mut self.nodes[node.0.get()];
        data.class = Some(class);
        match data.parent {
            Some(parent) => self.touch(parent),
            None => self.roots.get_mut(data.datum.object).class = Some(class),
        }
    }

    pub(super) fn touch(&mut self, node: Node) {
        if !std::mem::replace(&mut self.nodes[node.0.get()].touched, true) {
            self.touched.push(node);
        }
    }

    pub(super) fn take_touched(&mut self) -> Option<Node> {
        self.touched.pop().inspect(|node| self.nodes[node.0.get()].touched = false)
    }

    /// Puts the two nodes in one class, and derives nothing.
    pub(super) fn unite(&mut self, a: Node, b: Node) {
        let numbers = [self.enrol(a), self.enrol(b)];
        // It fails if they are one class already.
        let Ok([first, second]) = self.classes.get_disjoint_mut(numbers.map(|number| number.0.get())) else { return };
        for (node, class) in [(a, &first), (b, &second)] {
            if class.members.len() == 1
                && let Some(id) = self.nodes[node.0.get()].datum.as_id()
            {
                self.paired_ids.push(id);
            }
        }
        first.leader = second.leader;
        let (small, large, number) = if first.members.len() <= second.members.len() {
            (first, second, numbers[1])
        } else {
            (second, first, numbers[0])
        };
        if let Some(absorbed) = small.relations.take() {
            let relations = large.relations.get_or_insert_default();
            relations.equations.extend(absorbed.equations);
            relations.conversions.extend(absorbed.conversions);
        }
        let members = std::mem::take(&mut small.members);
        members.iter().for_each(|&member| large.members.push(member));
        members.iter().for_each(|&member| self.assign(member, number));
        self.unions += 1;
    }
}
