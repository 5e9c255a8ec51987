// SPDX-License-Identifier: GPL-2.0-only

#ifndef SKYHOP_PLAIN_TAG_H
#define SKYHOP_PLAIN_TAG_H

#include "ns3/tag.h"

#include <ostream>

namespace ns3
{
namespace skyhop
{

/**
 * \ingroup skyhop
 * A packet tag that stores a trivially copyable struct, whose static `GetTypeName()` returns the
 * name of the tag's TypeId. Tags are simulator metadata: they use no airtime, and no router reads
 * them.
 */
template <typename Content>
class PlainTag : public Tag
{
  public:
    /// \return the TypeId
    static TypeId GetTypeId()
    {
        static TypeId tid = TypeId(Content::GetTypeName())
                                .template SetParent<Tag>()
                                .SetGroupName("Skyhop")
                                .template AddConstructor<PlainTag>();
        return tid;
    }

    TypeId GetInstanceTypeId() const override
    {
        return GetTypeId();
    }

    uint32_t GetSerializedSize() const override
    {
        return sizeof content;
    }

    void Serialize(TagBuffer buffer) const override
    {
        buffer.Write(reinterpret_cast<const uint8_t*>(&content), sizeof content);
    }

    void Deserialize(TagBuffer buffer) override
    {
        buffer.Read(reinterpret_cast<uint8_t*>(&content), sizeof content);
    }

    void Print(std::ostream& os) const override
    {
        os << Content::GetTypeName();
    }

    Content content{}; ///< The stored value
};

} // namespace skyhop
} // namespace ns3

#endif // SKYHOP_PLAIN_TAG_H
