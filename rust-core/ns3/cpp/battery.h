// SPDX-License-Identifier: GPL-2.0-only

#ifndef BATTERY_H
#define BATTERY_H

#include "skyhop-ns3/src/bridge.rs.h"

#include "ns3/energy-source.h"
#include "ns3/skyhop-monitor.h"
#include "ns3/wifi-radio-energy-model.h"

namespace ns3::skyhop
{

/// A node's energy source. It reads the radio's state times, from which Rust computes the remaining
/// energy.
class Battery : public EnergySource
{
  public:
    /// Creates the battery of the node of `device`, whose radio `monitor` monitors.
    Battery(const Setup& setup,
            const Session& session,
            const Ptr<WifiNetDevice>& device,
            const Monitor& monitor);

    /// \return the radio's state times and modelled energy so far
    Reading GetReading() const;

    double GetSupplyVoltage() const override;
    double GetInitialEnergy() const override;
    double GetRemainingEnergy() override;
    double GetEnergyFraction() override;
    void UpdateEnergySource() override;

  private:
    const Session& m_session;
    const Monitor& m_monitor;
    uint32_t m_nodeId;
    double m_capacity;
    Ptr<DeviceEnergyModel> m_model; ///< ns-3's radio energy model, if the scenario selects it
};

} // namespace ns3::skyhop

#endif // BATTERY_H
