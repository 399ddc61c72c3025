//! Data, partitioned into classes of equal values.
//!
//! Each datum is a node in a tree under its object, and points straight at its class. A union relabels the smaller
//! class, so queries need no mutation and a class is always one list.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};

use super::Datum;
use super::equations::Equation;
use crate::ir::{Id, IdMap, Op};

/// A datum that a fact names, or one that contains such a datum.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Node(u32);

#[derive(Clone, Debug)]
struct NodeData {
    datum: Datum,
    parent: Option<Node>,
    /// `None` until a fact names this very datum.
    class: Option<u32>,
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
    /// What the members are the result of.
    pub equations: Vec<Equation>,
    /// The results of converting a member to a float, with the opcode.
    pub conversions: Vec<(Op, Node)>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Classes {
    nodes: Vec<NodeData>,
    roots: IdMap<Option<Node>>,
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
    fn node(&self, node: Node) -> &NodeData {
        &self.nodes[node.0 as usize]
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
        self.roots.get(object).is_some()
    }

    /// The datum's node, if it has a class.
    #[inline]
    pub(super) fn find(&self, datum: &Datum) -> Option<Node> {
        let root = (*self.roots.get(datum.object))?;
        let node = datum.path.iter().try_fold(root, |node, &index| self.find_element(node, index))?;
        self.number(node).map(|_| node)
    }

    /// The number of the class of `id` as a whole.
    pub(super) fn number_of_id(&self, id: Id) -> Option<u32> {
        self.number((*self.roots.get(id))?)
    }

    /// Names the node's class until that is absorbed by another.
    pub(super) fn number(&self, node: Node) -> Option<u32> {
        self.node(node).class
    }

    fn class_index(&self, node: Node) -> usize {
        self.number(node).expect("the node is enrolled") as usize
    }

    pub(super) fn class(&self, node: Node) -> &Class {
        &self.classes[self.class_index(node)]
    }

    pub(super) fn class_mut(&mut self, node: Node) -> &mut Class {
        let index = self.class_index(node);
        &mut self.classes[index]
    }

    pub(super) fn are_equal(&self, a: Node, b: Node) -> bool {
        self.number(a).is_some() && self.number(a) == self.number(b)
    }

    pub(super) fn classified_elements(&self, node: Node) -> u32 {
        self.node(node).classified_elements
    }

    fn new_node(&mut self, datum: Datum, parent: Option<Node>) -> Node {
        self.nodes.push(NodeData { datum, parent, class: None, classified_elements: 0, touched: false });
        Node(self.nodes.len() as u32 - 1)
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
        let root = self.roots.get(datum.object).unwrap_or_else(|| self.new_node(datum.object.into(), None));
        *self.roots.get_mut(datum.object) = Some(root);
        let node = datum.path.iter().fold(root, |node, &index| self.element(node, index));
        self.enrol(node);
        node
    }

    fn enrol(&mut self, node: Node) {
        if self.number(node).is_some() {
            return;
        }
        self.assign(node, self.classes.len());
        self.classes.push(Class { members: smallvec![node], leader: node, equations: vec![], conversions: vec![] });
        if let Some(parent) = self.node(node).parent {
            self.nodes[parent.0 as usize].classified_elements += 1;
        }
    }

    fn assign(&mut self, node: Node, class: usize) {
        self.nodes[node.0 as usize].class = Some(class as u32);
        if let Some(parent) = self.node(node).parent {
            self.touch(parent);
        }
    }

    pub(super) fn touch(&mut self, node: Node) {
        if !std::mem::replace(&mut self.nodes[node.0 as usize].touched, true) {
            self.touched.push(node);
        }
    }

    pub(super) fn take_touched(&mut self) -> Option<Node> {
        self.touched.pop().inspect(|node| self.nodes[node.0 as usize].touched = false)
    }

    /// Puts the two nodes in one class, and derives nothing.
    pub(super) fn unite(&mut self, a: Node, b: Node) {
        self.enrol(a);
        self.enrol(b);
        if self.are_equal(a, b) {
            return;
        }
        for node in [a, b] {
            if self.class(node).members.len() == 1 {
                self.paired_ids.extend(self.datum(node).as_id());
            }
        }
        let leader = self.class(b).leader;
        let (small, large) = if self.class(a).members.len() <= self.class(b).members.len() { (a, b) } else { (b, a) };
        let emptied = Class { members: SmallVec::new(), leader, equations: vec![], conversions: vec![] };
        let absorbed = std::mem::replace(self.class_mut(small), emptied);
        let index = self.class_index(large);
        for &member in &absorbed.members {
            self.assign(member, index);
        }
        let class = &mut self.classes[index];
        class.leader = leader;
        class.members.extend(absorbed.members);
        class.equations.extend(absorbed.equations);
        class.conversions.extend(absorbed.conversions);
        self.unions += 1;
    }
}
