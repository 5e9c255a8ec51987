// SPDX-License-Identifier: GPL-2.0-only

#include "skyhop-outcome-helper.h"

#include "ns3/energy-source-container.h"
#include "ns3/ipv4-route.h"
#include "ns3/rng-seed-manager.h"
#include "ns3/simulator.h"
#include "ns3/skyhop-radio-introspection.h"
#include "ns3/udp-header.h"
#include "ns3/udp-l4-protocol.h"
#include "ns3/wifi-radio-energy-model.h"

#include <fstream>
#include <iostream>
#include <limits>
#include <sstream>

namespace ns3
{

namespace skyhop
{
namespace
{

/// Records the radio's energy, from `time` and the currents of the node's ns-3 energy model.
/// Without a model it uses the default currents at 3 V and no idle current, as Skyhop's scenarios
/// do.
void
ReportEnergy(SkyhopRecorder* recorder, const Node& node, Monitor::RadioTime time)
{
    double volts = 3;
    Ptr<WifiRadioEnergyModel> radio = CreateObject<WifiRadioEnergyModel>();
    radio->SetIdleCurrentA(0);
    const Ptr<EnergySourceContainer> sources = node.GetObject<EnergySourceContainer>();
    for (uint32_t i = 0; sources && i < sources->GetN(); i++)
    {
        const auto models =
            sources->Get(i)->FindDeviceEnergyModels(WifiRadioEnergyModel::GetTypeId());
        if (models.GetN() > 0)
        {
            volts = sources->Get(i)->GetSupplyVoltage();
            radio = DynamicCast<WifiRadioEnergyModel>(models.Get(0));
        }
    }
    const double idle = GetNowSeconds() - time.tx - time.rx;
    skyhop_recorder_spent(recorder,
                          node.GetId(),
                          time.tx * volts * radio->GetTxCurrentA(),
                          time.rx * volts * radio->GetRxCurrentA(),
                          idle * volts * radio->GetIdleCurrentA());
}

} // namespace
} // namespace skyhop

/// Records the datagrams that UDP passes to its down target, which is IP or DSR.
class SkyhopOutcomeHelper::UdpInterceptor : public SimpleRefCount<UdpInterceptor>
{
  public:
    UdpInterceptor(SkyhopOutcomeHelper* helper,
                   uint32_t index,
                   const IpL4Protocol::DownTargetCallback& downTarget)
        : m_helper(helper),
          m_index(index),
          m_downTarget(downTarget)
    {
    }

    void Send(Ptr<Packet> packet,
              Ipv4Address source,
              Ipv4Address destination,
              uint8_t protocol,
              Ptr<Ipv4Route> route)
    {
        UdpHeader udp;
        packet->PeekHeader(udp);
        if (!skyhop::Monitor::IsRoutingPort(udp.GetDestinationPort()))
        {
            m_helper->RecordPacket(
                m_index, *packet, packet->GetSize() - udp.GetSerializedSize(), destination);
        }
        m_downTarget(packet, source, destination, protocol, route);
    }

  private:
    SkyhopOutcomeHelper* m_helper;
    uint32_t m_index;
    IpL4Protocol::DownTargetCallback m_downTarget;
};

/// Wraps a node's routing protocol to record failed route lookups. A socket without a route sends
/// nothing and fires no trace, so OLSR's failures would otherwise not lower its delivery ratio.
class SkyhopOutcomeHelper::RouteFailureInterceptor : public Ipv4RoutingProtocol
{
  public:
    RouteFailureInterceptor(SkyhopOutcomeHelper* helper,
                            uint32_t index,
                            const Ptr<Ipv4RoutingProtocol>& routing)
        : m_helper(helper),
          m_index(index),
          m_routing(routing)
    {
    }

    Ptr<Ipv4Route> RouteOutput(Ptr<Packet> p,
                               const Ipv4Header& header,
                               Ptr<NetDevice> oif,
                               Socket::SocketErrno& sockerr) override
    {
        Ptr<Ipv4Route> route = m_routing->RouteOutput(p, header, oif, sockerr);
        // A socket's lookup has no source address yet. IP's lookup has one, and IP traces its drop.
        const bool fromSocket = header.GetSource() == Ipv4Header().GetSource();
        if (!route && p && fromSocket && header.GetProtocol() == skyhop::compat::UDP_PROTOCOL)
        {
            Packet unsentPacket;
            if (m_helper->RecordPacket(
                    m_index, unsentPacket, p->GetSize(), header.GetDestination()))
            {
                m_helper->m_monitors[m_index]->RecordSendFailure(unsentPacket);
            }
        }
        return route;
    }

    bool RouteInput(Ptr<const Packet> p,
                    const Ipv4Header& header,
                    Ptr<const NetDevice> idev,
                    skyhop::compat::InputParameter<3> ucb,
                    skyhop::compat::InputParameter<4> mcb,
                    skyhop::compat::InputParameter<5> lcb,
                    skyhop::compat::InputParameter<6> ecb) override
    {
        return m_routing->RouteInput(p, header, idev, ucb, mcb, lcb, ecb);
    }

    void NotifyInterfaceUp(uint32_t interface) override
    {
        m_routing->NotifyInterfaceUp(interface);
    }

    void NotifyInterfaceDown(uint32_t interface) override
    {
        m_routing->NotifyInterfaceDown(interface);
    }

    void NotifyAddAddress(uint32_t interface, Ipv4InterfaceAddress address) override
    {
        m_routing->NotifyAddAddress(interface, address);
    }

    void NotifyRemoveAddress(uint32_t interface, Ipv4InterfaceAddress address) override
    {
        m_routing->NotifyRemoveAddress(interface, address);
    }

    void SetIpv4(Ptr<Ipv4> /* ipv4 */) override
    {
    }

    void PrintRoutingTable(Ptr<OutputStreamWrapper> stream, Time::Unit unit) const override
    {
        m_routing->PrintRoutingTable(stream, unit);
    }

  private:
    SkyhopOutcomeHelper* m_helper;
    uint32_t m_index;
    Ptr<Ipv4RoutingProtocol> m_routing;
};

SkyhopOutcomeHelper::SkyhopOutcomeHelper(const NodeContainer& nodes, const Time& warmUp)
    : m_nodes(nodes),
      m_recorder(skyhop_recorder_new(warmUp.GetSeconds()), skyhop_recorder_free)
{
    NS_ABORT_MSG_IF(nodes.GetN() == 0, "Skyhop has no node to record");
    // Deferred until the script's configuration is complete: DSR, for example, replaces UDP's down
    // target.
    Simulator::ScheduleNow(&SkyhopOutcomeHelper::StartRecording, this);
}

void
SkyhopOutcomeHelper::StartRecording()
{
    for (uint32_t index = 0; index < m_nodes.GetN(); index++)
    {
        const Ptr<Node> node = m_nodes.Get(index);
        m_monitors.emplace_back(new skyhop::Monitor(m_recorder.get(), node));
        m_nodeIds[m_monitors.back()->GetInterface()->GetAddress(0).GetLocal()] = node->GetId();
        const Ptr<UdpL4Protocol> udp = node->GetObject<UdpL4Protocol>();
        udp->SetDownTarget(MakeCallback(&UdpInterceptor::Send,
                                        Create<UdpInterceptor>(this, index, udp->GetDownTarget())));
        const Ptr<Ipv4> ipv4 = node->GetObject<Ipv4>();
        ipv4->SetRoutingProtocol(
            CreateObject<RouteFailureInterceptor>(this, index, ipv4->GetRoutingProtocol()));
    }
}

bool
SkyhopOutcomeHelper::RecordPacket(uint32_t index,
                                  Packet& packet,
                                  uint32_t size,
                                  Ipv4Address destination)
{
    const uint32_t from = m_nodes.Get(index)->GetId();
    const auto to = m_nodeIds.find(destination);
    if (to == m_nodeIds.end() || to->second == from)
    {
        return false;
    }
    const auto flow = m_flows.emplace(std::make_pair(from, to->second), 0);
    if (flow.second)
    {
        flow.first->second = skyhop_recorder_add_flow(m_recorder.get(), from, to->second);
    }
    m_monitors[index]->RecordSent(packet, size, flow.first->second, to->second);
    return true;
}

void
SkyhopOutcomeHelper::FinishRecording()
{
    NS_ABORT_MSG_IF(
        m_monitors.empty() || Simulator::Now().IsZero(),
        "Skyhop's outcome is available only between Simulator::Run and Simulator::Destroy");
    skyhop::Monitor::FinishRecording(m_monitors);
    for (uint32_t index = 0; index < m_nodes.GetN(); index++)
    {
        skyhop::ReportEnergy(
            m_recorder.get(), *m_nodes.Get(index), m_monitors[index]->GetRadioTime());
    }
    m_finished = true;
}

std::string
SkyhopOutcomeHelper::GetJson(const std::string& protocol)
{
    if (!m_finished)
    {
        FinishRecording();
    }
    const Ptr<skyhop::RoutingProtocol> routing =
        m_nodes.Get(0)->GetObject<skyhop::RoutingProtocol>();
    SkyhopEnvironment environment = skyhop_environment_default();
    if (routing)
    {
        environment = routing->GetEnvironment();
    }
    else
    {
        const Ptr<NetDevice> device = m_monitors.front()->GetInterface()->GetDevice();
        environment.range = skyhop::ComputeRange(*DynamicCast<WifiNetDevice>(device),
                                                 *m_nodes.Get(0)->GetObject<MobilityModel>());
    }
    environment.seed = RngSeedManager::GetRun();
    const std::string name = protocol.empty() && routing ? routing->GetProtocol() : protocol;
    return skyhop::TakeString(skyhop_recorder_outcome(m_recorder.get(),
                                                      name.c_str(),
                                                      "ns3",
                                                      m_nodes.GetN(),
                                                      skyhop::GetNowSeconds(),
                                                      &environment));
}

double
SkyhopOutcomeHelper::GetFigure(const std::string& key)
{
    const std::string json = GetJson();
    const std::string label = '"' + key + "\":";
    const std::size_t labelOffset = json.find(label);
    NS_ABORT_MSG_IF(labelOffset == std::string::npos, "Skyhop's outcome has no key " << key);
    std::istringstream text(json.substr(labelOffset + label.size()));
    double value = 0;
    return text >> value ? value : std::numeric_limits<double>::quiet_NaN();
}

void
SkyhopOutcomeHelper::Write(const std::string& file, const std::string& protocol)
{
    const std::string json = GetJson(protocol);
    std::ofstream stream;
    if (file != "-")
    {
        stream.open(file);
    }
    std::ostream& out = file == "-" ? std::cout : stream;
    out << json << std::endl;
    NS_ABORT_MSG_IF(out.fail(), "Skyhop cannot write its outcome to " << file);
}

} // namespace ns3
