// SPDX-License-Identifier: GPL-2.0-only

#include "battery.h"

#include "ns3/basic-energy-source.h"
#include "ns3/double.h"
#include "ns3/wifi-radio-energy-model-helper.h"

namespace ns3::skyhop
{

namespace
{

constexpr double SUPPLY_VOLTAGE = 3;

Ptr<DeviceEnergyModel>
InstallNs3Model(const Setup& setup, const Ptr<WifiNetDevice>& device)
{
    // The model aborts when its source is depleted, so its source has more energy than a run can
    // use.
    const double joules =
        2 * setup.duration *
        std::max({setup.sending_watts, setup.receiving_watts, setup.idle_watts, 1.0});
    const Ptr<BasicEnergySource> source = CreateObject<BasicEnergySource>();
    source->SetNode(device->GetNode());
    source->SetInitialEnergy(joules);
    source->SetSupplyVoltage(SUPPLY_VOLTAGE);
    // The model also schedules the depletion time, which must fit in a Time.
    const double maxTimeSeconds = 4e9;
    const auto toCurrent = [&](double watts) {
        return DoubleValue(std::max(watts, joules / maxTimeSeconds) / SUPPLY_VOLTAGE);
    };
    WifiRadioEnergyModelHelper helper;
    helper.Set("TxCurrentA", toCurrent(setup.sending_watts));
    helper.Set("RxCurrentA", toCurrent(setup.receiving_watts));
    helper.Set("IdleCurrentA", toCurrent(setup.idle_watts));
    helper.Set("CcaBusyCurrentA", toCurrent(setup.idle_watts));
    return helper.Install(device, source).Get(0);
}

} // namespace

Battery::Battery(const Setup& setup,
                 const Session& session,
                 const Ptr<WifiNetDevice>& device,
                 const Monitor& monitor)
    : m_session(session),
      m_monitor(monitor),
      m_nodeId(device->GetNode()->GetId()),
      m_capacity(setup.nodes[m_nodeId].capacity),
      m_model(setup.ns3_energy_model ? InstallNs3Model(setup, device) : nullptr)
{
}

Reading
Battery::GetReading() const
{
    const Monitor::RadioTime time = m_monitor.GetRadioTime();
    return {GetNowSeconds(), time.tx, time.rx, m_model ? m_model->GetTotalEnergyConsumption() : 0};
}

double
Battery::GetSupplyVoltage() const
{
    return SUPPLY_VOLTAGE;
}

double
Battery::GetInitialEnergy() const
{
    return m_capacity;
}

double
Battery::GetRemainingEnergy()
{
    return m_session.charge(m_nodeId, GetReading());
}

double
Battery::GetEnergyFraction()
{
    return GetRemainingEnergy() / m_capacity;
}

void
Battery::UpdateEnergySource()
{
}

} // namespace ns3::skyhop
