// SPDX-License-Identifier: GPL-2.0-only

#ifndef SKYHOP_OUTCOME_HELPER_H
#define SKYHOP_OUTCOME_HELPER_H

#include "ns3/ip-l4-protocol.h"
#include "ns3/node-container.h"
#include "ns3/skyhop-monitor.h"

#include <map>
#include <memory>

namespace ns3
{

/**
 * \ingroup skyhop
 * Provides a script with the metrics of `skyhop run --json`, under Skyhop's or ns-3's protocols.
 *
 * Every UDP datagram from one of the nodes to another counts as a packet, even if the source has
 * no route for it. Other traffic counts towards frames, airtime and energy.
 */
class SkyhopOutcomeHelper
{
  public:
    /// Starts to record `nodes`, which must have addresses. The helper must outlive Simulator::Run.
    /// Packets sent and frames transmitted before `warmUp` are excluded.
    explicit SkyhopOutcomeHelper(const NodeContainer& nodes, const Time& warmUp = Time());

    SkyhopOutcomeHelper(const SkyhopOutcomeHelper&) = delete;
    SkyhopOutcomeHelper& operator=(const SkyhopOutcomeHelper&) = delete;

    /// \return the outcome as one line of JSON. Call it before Simulator::Destroy.
    /// \param protocol the protocol name in the outcome; by default that of the nodes' Skyhop
    /// protocol
    std::string GetJson(const std::string& protocol = "");

    /// \return the metric ("figure") `key`, such as "delivery_ratio"; NaN if it is undefined
    double GetFigure(const std::string& key);

    /// Writes GetJson to `file`, or with "-" to the standard output.
    void Write(const std::string& file, const std::string& protocol = "");

  private:
    class UdpInterceptor;
    class RouteFailureInterceptor;

    void StartRecording();
    void FinishRecording();
    bool RecordPacket(uint32_t index, Packet& packet, uint32_t size, Ipv4Address destination);

    NodeContainer m_nodes;
    std::unique_ptr<SkyhopRecorder, void (*)(SkyhopRecorder*)> m_recorder;
    std::vector<std::unique_ptr<skyhop::Monitor>> m_monitors;  ///< In the order of m_nodes
    std::map<Ipv4Address, uint32_t> m_nodeIds;                 ///< By address
    std::map<std::pair<uint32_t, uint32_t>, uint32_t> m_flows; ///< By source and destination ID
    bool m_finished = false;
};

} // namespace ns3

#endif // SKYHOP_OUTCOME_HELPER_H
