// SPDX-License-Identifier: GPL-2.0-only

#ifndef SKYHOP_RADIO_INTROSPECTION_H
#define SKYHOP_RADIO_INTROSPECTION_H

#include "ns3/mobility-model.h"
#include "ns3/wifi-net-device.h"

namespace ns3
{
namespace skyhop
{

/// \return whether `device` is a Wi-Fi device with an ad hoc or OCB MAC
bool IsAdHocWifi(const Ptr<NetDevice>& device);

/// \return the largest distance in metres at which the mean received power suffices to detect and
/// decode a data frame, or 0 if the channel's loss is not a function of distance
double ComputeRange(const WifiNetDevice& device, const MobilityModel& mobility);

/// \return the data rate in bit/s of a constant rate manager, or else of the PHY's default mode
double GetBitRate(const WifiNetDevice& device);

} // namespace skyhop
} // namespace ns3

#endif // SKYHOP_RADIO_INTROSPECTION_H
