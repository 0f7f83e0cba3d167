//! EPSG's geodetic datums, and their shifts to WGS 84. A datum may have a different shift in each area.
//!
//! Only Helmert transformations are used. Grid-based shifts are more accurate by a few metres, but no grids
//! are bundled.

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
/// The semi-major axis of WGS 84 and GRS 80. Nearly every datum that was measured by satellite has this axis.
pub(super) const MODERN_AXIS_M: f64 = 6_378_137.0;
/// A datum within this distance of WGS 84, such as ETRS89, is treated as WGS 84.
const WGS84_TOLERANCE_M: f64 = 3.0;

/// A Helmert transformation to WGS 84, and its areas of use.
pub(super) struct DatumShift {
    parameters: HelmertParams,
    areas: Vec<AreaOfUse>,
}

/// The shifts of each datum, by the datum's EPSG code and with the best shift first.
static SHIFTS: LazyLock<FxHashMap<u32, Vec<DatumShift>>> = LazyLock::new(|| {
    // The registry cannot be enumerated, but all of its operation codes are in this range.
    let mut all: Vec<_> = (1000..20_000)
        .filter_map(|code| lookup_operation(CoordinateOperationId(code)))
        .filter(|operation| !operation.deprecated)
        .filter_map(|mut operation| {
            let helmert = helmert_of(&operation)?;
            if operation.source_datum_epsg != Some(WGS84) {
                return Some((helmert, operation));
            }
            std::mem::swap(&mut operation.source_datum_epsg, &mut operation.target_datum_epsg);
            Some((helmert.inverse(), operation))
        })
        .collect();
    let is_direct = |operation: &CoordinateOperation| operation.target_datum_epsg == Some(WGS84);
    let far_datums: Vec<_> = (all.iter())
        .filter(|(helmert, operation)| {
            is_direct(operation) && helmert.dx().hypot(helmert.dy()).hypot(helmert.dz()) > WGS84_TOLERANCE_M
        })
        .map(|(_, operation)| operation.source_datum_epsg)
        .collect();
    let is_modern = |datum: Option<u32>| {
        datum
            .and_then(lookup_datum_epsg)
            .is_some_and(|datum| datum.ellipsoid().semi_major_axis() == MODERN_AXIS_M)
    };
    // Keep the shifts to WGS 84, and those from an older datum to a stand-in for WGS 84. Shifts between
    // modern datums are slight, and the registry has some of them in the wrong unit.
    all.retain(|(_, operation)| {
        let (source, target) = (operation.source_datum_epsg, operation.target_datum_epsg);
        is_direct(operation) || (!is_modern(source) && is_modern(target) && !far_datums.contains(&target))
    });
    // Rank the shifts as PROJ does.
    all.sort_by_key(|(_, operation)| {
        let accuracy_mm = operation.accuracy.map_or(u64::MAX, |accuracy| (accuracy.meters * 1e3) as u64);
        (!is_direct(operation), operation.superseded, accuracy_mm, total_area(&operation.areas_of_use))
    });
    let mut shifts = FxHashMap::<_, Vec<_>>::default();
    for (parameters, operation) in all {
        let shift = DatumShift { parameters, areas: operation.areas_of_use.into_vec() };
        shifts.entry(operation.source_datum_epsg.unwrap_or(0)).or_default().push(shift);
    }
    shifts
});

impl DatumShift {
    pub fn covers(&self, lon_lat_deg: DVec2) -> bool {
        let lon = (lon_lat_deg.x + 180.0).rem_euclid(360.0) - 180.0;
        self.areas.iter().any(|area| area.contains_point(Coord::new(lon, lon_lat_deg.y)))
    }

    /// Returns the shift as the `+towgs84` parameter of a PROJ string.
    pub fn to_proj(&self) -> String {
        let helmert = self.parameters;
        let numbers = [
            helmert.dx(),
            helmert.dy(),
            helmert.dz(),
            helmert.rx(),
            helmert.ry(),
            helmert.rz(),
            helmert.ds(),
        ];
        format!("+towgs84={}", numbers.map(|number| (number + 0.0).to_string()).join(","))
    }
}

pub(super) fn shifts_of(datum: u32) -> &'static [DatumShift] {
    SHIFTS.get(&datum).map_or(&[], Vec::as_slice)
}

/// Returns the datum's shift with the largest area of use, which is the fallback where no shift applies.
pub(super) fn widest_shift(datum: u32) -> Option<&'static DatumShift> {
    shifts_of(datum).iter().rev().max_by_key(|shift| total_area(&shift.areas))
}

/// Returns the datum that has the `+towgs84` shift of a PROJ string. The datum's other shifts can then be
/// used in the areas where they are better.
pub(super) fn with_shift_of(proj: &str) -> Option<u32> {
    let stated = proj.split(' ').find(|word| word.starts_with("+towgs84=") && !word.contains("=0,0,0"))?;
    let has_stated = |shifts: &[DatumShift]| shifts.iter().any(|shift| shift.to_proj() == stated);
    SHIFTS.iter().filter(|(_, shifts)| has_stated(shifts)).map(|(datum, _)| *datum).min()
}

/// Returns a datum's ellipsoid and widest shift, as parameters of a PROJ string.
pub(super) fn to_proj(datum: u32) -> Option<String> {
    if datum == WGS84 {
        return Some("+datum=WGS84".to_owned());
    }
    let ellipsoid = lookup_datum_epsg(datum)?.ellipsoid();
    let shift = widest_shift(datum).map(DatumShift::to_proj).unwrap_or_default();
    Some(format!("+a={} +b={} {shift}", ellipsoid.semi_major_axis(), ellipsoid.b()).trim_end().to_owned())
}

/// Returns the prime meridian in a name such as `NTF (Paris)`. The registry records it nowhere else.
pub(super) fn meridian_in(name: &str) -> Option<String> {
    let city = name.strip_suffix(')')?.rsplit_once('(')?.1.to_lowercase();
    let is_meridian = city.bytes().all(|byte| byte.is_ascii_lowercase())
        && Proj::from_proj_string(&format!("+proj=longlat +ellps=WGS84 +pm={city}")).is_ok();
    is_meridian.then_some(city)
}

/// Returns an operation as one Helmert transformation, if it is one or a chain of them.
fn helmert_of(operation: &CoordinateOperation) -> Option<HelmertParams> {
    match &operation.method {
        OperationMethod::Helmert { params } => Some(*params),
        OperationMethod::Concatenated { steps } => {
            // The registry leaves out a first step to the Greenwich meridian. The CRS's prime meridian does
            // that step instead.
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

/// Returns the total size of `areas`, in square minutes of arc.
fn total_area(areas: &[AreaOfUse]) -> u64 {
    let size = |area: &AreaOfUse| {
        let width = area.east - area.west + if area.east < area.west { 360.0 } else { 0.0 };
        3600.0 * width * (area.north - area.south)
    };
    areas.iter().map(size).sum::<f64>() as u64
}
