// SPDX-License-Identifier: GPL-2.0-only

#ifndef WORLD_MOBILITY_H
#define WORLD_MOBILITY_H

#include "skyhop-ns3/src/bridge.rs.h"

#include "ns3/skyhop-motion.h"

namespace ns3::skyhop
{

/// Moves a node along its trajectory in the world. Each position is computed from the waypoint of
/// the current segment (Leg), so that no error accumulates over a long trace and no event is
/// needed.
class WorldMobility : public MobilityModel, public KnownPath
{
  public:
    WorldMobility(const Session& session, uint32_t node)
        : m_session(session),
          m_node(node),
          m_leg(session.leg(node, 0))
    {
    }

    bool GetFix(double time, SkyhopFix& fix) const override
    {
        const Leg leg = m_session.leg(m_node, time);
        const Vector position = ComputePosition(leg, time);
        fix = {{position.x, position.y, position.z},
               {leg.velocity[0], leg.velocity[1], leg.velocity[2]}};
        return m_session.is_present(m_node, time);
    }

    bool GetPlanned(double time, SkyhopVector& position) const override
    {
        std::array<double, 3> planned{};
        const bool present = m_session.planned(m_node, time, planned);
        position = {planned[0], planned[1], planned[2]};
        return present;
    }

#if SKYHOP_NS3_RELEASE >= 46
    Ptr<MobilityModel> Copy() const override
    {
        return CreateObject<WorldMobility>(m_session, m_node);
    }
#endif

  private:
    static Vector ComputePosition(const Leg& leg, double time)
    {
        const auto computeCoordinate = [&leg, time](int axis) {
            return leg.position[axis] + leg.velocity[axis] * (time - leg.time);
        };
        return {computeCoordinate(0), computeCoordinate(1), computeCoordinate(2)};
    }

    const Leg& GetCurrentLeg(double now) const
    {
        if (now >= m_leg.until)
        {
            m_leg = m_session.leg(m_node, now);
        }
        return m_leg;
    }

    Vector DoGetPosition() const override
    {
        const double now = GetNowSeconds();
        return ComputePosition(GetCurrentLeg(now), now);
    }

    Vector DoGetVelocity() const override
    {
        const Leg& leg = GetCurrentLeg(GetNowSeconds());
        return {leg.velocity[0], leg.velocity[1], leg.velocity[2]};
    }

    void DoSetPosition(const Vector& /* position */) override
    {
        NS_FATAL_ERROR("A world's trajectories are fixed");
    }

    const Session& m_session;
    uint32_t m_node;
    mutable Leg m_leg;
};

} // namespace ns3::skyhop

#endif // WORLD_MOBILITY_H
