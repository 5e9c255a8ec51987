//! The frame exchange: transmission from the queue, reception, the ACK and retransmissions.

use skyhop_metrics::{FrameKind, Transmission};
use skyhop_routing::{DropCause, LinkReport, NodeId, Packet, Return};

use super::Simulation;
use crate::channel::RxResult;
use crate::event_queues::{Event, MacEventQueue};
use crate::mac::{ACK_BYTES, HeadState, QueuedFrame, SIFS, get_packet_key};
use crate::phy::airtime::{PREAMBLE_AND_HEADER, PREAMBLE_DETECTION, compute_airtime};
use crate::phy::levels::to_dbm;
use crate::phy::signal::Payload;
use crate::spatial_index::{Slot, iter_lanes};
use crate::time::{Tick, to_seconds};

/// The events of a frame exchange, in their order at one instant. Channel access follows them.
#[derive(Clone, Copy)]
enum MacEvent {
    /// The target's transmission ends.
    EndSignal,
    /// The ACK to the target's frame is due.
    SendAck,
    /// The target's ACK timeout expires.
    AckTimeout,
}

impl MacEvent {
    const ALL: [Self; 3] = [Self::EndSignal, Self::SendAck, Self::AckTimeout];

    #[inline]
    fn schedule(self, queue: &mut MacEventQueue, time: Tick, node: u32) {
        queue.push(Event::new(time, self as u8, node));
    }
}

/// The routers of a larger network do not fit the processor's cache.
const NODES_IN_CACHE: usize = 200;

impl Simulation {
    /// Queues a frame of `node`, unless its queue is full.
    #[inline]
    pub(super) fn enqueue_frame(&mut self, node: NodeId, frame: QueuedFrame) {
        self.expire_frames(node);
        let queue = &mut self.states.stations[node as usize].queue;
        if queue.len() >= self.queue_capacity {
            return self.drop_frame(node, frame, DropCause::QueueFull);
        }
        queue.push_back(frame);
        self.contention
            .request_access(self.index.get_slot(node), self.now);
    }

    #[inline]
    pub(super) fn handle_mac_event(&mut self, event: Event) {
        let node = event.get_target_id();
        match MacEvent::ALL[usize::from(event.get_kind())] {
            MacEvent::EndSignal => self.end_signal(node),
            MacEvent::SendAck => self.send_ack(node),
            MacEvent::AckTimeout => self.complete_tx_attempt(node, false),
        }
    }

    #[inline]
    fn expire_frames(&mut self, node: NodeId) {
        let deadline = self.now.saturating_sub(self.queue_lifetime);
        while let Some(frame) = self.states.stations[node as usize].take_expired(deadline) {
            self.drop_frame(node, frame, DropCause::QueueExpired);
        }
    }

    /// Starts the transmissions of the nodes of `block` whose backoff has expired.
    pub(super) fn grant_access(&mut self, block: usize) {
        for lane in iter_lanes(self.contention.take_expired_backoffs(block, self.now)) {
            self.send_head(self.index.blocks[block].members[lane]);
        }
        self.contention.schedule_next_access(block);
    }

    fn send_head(&mut self, node: NodeId) {
        self.expire_frames(node);
        let station = &mut self.states.stations[node as usize];
        let Some(frame) = station.queue.front_mut() else {
            return self.release_access(node);
        };
        station.head = HeadState::OnAir;
        frame.attempts += 1;
        let (bytes, airtime) = (
            frame.count_total_bytes(),
            compute_airtime(self.rate, frame.count_total_bytes()),
        );
        let transmission = Transmission {
            node,
            kind: if frame.packet.is_some() {
                FrameKind::Data
            } else {
                FrameKind::Control
            },
            unicast: frame.to.is_some(),
            retry: frame.attempts > 1,
            bytes,
            routing_bytes: frame.count_routing_bytes(),
            airtime: to_seconds(airtime),
        };
        self.begin_signal(&transmission, airtime, Payload::Frame);
    }

    /// Sends the ACK to the frame of `sender`, regardless of carrier sense.
    fn send_ack(&mut self, sender: NodeId) {
        let station = &self.states.stations[sender as usize];
        let pending_frame = station
            .queue
            .front()
            .filter(|_| station.head == HeadState::AwaitingAck);
        let Some(node) = pending_frame.and_then(|frame| frame.to) else {
            return;
        };
        let mut is_ack_detected = false;
        if self.states.nodes[node as usize].is_on {
            let airtime = self.timing.ack_airtime;
            let transmission = Transmission {
                node,
                kind: FrameKind::Ack,
                unicast: true,
                retry: false,
                bytes: ACK_BYTES,
                routing_bytes: 0,
                airtime: to_seconds(airtime),
            };
            self.begin_signal(&transmission, airtime, Payload::Ack);
            let [from, to] = [node, sender].map(|end| self.states.get_position(end, self.seconds));
            is_ack_detected = self.channel.is_locked_on(self.index.get_slot(sender), node)
                && (from - to).length_squared()
                    <= self.timing.max_link_length * self.timing.max_link_length;
            self.states.stations[node as usize].ack_recipient = is_ack_detected.then_some(sender);
        }
        if !is_ack_detected {
            MacEvent::AckTimeout.schedule(
                &mut self.mac_events,
                self.now - SIFS + self.timing.ack_timeout,
                sender,
            );
        }
    }

    fn begin_signal(&mut self, transmission: &Transmission, airtime: Tick, payload: Payload) {
        let Self {
            channel,
            contention,
            index,
            now,
            ..
        } = self;
        let node = transmission.node;
        self.recorder
            .record_transmission(self.seconds, transmission);
        self.states.nodes[node as usize].add_transmission(airtime);
        contention.update_nav(index.get_slot(node), 0);
        let sender = (node, self.states.get_position(node, self.seconds));
        channel.begin_signal(index, *now, sender, payload, |block, busy| {
            contention.update_carrier_sense(block, busy, *now + PREAMBLE_DETECTION);
        });
        MacEvent::EndSignal.schedule(&mut self.mac_events, self.now + airtime, node);
    }

    fn end_signal(&mut self, sender: NodeId) {
        let station = &mut self.states.stations[sender as usize];
        let answering = station.ack_recipient.take();
        let frame = station
            .queue
            .front()
            .filter(|_| station.head == HeadState::OnAir);
        match frame.map(|frame| frame.to) {
            Some(None) => self.end_broadcast(sender),
            Some(Some(to)) => self.end_unicast(sender, to),
            // An ACK, or the frame of a node that has switched off since.
            None => {
                let is_decoded = self.end_transmission(sender, answering, 0, |_, _| {});
                if let Some(node) = answering {
                    self.complete_tx_attempt(node, is_decoded);
                }
            }
        }
    }

    fn end_broadcast(&mut self, sender: NodeId) {
        let mut receivers = std::mem::take(&mut self.receivers);
        self.end_transmission(sender, None, 0, |node, power| receivers.push((node, power)));
        let frame = self.take_head(sender);
        if self.nodes.len() > NODES_IN_CACHE {
            let routers = receivers
                .iter()
                .map(|&(id, _)| self.nodes[id as usize].get_router());
            routers.flatten().for_each(|router| router.prefetch(sender));
        }
        for (node, power) in receivers.drain(..) {
            self.actions.rx_power = Some(to_dbm(power));
            self.call_node(node, |node, call| {
                node.receive_control(call, sender, &frame.bytes)
            });
            self.execute_actions(node);
        }
        self.receivers = receivers;
        self.free_buffers.push(frame.bytes);
    }

    fn end_unicast(&mut self, sender: NodeId, to: NodeId) {
        let mut rx_power = 0;
        let is_decoded = self.end_transmission(
            sender,
            Some(to),
            self.now + SIFS + self.timing.ack_airtime,
            |node, power| {
                if node == to {
                    rx_power = power;
                }
            },
        );
        let (step, wait) = if is_decoded {
            (MacEvent::SendAck, SIFS)
        } else {
            (MacEvent::AckTimeout, self.timing.ack_timeout)
        };
        step.schedule(&mut self.mac_events, self.now + wait, sender);
        let station = &mut self.states.stations[sender as usize];
        station.head = HeadState::AwaitingAck;
        let frame = &mut station.queue[0];
        if !is_decoded || std::mem::replace(&mut frame.is_received, true) {
            return;
        }
        self.actions.rx_power = Some(to_dbm(rx_power));
        let bytes = std::mem::take(&mut frame.bytes);
        match frame
            .packet
            .as_ref()
            .map(|packet| Packet::new(packet.handle(), **packet))
        {
            Some(copy) => {
                self.recorder
                    .record_reception(self.seconds, get_packet_key(&copy), to);
                self.call_node(to, |node, call| {
                    node.receive_packet(call, sender, copy, &bytes)
                });
            }
            None => self.call_node(to, |node, call| node.receive_control(call, sender, &bytes)),
        }
        self.states.stations[sender as usize].queue[0].bytes = bytes;
        self.execute_actions(to);
    }

    /// Ends the signal of `sender`, calls `on_decoded` with each node that decoded it and the power there, and returns
    /// whether `addressee` did. The others set their NAV to `nav_end`.
    #[inline]
    fn end_transmission(
        &mut self,
        sender: NodeId,
        addressee: Option<NodeId>,
        nav_end: Tick,
        mut on_decoded: impl FnMut(NodeId, i32),
    ) -> bool {
        let Self {
            channel,
            contention,
            index,
            now,
            states,
            ..
        } = self;
        let rx_time = states.nodes[sender as usize].last_airtime - PREAMBLE_AND_HEADER;
        let mut is_decoded = false;
        channel.end_signal(
            index,
            *now,
            sender,
            |block,
             RxResult {
                 powers,
                 header_decoded: header,
                 payload_decoded: whole,
                 busy,
             }| {
                let members = &index.blocks[block].members;
                for lane in iter_lanes(whole) {
                    let (node, slot) = (members[lane], Slot::new(block, lane));
                    let is_addressee = Some(node) == addressee;
                    is_decoded |= is_addressee;
                    states.rx_times[node as usize] += rx_time;
                    contention.update_nav(slot, if is_addressee { 0 } else { nav_end });
                    on_decoded(node, powers.0[lane]);
                }
                for lane in iter_lanes(header & !whole) {
                    states.rx_times[members[lane] as usize] += rx_time;
                    contention.start_eifs(Slot::new(block, lane), *now);
                }
                contention.update_carrier_sense(block, busy, *now);
            },
        );
        is_decoded
    }

    /// Ends a transmission attempt of `node`, and retransmits or reports the status.
    fn complete_tx_attempt(&mut self, node: NodeId, acked: bool) {
        let station = &mut self.states.stations[node as usize];
        if station.head != HeadState::AwaitingAck {
            return;
        }
        let will_retry = !acked && station.failures + 1 < self.max_tx_attempts;
        station.failures = if will_retry { station.failures + 1 } else { 0 };
        self.contention
            .set_failures(self.index.get_slot(node), station.failures);
        if will_retry {
            station.head = HeadState::QueuedFrame;
            return self.release_access(node);
        }
        let QueuedFrame {
            to,
            bytes,
            packet,
            queued_at: since,
            attempts,
            ..
        } = self.take_head(node);
        let to = to.expect("only a unicast frame awaits an ACK");
        let delay = to_seconds(self.now - since);
        let report = LinkReport {
            to,
            acked,
            attempts,
            delay,
            packet: packet.as_deref().copied(),
        };
        if !acked {
            self.recorder.record_link_failure(
                self.seconds,
                node,
                packet.as_ref().map(get_packet_key),
            );
        }
        self.call_node(node, |node, call| node.handle_tx_status(call, &report));
        match packet {
            Some(packet) if acked => self.recorder.record_ack(get_packet_key(&packet)),
            Some(packet) => self.call_node(node, |node, call| {
                node.handle_unsent_packet(call, packet, &bytes, Return::Failed(to))
            }),
            None => {}
        }
        self.free_buffers.push(bytes);
        self.execute_actions(node);
    }

    /// Ends the exchange of the frame at the head of the queue.
    #[inline]
    fn take_head(&mut self, node: NodeId) -> QueuedFrame {
        let station = &mut self.states.stations[node as usize];
        station.head = HeadState::QueuedFrame;
        let frame = station
            .queue
            .pop_front()
            .expect("a frame in an exchange is queued");
        self.release_access(node);
        frame
    }

    #[inline]
    fn release_access(&mut self, node: NodeId) {
        let more = !self.states.stations[node as usize].queue.is_empty();
        self.contention
            .release_access(self.index.get_slot(node), self.now, more);
    }
}
