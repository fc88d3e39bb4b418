//! The value of an option that is a rate or a probability.

/// Parses a fraction or a percentage, with a decimal point or a decimal comma.
pub(super) fn parse_rate(text: &str) -> Result<f64, &'static str> {
    let text = text.trim().replace(',', ".");
    let rate = match text.strip_suffix('%').map(str::trim_end) {
        // Shifting the exponent gives exactly the fraction's value, and dividing by 100 may not.
        Some(percent) => {
            format!("{percent}e-2").parse().or(percent.parse().map(|p: f64| p / 100.0))
        }
        None => text.parse(),
    };
    rate.map_err(|_| "expected a rate such as 0.001 or 0.1%")
}
