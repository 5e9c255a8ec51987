//! Receipt queries: finding out whether a packet without an ACK has arrived.
//!
//! Under fading it usually has, so routing it again would create a duplicate. The sender keeps its
//! copy and sends a short query instead. An ACK to the query confirms the link, and the receiver
//! replies only if the packet is missing. The router sees one transmit status for the whole exchange.

use crate::random::mix_bits;
use crate::{Context, DropCause, LinkReport, NodeId, Packet, PacketInfo, Return, Router, Seconds};

/// The first bytes of this module's messages. The kind and a 4-byte key follow.
const PREFIX: [u8; 2] = [0xff, 0xac];
const QUERY: u8 = 1;
const MISSING: u8 = 2;
/// How long a copy is kept after the last query. The reply may wait behind a full queue.
const REPLY_TIMEOUT: Seconds = 1.0;
const MAX_REPLY_COUNT: u8 = 4;
/// The number of received packets that are remembered.
const RECEIPT_COUNT: usize = 128;

/// Identifies one hop of one packet, which has `hop_count` hops after it.
#[inline]
fn compute_key(packet: &PacketInfo, hop_count: u8) -> u32 {
    let id = u64::from(packet.source) << 32 | u64::from(packet.serial);
    mix_bits(mix_bits(id) ^ u64::from(hop_count)) as u32
}

fn send_message(context: &mut Context<'_>, to: NodeId, kind: u8, key: u32) {
    context.unicast(to, |bytes| {
        bytes.extend(PREFIX.into_iter().chain([kind]).chain(key.to_be_bytes()));
    });
}

/// Returns whether `report` is about the control frame for `to` that was queued at `queued_at`.
fn is_report_of(report: &LinkReport, now: Seconds, to: NodeId, queued_at: Seconds) -> bool {
    report.packet.is_none() && report.to == to && (now - report.delay - queued_at).abs() < 1e-6
}

/// A packet that its next hop may or may not have.
struct UnconfirmedPacket {
    packet: Packet,
    header: Vec<u8>,
    key: u32,
    /// The status of the data frame, with the attempts of the queries added.
    report: LinkReport,
    /// When the last query was queued or acknowledged.
    updated_at: Seconds,
    /// The number of failed attempts after which the link counts as broken.
    max_attempts: u8,
}

/// A reply that has no ACK yet.
struct PendingReply {
    to: NodeId,
    key: u32,
    queued_at: Seconds,
    count: u8,
}

/// One node's side of the receipt queries, in both directions.
#[derive(Default)]
pub(crate) struct Receipts {
    /// The keys of the latest received packets, as a ring buffer.
    received: Vec<u32>,
    oldest_index: usize,
    /// The status of the failed data frame whose packet the host returns next, and its attempt limit.
    failure: Option<(LinkReport, u8)>,
    unconfirmed: Vec<UnconfirmedPacket>,
    replies: Vec<PendingReply>,
}

impl Receipts {
    #[inline]
    pub fn record_packet(&mut self, packet: &PacketInfo) {
        let key = compute_key(packet, packet.hops);
        if self.received.len() < RECEIPT_COUNT {
            self.received.push(key);
        } else {
            self.received[self.oldest_index] = key;
            self.oldest_index = (self.oldest_index + 1) % RECEIPT_COUNT;
        }
    }

    /// Returns the kind and the key, if `message` belongs to this module.
    #[inline]
    pub fn parse_message(message: &[u8]) -> Option<(u8, u32)> {
        let [kind, key @ ..] = *<&[u8; 5]>::try_from(message.strip_prefix(&PREFIX)?).ok()?;
        Some((kind, u32::from_be_bytes(key)))
    }

    pub fn handle_message(
        &mut self,
        router: &mut dyn Router,
        context: &mut Context<'_>,
        from: NodeId,
        (kind, key): (u8, u32),
    ) {
        let is_replying = || {
            self.replies
                .iter()
                .any(|reply| (reply.to, reply.key) == (from, key))
        };
        if kind == QUERY && !self.received.contains(&key) && !is_replying() {
            self.send_reply(context, from, key, 1);
        } else if kind == MISSING
            && let Some(index) =
                (self.unconfirmed.iter()).position(|it| (it.report.to, it.key) == (from, key))
        {
            let UnconfirmedPacket { packet, header, .. } = self.unconfirmed.remove(index);
            router.handle_return(context, packet, &header, Return::Failed(from));
        }
    }

    /// Passes a transmit status on to `router`, unless a query must resolve it first.
    #[inline]
    pub fn handle_tx_status(
        &mut self,
        router: &mut dyn Router,
        context: &mut Context<'_>,
        report: &LinkReport,
        max_attempts: u8,
    ) {
        if report.packet.is_some() && !report.acked && report.attempts < max_attempts {
            self.failure = Some((*report, max_attempts));
            return;
        }
        if report.packet.is_some() || !self.handle_own_status(router, context, report) {
            router.handle_link(context, report);
        }
    }

    /// Starts a query if the last transmit status was withheld, and else returns the packet to `router`.
    pub fn handle_unsent_packet(
        &mut self,
        router: &mut dyn Router,
        context: &mut Context<'_>,
        packet: Packet,
        header: &[u8],
        reason: Return,
    ) {
        let Some((report, max_attempts)) = self.failure.take() else {
            return router.handle_return(context, packet, header, reason);
        };
        let unconfirmed = UnconfirmedPacket {
            key: compute_key(&packet, packet.hops.saturating_add(1)),
            packet,
            header: header.into(),
            report,
            updated_at: context.now(),
            max_attempts,
        };
        self.send_query(context, unconfirmed);
    }

    /// Drops the copies whose reply timeout has expired.
    pub fn expire_copies(&mut self, context: &mut Context<'_>) {
        // Hosts round times.
        let deadline = context.now() - REPLY_TIMEOUT + 1e-6;
        self.replies.retain(|reply| reply.queued_at > deadline);
        for copy in self
            .unconfirmed
            .extract_if(.., |it| it.updated_at <= deadline)
        {
            let cause = if copy.report.acked {
                DropCause::Duplicate
            } else {
                DropCause::LinkFailure
            };
            context.discard(copy.packet, cause);
        }
    }

    /// Returns the kept copies.
    pub fn into_packets(self) -> impl Iterator<Item = Packet> {
        self.unconfirmed.into_iter().map(|it| it.packet)
    }

    /// Returns whether `report` is about a query or a reply.
    fn handle_own_status(
        &mut self,
        router: &mut dyn Router,
        context: &mut Context<'_>,
        report: &LinkReport,
    ) -> bool {
        let now = context.now();
        if let Some(index) = self
            .replies
            .iter()
            .position(|it| is_report_of(report, now, it.to, it.queued_at))
        {
            let PendingReply { to, key, count, .. } = self.replies.remove(index);
            if !report.acked && count < MAX_REPLY_COUNT {
                self.send_reply(context, to, key, count + 1);
            }
            return true;
        }
        let is_queried = |it: &UnconfirmedPacket| {
            !it.report.acked && is_report_of(report, now, it.report.to, it.updated_at)
        };
        let Some(index) = self.unconfirmed.iter().position(is_queried) else {
            return false;
        };
        let mut copy = self.unconfirmed.remove(index);
        copy.report.acked = report.acked;
        copy.report.attempts = copy.report.attempts.saturating_add(report.attempts.max(1));
        copy.report.delay += report.delay;
        if report.acked {
            router.handle_link(context, &copy.report);
            self.keep_copy(context, copy);
        } else if copy.report.attempts < copy.max_attempts {
            self.send_query(context, copy);
        } else {
            router.handle_link(context, &copy.report);
            router.handle_return(
                context,
                copy.packet,
                &copy.header,
                Return::Failed(report.to),
            );
        }
        true
    }

    fn send_query(&mut self, context: &mut Context<'_>, copy: UnconfirmedPacket) {
        send_message(context, copy.report.to, QUERY, copy.key);
        self.keep_copy(context, copy);
    }

    fn keep_copy(&mut self, context: &mut Context<'_>, mut copy: UnconfirmedPacket) {
        copy.updated_at = context.now();
        self.unconfirmed.push(copy);
        context.set_receipt_timer(REPLY_TIMEOUT);
    }

    fn send_reply(&mut self, context: &mut Context<'_>, to: NodeId, key: u32, count: u8) {
        send_message(context, to, MISSING, key);
        self.replies.push(PendingReply {
            to,
            key,
            queued_at: context.now(),
            count,
        });
        context.set_receipt_timer(REPLY_TIMEOUT);
    }
}
