// SPDX-License-Identifier: GPL-2.0-only

#ifndef SKYHOP_NETWORK_H
#define SKYHOP_NETWORK_H

#include "skyhop-ffi.h"
#include "skyhop-parameters.h"

#include <memory>
#include <string>

namespace ns3
{
namespace skyhop
{

/// The Rust routers of all nodes that have the same configuration.
using Network = std::shared_ptr<SkyhopNetwork>;

/// \return the current simulation's network with this configuration, which is created on first
/// use. An invalid configuration is a fatal error.
Network GetSharedNetwork(const std::string& protocol,
                         const Parameters::Values& parameters,
                         const SkyhopEnvironment& environment);

/// Frees `text`, which Rust allocated. \return a copy of it
std::string TakeString(char* text);

} // namespace skyhop
} // namespace ns3

#endif // SKYHOP_NETWORK_H
