//! The morphological closing of a mask, which fills every gap that a square does not fit into.

/// Closes `mask`, whose rows are `columns` long, with a square that reaches `radius` cells from its middle.
/// Within twice that of the mask's edge, the result is not reliable.
pub(super) fn closed(mask: &[bool], columns: usize, radius: usize) -> Vec<bool> {
    // A gap that the square fits into holds a whole block of half its side. Within a survey, there is seldom
    // one.
    let has_empty_block = |rows: &[bool]| {
        let is_empty = |left: usize| {
            rows.chunks(columns).all(|row| !row[left..columns.min(left + radius)].contains(&true))
        };
        (0..columns).step_by(radius).any(is_empty)
    };
    if !mask.chunks(radius * columns).any(has_empty_block) {
        return vec![true; mask.len()];
    }
    let inverted = |mask: Vec<bool>| Vec::from_iter(mask.into_iter().map(|is_set| !is_set));
    let outside = inverted(dilated(mask, columns, radius));
    if outside.contains(&true) { inverted(dilated(&outside, columns, radius)) } else { inverted(outside) }
}

/// Sets each cell that is within `radius` of a set one, along both axes. Running counts make the time
/// independent of the radius.
fn dilated(mask: &[bool], columns: usize, radius: usize) -> Vec<bool> {
    let rows: Vec<_> = mask.chunks(columns).collect();
    let (mut in_columns, mut result) = (vec![0u32; columns], Vec::with_capacity(mask.len()));
    for entering in 0..rows.len() + radius {
        for (row, sign) in [(Some(entering), 1), (entering.checked_sub(2 * radius + 1), -1)] {
            let row = row.and_then(|row| rows.get(row)).copied().unwrap_or_default();
            for (count, &is_set) in in_columns.iter_mut().zip(row) {
                *count = count.wrapping_add_signed(sign * i32::from(is_set));
            }
        }
        if entering >= radius {
            let at = |column: usize| in_columns.get(column).copied().unwrap_or(0);
            let mut in_square: u32 = in_columns.iter().take(radius).sum();
            result.extend((0..columns).map(|column| {
                in_square = in_square + at(column + radius) - at(column.wrapping_sub(radius + 1));
                in_square > 0
            }));
        }
    }
    result
}

#[test]
fn a_narrow_gap_is_closed_and_a_wide_one_is_not() {
    let row = |text: &str| Vec::from_iter(text.chars().map(|cell| cell == '#'));
    let mask = [
        row("..............."),
        row("..............."),
        row("..#..#...##...."),
        row("..............."),
        row("..............."),
    ];
    assert_eq!(closed(&mask.concat(), 15, 1)[30..45], row("..####...##...."));
    assert_eq!(closed(&mask.concat(), 15, 1).iter().filter(|&&is_set| is_set).count(), 6);
}
