// SPDX-License-Identifier: GPL-2.0-only

#ifndef BASELINES_H
#define BASELINES_H

#include "skyhop-ns3/src/bridge.rs.h"

#include "ns3/ipv4-l3-protocol.h"
#include "ns3/node-container.h"

namespace ns3::skyhop
{

/// Installs the Internet stack with the ns-3 routing protocol that `setup` names.
void InstallBaseline(const Setup& setup, const NodeContainer& nodes);

/// Sets a node's Wi-Fi interface up, with the handling that the protocol requires.
void SetInterfaceUp(const Setup& setup, Ipv4L3Protocol& ipv4);

/// Prevents `node`, which runs an ns-3 routing protocol, from advertising itself as a relay.
void DisableRelaying(const Setup& setup, const Ptr<Node>& node);

} // namespace ns3::skyhop

#endif // BASELINES_H
