//! Chooses the variable of a NetCDF file that holds heights.

use netcdf_reader::{NcAttribute, NcFile, NcGroup, NcType, NcVariable};

use crate::source::raster::{Fault, Outcome};
use crate::units::unit_m;

/// CF's standard names for a height or a depth start with one of these.
const STANDARD_NAMES: [&str; 7] = [
    "altitude",
    "height",
    "surface_altitude",
    "surface_height",
    "bedrock_altitude",
    "sea_floor_depth",
    "depth",
];
const USUAL_NAMES: [&str; 22] = [
    "z",
    "elevation",
    "elev",
    "height",
    "hgt",
    "altitude",
    "alt",
    "dem",
    "dtm",
    "dsm",
    "topo",
    "topography",
    "bathymetry",
    "bathy",
    "depth",
    "orog",
    "orography",
    "surface",
    "bed",
    "rose",
    "terrain",
    "band1",
];
/// The variables of a grid in GMT's older layout, whose values are one long row.
pub(super) const GMT_VARIABLES: [&str; 4] = ["x_range", "y_range", "dimension", "spacing"];

/// A variable that is a grid.
pub(super) struct GridVariable<'a> {
    pub variable: &'a NcVariable,
    /// The groups that it is in, from the root, each with the prefix of the paths in it.
    groups: Vec<(String, &'a NcGroup)>,
}

pub(super) fn damaged(error: netcdf_reader::Error) -> Fault {
    if error.to_string().contains("unsupported filter:") {
        let remedy = "`nccopy -F none -d1` rewrites it with one that is";
        return format!("it is compressed with a plug-in that is not built in ({error:.300}); {remedy}")
            .into();
    }
    format!("it is damaged, or not a NetCDF file ({error:.300})").into()
}

pub(super) fn text_in(attributes: &[NcAttribute], name: &str) -> Option<String> {
    let text = attributes.iter().find(|own| own.name.eq_ignore_ascii_case(name))?.value.as_string()?;
    Some(text.trim_matches(|c: char| c.is_whitespace() || c == '\0').to_owned())
        .filter(|text| !text.is_empty())
}

pub(super) fn numbers_in(attributes: &[NcAttribute], name: &str) -> Vec<f64> {
    let found = attributes.iter().find(|own| own.name == name).and_then(|own| own.value.as_f64_vec());
    found.unwrap_or_else(|| Vec::from_iter(text_in(attributes, name).and_then(|text| text.parse().ok())))
}

pub(super) fn number_in(attributes: &[NcAttribute], name: &str) -> Option<f64> {
    numbers_in(attributes, name).first().copied()
}

impl<'a> GridVariable<'a> {
    pub fn path(&self) -> String {
        format!("{}{}", self.groups.last().map_or("", |(prefix, _)| prefix), self.variable.name)
    }

    /// The variables that it can refer to, nearest first, with their paths.
    pub fn neighbours(&self) -> impl Iterator<Item = (String, &'a NcVariable)> {
        let groups = self.groups.iter().rev();
        groups.flat_map(|(prefix, group)| {
            group.variables.iter().map(move |own| (format!("{prefix}{}", own.name), own))
        })
    }

    pub fn neighbour(&self, name: &str) -> Option<&'a NcVariable> {
        self.neighbours().map(|(_, own)| own).find(|own| own.name == name)
    }

    pub fn names_depth(&self) -> bool {
        let standard_name = text_in(&self.variable.attributes, "standard_name").unwrap_or_default();
        standard_name.contains("depth") || self.variable.name.to_lowercase().contains("depth")
    }

    fn has_standard_name(&self) -> bool {
        let name = text_in(&self.variable.attributes, "standard_name").unwrap_or_default().to_lowercase();
        // A modifier after a space makes it another quantity, such as a standard error.
        !name.contains(' ') && STANDARD_NAMES.iter().any(|own| name.starts_with(own))
    }

    fn has_usual_name(&self) -> bool {
        USUAL_NAMES.contains(&self.variable.name.to_lowercase().as_str())
    }

    /// Whether it states a unit that is known to be no length.
    fn is_other_quantity(&self) -> bool {
        let unit = text_in(&self.variable.attributes, "units");
        unit.is_some_and(|unit| unit_m(&unit).is_none() && !unit.to_lowercase().starts_with("met"))
    }
}

/// Returns the variable that is `asked` for or else holds heights, and any notice about that choice.
pub(super) fn choose<'a>(file: &'a NcFile, asked: Option<&str>) -> Outcome<(GridVariable<'a>, Vec<String>)> {
    let mut grids = Vec::new();
    collect_grids(vec![(String::new(), file.root_group().map_err(damaged)?)], &mut grids);
    let list =
        |grids: &[&GridVariable]| Vec::from_iter(grids.iter().take(40).map(|grid| grid.path())).join(", ");
    let all: Vec<_> = grids.iter().collect();
    if all.is_empty() {
        return Err(Fault::NoTerrain("it has no variable that is a grid".to_owned()));
    }
    let passing =
        |test: &dyn Fn(&GridVariable) -> bool| Vec::from_iter(all.iter().copied().filter(|grid| test(grid)));
    // The first of these lists that has any decides.
    let candidates = match asked.map(|name| name.trim_start_matches('/')) {
        Some(name) => vec![
            passing(&|grid| grid.path() == name),
            passing(&|grid| grid.variable.name.eq_ignore_ascii_case(name)),
        ],
        None => vec![
            passing(&|grid| grid.has_standard_name()),
            passing(&|grid| grid.has_usual_name()),
            passing(&|grid| !grid.is_other_quantity()),
        ],
    };
    let path = match (&candidates.into_iter().find(|found| !found.is_empty()).unwrap_or_default()[..], asked)
    {
        ([only], _) => only.path(),
        ([], Some(name)) => {
            return Err(format!("it has no grid named {name:.60?}, only {}", list(&all)).into());
        }
        ([], None) => {
            return Err(Fault::NoTerrain(format!(
                "none of its grids ({}) looks like heights; --variable names one",
                list(&all)
            )));
        }
        (several, _) => {
            return Err(format!("any of {} may be its heights; --variable names one", list(several)).into());
        }
    };
    let others: Vec<_> = all.iter().copied().filter(|grid| grid.path() != path).collect();
    let notice = format!(
        "its variable {path} is taken as the heights, and not {}; --variable changes that",
        list(&others)
    );
    let notices = Vec::from_iter((asked.is_none() && !others.is_empty()).then_some(notice));
    let index = grids.iter().position(|grid| grid.path() == path).unwrap_or(0);
    Ok((grids.swap_remove(index), notices))
}

/// Adds the grids of the last of `groups`, and of the groups within it.
fn collect_grids<'a>(groups: Vec<(String, &'a NcGroup)>, grids: &mut Vec<GridVariable<'a>>) {
    let Some(&(ref prefix, group)) = groups.last() else { return };
    let is_gmt = GMT_VARIABLES.iter().all(|name| group.variable(name).is_some());
    let is_named_by = |attribute: &str, name: &str| {
        let mut lists = group.variables.iter().filter_map(|other| text_in(&other.attributes, attribute));
        lists.any(|list| list.split_whitespace().any(|word| word == name))
    };
    for variable in &group.variables {
        let is_numeric =
            variable.dtype.is_primitive() && !matches!(variable.dtype, NcType::Char | NcType::String);
        let is_coordinate =
            ["coordinates", "bounds"].iter().any(|attribute| is_named_by(attribute, &variable.name));
        if is_numeric && !is_coordinate && (variable.ndim() >= 2 || (is_gmt && variable.name == "z")) {
            grids.push(GridVariable { variable, groups: groups.clone() });
        }
    }
    for inner in &group.groups {
        let name = inner.name.rsplit('/').next().unwrap_or_default();
        collect_grids([groups.clone(), vec![(format!("{prefix}{name}/"), inner)]].concat(), grids);
    }
}
