// SPDX-License-Identifier: GPL-2.0-only

// Unit tests of the encapsulation header, motion tracking and radio introspection.

#include "skyhop-test-network.h"

#include "ns3/constant-velocity-mobility-model.h"
#include "ns3/skyhop-radio-helper.h"
#include "ns3/skyhop-radio-introspection.h"
#include "ns3/waypoint-mobility-model.h"
#include "ns3/wifi-phy.h"

#include <sstream>

namespace ns3
{
namespace skyhop
{
namespace test
{
namespace
{

class EncapsulationHeaderCase : public NetworkTestCase
{
    using NetworkTestCase::NetworkTestCase;

    void DoRun() override
    {
        const Bytes expectedBytes{1, 17, 0x20, 0xfb, 3, 0, 2, 0,    1,    2,    0,    0,
                                  9, 1,  0,    0,    0, 0, 0, 0x26, 0x25, 0xa0, 0xaa, 0xbb};
        Ipv4Header datagram;
        datagram.SetProtocol(17);
        datagram.SetFragmentOffset(2008);
        datagram.SetMoreFragments();
        datagram.SetPayloadSize(100);
        SkyhopPacket metadata{};
        metadata.hops = 3;
        metadata.source = 258;
        metadata.serial = 65536;
        metadata.created = 2.5;
        const EncapsulationHeader encoded(datagram, metadata, 9, {&expectedBytes[22], 2});
        Packet packet;
        packet.AddHeader(encoded);
        NS_TEST_EXPECT_MSG_EQ((GetBytes(packet) == expectedBytes), true, "Serialised bytes");

        EncapsulationHeader decoded;
        Packet(expectedBytes.data(), expectedBytes.size()).PeekHeader(decoded);
        NS_TEST_ASSERT_MSG_EQ(decoded.IsData(), true, "Deserialised as data");
        NS_TEST_EXPECT_MSG_EQ(decoded.GetPacket().source, 258U, "Source");
        NS_TEST_EXPECT_MSG_EQ(decoded.GetPacket().created, 2.5, "Time");
        NS_TEST_EXPECT_MSG_EQ(decoded.GetPacket().serial, 65536U, "Sequence number");
        NS_TEST_EXPECT_MSG_EQ(+decoded.GetPacket().hops, 3, "Hop count");
        NS_TEST_EXPECT_MSG_EQ(decoded.GetSender(), 9U, "Sender");
        const SkyhopBytes routingHeader = decoded.GetRoutingHeader();
        NS_TEST_EXPECT_MSG_EQ((Bytes(routingHeader.data, routingHeader.data + routingHeader.size) ==
                               Bytes{0xaa, 0xbb}),
                              true,
                              "Routing header");
        const Ipv4Header restored = decoded.RestoreInnerHeader(encoded.MakeOuterHeader(datagram));
        NS_TEST_EXPECT_MSG_EQ(+restored.GetProtocol(), 17, "IP protocol");
        NS_TEST_EXPECT_MSG_EQ(restored.GetFragmentOffset(), 2008, "Offset");
        NS_TEST_EXPECT_MSG_EQ(restored.IsLastFragment(), false, "More fragments");
        NS_TEST_EXPECT_MSG_EQ(restored.GetPayloadSize(), 100, "Size");

        // Arbitrary bytes are a data header exactly if they include the whole routing header.
        for (uint32_t seed = 0; seed < 2000; seed++)
        {
            Bytes bytes = MakeBytes(300, seed);
            bytes[0] %= 2;
            bytes[5] = 0;
            const uint32_t size = seed % 300;
            const bool isComplete = bytes[0] == 1 && size >= 22U + bytes[6];
            const uint32_t consumedSize = Packet(bytes.data(), size).PeekHeader(decoded);
            NS_TEST_ASSERT_MSG_EQ(decoded.IsData(), isComplete, "Seed " << seed);
            NS_TEST_ASSERT_MSG_LT(consumedSize, size + 1, "Seed " << seed);
            std::ostringstream text;
            decoded.Print(text);
            NS_TEST_ASSERT_MSG_EQ((text.str() != "control"), isComplete, "Seed " << seed);
        }
    }
};

class MotionCase : public NetworkTestCase
{
    using NetworkTestCase::NetworkTestCase;

    void DoRun() override
    {
        const Ptr<WaypointMobilityModel> trajectory = CreateObject<WaypointMobilityModel>();
        trajectory->AddWaypoint({Seconds(0), {0, 0, 0}});
        trajectory->AddWaypoint({Seconds(10), {100, 0, 0}});
        trajectory->AddWaypoint({Seconds(20), {100, 0, 50}});
        trajectory->AddWaypoint({Seconds(30), {0, 0, 50}});
        const auto constantVelocity = CreateObject<ConstantVelocityMobilityModel>();
        MotionTracker planned;
        MotionTracker unplanned;
        planned.TrackModel(trajectory, Time());
        unplanned.TrackModel(constantVelocity, Seconds(4));
        constantVelocity->SetVelocity({10, 0, 0});
        ScheduleAfter(3, [&constantVelocity] { constantVelocity->SetVelocity({0, 0, 2}); });
        RunUntil(5);

        ExpectPosition(planned, 8, 80, 0);
        ExpectPosition(planned, 12, 100, 10);
        ExpectPosition(planned, 27, 30, 50);
        ExpectPosition(planned, 99, 0, 50);
        ExpectPosition(unplanned, 10, 30, 14);
        ExpectPosition(unplanned, 2, 20, 0);
        Simulator::Destroy();
    }

    void ExpectPosition(const MotionTracker& motion, double time, double x, double z)
    {
        SkyhopVector position{};
        NS_TEST_EXPECT_MSG_EQ(motion.GetPlannedPosition(time, position), true, "At " << time);
        NS_TEST_EXPECT_MSG_EQ_TOL(position.x, x, 1e-6, "At " << time);
        NS_TEST_EXPECT_MSG_EQ_TOL(position.z, z, 1e-6, "At " << time);
    }
};

class RadioCase : public NetworkTestCase
{
    using NetworkTestCase::NetworkTestCase;

    void DoRun() override
    {
        SkyhopRadioHelper radio;
        radio.range = 333;
        radio.pathLossExponent = 2.7;
        radio.shadowing = 4;
        radio.bitRate = 4.5e6;
        NodeContainer nodes;
        nodes.Create(1);
        const Ptr<WifiNetDevice> device = DynamicCast<WifiNetDevice>(radio.Install(nodes).Get(0));
        const Ptr<MobilityModel> mobility = CreateObject<ConstantPositionMobilityModel>();
        NS_TEST_EXPECT_MSG_EQ_TOL(
            ComputeRange(*device, *mobility), 333, 0.011, "Range, ignoring fading");
        NS_TEST_EXPECT_MSG_EQ(GetBitRate(*device), 4.5e6, "The constant rate");
        NS_TEST_EXPECT_MSG_EQ(device->GetPhy()->GetChannelWidth(), 10, "802.11p's channel");
        Simulator::Destroy();
    }
};

class UnitSuite : public TestSuite
{
  public:
    UnitSuite()
        : TestSuite("routing-skyhop")
    {
        AddTestCase(new EncapsulationHeaderCase("The encapsulation header"));
        AddTestCase(new MotionCase("Plans and history"));
        AddTestCase(new RadioCase("Range and bit rate"));
    }
};

UnitSuite g_unitSuite;

} // namespace
} // namespace test
} // namespace skyhop
} // namespace ns3
