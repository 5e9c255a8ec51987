// SPDX-License-Identifier: GPL-2.0-only

#include "skyhop-trace-helper.h"

#include "ns3/ipv4.h"
#include "ns3/simulator.h"
#include "ns3/waypoint-mobility-model.h"
#include "ns3/wifi-net-device.h"
#include "ns3/wifi-phy.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <set>
#include <sstream>
#include <stdexcept>

namespace ns3
{

namespace
{

const char* const TRACE_HEADER = "node,time,x,y,z,present";

/// The largest time in a trace, well within the range of a Time in nanoseconds.
const double MAX_TIME_SECONDS = 1e9;

/// An antenna loss that prevents all reception. Switching a PHY off under load can crash ns-3.
const double ABSENCE_LOSS_DB = 1000;

/// Removes the last field of `row` and parses it into `number`. Rows are parsed from the right,
/// since the node name may contain commas. \return whether the field is a finite number
bool
PopLastNumber(std::string& row, double& number)
{
    const std::size_t comma = row.rfind(',');
    if (comma == std::string::npos)
    {
        return false;
    }
    char* end = nullptr;
    const char* field = row.c_str() + comma + 1;
    number = std::strtod(field, &end);
    const bool isValid = end != field && *end == '\0' && std::isfinite(number);
    row.resize(comma);
    return isValid;
}

void
SetPresent(Ptr<Node> node, bool present)
{
    const Ptr<Ipv4> ipv4 = node->GetObject<Ipv4>();
    for (uint32_t i = 0; i < node->GetNDevices(); i++)
    {
        const auto device = DynamicCast<WifiNetDevice>(node->GetDevice(i));
        if (!device)
        {
            continue;
        }
        const Ptr<WifiPhy> phy = device->GetPhy();
        const double gainChange = present ? ABSENCE_LOSS_DB : -ABSENCE_LOSS_DB;
        phy->SetTxGain(phy->GetTxGain() + gainChange);
        phy->SetRxGain(phy->GetRxGain() + gainChange);
        const int32_t interface = ipv4 ? ipv4->GetInterfaceForDevice(device) : -1;
        if (interface >= 0)
        {
            present ? ipv4->SetUp(interface) : ipv4->SetDown(interface);
        }
    }
}

} // namespace

SkyhopTraceHelper::SkyhopTraceHelper(const std::string& file)
{
    std::ifstream input(file);
    if (!input)
    {
        throw std::runtime_error(file + " cannot be read");
    }
    std::set<std::string> names;
    std::size_t lineNumber = 0;
    for (std::string row; std::getline(input, row);)
    {
        row.erase(row.find_last_not_of('\r') + 1);
        std::string error;
        if (++lineNumber == 1)
        {
            error = row == TRACE_HEADER ? "" : std::string("the header is not ") + TRACE_HEADER;
        }
        else if (!row.empty())
        {
            error = ParseRow(row);
        }
        if (names.size() < m_tracks.size() && !names.insert(m_tracks.back().name).second)
        {
            error = "the rows of this node are not consecutive";
        }
        if (!error.empty())
        {
            std::ostringstream message;
            message << file << ", line " << lineNumber << ": " << error
                    << "; `skyhop mobility convert FILE trace.csv` writes the expected format";
            throw std::runtime_error(message.str());
        }
    }
    if (m_tracks.empty())
    {
        throw std::runtime_error(file + " has no nodes");
    }
}

std::string
SkyhopTraceHelper::ParseRow(std::string row)
{
    double seconds = 0;
    double present = 0;
    Vector position;
    for (double* number : {&present, &position.z, &position.y, &position.x, &seconds})
    {
        if (!PopLastNumber(row, *number))
        {
            return "the row is not a name and five numbers";
        }
    }
    if (seconds < 0 || seconds > MAX_TIME_SECONDS)
    {
        return "the time is outside the range of 0 to 1e9 s";
    }
    if (m_tracks.empty() || m_tracks.back().name != row)
    {
        m_tracks.push_back({row, {}, {}});
    }
    Track& track = m_tracks.back();
    Time time = Seconds(seconds);
    if (!track.waypoints.empty())
    {
        // A jump is two rows with one time, and the file's times are whole microseconds.
        const Time previousTime = track.waypoints.back().time;
        if (time < previousTime - NanoSeconds(500))
        {
            return "the time is earlier than in the previous row";
        }
        time = Max(time, previousTime + NanoSeconds(1));
    }
    track.waypoints.emplace_back(time, position);
    const bool wasPresent = !track.stays.empty() && track.stays.back().stop == Time::Max();
    if (wasPresent && present == 0)
    {
        track.stays.back().stop = time;
    }
    else if (!wasPresent && present != 0)
    {
        track.stays.push_back({time, Time::Max()});
    }
    return "";
}

NodeContainer
SkyhopTraceHelper::Create() const
{
    NodeContainer nodes;
    for (const Track& track : m_tracks)
    {
        const Ptr<Node> node = CreateObject<Node>();
        const auto mobility = CreateObject<WaypointMobilityModel>();
        for (const Waypoint& waypoint : track.waypoints)
        {
            mobility->AddWaypoint(waypoint);
        }
        node->AggregateObject(mobility);
        nodes.Add(node);

        const auto schedulePresence = [&node](const Time& time, bool present) {
            Simulator::ScheduleWithContext(node->GetId(), time, &SetPresent, node, present);
        };
        if (track.stays.empty() || track.stays.front().start.IsStrictlyPositive())
        {
            // Delayed, since a router computes its range from the antenna gains at time 0.
            schedulePresence(NanoSeconds(1), false);
        }
        for (const Stay& interval : track.stays)
        {
            if (interval.start.IsStrictlyPositive())
            {
                schedulePresence(interval.start, true);
            }
            if (interval.stop != Time::Max())
            {
                schedulePresence(interval.stop, false);
            }
        }
    }
    return nodes;
}

const std::vector<SkyhopTraceHelper::Track>&
SkyhopTraceHelper::GetTracks() const
{
    return m_tracks;
}

Box
SkyhopTraceHelper::GetBounds() const
{
    const Vector first = m_tracks.front().waypoints.front().position;
    Box box(first.x, first.x, first.y, first.y, first.z, first.z);
    const auto extendRange = [](double value, double& low, double& high) {
        low = std::min(low, value);
        high = std::max(high, value);
    };
    for (const Track& track : m_tracks)
    {
        for (const Waypoint& waypoint : track.waypoints)
        {
            extendRange(waypoint.position.x, box.xMin, box.xMax);
            extendRange(waypoint.position.y, box.yMin, box.yMax);
            extendRange(waypoint.position.z, box.zMin, box.zMax);
        }
    }
    return box;
}

} // namespace ns3
