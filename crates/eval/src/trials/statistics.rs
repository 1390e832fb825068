//! Works out the two statistics that trials report: the Wilson interval and pass^k.

use serde::Serialize;

/// How many of some trials were correct.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Score {
    /// The number of correct trials.
    pub correct: usize,
    /// The number of trials in all.
    pub trials: usize,
}

/// Gives the 95% Wilson score interval of a success rate. With no trials, it runs from 0 to 1.
pub fn wilson(successes: usize, trials: usize) -> (f64, f64) {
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
pub fn pass_k(questions: &[Score]) -> Vec<f64> {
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
