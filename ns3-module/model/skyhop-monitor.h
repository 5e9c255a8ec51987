// SPDX-License-Identifier: GPL-2.0-only

#ifndef SKYHOP_MONITOR_H
#define SKYHOP_MONITOR_H

#include "skyhop-routing-protocol.h"

#include "ns3/wifi-phy-state.h"

namespace ns3
{
namespace skyhop
{

/**
 * \ingroup skyhop
 * Reports the events of one node to Skyhop's recorder, under any routing protocol. It only connects
 * to traces; the recorder computes the metrics.
 */
class Monitor
{
  public:
    /// The time that the radio has spent in the TX and RX states.
    struct RadioTime
    {
        double tx; ///< Seconds
        double rx; ///< Seconds
    };

    /// Monitors the first ad hoc Wi-Fi interface of `node` until the simulation ends.
    Monitor(SkyhopRecorder* recorder, const Ptr<Node>& node);

    Monitor(const Monitor&) = delete;
    Monitor& operator=(const Monitor&) = delete;

    /// Records that this node sends `size` bytes on `flow`, and tags `packet` for tracking.
    void RecordSent(Packet& packet, uint32_t size, uint32_t flow, uint32_t destination);

    /// Records that the socket rejected a tagged packet.
    void RecordSendFailure(const Packet& packet);

    /// Sets whether the radio's activity is excluded from the record, as it is while the node is
    /// off.
    void SetRadioIgnored(bool ignored);

    /// \return the radio's times so far
    RadioTime GetRadioTime() const;

    /// \return the monitored interface
    Ptr<Ipv4Interface> GetInterface() const;

    /// Records the routers' counters and expires the packets that were dropped without a trace.
    /// Call it once, at the end of the run, with all monitors.
    static void FinishRecording(const std::vector<std::unique_ptr<Monitor>>& monitors);

    /// \return whether this UDP port belongs to ns-3's AODV, OLSR or DSDV
    static bool IsRoutingPort(uint16_t port);

  private:
    void HandleTxBegin(const WifiMacHeader& header, Ptr<const Packet> frame);
    void HandlePhyState(Time start, Time duration, WifiPhyState state);
    void HandleTxStatus(Ptr<const Packet> packet, TxStatus status);
    void HandleIpRx(Ptr<const Packet> packet, Ptr<Ipv4> ipv4, uint32_t interface);
    void HandleLocalDelivery(const Ipv4Header& header,
                             Ptr<const Packet> packet,
                             uint32_t interface);
    void HandleForward(Ptr<const Packet> packet, const Ipv4Header& header, const Hop& hop);
    void HandleRouterDrop(Ptr<const Packet> packet,
                          const Ipv4Header& header,
                          const std::string& cause);
    void HandleIpDrop(const Ipv4Header& header,
                      Ptr<const Packet> packet,
                      Ipv4L3Protocol::DropReason reason,
                      Ptr<Ipv4> ipv4,
                      uint32_t interface);
    void HandleQuery(uint32_t bytes);
    void RecordDrop(const Packet& packet, const char* cause);

    SkyhopRecorder* m_recorder;
    uint32_t m_node;
    uint32_t m_interface = 1;
    Ptr<Ipv4Interface> m_wifi;
    Ptr<RoutingProtocol> m_skyhop;  ///< Null under other protocols
    bool m_hasUntracedDrops = true; ///< Whether this node can drop a packet without a trace
    bool m_radioIgnored = false;
    Time m_txTime;
    Time m_rxTime;
    std::vector<SkyhopTransmission>
        m_pendingTransmissions; ///< Frames whose airtime the next PHY state trace reports
};

} // namespace skyhop
} // namespace ns3

#endif // SKYHOP_MONITOR_H
