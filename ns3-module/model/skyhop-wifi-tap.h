// SPDX-License-Identifier: GPL-2.0-only

#ifndef SKYHOP_WIFI_TAP_H
#define SKYHOP_WIFI_TAP_H

#include "skyhop-compat.h"

#include "ns3/ipv4-interface.h"
#include "ns3/queue-item.h"
#include "ns3/traced-callback.h"
#include "ns3/wifi-mac.h"
#include "ns3/wifi-net-device.h"
#include "ns3/wifi-phy.h"

#include <limits>
#include <list>
#include <vector>

namespace ns3
{
namespace skyhop
{

/// The result of a frame's transmission by the layers below IP.
enum class TxStatus
{
    ACKED,
    FAILED, ///< The MAC reached its retry limit, or ARP received no reply
    QUEUE_FULL,
    EXPIRED,
};

/// \return the drop cause for `status`, which is a key of an outcome's `drops`
const char* GetDropCause(TxStatus status);

/**
 * \ingroup skyhop
 * Traces frames through ARP, the queue disc and the Wi-Fi MAC, with one interface for all ns-3
 * releases.
 *
 * Trace sinks are called from inside those layers, and must not send packets.
 */
class WifiTap : public Object
{
  public:
    /// \return the TypeId
    static TypeId GetTypeId();

    /// \return the tap of a Wi-Fi `interface`, which is created on first use
    static Ptr<WifiTap> GetOrCreate(const Ptr<Ipv4Interface>& interface);

    /// \return the number of frames in the MAC's queues
    uint32_t GetQueueLength() const;

    /// \return the capacity of the MAC's best-effort queue, in frames
    uint32_t GetQueueCapacity() const;

    /// \return the received power of the last decoded frame, in dBm; NaN before the first
    double GetRxPower() const;

    /// \return the reason why the MAC does not report each frame's TX status, or null if it does
    const char* GetTxStatusLimitation() const;

    /// Removes an untransmitted frame from its MAC queue. \return false if the MAC is using it
    bool DequeueMpdu(const Ptr<const compat::Mpdu>& mpdu);

    TracedCallback<Ptr<const compat::Mpdu>> enqueueTrace; ///< A frame entered a MAC queue
    TracedCallback<const WifiMacHeader&, Ptr<const Packet>>
        txBeginTrace; ///< The packet includes its MAC header
    TracedCallback<Ptr<const Packet>, TxStatus>
        txStatusTrace; ///< Only the packet's tags are reliable

  private:
    void Connect(const Ptr<Ipv4Interface>& interface);
    void ConnectQueue(const std::string& txopAttribute);
    void DoDispose() override;

    void HandleEnqueue(Ptr<const compat::Mpdu> mpdu);
    void HandleTxBegin(Ptr<const Packet> frame, double power);
    /// The parameters are those of the trace source, which has a station ID on later releases.
    template <typename... StationId>
    // NOLINTNEXTLINE(performance-unnecessary-value-param)
    void HandleRx(Ptr<const Packet> /* frame */,
                  uint16_t /* frequency */,
                  WifiTxVector /* txVector */,
                  MpduInfo /* aggregate */,
                  SignalNoiseDbm power,
                  StationId... /* stationId */)
    {
        m_rxPower = power.signal;
    }

    template <TxStatus status>
    void ReportMpduStatus(Ptr<const compat::Mpdu> mpdu);
    template <TxStatus status>
    void ReportPacketStatus(Ptr<const Packet> packet);
    void HandleQueueDiscDrop(Ptr<const QueueDiscItem> item);

#ifdef SKYHOP_MPDU_TRACES
    void HandleMpduDrop(WifiMacDropReason reason, Ptr<const compat::Mpdu> mpdu);
#else
    template <TxStatus status>
    void ReportHeaderStatus(const WifiMacHeader& header);
#endif

    Ptr<WifiMac> m_mac;
    bool m_qos = false;
    double m_rxPower = std::numeric_limits<double>::quiet_NaN();
    std::vector<Ptr<WifiMacQueue>> m_queues; ///< One, or one for each access category
    std::list<Ptr<const compat::Mpdu>>
        m_unicastMpdus; ///< On 3.31, the unicast frames in the MAC, oldest first
    const char* m_txStatusLimitation = nullptr;
    bool m_rtsPending = false; ///< An RTS was transmitted, and its data frame was not yet

    /// With RTS or block ACKs, ns-3 may retransmit to an unreachable neighbour until the frames
    /// expire. Such an expiry is reported as TxStatus::FAILED.
    bool m_retriesUntilExpiry = false;
    std::map<Mac48Address, uint32_t> m_unackedTxCounts; ///< By receiver, since its last ACK
};

} // namespace skyhop
} // namespace ns3

#endif // SKYHOP_WIFI_TAP_H
