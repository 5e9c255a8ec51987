// SPDX-License-Identifier: GPL-2.0-only

#ifndef SKYHOP_ROUTING_PROTOCOL_H
#define SKYHOP_ROUTING_PROTOCOL_H

#include "skyhop-address-map.h"
#include "skyhop-motion.h"
#include "skyhop-network.h"
#include "skyhop-unicast-tracker.h"

#include "ns3/ipv4-l3-protocol.h"
#include "ns3/ipv4-routing-protocol.h"
#include "ns3/random-variable-stream.h"

#include <unordered_map>

namespace ns3
{

/**
 * \defgroup skyhop Skyhop routing
 * Position-based and learning routing protocols for drone swarms and vehicle fleets.
 */
namespace skyhop
{

/// A router's choice of next hop.
struct Hop
{
    uint32_t node;       ///< The neighbour's node ID
    Ipv4Address address; ///< The neighbour's address
    const char* mode;    ///< The routing mode, such as "greedy" or "perimeter"
    const char* reason;  ///< The reason for selecting this neighbour
};

/**
 * \ingroup skyhop
 * Runs one of Skyhop's Rust routers on a node. It translates between ns-3 and the router, and
 * makes no routing decision.
 *
 * Outgoing datagrams are routed through the loopback interface, so that they reach the router with
 * all their headers. They are transmitted behind an EncapsulationHeader, which the destination
 * removes before IP parses the packet.
 */
class RoutingProtocol : public Ipv4RoutingProtocol
{
  public:
    /// The signature of the Tx and Forward traces, which pass the datagram without encapsulation.
    using HopTracedCallback = void (*)(Ptr<const Packet>, const Ipv4Header&, const Hop&);

    /// The signature of the Drop trace. The cause is a key of `drops` in Skyhop's results.
    using DropTracedCallback = void (*)(Ptr<const Packet>,
                                        const Ipv4Header&,
                                        const std::string& cause);

    /// The signature of the Query trace.
    using QueryTracedCallback = void (*)(uint32_t bytes);

    /// \return the TypeId
    static TypeId GetTypeId();

    RoutingProtocol();

    /// Assigns the random stream of the router's seed. \return the number of streams used
    int64_t AssignStreams(int64_t stream);

    /// Uses `network`, which was created in Rust, instead of one configured by the attributes.
    void SetNetwork(const Network& network, uint64_t seed);

    /// \return the protocol's name
    std::string GetProtocol() const;

    /// \return the network of this node's router; null before the simulation starts
    Network GetNetwork() const;

    /// \return the router's network configuration
    const SkyhopEnvironment& GetEnvironment() const;

    Ptr<Ipv4Route> RouteOutput(Ptr<Packet> p,
                               const Ipv4Header& header,
                               Ptr<NetDevice> oif,
                               Socket::SocketErrno& sockerr) override;
    bool RouteInput(Ptr<const Packet> p,
                    const Ipv4Header& header,
                    Ptr<const NetDevice> idev,
                    compat::InputParameter<3> ucb,
                    compat::InputParameter<4> mcb,
                    compat::InputParameter<5> lcb,
                    compat::InputParameter<6> ecb) override;
    void NotifyInterfaceUp(uint32_t interface) override;
    void NotifyInterfaceDown(uint32_t interface) override;
    void NotifyAddAddress(uint32_t interface, Ipv4InterfaceAddress address) override;
    void NotifyRemoveAddress(uint32_t interface, Ipv4InterfaceAddress address) override;
    void SetIpv4(Ptr<Ipv4> ipv4) override;
    void PrintRoutingTable(Ptr<OutputStreamWrapper> stream,
                           Time::Unit unit = Time::S) const override;

  private:
    /// A datagram that the router or the MAC currently owns.
    struct Datagram
    {
        Ptr<const Packet> payload;
        Ipv4Header header;
        UnicastForwardCallback forward; ///< Null at the source, and after a relay's first attempt
        ErrorCallback error;
    };

    // Initialisation, in skyhop-routing-setup.cc.
    void SetProtocol(std::string protocol);
    void DoDispose() override;
    void ScheduleInterfaceUpdate();
    void UpdateInterface();
    bool FindInterface();
    void InitializeRouter();
    void InitializeEnvironment();
    void WarnOfLimitations() const;

    // From ns-3 to the router.
    static const SkyhopHost HOST;
    SkyhopCall MakeEventContext();
    void SwitchOn();
    void SwitchOff();
    void HandleTimer(uint64_t token);
    void OriginateDatagram(Datagram datagram, uint32_t destination);
    void RelayDatagram(Datagram datagram, uint32_t destination);
    void DecapsulateAtDestination(Ptr<const Packet> packet, Ptr<Ipv4> ipv4, uint32_t interface);
    void ReceiveControl(const Ipv4Header& header, Ptr<const Packet> packet, uint32_t interface);
    void HandleTxStatus(const PendingFrame& frame, TxStatus status);
    SkyhopPacket StoreDatagram(Datagram datagram, SkyhopPacket packet, uint32_t destination);
    double GetEnergyFraction() const;

    // From the router to ns-3.
    void ExecuteActions();
    void SendControl(const SkyhopAction& action);
    void SendData(const SkyhopAction& action);
    void DequeueFrames(uint32_t neighbour);
    void DropDatagram(uint64_t handle, const char* cause);
    Ptr<Ipv4Route> MakeNeighbourRoute(Ipv4Address neighbour, Ipv4Address destination) const;

    // Attributes.
    std::string m_protocol;
    Ptr<Parameters> m_parameters;
    uint32_t m_requestedInterface = 0;
    bool m_relay = true;
    double m_range = 0;
    double m_bitRate = 0;
    Time m_hold;
    uint32_t m_holdCapacity = 0;
    uint8_t m_hopLimit = 0;
    bool m_sharedPlan = false;
    std::string m_profile;
    double m_gpsNoise = 0;
    double m_gpsVelocityNoise = 0;
    Time m_locationDelay;
    Time m_locationInterval;

    TracedCallback<Ptr<const Packet>, const Ipv4Header&, const Hop&> m_txTrace;
    TracedCallback<Ptr<const Packet>, const Ipv4Header&, const Hop&> m_forwardTrace;
    TracedCallback<Ptr<const Packet>, const Ipv4Header&, const std::string&> m_dropTrace;
    TracedCallback<uint32_t> m_queryTrace;

    Ptr<Ipv4L3Protocol> m_ipv4;
    Ptr<Node> m_node;
    Ptr<Ipv4Interface> m_wifi; ///< The interface that the router uses
    uint32_t m_interface = 0;  ///< The index of m_wifi
    Ipv4InterfaceAddress m_address;
    Ptr<WifiTap> m_tap; ///< Null until InitializeRouter
    Ptr<UniformRandomVariable> m_seedGenerator;
    Network m_network;
    SkyhopEnvironment m_environment{};
    MotionTracker m_motion;
    UnicastTracker m_unicastTracker;
    bool m_isOn = false;
    bool m_updateScheduled = false;
    std::unordered_map<uint64_t, Datagram> m_datagrams; ///< By handle
    uint64_t m_nextHandle = 0;
    uint32_t m_nextSequenceNumber = 0;
    uint16_t m_nextControlId = 0;
};

} // namespace skyhop
} // namespace ns3

#endif // SKYHOP_ROUTING_PROTOCOL_H
