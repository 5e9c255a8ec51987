// SPDX-License-Identifier: GPL-2.0-only

#include "skyhop-address-map.h"

#include "ns3/abort.h"
#include "ns3/simulator.h"

#include <memory>

namespace ns3
{
namespace skyhop
{

namespace
{

std::unique_ptr<AddressMap> g_addressMap;

void
DestroyAddressMap()
{
    g_addressMap.reset();
}

} // namespace

AddressMap&
AddressMap::Get()
{
    // SimulationSingleton does the same, but 3.37's does not compile as C++20.
    if (!g_addressMap)
    {
        g_addressMap.reset(new AddressMap);
        Simulator::ScheduleDestroy(&DestroyAddressMap);
    }
    return *g_addressMap;
}

void
AddressMap::AddNode(uint32_t node, Ipv4Address address, MotionTracker* motion, bool relays)
{
    m_entries[node] = {address, motion, relays};
    m_nodes[address.Get()] = node;
}

uint32_t
AddressMap::FindNode(Ipv4Address address) const
{
    const auto found = m_nodes.find(address.Get());
    return found == m_nodes.end() ? SkyhopNoNode : found->second;
}

Ipv4Address
AddressMap::GetAddress(uint32_t node) const
{
    const auto found = m_entries.find(node);
    NS_ABORT_MSG_IF(found == m_entries.end(),
                    "A router sent to node " << node << ", which does not run Skyhop");
    return found->second.address;
}

MotionTracker*
AddressMap::FindMotion(uint32_t node) const
{
    const auto found = m_entries.find(node);
    return found == m_entries.end() ? nullptr : found->second.motion;
}

bool
AddressMap::IsRelay(uint32_t node) const
{
    const auto found = m_entries.find(node);
    return found != m_entries.end() && found->second.relays;
}

} // namespace skyhop
} // namespace ns3
