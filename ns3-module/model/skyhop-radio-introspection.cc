// SPDX-License-Identifier: GPL-2.0-only

#include "skyhop-radio-introspection.h"

#include "skyhop-ffi.h"

#include "ns3/channel.h"
#include "ns3/constant-position-mobility-model.h"
#include "ns3/double.h"
#include "ns3/pointer.h"
#include "ns3/propagation-loss-model.h"
#include "ns3/wifi-mac.h"
#include "ns3/wifi-phy.h"
#include "ns3/wifi-remote-station-manager.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <vector>

namespace ns3
{
namespace skyhop
{

namespace
{

using LossModels = std::vector<Ptr<PropagationLossModel>>;

/// \return the channel's loss models except fading; empty if one depends on more than distance
LossModels
FindMeanLossModels(const Channel& channel)
{
    const std::set<std::string> distanceModelNames{"Cost231",
                                                   "Friis",
                                                   "ItuR1411Los",
                                                   "Kun2600Mhz",
                                                   "LogDistance",
                                                   "OkumuraHata",
                                                   "Range",
                                                   "ThreeLogDistance",
                                                   "TwoRayGround"};
    const std::set<std::string> fadingModelNames{"Jakes", "Nakagami", "Random"};
    PointerValue first;
    channel.GetAttributeFailSafe("PropagationLossModel", first);
    LossModels models;
    for (auto model = first.Get<PropagationLossModel>(); model; model = model->GetNext())
    {
        std::string name = model->GetInstanceTypeId().GetName();
        name = name.substr(0, name.find("PropagationLossModel")).substr(name.rfind(':') + 1);
        if (distanceModelNames.count(name) != 0)
        {
            models.push_back(model);
        }
        else if (fadingModelNames.count(name) == 0)
        {
            return {};
        }
    }
    return models;
}

double
GetDetectionThreshold(const WifiPhy& phy)
{
    DoubleValue minimumRssi(phy.GetRxSensitivity());
    PointerValue detection;
    phy.GetAttribute("PreambleDetectionModel", detection);
    if (detection.GetObject())
    {
        detection.GetObject()->GetAttributeFailSafe("MinimumRssi", minimumRssi);
    }
    return std::max<double>(minimumRssi.Get(), phy.GetRxSensitivity());
}

} // namespace

bool
IsAdHocWifi(const Ptr<NetDevice>& device)
{
    const Ptr<WifiNetDevice> wifi = DynamicCast<WifiNetDevice>(device);
    const std::string mac = wifi ? wifi->GetMac()->GetInstanceTypeId().GetName() : "";
    return mac == "ns3::AdhocWifiMac" || mac == "ns3::OcbWifiMac";
}

double
ComputeRange(const WifiNetDevice& device, const MobilityModel& mobility)
{
    const WifiPhy& phy = *device.GetPhy();
    const LossModels models = FindMeanLossModels(*device.GetChannel());
    const double threshold = std::max(
        GetDetectionThreshold(phy),
        skyhop_radio_compute_decoding_threshold(GetBitRate(device), phy.GetChannelWidth() * 1e6));
    const Ptr<MobilityModel> sender = CreateObject<ConstantPositionMobilityModel>();
    const Ptr<MobilityModel> receiver = CreateObject<ConstantPositionMobilityModel>();
    const double height = mobility.GetPosition().z;
    sender->SetPosition({0, 0, height});
    const auto isInRange = [&](double distance) {
        receiver->SetPosition({distance, 0, height});
        double power = phy.GetTxPowerStart() + phy.GetTxGain() + phy.GetRxGain();
        for (const auto& model : models)
        {
            // Each model is unchained for the call, so that no fading model draws a random number.
            const Ptr<PropagationLossModel> next = model->GetNext();
            model->SetNext(nullptr);
            power = model->CalcRxPower(power, sender, receiver);
            model->SetNext(next);
        }
        return power >= threshold;
    };
    double lowerBound = 1;
    double upperBound = 1e6;
    if (!isInRange(lowerBound) || isInRange(upperBound))
    {
        return 0;
    }
    const double stepsPerMetre = 100;
    while (upperBound - lowerBound > 0.1 / stepsPerMetre)
    {
        const double middle = (lowerBound + upperBound) / 2;
        (isInRange(middle) ? lowerBound : upperBound) = middle;
    }
    return std::round(lowerBound * stepsPerMetre) / stepsPerMetre;
}

double
GetBitRate(const WifiNetDevice& device)
{
    WifiModeValue mode(device.GetRemoteStationManager()->GetDefaultMode());
    device.GetRemoteStationManager()->GetAttributeFailSafe("DataMode", mode);
    return static_cast<double>(mode.Get().GetDataRate(device.GetPhy()->GetChannelWidth()));
}

} // namespace skyhop
} // namespace ns3
