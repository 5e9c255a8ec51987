// SPDX-License-Identifier: GPL-2.0-only

#ifndef RUNNER_H
#define RUNNER_H

#include "ns3/skyhop-ffi.h"

namespace ns3
{
namespace skyhop
{

struct Setup;
struct Session;

/// Simulates one world, and reports to `recorder`. If `network` is null, it runs the ns-3 routing
/// protocol that `setup` names.
void Simulate(const Setup& setup,
              const Session& session,
              SkyhopNetwork* network,
              SkyhopRecorder* recorder);

} // namespace skyhop
} // namespace ns3

#endif // RUNNER_H
