// SPDX-License-Identifier: GPL-2.0-only

#ifndef SKYHOP_COMPAT_H
#define SKYHOP_COMPAT_H

// The differences between the supported ns-3 releases.

#include "ns3/boolean.h"
#include "ns3/ipv4-routing-protocol.h"
#include "ns3/ipv4.h"
#include "ns3/nstime.h"
#include "ns3/string.h"
#include "ns3/traffic-control-helper.h"
#include "ns3/uinteger.h"
#include "ns3/wifi-helper.h"
#include "ns3/wifi-mac-queue.h"
#include "ns3/wifi-mac.h"
#include "ns3/wifi-net-device.h"
#include "ns3/wifi-phy.h"
#include "ns3/wifi-remote-station-manager.h"
#include "ns3/yans-wifi-helper.h"

#include <map>
#include <tuple>
#include <vector>

// ns-3 has no version macro, and __has_include is unreliable where Debian's ns-3 is installed
// beside a source tree. The wscript defines a macro for the waf releases; the CMake releases need
// no distinction here.
#if __has_include("ns3/skyhop-waf-release.h")
#include "ns3/skyhop-waf-release.h"
#endif

#if !defined(SKYHOP_WAF_RELEASE) || SKYHOP_WAF_RELEASE >= 35
/// The MAC's traces identify the MPDU that was acknowledged or dropped.
#define SKYHOP_MPDU_TRACES
#endif

#ifndef SKYHOP_WAF_RELEASE
/// A queued frame is a WifiMpdu.
#define SKYHOP_WIFI_MPDU
#endif

namespace ns3
{

/// The namespace of the energy classes since 3.42.
namespace energy
{
}

namespace skyhop
{

using namespace energy; // NOLINT(google-build-using-namespace)

namespace compat
{

// The classes' own PROT_NUMBER constants are deprecated since 3.49.
constexpr uint16_t IPV4_ETHER_TYPE = 0x0800; ///< IPv4 in an LLC/SNAP header
constexpr uint8_t UDP_PROTOCOL = 17;         ///< UDP in an IPv4 header

/// Sets the node's IpForward attribute without changing which of its interfaces forward.
/// Since 3.49, IP answers each routing failure with ICMP net-unreachable unless that attribute is
/// false. \return the attribute's previous value
inline bool
SetUnreachableEnabled(Ipv4& ipv4, bool enabled)
{
    BooleanValue previous;
    ipv4.GetAttribute("IpForward", previous);
    std::vector<bool> forwarding(ipv4.GetNInterfaces());
    for (uint32_t interface = 0; interface < forwarding.size(); interface++)
    {
        forwarding[interface] = ipv4.IsForwarding(interface);
    }
    ipv4.SetAttribute("IpForward", BooleanValue(enabled));
    for (uint32_t interface = 0; interface < forwarding.size(); interface++)
    {
        ipv4.SetForwarding(interface, forwarding[interface]);
    }
    return previous.Get();
}

template <typename... Parameters>
std::tuple<Parameters...> GetParameterTypes(bool (Ipv4RoutingProtocol::*)(Parameters...));

/// The type of a parameter of RouteInput, whose callbacks are references since 3.39.
template <std::size_t index>
using InputParameter = typename std::
    tuple_element<index, decltype(GetParameterTypes(&Ipv4RoutingProtocol::RouteInput))>::type;

#ifdef SKYHOP_WIFI_MPDU
using Mpdu = WifiMpdu;
#else
using Mpdu = WifiMacQueueItem;
#endif

/// Removes `mpdu` from `queue`. \return false if it is no longer queued
inline bool
RemoveMpdu(WifiMacQueue& queue, const Ptr<const Mpdu>& mpdu)
{
#ifdef SKYHOP_WIFI_MPDU
    queue.WipeAllExpiredMpdus();
    return mpdu->IsQueued() && queue.Remove(mpdu);
#else
    return queue.Remove(mpdu->GetPacket());
#endif
}

/// Removes the queue disc of `device`. The waf releases keep one of a single packet, without which
/// an overflow is not traced.
inline void
RemoveQueueDisc(const Ptr<NetDevice>& device)
{
    TrafficControlHelper control;
    control.Uninstall(device);
#ifndef SKYHOP_WIFI_MPDU
    control.SetRootQueueDisc("ns3::FifoQueueDisc", "MaxSize", StringValue("1p"));
    control.Install(device);
#endif
}

/// Sets the maximum number of transmissions of a unicast frame.
inline void
SetMaxTxAttempts(const WifiNetDevice& device, uint32_t attempts)
{
#ifndef SKYHOP_MPDU_TRACES
    attempts--; // 3.31 counts only retransmissions
#endif
    if (!device.GetMac()->SetAttributeFailSafe("FrameRetryLimit", UintegerValue(attempts)))
    {
        device.GetRemoteStationManager()->SetAttribute("MaxSsrc", UintegerValue(attempts));
    }
}

/// Sets the slot time, and the ACK timeout that depends on it.
inline void
SetSlot(const WifiNetDevice& device, const Time& slot)
{
    if (device.GetPhy()->SetAttributeFailSafe("Slot", TimeValue(slot)))
    {
        return;
    }
    // In 3.31 the MAC has the slot time, and does not derive the ACK timeout from it.
    WifiMac& mac = *device.GetMac();
    TimeValue oldSlot;
    TimeValue ackTimeout;
    mac.GetAttribute("Slot", oldSlot);
    mac.GetAttribute("AckTimeout", ackTimeout);
    mac.SetAttribute("Slot", TimeValue(slot));
    mac.SetAttribute("AckTimeout", TimeValue(ackTimeout.Get() + slot - oldSlot.Get()));
}

/// Selects "a", "b", "g", "n", "ac", or "p" on a 10 MHz channel, which needs no WAVE module.
/// \return a PHY helper with the release's defaults
inline YansWifiPhyHelper
SetWifiStandard(WifiHelper& wifi, const std::string& name)
{
#ifdef SKYHOP_MPDU_TRACES
#ifdef SKYHOP_WIFI_MPDU
    const auto n = WIFI_STANDARD_80211n;
#else
    const auto n = WIFI_STANDARD_80211n_5GHZ;
#endif
    const std::map<std::string, WifiStandard> standards{{"a", WIFI_STANDARD_80211a},
                                                        {"b", WIFI_STANDARD_80211b},
                                                        {"g", WIFI_STANDARD_80211g},
                                                        {"n", n},
                                                        {"ac", WIFI_STANDARD_80211ac},
                                                        {"p", WIFI_STANDARD_80211p}};
    wifi.SetStandard(standards.at(name));
    return {};
#else
    const std::map<std::string, WifiPhyStandard> standards{{"a", WIFI_PHY_STANDARD_80211a},
                                                           {"b", WIFI_PHY_STANDARD_80211b},
                                                           {"g", WIFI_PHY_STANDARD_80211g},
                                                           {"n", WIFI_PHY_STANDARD_80211n_5GHZ},
                                                           {"ac", WIFI_PHY_STANDARD_80211ac},
                                                           {"p", WIFI_PHY_STANDARD_80211_10MHZ}};
    wifi.SetStandard(standards.at(name));
    return YansWifiPhyHelper::Default();
#endif
}

} // namespace compat
} // namespace skyhop
} // namespace ns3

#endif // SKYHOP_COMPAT_H
