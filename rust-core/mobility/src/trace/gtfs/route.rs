//! The geometry of a sequence of stops, and the path of a run along it.

use super::trip::StopTime;
use crate::frame::compute_metres_per_degree;
use crate::trace::report::TraceReport;
use crate::trajectory::Waypoint;
use crate::vector::Vec3;

/// A shape is rejected if the stops are further from it than this on average, in metres.
const MAX_MEAN_OFFSET: f64 = 200.0;

/// The maximum product of the numbers of stops and shape points for matching.
const MAX_MATCHES: usize = 50_000_000;

pub(super) struct Route {
    /// Longitudes and latitudes, with the metres from the first.
    points: Vec<(Vec3, f64)>,
    /// The metres from the first point to each stop.
    stop_distances: Vec<f64>,
}

impl Route {
    /// Follows `shape` if the stops lie along it, or else straight lines.
    pub fn new(stops: &[Vec3], shape: Option<&[Vec3]>, report: &mut TraceReport) -> Self {
        let scale = compute_metres_per_degree(stops[0].y);
        if let Some(shape) = shape {
            let points = add_cumulative_distances(shape, scale);
            if let Some(stops) = match_stops(stops, &points, scale) {
                return Self {
                    points,
                    stop_distances: stops,
                };
            }
            report.add_count("shapes_that_miss_their_stops", 1);
        }
        let points = add_cumulative_distances(stops, scale);
        Self {
            stop_distances: points.iter().map(|&(_, distance)| distance).collect(),
            points,
        }
    }

    fn get_position(&self, distance: f64) -> Vec3 {
        let next = self.points.partition_point(|point| point.1 <= distance);
        let (from, from_distance) = self.points[next.saturating_sub(1)];
        self.points.get(next).map_or(from, |&(to, to_distance)| {
            from.lerp(
                to,
                (distance - from_distance) / (to_distance - from_distance),
            )
        })
    }

    /// Builds a path with constant speed between timed stops, with all times shifted by `delay`.
    pub fn build_path(&self, stop_times: &[StopTime], delay: f64) -> Vec<Waypoint> {
        let mut path = Vec::new();
        let mut last_departure: Option<(f64, f64)> = None;
        for (index, (stop_time, &distance)) in
            stop_times.iter().zip(&self.stop_distances).enumerate()
        {
            let Some([arrival, departure]) =
                stop_time.times.map(|times| times.map(|time| time + delay))
            else {
                continue;
            };
            let position = self.get_position(distance);
            if let Some((departure_time, start_distance)) = last_departure {
                let remaining_points = &self.points[self
                    .points
                    .partition_point(|point| point.1 <= start_distance)..];
                path.extend(
                    remaining_points
                        .iter()
                        .take_while(|point| point.1 < distance)
                        .map(|&(position, point_distance)| Waypoint {
                            time: (departure_time
                                + (arrival - departure_time) * (point_distance - start_distance)
                                    / (distance - start_distance))
                                .min(arrival),
                            position,
                        }),
                );
                path.push(Waypoint {
                    time: arrival,
                    position,
                });
            }
            if index + 1 < stop_times.len() {
                path.push(Waypoint {
                    time: departure,
                    position,
                });
            }
            last_departure = Some((departure, distance));
        }
        path.dedup_by_key(|point| point.time);
        path
    }
}

fn add_cumulative_distances(points: &[Vec3], scale: Vec3) -> Vec<(Vec3, f64)> {
    let mut distance = 0.0;
    let measure = |(index, &point): (usize, &Vec3)| {
        distance += ((point - points[index.saturating_sub(1)]) * scale).length();
        (point, distance)
    };
    points.iter().enumerate().map(measure).collect()
}

/// Returns each stop's distance along the shape. Routes loop and return on the same street, so this
/// finds the ordered matching with the minimum total offset, not each stop's nearest point.
fn match_stops(stops: &[Vec3], shape: &[(Vec3, f64)], scale: Vec3) -> Option<Vec<f64>> {
    let segments = shape
        .len()
        .checked_sub(1)
        .filter(|&segments| (1..=MAX_MATCHES / stops.len()).contains(&segments))?;
    // A stop's offset from a segment, and the metres along the shape of the nearest point on it.
    let project_stop = |stop: Vec3, segment: usize| {
        let ((from, from_distance), (to, to_distance)) = (shape[segment], shape[segment + 1]);
        let (direction, to_stop) = ((to - from) * scale, (stop - from) * scale);
        let fraction =
            (to_stop.dot(direction) / direction.length_squared().max(1e-12)).clamp(0.0, 1.0);
        (
            (to_stop - direction * fraction).length(),
            from_distance + fraction * (to_distance - from_distance),
        )
    };
    // Per segment: the minimum total offset with the latest stop on it, and that stop's distance.
    let mut totals = vec![(0.0, 0.0); segments];
    let mut previous = Vec::with_capacity(stops.len() * segments);
    for &stop in stops {
        let mut earlier = (f64::INFINITY, 0);
        for (segment, total) in totals.iter_mut().enumerate() {
            let (offset, distance) = project_stop(stop, segment);
            // Staying on a segment costs extra for any distance travelled backwards.
            let same_segment_cost = total.0 + (total.1 - distance).max(0.0);
            let best = if same_segment_cost < earlier.0 {
                (same_segment_cost, segment)
            } else {
                earlier
            };
            if total.0 < earlier.0 {
                earlier = (total.0, segment);
            }
            *total = (best.0 + offset, distance);
            previous.push(best.1 as u32);
        }
    }
    let (mut segment, total) = totals
        .iter()
        .enumerate()
        .min_by(|a, b| a.1.0.total_cmp(&b.1.0))?;
    if total.0 > MAX_MEAN_OFFSET * stops.len() as f64 {
        return None;
    }
    let (mut distances, mut limit) = (vec![0.0; stops.len()], f64::INFINITY);
    for (index, &stop) in stops.iter().enumerate().rev() {
        limit = project_stop(stop, segment).1.min(limit);
        distances[index] = limit;
        segment = previous[index * segments + segment] as usize;
    }
    Some(distances)
}
