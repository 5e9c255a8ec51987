// SPDX-License-Identifier: GPL-2.0-only

#ifndef SKYHOP_UNICAST_TRACKER_H
#define SKYHOP_UNICAST_TRACKER_H

#include "skyhop-encapsulation-header.h"
#include "skyhop-wifi-tap.h"

#include "ns3/nstime.h"

#include <map>

namespace ns3
{
namespace skyhop
{

/// A unicast frame whose TX status is not known yet.
struct PendingFrame
{
    uint32_t to = SkyhopNoNode;
    EncapsulationHeader encapsulation; ///< Distinguishes data from control
    SkyhopPacket packet{};             ///< Set for a data frame
    Time enqueueTime;
    uint8_t attempts = 0;
    Ptr<const compat::Mpdu> mpdu; ///< Null until the frame enters a MAC queue
};

/**
 * \ingroup skyhop
 * Tracks a node's unicast frames from the router until their TX status is known.
 */
class UnicastTracker
{
  public:
    /// Receives each frame's TX status, in a separate simulator event.
    using Listener = Callback<void, const PendingFrame&, TxStatus>;

    /// Connects to the traces of `tap`.
    void Connect(const Ptr<WifiTap>& tap, const Listener& listener);

    /// Tags and tracks `packet`, which is about to be sent.
    /// \return false if the MAC does not report its TX status
    bool TrackFrame(const Ptr<Packet>& packet, PendingFrame frame);

    /// Dequeues and returns the frames for `neighbour` that have not been transmitted. SkyhopNoNode
    /// selects every neighbour.
    std::vector<PendingFrame> DequeueFrames(uint32_t neighbour);

    /// Removes the tag of TrackFrame from a received packet.
    static void RemoveTag(Packet& packet);

  private:
    using FrameMap = std::map<uint64_t, PendingFrame>;

    FrameMap::iterator FindFrame(const Packet& packet);
    void HandleEnqueue(Ptr<const compat::Mpdu> mpdu);
    void HandleTxBegin(const WifiMacHeader& header, Ptr<const Packet> packet);
    void HandleTxStatus(Ptr<const Packet> packet, TxStatus status);
    void NotifyListener(const PendingFrame& frame, TxStatus status);

    Ptr<WifiTap> m_tap;
    Listener m_listener;
    FrameMap m_frames; ///< By the ID in their tags, which increases with each frame
    uint64_t m_nextFrameId = 0;
};

} // namespace skyhop
} // namespace ns3

#endif // SKYHOP_UNICAST_TRACKER_H
