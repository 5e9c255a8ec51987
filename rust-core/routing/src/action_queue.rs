//! The actions that routers have requested and the host has not yet executed.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::timers::TimerId;
use crate::{DecisionRequest, DropCause, Environment, Hop, NodeId, Packet, Platform, Seconds};

/// An action for the host to execute on the node that has just handled an event.
#[derive(Debug, PartialEq)]
pub enum Action {
    /// Queue a frame at the MAC.
    Send(Frame),
    /// Deliver the packet to this node's application.
    Deliver(Packet),
    /// Drop the packet.
    Drop(Packet, DropCause),
    /// Dequeue the frames for this neighbour that have not been transmitted,
    /// and pass their packets to [`Node::handle_unsent_packet`](crate::host::Node::handle_unsent_packet).
    DequeueFrames(NodeId),
    /// Call [`Node::handle_timer`](crate::host::Node::handle_timer) later.
    SetTimer {
        /// The delay.
        after: Seconds,
        /// The argument of that call.
        wake: TimerId,
    },
    /// Count control bytes exchanged with the platform, which take no airtime.
    Query {
        /// The size of the request and its response.
        bytes: u32,
    },
}

/// A frame to send.
#[derive(Debug, PartialEq)]
pub struct Frame {
    /// The receiver; `None` for a broadcast.
    pub to: Option<NodeId>,
    /// The control message, or the packet's routing header.
    pub bytes: ByteRange,
    /// The packet, if this is a data frame.
    pub data: Option<(Packet, Hop)>,
}

/// A range in the queue's byte buffer, valid until [`ActionQueue::pop`] returns `None`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ByteRange {
    start: u32,
    end: u32,
}

/// The pending actions, and the state that all nodes of a run share. Its buffers are reused, so
/// sending does not allocate.
pub struct ActionQueue {
    pub(crate) environment: Environment,
    pub(crate) platform: Option<Box<dyn Platform>>,
    pub(crate) decision_requests: VecDeque<DecisionRequest>,
    /// The power in dBm of the frame that is being delivered, if the host reports it.
    pub rx_power: Option<f32>,
    actions: VecDeque<Action>,
    frame_count: u32,
    bytes: Vec<u8>,
    last_shared: Arc<[u8]>,
}

impl ActionQueue {
    /// Creates an empty queue for a run whose protocol has `platform`.
    pub(crate) fn with_platform(
        platform: Option<Box<dyn Platform>>,
        environment: Environment,
    ) -> Self {
        Self {
            environment,
            platform,
            actions: VecDeque::new(),
            rx_power: None,
            frame_count: 0,
            decision_requests: VecDeque::new(),
            bytes: Vec::new(),
            last_shared: Arc::default(),
        }
    }

    /// Returns whether no action is pending.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.actions.is_empty()
    }

    /// Returns the oldest decision that a router has deferred.
    #[inline]
    pub fn get_decision_request(&self) -> Option<&DecisionRequest> {
        self.decision_requests.front()
    }

    /// Removes that decision, whose result the host then passes to the node.
    pub fn pop_decision_request(&mut self) -> Option<DecisionRequest> {
        self.decision_requests.pop_front()
    }

    /// Removes the oldest action.
    #[inline]
    pub fn pop(&mut self) -> Option<Action> {
        let action = self.actions.pop_front();
        match action {
            None => self.bytes.clear(),
            Some(Action::Send(_)) => self.frame_count -= 1,
            Some(_) => {}
        }
        action
    }

    /// Returns the bytes of a frame.
    #[inline]
    pub fn get_bytes(&self, bytes: ByteRange) -> &[u8] {
        &self.bytes[bytes.start as usize..bytes.end as usize]
    }

    #[inline]
    pub(crate) fn push(&mut self, action: Action) {
        self.frame_count += u32::from(matches!(action, Action::Send(_)));
        self.actions.push_back(action);
    }

    #[inline]
    pub(crate) fn push_timer(&mut self, after: Seconds, wake: TimerId) {
        assert!(after >= 0.0, "timer delay {after} s is negative or NaN");
        self.actions.push_back(Action::SetTimer { after, wake });
    }

    #[inline]
    pub(crate) fn write_bytes(&mut self, write: impl FnOnce(&mut Vec<u8>)) -> ByteRange {
        let start = self.bytes.len() as u32;
        write(&mut self.bytes);
        ByteRange {
            start,
            end: self.bytes.len() as u32,
        }
    }

    /// Returns a reference-counted copy of `bytes`. The receivers of a broadcast are called in
    /// sequence, so they share one copy.
    #[inline]
    pub(crate) fn share_bytes(&mut self, bytes: &[u8]) -> Arc<[u8]> {
        if *self.last_shared != *bytes {
            self.last_shared = bytes.into();
        }
        Arc::clone(&self.last_shared)
    }

    pub(crate) fn get_pending_frame_count(&self) -> u32 {
        self.frame_count
    }
}
