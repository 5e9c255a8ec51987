// SPDX-License-Identifier: GPL-2.0-only

#include "skyhop-network.h"

#include "ns3/fatal-error.h"
#include "ns3/simulator.h"

#include <map>
#include <sstream>
#include <vector>

namespace ns3
{
namespace skyhop
{

namespace
{

std::map<std::string, Network> g_networks; ///< By configuration

void
ClearNetworks()
{
    g_networks.clear();
}

} // namespace

Network
GetSharedNetwork(const std::string& protocol,
                 const Parameters::Values& parameters,
                 const SkyhopEnvironment& environment)
{
    // The key excludes the seed: each node draws its own, and the network uses the first node's.
    const SkyhopEnvironment& e = environment;
    std::ostringstream key;
    key << protocol << ' ' << e.range << ' ' << e.bit_rate << ' ' << e.queue_capacity << ' '
        << e.hold << ' ' << e.hold_capacity << ' ' << +e.hop_limit << ' ' << e.shared_plan << ' '
        << e.gps_noise << ' ' << e.gps_velocity_noise << ' ' << e.location_delay << ' '
        << e.location_interval;
    std::vector<SkyhopSetting> settings;
    for (const auto& parameter : parameters)
    {
        key << '\n' << parameter.first << '=' << parameter.second;
        settings.push_back({parameter.first.c_str(), parameter.second.c_str()});
    }
    if (g_networks.empty())
    {
        Simulator::ScheduleDestroy(&ClearNetworks);
    }
    Network& network = g_networks[key.str()];
    if (!network)
    {
        char* error = nullptr;
        network.reset(skyhop_network_new(skyhop_module_registry(),
                                         protocol.c_str(),
                                         settings.data(),
                                         settings.size(),
                                         &environment,
                                         &error),
                      skyhop_network_free);
        if (!network)
        {
            NS_FATAL_ERROR("Skyhop cannot configure protocol " << protocol << ": "
                                                               << TakeString(error));
        }
    }
    return network;
}

std::string
TakeString(char* text)
{
    std::string copy = text;
    skyhop_string_free(text);
    return copy;
}

} // namespace skyhop
} // namespace ns3
