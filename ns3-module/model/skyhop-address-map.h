// SPDX-License-Identifier: GPL-2.0-only

#ifndef SKYHOP_ADDRESS_MAP_H
#define SKYHOP_ADDRESS_MAP_H

#include "skyhop-ffi.h"

#include "ns3/ipv4-address.h"

#include <unordered_map>

namespace ns3
{
namespace skyhop
{

class MotionTracker;

/**
 * \ingroup skyhop
 * Maps between the IPv4 addresses and the ns-3 node IDs of a simulation's Skyhop nodes, and stores
 * what the location service needs of each. Routers identify nodes by ID.
 */
class AddressMap
{
  public:
    /// \return the address map of the current simulation
    static AddressMap& Get();

    /// Adds a node, or updates its address. `motion` must live until the simulation is destroyed.
    void AddNode(uint32_t node, Ipv4Address address, MotionTracker* motion, bool relays);

    /// \return the ID of the node with `address`, or SkyhopNoNode
    uint32_t FindNode(Ipv4Address address) const;

    /// \return the address of `node`, which must have been added
    Ipv4Address GetAddress(uint32_t node) const;

    /// \return the motion of `node`, or null if it was not added
    MotionTracker* FindMotion(uint32_t node) const;

    /// \return whether `node` was added and forwards other nodes' packets
    bool IsRelay(uint32_t node) const;

  private:
    struct Entry
    {
        Ipv4Address address;
        MotionTracker* motion;
        bool relays;
    };

    std::unordered_map<uint32_t, Entry> m_entries;  ///< By node ID
    std::unordered_map<uint32_t, uint32_t> m_nodes; ///< By address
};

} // namespace skyhop
} // namespace ns3

#endif // SKYHOP_ADDRESS_MAP_H
