//! References to nodes in `traffic.sink` and `traffic.pairs`.

use std::collections::HashMap;
use std::fmt;

use serde::Deserialize;
use skyhop_routing::{NodeId, find_nearest_name};

use crate::Group;

/// A node as the scenario file refers to it.
#[derive(Clone, Debug, Deserialize)]
#[serde(
    untagged,
    expecting = "a node is its number, from 0, or its name or its group's in quotes"
)]
pub(crate) enum NodeRef {
    Number(u64),
    Name(String),
}

/// A reference to a node by its number, which depends on the sizes of the preceding groups.
#[derive(Clone, Debug)]
pub struct NumericReference {
    /// The dotted key that holds the number, such as `traffic.pairs.0.1`.
    pub key: String,
    /// The node number.
    pub number: NodeId,
    /// The node that has this number.
    pub target: NodeIdentity,
}

/// Identifies a node independently of its number.
#[derive(Clone, Debug)]
pub struct NodeIdentity {
    group_index: usize,
    group_name: Option<String>,
    /// Whether its group has `positions`; `None` if there is no other group to confuse it with.
    is_fixed: Option<bool>,
    /// Its name in the trace, or else its index in the group.
    member: String,
}

impl NodeIdentity {
    /// Whether `other`, from another configuration of the scenario, is the same node.
    pub fn is_same_node(&self, other: &Self) -> bool {
        let is_same_group = match (&self.group_name, &other.group_name) {
            (Some(name), Some(other_name)) => name.to_lowercase() == other_name.to_lowercase(),
            _ => {
                let kinds = self.is_fixed.zip(other.is_fixed);
                self.group_index == other.group_index && kinds.is_none_or(|(a, b)| a == b)
            }
        };
        is_same_group && self.member == other.member
    }
}

impl fmt::Display for NodeIdentity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = if self.is_fixed == Some(true) {
            "fixed node"
        } else {
            "node"
        };
        write!(formatter, "{kind} `{}` of ", self.member)?;
        match &self.group_name {
            Some(name) => write!(formatter, "group `{name}`"),
            None => write!(formatter, "`nodes.{}`", self.group_index),
        }
    }
}

/// Resolves references to nodes, by number or name.
pub(crate) struct NodeResolver<'a> {
    groups: &'a [Group],
    /// The number of each group's first node, followed by the node count.
    offsets: Vec<usize>,
    /// The node numbers for each name in a trace.
    numbers_by_name: HashMap<&'a str, Vec<usize>>,
    /// The group indices, keyed by group name in lower case.
    group_indices: HashMap<String, usize>,
}

impl<'a> NodeResolver<'a> {
    pub fn new(groups: &'a [Group]) -> Self {
        let mut offsets = vec![0];
        let mut numbers_by_name = HashMap::<_, Vec<_>>::new();
        let mut group_indices = HashMap::new();
        for (index, Group { movement, name, .. }) in groups.iter().enumerate() {
            let offset = offsets[index];
            for member in 0..movement.get_node_count() {
                if let Some(name) = movement.get_node_name(member) {
                    let numbers = numbers_by_name.entry(name).or_default();
                    numbers.push(offset + member);
                }
            }
            group_indices.extend(name.as_ref().map(|name| (name.to_lowercase(), index)));
            offsets.push(offset + movement.get_node_count());
        }
        Self {
            groups,
            offsets,
            numbers_by_name,
            group_indices,
        }
    }

    pub fn get_node_count(&self) -> usize {
        self.offsets[self.groups.len()]
    }

    pub fn resolve_reference(&self, node: &NodeRef) -> Result<NodeId, String> {
        let last_number = self.get_node_count() - 1;
        match node {
            NodeRef::Number(number) if *number <= last_number as u64 => Ok(*number as NodeId),
            NodeRef::Number(number) => Err(format!(
                "there is no node {number}; the nodes are 0 to {last_number}. A group's `name` refers to \
                 its node whatever the numbers are"
            )),
            NodeRef::Name(name) => self.resolve_name(name).map(|number| number as NodeId),
        }
    }

    /// Describes `node`, the value of `key`, if it is the number of an existing node.
    pub fn describe_number(&self, key: String, node: &NodeRef) -> Option<NumericReference> {
        let NodeRef::Number(_) = node else {
            return None;
        };
        let number = self.resolve_reference(node).ok()?;
        let group_index = self.offsets.partition_point(|&it| it <= number as usize) - 1;
        let Group { movement, name, .. } = &self.groups[group_index];
        let member = number as usize - self.offsets[group_index];
        let target = NodeIdentity {
            group_index,
            group_name: name.clone(),
            is_fixed: (self.groups.len() > 1).then(|| movement.spec().positions.is_some()),
            member: movement
                .get_node_name(member)
                .map_or_else(|| member.to_string(), String::from),
        };
        Some(NumericReference {
            key,
            number,
            target,
        })
    }

    fn resolve_name(&self, name: &str) -> Result<usize, String> {
        let mut numbers = self.numbers_by_name.get(name).cloned().unwrap_or_default();
        match self.resolve_group_reference(name) {
            Some(Ok(number)) if !numbers.contains(&number) => numbers.push(number),
            Some(Err(message)) if numbers.is_empty() || self.find_group(name).is_some() => {
                return Err(message);
            }
            _ => {}
        }
        if numbers.is_empty() {
            let group_indices = 0..self.groups.len();
            numbers.extend(group_indices.filter_map(|index| self.find_unnamed_member(index, name)));
        }
        match numbers[..] {
            [number] => Ok(number),
            [] => Err(self.describe_unknown_name(name)),
            _ => Err(format!(
                "two nodes are named `{name}`; give the group a distinct `name` and write \
                 \"GROUP/{name}\""
            )),
        }
    }

    /// Resolves `GROUP`, `GROUP[INDEX]` or `GROUP/NAME`; `None` if `text` names no group.
    fn resolve_group_reference(&self, text: &str) -> Option<Result<usize, String>> {
        let (name, selector) = text.split_at(text.find(['[', '/']).unwrap_or(text.len()));
        let (name, group_index) = (name.trim(), self.find_group(name)?);
        let (offset, end) = (self.offsets[group_index], self.offsets[group_index + 1]);
        let node_count = end - offset;
        if let Some(member_name) = selector.strip_prefix('/') {
            let numbers = self.numbers_by_name.get(member_name).into_iter().flatten();
            let number = numbers.copied().find(|it| (offset..end).contains(it));
            let number = number.or_else(|| self.find_unnamed_member(group_index, member_name));
            let describe_error = || format!("group `{name}` has no node named `{member_name}`");
            return Some(number.ok_or_else(describe_error));
        }
        if selector.is_empty() && node_count == 1 {
            return Some(Ok(offset));
        }
        let parse_index = || {
            let digits = selector.trim().strip_prefix('[')?.strip_suffix(']')?;
            digits.trim().parse::<usize>().ok()
        };
        let member = parse_index().filter(|&member| member < node_count);
        Some(member.map(|member| offset + member).ok_or_else(|| {
            format!(
                "`{text}` must select one node, and the node count of group `{name}` is \
                 {node_count}; write \"{name}[INDEX]\" with an index from 0 to {}",
                node_count - 1
            )
        }))
    }

    fn find_group(&self, name: &str) -> Option<usize> {
        self.group_indices.get(&name.trim().to_lowercase()).copied()
    }

    /// In a trace that numbers its nodes from 0, a node's name is its number in that file.
    fn find_unnamed_member(&self, group_index: usize, name: &str) -> Option<usize> {
        let movement = &self.groups[group_index].movement;
        let member: usize = name.parse().ok()?;
        let is_numbered_trace = movement.report().is_some() && movement.get_node_name(0).is_none();
        (is_numbered_trace && member < movement.get_node_count())
            .then(|| self.offsets[group_index] + member)
    }

    fn describe_unknown_name(&self, name: &str) -> String {
        let known_names = self.groups.iter().flat_map(|group| {
            let members = 0..group.movement.get_node_count();
            let member_names = members.filter_map(|member| group.movement.get_node_name(member));
            group.name.as_deref().into_iter().chain(member_names)
        });
        match find_nearest_name(name, known_names) {
            Some(nearest) => format!("no node is named `{name}`; did you mean `{nearest}`?"),
            None => format!(
                "no node is named `{name}`; give its group a `name`, or give a number without quotes"
            ),
        }
    }
}
