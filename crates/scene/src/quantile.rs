//! Order statistics.

/// The value that `share` of the values lie below. `None` if there are none.
pub fn quantile<T: Copy + Into<f64>>(values: impl IntoIterator<Item = T>, share: f32) -> Option<T> {
    let mut values: Vec<T> = values.into_iter().collect();
    let rank = ((values.len() as f32 * share) as usize).min(values.len().checked_sub(1)?);
    Some(*values.select_nth_unstable_by(rank, |&a, &b| a.into().total_cmp(&b.into())).1)
}

/// Of an even number of values, the upper middle one.
pub fn median<T: Copy + Into<f64>>(values: impl IntoIterator<Item = T>) -> Option<T> {
    quantile(values, 0.5)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantiles_reach_both_ends_and_nothing_has_none() {
        let of = |share| quantile([4_u8, 1, 3, 2], share);
        assert_eq!([of(0.0), of(0.5), of(1.0)], [Some(1), Some(3), Some(4)]);
        assert_eq!(median([0.0_f32; 0]), None);
    }
}
