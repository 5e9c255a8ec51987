//! Buffering of packets without a next hop, and their release.

use std::mem::take;

use super::{BufferedHeader, GeographicRouter, PendingWork};
use crate::parts::PacketBuffer;
use crate::parts::geographic::forwarding::ForwardingResult;
use crate::parts::geographic::header::Header;
use crate::parts::geographic::{Occasion, Policy};
use crate::{Context, DropCause, NodeId, Packet, Seconds};

impl<P: Policy> GeographicRouter<P> {
    /// Buffers a packet without a next hop, or drops it for `cause` if it is too old for that.
    pub(super) fn buffer_or_drop(
        &mut self,
        context: &mut Context<'_>,
        packet: Packet,
        header: &Header,
        cause: DropCause,
    ) {
        let mut hold = context.environment().hold;
        if packet.hops == 0 && cause == DropCause::NoNeighbour {
            hold = hold.max(self.parameters.source_wait);
        }
        let until = packet.created + hold;
        if context.now() >= until {
            return context.discard(packet, cause);
        }
        self.buffer_packet(context, packet, header, until);
    }

    pub(super) fn buffer_packet(
        &mut self,
        context: &mut Context<'_>,
        packet: Packet,
        header: &Header,
        until: Seconds,
    ) {
        let buffered = BufferedHeader {
            buffer_count: (header.buffer_count + 1).min(Header::MAX_BUFFER_COUNT),
            header_extension: take(&mut self.header_extension),
        };
        self.counts.buffered += 1;
        self.buffer.insert(context, packet, until, buffered);
        self.buffer
            .timer
            .schedule_no_later_than(context, self.parameters.retry_interval);
    }

    /// Forwards the buffered packets that have a next hop, while the MAC queue has room.
    pub(super) fn release_packets(&mut self, context: &mut Context<'_>) {
        let unfinished = if self.pending.is_empty() {
            self.try_release(context, 0)
        } else {
            Some(PendingWork::Release {
                destination_index: 0,
            })
        };
        self.pending.extend(unfinished);
    }

    /// Returns the remaining work if the policy defers a decision.
    pub(super) fn try_release(
        &mut self,
        context: &mut Context<'_>,
        mut destination_index: usize,
    ) -> Option<PendingWork> {
        if self.forwarding.resolution.is_none() {
            self.buffer.drop_expired(context, DropCause::HoldExpired);
            self.is_waiting_for_queue = false;
        }
        while let Some(destination) = self.buffer.get_destination(destination_index) {
            match self.release_first(context, destination) {
                Some(ForwardingResult::Forward(_) | ForwardingResult::Drop(_)) => {}
                Some(ForwardingResult::Deferred) => {
                    return Some(PendingWork::Release { destination_index });
                }
                _ => destination_index += 1,
            }
            self.forwarding.resolution = None;
        }
        if !self.buffer.is_empty() {
            self.buffer
                .timer
                .schedule_no_later_than(context, self.parameters.retry_interval);
        }
        None
    }

    /// Decides on the most urgent packet for `destination`. Returns `None` if there is none, or if
    /// the MAC queue has no room for it.
    fn release_first(
        &mut self,
        context: &mut Context<'_>,
        destination: NodeId,
    ) -> Option<ForwardingResult> {
        let (packet, buffered) = self.buffer.peek_first(destination)?;
        if !PacketBuffer::<BufferedHeader>::can_release(context) {
            self.is_waiting_for_queue = true;
            return None;
        }
        let info = **packet;
        let mut header = Header {
            buffer_count: buffered.buffer_count,
            ..Header::default()
        };
        self.header_extension = take(&mut buffered.header_extension);
        let result = self.decide(context, info, &mut header, Occasion::Carried);
        if let ForwardingResult::NoNextHop(_)
        | ForwardingResult::Wait(_)
        | ForwardingResult::Deferred = result
        {
            if let Some((_, buffered)) = self.buffer.peek_first(destination) {
                buffered.header_extension = take(&mut self.header_extension);
            }
            return Some(result);
        }
        match (self.buffer.take_first(destination), result) {
            (Some((packet, _)), ForwardingResult::Forward(hop)) => {
                self.forward_packet(context, packet, hop, &header);
            }
            (Some((packet, _)), ForwardingResult::Drop(cause)) => context.discard(packet, cause),
            _ => unreachable!("the packet was there before the decision"),
        }
        Some(result)
    }
}
