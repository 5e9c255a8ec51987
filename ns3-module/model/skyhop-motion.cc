// SPDX-License-Identifier: GPL-2.0-only

#include "skyhop-motion.h"

#include "ns3/simulator.h"
#include "ns3/waypoint-mobility-model.h"

#include <algorithm>

namespace ns3
{
namespace skyhop
{

namespace
{

SkyhopVector
ExtrapolatePosition(const SkyhopFix& fix, double seconds)
{
    return {fix.position.x + fix.velocity.x * seconds,
            fix.position.y + fix.velocity.y * seconds,
            fix.position.z + fix.velocity.z * seconds};
}

/// Accesses the waypoints after the next one, which are a protected member.
struct WaypointReader : WaypointMobilityModel
{
    static SkyhopVector InterpolatePosition(const WaypointMobilityModel& model, const Time& time)
    {
        Waypoint from(Simulator::Now(), model.GetPosition());
        Waypoint to = model.GetNextWaypoint();
        const std::deque<Waypoint>& laterWaypoints = model.*(&WaypointReader::m_waypoints);
        if (time > to.time && !laterWaypoints.empty())
        {
            const auto next =
                std::partition_point(laterWaypoints.begin(),
                                     laterWaypoints.end() - 1,
                                     [&time](const Waypoint& point) { return point.time < time; });
            from = next == laterWaypoints.begin() ? to : *(next - 1);
            to = *next;
        }
        const double segmentDuration = (to.time - from.time).GetSeconds();
        const double fraction =
            segmentDuration > 0 ? std::min((time - from.time).GetSeconds() / segmentDuration, 1.0)
                                : 0;
        const Vector displacement = to.position - from.position;
        return ExtrapolatePosition({{from.position.x, from.position.y, from.position.z},
                                    {displacement.x, displacement.y, displacement.z}},
                                   fraction);
    }
};

} // namespace

double
GetNowSeconds()
{
    // Time::GetSeconds uses a 128-bit division, whose cost is visible in a profile.
    const double nanosecondsPerSecond = 1e9;
    return static_cast<double>(Simulator::Now().GetNanoSeconds()) / nanosecondsPerSecond;
}

void
MotionTracker::TrackModel(const Ptr<MobilityModel>& model, const Time& historyDuration)
{
    m_model = model;
    m_path = dynamic_cast<const KnownPath*>(PeekPointer(model));
    m_historyDuration = historyDuration.GetSeconds();
    if (m_path == nullptr && m_historyDuration > 0)
    {
        HandleCourseChange(model);
        model->TraceConnectWithoutContext("CourseChange",
                                          MakeCallback(&MotionTracker::HandleCourseChange, this));
    }
}

SkyhopFix
MotionTracker::GetCurrentState() const
{
    const Vector position = m_model->GetPosition();
    const Vector velocity = m_model->GetVelocity();
    return {{position.x, position.y, position.z}, {velocity.x, velocity.y, velocity.z}};
}

bool
MotionTracker::GetPastState(double time, SkyhopFix& fix) const
{
    if (!m_model)
    {
        return false;
    }
    if (m_path != nullptr)
    {
        return m_path->GetFix(time, fix);
    }
    const Sample now{GetNowSeconds(), GetCurrentState()};
    const auto next =
        std::partition_point(m_history.begin(), m_history.end(), [time](const Sample& sample) {
            return sample.time <= time;
        });
    const Sample& sample = next == m_history.begin() ? now : *(next - 1);
    fix = {ExtrapolatePosition(sample.fix, time - sample.time), sample.fix.velocity};
    return true;
}

bool
MotionTracker::GetPlannedPosition(double time, SkyhopVector& position) const
{
    if (m_path != nullptr)
    {
        return m_path->GetPlanned(time, position);
    }
    const double now = GetNowSeconds();
    if (!m_model || time <= now)
    {
        SkyhopFix fix{};
        const bool present = GetPastState(time, fix);
        position = fix.position;
        return present;
    }
    const auto* waypoints = dynamic_cast<const WaypointMobilityModel*>(PeekPointer(m_model));
    position = waypoints != nullptr ? WaypointReader::InterpolatePosition(*waypoints, Seconds(time))
                                    : ExtrapolatePosition(GetCurrentState(), time - now);
    return true;
}

void
MotionTracker::HandleCourseChange(Ptr<const MobilityModel> /* model */)
{
    const Sample sample{GetNowSeconds(), GetCurrentState()};
    m_history.push_back(sample);
    while (m_history.size() > 1 && m_history[1].time < sample.time - m_historyDuration)
    {
        m_history.pop_front();
    }
}

} // namespace skyhop
} // namespace ns3
