// SPDX-License-Identifier: GPL-2.0-only

#ifndef SKYHOP_ENCAPSULATION_HEADER_H
#define SKYHOP_ENCAPSULATION_HEADER_H

#include "skyhop-ffi.h"

#include "ns3/header.h"
#include "ns3/ipv4-header.h"

#include <vector>

namespace ns3
{
namespace skyhop
{

/**
 * \ingroup skyhop
 * The header that follows the IP header of every Skyhop frame, including a data packet's routing
 * header. Rust encodes and decodes it: rust-core/routing/src/host/encapsulation.rs has the layout.
 */
class EncapsulationHeader : public Header
{
  public:
    /// \return the TypeId
    static TypeId GetTypeId();

    /// Creates the header of a control message.
    EncapsulationHeader() = default;

    /// Creates the header with which node `sender` transmits `packet`, whose IP header is `inner`.
    EncapsulationHeader(const Ipv4Header& inner,
                        const SkyhopPacket& packet,
                        uint32_t sender,
                        SkyhopBytes routingHeader);

    /// \return whether this is a complete header of a data packet, as the methods below require
    bool IsData() const;

    /// \return the ID of the node that transmitted the frame
    uint32_t GetSender() const;

    /// \return the routing header, which lives as long as this object
    SkyhopBytes GetRoutingHeader() const;

    /// \return the packet's source, sequence number, hop count and creation time
    SkyhopPacket GetPacket() const;

    /// \return the IP header to transmit for the datagram whose own header is `inner`
    Ipv4Header MakeOuterHeader(Ipv4Header inner) const;

    /// \return the datagram's own IP header, given the received header `outer`
    Ipv4Header RestoreInnerHeader(Ipv4Header outer) const;

    TypeId GetInstanceTypeId() const override;
    uint32_t GetSerializedSize() const override;
    void Serialize(Buffer::Iterator start) const override;
    uint32_t Deserialize(Buffer::Iterator start) override;
    void Print(std::ostream& os) const override;

  private:
    /// The serialised header
    std::vector<uint8_t> m_bytes = std::vector<uint8_t>(SkyhopControlHeaderSize, SkyhopControlKind);
    SkyhopDataHeader m_fields{}; ///< Valid if IsData
};

} // namespace skyhop
} // namespace ns3

#endif // SKYHOP_ENCAPSULATION_HEADER_H
