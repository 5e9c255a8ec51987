// SPDX-License-Identifier: GPL-2.0-only

#ifndef SKYHOP_RADIO_HELPER_H
#define SKYHOP_RADIO_HELPER_H

#include "ns3/ipv4-interface-container.h"
#include "ns3/net-device-container.h"
#include "ns3/node-container.h"
#include "ns3/skyhop-ffi.h"

namespace ns3
{

/**
 * \ingroup skyhop
 * The radio of Skyhop's scenarios: 802.11p on a 10 MHz channel, without QoS, on any release of
 * ns-3. The protocols do not need it. Its fields are the keys of a scenario's `[radio]` table.
 */
class SkyhopRadioHelper
{
  public:
    /// The distance in metres at which the mean received power is -82 dBm.
    double range = GetDefaults().range;
    /// The path loss exponent; 2 is free space.
    double pathLossExponent = GetDefaults().path_loss_exponent;
    /// Whether the power is Nakagami-distributed about its mean.
    bool fading = true;
    /// Nakagami's m below 80 m.
    double nearM = GetDefaults().near_nakagami_m;
    /// Nakagami's m beyond 80 m.
    double farM = GetDefaults().far_nakagami_m;
    /// The standard deviation of log-normal shadowing, in dB.
    double shadowing = 0;
    /// The rate of data frames and broadcasts, in bits per second.
    double bitRate = GetDefaults().bit_rate;
    /// The transmit power in dBm that `range` refers to.
    double txPower = GetDefaults().tx_power;
    /// The capacity of the MAC queue, in frames.
    uint32_t queue = GetDefaults().queue_capacity;
    /// The maximum time in seconds that a frame waits in the MAC queue.
    double queueLifetime = GetDefaults().queue_lifetime;
    /// The maximum number of transmissions of a unicast frame.
    uint32_t attempts = GetDefaults().max_tx_attempts;
    /// The slot time; 0 selects the lowest coverage class whose ACK timeout covers `range`.
    uint32_t slotMicroseconds = 0;
    /// The first random stream of the channel and the devices.
    int64_t firstStream = 0;
    /// The prefix of the devices' capture files; empty disables capture.
    std::string pcapPrefix;

    /// \return a new device for each of `nodes`, all on one new channel
    NetDeviceContainer Install(const NodeContainer& nodes) const;

    /// Assigns addresses from 10.0.0.1 to `devices`. Call it after the Internet stack is installed.
    /// It also adds permanent ARP entries and removes the queue discs, since address resolution and
    /// a second queue would add losses and delays that are unrelated to routing.
    static Ipv4InterfaceContainer Assign(const NetDeviceContainer& devices);

  private:
    /// Not inline, because scripts do not link the Rust archive.
    static SkyhopRadioDefaults GetDefaults();
};

} // namespace ns3

#endif // SKYHOP_RADIO_HELPER_H
