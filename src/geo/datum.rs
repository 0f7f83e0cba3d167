//! EPSG's geodetic datums, and the shifts that take each to WGS 84 in one area or another.
//!
//! Only Helmert shifts are used. Those that need a grid are more exact by a few metres, but no grids are at hand.

use std::sync::LazyLock;

use glam::DVec2;
use proj_core::{
    AreaOfUse, Coord, CoordinateOperation, CoordinateOperationId, HelmertParams, OperationMethod,
    OperationStepDirection, lookup_datum_epsg, lookup_operation,
};
use proj4rs::Proj;
use rustc_hash::FxHashMap;

pub(super) const WGS84: u32 = 6326;
pub(super) const NAD27: u32 = 6267;
/// The semi-major axis of WGS 84 and GRS 80, which nearly every datum that was measured by satellite has.
pub(super) const MODERN_AXIS_M: f64 = 6_378_137.0;
/// A datum this near to WGS 84, such as ETRS89, stands in for it.
const SAME_PLACE_M: f64 = 3.0;

pub(super) struct Shift {
    parameters: HelmertParams,
    areas: Vec<AreaOfUse>,
}

/// For each datum, with the best first.
static SHIFTS: LazyLock<FxHashMap<u32, Vec<Shift>>> = LazyLock::new(|| {
    // The registry cannot be listed, but all its codes for operations are in this range.
    let mut all: Vec<_> = (1000..20_000)
        .filter_map(|code| lookup_operation(CoordinateOperationId(code)))
        .filter(|operation| !operation.deprecated)
        .filter_map(|mut operation| {
            let by = helmert_of(&operation)?;
            if operation.source_datum_epsg != Some(WGS84) {
                return Some((by, operation));
            }
            std::mem::swap(&mut operation.source_datum_epsg, &mut operation.target_datum_epsg);
            Some((by.inverse(), operation))
        })
        .collect();
    let is_direct = |operation: &CoordinateOperation| operation.target_datum_epsg == Some(WGS84);
    let far_datums: Vec<_> = (all.iter())
        .filter(|(by, operation)| {
            is_direct(operation) && by.dx().hypot(by.dy()).hypot(by.dz()) > SAME_PLACE_M
        })
        .map(|(_, operation)| operation.source_datum_epsg)
        .collect();
    let is_modern = |datum: Option<u32>| {
        datum
            .and_then(lookup_datum_epsg)
            .is_some_and(|datum| datum.ellipsoid().semi_major_axis() == MODERN_AXIS_M)
    };
    // Shifts between modern datums are slight, and the registry has some in the wrong unit.
    all.retain(|(_, operation)| {
        let (source, target) = (operation.source_datum_epsg, operation.target_datum_epsg);
        is_direct(operation) || (!is_modern(source) && is_modern(target) && !far_datums.contains(&target))
    });
    // As PROJ ranks them.
    all.sort_by_key(|(_, operation)| {
        let accuracy_mm = operation.accuracy.map_or(u64::MAX, |accuracy| (accuracy.meters * 1e3) as u64);
        (!is_direct(operation), operation.superseded, accuracy_mm, size_of(&operation.areas_of_use))
    });
    let mut shifts = FxHashMap::<_, Vec<_>>::default();
    for (parameters, operation) in all {
        let shift = Shift { parameters, areas: operation.areas_of_use.into_vec() };
        shifts.entry(operation.source_datum_epsg.unwrap_or(0)).or_default().push(shift);
    }
    shifts
});

impl Shift {
    pub fn covers(&self, lon_lat_deg: DVec2) -> bool {
        let lon = (lon_lat_deg.x + 180.0).rem_euclid(360.0) - 180.0;
        self.areas.iter().any(|area| area.contains_point(Coord::new(lon, lon_lat_deg.y)))
    }

    /// As a part of a PROJ string.
    pub fn to_proj(&self) -> String {
        let by = self.parameters;
        let numbers = [by.dx(), by.dy(), by.dz(), by.rx(), by.ry(), by.rz(), by.ds()];
        format!("+towgs84={}", numbers.map(|number| (number + 0.0).to_string()).join(","))
    }
}

pub(super) fn shifts_of(datum: u32) -> &'static [Shift] {
    SHIFTS.get(&datum).map_or(&[], Vec::as_slice)
}

/// The shift for where no other applies: that of the largest area.
pub(super) fn widest_shift(datum: u32) -> Option<&'static Shift> {
    shifts_of(datum).iter().rev().max_by_key(|shift| size_of(&shift.areas))
}

/// The datum that has the same shift as a PROJ string, so that its other shifts can serve where they are better.
pub(super) fn with_shift_of(proj: &str) -> Option<u32> {
    let stated = proj.split(' ').find(|word| word.starts_with("+towgs84=") && !word.contains("=0,0,0"))?;
    let has_it = |shifts: &[Shift]| shifts.iter().any(|shift| shift.to_proj() == stated);
    SHIFTS.iter().filter(|(_, shifts)| has_it(shifts)).map(|(datum, _)| *datum).min()
}

/// A datum's ellipsoid and widest shift, as parts of a PROJ string.
pub(super) fn to_proj(datum: u32) -> Option<String> {
    if datum == WGS84 {
        return Some("+datum=WGS84".to_owned());
    }
    let ellipsoid = lookup_datum_epsg(datum)?.ellipsoid();
    let shift = widest_shift(datum).map(Shift::to_proj).unwrap_or_default();
    Some(format!("+a={} +b={} {shift}", ellipsoid.semi_major_axis(), ellipsoid.b()).trim_end().to_owned())
}

/// The registry keeps a prime meridian nowhere but in names, as in `NTF (Paris)`.
pub(super) fn meridian_in(name: &str) -> Option<String> {
    let city = name.strip_suffix(')')?.rsplit_once('(')?.1.to_lowercase();
    let is_meridian = city.bytes().all(|byte| byte.is_ascii_lowercase())
        && Proj::from_proj_string(&format!("+proj=longlat +ellps=WGS84 +pm={city}")).is_ok();
    is_meridian.then_some(city)
}

fn helmert_of(operation: &CoordinateOperation) -> Option<HelmertParams> {
    match &operation.method {
        OperationMethod::Helmert { params } => Some(*params),
        OperationMethod::Concatenated { steps } => {
            // The registry leaves out a first step to Greenwich, which the CRS's prime meridian makes instead.
            let starts_elsewhere = operation.name.split(" to ").next().and_then(meridian_in).is_some();
            steps.iter().skip(starts_elsewhere.into()).try_fold(HelmertParams::identity(), |all, step| {
                let next = helmert_of(&lookup_operation(step.operation_id)?)?;
                let is_forward = step.direction == OperationStepDirection::Forward;
                all.compose_approx(&if is_forward { next } else { next.inverse() }).ok()
            })
        }
        _ => None,
    }
}

/// In square minutes of arc.
fn size_of(areas: &[AreaOfUse]) -> u64 {
    let size = |area: &AreaOfUse| {
        let width = area.east - area.west + if area.east < area.west { 360.0 } else { 0.0 };
        3600.0 * width * (area.north - area.south)
    };
    areas.iter().map(size).sum::<f64>() as u64
}
