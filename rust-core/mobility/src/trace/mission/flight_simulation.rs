//! Executes a mission's commands as straight legs, with altitudes relative to its home.

use std::collections::{BTreeMap, BTreeSet};
use std::f64::consts::TAU;

use super::items::{DEFAULT_SPEED, Mission, MissionItem};
use crate::error::Result;
use crate::frame::compute_metres_per_degree;
use crate::trajectory::Waypoint;
use crate::vector::Vec3;

// MAVLink's commands.
pub(super) const WAYPOINT: u32 = 16;
const LOITER_UNLIMITED: u32 = 17;
const LOITER_TURNS: u32 = 18;
const LOITER_TIME: u32 = 19;
const RETURN_TO_LAUNCH: u32 = 20;
pub(super) const LAND: u32 = 21;
const TAKEOFF: u32 = 22;
const LOITER_TO_ALTITUDE: u32 = 31;
const ARC_WAYPOINT: u32 = 36;
const SPLINE_WAYPOINT: u32 = 82;
const VTOL_TAKEOFF: u32 = 84;
const VTOL_LAND: u32 = 85;
const DELAY: u32 = 93;
const PAYLOAD_PLACE: u32 = 94;
const JUMP: u32 = 177;
const CHANGE_SPEED: u32 = 178;

/// The default maximum rate of climb and descent, in metres per second.
const DEFAULT_VERTICAL_SPEED: f64 = 3.0;

/// The radius of a plane's loiter that specifies none, in metres: PX4's default `NAV_LOITER_RAD`.
const DEFAULT_LOITER_RADIUS: f64 = 80.0;

/// The number of legs that approximate a circle.
const POLYGON_SIDES: f64 = 24.0;

/// The maximum number of commands executed, and of legs flown, in one flight.
const MAX_STEPS: usize = 5_000_000;

pub(super) struct Flight {
    pub path: Vec<Waypoint>,
    /// The time at which the mission ends, or first repeats if it loops infinitely.
    pub end: f64,
    pub notes: Vec<String>,
}

struct Drone {
    home: Vec3,
    scale: Vec3,
    speed: f64,
    climb_speed: f64,
    descent_speed: f64,
    is_fixed_wing: bool,
    /// The time after which a loiter is not simulated.
    until: f64,
    current: Waypoint,
    path: Vec<Waypoint>,
    leg_count: usize,
}

/// Whether the command's last three parameters are a target position.
pub(super) fn is_navigation_command(command: u32) -> bool {
    matches!(
        command,
        WAYPOINT
            ..=LOITER_TIME
                | LAND
                | TAKEOFF
                | LOITER_TO_ALTITUDE
                | ARC_WAYPOINT
                | PAYLOAD_PLACE
                | SPLINE_WAYPOINT
                | VTOL_TAKEOFF
                | VTOL_LAND
    )
}

/// Simulates at most `until` seconds. A `fixed_speed` overrides the mission's own speed.
pub(super) fn simulate_flight(
    mission: &Mission,
    home: Vec3,
    fixed_speed: Option<f64>,
    until: f64,
) -> Result<Flight, String> {
    let current = Waypoint {
        time: 0.0,
        position: Vec3::new(home.x, home.y, 0.0),
    };
    let speed = fixed_speed.or(mission.speed).unwrap_or(DEFAULT_SPEED);
    let mut drone = Drone {
        home,
        scale: compute_metres_per_degree(home.y),
        speed,
        climb_speed: DEFAULT_VERTICAL_SPEED,
        descent_speed: DEFAULT_VERTICAL_SPEED,
        is_fixed_wing: mission.is_fixed_wing,
        until,
        current,
        path: vec![current],
        leg_count: 0,
    };
    let items = &mission.items;
    let indices: BTreeMap<_, _> = items
        .iter()
        .enumerate()
        .map(|(index, item)| (item.id, index))
        .collect();
    // Per item: its execution count and the time of its last execution.
    let mut visits = vec![(0.0, f64::NAN); items.len()];
    let (mut next, mut infinite_loop, mut ignored_commands) = (0, None, BTreeSet::new());
    let mut final_loiter_radius = 0.0;
    for step in 0.. {
        let Some(item) = items.get(next).filter(|_| drone.current.time <= until) else {
            break;
        };
        if drone.leg_count.max(step) >= MAX_STEPS {
            return Err(format!(
                "the mission loops through more than the limit of {MAX_STEPS} commands or legs"
            ));
        }
        let (count, last) = visits[next];
        visits[next] = (count + 1.0, drone.current.time);
        next += 1;
        let [first, second, ..] = item.parameters;
        match item.command {
            JUMP if second < 0.0 || count < second => {
                if second < 0.0 && count > 0.0 {
                    infinite_loop.get_or_insert((item.id, last));
                    if last == drone.current.time {
                        break;
                    }
                }
                next = *indices.get(&(first as u32)).ok_or(format!(
                    "item {} jumps to item {first}, which does not exist",
                    item.id
                ))?;
            }
            // The first parameter is 0 for airspeed, 1 for ground speed, 2 for climb and 3 for
            // descent. A speed of -2 restores the default, and -1 changes nothing.
            CHANGE_SPEED if second > 0.0 || second == -2.0 => {
                let value = (second > 0.0).then_some(second);
                match first {
                    2.0 => drone.climb_speed = value.unwrap_or(DEFAULT_VERTICAL_SPEED),
                    3.0 => drone.descent_speed = value.unwrap_or(DEFAULT_VERTICAL_SPEED),
                    _ => drone.speed = fixed_speed.or(value).unwrap_or(speed),
                }
            }
            JUMP | CHANGE_SPEED => {}
            DELAY if first >= 0.0 => drone.loiter(first, 0.0),
            RETURN_TO_LAUNCH => {
                drone.land_at(home);
                break;
            }
            command if is_navigation_command(command) => {
                drone.execute_navigation(item)?;
                if command == LOITER_UNLIMITED {
                    final_loiter_radius = item.parameters[2];
                    break;
                }
            }
            command => drop(ignored_commands.insert(command)),
        }
    }

    let mut notes = Vec::new();
    if !ignored_commands.is_empty() {
        let commands: Vec<_> = ignored_commands.iter().map(u32::to_string).collect();
        notes.push(format!(
            "these commands hold no path: {}",
            commands.join(", ")
        ));
    }
    if let Some((id, _)) = infinite_loop {
        notes.push(format!("the jump at item {id} repeats without end"));
    }
    let unreached = items
        .iter()
        .zip(&visits)
        .filter(|(item, visit)| is_navigation_command(item.command) && visit.0 == 0.0)
        .count();
    if unreached > 0 && (infinite_loop.is_some() || drone.current.time <= until) {
        notes.push(format!("{unreached} navigation items are never reached"));
    }
    let end = infinite_loop.map_or(drone.current.time, |(_, time)| time);
    if drone.is_fixed_wing {
        drone.loiter(f64::INFINITY, final_loiter_radius);
    }
    Ok(Flight {
        end,
        path: drone.path,
        notes,
    })
}

impl Drone {
    fn execute_navigation(&mut self, item: &MissionItem) -> Result<(), String> {
        let [first, _, radius, .., altitude] = item.parameters;
        let mut target = item.get_target().unwrap_or(self.current.position);
        target.z = match item.frame {
            // Autopilots interpret an altitude of 0 as the current altitude.
            _ if altitude == 0.0 => self.current.position.z,
            _ if item.is_above_sea_level() => altitude - self.home.z,
            // Relative to home, or to the terrain, which is assumed to be flat.
            3 | 6 | 10 | 11 => altitude,
            frame => {
                return Err(format!(
                    "item {} is in frame {frame}, which is not one of latitude and longitude",
                    item.id
                ));
            }
        };
        match item.command {
            LAND | VTOL_LAND => self.land_at(target),
            TAKEOFF | VTOL_TAKEOFF if !self.is_fixed_wing => {
                self.fly_to(Vec3::new(
                    self.current.position.x,
                    self.current.position.y,
                    target.z,
                ));
                self.fly_to(target);
            }
            _ => self.fly_to(target),
        }
        match item.command {
            // MAVLink specifies that a plane ignores a waypoint's hold time.
            WAYPOINT | SPLINE_WAYPOINT if !self.is_fixed_wing => self.advance_time(first),
            LOITER_TIME => self.loiter(first, radius),
            LOITER_TURNS => self.fly_circles(first.min(255.0), radius, f64::INFINITY),
            _ => {}
        }
        Ok(())
    }

    fn land_at(&mut self, target: Vec3) {
        if !self.is_fixed_wing {
            self.fly_to(Vec3::new(target.x, target.y, self.current.position.z));
        }
        self.fly_to(Vec3::new(target.x, target.y, 0.0));
    }

    /// Hovers for `seconds`; an airborne plane circles at `radius` instead.
    fn loiter(&mut self, seconds: f64, radius: f64) {
        let end = self.current.time + seconds;
        if self.is_fixed_wing && self.current.position.z > 0.0 {
            self.fly_circles(f64::INFINITY, radius, end.min(self.until));
        } else if end.is_finite() {
            self.advance_time(seconds);
        }
    }

    /// Flies `turns` circles around the current position, clockwise if `radius` is positive, or
    /// until the first corner after the time `end`.
    fn fly_circles(&mut self, turns: f64, radius: f64, end: f64) {
        let radius = if self.is_fixed_wing && radius.abs() < 1.0 {
            DEFAULT_LOITER_RADIUS
        } else {
            radius
        };
        let centre = self.current.position;
        for corner in 0..=(turns * POLYGON_SIDES) as u32 {
            if self.current.time >= end || self.leg_count >= MAX_STEPS {
                break;
            }
            let (east, north) = libm::sincos(TAU * f64::from(corner) / POLYGON_SIDES);
            self.fly_to(centre + Vec3::new(east * radius, north * radius.abs(), 0.0) / self.scale);
        }
    }

    fn fly_to(&mut self, position: Vec3) {
        let displacement = (position - self.current.position) * self.scale;
        self.current.position = position;
        self.leg_count += 1;
        let vertical_speed = if displacement.z > 0.0 {
            self.climb_speed
        } else {
            self.descent_speed
        };
        self.advance_time(
            (displacement.length() / self.speed).max(displacement.z.abs() / vertical_speed),
        );
    }

    fn advance_time(&mut self, seconds: f64) {
        if seconds > 0.0 {
            self.current.time += seconds;
            self.path.push(self.current);
        }
    }
}
