// SPDX-License-Identifier: GPL-2.0-only

#ifndef SKYHOP_HELPER_H
#define SKYHOP_HELPER_H

#include "ns3/ipv4-routing-helper.h"
#include "ns3/node-container.h"
#include "ns3/object-factory.h"

#include <map>

namespace ns3
{

/**
 * \ingroup skyhop
 * Installs one of Skyhop's protocols on nodes. It is used like AodvHelper.
 */
class SkyhopHelper : public Ipv4RoutingHelper
{
  public:
    /// Selects the protocol in ns3::skyhop::RoutingProtocol::Protocol, by default GPSR.
    SkyhopHelper();

    /// Selects `protocol`, such as "traj-q-gpsr".
    explicit SkyhopHelper(const std::string& protocol);

    SkyhopHelper* Copy() const override;
    Ptr<Ipv4RoutingProtocol> Create(Ptr<Node> node) const override;

    /// Sets an attribute of ns3::skyhop::RoutingProtocol, such as "Hold", or of the protocol's
    /// parameters, such as "BeaconInterval".
    void Set(const std::string& name, const AttributeValue& value);

    /// Assigns the routers' random streams, starting at `stream`. Call it after the Internet stack
    /// is installed.
    /// \return the number of streams used
    int64_t AssignStreams(const NodeContainer& nodes, int64_t stream);

  private:
    ObjectFactory m_factory;
    std::map<std::string, Ptr<AttributeValue>> m_parameters; ///< Validated in Create
};

} // namespace ns3

#endif // SKYHOP_HELPER_H
