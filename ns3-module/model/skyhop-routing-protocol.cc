// SPDX-License-Identifier: GPL-2.0-only

#include "skyhop-routing-protocol.h"

#include "ns3/arp-cache.h"
#include "ns3/energy-source-container.h"
#include "ns3/ipv4-route.h"
#include "ns3/log.h"
#include "ns3/node-list.h"
#include "ns3/node.h"
#include "ns3/output-stream-wrapper.h"
#include "ns3/simulator.h"
#include "ns3/udp-header.h"

#include <array>
#include <cmath>
#include <cstring>

namespace ns3
{

NS_LOG_COMPONENT_DEFINE("SkyhopRoutingProtocol");

namespace skyhop
{

const SkyhopHost RoutingProtocol::HOST{
    [](void* self) { return static_cast<RoutingProtocol*>(self)->m_motion.GetCurrentState(); },
    [](void* /* self */, uint32_t node, double time, SkyhopFix* fix) {
        const MotionTracker* motion = AddressMap::Get().FindMotion(node);
        return motion != nullptr && motion->GetPastState(time, *fix);
    },
    [](void* /* self */, uint32_t node, double time, SkyhopVector* position) {
        const MotionTracker* motion = AddressMap::Get().FindMotion(node);
        return motion != nullptr && motion->GetPlannedPosition(time, *position);
    },
    [](void* /* self */, uint32_t node, bool* relays) {
        *relays = AddressMap::Get().IsRelay(node);
        return node < NodeList::GetNNodes();
    },
    [](void* self) { return static_cast<RoutingProtocol*>(self)->GetEnergyFraction(); },
    [](void* self) { return static_cast<RoutingProtocol*>(self)->m_tap->GetQueueLength(); },
};

SkyhopCall
RoutingProtocol::MakeEventContext()
{
    return {m_node->GetId(), GetNowSeconds(), &HOST, this};
}

double
RoutingProtocol::GetEnergyFraction() const
{
    const Ptr<EnergySourceContainer> sources = m_node->GetObject<EnergySourceContainer>();
    return sources && sources->GetN() > 0 ? std::max(sources->Get(0)->GetEnergyFraction(), 0.0) : 1;
}

Ptr<Ipv4Route>
RoutingProtocol::RouteOutput(Ptr<Packet> /* p */,
                             const Ipv4Header& header,
                             Ptr<NetDevice> oif,
                             Socket::SocketErrno& sockerr)
{
    const Ipv4Address destination = header.GetDestination();
    const bool isLocal =
        destination.IsLocalhost() || m_ipv4->GetInterfaceForAddress(destination) >= 0;
    const bool usable = m_isOn && (!oif || oif == m_wifi->GetDevice());
    sockerr = Socket::ERROR_NOTERROR;
    if (usable && (destination.IsBroadcast() || destination.IsMulticast() ||
                   destination == m_address.GetBroadcast()))
    {
        return MakeNeighbourRoute(destination, destination);
    }
    if (!isLocal && (!usable || AddressMap::Get().FindNode(destination) == SkyhopNoNode))
    {
        NS_LOG_LOGIC("No route to " << destination
                                    << ": it is not a Skyhop node, or this router is off");
        sockerr = Socket::ERROR_NOROUTETOHOST;
        return nullptr;
    }
    const Ptr<Ipv4Route> route = Create<Ipv4Route>();
    route->SetDestination(destination);
    route->SetSource(isLocal ? destination : m_address.GetLocal());
    route->SetGateway(Ipv4Address::GetLoopback());
    route->SetOutputDevice(m_ipv4->GetNetDevice(0));
    return route;
}

bool
RoutingProtocol::RouteInput(Ptr<const Packet> p,
                            const Ipv4Header& header,
                            Ptr<const NetDevice> idev,
                            compat::InputParameter<3> ucb,
                            compat::InputParameter<4> /* mcb */,
                            compat::InputParameter<5> lcb,
                            compat::InputParameter<6> ecb)
{
    const uint32_t interface = m_ipv4->GetInterfaceForDevice(idev);
    if (m_ipv4->IsDestinationAddress(header.GetDestination(), interface))
    {
        // Ipv4ListRouting has already delivered the packet, and passes a null callback.
        if (!lcb.IsNull())
        {
            lcb(p, header, interface);
        }
        return !lcb.IsNull();
    }
    const uint32_t destination = AddressMap::Get().FindNode(header.GetDestination());
    if (!m_tap || destination == SkyhopNoNode)
    {
        return false;
    }
    if (header.GetProtocol() == SkyhopIpProtocol && interface == m_interface)
    {
        RelayDatagram({p, header, ucb, ecb}, destination);
    }
    else
    {
        OriginateDatagram({p, header, interface == 0 ? UnicastForwardCallback() : ucb, ecb},
                          destination);
    }
    return true;
}

void
RoutingProtocol::PrintRoutingTable(Ptr<OutputStreamWrapper> stream, Time::Unit unit) const
{
    std::ostream& os = *stream->GetStream();
    os << "Node: " << m_node->GetId() << ", Time: " << Simulator::Now().As(unit)
       << ", Local time: " << m_node->GetLocalTime().As(unit) << ", Skyhop " << m_protocol
       << " tables\n";
    os << (m_isOn
               ? TakeString(skyhop_node_describe(m_network.get(), m_node->GetId(), GetNowSeconds()))
               : "The router is off.\n")
       << std::endl;
}

void
RoutingProtocol::SwitchOn()
{
    NS_LOG_FUNCTION(this);
    m_isOn = true;
    const SkyhopCall event = MakeEventContext();
    skyhop_node_switch_on(m_network.get(), &event);
    ExecuteActions();
}

void
RoutingProtocol::SwitchOff()
{
    NS_LOG_FUNCTION(this);
    m_isOn = false;
    const SkyhopCall event = MakeEventContext();
    skyhop_node_switch_off(m_network.get(), &event);
    DequeueFrames(SkyhopNoNode);
    ExecuteActions();
}

void
RoutingProtocol::HandleTimer(uint64_t token)
{
    const SkyhopCall event = MakeEventContext();
    skyhop_node_wake(m_network.get(), &event, token);
    ExecuteActions();
}

SkyhopPacket
RoutingProtocol::StoreDatagram(Datagram datagram, SkyhopPacket packet, uint32_t destination)
{
    const uint32_t size = datagram.payload->GetSize();
    const uint32_t udpHeaderSize = UdpHeader().GetSerializedSize();
    const bool hasUdp = datagram.header.GetProtocol() == compat::UDP_PROTOCOL &&
                        datagram.header.GetFragmentOffset() == 0 && size >= udpHeaderSize;
    packet.size = hasUdp ? size - udpHeaderSize : size;
    packet.destination = destination;
    packet.handle = m_nextHandle++;
    m_datagrams.emplace(packet.handle, std::move(datagram));
    return packet;
}

void
RoutingProtocol::OriginateDatagram(Datagram datagram, uint32_t destination)
{
    NS_LOG_FUNCTION(this << datagram.header);
    const SkyhopCall event = MakeEventContext();
    SkyhopPacket packet{};
    packet.source = event.node;
    packet.serial = m_nextSequenceNumber++ & SkyhopMaxSequenceNumber;
    packet.created = event.now;
    packet.previous = SkyhopNoNode;
    packet = StoreDatagram(std::move(datagram), packet, destination);
    skyhop_node_originate(m_network.get(), &event, &packet);
    ExecuteActions();
}

void
RoutingProtocol::RelayDatagram(Datagram datagram, uint32_t destination)
{
    NS_LOG_FUNCTION(this << datagram.header);
    const Ptr<Packet> payload = datagram.payload->Copy();
    EncapsulationHeader encapsulation;
    payload->RemoveHeader(encapsulation);
    if (!encapsulation.IsData())
    {
        DropDatagram(StoreDatagram(std::move(datagram), {}, destination).handle, "malformed");
        return;
    }
    UnicastTracker::RemoveTag(*payload);
    datagram.payload = payload;
    datagram.header = encapsulation.RestoreInnerHeader(datagram.header);
    const SkyhopPacket packet =
        StoreDatagram(std::move(datagram), encapsulation.GetPacket(), destination);
    const SkyhopCall event = MakeEventContext();
    skyhop_network_set_rx_power(m_network.get(), m_tap->GetRxPower());
    skyhop_node_receive_packet(m_network.get(),
                               &event,
                               encapsulation.GetSender(),
                               &packet,
                               encapsulation.GetRoutingHeader());
    ExecuteActions();
}

void
RoutingProtocol::DecapsulateAtDestination(Ptr<const Packet> packet,
                                          Ptr<Ipv4> /* ipv4 */,
                                          uint32_t interface)
{
    // Most frames are beacons, so check the IP protocol and the header's kind before parsing.
    const std::size_t protocolOffset = 9;
    std::array<uint8_t, 21> prefix{};
    packet->CopyData(prefix.data(), prefix.size());
    if (!m_tap || interface != m_interface || prefix[protocolOffset] != SkyhopIpProtocol ||
        prefix.back() != SkyhopDataKind)
    {
        return;
    }
    Ipv4Header header;
    packet->PeekHeader(header);
    if (header.GetFragmentOffset() != 0 ||
        m_ipv4->GetInterfaceForAddress(header.GetDestination()) < 0)
    {
        return;
    }
    // This is IP's own copy of the packet, which it parses next. The datagram is restored here
    // rather than in RouteInput, so that raw sockets, reassembly, Ipv4ListRouting and FlowMonitor
    // receive it exactly as it was sent.
    const Ptr<Packet> datagram = ConstCast<Packet>(packet);
    EncapsulationHeader encapsulation;
    datagram->RemoveHeader(header);
    datagram->RemoveHeader(encapsulation);
    UnicastTracker::RemoveTag(*datagram);
    if (encapsulation.IsData())
    {
        header = encapsulation.RestoreInnerHeader(header);
        const SkyhopCall event = MakeEventContext();
        const SkyhopPacket arrived = StoreDatagram(
            {datagram->Copy(), header, {}, {}}, encapsulation.GetPacket(), event.node);
        skyhop_network_set_rx_power(m_network.get(), m_tap->GetRxPower());
        skyhop_node_receive_packet(m_network.get(),
                                   &event,
                                   encapsulation.GetSender(),
                                   &arrived,
                                   encapsulation.GetRoutingHeader());
        ExecuteActions();
    }
    if (Node::ChecksumEnabled())
    {
        header.EnableChecksum();
    }
    datagram->AddHeader(header);
}

void
RoutingProtocol::ReceiveControl(const Ipv4Header& header,
                                Ptr<const Packet> packet,
                                uint32_t interface)
{
    if (!m_isOn || interface != m_interface || header.GetProtocol() != SkyhopIpProtocol)
    {
        return;
    }
    const uint32_t from = AddressMap::Get().FindNode(header.GetSource());
    std::vector<uint8_t> bytes(packet->GetSize());
    packet->CopyData(bytes.data(), bytes.size());
    if (from != SkyhopNoNode && !bytes.empty() && bytes.front() == SkyhopControlKind)
    {
        const SkyhopCall event = MakeEventContext();
        skyhop_network_set_rx_power(m_network.get(), m_tap->GetRxPower());
        skyhop_node_receive_control(
            m_network.get(),
            &event,
            from,
            {bytes.data() + SkyhopControlHeaderSize, bytes.size() - SkyhopControlHeaderSize});
        ExecuteActions();
    }
}

void
RoutingProtocol::HandleTxStatus(const PendingFrame& frame, TxStatus status)
{
    const bool isData = frame.encapsulation.IsData();
    const SkyhopCall event = MakeEventContext();
    if (status == TxStatus::ACKED || status == TxStatus::FAILED)
    {
        NS_LOG_LOGIC(
            "Node " << frame.to
                    << (status == TxStatus::ACKED ? " acknowledged" : " did not acknowledge"));
        const double delay = (Simulator::Now() - frame.enqueueTime).GetSeconds();
        skyhop_node_link(m_network.get(),
                         &event,
                         frame.to,
                         status == TxStatus::ACKED,
                         frame.attempts,
                         delay,
                         isData ? &frame.packet : nullptr);
    }
    if (isData && status == TxStatus::ACKED)
    {
        m_datagrams.erase(frame.packet.handle);
    }
    else if (isData && status == TxStatus::FAILED)
    {
        skyhop_node_returned(m_network.get(),
                             &event,
                             frame.to,
                             false,
                             &frame.packet,
                             frame.encapsulation.GetRoutingHeader());
    }
    else if (isData)
    {
        DropDatagram(frame.packet.handle, GetDropCause(status));
    }
    ExecuteActions();
}

void
RoutingProtocol::ExecuteActions()
{
    SkyhopAction action;
    while (skyhop_network_poll(m_network.get(), &action))
    {
        switch (action.kind)
        {
        case SKYHOP_ACTION_KIND_CONTROL:
            SendControl(action);
            break;
        case SKYHOP_ACTION_KIND_FORWARD:
            SendData(action);
            break;
        case SKYHOP_ACTION_KIND_DELIVER: // IP delivers the datagram after this call
            m_datagrams.erase(action.packet.handle);
            break;
        case SKYHOP_ACTION_KIND_DROP:
            DropDatagram(action.packet.handle, action.reason);
            break;
        case SKYHOP_ACTION_KIND_RECALL:
            DequeueFrames(action.neighbour);
            break;
        case SKYHOP_ACTION_KIND_WAKE:
            // The delay is rounded up, so that a timer never expires early. A timer of about a
            // century or more is not scheduled.
            if (action.after < 3e9)
            {
                const auto delay = static_cast<uint64_t>(std::ceil(action.after * 1e9));
                Simulator::Schedule(
                    NanoSeconds(delay), &RoutingProtocol::HandleTimer, this, action.token);
            }
            break;
        case SKYHOP_ACTION_KIND_QUERY:
            m_queryTrace(action.query_bytes);
            break;
        }
    }
}

void
RoutingProtocol::SendControl(const SkyhopAction& action)
{
    const bool unicast = action.neighbour != SkyhopNoNode;
    const Ipv4Address to =
        unicast ? AddressMap::Get().GetAddress(action.neighbour) : Ipv4Address::GetBroadcast();
    NS_LOG_LOGIC("Control message of " << action.bytes.size << " bytes to " << to);
    if (!m_wifi->IsUp())
    {
        return;
    }
    const Ptr<Packet> packet = Create<Packet>(action.bytes.data, action.bytes.size);
    packet->AddHeader(EncapsulationHeader());
    Ipv4Header header;
    header.SetSource(m_address.GetLocal());
    header.SetDestination(to);
    header.SetProtocol(SkyhopIpProtocol);
    header.SetPayloadSize(packet->GetSize());
    header.SetIdentification(m_nextControlId++);
    header.SetTtl(1);
    if (unicast)
    {
        PendingFrame frame;
        frame.to = action.neighbour;
        m_unicastTracker.TrackFrame(packet, frame);
    }
    m_ipv4->SendWithHeader(packet, header, MakeNeighbourRoute(to, to));
}

void
RoutingProtocol::SendData(const SkyhopAction& action)
{
    const uint64_t handle = action.packet.handle;
    if (!m_wifi->IsUp())
    {
        DropDatagram(handle, "node_off");
        return;
    }
    Datagram& stored = m_datagrams.at(handle);
    const Datagram datagram = stored;
    const Hop hop{action.neighbour,
                  AddressMap::Get().GetAddress(action.neighbour),
                  action.mode,
                  action.reason};
    const Ptr<Ipv4Route> route = MakeNeighbourRoute(hop.address, datagram.header.GetDestination());
    const bool relaying = !datagram.forward.IsNull();
    if (relaying && datagram.header.GetTtl() <= 1)
    {
        // IP drops the datagram and sends ICMP time-exceeded to the source.
        m_datagrams.erase(handle);
        m_dropTrace(datagram.payload, datagram.header, "hop_limit");
        datagram.forward(route, datagram.payload, datagram.header);
        return;
    }
    // If the packet is returned unsent, its TTL must not be decremented a second time.
    stored.header.SetTtl(stored.header.GetTtl() - (relaying ? 1 : 0));
    stored.forward.Nullify();

    PendingFrame frame;
    frame.to = hop.node;
    frame.packet = action.packet;
    frame.encapsulation =
        EncapsulationHeader(datagram.header, action.packet, m_node->GetId(), action.bytes);
    const Ipv4Header header = frame.encapsulation.MakeOuterHeader(datagram.header);
    const Ptr<Packet> packet = datagram.payload->Copy();
    packet->AddHeader(frame.encapsulation);
    NS_ABORT_MSG_IF(header.GetSerializedSize() + packet->GetSize() > m_wifi->GetDevice()->GetMtu(),
                    "A routing header of " << action.bytes.size << " bytes and a payload of "
                                           << action.packet.size << " bytes exceed the MTU");
    if (!m_unicastTracker.TrackFrame(packet, std::move(frame)))
    {
        m_datagrams.erase(handle);
    }
    NS_LOG_LOGIC("Packet for " << header.GetDestination() << " to " << hop.address << ", "
                               << hop.mode << ", " << hop.reason);
    (action.packet.hops == 0 ? m_txTrace : m_forwardTrace)(datagram.payload, datagram.header, hop);
    if (relaying)
    {
        datagram.forward(route, packet, header);
    }
    else
    {
        m_ipv4->SendWithHeader(packet, header, route);
    }
}

void
RoutingProtocol::DequeueFrames(uint32_t neighbour)
{
    const SkyhopCall event = MakeEventContext();
    for (const PendingFrame& frame : m_unicastTracker.DequeueFrames(neighbour))
    {
        if (frame.encapsulation.IsData())
        {
            skyhop_node_returned(m_network.get(),
                                 &event,
                                 frame.to,
                                 true,
                                 &frame.packet,
                                 frame.encapsulation.GetRoutingHeader());
        }
    }
}

void
RoutingProtocol::DropDatagram(uint64_t handle, const char* cause)
{
    const Datagram datagram = m_datagrams.at(handle);
    m_datagrams.erase(handle);
    NS_LOG_LOGIC("Packet for " << datagram.header.GetDestination() << " dropped: " << cause);
    m_dropTrace(datagram.payload, datagram.header, cause);
    // Another copy of a duplicate continues, so FlowMonitor must not count it as lost.
    if (!datagram.error.IsNull() && std::strcmp(cause, "duplicate") != 0)
    {
        // The callback fires IP's Drop trace, which FlowMonitor counts. It must not transmit.
        const bool wasEnabled = compat::SetUnreachableEnabled(*m_ipv4, false);
        datagram.error(datagram.payload, datagram.header, Socket::ERROR_NOROUTETOHOST);
        compat::SetUnreachableEnabled(*m_ipv4, wasEnabled);
    }
}

Ptr<Ipv4Route>
RoutingProtocol::MakeNeighbourRoute(Ipv4Address neighbour, Ipv4Address destination) const
{
    // After one failed resolution, ARP drops all packets to the address for 100 s, even if the
    // router receives the neighbour's beacons.
    const Ptr<ArpCache> arp = m_wifi->GetArpCache();
    ArpCache::Entry* entry = arp->Lookup(neighbour);
    if (entry != nullptr && entry->IsDead())
    {
        arp->Remove(entry);
    }
    const Ptr<Ipv4Route> route = Create<Ipv4Route>();
    route->SetDestination(destination);
    route->SetSource(m_address.GetLocal());
    route->SetGateway(neighbour);
    route->SetOutputDevice(m_wifi->GetDevice());
    return route;
}

} // namespace skyhop
} // namespace ns3
