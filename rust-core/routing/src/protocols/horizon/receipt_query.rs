//! Receipt queries: determine whether an unacknowledged packet was received.
//!
//! Under fading it usually was. Retransmitting it repeats a long frame several times, and rerouting
//! it creates a duplicate. So the sender transmits a five-byte query and retains its copy briefly,
//! and the neighbour responds with a negative acknowledgement (NACK) only if the packet is missing.

use super::header::Header;
use super::hop_id::HopId;
use super::message::Message;
use crate::parts::wire::Wire;
use crate::{Context, DropCause, LinkReport, NodeId, Packet, Seconds};

/// How long a copy is retained after the last query. The NACK may wait behind a full MAC queue.
const RESPONSE_TIMEOUT: Seconds = 1.0;
/// The maximum number of times that an unacknowledged NACK is passed to the MAC.
const MAX_NACK_SENDS: u8 = 3;

/// An unacknowledged packet that `neighbour` may have received.
pub(super) struct UnconfirmedPacket {
    pub packet: Packet,
    pub header: Header,
    pub neighbour: NodeId,
    /// The transmissions of the packet and of its receipt queries, all unacknowledged.
    pub attempts: u8,
}

struct ReceiptQuery {
    unconfirmed: UnconfirmedPacket,
    /// When the last query was queued, or querying stopped.
    updated_at: Seconds,
    /// Whether the neighbour has acknowledged a query.
    is_acked: bool,
}

struct PendingNack {
    neighbour: NodeId,
    hop_id: HopId,
    /// When it was last queued.
    updated_at: Seconds,
    send_count: u8,
}

/// Returns whether `report` describes the frame for `to` that was queued at `queued_at`.
fn matches_frame(report: &LinkReport, now: Seconds, to: NodeId, queued_at: Seconds) -> bool {
    report.to == to && (now - report.delay - queued_at).abs() < 1e-6
}

/// A node's pending receipt queries and NACKs.
#[derive(Default)]
pub(super) struct ReceiptQueries {
    /// The packets retained in case a NACK arrives.
    pending_queries: Vec<ReceiptQuery>,
    /// The NACKs that are not yet acknowledged.
    pending_nacks: Vec<PendingNack>,
}

impl ReceiptQueries {
    /// Sends a receipt query and retains the packet.
    pub fn send_query(&mut self, context: &mut Context<'_>, unconfirmed: UnconfirmedPacket) {
        let query = Message::ReceiptQuery(HopId::from_sent_packet(&unconfirmed.packet));
        context.unicast(unconfirmed.neighbour, |bytes| query.write(bytes));
        self.retain_packet(context, unconfirmed);
    }

    /// Retains the packet without sending another query.
    pub fn retain_packet(&mut self, context: &Context<'_>, unconfirmed: UnconfirmedPacket) {
        let (queued_at, is_acked) = (context.now(), false);
        self.pending_queries.push(ReceiptQuery {
            unconfirmed,
            updated_at: queued_at,
            is_acked,
        });
    }

    /// Sends a NACK for `hop_id` to `to`, unless one is pending.
    pub fn report_missing(&mut self, context: &mut Context<'_>, to: NodeId, hop_id: HopId) {
        if !self
            .pending_nacks
            .iter()
            .any(|entry| (entry.neighbour, entry.hop_id) == (to, hop_id))
        {
            self.send_nack(context, to, hop_id, 1);
        }
    }

    fn send_nack(&mut self, context: &mut Context<'_>, to: NodeId, hop_id: HopId, send_count: u8) {
        context.unicast(to, |bytes| Message::Nack(hop_id).write(bytes));
        let queued_at = context.now();
        self.pending_nacks.push(PendingNack {
            neighbour: to,
            hop_id,
            updated_at: queued_at,
            send_count,
        });
    }

    /// Handles the transmit status of a control frame. Returns the packet if the frame was an
    /// unacknowledged query.
    pub fn handle_tx_status(
        &mut self,
        context: &mut Context<'_>,
        report: &LinkReport,
    ) -> Option<UnconfirmedPacket> {
        let now = context.now();
        let mut nacks = self.pending_nacks.iter();
        if let Some(index) =
            nacks.position(|entry| matches_frame(report, now, entry.neighbour, entry.updated_at))
        {
            let PendingNack {
                neighbour: to,
                hop_id,
                send_count,
                ..
            } = self.pending_nacks.remove(index);
            if !report.acked && send_count < MAX_NACK_SENDS {
                self.send_nack(context, to, hop_id, send_count + 1);
            }
            return None;
        }
        let is_match = |entry: &ReceiptQuery| {
            matches_frame(report, now, entry.unconfirmed.neighbour, entry.updated_at)
        };
        let index = self.pending_queries.iter().position(is_match)?;
        if report.acked {
            (
                self.pending_queries[index].updated_at,
                self.pending_queries[index].is_acked,
            ) = (now, true);
            return None;
        }
        let mut unconfirmed = self.pending_queries.remove(index).unconfirmed;
        unconfirmed.attempts = unconfirmed.attempts.saturating_add(report.attempts);
        Some(unconfirmed)
    }

    /// Removes and returns the packet that `from` reported missing.
    pub fn take_packet(&mut self, from: NodeId, hop_id: HopId) -> Option<UnconfirmedPacket> {
        let is_match = |entry: &ReceiptQuery| {
            entry.unconfirmed.neighbour == from
                && HopId::from_sent_packet(&entry.unconfirmed.packet) == hop_id
        };
        let index = self.pending_queries.iter().position(is_match)?;
        Some(self.pending_queries.remove(index).unconfirmed)
    }

    /// Drops the retained packets for which no NACK arrived within [`RESPONSE_TIMEOUT`].
    #[inline]
    pub fn remove_expired(&mut self, context: &mut Context<'_>) {
        let now = context.now();
        self.pending_nacks
            .retain(|entry| now < entry.updated_at + RESPONSE_TIMEOUT);
        for ReceiptQuery {
            unconfirmed,
            is_acked,
            ..
        } in self
            .pending_queries
            .extract_if(.., |entry| now >= entry.updated_at + RESPONSE_TIMEOUT)
        {
            let cause = if is_acked {
                DropCause::Duplicate
            } else {
                DropCause::LinkFailure
            };
            context.discard(unconfirmed.packet, cause);
        }
    }

    pub fn take_all(&mut self) -> impl Iterator<Item = Packet> {
        self.pending_queries
            .drain(..)
            .map(|query| query.unconfirmed.packet)
    }
}
