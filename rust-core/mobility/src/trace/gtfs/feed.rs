//! Reads the stops, shapes and trips of a feed.

use std::collections::{BTreeMap, HashMap};

use super::csv_table::{find_table, for_each_row};
use super::trip::{StopTime, Trip};
use crate::error::Result;
use crate::frame::is_valid_lon_lat;
use crate::text::{parse_number, quote_excerpt};
use crate::timestamp::{SECONDS_PER_DAY, parse_time};
use crate::trace::errors::file_error;
use crate::trace::files::FileSet;
use crate::trace::report::TraceReport;
use crate::vector::Vec3;

/// The maximum number of runs that `frequencies.txt` may expand to.
const MAX_FREQUENCY_RUNS: f64 = 1e7;

/// The latest time of a service day.
const MAX_SERVICE_TIME: f64 = 10.0 * SECONDS_PER_DAY;

pub(super) struct Feed {
    pub stops: Vec<Vec3>,
    pub shapes: BTreeMap<String, Vec<Vec3>>,
    /// The trips whose first and last stops have times.
    pub trips: Vec<Trip>,
}

fn parse_service_time(text: &str) -> Result<f64, String> {
    parse_time(text)
        .filter(|&time| time <= MAX_SERVICE_TIME)
        .ok_or_else(|| format!("{} is not a time like 25:30:00", quote_excerpt(text)))
}

fn parse_integer(text: &str) -> Result<u64, String> {
    let value = parse_number(text).filter(|&value| value >= 0.0 && value.fract() == 0.0);
    value
        .map(|value| value as u64)
        .ok_or_else(|| format!("{} is not a non-negative integer", quote_excerpt(text)))
}

/// Returns `None` if the row has no position.
fn parse_position(lon: &str, lat: &str) -> Result<Option<Vec3>, String> {
    match (parse_number(lon), parse_number(lat)) {
        (Some(lon), Some(lat)) => {
            Ok(is_valid_lon_lat(lon, lat).then_some(Vec3::new(lon, lat, 0.0)))
        }
        _ if lon.is_empty() && lat.is_empty() => Ok(None),
        _ => Err(format!(
            "{}, {} is not a latitude and longitude",
            quote_excerpt(lat),
            quote_excerpt(lon)
        )),
    }
}

impl Feed {
    pub fn read(file_set: &FileSet, report: &mut TraceReport) -> Result<Self> {
        if let Some(name) = ["stops.txt", "trips.txt", "stop_times.txt"]
            .into_iter()
            .find(|name| find_table(file_set, name).is_none())
        {
            return Err(file_error(
                &file_set.path,
                format!("a GTFS feed needs {name}"),
            ));
        }
        let (mut stops, mut stop_indices) = (Vec::new(), HashMap::new());
        for_each_row(
            file_set,
            "stops.txt",
            ["stop_id", "stop_lon", "stop_lat"],
            |[id, lon, lat]| {
                let position = parse_position(lon, lat)?;
                stop_indices.insert(id.to_string(), position.map(|_| stops.len()));
                stops.extend(position);
                Ok(())
            },
        )?;

        let (mut trips, mut trip_indices) = (Vec::new(), HashMap::new());
        for_each_row(
            file_set,
            "trips.txt",
            ["trip_id", "service_id", "shape_id?"],
            |[id, service, shape]| {
                trip_indices.insert(id.to_string(), trips.len());
                trips.push(Trip {
                    id: id.into(),
                    service: service.into(),
                    shape: shape.into(),
                    stop_times: Vec::new(),
                    frequencies: Vec::new(),
                });
                Ok(())
            },
        )?;
        let get_trip_index = |id: &str| {
            trip_indices
                .get(id)
                .copied()
                .ok_or_else(|| format!("trips.txt has no trip {}", quote_excerpt(id)))
        };

        let columns = [
            "trip_id",
            "stop_sequence",
            "stop_id",
            "arrival_time",
            "departure_time",
        ];
        for_each_row(
            file_set,
            "stop_times.txt",
            columns,
            |[trip, sequence, stop, arrival, departure]| {
                // On-demand services serve zones, and leave `stop_id` empty.
                let found = if stop.is_empty() {
                    Some(&None)
                } else {
                    stop_indices.get(stop)
                };
                let Some(stop) = *found
                    .ok_or_else(|| format!("stops.txt has no stop {}", quote_excerpt(stop)))?
                else {
                    report.add_count("without_position", 1);
                    return Ok(());
                };
                let times = match (arrival, departure) {
                    ("", "") => None,
                    ("", only) | (only, "") => Some([parse_service_time(only)?; 2]),
                    _ => Some([parse_service_time(arrival)?, parse_service_time(departure)?]),
                };
                trips[get_trip_index(trip)?].stop_times.push(StopTime {
                    sequence: parse_integer(sequence)?,
                    stop,
                    times,
                });
                Ok(())
            },
        )?;

        let mut run_count = 0.0;
        let columns = ["trip_id", "start_time", "end_time", "headway_secs"];
        for_each_row(
            file_set,
            "frequencies.txt",
            columns,
            |[trip, start, end, headway]| {
                let headway = Some(parse_integer(headway)?)
                    .filter(|&seconds| seconds > 0)
                    .ok_or("the headway is 0")?;
                let (start, end, headway) = (
                    parse_service_time(start)?,
                    parse_service_time(end)?,
                    headway as f64,
                );
                run_count += (end - start).max(0.0) / headway;
                if run_count > MAX_FREQUENCY_RUNS {
                    return Err(format!(
                        "the frequencies expand to more than the limit of {MAX_FREQUENCY_RUNS} runs"
                    ));
                }
                trips[get_trip_index(trip)?]
                    .frequencies
                    .push([start, end, headway]);
                Ok(())
            },
        )?;

        let trip_count = trips.len();
        trips.retain_mut(|trip| trip.normalise_stop_times(report));
        report.add_count("trips_without_times", trip_count - trips.len());
        Ok(Self {
            stops,
            shapes: read_shapes(file_set)?,
            trips,
        })
    }
}

fn read_shapes(file_set: &FileSet) -> Result<BTreeMap<String, Vec<Vec3>>> {
    let mut shapes = BTreeMap::<String, Vec<(u64, Vec3)>>::new();
    let columns = [
        "shape_id",
        "shape_pt_sequence",
        "shape_pt_lon",
        "shape_pt_lat",
    ];
    for_each_row(
        file_set,
        "shapes.txt",
        columns,
        |[id, sequence, lon, lat]| {
            let sequence = parse_integer(sequence)?;
            shapes
                .entry(id.into())
                .or_default()
                .extend(parse_position(lon, lat)?.map(|point| (sequence, point)));
            Ok(())
        },
    )?;
    let sort_points = |(id, mut points): (String, Vec<(u64, Vec3)>)| {
        points.sort_by_key(|&(sequence, _)| sequence);
        (id, points.into_iter().map(|(_, point)| point).collect())
    };
    Ok(shapes.into_iter().map(sort_points).collect())
}
