// SPDX-License-Identifier: GPL-2.0-only

#include "skyhop-helper.h"

#include "ns3/double.h"
#include "ns3/node.h"
#include "ns3/pointer.h"
#include "ns3/skyhop-routing-protocol.h"
#include "ns3/string.h"

namespace ns3
{

SkyhopHelper::SkyhopHelper()
{
    m_factory.SetTypeId(skyhop::RoutingProtocol::GetTypeId());
}

SkyhopHelper::SkyhopHelper(const std::string& protocol)
    : SkyhopHelper()
{
    Set("Protocol", StringValue(protocol));
}

SkyhopHelper*
SkyhopHelper::Copy() const
{
    return new SkyhopHelper(*this);
}

Ptr<Ipv4RoutingProtocol>
SkyhopHelper::Create(Ptr<Node> node) const
{
    const Ptr<skyhop::RoutingProtocol> routing = m_factory.Create<skyhop::RoutingProtocol>();
    PointerValue parameters;
    routing->GetAttribute("Parameters", parameters);
    for (const auto& parameter : m_parameters)
    {
        // Scripts pass durations as TimeValue; the parameters are in seconds.
        const Ptr<TimeValue> time = DynamicCast<TimeValue>(parameter.second);
        const Ptr<AttributeValue> value =
            time ? DoubleValue(time->Get().GetSeconds()).Copy() : parameter.second;
        parameters.GetObject()->SetAttribute(parameter.first, *value);
    }
    node->AggregateObject(routing);
    return routing;
}

void
SkyhopHelper::Set(const std::string& name, const AttributeValue& value)
{
    TypeId::AttributeInformation info;
    if (m_factory.GetTypeId().LookupAttributeByName(name, &info))
    {
        m_factory.Set(name, value);
    }
    else
    {
        m_parameters[name] = value.Copy();
    }
}

int64_t
SkyhopHelper::AssignStreams(
    const NodeContainer& nodes,
    int64_t stream) // NOLINT(readability-convert-member-functions-to-static): as in ns-3's helpers
{
    int64_t streamCount = 0;
    for (auto node = nodes.Begin(); node != nodes.End(); ++node)
    {
        if (const Ptr<skyhop::RoutingProtocol> routing =
                (*node)->GetObject<skyhop::RoutingProtocol>())
        {
            streamCount += routing->AssignStreams(stream + streamCount);
        }
    }
    return streamCount;
}

} // namespace ns3
