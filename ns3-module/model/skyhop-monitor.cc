// SPDX-License-Identifier: GPL-2.0-only

#include "skyhop-monitor.h"

#include "skyhop-plain-tag.h"
#include "skyhop-radio-introspection.h"

#include "ns3/node.h"
#include "ns3/pointer.h"
#include "ns3/wifi-phy.h"

#include <array>
#include <set>

namespace ns3
{
namespace skyhop
{

namespace
{

struct RecordedPacket
{
    static const char* GetTypeName()
    {
        return "ns3::skyhop::RecordTag";
    }

    uint32_t key;
    uint32_t destination;
    uint32_t size;
    uint32_t hops;
};

using RecordTag = PlainTag<RecordedPacket>;

const uint32_t LLC_BYTES = 8;
const uint32_t IP_BYTES = 20;
const uint32_t UDP_BYTES = 8;
const uint32_t FCS_BYTES = 4;
const uint8_t DSR_PROTOCOL = 48;

/// The default maximum time in seconds that ns-3's AODV, DSDV and DSR buffer a packet.
const double MAX_BUFFERING_TIME = 30;

/// \return whether `frame`, whose IP header starts at `ipOffset`, contains a control message
bool
IsControl(const Packet& frame, uint32_t ipOffset)
{
    std::array<uint8_t, 80> bytes{};
    frame.CopyData(bytes.data(), bytes.size());
    const auto readU16 = [&bytes](uint32_t offset) {
        return bytes.at(offset) << 8 | bytes.at(offset + 1);
    };
    if (readU16(ipOffset - 2) != compat::IPV4_ETHER_TYPE)
    {
        return false;
    }
    const bool laterFragment = (readU16(ipOffset + 6) & 0x1fff) != 0;
    switch (bytes.at(ipOffset + 9))
    {
    case SkyhopIpProtocol:
        return laterFragment || bytes.at(ipOffset + IP_BYTES) == SkyhopControlKind;
    case DSR_PROTOCOL:
        return true;
    default:
        return bytes.at(ipOffset + 9) == compat::UDP_PROTOCOL && !laterFragment &&
               Monitor::IsRoutingPort(readU16(ipOffset + IP_BYTES + 2));
    }
}

} // namespace

bool
Monitor::IsRoutingPort(uint16_t port)
{
    const uint16_t aodv = 654;
    const uint16_t olsr = 698;
    const uint16_t dsdv = 269;
    return port == aodv || port == olsr || port == dsdv;
}

Monitor::Monitor(SkyhopRecorder* recorder, const Ptr<Node>& node)
    : m_recorder(recorder),
      m_node(node->GetId())
{
    const Ptr<Ipv4L3Protocol> ipv4 = node->GetObject<Ipv4L3Protocol>();
    while (ipv4 && m_interface < ipv4->GetNInterfaces() &&
           !IsAdHocWifi(ipv4->GetNetDevice(m_interface)))
    {
        m_interface++;
    }
    NS_ABORT_MSG_UNLESS(ipv4 && m_interface < ipv4->GetNInterfaces(),
                        "Skyhop cannot record node "
                            << m_node << ": it has no IPv4 interface over ad hoc Wi-Fi");
    m_wifi = ipv4->GetInterface(m_interface);
    const Ptr<WifiTap> tap = WifiTap::GetOrCreate(m_wifi);
    tap->txBeginTrace.ConnectWithoutContext(MakeCallback(&Monitor::HandleTxBegin, this));
    tap->txStatusTrace.ConnectWithoutContext(MakeCallback(&Monitor::HandleTxStatus, this));
    PointerValue state;
    DynamicCast<WifiNetDevice>(m_wifi->GetDevice())->GetPhy()->GetAttribute("State", state);
    state.GetObject()->TraceConnectWithoutContext("State",
                                                  MakeCallback(&Monitor::HandlePhyState, this));
    ipv4->TraceConnectWithoutContext("Rx", MakeCallback(&Monitor::HandleIpRx, this));
    ipv4->TraceConnectWithoutContext("LocalDeliver",
                                     MakeCallback(&Monitor::HandleLocalDelivery, this));

    m_skyhop = node->GetObject<RoutingProtocol>();
    if (!m_skyhop)
    {
        ipv4->TraceConnectWithoutContext("Drop", MakeCallback(&Monitor::HandleIpDrop, this));
        return;
    }
    m_hasUntracedDrops = tap->GetTxStatusLimitation() != nullptr;
    m_skyhop->TraceConnectWithoutContext("Tx", MakeCallback(&Monitor::HandleForward, this));
    m_skyhop->TraceConnectWithoutContext("Forward", MakeCallback(&Monitor::HandleForward, this));
    m_skyhop->TraceConnectWithoutContext("Drop", MakeCallback(&Monitor::HandleRouterDrop, this));
    m_skyhop->TraceConnectWithoutContext("Query", MakeCallback(&Monitor::HandleQuery, this));
}

void
Monitor::RecordSent(Packet& packet, uint32_t size, uint32_t flow, uint32_t destination)
{
    RecordTag tag;
    tag.content = {
        skyhop_recorder_sent(m_recorder, GetNowSeconds(), flow, size), destination, size, 0};
    packet.ReplacePacketTag(tag);
}

void
Monitor::RecordSendFailure(const Packet& packet)
{
    RecordDrop(packet, "no_route");
}

void
Monitor::SetRadioIgnored(bool ignored)
{
    m_radioIgnored = ignored;
}

Monitor::RadioTime
Monitor::GetRadioTime() const
{
    return {m_txTime.GetSeconds(), m_rxTime.GetSeconds()};
}

Ptr<Ipv4Interface>
Monitor::GetInterface() const
{
    return m_wifi;
}

void
Monitor::FinishRecording(const std::vector<std::unique_ptr<Monitor>>& monitors)
{
    std::set<Network> countedNetworks;
    bool hasUntracedDrops = false;
    for (const auto& monitor : monitors)
    {
        const Network network = monitor->m_skyhop ? monitor->m_skyhop->GetNetwork() : nullptr;
        if (network && countedNetworks.insert(network).second)
        {
            skyhop_recorder_add_counters(monitor->m_recorder, network.get());
        }
        hasUntracedDrops = hasUntracedDrops || monitor->m_hasUntracedDrops;
    }
    if (hasUntracedDrops)
    {
        skyhop_recorder_write_off(monitors.front()->m_recorder,
                                  GetNowSeconds() - MAX_BUFFERING_TIME);
    }
}

void
Monitor::HandleTxBegin(const WifiMacHeader& header, Ptr<const Packet> frame)
{
    SkyhopTransmission transmission{m_node,
                                    SKYHOP_FRAME_KIND_OTHER,
                                    !header.GetAddr1().IsGroup(),
                                    header.IsRetry(),
                                    frame->GetSize(),
                                    0,
                                    0};
    const uint32_t ipOffset = header.GetSize() + LLC_BYTES;
    const auto countBytesAfter = [&transmission](uint32_t bytes) {
        return std::max(transmission.bytes, bytes) - bytes;
    };
    RecordTag tag;
    if (header.IsData() && frame->PeekPacketTag(tag))
    {
        transmission.kind = SKYHOP_FRAME_KIND_DATA;
        transmission.routing_bytes =
            countBytesAfter(ipOffset + IP_BYTES + UDP_BYTES + tag.content.size + FCS_BYTES);
    }
    else if (header.IsData() && IsControl(*frame, ipOffset))
    {
        transmission.kind = SKYHOP_FRAME_KIND_CONTROL;
        transmission.routing_bytes = countBytesAfter(ipOffset + IP_BYTES + FCS_BYTES);
    }
    m_pendingTransmissions.push_back(transmission);
}

void
Monitor::HandlePhyState(Time /* start */, Time duration, WifiPhyState state)
{
    if (state == WifiPhyState::RX && !m_radioIgnored)
    {
        m_rxTime += duration;
    }
    if (state != WifiPhyState::TX)
    {
        return;
    }
    if (!m_radioIgnored)
    {
        m_txTime += duration;
        for (SkyhopTransmission& frame : m_pendingTransmissions)
        {
            frame.airtime =
                duration.GetSeconds() / static_cast<double>(m_pendingTransmissions.size());
            skyhop_recorder_transmitted(m_recorder, GetNowSeconds(), &frame);
        }
    }
    m_pendingTransmissions.clear();
}

void
Monitor::HandleTxStatus(Ptr<const Packet> packet, TxStatus status)
{
    RecordTag tag;
    const bool recorded = packet->PeekPacketTag(tag);
    if (status == TxStatus::FAILED && !m_radioIgnored)
    {
        skyhop_recorder_link_broke(
            m_recorder, GetNowSeconds(), m_node, recorded ? &tag.content.key : nullptr);
    }
    if (recorded && status == TxStatus::ACKED)
    {
        skyhop_recorder_released(m_recorder, tag.content.key);
    }
    else if (!m_skyhop) // A Skyhop router reroutes the packet or reports the drop itself.
    {
        RecordDrop(*packet, GetDropCause(status));
    }
}

void
Monitor::HandleIpRx(Ptr<const Packet> packet, Ptr<Ipv4> /* ipv4 */, uint32_t interface)
{
    RecordTag tag;
    if (interface == m_interface && packet->PeekPacketTag(tag))
    {
        tag.content.hops++;
        ConstCast<Packet>(packet)->ReplacePacketTag(tag);
        skyhop_recorder_received(m_recorder, GetNowSeconds(), tag.content.key, m_node);
    }
}

void
Monitor::HandleLocalDelivery(const Ipv4Header& /* header */,
                             Ptr<const Packet> packet,
                             uint32_t /* interface */)
{
    // DSR delivers locally at every hop.
    RecordTag tag;
    if (packet->PeekPacketTag(tag) && tag.content.destination == m_node)
    {
        const uint32_t maxHopCount = std::numeric_limits<uint8_t>::max();
        skyhop_recorder_delivered(
            m_recorder, GetNowSeconds(), tag.content.key, std::min(tag.content.hops, maxHopCount));
        ConstCast<Packet>(packet)->RemovePacketTag(tag);
    }
}

void
Monitor::HandleForward(Ptr<const Packet> packet, const Ipv4Header& /* header */, const Hop& hop)
{
    RecordTag tag;
    if (packet->PeekPacketTag(tag))
    {
        skyhop_recorder_forwarded(
            m_recorder, GetNowSeconds(), tag.content.key, m_node, hop.node, hop.mode, hop.reason);
    }
}

void
Monitor::HandleRouterDrop(Ptr<const Packet> packet,
                          const Ipv4Header& /* header */,
                          const std::string& cause)
{
    RecordDrop(*packet, cause.c_str());
}

void
Monitor::HandleIpDrop(const Ipv4Header& /* header */,
                      Ptr<const Packet> packet,
                      Ipv4L3Protocol::DropReason reason,
                      Ptr<Ipv4> /* ipv4 */,
                      uint32_t /* interface */)
{
    RecordDrop(*packet, reason == Ipv4L3Protocol::DROP_TTL_EXPIRED ? "hop_limit" : "no_route");
}

void
Monitor::HandleQuery(uint32_t bytes)
{
    skyhop_recorder_queried(m_recorder, GetNowSeconds(), bytes);
}

void
Monitor::RecordDrop(const Packet& packet, const char* cause)
{
    RecordTag tag;
    if (packet.PeekPacketTag(tag))
    {
        skyhop_recorder_dropped(m_recorder,
                                GetNowSeconds(),
                                tag.content.key,
                                m_node,
                                m_wifi->IsUp() ? cause : "node_off");
    }
}

} // namespace skyhop
} // namespace ns3
