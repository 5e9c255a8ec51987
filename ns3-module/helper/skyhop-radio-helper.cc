// SPDX-License-Identifier: GPL-2.0-only

#include "skyhop-radio-helper.h"

#include "ns3/arp-cache.h"
#include "ns3/boolean.h"
#include "ns3/double.h"
#include "ns3/ipv4-address-helper.h"
#include "ns3/ipv4-interface.h"
#include "ns3/ipv4-l3-protocol.h"
#include "ns3/pointer.h"
#include "ns3/random-variable-stream.h"
#include "ns3/skyhop-compat.h"
#include "ns3/string.h"
#include "ns3/txop.h"
#include "ns3/uinteger.h"
#include "ns3/wifi-mac.h"
#include "ns3/wifi-net-device.h"
#include "ns3/wifi-remote-station-manager.h"
#include "ns3/yans-wifi-channel.h"

#include <algorithm>
#include <sstream>

namespace ns3
{

namespace
{

Ptr<YansWifiChannel>
MakeChannel(const SkyhopRadioHelper& radio)
{
    const double lossAtOneMetre =
        skyhop_radio_compute_reference_loss(radio.range, radio.txPower, radio.pathLossExponent);
    YansWifiChannelHelper channel;
    channel.SetPropagationDelay("ns3::ConstantSpeedPropagationDelayModel");
    channel.AddPropagationLoss("ns3::LogDistancePropagationLossModel",
                               "Exponent",
                               DoubleValue(radio.pathLossExponent),
                               "ReferenceLoss",
                               DoubleValue(lossAtOneMetre));
    if (radio.shadowing > 0)
    {
        const Ptr<NormalRandomVariable> loss = CreateObject<NormalRandomVariable>();
        loss->SetAttribute("Variance", DoubleValue(radio.shadowing * radio.shadowing));
        channel.AddPropagationLoss(
            "ns3::RandomPropagationLossModel", "Variable", PointerValue(loss));
    }
    if (radio.fading)
    {
        channel.AddPropagationLoss("ns3::NakagamiPropagationLossModel",
                                   "m0",
                                   DoubleValue(radio.nearM),
                                   "m1",
                                   DoubleValue(radio.farM),
                                   "m2",
                                   DoubleValue(radio.farM));
    }
    return channel.Create();
}

StringValue
GetWifiModeName(double bitRate)
{
    std::ostringstream text;
    text << "OfdmRate" << bitRate / 1e6 << "MbpsBW10MHz";
    std::string name = text.str();
    std::replace(name.begin(), name.end(), '.', '_');
    return {name};
}

} // namespace

SkyhopRadioDefaults
SkyhopRadioHelper::GetDefaults()
{
    return skyhop_radio_get_defaults();
}

NetDeviceContainer
SkyhopRadioHelper::Install(const NodeContainer& nodes) const
{
    WifiHelper wifi;
    YansWifiPhyHelper phy = skyhop::compat::SetWifiStandard(wifi, "p");
    const StringValue mode = GetWifiModeName(bitRate);
    wifi.SetRemoteStationManager("ns3::ConstantRateWifiManager",
                                 "DataMode",
                                 mode,
                                 "ControlMode",
                                 mode,
                                 "NonUnicastMode",
                                 mode);
    const Ptr<YansWifiChannel> channel = MakeChannel(*this);
    phy.SetChannel(channel);
    phy.Set("TxPowerStart", DoubleValue(txPower));
    phy.Set("TxPowerEnd", DoubleValue(txPower));
    WifiMacHelper mac;
    mac.SetType("ns3::AdhocWifiMac", "QosSupported", BooleanValue(false));
    NetDeviceContainer devices = wifi.Install(phy, mac, nodes);
    const Time slot = MicroSeconds(
        slotMicroseconds != 0 ? slotMicroseconds : skyhop_radio_compute_slot_microseconds(range));
    for (auto iterator = devices.Begin(); iterator != devices.End(); ++iterator)
    {
        const Ptr<WifiNetDevice> device = DynamicCast<WifiNetDevice>(*iterator);
        PointerValue txop;
        device->GetMac()->GetAttribute("Txop", txop);
        const Ptr<WifiMacQueue> macQueue = txop.Get<Txop>()->GetWifiMacQueue();
        macQueue->SetMaxSize(QueueSize(QueueSizeUnit::PACKETS, queue));
        macQueue->SetMaxDelay(Seconds(queueLifetime));
        skyhop::compat::SetMaxTxAttempts(*device, attempts);
        skyhop::compat::SetSlot(*device, slot);
    }
    wifi.AssignStreams(devices, firstStream + channel->AssignStreams(firstStream));
    if (!pcapPrefix.empty())
    {
        phy.EnablePcap(pcapPrefix, devices);
    }
    return devices;
}

Ipv4InterfaceContainer
SkyhopRadioHelper::Assign(const NetDeviceContainer& devices)
{
    // All nodes share one cache, since separate caches need memory quadratic in the node count. It
    // must be set before an interface comes up: ns-3's AODV then stores it, to resolve the
    // addresses in the MAC's failure reports.
    const Ptr<ArpCache> arp = CreateObject<ArpCache>();
    for (auto device = devices.Begin(); device != devices.End(); ++device)
    {
        const Ptr<Ipv4L3Protocol> ipv4 = (*device)->GetNode()->GetObject<Ipv4L3Protocol>();
        NS_ABORT_MSG_UNLESS(ipv4, "Install the Internet stack before assigning addresses");
        ipv4->GetInterface(ipv4->AddInterface(*device))->SetArpCache(arp);
    }
    Ipv4InterfaceContainer interfaces = Ipv4AddressHelper("10.0.0.0", "255.0.0.0").Assign(devices);
    for (uint32_t i = 0; i < devices.GetN(); i++)
    {
        const Ptr<NetDevice> device = devices.Get(i);
        ArpCache::Entry* entry = arp->Add(interfaces.GetAddress(i));
        entry->SetMacAddress(device->GetAddress());
        entry->MarkPermanent();
        skyhop::compat::RemoveQueueDisc(device);
    }
    return interfaces;
}

} // namespace ns3
