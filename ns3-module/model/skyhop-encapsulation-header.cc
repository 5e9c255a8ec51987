// SPDX-License-Identifier: GPL-2.0-only

#include "skyhop-encapsulation-header.h"

#include <algorithm>

namespace ns3
{
namespace skyhop
{

NS_OBJECT_ENSURE_REGISTERED(EncapsulationHeader);

TypeId
EncapsulationHeader::GetTypeId()
{
    static TypeId tid = TypeId("ns3::skyhop::EncapsulationHeader")
                            .SetParent<Header>()
                            .SetGroupName("Skyhop")
                            .AddConstructor<EncapsulationHeader>();
    return tid;
}

EncapsulationHeader::EncapsulationHeader(const Ipv4Header& inner,
                                         const SkyhopPacket& packet,
                                         uint32_t sender,
                                         SkyhopBytes routingHeader)
    : m_bytes(SkyhopDataHeaderSize + routingHeader.size)
{
    m_fields.creation_time = packet.created;
    m_fields.source = packet.source;
    m_fields.sender = sender;
    m_fields.sequence_number = packet.serial;
    m_fields.routing_header_size = routingHeader.size;
    m_fields.fragment_offset = inner.GetFragmentOffset();
    m_fields.more_fragments = !inner.IsLastFragment();
    m_fields.datagram_protocol = inner.GetProtocol();
    m_fields.hop_count = packet.hops;
    skyhop_data_header_encode(&m_fields, m_bytes.data());
    std::copy_n(routingHeader.data, routingHeader.size, m_bytes.begin() + SkyhopDataHeaderSize);
}

bool
EncapsulationHeader::IsData() const
{
    return m_bytes.size() == std::size_t{SkyhopDataHeaderSize} + m_fields.routing_header_size;
}

uint32_t
EncapsulationHeader::GetSender() const
{
    return m_fields.sender;
}

SkyhopBytes
EncapsulationHeader::GetRoutingHeader() const
{
    return {m_bytes.data() + SkyhopDataHeaderSize, m_fields.routing_header_size};
}

SkyhopPacket
EncapsulationHeader::GetPacket() const
{
    SkyhopPacket packet{};
    packet.source = m_fields.source;
    packet.serial = m_fields.sequence_number;
    packet.hops = m_fields.hop_count;
    packet.created = m_fields.creation_time;
    packet.previous = SkyhopNoNode;
    return packet;
}

Ipv4Header
EncapsulationHeader::MakeOuterHeader(Ipv4Header inner) const
{
    // The outer packet is never a fragment, so that IP does not reassemble encapsulated fragments.
    inner.SetProtocol(SkyhopIpProtocol);
    inner.SetPayloadSize(inner.GetPayloadSize() + m_bytes.size());
    inner.SetFragmentOffset(0);
    inner.SetLastFragment();
    return inner;
}

Ipv4Header
EncapsulationHeader::RestoreInnerHeader(Ipv4Header outer) const
{
    outer.SetProtocol(m_fields.datagram_protocol);
    outer.SetPayloadSize(outer.GetPayloadSize() - m_bytes.size());
    outer.SetFragmentOffset(m_fields.fragment_offset);
    if (m_fields.more_fragments)
    {
        outer.SetMoreFragments();
    }
    return outer;
}

TypeId
EncapsulationHeader::GetInstanceTypeId() const
{
    return GetTypeId();
}

uint32_t
EncapsulationHeader::GetSerializedSize() const
{
    return m_bytes.size();
}

void
EncapsulationHeader::Serialize(Buffer::Iterator start) const
{
    start.Write(m_bytes.data(), m_bytes.size());
}

uint32_t
EncapsulationHeader::Deserialize(Buffer::Iterator start)
{
    const auto readUpTo = [this, &start](std::size_t size) {
        while (m_bytes.size() < size && !start.IsEnd())
        {
            m_bytes.push_back(start.ReadU8());
        }
        return m_bytes.size() == size;
    };
    m_bytes.clear();
    if (readUpTo(SkyhopControlHeaderSize) && m_bytes.front() == SkyhopDataKind &&
        readUpTo(SkyhopDataHeaderSize) &&
        skyhop_data_header_decode({m_bytes.data(), m_bytes.size()}, &m_fields))
    {
        readUpTo(SkyhopDataHeaderSize + m_fields.routing_header_size);
    }
    return m_bytes.size();
}

void
EncapsulationHeader::Print(std::ostream& os) const
{
    if (!IsData())
    {
        os << "control";
        return;
    }
    os << "data protocol " << +m_fields.datagram_protocol << " source " << m_fields.source
       << " serial " << m_fields.sequence_number << " sender " << m_fields.sender << " hops "
       << +m_fields.hop_count;
}

} // namespace skyhop
} // namespace ns3
