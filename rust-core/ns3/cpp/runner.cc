// SPDX-License-Identifier: GPL-2.0-only

#include "runner.h"

#include "baselines.h"
#include "battery.h"
#include "world-mobility.h"

#include "ns3/boolean.h"
#include "ns3/config.h"
#include "ns3/energy-source-container.h"
#include "ns3/internet-stack-helper.h"
#include "ns3/rng-seed-manager.h"
#include "ns3/simulator.h"
#include "ns3/skyhop-helper.h"
#include "ns3/skyhop-radio-helper.h"
#include "ns3/udp-socket-factory.h"
#include "ns3/wifi-phy.h"

namespace ns3::skyhop
{

namespace
{

constexpr uint16_t PORT = 9;

/// The time resolution of battery depletion, in seconds.
constexpr double BATTERY_RESOLUTION = 1e-3;

/// An antenna gain that prevents all reception. Switching a PHY off under load can crash ns-3.
constexpr double OFF_GAIN_DB = -1000;

/// \return the delay until `time`, or 0 if that is in the past
Time
GetDelayUntil(double time)
{
    return Max(Seconds(time) - Simulator::Now(), Time());
}

SkyhopRadioHelper
MakeRadioHelper(const Setup& setup)
{
    SkyhopRadioHelper radio;
    radio.range = setup.range;
    radio.pathLossExponent = setup.path_loss_exponent;
    radio.fading = setup.fading;
    radio.nearM = setup.nakagami_m[0];
    radio.farM = setup.nakagami_m[1];
    radio.shadowing = setup.shadowing;
    radio.bitRate = setup.bit_rate;
    radio.txPower = setup.tx_power;
    radio.queue = setup.queue;
    radio.queueLifetime = setup.queue_lifetime;
    radio.attempts = setup.attempts;
    radio.slotMicroseconds = setup.slot_microseconds;
    return radio;
}

/// Builds a world from ns-3's models, and schedules its packets and its nodes' on/off events.
class Runner
{
  public:
    Runner(const Setup& setup,
           const Session& session,
           SkyhopNetwork* network,
           SkyhopRecorder* recorder)
        : m_setup(setup),
          m_session(session)
    {
        RngSeedManager::SetRun(setup.seed);
        m_nodes.Create(setup.nodes.size());
        for (uint32_t id = 0; id < m_nodes.GetN(); id++)
        {
            m_nodes.Get(id)->AggregateObject(CreateObject<WorldMobility>(session, id));
            // Before routing is installed: ns-3's DSR starts again after each later aggregation,
            // which fails one of its assertions.
            if (setup.nodes[id].capacity > 0)
            {
                m_nodes.Get(id)->AggregateObject(CreateObject<EnergySourceContainer>());
            }
        }
        const NetDeviceContainer devices = MakeRadioHelper(setup).Install(m_nodes);
        InstallRouting(network);
        m_addresses = SkyhopRadioHelper::Assign(devices);
        for (uint32_t id = 0; id < m_nodes.GetN(); id++)
        {
            m_monitors.push_back(std::make_unique<Monitor>(recorder, m_nodes.Get(id)));
            ConfigureNode(DynamicCast<WifiNetDevice>(devices.Get(id)));
            if (network == nullptr && !setup.nodes[id].relay)
            {
                DisableRelaying(setup, m_nodes.Get(id));
            }
            if (setup.protocol == "ns3-aodv")
            {
                SetNodeOn(id, false); // so that the interface comes up through SetInterfaceUp
                SetNodeOn(id, true);
            }
        }
        ScheduleSend(0);
    }

    void Run()
    {
        Simulator::Stop(Seconds(m_setup.duration));
        Simulator::Run();
        Monitor::FinishRecording(m_monitors);
        for (uint32_t id = 0; id < m_nodes.GetN(); id++)
        {
            m_session.read_meter(id, m_nodeStates[id].battery->GetReading());
        }
        // The process is about to exit, and 3.37's DSR aborts when it is disposed of. So
        // Simulator::Destroy is not called, and an extra reference prevents the deletion of the
        // node list at exit.
        for (std::size_t i = 0; i < Config::GetRootNamespaceObjectN(); i++)
        {
            Config::GetRootNamespaceObject(i)->Ref();
        }
    }

  private:
    struct NodeState
    {
        Ptr<WifiPhy> phy;
        Ptr<Battery> battery;
        Ptr<Socket> socket;
        bool depleted;
    };

    void InstallRouting(SkyhopNetwork* network)
    {
        if (network == nullptr)
        {
            InstallBaseline(m_setup, m_nodes);
            return;
        }
        // The routers enforce the hop limit.
        Config::SetDefault("ns3::Ipv4L3Protocol::DefaultTtl", UintegerValue(UINT8_MAX));
        InternetStackHelper stack;
        stack.SetIpv6StackInstall(false);
        stack.SetRoutingHelper(SkyhopHelper());
        stack.Install(m_nodes);
        const Network borrowed(network, [](SkyhopNetwork* /* owned by Rust */) {});
        for (uint32_t id = 0; id < m_nodes.GetN(); id++)
        {
            const Ptr<RoutingProtocol> routing = m_nodes.Get(id)->GetObject<RoutingProtocol>();
            routing->SetNetwork(borrowed, m_setup.seed);
            routing->SetAttribute("Relay", BooleanValue(m_setup.nodes[id].relay));
        }
    }

    void ConfigureNode(const Ptr<WifiNetDevice>& device)
    {
        const Ptr<Node> node = device->GetNode();
        const uint32_t id = node->GetId();
        const NodeSetup& nodeSetup = m_setup.nodes[id];
        const NodeState state{device->GetPhy(),
                              CreateObject<Battery>(m_setup, m_session, device, *m_monitors[id]),
                              Socket::CreateSocket(node, UdpSocketFactory::GetTypeId()),
                              false};
        m_nodeStates.push_back(state);
        state.phy->SetTxPowerStart(nodeSetup.tx_power);
        state.phy->SetTxPowerEnd(nodeSetup.tx_power);
        state.socket->Bind(InetSocketAddress(Ipv4Address::GetAny(), PORT));
        state.socket->SetRecvCallback(
            Callback<void, Ptr<Socket>>([](Ptr<Socket> socket) { socket->Recv(); }));
        if (nodeSetup.capacity > 0)
        {
            node->GetObject<EnergySourceContainer>()->Add(state.battery);
            Simulator::ScheduleWithContext(id, Time(), &Runner::CheckBattery, this, id);
        }
        if (nodeSetup.switches.empty() || nodeSetup.switches.front() > 0)
        {
            Simulator::ScheduleWithContext(id, Time(), &Runner::SetNodeOn, this, id, false);
        }
        for (std::size_t i = 0;
             i < nodeSetup.switches.size() && nodeSetup.switches[i] < m_setup.duration;
             i++)
        {
            Simulator::ScheduleWithContext(
                id, GetDelayUntil(nodeSetup.switches[i]), &Runner::SetNodeOn, this, id, i % 2 == 0);
        }
    }

    void SetNodeOn(uint32_t id, bool on)
    {
        const NodeState& state = m_nodeStates[id];
        const auto ipv4 = m_nodes.Get(id)->GetObject<Ipv4L3Protocol>();
        if (state.depleted || on == ipv4->IsUp(1))
        {
            return;
        }
        state.phy->SetTxGain(on ? 0 : OFF_GAIN_DB);
        state.phy->SetRxGain(on ? 0 : OFF_GAIN_DB);
        m_monitors[id]->SetRadioIgnored(!on);
        on ? SetInterfaceUp(m_setup, *ipv4) : ipv4->SetDown(1);
    }

    void CheckBattery(uint32_t id)
    {
        const double timeToDepletion =
            m_session.check_battery(id, m_nodeStates[id].battery->GetReading());
        if (timeToDepletion > 0)
        {
            Simulator::Schedule(
                Seconds(std::max(std::min(timeToDepletion, m_setup.duration), BATTERY_RESOLUTION)),
                &Runner::CheckBattery,
                this,
                id);
            return;
        }
        SetNodeOn(id, false);
        m_nodeStates[id].depleted = true;
        if (m_setup.ns3_energy_model)
        {
            Simulator::Stop(); // Rust reports it as an error
        }
    }

    void ScheduleSend(std::size_t index)
    {
        if (index < m_session.packet_count())
        {
            const Departure next = m_session.departure(index);
            const Time maxDelay = Seconds(m_setup.duration) - NanoSeconds(1) - Simulator::Now();
            Simulator::ScheduleWithContext(next.source,
                                           Min(GetDelayUntil(next.time), maxDelay),
                                           &Runner::SendPacket,
                                           this,
                                           index);
        }
    }

    void SendPacket(std::size_t index)
    {
        const Departure scheduled = m_session.departure(index);
        Monitor& monitor = *m_monitors[scheduled.source];
        const Ptr<Packet> packet = Create<Packet>(scheduled.size);
        monitor.RecordSent(*packet, scheduled.size, scheduled.flow, scheduled.destination);
        const InetSocketAddress to(m_addresses.GetAddress(scheduled.destination), PORT);
        if (!monitor.GetInterface()->IsUp() ||
            m_nodeStates[scheduled.source].socket->SendTo(packet, 0, to) < 0)
        {
            monitor.RecordSendFailure(*packet);
        }
        ScheduleSend(index + 1);
    }

    const Setup& m_setup;
    const Session& m_session;
    NodeContainer m_nodes;
    Ipv4InterfaceContainer m_addresses;
    std::vector<NodeState> m_nodeStates;
    std::vector<std::unique_ptr<Monitor>> m_monitors;
};

} // namespace

void
Simulate(const Setup& setup,
         const Session& session,
         SkyhopNetwork* network,
         SkyhopRecorder* recorder)
{
    Runner(setup, session, network, recorder).Run();
}

} // namespace ns3::skyhop
