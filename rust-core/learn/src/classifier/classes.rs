//! The paper's classes of delivery ratio.

/// The number of delivery classes.
pub const CLASS_COUNT: usize = 8;

/// Returns the class of a delivery ratio: 0 from 90% up, 1 from 80%, and so on to 7 below 30%.
pub fn classify_delivery_ratio(delivery: f64) -> usize {
    (3..10)
        .filter(|&tenths| delivery < f64::from(tenths) / 10.0)
        .count()
}

/// Returns the range of delivery ratios in `class`, such as `80-90%`.
pub fn format_class(class: usize) -> String {
    let low = if class + 1 < CLASS_COUNT {
        90 - 10 * class
    } else {
        0
    };
    format!("{low}-{}%", 100 - 10 * class)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn class_includes_its_lower_bound() {
        let ratios = [1.0, 0.9, 0.899, 0.7, 0.3, 0.299, 0.0];
        assert_eq!(ratios.map(classify_delivery_ratio), [0, 0, 1, 2, 6, 7, 7]);
        assert_eq!([0, 6, 7].map(format_class), ["90-100%", "30-40%", "0-30%"]);
    }
}
