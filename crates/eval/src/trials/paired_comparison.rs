//! Tests whether one of two arms is really better. They run on the same seeds, and only the seeds on which they
//! disagree count.

use rebound_base::text::{count, thousands};

/// A difference that chance gives less often than this counts as real.
const LEVEL: f64 = 0.05;

/// The outcomes of two arms on the seeds that both have met.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PairedComparison {
    /// The number of seeds that both have met.
    pub pairs: usize,
    /// The number of pairs in which only the first arm was right.
    pub only_first: usize,
    /// The number of pairs in which only the second arm was right.
    pub only_second: usize,
}

/// Each item says whether the first and the second arm were right on one seed.
impl FromIterator<(bool, bool)> for PairedComparison {
    fn from_iter<I: IntoIterator<Item = (bool, bool)>>(outcomes: I) -> Self {
        outcomes.into_iter().fold(Self::default(), |sum, (first, second)| Self {
            pairs: sum.pairs + 1,
            only_first: sum.only_first + usize::from(first && !second),
            only_second: sum.only_second + usize::from(second && !first),
        })
    }
}

/// Gives the chance that so many tosses of a fair coin have at most `heads`. It works in logarithms, since 2 to the
/// 10,000 overflows.
fn binomial_cdf(heads: usize, tosses: usize) -> f64 {
    let (mut term, mut sum) = (-(tosses as f64) * 2f64.ln(), 0.0);
    for drawn in 0..=heads {
        sum += term.exp();
        term += ((tosses - drawn) as f64 / (drawn + 1) as f64).ln();
    }
    sum
}

impl PairedComparison {
    fn disagreements(self) -> usize {
        self.only_first + self.only_second
    }

    /// Gives how often two equal arms would differ at least so much, by McNemar's exact test.
    fn chance(self) -> f64 {
        (2.0 * binomial_cdf(self.only_first.min(self.only_second), self.disagreements())).min(1.0)
    }

    /// Tells whether the second arm is worse by more than chance, by the same test on one side only.
    pub(super) fn has_second_really_fallen(self) -> bool {
        binomial_cdf(self.only_second, self.disagreements()) < LEVEL
    }

    /// Estimates how many more pairs would show a difference of this size four times in five, by Connor's formula.
    fn more_needed(self) -> Option<usize> {
        const Z_LEVEL: f64 = 1.960;
        const Z_POWER: f64 = 0.842;
        let pairs = self.pairs as f64;
        let (split, gap) =
            (self.disagreements() as f64 / pairs, self.only_first.abs_diff(self.only_second) as f64 / pairs);
        let needed = ((Z_LEVEL * split.sqrt() + Z_POWER * (split - gap * gap).sqrt()) / gap).powi(2);
        // The exact test needs six disagreements, all one way, at the very least.
        (gap > 0.0).then(|| (needed.max(6.0 / gap).ceil() as usize).saturating_sub(self.pairs).max(1))
    }

    /// Says which of the two named arms is ahead, and whether that is more than chance. It gives `None` before there is
    /// a pair.
    pub fn sentence(self, first: &str, second: &str) -> Option<String> {
        let (more, fewer) = (self.only_first.max(self.only_second), self.only_first.min(self.only_second));
        let (ahead, behind) = if self.only_first > self.only_second { (first, second) } else { (second, first) };
        let runs = count(self.pairs, "run");
        let broke = if fewer == 0 { "none".into() } else { thousands(fewer) };
        let tally = format!("{ahead} fixed {} that {behind} got wrong, and broke {broke}", count(more, "run"));
        Some(match self.more_needed() {
            _ if self.pairs == 0 => return None,
            None if more == 0 => format!("{first} and {second} did equally well in each of {runs}."),
            None => format!("{first} and {second} each got {} right that the other got wrong.", count(more, "run")),
            Some(_) if self.chance() < LEVEL => format!("{tally}. That is more than chance."),
            Some(needed) => {
                format!("{tally}. That could be chance. About {} of each would tell.", count(needed, "more run"))
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_has(text: &str, phrases: &[&str]) {
        assert!(phrases.iter().all(|phrase| text.contains(phrase)), "{text:?} lacks one of {phrases:?}");
    }

    fn paired(pairs: usize, only_first: usize, only_second: usize) -> PairedComparison {
        PairedComparison { pairs, only_first, only_second }
    }

    #[test]
    fn the_chance_is_that_of_a_fair_coin() {
        // 2 × (1 + 12 + 66) ÷ 2¹².
        assert!((paired(40, 10, 2).chance() - 158.0 / 4096.0).abs() < 1e-12);
        assert_eq!([paired(9, 0, 0).chance(), paired(9, 3, 3).chance()], [1.0, 1.0]);
        assert!((0.04..0.05).contains(&paired(10_000, 5100, 4900).chance()));
    }

    #[test]
    fn a_difference_is_only_called_real_beyond_chance() {
        let sentence = |it: PairedComparison| it.sentence("A", "B").unwrap();
        assert_has(
            &sentence(paired(20, 0, 6)),
            &["B fixed 6 runs that A got wrong, and broke none", "more than chance"],
        );
        assert_has(
            &sentence(paired(20, 4, 2)),
            &["A fixed 4 runs", "broke 2", "could be chance", "About 214 more runs"],
        );
        assert_has(&sentence(paired(20, 2, 2)), &["each got 2 runs right"]);
        assert_has(&sentence(paired(20, 0, 0)), &["equally well"]);
        assert_eq!(paired(0, 0, 0).sentence("A", "B"), None);
    }

    #[test]
    fn a_fall_is_real_from_five_lost_pairs_and_a_rise_never_is() {
        assert_eq!(
            [paired(30, 4, 0), paired(30, 5, 0), paired(30, 0, 9)].map(PairedComparison::has_second_really_fallen),
            [false, true, false]
        );
    }
}
