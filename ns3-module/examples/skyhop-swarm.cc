// SPDX-License-Identifier: GPL-2.0-only

// A drone swarm on 802.11p with Nakagami fading, under Skyhop's protocols and ns-3's AODV and OLSR.
// All models but the routing are ns-3's: Gauss-Markov mobility, on-off traffic, batteries and the
// radio's energy model. Every protocol runs with the same trajectories and flows.
//
//   ./ns3 run "skyhop-swarm --protocol=gpsr,qmr,ns3-aodv --RngRun=2"
//
// `skyhop study` can run it, since it takes --protocol, --RngRun and --outcome.

#include "ns3/aodv-helper.h"
#include "ns3/basic-energy-source-helper.h"
#include "ns3/boolean.h"
#include "ns3/box.h"
#include "ns3/command-line.h"
#include "ns3/double.h"
#include "ns3/internet-stack-helper.h"
#include "ns3/mobility-helper.h"
#include "ns3/olsr-helper.h"
#include "ns3/on-off-helper.h"
#include "ns3/packet-sink-helper.h"
#include "ns3/simulator.h"
#include "ns3/skyhop-helper.h"
#include "ns3/skyhop-outcome-helper.h"
#include "ns3/skyhop-radio-helper.h"
#include "ns3/string.h"
#include "ns3/wifi-radio-energy-model-helper.h"

#include <fstream>
#include <iomanip>
#include <iostream>

using namespace ns3;

namespace
{

struct Options
{
    uint32_t nodes = 30;
    uint32_t flows = 5;
    double side = 750;
    double speed = 20;
    double duration = 30;
    SkyhopRadioHelper radio;
};

const double MAX_ALTITUDE = 150;
const double WARM_UP_SECONDS = 5;

// Fixed streams, so that the choice of protocol changes nothing else.
const int64_t MOBILITY_STREAMS = 1000000;
const int64_t TRAFFIC_STREAM = 2000000;
const int64_t ROUTING_STREAMS = 3000000;

StringValue
MakeUniform(double low, double high)
{
    return {"ns3::UniformRandomVariable[Min=" + std::to_string(low) +
            "|Max=" + std::to_string(high) + "]"};
}

void
InstallMobility(const NodeContainer& nodes, const Options& options)
{
    const Ptr<PositionAllocator> positions = CreateObject<RandomBoxPositionAllocator>();
    positions->SetAttribute("X", MakeUniform(0, options.side));
    positions->SetAttribute("Y", MakeUniform(0, options.side));
    positions->SetAttribute("Z", MakeUniform(0, MAX_ALTITUDE));
    const int64_t streamCount = positions->AssignStreams(MOBILITY_STREAMS);
    MobilityHelper mobility;
    mobility.SetPositionAllocator(positions);
    mobility.SetMobilityModel("ns3::GaussMarkovMobilityModel",
                              "Bounds",
                              BoxValue(Box(0, options.side, 0, options.side, 0, MAX_ALTITUDE)),
                              "Alpha",
                              DoubleValue(0.85),
                              "MeanVelocity",
                              MakeUniform(0.75 * options.speed, 1.25 * options.speed),
                              "NormalDirection",
                              StringValue("ns3::NormalRandomVariable[Variance=0.2|Bound=0.4]"),
                              "NormalPitch",
                              StringValue("ns3::NormalRandomVariable[Variance=0.02|Bound=0.04]"));
    mobility.Install(nodes);
    mobility.AssignStreams(nodes, MOBILITY_STREAMS + streamCount);
}

void
InstallBatteries(const NodeContainer& nodes, const NetDeviceContainer& devices, double duration)
{
    // ns-3's radio energy model aborts when a battery is empty, so the capacity exceeds a run's
    // use.
    BasicEnergySourceHelper battery;
    battery.Set("BasicEnergySourceInitialEnergyJ", DoubleValue(2 * duration));
    WifiRadioEnergyModelHelper().Install(devices, battery.Install(nodes));
}

template <typename Helper>
void
InstallStack(const NodeContainer& nodes, Helper routing)
{
    InternetStackHelper stack;
    stack.SetRoutingHelper(routing);
    stack.Install(nodes);
    routing.AssignStreams(nodes, ROUTING_STREAMS);
}

void
InstallRouting(const NodeContainer& nodes, const std::string& protocol)
{
    // ns-3's protocols deliver far fewer packets in a swarm with their default attributes.
    if (protocol == "ns3-aodv")
    {
        AodvHelper aodv;
        aodv.Set("DestinationOnly", BooleanValue(true));
        InstallStack(nodes, aodv);
    }
    else if (protocol == "ns3-olsr")
    {
        OlsrHelper olsr;
        olsr.Set("HelloInterval", TimeValue(Seconds(0.5)));
        olsr.Set("TcInterval", TimeValue(Seconds(1)));
        InstallStack(nodes, olsr);
    }
    else
    {
        InstallStack(nodes, SkyhopHelper(protocol));
    }
}

void
InstallTraffic(const NodeContainer& nodes,
               const Ipv4InterfaceContainer& interfaces,
               const Options& options)
{
    const uint16_t port = 9;
    const uint32_t packetSize = 512;
    const uint64_t packetsPerSecond = 4;
    const Ptr<UniformRandomVariable> random = CreateObject<UniformRandomVariable>();
    random->SetStream(TRAFFIC_STREAM);
    PacketSinkHelper("ns3::UdpSocketFactory", InetSocketAddress(Ipv4Address::GetAny(), port))
        .Install(nodes);
    for (uint32_t flow = 0; flow < options.flows; flow++)
    {
        const uint32_t from = random->GetInteger(0, options.nodes - 1);
        const uint32_t to = (from + random->GetInteger(1, options.nodes - 1)) % options.nodes;
        OnOffHelper source("ns3::UdpSocketFactory",
                           InetSocketAddress(interfaces.GetAddress(to), port));
        source.SetConstantRate(DataRate(packetsPerSecond * packetSize * 8), packetSize);
        ApplicationContainer application = source.Install(nodes.Get(from));
        application.Start(Seconds(WARM_UP_SECONDS + random->GetValue()));
        application.Stop(Seconds(options.duration - WARM_UP_SECONDS / 2));
    }
}

/// Runs `protocol`, prints one row of the table and returns the outcome as JSON.
std::string
RunProtocol(const std::string& protocol, const Options& options)
{
    NodeContainer nodes;
    nodes.Create(options.nodes);
    InstallMobility(nodes, options);
    const NetDeviceContainer devices = options.radio.Install(nodes);
    InstallBatteries(nodes, devices, options.duration);
    InstallRouting(nodes, protocol);
    InstallTraffic(nodes, SkyhopRadioHelper::Assign(devices), options);
    SkyhopOutcomeHelper outcome(nodes);

    Simulator::Stop(Seconds(options.duration));
    Simulator::Run();
    std::cout << std::left << std::setw(14) << protocol << std::right << std::fixed;
    std::cout << std::setprecision(0) << std::setw(6) << outcome.GetFigure("sent");
    std::cout << std::setprecision(3) << std::setw(11) << outcome.GetFigure("delivery_ratio");
    std::cout << std::setprecision(1) << std::setw(12) << 1000 * outcome.GetFigure("median_delay_s")
              << std::setw(12) << outcome.GetFigure("energy_j") << std::endl;
    std::string json = outcome.GetJson(protocol);
    Simulator::Destroy();
    return json;
}

} // namespace

int
main(int argc, char* argv[])
{
    Options options;
    std::string protocols = "gpsr,traj-q-gpsr,mp-qgrd,ns3-aodv,ns3-olsr";
    std::string outcomeFile;
    CommandLine commandLine;
    commandLine.AddValue("protocol", "The protocols to run, separated by commas", protocols);
    commandLine.AddValue(
        "outcome", "A file for the results: a line of JSON per protocol", outcomeFile);
    commandLine.AddValue("nodes", "The number of drones", options.nodes);
    commandLine.AddValue("flows", "The number of flows", options.flows);
    commandLine.AddValue("side", "The side length of the square area, in m", options.side);
    commandLine.AddValue("speed", "The mean speed, in m/s", options.speed);
    commandLine.AddValue("duration", "The duration of a run, in s", options.duration);
    commandLine.AddValue("range", "The radio range, in m", options.radio.range);
    commandLine.AddValue("fading", "Whether there is Nakagami fading", options.radio.fading);
    commandLine.Parse(argc, argv);
    if (options.nodes < 2 || options.duration < 2 * WARM_UP_SECONDS)
    {
        std::cerr << "--nodes must be at least 2, and --duration at least " << 2 * WARM_UP_SECONDS
                  << " s" << std::endl;
        return 2;
    }

    std::cout << "protocol        sent  delivered  delay (ms)  energy (J)" << std::endl;
    std::string outcomes;
    std::istringstream names(protocols);
    for (std::string protocol; std::getline(names, protocol, ',');)
    {
        outcomes += RunProtocol(protocol, options) + '\n';
    }
    if (!outcomeFile.empty() && !(std::ofstream(outcomeFile) << outcomes << std::flush))
    {
        std::cerr << "Cannot write " << outcomeFile << std::endl;
        return 2;
    }
    return 0;
}
