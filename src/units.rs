//! Units of length, as files and people name them.

pub(crate) const FOOT_M: f64 = 0.3048;
pub(crate) const SURVEY_FOOT_M: f64 = 1200.0 / 3937.0;
/// About the length of a degree of latitude.
pub(crate) const DEGREE_M: f64 = 111_200.0;

/// Returns the length of a unit in metres, given its name or symbol in any letter case.
pub(crate) fn unit_m(name: &str) -> Option<f64> {
    let letters = name.to_lowercase().replace(|c: char| !c.is_alphanumeric() && !"'\"".contains(c), "");
    let singular = letters.replace("meter", "metre").replace("feet", "foot").replace("inches", "inch");
    Some(
        match singular
            .strip_suffix('s')
            .filter(|stem| stem.len() > 3 && *stem != "footu")
            .unwrap_or(&singular)
        {
            "km" | "kilometre" => 1000.0,
            "m" | "metre" => 1.0,
            "dm" | "decimetre" => 0.1,
            "cm" | "centimetre" => 0.01,
            "mm" | "millimetre" => 0.001,
            "fathom" => 6.0 * FOOT_M,
            "yd" | "yard" => 3.0 * FOOT_M,
            "ft" | "foot" | "internationalfoot" | "'" => FOOT_M,
            "usft" | "ftus" | "footus" | "surveyfoot" | "ussurveyfoot" => SURVEY_FOOT_M,
            "in" | "inch" | "\"" => FOOT_M / 12.0,
            _ => return None,
        },
    )
}
