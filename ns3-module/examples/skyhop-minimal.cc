// SPDX-License-Identifier: GPL-2.0-only

// Four drones hover in a vertical chain, each in range of the next. The lowest sends UDP echo
// requests to the highest, and then the second prints its routing tables.
//
//   ./ns3 run "skyhop-minimal --ns3::skyhop::RoutingProtocol::Protocol=traj-q-gpsr"

#include "ns3/command-line.h"
#include "ns3/internet-stack-helper.h"
#include "ns3/mobility-helper.h"
#include "ns3/simulator.h"
#include "ns3/skyhop-helper.h"
#include "ns3/skyhop-radio-helper.h"
#include "ns3/udp-echo-helper.h"
#include "ns3/uinteger.h"

#include <iostream>

using namespace ns3;

namespace
{

int g_replyCount = 0;

void
CountReply(Ptr<const Packet> /* packet */)
{
    g_replyCount++;
}

} // namespace

int
main(int argc, char* argv[])
{
    SkyhopRadioHelper radio;
    radio.fading = false;
    CommandLine commandLine;
    commandLine.AddValue("pcap", "The prefix of the capture files to write", radio.pcapPrefix);
    commandLine.Parse(argc, argv);

    NodeContainer nodes;
    nodes.Create(4);
    const Ptr<ListPositionAllocator> positions = CreateObject<ListPositionAllocator>();
    for (const double height : {50, 250, 450, 650})
    {
        positions->Add(Vector(0, 0, height));
    }
    MobilityHelper mobility;
    mobility.SetPositionAllocator(positions);
    mobility.Install(nodes);
    const NetDeviceContainer devices = radio.Install(nodes);

    const SkyhopHelper routing; // in place of an AodvHelper
    InternetStackHelper stack;
    stack.SetRoutingHelper(routing);
    stack.Install(nodes);
    const Ipv4InterfaceContainer interfaces = SkyhopRadioHelper::Assign(devices);

    const uint16_t port = 7;
    const int requestCount = 5;
    UdpEchoServerHelper(port).Install(nodes.Get(3));
    UdpEchoClientHelper client(interfaces.GetAddress(3), port);
    client.SetAttribute("MaxPackets", UintegerValue(requestCount));
    ApplicationContainer clients = client.Install(nodes.Get(0));
    clients.Start(Seconds(5));
    clients.Get(0)->TraceConnectWithoutContext("Rx", MakeCallback(&CountReply));
    SkyhopHelper::PrintRoutingTableAt(
        Seconds(10), nodes.Get(1), Create<OutputStreamWrapper>(&std::cout));

    Simulator::Stop(Seconds(11));
    Simulator::Run();
    Simulator::Destroy();
    std::cout << g_replyCount << " of " << requestCount << " echoes came back" << std::endl;
    return g_replyCount == requestCount ? 0 : 1;
}
