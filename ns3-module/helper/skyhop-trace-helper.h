// SPDX-License-Identifier: GPL-2.0-only

#ifndef SKYHOP_TRACE_HELPER_H
#define SKYHOP_TRACE_HELPER_H

#include "ns3/box.h"
#include "ns3/node-container.h"
#include "ns3/waypoint.h"

#include <string>
#include <vector>

namespace ns3
{

/**
 * \ingroup skyhop
 * Creates the nodes of a mobility trace, from the CSV that `skyhop mobility convert` writes for any
 * input format. Unlike an ns-2 trace, it stores altitudes and each node's presence intervals.
 */
class SkyhopTraceHelper
{
  public:
    /// A presence interval of a node. `stop` is Time::Max if the node is present at the trace's
    /// end.
    struct Stay
    {
        Time start;
        Time stop;
    };

    /// The trajectory and presence intervals of one node.
    struct Track
    {
        std::string name; ///< As written in the file
        std::vector<Waypoint> waypoints;
        std::vector<Stay> stays;
    };

    /// Reads `file`. \throws std::runtime_error with the file, the line and the cause
    explicit SkyhopTraceHelper(const std::string& file);

    /// \return a new node per track, each with a WaypointMobilityModel. Outside its presence
    /// intervals, a node's Wi-Fi interfaces are down and its signals are attenuated, so that it
    /// acknowledges no frame.
    NodeContainer Create() const;

    /// \return the tracks, in the order of the file and of Create's nodes
    const std::vector<Track>& GetTracks() const;

    /// \return the bounding box of all tracks
    Box GetBounds() const;

  private:
    /// Appends `row` to the tracks. \return an error message, or an empty string
    std::string ParseRow(std::string row);

    std::vector<Track> m_tracks;
};

} // namespace ns3

#endif // SKYHOP_TRACE_HELPER_H
