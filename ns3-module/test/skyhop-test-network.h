// SPDX-License-Identifier: GPL-2.0-only

#ifndef SKYHOP_TEST_NETWORK_H
#define SKYHOP_TEST_NETWORK_H

#include "ns3/boolean.h"
#include "ns3/constant-position-mobility-model.h"
#include "ns3/double.h"
#include "ns3/inet-socket-address.h"
#include "ns3/internet-stack-helper.h"
#include "ns3/ipv4-address-helper.h"
#include "ns3/ipv4-list-routing-helper.h"
#include "ns3/ipv4-static-routing-helper.h"
#include "ns3/simple-net-device-helper.h"
#include "ns3/simulator.h"
#include "ns3/skyhop-helper.h"
#include "ns3/skyhop-routing-protocol.h"
#include "ns3/string.h"
#include "ns3/test.h"
#include "ns3/udp-socket-factory.h"
#include "ns3/waypoint-mobility-model.h"
#include "ns3/yans-wifi-channel.h"

#include <functional>
#include <map>
#include <vector>

namespace ns3
{
namespace skyhop
{
namespace test
{

using Bytes = std::vector<uint8_t>;

const uint16_t PORT = 4000;

/// \return `size` pseudo-random bytes, determined by `seed`
inline Bytes
MakeBytes(std::size_t size, uint32_t seed)
{
    Bytes bytes(size);
    for (uint8_t& byte : bytes)
    {
        seed = seed * 1664525 + 1013904223;
        byte = seed >> 24;
    }
    return bytes;
}

/// \return the bytes of `packet`
inline Bytes
GetBytes(const Packet& packet)
{
    Bytes bytes(packet.GetSize());
    packet.CopyData(bytes.data(), bytes.size());
    return bytes;
}

inline void
Invoke(const std::function<void()>& action)
{
    action();
}

/// Schedules `action` after a delay of `seconds`.
inline void
ScheduleAfter(double seconds, const std::function<void()>& action)
{
    Simulator::Schedule(Seconds(seconds), &Invoke, action);
}

/// Runs the simulation until the absolute time `seconds`.
inline void
RunUntil(double seconds)
{
    Simulator::Stop(Seconds(seconds) - Simulator::Now());
    Simulator::Run();
}

/// The options of a user's script. The default is a chain of four nodes at different altitudes.
struct NetworkConfig
{
    std::vector<Vector> positions{{0, 0, 0}, {100, 0, 150}, {100, 0, 350}, {0, -100, 450}};
    std::vector<std::vector<Waypoint>> trajectories; ///< One additional node each
    NodeContainer existingNodes; ///< Additional nodes, which have a mobility model
    SkyhopHelper routing;
    std::string standard = "a";
    bool qos = false;
    std::string manager = "Arf";
    bool rts = false;
    bool listRouting = false; ///< Ipv4ListRouting, with static routing below Skyhop
    bool wiredFirst = false;  ///< The Wi-Fi interface has index 2
};

/// A network built with ns-3's standard helpers: dynamic ARP, a queue disc and a range of 250 m.
class TestNetwork
{
  public:
    explicit TestNetwork(const NetworkConfig& config = NetworkConfig())
    {
        nodes.Create(config.positions.size());
        for (uint32_t i = 0; i < nodes.GetN(); i++)
        {
            nodes.Get(i)->AggregateObject(CreateObject<ConstantPositionMobilityModel>());
            SetPosition(i, config.positions[i]);
        }
        for (const auto& trajectory : config.trajectories)
        {
            const auto mobility = CreateObject<WaypointMobilityModel>();
            for (const Waypoint& waypoint : trajectory)
            {
                mobility->AddWaypoint(waypoint);
            }
            nodes.Create(1);
            nodes.Get(nodes.GetN() - 1)->AggregateObject(mobility);
        }
        nodes.Add(config.existingNodes);
        devices = InstallWifi(config);
        Ipv4ListRoutingHelper list;
        list.Add(Ipv4StaticRoutingHelper(), 0);
        list.Add(config.routing, 10);
        InternetStackHelper stack;
        stack.SetRoutingHelper(config.listRouting ? static_cast<const Ipv4RoutingHelper&>(list)
                                                  : config.routing);
        stack.Install(nodes);
        if (config.wiredFirst)
        {
            Ipv4AddressHelper("172.16.0.0", "255.255.0.0")
                .Assign(SimpleNetDeviceHelper().Install(nodes));
        }
        interfaces = Ipv4AddressHelper("192.168.7.0", "255.255.255.0", "0.0.0.40").Assign(devices);
        stack.AssignStreams(nodes, 1000);
        SkyhopHelper().AssignStreams(nodes, 2000);
        for (uint32_t i = 0; i < nodes.GetN(); i++)
        {
            m_sockets.push_back(Socket::CreateSocket(nodes.Get(i), UdpSocketFactory::GetTypeId()));
            m_sockets[i]->SetAllowBroadcast(true);
            m_sockets[i]->Bind(InetSocketAddress(Ipv4Address::GetAny(), PORT));
            m_sockets[i]->SetRecvCallback(MakeCallback(&TestNetwork::Receive, this));
            GetRouting(i)->TraceConnectWithoutContext("Drop",
                                                      MakeCallback(&TestNetwork::CountDrop, this));
        }
    }

    ~TestNetwork()
    {
        Simulator::Destroy();
    }

    Ptr<RoutingProtocol> GetRouting(uint32_t node) const
    {
        return nodes.Get(node)->GetObject<RoutingProtocol>();
    }

    void SetPosition(uint32_t node, const Vector& position) const
    {
        nodes.Get(node)->GetObject<MobilityModel>()->SetPosition(position);
    }

    /// Schedules `count` datagrams, `interval` seconds apart after `delay`. \return their payloads
    std::vector<Bytes> ScheduleDatagrams(uint32_t from,
                                         Ipv4Address to,
                                         double delay,
                                         uint32_t count = 1,
                                         std::size_t size = 500,
                                         double interval = 0.1)
    {
        std::vector<Bytes> sent;
        for (uint32_t i = 0; i < count; i++)
        {
            const Bytes bytes = MakeBytes(size, m_nextSeed++);
            sent.push_back(bytes);
            ScheduleAfter(delay + i * interval, [this, from, to, bytes] {
                m_sockets[from]->SendTo(bytes.data(), bytes.size(), 0, InetSocketAddress(to, PORT));
            });
        }
        return sent;
    }

    NodeContainer nodes;
    NetDeviceContainer devices;
    Ipv4InterfaceContainer interfaces;
    std::map<uint32_t, std::vector<Bytes>> received; ///< Payloads, by receiving node
    std::map<std::string, uint32_t> drops;           ///< By cause

  private:
    NetDeviceContainer InstallWifi(const NetworkConfig& config) const
    {
        WifiHelper wifi;
        YansWifiPhyHelper phy = compat::SetWifiStandard(wifi, config.standard);
        WifiMacHelper mac;
        mac.SetType("ns3::AdhocWifiMac", "QosSupported", BooleanValue(config.qos));
        wifi.SetRemoteStationManager("ns3::" + config.manager + "WifiManager",
                                     "RtsCtsThreshold",
                                     UintegerValue(config.rts ? 0 : 65535));
        YansWifiChannelHelper channel;
        channel.SetPropagationDelay("ns3::ConstantSpeedPropagationDelayModel");
        channel.AddPropagationLoss("ns3::RangePropagationLossModel", "MaxRange", DoubleValue(250));
        phy.SetChannel(channel.Create());
        NetDeviceContainer installed = wifi.Install(phy, mac, nodes);
        wifi.AssignStreams(installed, 0);
        return installed;
    }

    void Receive(Ptr<Socket> socket)
    {
        received[socket->GetNode()->GetId()].push_back(GetBytes(*socket->Recv()));
    }

    void CountDrop(Ptr<const Packet> /* packet */,
                   const Ipv4Header& /* header */,
                   const std::string& cause)
    {
        drops[cause]++;
    }

    std::vector<Ptr<Socket>> m_sockets;
    uint32_t m_nextSeed = 0;
};

/// A test case with a network configuration.
class NetworkTestCase : public TestCase
{
  public:
    explicit NetworkTestCase(const std::string& name, NetworkConfig config = NetworkConfig())
        : TestCase(name),
          m_config(std::move(config))
    {
    }

  protected:
    NetworkConfig m_config;
};

} // namespace test
} // namespace skyhop
} // namespace ns3

#endif // SKYHOP_TEST_NETWORK_H
