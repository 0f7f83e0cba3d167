//! Tells conifers from broadleaves by a species' name, in Latin, English and some other languages, or by its
//! code.

use super::LeafType;
use crate::text::{number, spells};

/// Names of conifers. A name of five letters or more also matches at the end of a word, as in `Waldkiefer`.
const CONIFERS: &str = "conifer conifers coniferous needleleaved needleleaf softwood evergreen nadelholz nadelbaum \
    abies picea pinus larix pseudotsuga tsuga thuja cedrus cupressus chamaecyparis juniperus taxus taxodium sequoia \
    sequoiadendron metasequoia cryptomeria calocedrus callitropsis araucaria podocarpus agathis callitris \
    fir spruce pine larch tamarack hemlock cedar cypress juniper yew redwood douglas douglasfir pinyon lodgepole \
    ponderosa sitka loblolly fichte tanne kiefer föhre lärche laerche douglasie eibe arve zirbe sapin épicéa epicea pin \
    mélèze meleze pino abeto abete larice gran tall furu kuusi mänty świerk sosna smrk borovice \
    psme tshe tsme tsca thpl thoc laoc lala cade sese segi chno tabr piab pisy lade";
const BROADLEAVES: &str = "broadleaf broadleaves broadleaved deciduous hardwood laubholz laubbaum \
    quercus fagus betula acer fraxinus alnus populus salix tilia ulmus carpinus castanea prunus malus pyrus sorbus \
    platanus robinia juglans carya corylus aesculus eucalyptus acacia olea ilex crataegus liriodendron liquidambar \
    magnolia nothofagus oak beech birch maple ash alder aspen poplar cottonwood willow lime linden elm hornbeam \
    chestnut cherry apple pear rowan plane sycamore locust walnut hickory hazel gum olive holly hawthorn \
    eiche buche birke ahorn esche erle pappel weide linde ulme kirsche chêne chene hêtre hetre bouleau érable frêne \
    roble haya björk bok ek koivu haapa";
/// The genus prefixes of four-letter codes, such as `PIPO`, and of five-letter codes, such as `Pinsy`.
const CONIFER_CODES: &str = "ab pi ju abi pic pin lar";
const BROADLEAF_CODES: &str = "qu fa be ac fr al po sa ul ti que fag bet ace fra aln pop";
/// The short codes of British and German inventories, for broadleaves and then conifers. Codes that mean the
/// other kind elsewhere are left out.
const SHORT_CODES: [&str; 2] = ["be ok bi sy bu ei", "ss ns sp lp cp df jl wh gf nf fi ta ki lä dgl"];

/// The leaf type of a species, or `None` if the species is not recognised.
pub(super) fn leaf_of(species: &str) -> Option<LeafType> {
    let species = species.trim().to_lowercase().replace(char::REPLACEMENT_CHARACTER, "");
    let code = species.trim_end_matches(|c: char| c.is_ascii_digit());
    let is_coded = |starts: &str| {
        starts.split(' ').any(|start| code.len() == start.len() + 2 && code.starts_with(start))
    };
    by_name(&species)
        .or_else(|| first_match(is_coded, [BROADLEAF_CODES, CONIFER_CODES]))
        .or_else(|| first_match(|codes| codes.split(' ').any(|known| known == code), SHORT_CODES))
}

/// Whether a recognised species was matched only as a code, and not by name.
pub(super) fn is_code(species: &str) -> bool {
    by_name(species).is_none()
}

fn by_name(species: &str) -> Option<LeafType> {
    let is_named = |names: &str| {
        let is_match = |word: &str, name: &str| {
            spells(word, name)
                || word.strip_suffix('s') == Some(name)
                || (name.len() > 4 && word.ends_with(name))
        };
        species
            .split(|c: char| !c.is_alphabetic())
            .any(|word| names.split(' ').any(|name| is_match(word, name)))
    };
    first_match(is_named, [BROADLEAVES, CONIFERS])
}

/// The leaf type of the first list that matches. Broadleaves come first, so that "pin oak" and "cedar elm"
/// are not taken for conifers.
fn first_match(is_in: impl Fn(&str) -> bool, lists: [&str; 2]) -> Option<LeafType> {
    lists
        .into_iter()
        .zip([LeafType::Broadleaf, LeafType::Conifer])
        .find_map(|(list, leaf)| is_in(list).then_some(leaf))
}

/// Parses a mix such as `spruce 60, birch 40`, `60% spruce + 40% birch` or `spruce and birch` into species
/// and their weights.
pub(super) fn parse_mix(text: &str) -> Result<Vec<(String, f64)>, String> {
    let (mut names, mut numbers, spaced) = (Vec::new(), Vec::new(), text.replace(" and ", ";"));
    let mut rest = spaced.as_str();
    while let Some(start) = rest.find(char::is_alphanumeric) {
        rest = &rest[start..];
        let is_number = rest.starts_with(|c: char| c.is_ascii_digit());
        let ends = |c: char| match is_number {
            true => !c.is_ascii_digit() && !".,".contains(c),
            false => c.is_ascii_digit() || ",;/+&|:=(".contains(c),
        };
        let (word, after) = rest.split_at(rest.find(ends).unwrap_or(rest.len()));
        if is_number {
            numbers.push(number(word.trim_end_matches(['.', ',']).as_bytes()));
        } else {
            names.push(word.trim().to_owned());
        }
        rest = after;
    }
    match numbers.into_iter().collect::<Option<Vec<_>>>() {
        // Text with no name in it is a numeric species code.
        _ if names.is_empty() => Ok(vec![(text.to_owned(), 1.0)]),
        Some(none) if none.is_empty() || names.len() == 1 => {
            Ok(names.into_iter().map(|name| (name, 1.0)).collect())
        }
        Some(weights) if weights.len() == names.len() && weights.iter().sum::<f64>() > 0.0 => {
            Ok(names.into_iter().zip(weights).collect())
        }
        _ => Err(format!("{text:.60?} is not a mix of species: write it as `spruce 60, birch 40`")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn species_are_known_by_many_names() {
        for name in [
            "Picea abies",
            "Douglas-fir",
            "SCOTS PINE",
            "Waldkiefer",
            "PIPO",
            "abgr",
            "pines",
            "PSME",
            "SS",
            "Fi",
        ] {
            assert_eq!(leaf_of(name), Some(LeafType::Conifer), "{name}");
        }
        for name in ["Fagus sylvatica", "pin oak", "Rotbuche", "QURU", "BE", "silver birch", "broadleaved"] {
            assert_eq!(leaf_of(name), Some(LeafType::Broadleaf), "{name}");
        }
        assert_eq!(["202", "baobab", ""].map(leaf_of), [None; 3]);
    }

    #[test]
    fn a_mix_is_the_same_however_it_is_written() {
        for text in [
            "spruce 60, birch 40",
            "spruce:0.6;birch:0.4",
            "60% spruce + 40% birch",
            "spruce (0,6) birch (0,4)",
        ] {
            let mix = parse_mix(text).unwrap();
            assert_eq!([&mix[0].0, &mix[1].0], ["spruce", "birch"], "{text}");
            assert!((mix[0].1 / mix[1].1 - 1.5).abs() < 1e-9, "{text}");
        }
        assert_eq!(
            parse_mix("Norway spruce and oak").unwrap(),
            [("Norway spruce".into(), 1.0), ("oak".into(), 1.0)]
        );
        assert!(parse_mix("spruce 60, birch, oak 10").is_err());
    }
}
