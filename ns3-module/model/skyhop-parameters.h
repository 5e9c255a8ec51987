// SPDX-License-Identifier: GPL-2.0-only

#ifndef SKYHOP_PARAMETERS_H
#define SKYHOP_PARAMETERS_H

#include "skyhop-ffi.h"

#include "ns3/object.h"

#include <map>
#include <string>

/// Returns the protocol registry. The Rust archive that the module links defines this function.
extern "C" const SkyhopRegistry* skyhop_module_registry();

namespace ns3
{
namespace skyhop
{

/**
 * \ingroup skyhop
 * A protocol's parameters as attributes.
 *
 * Each protocol of the Rust registry gets a subtype when the module is loaded: the parameter
 * `beacon_interval` of `traj-q-gpsr` is `ns3::skyhop::TrajQGpsr::BeaconInterval`.
 */
class Parameters : public Object
{
  public:
    /// Values as text, by their parameter names in Rust.
    using Values = std::map<std::string, std::string>;

    /// \return the TypeId
    static TypeId GetTypeId();

    /// \return the subtype for `protocol`; an unknown name is a fatal error
    static TypeId GetProtocolTypeId(const std::string& protocol);

    /// \return the parameters that differ from the protocol's defaults
    const Values& GetOverrides() const;

  private:
    class Accessor;

    static std::map<std::string, TypeId> RegisterSubtypes();
    static const std::map<std::string, TypeId>& GetSubtypes();

    Values m_overrides; ///< See GetOverrides
};

} // namespace skyhop
} // namespace ns3

#endif // SKYHOP_PARAMETERS_H
