// SPDX-License-Identifier: GPL-2.0-only

#ifndef SKYHOP_MOTION_H
#define SKYHOP_MOTION_H

#include "skyhop-ffi.h"

#include "ns3/mobility-model.h"
#include "ns3/nstime.h"

#include <deque>

namespace ns3
{
namespace skyhop
{

/**
 * \ingroup skyhop
 * An additional base class for a mobility model that knows its whole trajectory.
 */
class KnownPath
{
  public:
    virtual ~KnownPath() = default;

    /// Writes the kinematic state (`fix`) at `time`, in seconds.
    /// \return false if the node is absent at that time
    virtual bool GetFix(double time, SkyhopFix& fix) const = 0;

    /// Writes the planned position at `time`. \return false if the node is planned to be absent
    virtual bool GetPlanned(double time, SkyhopVector& position) const
    {
        SkyhopFix fix{};
        const bool present = GetFix(time, fix);
        position = fix.position;
        return present;
    }
};

/**
 * \ingroup skyhop
 * A node's past, present and planned movement, from any mobility model.
 */
class MotionTracker
{
  public:
    /// Starts to track `model`, and stores its course changes for `historyDuration`.
    void TrackModel(const Ptr<MobilityModel>& model, const Time& historyDuration);

    /// \return the current position and velocity
    SkyhopFix GetCurrentState() const;

    /// Writes the position and velocity at `time`, which is not in the future.
    /// \return false if they are unknown
    bool GetPastState(double time, SkyhopFix& fix) const;

    /// Writes the planned position at `time`, from a KnownPath, from waypoints, or else by linear
    /// extrapolation. \return false if it is unknown
    bool GetPlannedPosition(double time, SkyhopVector& position) const;

  private:
    struct Sample
    {
        double time;
        SkyhopFix fix;
    };

    void HandleCourseChange(Ptr<const MobilityModel> model);

    Ptr<MobilityModel> m_model;
    const KnownPath* m_path = nullptr; ///< Null unless the model is a KnownPath
    double m_historyDuration = 0;
    std::deque<Sample> m_history; ///< Oldest first
};

/// \return the simulation's time in seconds
double GetNowSeconds();

} // namespace skyhop
} // namespace ns3

#endif // SKYHOP_MOTION_H
