// SPDX-License-Identifier: GPL-2.0-only

// The configuration of RoutingProtocol: attributes, interfaces and initialisation.

#include "skyhop-radio-introspection.h"
#include "skyhop-routing-protocol.h"

#include "ns3/boolean.h"
#include "ns3/double.h"
#include "ns3/ipv4-list-routing.h"
#include "ns3/ipv4-static-routing.h"
#include "ns3/node.h"
#include "ns3/object-factory.h"
#include "ns3/pointer.h"
#include "ns3/simulator.h"
#include "ns3/string.h"
#include "ns3/uinteger.h"

#include <iostream>
#include <limits>
#include <set>

namespace ns3
{
namespace skyhop
{

NS_OBJECT_ENSURE_REGISTERED(RoutingProtocol);

namespace
{

/// The bytes of the MTU that are reserved for the routing header.
const uint16_t MAX_ROUTING_HEADER_SIZE = 246;

/// Prints each distinct `warning` once. NS_LOG is not used, since optimised builds omit it.
void
WarnOnce(uint32_t node, const std::string& warning)
{
    static std::set<std::string> printedWarnings;
    if (printedWarnings.insert(warning).second)
    {
        std::clog << "Skyhop, node " << node << ": " << warning << std::endl;
    }
}

} // namespace

TypeId
RoutingProtocol::GetTypeId()
{
    static const SkyhopEnvironment defaults = skyhop_environment_default();
    static TypeId tid =
        TypeId("ns3::skyhop::RoutingProtocol")
            .SetParent<Ipv4RoutingProtocol>()
            .SetGroupName("Skyhop")
            .AddConstructor<RoutingProtocol>()
            .AddAttribute(
                "Protocol",
                "The protocol's name, as `skyhop protocols` lists it.",
                StringValue("gpsr"),
                MakeStringAccessor(&RoutingProtocol::SetProtocol, &RoutingProtocol::GetProtocol),
                MakeStringChecker())
            .AddAttribute("Parameters",
                          "The protocol's own attributes.",
                          TypeId::ATTR_GET,
                          PointerValue(),
                          MakePointerAccessor(&RoutingProtocol::m_parameters),
                          MakePointerChecker<Parameters>())
            .AddAttribute(
                "Interface",
                "The IPv4 interface to route on; 0 selects the first ad hoc Wi-Fi interface.",
                UintegerValue(0),
                MakeUintegerAccessor(&RoutingProtocol::m_requestedInterface),
                MakeUintegerChecker<uint32_t>())
            .AddAttribute("Relay",
                          "Whether the node forwards other nodes' packets.",
                          BooleanValue(true),
                          MakeBooleanAccessor(&RoutingProtocol::m_relay),
                          MakeBooleanChecker())
            .AddAttribute("Range",
                          "The usable range in metres; 0 computes it from the "
                          "PHY and the channel.",
                          DoubleValue(0),
                          MakeDoubleAccessor(&RoutingProtocol::m_range),
                          MakeDoubleChecker<double>(0))
            .AddAttribute("BitRate",
                          "The data rate in bits per second; 0 reads it from the "
                          "rate manager.",
                          DoubleValue(0),
                          MakeDoubleAccessor(&RoutingProtocol::m_bitRate),
                          MakeDoubleChecker<double>(0))
            .AddAttribute("Hold",
                          "The maximum age up to which a packet without a next hop is buffered.",
                          TimeValue(Seconds(defaults.hold)),
                          MakeTimeAccessor(&RoutingProtocol::m_hold),
                          MakeTimeChecker(Seconds(0)))
            .AddAttribute("HoldCapacity",
                          "The capacity of the store-carry-forward buffer, in packets.",
                          UintegerValue(defaults.hold_capacity),
                          MakeUintegerAccessor(&RoutingProtocol::m_holdCapacity),
                          MakeUintegerChecker<uint32_t>())
            .AddAttribute("HopLimit",
                          "The maximum hop count of a packet. IP's time to live also applies.",
                          UintegerValue(defaults.hop_limit),
                          MakeUintegerAccessor(&RoutingProtocol::m_hopLimit),
                          MakeUintegerChecker<uint8_t>(1))
            .AddAttribute("Profile",
                          "`robust` gives every protocol the shared link layer; `paper` runs it as "
                          "its text has it.",
                          StringValue("robust"),
                          MakeStringAccessor(&RoutingProtocol::m_profile),
                          MakeStringChecker())
            .AddAttribute("SharedPlan",
                          "Whether every node knows every planned trajectory.",
                          BooleanValue(defaults.shared_plan),
                          MakeBooleanAccessor(&RoutingProtocol::m_sharedPlan),
                          MakeBooleanChecker())
            .AddAttribute("GpsNoise",
                          "The standard deviation of the position error on each axis, in metres.",
                          DoubleValue(defaults.gps_noise),
                          MakeDoubleAccessor(&RoutingProtocol::m_gpsNoise),
                          MakeDoubleChecker<double>(0))
            .AddAttribute("GpsVelocityNoise",
                          "The standard deviation of the velocity error on each axis, in m/s.",
                          DoubleValue(defaults.gps_velocity_noise),
                          MakeDoubleAccessor(&RoutingProtocol::m_gpsVelocityNoise),
                          MakeDoubleChecker<double>(0))
            .AddAttribute("LocationDelay",
                          "The delay with which a position reaches the location service.",
                          TimeValue(Seconds(defaults.location_delay)),
                          MakeTimeAccessor(&RoutingProtocol::m_locationDelay),
                          MakeTimeChecker(Seconds(0)))
            .AddAttribute("LocationInterval",
                          "The update interval of the location service; 0 is continuous.",
                          TimeValue(Seconds(defaults.location_interval)),
                          MakeTimeAccessor(&RoutingProtocol::m_locationInterval),
                          MakeTimeChecker(Seconds(0)))
            .AddTraceSource("Tx",
                            "The router has chosen the first hop of one of this node's datagrams.",
                            MakeTraceSourceAccessor(&RoutingProtocol::m_txTrace),
                            "ns3::skyhop::RoutingProtocol::HopTracedCallback")
            .AddTraceSource("Forward",
                            "The router has chosen the next hop of a datagram that it relays.",
                            MakeTraceSourceAccessor(&RoutingProtocol::m_forwardTrace),
                            "ns3::skyhop::RoutingProtocol::HopTracedCallback")
            .AddTraceSource("Drop",
                            "The router or a lower layer of this node has dropped a datagram.",
                            MakeTraceSourceAccessor(&RoutingProtocol::m_dropTrace),
                            "ns3::skyhop::RoutingProtocol::DropTracedCallback")
            .AddTraceSource("Query",
                            "The router has exchanged bytes with roadside units.",
                            MakeTraceSourceAccessor(&RoutingProtocol::m_queryTrace),
                            "ns3::skyhop::RoutingProtocol::QueryTracedCallback");
    return tid;
}

RoutingProtocol::RoutingProtocol()
    : m_seedGenerator(CreateObject<UniformRandomVariable>())
{
}

void
RoutingProtocol::DoDispose()
{
    m_datagrams.clear();
    m_unicastTracker = UnicastTracker();
    m_motion = MotionTracker();
    m_network.reset();
    m_tap = nullptr;
    m_wifi = nullptr;
    m_node = nullptr;
    m_ipv4 = nullptr;
    Ipv4RoutingProtocol::DoDispose();
}

void
RoutingProtocol::SetProtocol(std::string protocol)
{
    NS_ABORT_MSG_IF(m_network, "Skyhop cannot change its protocol during a run");
    if (protocol != m_protocol)
    {
        ObjectFactory factory;
        factory.SetTypeId(Parameters::GetProtocolTypeId(protocol));
        m_parameters = factory.Create<Parameters>();
        m_protocol = std::move(protocol);
    }
}

std::string
RoutingProtocol::GetProtocol() const
{
    return m_protocol;
}

Network
RoutingProtocol::GetNetwork() const
{
    return m_network;
}

const SkyhopEnvironment&
RoutingProtocol::GetEnvironment() const
{
    return m_environment;
}

int64_t
RoutingProtocol::AssignStreams(int64_t stream)
{
    m_seedGenerator->SetStream(stream);
    return 1;
}

void
RoutingProtocol::SetNetwork(const Network& network, uint64_t seed)
{
    m_network = network;
    m_environment.seed = seed;
}

void
RoutingProtocol::SetIpv4(Ptr<Ipv4> ipv4)
{
    m_ipv4 = DynamicCast<Ipv4L3Protocol>(ipv4);
    m_node = ipv4->GetObject<Node>();
    NS_ABORT_MSG_UNLESS(m_ipv4 && m_node, "Skyhop needs ns-3's own IPv4 stack");
    // Connected here, so that these sinks run before those of the script.
    m_ipv4->TraceConnectWithoutContext(
        "Rx", MakeCallback(&RoutingProtocol::DecapsulateAtDestination, this));
    m_ipv4->TraceConnectWithoutContext("LocalDeliver",
                                       MakeCallback(&RoutingProtocol::ReceiveControl, this));
    ScheduleInterfaceUpdate();
}

void
RoutingProtocol::NotifyInterfaceUp(uint32_t /* interface */)
{
    ScheduleInterfaceUpdate();
}

void
RoutingProtocol::NotifyInterfaceDown(uint32_t /* interface */)
{
    ScheduleInterfaceUpdate();
}

void
RoutingProtocol::NotifyAddAddress(uint32_t /* interface */, Ipv4InterfaceAddress /* address */)
{
    ScheduleInterfaceUpdate();
}

void
RoutingProtocol::NotifyRemoveAddress(uint32_t /* interface */, Ipv4InterfaceAddress /* address */)
{
    ScheduleInterfaceUpdate();
}

void
RoutingProtocol::ScheduleInterfaceUpdate()
{
    // The update is a separate event: the script may not have finished its configuration, and a
    // trace sink or a depleted battery may set an interface down during a call into the router.
    if (m_node && !m_updateScheduled)
    {
        m_updateScheduled = true;
        Simulator::ScheduleWithContext(
            m_node->GetId(), Time(), &RoutingProtocol::UpdateInterface, this);
    }
}

void
RoutingProtocol::UpdateInterface()
{
    m_updateScheduled = false;
    if (!m_wifi && !FindInterface())
    {
        WarnOnce(m_node->GetId(), "there is no ad hoc Wi-Fi interface with an address to route on");
        return;
    }
    const bool hasAddress = m_wifi->GetNAddresses() > 0;
    if (hasAddress)
    {
        m_address = m_wifi->GetAddress(0);
        AddressMap::Get().AddNode(m_node->GetId(), m_address.GetLocal(), &m_motion, m_relay);
    }
    if (!m_tap)
    {
        InitializeRouter();
    }
    if (hasAddress && m_wifi->IsUp())
    {
        SwitchOn();
    }
    else
    {
        SwitchOff();
    }
}

bool
RoutingProtocol::FindInterface()
{
    for (uint32_t i = 1; i < m_ipv4->GetNInterfaces(); i++)
    {
        if ((m_requestedInterface != 0 && i != m_requestedInterface) ||
            !IsAdHocWifi(m_ipv4->GetNetDevice(i)) || m_ipv4->GetNAddresses(i) == 0)
        {
            continue;
        }
        if (m_wifi)
        {
            WarnOnce(
                m_node->GetId(),
                "only the first ad hoc interface is used; the attribute Interface chooses another");
            break;
        }
        m_wifi = m_ipv4->GetInterface(i);
        m_interface = i;
    }
    return PeekPointer(m_wifi) != nullptr;
}

void
RoutingProtocol::InitializeRouter()
{
    const Ptr<MobilityModel> mobility = m_node->GetObject<MobilityModel>();
    NS_ABORT_MSG_UNLESS(mobility, "Skyhop needs a mobility model on node " << m_node->GetId());
    m_motion.TrackModel(mobility, m_locationDelay + m_locationInterval);
    m_tap = WifiTap::GetOrCreate(m_wifi);
    m_unicastTracker.Connect(m_tap, MakeCallback(&RoutingProtocol::HandleTxStatus, this));
    // IP then fragments large datagrams before the router, and each fragment is encapsulated.
    m_ipv4->GetNetDevice(0)->SetMtu(m_wifi->GetDevice()->GetMtu() - SkyhopDataHeaderSize -
                                    MAX_ROUTING_HEADER_SIZE);
    if (!m_network)
    {
        InitializeEnvironment();
        Parameters::Values settings = m_parameters->GetOverrides();
        settings["profile"] = m_profile;
        m_network = GetSharedNetwork(m_protocol, settings, m_environment);
    }
    skyhop_node_add(m_network.get(), m_node->GetId(), m_relay, m_environment.seed);
    WarnOfLimitations();
}

void
RoutingProtocol::InitializeEnvironment()
{
    const WifiNetDevice& device = *DynamicCast<WifiNetDevice>(m_wifi->GetDevice());
    if (m_range == 0)
    {
        m_range = ComputeRange(device, *m_node->GetObject<MobilityModel>());
    }
    NS_ABORT_MSG_IF(m_range == 0,
                    "Skyhop cannot compute a radio range from this channel's loss models: set "
                    "ns3::skyhop::RoutingProtocol::Range");
    if (m_bitRate == 0)
    {
        m_bitRate = GetBitRate(device);
    }
    m_environment.range = m_range;
    m_environment.bit_rate = m_bitRate;
    m_environment.queue_capacity = m_tap->GetQueueCapacity();
    m_environment.hold = m_hold.GetSeconds();
    m_environment.hold_capacity = m_holdCapacity;
    m_environment.hop_limit = m_hopLimit;
    m_environment.shared_plan = m_sharedPlan;
    m_environment.gps_noise = m_gpsNoise;
    m_environment.gps_velocity_noise = m_gpsVelocityNoise;
    m_environment.location_delay = m_locationDelay.GetSeconds();
    m_environment.location_interval = m_locationInterval.GetSeconds();
    m_environment.seed = m_seedGenerator->GetInteger(0, std::numeric_limits<int32_t>::max());
}

void
RoutingProtocol::WarnOfLimitations() const
{
    if (const char* reason = m_tap->GetTxStatusLimitation())
    {
        WarnOnce(m_node->GetId(),
                 std::string("the router will not detect link failures: ") + reason);
    }
    const Ptr<Ipv4ListRouting> list = DynamicCast<Ipv4ListRouting>(m_ipv4->GetRoutingProtocol());
    int16_t priority = 0;
    for (uint32_t i = 0; list && PeekPointer(list->GetRoutingProtocol(i, priority)) != this; i++)
    {
        if (DynamicCast<Ipv4StaticRouting>(list->GetRoutingProtocol(i, priority)))
        {
            WarnOnce(
                m_node->GetId(),
                "static routing has a higher priority, and will send directly to every address of "
                "the subnet");
        }
    }
}

} // namespace skyhop
} // namespace ns3
