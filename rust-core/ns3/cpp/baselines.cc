// SPDX-License-Identifier: GPL-2.0-only

#include "baselines.h"

#include "ns3/aodv-helper.h"
#include "ns3/aodv-packet.h"
#include "ns3/arp-cache.h"
#include "ns3/config.h"
#include "ns3/dsdv-helper.h"
#include "ns3/dsdv-packet.h"
#include "ns3/dsr-helper.h"
#include "ns3/dsr-main-helper.h"
#include "ns3/dsr-option-header.h"
#include "ns3/internet-stack-helper.h"
#include "ns3/olsr-helper.h"
#include "ns3/simulator.h"
#include "ns3/skyhop-monitor.h"
#include "ns3/string.h"
#include "ns3/udp-header.h"
#include "ns3/udp-l4-protocol.h"
#include "ns3/uinteger.h"

#if SKYHOP_NS3_RELEASE >= 49
#include "ns3/dsr-routing-header.h"
#else
#include "ns3/dsr-fs-header.h"
#endif

#include <array>
#include <functional>

namespace ns3::skyhop
{

namespace
{

/// An attribute's best values on the dense swarm.
struct TunedAttribute
{
    const char* attribute;
    const char* withoutFading;
    const char* withFading;
};

/// These are set as defaults, so that NS_ATTRIBUTE_DEFAULT can override them.
constexpr TunedAttribute TUNED_ATTRIBUTES[]{
    {"ns3::aodv::RoutingProtocol::DestinationOnly", "true", "true"},
    {"ns3::olsr::RoutingProtocol::HelloInterval", "0.25s", "0.5s"},
    {"ns3::olsr::RoutingProtocol::TcInterval", "1s", "1s"},
    {"ns3::dsdv::RoutingProtocol::PeriodicUpdateInterval", "1s", "3s"},
    {"ns3::dsdv::RoutingProtocol::SettlingTime", "0.3s", "1s"},
    {"ns3::dsdv::RoutingProtocol::EnableRouteAggregation", "true", "false"},
    {"ns3::dsdv::RoutingProtocol::RouteAggregationTime", "0.2s", "1s"},
    {"ns3::dsr::DsrRouting::InitStability", "3s", "3s"},
    {"ns3::dsr::DsrRouting::UseExtends", "3s", "3s"},
    {"ns3::dsr::DsrRouting::RouteCacheTimeout", "5s", "5s"},
};

bool
IsFading(const Setup& setup)
{
    return setup.fading || setup.shadowing > 0;
}

/// Under fading a failed frame seldom means a lost neighbour, and AODV delivers more without the
/// MAC's failure reports. It resolves them through the ARP cache that its interface has when it
/// comes up, so an empty cache disables them.
void
SetInterfaceUpWithoutArp(Ipv4L3Protocol& ipv4)
{
    const Ptr<Ipv4Interface> wifi = ipv4.GetInterface(1);
    const Ptr<ArpCache> arp = wifi->GetArpCache();
    wifi->SetArpCache(CreateObject<ArpCache>());
    ipv4.SetUp(1);
    wifi->SetArpCache(arp);
}

/// Modifies an outgoing routing message. Returns false to drop it.
using Filter = std::function<bool(Packet& message)>;

// Each protocol's filter removes the parts of a node's message that would attract transit traffic.

bool
FilterAodvMessage(Packet& message, Ipv4Address localAddress)
{
    Packet remainder = message;
    aodv::TypeHeader type;
    aodv::RreqHeader request;
    aodv::RrepHeader reply;
    remainder.RemoveHeader(type);
    switch (type.Get())
    {
    case aodv::AODVTYPE_RREQ:
        remainder.PeekHeader(request);
        return request.GetOrigin() == localAddress;
    case aodv::AODVTYPE_RREP:
        remainder.PeekHeader(reply);
        return reply.GetDst() == localAddress;
    default:
        return true;
    }
}

bool
FilterDsdvMessage(Packet& message, Ipv4Address localAddress)
{
    dsdv::DsdvHeader entry;
    while (message.GetSize() > 0)
    {
        message.RemoveHeader(entry);
        if (entry.GetDst() == localAddress)
        {
            message.RemoveAtEnd(message.GetSize());
            message.AddHeader(entry);
            return true;
        }
    }
    return false;
}

/// A DSR packet's first option: its type, its length, one or two bytes and then addresses.
struct DsrOption
{
    static constexpr uint8_t REQUEST = 1;
    static constexpr uint8_t REPLY = 2;
    static constexpr uint8_t SOURCE_ROUTE = 96;

    explicit DsrOption(const Packet& message)
    {
        // 3.49 shortened the fixed header from 8 bytes to 4, and a reply's prefix from 4 to 3. It
        // still gives a reply's length as 2 + 4 per address, like the other options'.
        static const std::size_t optionOffset = dsr::DsrRoutingHeader().GetSerializedSize();
        static const std::size_t replyPrefixSize = dsr::DsrOptionRrepHeader().GetSerializedSize();
        std::array<uint8_t, 512> bytes{};
        message.CopyData(bytes.data(), bytes.size());
        type = bytes[optionOffset];
        const std::size_t addressOffset = optionOffset + (type == REPLY ? replyPrefixSize : 4);
        for (std::size_t offset = 0; offset + 6 <= bytes[optionOffset + 1]; offset += 4)
        {
            addresses.push_back(Ipv4Address::Deserialize(&bytes[addressOffset + offset]));
        }
    }

    uint8_t type;
    std::vector<Ipv4Address> addresses;
};

bool
FilterDsrMessage(Packet& message, Ipv4Address localAddress)
{
    // A request lists its target, before 3.49 its origin, and then its relays. A reply ends with
    // its target.
    constexpr std::size_t ORIGINATED_REQUEST_ADDRESSES = SKYHOP_NS3_RELEASE < 49 ? 2 : 1;
    const DsrOption option(message);
    return (option.type != DsrOption::REQUEST ||
            option.addresses.size() == ORIGINATED_REQUEST_ADDRESSES) &&
           (option.type != DsrOption::REPLY || option.addresses.back() == localAddress);
}

/// DSR starts a new IP packet at each hop, so the time to live does not limit its routes.
std::size_t
CountDsrHops(const Packet& message)
{
    const DsrOption option(message);
    return option.type == DsrOption::SOURCE_ROUTE ? option.addresses.size() - 1 : 0;
}

/// Inserts `filter` between `layer` and IP.
void
InstallFilter(const Ptr<IpL4Protocol>& layer, const Filter& filter)
{
    const auto downTarget = layer->GetDownTarget();
    layer->SetDownTarget(IpL4Protocol::DownTargetCallback([=](Ptr<Packet> packet,
                                                              Ipv4Address source,
                                                              Ipv4Address destination,
                                                              uint8_t protocol,
                                                              Ptr<Ipv4Route> route) {
        UdpHeader udp;
        const bool overUdp = protocol == compat::UDP_PROTOCOL;
        if (overUdp)
        {
            packet->RemoveHeader(udp);
        }
        if ((overUdp && !Monitor::IsRoutingPort(udp.GetDestinationPort())) || filter(*packet))
        {
            if (overUdp)
            {
                UdpHeader resized;
                resized.SetSourcePort(udp.GetSourcePort());
                resized.SetDestinationPort(udp.GetDestinationPort());
                packet->AddHeader(resized);
            }
            downTarget(packet, source, destination, protocol, route);
        }
    }));
}

/// Disables ICMP net-unreachable messages, which Skyhop's routers do not send either.
void
DisableUnreachable(const NodeContainer& nodes)
{
    for (auto node = nodes.Begin(); node != nodes.End(); ++node)
    {
        compat::SetUnreachableEnabled(*(*node)->GetObject<Ipv4>(), false);
    }
}

} // namespace

void
InstallBaseline(const Setup& setup, const NodeContainer& nodes)
{
    const std::string protocol(setup.protocol);
    const uint8_t hopLimit = setup.hop_limit;
    Config::SetDefault("ns3::Ipv4L3Protocol::DefaultTtl", UintegerValue(hopLimit));
    Config::SetDefault("ns3::dsr::DsrRouting::DiscoveryHopLimit", UintegerValue(hopLimit));
    for (const TunedAttribute& tuned : TUNED_ATTRIBUTES)
    {
        Config::SetDefault(tuned.attribute,
                           StringValue(IsFading(setup) ? tuned.withFading : tuned.withoutFading));
    }
    InternetStackHelper stack;
    stack.SetIpv6StackInstall(false);
    if (protocol == "ns3-aodv")
    {
        stack.SetRoutingHelper(AodvHelper());
    }
    else if (protocol == "ns3-olsr")
    {
        stack.SetRoutingHelper(OlsrHelper());
    }
    else if (protocol == "ns3-dsdv")
    {
        stack.SetRoutingHelper(DsdvHelper());
    }
    stack.Install(nodes);
    // Deferred, since an interface that is added while IpForward is false does not forward.
    Simulator::ScheduleNow(&DisableUnreachable, nodes);
    if (protocol == "ns3-dsr")
    {
        DsrHelper dsr;
        DsrMainHelper().Install(dsr, nodes);
        for (auto node = nodes.Begin(); node != nodes.End(); ++node)
        {
            InstallFilter((*node)->GetObject<dsr::DsrRouting>(), [hopLimit](Packet& message) {
                return CountDsrHops(message) <= hopLimit;
            });
        }
    }
}

void
SetInterfaceUp(const Setup& setup, Ipv4L3Protocol& ipv4)
{
    if (setup.protocol == "ns3-aodv" && IsFading(setup))
    {
        SetInterfaceUpWithoutArp(ipv4);
    }
    else
    {
        ipv4.SetUp(1);
    }
}

void
DisableRelaying(const Setup& setup, const Ptr<Node>& node)
{
    const std::string protocol(setup.protocol);
    const Ptr<Ipv4> ipv4 = node->GetObject<Ipv4>();
    const Ipv4Address localAddress = ipv4->GetAddress(1, 0).GetLocal();
    if (protocol == "ns3-olsr")
    {
        ipv4->GetRoutingProtocol()->SetAttribute("Willingness", StringValue("never"));
    }
    else if (protocol == "ns3-dsr")
    {
        InstallFilter(node->GetObject<dsr::DsrRouting>(), [localAddress](Packet& message) {
            return FilterDsrMessage(message, localAddress);
        });
    }
    else
    {
        const auto filter = protocol == "ns3-aodv" ? FilterAodvMessage : FilterDsdvMessage;
        InstallFilter(node->GetObject<UdpL4Protocol>(),
                      [=](Packet& message) { return filter(message, localAddress); });
    }
}

} // namespace ns3::skyhop
