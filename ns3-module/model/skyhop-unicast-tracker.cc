// SPDX-License-Identifier: GPL-2.0-only

#include "skyhop-unicast-tracker.h"

#include "skyhop-plain-tag.h"

#include "ns3/simulator.h"

#include <limits>

namespace ns3
{
namespace skyhop
{

namespace
{

struct FrameId
{
    static const char* GetTypeName()
    {
        return "ns3::skyhop::FrameTag";
    }

    uint64_t id;
};

using FrameTag = PlainTag<FrameId>;

} // namespace

void
UnicastTracker::Connect(const Ptr<WifiTap>& tap, const Listener& listener)
{
    m_tap = tap;
    m_listener = listener;
    tap->enqueueTrace.ConnectWithoutContext(MakeCallback(&UnicastTracker::HandleEnqueue, this));
    tap->txBeginTrace.ConnectWithoutContext(MakeCallback(&UnicastTracker::HandleTxBegin, this));
    tap->txStatusTrace.ConnectWithoutContext(MakeCallback(&UnicastTracker::HandleTxStatus, this));
}

bool
UnicastTracker::TrackFrame(const Ptr<Packet>& packet, PendingFrame frame)
{
    if (m_tap->GetTxStatusLimitation() != nullptr)
    {
        return false;
    }
    FrameTag tag;
    tag.content.id = m_nextFrameId++;
    packet->AddPacketTag(tag);
    frame.enqueueTime = Simulator::Now();
    m_frames.emplace(tag.content.id, std::move(frame));
    return true;
}

std::vector<PendingFrame>
UnicastTracker::DequeueFrames(uint32_t neighbour)
{
    std::vector<uint64_t> waitingIds;
    for (const auto& entry : m_frames)
    {
        const PendingFrame& frame = entry.second;
        if ((neighbour == SkyhopNoNode || frame.to == neighbour) && frame.mpdu &&
            frame.attempts == 0)
        {
            waitingIds.push_back(entry.first);
        }
    }
    // An access to the queue reports its expired frames, which removes them from m_frames.
    std::vector<PendingFrame> dequeued;
    for (const uint64_t id : waitingIds)
    {
        const auto found = m_frames.find(id);
        if (found == m_frames.end())
        {
            continue;
        }
        PendingFrame frame = found->second;
        if (m_tap->DequeueMpdu(frame.mpdu) && m_frames.erase(id) != 0)
        {
            dequeued.push_back(std::move(frame));
        }
    }
    return dequeued;
}

void
UnicastTracker::RemoveTag(Packet& packet)
{
    FrameTag tag;
    packet.RemovePacketTag(tag);
}

UnicastTracker::FrameMap::iterator
UnicastTracker::FindFrame(const Packet& packet)
{
    FrameTag tag;
    return packet.PeekPacketTag(tag) ? m_frames.find(tag.content.id) : m_frames.end();
}

void
UnicastTracker::HandleEnqueue(Ptr<const compat::Mpdu> mpdu)
{
    const auto found = FindFrame(*mpdu->GetPacket());
    if (found != m_frames.end())
    {
        found->second.mpdu = mpdu;
    }
}

void
UnicastTracker::HandleTxBegin(const WifiMacHeader& /* header */, Ptr<const Packet> packet)
{
    const auto found = FindFrame(*packet);
    if (found != m_frames.end() && found->second.attempts < std::numeric_limits<uint8_t>::max())
    {
        found->second.attempts++;
    }
}

void
UnicastTracker::HandleTxStatus(Ptr<const Packet> packet, TxStatus status)
{
    const auto found = FindFrame(*packet);
    if (found == m_frames.end())
    {
        return;
    }
    Simulator::ScheduleNow(&UnicastTracker::NotifyListener, this, found->second, status);
    m_frames.erase(found);
}

void
UnicastTracker::NotifyListener(const PendingFrame& frame, TxStatus status)
{
    m_listener(frame, status);
}

} // namespace skyhop
} // namespace ns3
