// SPDX-License-Identifier: GPL-2.0-only

// Application data must arrive byte for byte, under every network configuration.

#include "skyhop-test-network.h"

#include "ns3/config.h"
#include "ns3/flow-monitor-helper.h"
#include "ns3/icmpv4-l4-protocol.h"
#include "ns3/icmpv4.h"
#include "ns3/ipv4-flow-probe.h"
#include "ns3/ipv4-raw-socket-factory.h"
#include "ns3/tcp-socket-factory.h"

namespace ns3
{
namespace skyhop
{
namespace test
{
namespace
{

/// UDP in both directions over three hops, with and without fragmentation. FlowMonitor must agree
/// with the sink.
class UdpCase : public NetworkTestCase
{
    using NetworkTestCase::NetworkTestCase;

    void DoRun() override
    {
        Config::SetGlobal("ChecksumEnabled", BooleanValue(true));
        TestNetwork network(m_config);
        FlowMonitorHelper helper;
        const Ptr<FlowMonitor> monitor = helper.InstallAll();
        const auto requests =
            network.ScheduleDatagrams(0, network.interfaces.GetAddress(3), 5, 10, 500);
        const auto replies =
            network.ScheduleDatagrams(3, network.interfaces.GetAddress(0), 7, 1, 100);
        const auto fragmented =
            network.ScheduleDatagrams(3, network.interfaces.GetAddress(0), 8, 1, 5000);
        RunUntil(10);
        Config::SetGlobal("ChecksumEnabled", BooleanValue(false));

        NS_TEST_EXPECT_MSG_EQ((network.received[3] == requests), true, "The datagrams");
        NS_TEST_EXPECT_MSG_EQ(
            (network.received[0] == std::vector<Bytes>{replies[0], fragmented[0]}),
            true,
            "The replies");
        NS_TEST_EXPECT_MSG_EQ(
            network.received.size(), 2U, "No relay's application receives a datagram");
        const auto& flows = monitor->GetFlowStats();
        NS_TEST_ASSERT_MSG_EQ(flows.size(), 2U, "Only the applications' flows");
        NS_TEST_EXPECT_MSG_EQ(flows.at(1).txPackets, 10U, "Sent");
        NS_TEST_EXPECT_MSG_EQ(flows.at(1).rxPackets, 10U, "Received");
        NS_TEST_EXPECT_MSG_EQ(
            flows.at(1).rxBytes, 5280U, "The encapsulation header is not counted");
        NS_TEST_EXPECT_MSG_EQ(flows.at(1).timesForwarded, 20U, "Two relays each");
        NS_TEST_EXPECT_MSG_EQ(flows.at(2).rxBytes, 5156U, "Fragments count once");
    }
};

/// A TCP transfer of full segments over three hops.
class TcpCase : public NetworkTestCase
{
    using NetworkTestCase::NetworkTestCase;

    void DoRun() override
    {
        Config::SetGlobal("ChecksumEnabled", BooleanValue(true));
        const TestNetwork network(m_config);
        const Bytes sent = MakeBytes(60000, 1);
        const Ptr<Socket> server =
            Socket::CreateSocket(network.nodes.Get(3), TcpSocketFactory::GetTypeId());
        server->Bind(InetSocketAddress(Ipv4Address::GetAny(), PORT));
        server->Listen();
        server->SetAcceptCallback(MakeNullCallback<bool, Ptr<Socket>, const Address&>(),
                                  MakeCallback(&TcpCase::Accept, this));
        const Ptr<Socket> client =
            Socket::CreateSocket(network.nodes.Get(0), TcpSocketFactory::GetTypeId());
        client->SetAttribute("SegmentSize", UintegerValue(1400));
        ScheduleAfter(5, [&] {
            client->Connect(InetSocketAddress(network.interfaces.GetAddress(3), PORT));
            client->Send(sent.data(), sent.size(), 0);
        });
        RunUntil(30);
        Config::SetGlobal("ChecksumEnabled", BooleanValue(false));
        NS_TEST_EXPECT_MSG_EQ(m_received.size(), sent.size(), "The stream's length");
        NS_TEST_EXPECT_MSG_EQ((m_received == sent), true, "The stream's bytes");
    }

    void Accept(Ptr<Socket> socket, const Address& /* from */)
    {
        socket->SetRecvCallback(MakeCallback(&TcpCase::Receive, this));
    }

    void Receive(Ptr<Socket> socket)
    {
        const Bytes bytes = GetBytes(*socket->Recv());
        m_received.insert(m_received.end(), bytes.begin(), bytes.end());
    }

    Bytes m_received;
};

/// Ping and traceroute on a raw socket, like ns-3's applications.
class IcmpCase : public NetworkTestCase
{
    using NetworkTestCase::NetworkTestCase;

    void DoRun() override
    {
        TestNetwork network(m_config);
        const Ptr<Socket> socket =
            Socket::CreateSocket(network.nodes.Get(0), Ipv4RawSocketFactory::GetTypeId());
        socket->SetAttribute("Protocol", UintegerValue(1));
        const Bytes data = MakeBytes(56, 2);
        const auto sendEchoRequest = [&](uint8_t ttl) {
            Icmpv4Echo echo;
            echo.SetData(Create<Packet>(data.data(), data.size()));
            Icmpv4Header icmp;
            icmp.SetType(Icmpv4Header::ICMPV4_ECHO);
            const Ptr<Packet> packet = Create<Packet>();
            packet->AddHeader(echo);
            packet->AddHeader(icmp);
            socket->SetIpTtl(ttl);
            socket->SendTo(packet, 0, InetSocketAddress(network.interfaces.GetAddress(3), 0));
        };
        ScheduleAfter(5, [&] { sendEchoRequest(64); });
        ScheduleAfter(6, [&] { sendEchoRequest(2); });
        RunUntil(7);

        Ipv4Header ip;
        Icmpv4Header icmp;
        const auto receiveNextIcmp = [&] {
            // On older releases a raw socket sees its own request too, on the loopback interface.
            Ptr<Packet> packet;
            do
            {
                packet = socket->Recv();
                NS_ABORT_MSG_UNLESS(packet, "An ICMP message is missing");
                packet->RemoveHeader(ip);
                packet->RemoveHeader(icmp);
            } while (icmp.GetType() == Icmpv4Header::ICMPV4_ECHO);
            return packet;
        };
        const Bytes reply = GetBytes(*receiveNextIcmp());
        NS_TEST_EXPECT_MSG_EQ(+icmp.GetType(), +Icmpv4Header::ICMPV4_ECHO_REPLY, "The reply");
        NS_TEST_EXPECT_MSG_EQ(+ip.GetTtl(), 62, "Two relays");
        NS_TEST_EXPECT_MSG_EQ((Bytes(reply.begin() + 4, reply.end()) == data), true, "Its data");
        receiveNextIcmp();
        NS_TEST_EXPECT_MSG_EQ(+icmp.GetType(), +Icmpv4Header::ICMPV4_TIME_EXCEEDED, "Expiry");
        NS_TEST_EXPECT_MSG_EQ(
            ip.GetSource(), network.interfaces.GetAddress(2), "At the second hop");
        NS_TEST_EXPECT_MSG_EQ(network.drops["hop_limit"], 1U, "The drop is traced");
    }
};

/// A router's drop is counted by FlowMonitor and causes no ICMP message.
class SilentDropCase : public NetworkTestCase
{
    using NetworkTestCase::NetworkTestCase;

    void DoRun() override
    {
        m_config.routing.Set("HopLimit", UintegerValue(2));
        TestNetwork network(m_config);
        FlowMonitorHelper helper;
        const Ptr<FlowMonitor> monitor = helper.InstallAll();
        for (uint32_t node = 0; node < network.nodes.GetN(); node++)
        {
            const Ptr<Ipv4> ipv4 = network.nodes.Get(node)->GetObject<Ipv4>();
            ipv4->TraceConnectWithoutContext("Drop",
                                             MakeCallback(&SilentDropCase::SendUnreachable, this));
            ipv4->TraceConnectWithoutContext("SendOutgoing",
                                             MakeCallback(&SilentDropCase::CountIcmp, this));
        }
        // Node 2 is the second hop of three.
        const Ptr<Ipv4> relay = network.nodes.Get(2)->GetObject<Ipv4>();
        relay->SetForwarding(0, false);
        network.ScheduleDatagrams(0, network.interfaces.GetAddress(3), 5, 10);
        RunUntil(8);

        NS_TEST_EXPECT_MSG_EQ(network.drops["hop_limit"], 10U, "The router's drops");
        NS_TEST_EXPECT_MSG_EQ(m_icmpCount, 0U, "ICMP messages sent");
        const auto& dropCounts = monitor->GetFlowStats().at(1).packetsDropped;
        NS_TEST_ASSERT_MSG_EQ(
            dropCounts.size(), Ipv4FlowProbe::DROP_ROUTE_ERROR + 1U, "FlowMonitor's drop reasons");
        NS_TEST_EXPECT_MSG_EQ(dropCounts.back(), 10U, "FlowMonitor's drops");
        NS_TEST_EXPECT_MSG_EQ(IsIpForwardSet(*relay), true, "IpForward is restored");
        NS_TEST_EXPECT_MSG_EQ(relay->IsForwarding(0), false, "The loopback's flag is unchanged");
        NS_TEST_EXPECT_MSG_EQ(relay->IsForwarding(network.interfaces.Get(2).second),
                              true,
                              "The Wi-Fi interface's flag is unchanged");
    }

    static bool IsIpForwardSet(const Ipv4& ipv4)
    {
        BooleanValue value;
        ipv4.GetAttribute("IpForward", value);
        return value.Get();
    }

    /// Sends ICMP under the same condition as ns-3.49, so that the case can fail on every release.
    void SendUnreachable(const Ipv4Header& header,
                         Ptr<const Packet> packet,
                         Ipv4L3Protocol::DropReason reason,
                         Ptr<Ipv4> ipv4,
                         uint32_t /* interface */)
    {
        const bool routingFailed =
            reason == Ipv4L3Protocol::DROP_ROUTE_ERROR || reason == Ipv4L3Protocol::DROP_NO_ROUTE;
        if (routingFailed && IsIpForwardSet(*ipv4) && m_icmpCount == 0)
        {
            ipv4->GetObject<Icmpv4L4Protocol>()->SendDestUnreachPort(header, packet);
        }
    }

    void CountIcmp(const Ipv4Header& header,
                   Ptr<const Packet> /* packet */,
                   uint32_t /* interface */)
    {
        const uint8_t icmpProtocol = 1;
        m_icmpCount += header.GetProtocol() == icmpProtocol ? 1 : 0;
    }

    uint32_t m_icmpCount = 0;
};

/// Broadcasts reach the neighbours and are not forwarded, and a node can send to itself.
class BroadcastCase : public NetworkTestCase
{
    using NetworkTestCase::NetworkTestCase;

    void DoRun() override
    {
        TestNetwork network(m_config);
        const std::vector<Bytes> sent{
            network.ScheduleDatagrams(1, Ipv4Address::GetBroadcast(), 5)[0],
            network.ScheduleDatagrams(1, "192.168.7.255", 6)[0]};
        const auto sentToSelf = network.ScheduleDatagrams(3, network.interfaces.GetAddress(3), 7);
        RunUntil(8);
        // The wired interface, if there is one, also delivers the first broadcast to every node.
        for (auto& node : network.received)
        {
            if (m_config.wiredFirst)
            {
                node.second.erase(node.second.begin());
            }
        }
        NS_TEST_EXPECT_MSG_EQ((network.received[0] == sent), true, "One neighbour");
        NS_TEST_EXPECT_MSG_EQ((network.received[2] == sent), true, "The other");
        NS_TEST_EXPECT_MSG_EQ((network.received[3] == sentToSelf), true, "Two hops away");
    }
};

/// The better of two relays leaves during a burst. The failed frame must be rerouted, and the
/// frames behind it must be dequeued before they expire.
class RerouteCase : public NetworkTestCase
{
    using NetworkTestCase::NetworkTestCase;

    void DoRun() override
    {
        m_config.positions = {{0, 0, 0}, {200, 0, 0}, {180, 90, 0}, {400, 0, 0}};
        TestNetwork network(m_config);
        const Ipv4Address sink = network.interfaces.GetAddress(3);
        // ARP queues only three packets, so each link is used before the burst.
        network.ScheduleDatagrams(2, sink, 4);
        network.ScheduleDatagrams(0, network.interfaces.GetAddress(2), 4.5);
        network.ScheduleDatagrams(0, sink, 5);
        ScheduleAfter(6, [&network] { network.SetPosition(1, {200, 5000, 0}); });
        network.ScheduleDatagrams(0, sink, 6.001, 30, 500, 0);
        RunUntil(8);
#ifdef SKYHOP_MPDU_TRACES
        const bool hasTxStatus = true;
#else
        // 3.31 reports no TX status for A-MPDUs, so the burst is lost.
        const bool hasTxStatus = m_config.standard != "n" && m_config.standard != "ac";
#endif
        const Ptr<WifiTap> tap = network.devices.Get(0)->GetObject<WifiTap>();
        NS_TEST_EXPECT_MSG_EQ((tap->GetTxStatusLimitation() == nullptr), hasTxStatus, "TX status");
        NS_TEST_EXPECT_MSG_EQ(
            network.received[3].size(), (hasTxStatus ? 32U : 2U), "Delivered datagrams");
    }
};

class TrafficSuite : public TestSuite
{
  public:
    TrafficSuite()
        : TestSuite("routing-skyhop-traffic")
    {
        NetworkConfig listConfig;
        listConfig.listRouting = true;
        listConfig.wiredFirst = true;
        for (const NetworkConfig& config : {NetworkConfig(), listConfig})
        {
            const std::string description =
                config.listRouting ? " in a list, on interface 2" : " alone";
            AddTestCase(new UdpCase("UDP" + description, config));
            AddTestCase(new TcpCase("TCP" + description, config));
            AddTestCase(new IcmpCase("ICMP" + description, config));
            AddTestCase(new SilentDropCase("Drops" + description, config));
            AddTestCase(new BroadcastCase("Broadcasts" + description, config));
        }
        for (const char* protocol :
             {"traj-q-gpsr", "mp-qgrd", "qgeo", "qmr", "aodv", "cnn-msbo", "horizon"})
        {
            NetworkConfig config;
            config.routing = SkyhopHelper(protocol);
            AddTestCase(new TcpCase(std::string("TCP under ") + protocol, config));
        }
        AddWifiCases("a", false, "Arf", false);
        AddWifiCases("a", true, "Ideal", true);
        AddWifiCases("b", false, "Aarf", true);
        AddWifiCases("g", true, "Minstrel", false);
        AddWifiCases("p", false, "Arf", false);
        AddWifiCases("n", true, "Ideal", false);
        AddWifiCases("ac", true, "ConstantRate", false);
    }

  private:
    void AddWifiCases(const std::string& standard, bool qos, const std::string& manager, bool rts)
    {
        NetworkConfig config;
        config.standard = standard;
        config.qos = qos;
        config.manager = manager;
        config.rts = rts;
        const std::string description = " on 802.11" + standard + " with " + manager +
                                        (qos ? ", QoS" : "") + (rts ? ", RTS" : "");
        AddTestCase(new UdpCase("UDP" + description, config));
#ifndef SKYHOP_MPDU_TRACES
        if (rts && !qos)
        {
            return; // 3.31's MAC retransmits an RTS to an unreachable neighbour indefinitely
        }
#endif
        AddTestCase(new RerouteCase("Re-routing" + description, config));
    }
};

TrafficSuite g_trafficSuite;

} // namespace
} // namespace test
} // namespace skyhop
} // namespace ns3
