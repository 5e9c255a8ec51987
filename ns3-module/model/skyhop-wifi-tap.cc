// SPDX-License-Identifier: GPL-2.0-only

#include "skyhop-wifi-tap.h"

#include "ns3/arp-cache.h"
#include "ns3/arp-l3-protocol.h"
#include "ns3/boolean.h"
#include "ns3/ht-configuration.h"
#include "ns3/node.h"
#include "ns3/pointer.h"
#include "ns3/qos-utils.h"
#include "ns3/queue-disc.h"
#include "ns3/simulator.h"
#include "ns3/traffic-control-layer.h"
#include "ns3/txop.h"
#include "ns3/uinteger.h"
#include "ns3/wifi-phy.h"

#include <algorithm>
#include <functional>

namespace ns3
{
namespace skyhop
{

NS_OBJECT_ENSURE_REGISTERED(WifiTap);

const char*
GetDropCause(TxStatus status)
{
    switch (status)
    {
    case TxStatus::QUEUE_FULL:
        return "queue_full";
    case TxStatus::EXPIRED:
        return "queue_expired";
    default:
        return "link_failure";
    }
}

TypeId
WifiTap::GetTypeId()
{
    static TypeId tid = TypeId("ns3::skyhop::WifiTap").SetParent<Object>().SetGroupName("Skyhop");
    return tid;
}

Ptr<WifiTap>
WifiTap::GetOrCreate(const Ptr<Ipv4Interface>& interface)
{
    Ptr<WifiTap> tap = interface->GetDevice()->GetObject<WifiTap>();
    if (!tap)
    {
        tap = CreateObject<WifiTap>();
        tap->Connect(interface);
        interface->GetDevice()->AggregateObject(tap);
    }
    return tap;
}

void
WifiTap::Connect(const Ptr<Ipv4Interface>& interface)
{
    const Ptr<WifiNetDevice> device = DynamicCast<WifiNetDevice>(interface->GetDevice());
    m_mac = device->GetMac();
    BooleanValue qos;
    m_mac->GetAttribute("QosSupported", qos);
    m_qos = qos.Get();
    m_retriesUntilExpiry = m_qos;
    // In the order of AcIndex.
    for (const std::string& category : m_qos ? std::vector<std::string>{"BE_", "BK_", "VI_", "VO_"}
                                             : std::vector<std::string>{""})
    {
        ConnectQueue(category + "Txop");
    }
    device->GetPhy()->TraceConnectWithoutContext("PhyTxBegin",
                                                 MakeCallback(&WifiTap::HandleTxBegin, this));
#ifdef SKYHOP_MPDU_TRACES
    const auto handleRx = MakeCallback(&WifiTap::HandleRx<uint16_t>, this);
#else
    const auto handleRx = MakeCallback(&WifiTap::HandleRx<>, this);
#endif
    device->GetPhy()->TraceConnectWithoutContext("MonitorSnifferRx", handleRx);

    UintegerValue size;
    if (device->GetHtConfiguration() && m_mac->GetAttributeFailSafe("BE_MaxAmsduSize", size) &&
        size.Get() > 0)
    {
        m_txStatusLimitation = "the MAC does not report the frames inside an A-MSDU; set the MAC's "
                               "BE_MaxAmsduSize to 0";
    }
#ifdef SKYHOP_MPDU_TRACES
    m_mac->TraceConnectWithoutContext(
        "AckedMpdu", MakeCallback(&WifiTap::ReportMpduStatus<TxStatus::ACKED>, this));
    m_mac->TraceConnectWithoutContext("DroppedMpdu", MakeCallback(&WifiTap::HandleMpduDrop, this));
#else
    if (device->GetHtConfiguration() && m_mac->GetAttributeFailSafe("BE_MaxAmpduSize", size) &&
        size.Get() > 0)
    {
        m_txStatusLimitation =
            "this ns-3 misreports block ACKs; set the MAC's BE_MaxAmpduSize to 0";
    }
    m_mac->TraceConnectWithoutContext(
        "TxOkHeader", MakeCallback(&WifiTap::ReportHeaderStatus<TxStatus::ACKED>, this));
    m_mac->TraceConnectWithoutContext(
        "TxErrHeader", MakeCallback(&WifiTap::ReportHeaderStatus<TxStatus::FAILED>, this));
#endif

    const auto reportOverflow =
        MakeCallback(&WifiTap::ReportPacketStatus<TxStatus::QUEUE_FULL>, this);
    const Ptr<Node> node = device->GetNode();
    node->GetObject<ArpL3Protocol>()->TraceConnectWithoutContext("Drop", reportOverflow);
    if (interface->GetArpCache()->GetDevice() == device)
    {
        interface->GetArpCache()->TraceConnectWithoutContext(
            "Drop", MakeCallback(&WifiTap::ReportPacketStatus<TxStatus::FAILED>, this));
    }
    const Ptr<TrafficControlLayer> control = node->GetObject<TrafficControlLayer>();
    control->TraceConnectWithoutContext("TcDrop", reportOverflow);
    if (const Ptr<QueueDisc> disc = control->GetRootQueueDiscOnDevice(device))
    {
        disc->TraceConnectWithoutContext("Drop", MakeCallback(&WifiTap::HandleQueueDiscDrop, this));
    }
}

void
WifiTap::ConnectQueue(const std::string& txopAttribute)
{
    PointerValue txop;
    m_mac->GetAttribute(txopAttribute, txop);
    const Ptr<WifiMacQueue> queue = txop.Get<Txop>()->GetWifiMacQueue();
    queue->TraceConnectWithoutContext("Enqueue", MakeCallback(&WifiTap::HandleEnqueue, this));
    queue->TraceConnectWithoutContext(
        "DropBeforeEnqueue", MakeCallback(&WifiTap::ReportMpduStatus<TxStatus::QUEUE_FULL>, this));
    queue->TraceConnectWithoutContext(
        "Expired", MakeCallback(&WifiTap::ReportMpduStatus<TxStatus::EXPIRED>, this));
    m_queues.push_back(queue);
}

void
WifiTap::DoDispose()
{
    enqueueTrace = {};
    txBeginTrace = {};
    txStatusTrace = {};
    m_mac = nullptr;
    m_queues.clear();
    m_unicastMpdus.clear();
    Object::DoDispose();
}

uint32_t
WifiTap::GetQueueLength() const
{
    uint32_t frameCount = 0;
    for (const auto& queue : m_queues)
    {
        frameCount += queue->GetNPackets();
    }
    return frameCount;
}

uint32_t
WifiTap::GetQueueCapacity() const
{
    return m_queues.front()->GetMaxSize().GetValue();
}

double
WifiTap::GetRxPower() const
{
    return m_rxPower;
}

const char*
WifiTap::GetTxStatusLimitation() const
{
    return m_txStatusLimitation;
}

bool
WifiTap::DequeueMpdu(const Ptr<const compat::Mpdu>& mpdu)
{
    const std::size_t category =
        m_qos ? static_cast<std::size_t>(QosUtilsMapTidToAc(mpdu->GetHeader().GetQosTid())) : 0;
    if (m_rtsPending || !compat::RemoveMpdu(*m_queues.at(category), mpdu))
    {
        return false;
    }
    m_unicastMpdus.remove(mpdu);
    return true;
}

void
WifiTap::HandleEnqueue(Ptr<const compat::Mpdu> mpdu)
{
#ifndef SKYHOP_MPDU_TRACES
    if (m_txStatusLimitation == nullptr && mpdu->GetHeader().IsData() &&
        !mpdu->GetHeader().GetAddr1().IsGroup())
    {
        m_unicastMpdus.push_back(mpdu);
        if (m_qos)
        {
            // The frame in transmission has left the queue, and its expiry fires no trace.
            const std::function<void()> expire = [this, mpdu] {
                if (std::find(m_unicastMpdus.begin(), m_unicastMpdus.end(), mpdu) !=
                    m_unicastMpdus.end())
                {
                    ReportMpduStatus<TxStatus::EXPIRED>(mpdu);
                }
            };
            const Time lastAttemptDuration = MilliSeconds(5);
            void (*invoke)(std::function<void()>) = [](std::function<void()> action) { action(); };
            Simulator::Schedule(
                m_queues.front()->GetMaxDelay() + lastAttemptDuration, invoke, expire);
        }
    }
#endif
    enqueueTrace(mpdu);
}

void
WifiTap::HandleTxBegin(Ptr<const Packet> frame, double /* power */)
{
    WifiMacHeader header;
    frame->PeekHeader(header);
    m_rtsPending = header.IsRts() || (m_rtsPending && header.IsCtl());
    m_retriesUntilExpiry = m_retriesUntilExpiry || header.IsRts();
    if (m_retriesUntilExpiry && (header.IsRts() || header.IsBlockAckReq() || !header.IsCtl()))
    {
        m_unackedTxCounts[header.GetAddr1()]++;
    }
    txBeginTrace(header, frame);
}

template <TxStatus status>
void
WifiTap::ReportMpduStatus(Ptr<const compat::Mpdu> mpdu)
{
    m_unicastMpdus.remove(mpdu);
    const Mac48Address receiver = mpdu->GetHeader().GetAddr1();
    if (status == TxStatus::ACKED)
    {
        m_unackedTxCounts.erase(receiver);
    }
    const uint32_t standardAttempts = 7;
    const bool linkFailed = status == TxStatus::EXPIRED && !receiver.IsGroup() &&
                            m_retriesUntilExpiry && m_unackedTxCounts[receiver] >= standardAttempts;
    const TxStatus reportedStatus = linkFailed ? TxStatus::FAILED : status;
    m_rtsPending = m_rtsPending && reportedStatus != TxStatus::FAILED;
    if (mpdu->GetHeader().IsData())
    {
        txStatusTrace(mpdu->GetPacket(), reportedStatus);
    }
}

template <TxStatus status>
void
WifiTap::ReportPacketStatus(Ptr<const Packet> packet)
{
    txStatusTrace(packet, status);
}

void
WifiTap::HandleQueueDiscDrop(Ptr<const QueueDiscItem> item)
{
    txStatusTrace(item->GetPacket(), TxStatus::QUEUE_FULL);
}

#ifdef SKYHOP_MPDU_TRACES

void
WifiTap::HandleMpduDrop(WifiMacDropReason reason, Ptr<const compat::Mpdu> mpdu)
{
    // The queue reports overflow and expiry itself.
    if (reason != WIFI_MAC_DROP_FAILED_ENQUEUE && reason != WIFI_MAC_DROP_EXPIRED_LIFETIME)
    {
        ReportMpduStatus<TxStatus::FAILED>(mpdu);
    }
}

#else

template <TxStatus status>
void
WifiTap::ReportHeaderStatus(const WifiMacHeader& header)
{
    // Frames of one receiver and priority are served in order.
    const auto oldest = std::find_if(m_unicastMpdus.begin(),
                                     m_unicastMpdus.end(),
                                     [&header](const Ptr<const compat::Mpdu>& mpdu) {
                                         const WifiMacHeader& queuedHeader = mpdu->GetHeader();
                                         return queuedHeader.GetType() == header.GetType() &&
                                                queuedHeader.GetAddr1() == header.GetAddr1() &&
                                                (!queuedHeader.IsQosData() ||
                                                 queuedHeader.GetQosTid() == header.GetQosTid());
                                     });
    if (oldest != m_unicastMpdus.end())
    {
        ReportMpduStatus<status>(*oldest);
    }
}

#endif

} // namespace skyhop
} // namespace ns3
