//! The first difference between a run and its rerun, in words.

use super::Label;
use crate::base::text::count;
use crate::trace::{Moment, Outcome, Spot};

pub const NO_DIFFERENCE: &str = "The two runs did the same things.";

pub fn difference(spot: Spot, [original, rerun]: &[Moment; 2]) -> String {
    let rerun = match rerun {
        Moment::Answer(_) => "a differently worded answer".into(),
        other => describe(other),
    };
    format!(
        "They first differ in iteration {}. Original: {}. Rerun: {rerun}.",
        spot.iteration() + 1,
        describe(original)
    )
}

fn describe(moment: &Moment) -> String {
    match moment {
        Moment::Reply { gist, with_tools, retries } => {
            let tools = if *with_tools { "" } else { ", asked for without tools" };
            format!("{}{tools}{}", gist.label(), after(*retries))
        }
        Moment::Call { asked, state, retries, unexplained } => {
            let told = if *unexplained { ", with no reason given" } else { "" };
            format!("{}: {}{}{told}", asked.signature(), state.label(), after(*retries))
        }
        Moment::NoCall => "no call".into(),
        Moment::Ended(outcome) => format!("the run ended as {}", outcome.map_or("unfinished", Outcome::name)),
        Moment::Answer(_) => "one answer".into(),
    }
}

fn after(retries: usize) -> String {
    if retries == 0 { String::new() } else { format!(" after {}", count(retries + 1, "attempt")) }
}
