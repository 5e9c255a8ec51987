// SPDX-License-Identifier: GPL-2.0-only

// The dense swarm as a plain script for Debian's ns-3.37, without Skyhop's code: the baseline for
// the ns-3 engine's CPU cost. It prints the number of transmitted frames.
//
//   plain-olsr SECONDS

#include "ns3/applications-module.h"
#include "ns3/core-module.h"
#include "ns3/internet-stack-helper.h"
#include "ns3/ipv4-address-helper.h"
#include "ns3/mobility-module.h"
#include "ns3/olsr-helper.h"
#include "ns3/wave-mac-helper.h"
#include "ns3/wifi-80211p-helper.h"
#include "ns3/yans-wifi-helper.h"

#include <iostream>

using namespace ns3;

int
main(int argc, char* argv[])
{
    const double duration = argc > 1 ? std::stod(argv[1]) : 60;
    NodeContainer nodes;
    nodes.Create(50);
    const auto makeUniform = [](const std::string& limits) {
        return StringValue("ns3::UniformRandomVariable[" + limits + "]");
    };
    MobilityHelper mobility;
    mobility.SetPositionAllocator("ns3::RandomBoxPositionAllocator",
                                  "X",
                                  makeUniform("Max=1000"),
                                  "Y",
                                  makeUniform("Max=1000"),
                                  "Z",
                                  makeUniform("Max=150"));
    mobility.SetMobilityModel("ns3::GaussMarkovMobilityModel",
                              "Bounds",
                              BoxValue(Box(0, 1000, 0, 1000, 0, 150)),
                              "Alpha",
                              DoubleValue(0.85),
                              "MeanVelocity",
                              makeUniform("Min=15|Max=25"),
                              "NormalPitch",
                              StringValue("ns3::NormalRandomVariable[Variance=0.02|Bound=0.04]"));
    mobility.Install(nodes);

    // A loss of 50.06 dB at 1 m results in a received power of -82 dBm at 250 m.
    YansWifiChannelHelper channel;
    channel.SetPropagationDelay("ns3::ConstantSpeedPropagationDelayModel");
    channel.AddPropagationLoss("ns3::LogDistancePropagationLossModel",
                               "Exponent",
                               DoubleValue(2),
                               "ReferenceLoss",
                               DoubleValue(50.06));
    channel.AddPropagationLoss("ns3::NakagamiPropagationLossModel");
    YansWifiPhyHelper phy;
    phy.SetChannel(channel.Create());
    const NetDeviceContainer devices =
        Wifi80211pHelper::Default().Install(phy, NqosWaveMacHelper::Default(), nodes);

    InternetStackHelper stack;
    stack.SetRoutingHelper(OlsrHelper());
    stack.Install(nodes);
    const Ipv4InterfaceContainer interfaces =
        Ipv4AddressHelper("10.0.0.0", "255.0.0.0").Assign(devices);
    for (uint32_t flow = 0; flow < 10; flow++)
    {
        const InetSocketAddress sink(interfaces.GetAddress(flow), 9);
        PacketSinkHelper("ns3::UdpSocketFactory", sink).Install(nodes.Get(flow));
        OnOffHelper source("ns3::UdpSocketFactory", sink);
        source.SetConstantRate(DataRate("16384bps"), 512);
        source.Install(nodes.Get(flow + 10)).Start(Seconds(5 + 0.023 * flow));
    }

    uint64_t frameCount = 0;
    Config::ConnectWithoutContext(
        "/NodeList/*/DeviceList/*/Phy/PhyTxBegin",
        Callback<void, Ptr<const Packet>, double>(
            [&frameCount](auto /* frame */, auto /* power */) { frameCount++; }));
    Simulator::Stop(Seconds(duration));
    Simulator::Run();
    Simulator::Destroy();
    std::cout << frameCount << std::endl;
}
