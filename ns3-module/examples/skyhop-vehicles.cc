// SPDX-License-Identifier: GPL-2.0-only

// Vehicles from a trace report to a roadside unit in the middle of the map, over 802.11p. From
// SUMO:
//
//   sumo -c city.sumocfg --fcd-output fcd.xml
//   skyhop mobility convert fcd.xml city.csv
//   ./ns3 run "skyhop-vehicles --trace=city.csv --protocol=traj-q-gpsr --hold=10"
//
// The grid protocols need a model of the traffic:
//
//   skyhop train grid yesterday.xml --cell-size 200 --out city.grid
//   ./ns3 run "skyhop-vehicles --trace=city.csv --protocol=sd-qgrid --model=city.grid"
//
// grid.csv, the default, is SUMO's traffic on a grid of 4 x 4 crossings 200 m apart, with trips
// from its randomTrips.py. `skyhop study` can run this, since it takes --protocol and --outcome.

#include "ns3/command-line.h"
#include "ns3/constant-position-mobility-model.h"
#include "ns3/internet-stack-helper.h"
#include "ns3/on-off-helper.h"
#include "ns3/packet-sink-helper.h"
#include "ns3/simulator.h"
#include "ns3/skyhop-helper.h"
#include "ns3/skyhop-outcome-helper.h"
#include "ns3/skyhop-radio-helper.h"
#include "ns3/skyhop-trace-helper.h"
#include "ns3/string.h"

#include <iostream>

using namespace ns3;

namespace
{

struct Options
{
    std::string protocol = "gpsr";
    std::string model;
    std::string outcome;
    double duration = 60;
    double hold = 5;
    SkyhopRadioHelper radio;
};

Ptr<Node>
CreateRoadsideUnit(const Box& bounds)
{
    const auto mobility = CreateObject<ConstantPositionMobilityModel>();
    mobility->SetPosition(
        Vector((bounds.xMin + bounds.xMax) / 2, (bounds.yMin + bounds.yMax) / 2, 5));
    const Ptr<Node> unit = CreateObject<Node>();
    unit->AggregateObject(mobility);
    return unit;
}

/// Makes `vehicle` send two reports per second during the interval `presence`.
void
InstallReportSource(const Ptr<Node>& vehicle,
                    SkyhopTraceHelper::Stay presence,
                    const Address& unit,
                    const Time& end)
{
    // Starts after neighbour discovery, with jitter so that the vehicles are not synchronised.
    const Time start =
        presence.start + Seconds(2 + CreateObject<UniformRandomVariable>()->GetValue());
    const Time stop = Min(presence.stop, end) - Seconds(1);
    if (start < stop)
    {
        OnOffHelper reports("ns3::UdpSocketFactory", unit);
        reports.SetConstantRate(DataRate("3200bps"), 200);
        ApplicationContainer application = reports.Install(vehicle);
        application.Start(start);
        application.Stop(stop);
    }
}

void
RunScenario(const SkyhopTraceHelper& trace, const Options& options)
{
    NodeContainer nodes = trace.Create();
    const uint32_t vehicleCount = nodes.GetN();
    nodes.Add(CreateRoadsideUnit(trace.GetBounds()));
    const NetDeviceContainer devices = options.radio.Install(nodes);

    SkyhopHelper routing(options.protocol);
    routing.Set("Hold", TimeValue(Seconds(options.hold)));
    if (!options.model.empty())
    {
        routing.Set("Model", StringValue(options.model));
    }
    InternetStackHelper stack;
    stack.SetRoutingHelper(routing);
    stack.Install(nodes);
    const InetSocketAddress unit(SkyhopRadioHelper::Assign(devices).GetAddress(vehicleCount), 9);
    PacketSinkHelper("ns3::UdpSocketFactory", unit).Install(nodes.Get(vehicleCount));
    for (uint32_t i = 0; i < vehicleCount; i++)
    {
        for (const auto& presence : trace.GetTracks()[i].stays)
        {
            InstallReportSource(nodes.Get(i), presence, unit, Seconds(options.duration));
        }
    }
    SkyhopOutcomeHelper outcome(nodes);

    Simulator::Stop(Seconds(options.duration));
    Simulator::Run();
    std::cout << options.protocol << ": " << outcome.GetFigure("delivered") << " of "
              << outcome.GetFigure("sent") << " reports from " << vehicleCount
              << " vehicles arrived, after " << outcome.GetFigure("mean_hops") << " hops on average"
              << std::endl;
    if (!options.outcome.empty())
    {
        outcome.Write(options.outcome);
    }
    Simulator::Destroy();
}

} // namespace

int
main(int argc, char* argv[])
{
    std::string trace = "contrib/skyhop/examples/grid.csv";
    Options options;
    CommandLine commandLine;
    commandLine.AddValue("trace", "A CSV file from `skyhop mobility convert`", trace);
    commandLine.AddValue("protocol", "One of Skyhop's protocols", options.protocol);
    commandLine.AddValue(
        "model", "For the grid protocols, a file from `skyhop train grid`", options.model);
    commandLine.AddValue("outcome", "A file for the results as JSON", options.outcome);
    commandLine.AddValue("duration", "The duration of the run, in s", options.duration);
    commandLine.AddValue("hold", "The maximum age of a buffered packet, in s", options.hold);
    commandLine.AddValue("range", "The radio range, in m", options.radio.range);
    commandLine.Parse(argc, argv);

    try
    {
        RunScenario(SkyhopTraceHelper(trace), options);
    }
    catch (const std::runtime_error& error)
    {
        std::cerr << "error: " << error.what() << std::endl;
        return 2;
    }
}
