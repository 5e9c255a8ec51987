// SPDX-License-Identifier: GPL-2.0-only

// Integration with ns-3: attributes, traces, streams, interfaces, energy sources and the helpers.

#include "skyhop-test-network.h"

#include "ns3/basic-energy-source-helper.h"
#include "ns3/config.h"
#include "ns3/flow-monitor-helper.h"
#include "ns3/ipv4-flow-probe.h"
#include "ns3/output-stream-wrapper.h"
#include "ns3/pointer.h"
#include "ns3/skyhop-outcome-helper.h"
#include "ns3/skyhop-trace-helper.h"
#include "ns3/wifi-radio-energy-model-helper.h"

#include <fstream>
#include <random>
#include <sstream>

namespace ns3
{
namespace skyhop
{
namespace test
{
namespace
{

std::string
GetTables(const TestNetwork& network, uint32_t node)
{
    std::ostringstream text;
    network.GetRouting(node)->PrintRoutingTable(Create<OutputStreamWrapper>(&text));
    return text.str();
}

bool
Contains(const std::string& text, const std::string& substring)
{
    return text.find(substring) != std::string::npos;
}

/// A protocol's parameter can be set as a default, on the helper and by path, and takes effect.
class AttributeCase : public NetworkTestCase
{
    using NetworkTestCase::NetworkTestCase;

    /// Expects `expected` beacons, within 10%, from two nodes out of range in 100 s.
    void ExpectBeacons(double expected, const std::string& message, const std::string& path = "")
    {
        m_config.positions = {{0, 0, 0}, {1000, 0, 0}};
        const TestNetwork network(m_config);
        if (!path.empty())
        {
            Config::Set(path, DoubleValue(4));
        }
        SkyhopOutcomeHelper outcome(network.nodes);
        RunUntil(100);
        NS_TEST_EXPECT_MSG_EQ_TOL(
            outcome.GetFigure("control_frames"), expected, expected / 10, message);
    }

    void DoRun() override
    {
        const std::string interval = "ns3::skyhop::Gpsr::BeaconInterval";
        ExpectBeacons(200, "One beacon per second and node");
        ExpectBeacons(125,
                      "Interval of one node, set by path",
                      "/NodeList/1/$ns3::skyhop::RoutingProtocol/Parameters/BeaconInterval");
        Config::SetDefault(interval, StringValue("0.5"));
        ExpectBeacons(400, "Interval set as a default");
        m_config.routing.Set("BeaconInterval", TimeValue(Seconds(2)));
        ExpectBeacons(100, "The helper overrides the default");
        Config::SetDefault(interval, DoubleValue(1));
        NS_TEST_EXPECT_MSG_EQ(Config::SetDefaultFailSafe(interval, DoubleValue(-1)),
                              false,
                              "A negative interval is rejected");
    }
};

/// Assigned streams make a run reproducible, regardless of the random variables created before it.
class StreamCase : public NetworkTestCase
{
    using NetworkTestCase::NetworkTestCase;

    static std::string Simulate(int64_t stream)
    {
        const TestNetwork network;
        NS_ABORT_UNLESS(SkyhopHelper().AssignStreams(network.nodes, stream) == 4);
        RunUntil(5);
        return GetTables(network, 1);
    }

    void DoRun() override
    {
        const std::string first = Simulate(5000);
        NS_TEST_EXPECT_MSG_EQ(Simulate(5000), first, "The same streams");
        NS_TEST_EXPECT_MSG_NE(Simulate(6000), first, "Other streams");
    }
};

/// The traces report each hop, and the tables show neighbours, positions, ages and Q-values.
class TraceCase : public NetworkTestCase
{
    using NetworkTestCase::NetworkTestCase;

    void DoRun() override
    {
        m_config.routing = SkyhopHelper("traj-q-gpsr");
        TestNetwork network(m_config);
        const std::string routing = "/NodeList/*/$ns3::skyhop::RoutingProtocol/";
        Config::Connect(routing + "Tx", MakeCallback(&TraceCase::RecordHop, this));
        Config::Connect(routing + "Forward", MakeCallback(&TraceCase::RecordHop, this));
        network.ScheduleDatagrams(0, network.interfaces.GetAddress(3), 5);
        RunUntil(6);
        NS_TEST_EXPECT_MSG_EQ(m_hops.str(), "Tx 1 508, Forward 2 508, Forward 3 508, ", "The hops");
        const std::string tables = GetTables(network, 1);
        NS_TEST_EXPECT_MSG_EQ(
            Contains(tables, "node 2 at (100.0, 0.0, 350.0), heard"), true, tables);
        NS_TEST_EXPECT_MSG_EQ(Contains(tables, "Q"), true, tables);
    }

    void RecordHop(std::string path,
                   Ptr<const Packet> packet,
                   const Ipv4Header& /* header */,
                   const Hop& hop)
    {
        m_hops << path.substr(path.rfind('/') + 1) << ' ' << hop.node << ' ' << packet->GetSize()
               << ", ";
    }

    std::ostringstream m_hops;
};

/// A relay's interface goes down and comes up again. Every packet is delivered or has a cause, and
/// the outcome, the trace, FlowMonitor and the sink agree.
class InterfaceCase : public NetworkTestCase
{
    using NetworkTestCase::NetworkTestCase;

    void DoRun() override
    {
        TestNetwork network(m_config);
        FlowMonitorHelper helper;
        const Ptr<FlowMonitor> monitor = helper.InstallAll();
        SkyhopOutcomeHelper outcome(network.nodes);
        const Ipv4Address sink = network.interfaces.GetAddress(3);
        const auto relay = network.interfaces.Get(1);
        std::vector<Bytes> expected = network.ScheduleDatagrams(0, sink, 5, 3);
        ScheduleAfter(6, [&relay] { relay.first->SetDown(relay.second); });
        network.ScheduleDatagrams(1, sink, 7, 2);
        network.ScheduleDatagrams(0, sink, 15, 4);
        ScheduleAfter(16, [&relay] { relay.first->SetUp(relay.second); });
        expected.push_back(network.ScheduleDatagrams(0, sink, 20)[0]);
        RunUntil(21);

        NS_TEST_EXPECT_MSG_EQ(
            (network.received[3] == expected), true, "Delivered while the relay is up");
        NS_TEST_EXPECT_MSG_EQ(network.drops["no_neighbour"], 4U, "Dropped while the relay is down");
        NS_TEST_EXPECT_MSG_EQ(
            monitor->GetFlowStats().at(1).packetsDropped.at(Ipv4FlowProbe::DROP_ROUTE_ERROR),
            4U,
            "FlowMonitor");
        const std::string json = outcome.GetJson();
        const std::string expectedCounts =
            R"("sent":10,"delivered":4,"in_flight":0,"drops":{"no_neighbour":4,"node_off":2})";
        NS_TEST_EXPECT_MSG_EQ(Contains(json, expectedCounts), true, json);
        NS_TEST_EXPECT_MSG_EQ(outcome.GetFigure("mean_hops"), 3, json);
        NS_TEST_EXPECT_MSG_EQ(outcome.GetFigure("range_m"), 250, json);
    }
};

/// A packet is buffered until a neighbour appears, and an overflow of ARP's queue has a drop cause.
class HoldCase : public NetworkTestCase
{
    using NetworkTestCase::NetworkTestCase;

    void DoRun() override
    {
        m_config.positions = {{0, 0, 0}, {1000, 0, 0}};
        m_config.routing.Set("Hold", TimeValue(Seconds(20)));
        TestNetwork network(m_config);
        const auto buffered = network.ScheduleDatagrams(0, network.interfaces.GetAddress(1), 1);
        ScheduleAfter(15, [&network] { network.SetPosition(1, {100, 0, 0}); });
        RunUntil(20);
        NS_TEST_EXPECT_MSG_EQ(
            (network.received[1] == buffered), true, "Delivered after 14 s in the buffer");
        network.ScheduleDatagrams(1, network.interfaces.GetAddress(0), 0, 5, 500, 0);
        RunUntil(21);
        NS_TEST_EXPECT_MSG_EQ(network.received[0].size(), 3U, "Capacity of ARP's queue");
        NS_TEST_EXPECT_MSG_EQ(network.drops["queue_full"], 2U, "Overflow of ARP's queue");
    }
};

/// Two relays in range will leave, one towards the sink and one away from it. The first starts
/// further from the sink and moves in the opposite direction, so only its waypoints identify it.
class PlanCase : public NetworkTestCase
{
    using NetworkTestCase::NetworkTestCase;

    void DoRun() override
    {
        m_config.positions = {{0, 0, 0}, {1000, 0, 0}};
        m_config.trajectories = {
            {{Seconds(0), {100, 0, 0}}, {Seconds(8), {150, 0, 0}}, {Seconds(16), {0, -900, 0}}},
            {{Seconds(0), {-100, 0, 0}},
             {Seconds(8), {-150, 0, 0}},
             {Seconds(12), {-150, 600, 0}},
             {Seconds(20), {900, 100, 0}}}};
        m_config.routing = SkyhopHelper("horizon");
        m_config.routing.Set("Hold", TimeValue(Seconds(25)));
        m_config.routing.Set("SharedPlan", BooleanValue(true));
        TestNetwork network(m_config);
        const auto sent = network.ScheduleDatagrams(0, network.interfaces.GetAddress(1), 5);
        RunUntil(30);
        NS_TEST_EXPECT_MSG_EQ(
            (network.received[1] == sent), true, "Delivered by the relay that flies to the sink");
    }
};

/// Routers read ns-3's batteries, and the outcome's energy is that of ns-3's model.
class EnergyCase : public NetworkTestCase
{
    using NetworkTestCase::NetworkTestCase;

    /// \return the tables of node 0 when every radio has `idleCurrent`, in amperes
    std::string Simulate(double idleCurrent)
    {
        TestNetwork network(m_config);
        BasicEnergySourceHelper battery;
        battery.Set("BasicEnergySourceInitialEnergyJ", DoubleValue(100));
        WifiRadioEnergyModelHelper radio;
        radio.Set("IdleCurrentA", DoubleValue(idleCurrent));
        radio.Set("CcaBusyCurrentA", DoubleValue(idleCurrent));
        const auto models = radio.Install(network.devices, battery.Install(network.nodes));
        SkyhopOutcomeHelper outcome(network.nodes);
        network.ScheduleDatagrams(0, network.interfaces.GetAddress(3), 5, 50);
        RunUntil(12);
        double joules = 0;
        for (uint32_t i = 0; i < models.GetN(); i++)
        {
            joules += models.Get(i)->GetTotalEnergyConsumption();
        }
        NS_TEST_EXPECT_MSG_GT(joules, 0, "ns-3's model consumes energy");
        NS_TEST_EXPECT_MSG_EQ_TOL(outcome.GetFigure("energy_j"), joules, joules * 0.005, "Energy");
        return GetTables(network, 0);
    }

    void DoRun() override
    {
        m_config.routing = SkyhopHelper("mp-qgrd");
        NS_TEST_EXPECT_MSG_NE(
            Simulate(1e-5), Simulate(1), "MP-QGRD's reward depends on the remaining energy");
    }
};

/// A source, a relay that is absent from 10 s to 20 s, a climbing destination and a late arrival.
const char* const RELAY_TRACE = "node,time,x,y,z,present\n"
                                "source,0,0,0,0,1\n"
                                "\"bus, red\",0,200,0,0,1\n"
                                "\"bus, red\",10,200,0,0,0\n"
                                "\"bus, red\",20,200,0,0,1\n"
                                "drone,0,400,0,0,1\n"
                                "drone,40,400,0,80,1\n"
                                "late,29,200,9,0,1\n";

/// A trace's nodes move, and one that is absent neither relays nor acknowledges.
class MobilityTraceCase : public NetworkTestCase
{
    using NetworkTestCase::NetworkTestCase;

    void DoRun() override
    {
        const std::string file = CreateTempDirFilename("relay.csv");
        std::ofstream(file) << RELAY_TRACE;
        NetworkConfig config;
        config.positions.clear();
        config.existingNodes = SkyhopTraceHelper(file).Create();
        TestNetwork network(config);
        SkyhopOutcomeHelper outcome(network.nodes);
        for (const double start : {5.0, 10.01, 25.0})
        {
            network.ScheduleDatagrams(0, network.interfaces.GetAddress(2), start, 10);
        }
        RunUntil(30);
        NS_TEST_EXPECT_MSG_EQ(
            network.received[2].size(), 20, "Delivered while the relay is present");
        NS_TEST_EXPECT_MSG_GT(
            outcome.GetFigure("link_breaks"), 0, "The source detects the link failure");
        const Vector drone = network.nodes.Get(2)->GetObject<MobilityModel>()->GetPosition();
        NS_TEST_EXPECT_MSG_EQ_TOL(drone.z, 60, 1e-6, "Three quarters of the climb");
    }
};

/// A corrupted trace is rejected with its file name and line, or yields waypoints that ns-3
/// accepts.
class CorruptedTraceCase : public NetworkTestCase
{
    using NetworkTestCase::NetworkTestCase;

    void DoRun() override
    {
        const std::string file = CreateTempDirFilename("corrupted.csv");
        const std::string characters = "0149,,.-e\n\rnx ";
        std::minstd_rand random;
        uint32_t rejectedCount = 0;
        for (int iteration = 0; iteration < 500; iteration++)
        {
            std::string text = RELAY_TRACE;
            text.at(random() % text.size()) = characters[random() % characters.size()];
            text.insert(random() % text.size(), 1, characters[random() % characters.size()]);
            std::ofstream(file) << text;
            try
            {
                const SkyhopTraceHelper trace(file);
                NS_TEST_EXPECT_MSG_EQ(trace.Create().GetN(), trace.GetTracks().size(), text);
                for (const auto& track : trace.GetTracks())
                {
                    for (std::size_t i = 1; i < track.waypoints.size(); i++)
                    {
                        NS_TEST_EXPECT_MSG_GT(
                            track.waypoints[i].time, track.waypoints[i - 1].time, text);
                    }
                }
                RunUntil(50);
                Simulator::Destroy();
            }
            catch (const std::runtime_error& error)
            {
                NS_TEST_EXPECT_MSG_EQ(Contains(error.what(), file + ", line "), true, text);
                rejectedCount++;
            }
        }
        NS_TEST_EXPECT_MSG_EQ((rejectedCount > 0 && rejectedCount < 500),
                              true,
                              "Some traces are rejected and some accepted");
    }
};

class ScriptSuite : public TestSuite
{
  public:
    ScriptSuite()
        : TestSuite("routing-skyhop-script")
    {
        AddTestCase(new AttributeCase("Attributes"));
        AddTestCase(new StreamCase("Streams"));
        AddTestCase(new TraceCase("Traces and tables"));
        AddTestCase(new InterfaceCase("An interface goes down and up"));
        AddTestCase(new HoldCase("Store-carry-forward"));
        AddTestCase(new PlanCase("Waypoints as a shared plan"));
        AddTestCase(new EnergyCase("Energy"));
        AddTestCase(new MobilityTraceCase("A mobility trace"));
        AddTestCase(new CorruptedTraceCase("Corrupted mobility traces"));
    }
};

ScriptSuite g_scriptSuite;

} // namespace
} // namespace test
} // namespace skyhop
} // namespace ns3
