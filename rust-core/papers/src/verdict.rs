//! The rule that turns a measurement into a verdict on a claim, and `claims.csv`.

use std::fmt;

use serde::Deserialize;
use skyhop_report::{Estimate, format_estimate};
use skyhop_study::report::Page;
use skyhop_study::tables::{CsvWriter, format_estimate_fields};
use skyhop_study::{OutputDirectory, PathContext, Result};

/// The tolerance for a value, as a fraction of the paper's value.
const LEVEL_TOLERANCE: f64 = 0.10;

/// The tolerance for a gain or a reduction, which is a small difference of two values.
const CHANGE_TOLERANCE: f64 = 0.25;

/// The description of the verdict rule, for reports.
pub const RULE: &str = "A figure is reproduced if our mean lies within 10% of the paper's (or in \
    its range) and the 95% interval is no wider than twice that band; it is not reproduced if the \
    interval misses the band. A gain is reproduced if its interval excludes zero and its mean lies \
    within a quarter of the paper's; it is direction only if the interval excludes zero on the \
    paper's side and the size differs; it is not reproduced if the interval lies on the other \
    side, or holds zero and misses the band. A ranking or trend is reproduced if the interval of \
    the difference lies on the paper's side of zero, and not reproduced if none of it does. All \
    else is inconclusive.";

/// The direction of a ranking or a trend.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// The difference is negative.
    Lower,
    /// The difference is positive.
    Higher,
}

/// A paper's claim about a measurement.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Expected {
    /// It has this value.
    Level(f64),
    /// It lies between these values, one of which may be infinite.
    Between(f64, f64),
    /// It is a gain or a reduction of this size.
    Change(f64),
    /// It is a difference with this sign.
    Direction(Direction),
}

/// Whether a claim holds in our runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    /// The claim holds.
    Reproduced,
    /// The change has the paper's sign but another magnitude.
    DirectionOnly,
    /// The claim does not hold.
    NotReproduced,
    /// The confidence interval is too wide, or the value is undefined.
    Inconclusive,
    /// The experiment was not run.
    NotRun,
}

impl Expected {
    /// Returns the verdict of [`RULE`].
    pub fn judge(self, measured: Estimate) -> Verdict {
        let Some([low, high]) = measured.interval else {
            return Verdict::Inconclusive;
        };
        let create_band = |value: f64, tolerance: f64| {
            [-tolerance, tolerance].map(|offset| value + offset * value.abs())
        };
        let contains_mean = |[min, max]: [f64; 2]| (min..=max).contains(&measured.value);
        let is_disjoint = |[min, max]: [f64; 2]| high < min || low > max;
        let judge_band = |band: [f64; 2], is_too_wide: bool| match () {
            () if contains_mean(band) && !is_too_wide => Verdict::Reproduced,
            () if is_disjoint(band) => Verdict::NotReproduced,
            () => Verdict::Inconclusive,
        };
        let is_significant = |sign: f64| sign * low > 0.0 && sign * high > 0.0;
        match self {
            Self::Level(value) => {
                let [min, max] = create_band(value, LEVEL_TOLERANCE);
                Self::Between(min, max).judge(measured)
            }
            Self::Between(min, max) if (max - min).is_infinite() => {
                judge_band([min, max], low < min || high > max)
            }
            Self::Between(min, max) => judge_band([min, max], high - low > 2.0 * (max - min)),
            Self::Change(size) => {
                let band = create_band(size, CHANGE_TOLERANCE);
                match () {
                    () if is_significant(size) && contains_mean(band) => Verdict::Reproduced,
                    () if is_significant(size) => Verdict::DirectionOnly,
                    () => judge_band(band, true),
                }
            }
            Self::Direction(direction) => {
                let sign = if direction == Direction::Higher {
                    1.0
                } else {
                    -1.0
                };
                match () {
                    () if is_significant(sign) => Verdict::Reproduced,
                    () if sign * low <= 0.0 && sign * high <= 0.0 => Verdict::NotReproduced,
                    () => Verdict::Inconclusive,
                }
            }
        }
    }
}

impl fmt::Display for Expected {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Level(value) | Self::Change(value) => value.fmt(formatter),
            Self::Between(f64::NEG_INFINITY, max) => write!(formatter, "below {max}"),
            Self::Between(min, f64::INFINITY) => write!(formatter, "above {min}"),
            Self::Between(min, max) => write!(formatter, "between {min} and {max}"),
            Self::Direction(Direction::Lower) => formatter.write_str("lower"),
            Self::Direction(Direction::Higher) => formatter.write_str("higher"),
        }
    }
}

impl Verdict {
    /// Every verdict.
    pub const ALL: [Self; 5] = [
        Self::Reproduced,
        Self::DirectionOnly,
        Self::NotReproduced,
        Self::Inconclusive,
        Self::NotRun,
    ];

    /// Returns the name used in `claims.csv`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Reproduced => "reproduced",
            Self::DirectionOnly => "direction only",
            Self::NotReproduced => "not reproduced",
            Self::Inconclusive => "inconclusive",
            Self::NotRun => "not run",
        }
    }
}

/// A row of `claims.csv`.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// The experiment that it comes from.
    pub study: String,
    /// What is measured.
    pub claim: String,
    /// The paper's claim.
    pub paper: Expected,
    /// The measured value.
    pub measured: Option<Estimate>,
    /// Whether the claim holds.
    pub verdict: Verdict,
}

impl Finding {
    /// Judges a claim; without a measurement it is not run.
    pub fn new(
        study: impl Into<String>,
        claim: impl Into<String>,
        paper: Expected,
        measured: Option<Estimate>,
    ) -> Self {
        Self {
            study: study.into(),
            claim: claim.into(),
            paper,
            measured,
            verdict: measured.map_or(Verdict::NotRun, |measured| paper.judge(measured)),
        }
    }
}

/// The experiments that have a verdict in the `claims.csv` of `directory`, if there is one.
///
/// # Errors
/// If the file cannot be read.
pub fn read_judged_experiments(directory: &OutputDirectory) -> Result<Vec<String>> {
    #[derive(serde::Deserialize)]
    struct Row {
        verdict: String,
        study: String,
    }
    let (path, mut names) = (directory.path().join("claims.csv"), Vec::new());
    if path.exists() {
        for row in csv::Reader::from_path(&path)
            .with_path(&path)?
            .deserialize()
        {
            let Row { verdict, study } = row.with_path(&path)?;
            if verdict != Verdict::NotRun.name() && !names.contains(&study) {
                names.push(study);
            }
        }
    }
    Ok(names)
}

/// Writes `claims.csv`.
///
/// # Errors
/// If the file cannot be written.
pub fn write_claims(output_directory: &OutputDirectory, findings: &[Finding]) -> Result<()> {
    CsvWriter::write(output_directory, "claims.csv", |csv| {
        csv.write_row("claim paper_value measured ci_low ci_high verdict study".split(' '))?;
        findings.iter().try_for_each(|finding| {
            let paper_value = [finding.claim.clone(), finding.paper.to_string()];
            let judged = [finding.verdict.name().into(), finding.study.clone()];
            csv.write_row(
                paper_value
                    .into_iter()
                    .chain(format_estimate_fields(finding.measured))
                    .chain(judged),
            )
        })
    })
}

/// Adds a table of findings to a page, unless there are none.
pub fn add_claims<'a>(page: &mut Page<'_>, findings: impl IntoIterator<Item = &'a Finding>) {
    let row = |finding: &Finding| {
        let (paper, verdict) = (finding.paper.to_string(), finding.verdict.name().into());
        vec![
            finding.claim.clone(),
            paper,
            format_estimate(finding.measured),
            verdict,
        ]
    };
    let rows: Vec<_> = findings.into_iter().map(row).collect();
    if !rows.is_empty() {
        page.table(&["Claim", "Paper", "Measured", "Verdict"], rows);
    }
}

/// Returns the header and rows of a table that counts each experiment's verdicts.
pub fn tally(findings: &[Finding]) -> (Vec<&'static str>, Vec<Vec<String>>) {
    let mut studies: Vec<&String> = Vec::new();
    for finding in findings {
        if !studies.contains(&&finding.study) {
            studies.push(&finding.study);
        }
    }
    let row = |study: &String| {
        let study_findings = || findings.iter().filter(|finding| finding.study == *study);
        let count = |verdict| {
            study_findings()
                .filter(|f| f.verdict == verdict)
                .count()
                .to_string()
        };
        [study.clone()]
            .into_iter()
            .chain(Verdict::ALL.map(count))
            .collect()
    };
    let header = ["experiment"]
        .into_iter()
        .chain(Verdict::ALL.map(Verdict::name));
    (header.collect(), studies.into_iter().map(row).collect())
}

#[cfg(test)]
mod tests {
    use super::Verdict::*;
    use super::*;

    #[test]
    fn verdicts_follow_the_rule() {
        let lower = Expected::Direction(Direction::Lower);
        let below = Expected::Between(f64::NEG_INFINITY, 500.0);
        for (paper, value, half_width, verdict) in [
            (Expected::Level(100.0), 109.0, 5.0, Reproduced),
            (Expected::Level(100.0), 112.0, 5.0, Inconclusive),
            (Expected::Level(100.0), 116.0, 5.0, NotReproduced),
            (Expected::Level(100.0), 100.0, 21.0, Inconclusive),
            (Expected::Change(-20.0), -16.0, 5.0, Reproduced),
            (Expected::Change(-20.0), -6.0, 5.0, DirectionOnly),
            (Expected::Change(-20.0), -60.0, 5.0, DirectionOnly),
            (Expected::Change(-20.0), -4.0, 5.0, NotReproduced),
            (Expected::Change(-20.0), 6.0, 5.0, NotReproduced),
            (Expected::Change(-20.0), -20.0, 25.0, Inconclusive),
            (lower, -6.0, 5.0, Reproduced),
            (lower, -4.0, 5.0, Inconclusive),
            (lower, 6.0, 5.0, NotReproduced),
            (lower, 0.0, 0.0, NotReproduced),
            (below, 400.0, 50.0, Reproduced),
            (below, 490.0, 50.0, Inconclusive),
            (below, 600.0, 50.0, NotReproduced),
        ] {
            let interval = Some([value - half_width, value + half_width]);
            let actual = paper.judge(Estimate { value, interval });
            assert_eq!(actual, verdict, "{paper:?}: {value} ± {half_width}");
        }
        assert_eq!(Expected::Level(1.0).judge(1.0.into()), Inconclusive);
    }
}
