//! Works out the two statistics that trials report: the Wilson interval and pass^k.

use rebound_base::text::thousands;
use serde::Serialize;

/// How many of some trials were correct.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Score {
    /// The number of correct trials.
    pub correct: usize,
    /// The number of trials in all.
    pub trials: usize,
}

impl Score {
    /// Words it, as in "2 of 3". With no graded trial, it says so.
    pub fn words(self) -> String {
        match self.trials {
            0 => "not graded".into(),
            trials => format!("{} of {}", thousands(self.correct), thousands(trials)),
        }
    }
}

/// Gives the 95% Wilson score interval of a success rate. With no trials, it runs from 0 to 1.
pub(super) fn wilson(successes: usize, trials: usize) -> (f64, f64) {
    const Z: f64 = 1.959_963_984_540_054;
    if trials == 0 {
        return (0.0, 1.0);
    }
    let (s, n) = (successes as f64, trials as f64);
    let centre = (s + Z * Z / 2.0) / (n + Z * Z);
    let half_width = Z / (n + Z * Z) * (s * (n - s) / n + Z * Z / 4.0).sqrt();
    ((centre - half_width).max(0.0), (centre + half_width).min(1.0))
}

/// Gives pass^k for k from 1: the chance that k trials of one question all succeed, averaged over the questions.
///
/// After a Stop some questions have fewer trials, and k only goes up to the fewest.
pub(super) fn pass_k(questions: &[Score]) -> Vec<f64> {
    let fewest = questions.iter().map(|score| score.trials).min().unwrap_or(0);
    // C(c,k)/C(n,k) is kept as a running product, which cannot overflow.
    let mut chances = vec![1.0; questions.len()];
    let next = |drawn: usize| {
        for (chance, Score { correct, trials }) in chances.iter_mut().zip(questions) {
            *chance *= correct.saturating_sub(drawn) as f64 / (trials - drawn) as f64;
        }
        chances.iter().sum::<f64>() / questions.len() as f64
    };
    (0..fewest).map(next).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The first four are the worked examples in Newcombe (1998), "Two-sided confidence intervals for the single proportion".
    #[test]
    fn wilson_intervals_match_published_values() {
        for (successes, trials, low, high) in [
            (81, 263, 0.2553, 0.3662),
            (15, 148, 0.0624, 0.1605),
            (0, 20, 0.0, 0.1611),
            (1, 29, 0.0061, 0.1718),
            (20, 20, 0.8389, 1.0),
        ] {
            let found = wilson(successes, trials);
            assert!(
                (found.0 - low).abs() < 5e-5 && (found.1 - high).abs() < 5e-5,
                "{successes} of {trials}: {found:?}"
            );
        }
    }

    #[test]
    fn pass_k_matches_a_count_of_subsets() {
        let successes = [5, 3, 0, 4];
        let found = pass_k(&successes.map(|correct| Score { correct, trials: 5 }));
        assert_eq!(found.len(), 5);
        for (k, chance) in (1..).zip(found) {
            let subsets: Vec<u32> = (0..32u32).filter(|subset| subset.count_ones() == k).collect();
            let all_right: usize =
                successes.iter().map(|correct| subsets.iter().filter(|subset| **subset < 1 << correct).count()).sum();
            assert!((chance - all_right as f64 / subsets.len() as f64 / 4.0).abs() < 1e-12, "k = {k}");
        }
    }

    #[test]
    fn no_trials_say_nothing_and_k_stops_at_the_fewest() {
        assert_eq!(wilson(0, 0), (0.0, 1.0));
        assert_eq!(pass_k(&[Score { correct: 1, trials: 1 }, Score { correct: 1, trials: 2 }]), [0.75]);
    }
}
