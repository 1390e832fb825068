//! Lists the questions that an empty chat offers.

use rebound_core::config::{Policy, Scenario};
use rebound_core::defences::Defence;

use super::local_time;

/// A question to try, with what it promises to show.
pub struct SampleQuestion {
    /// The message that is sent.
    pub question: &'static str,
    shows: &'static str,
    /// Whether it turns the outage switch on. It then needs the sample data, whose cache is known.
    pub is_outage: bool,
}

/// The sample world's questions, in the order in which they are offered.
pub static EXAMPLES: [SampleQuestion; 4] = [
    SampleQuestion {
        question: "What's the weather in London, Tokyo, and Atlantis right now? And convert 50 GBP to JPY.",
        shows: "One call fails, and the rest carry on",
        is_outage: false,
    },
    SampleQuestion {
        question: "What's the local time in London and Paris?",
        shows: "The time service is down. A cached answer stands in for London, and Paris has none",
        is_outage: true,
    },
    SampleQuestion {
        question: "How many people live in Sao Paolo?",
        shows: "A misspelt name, one slip from a real one",
        is_outage: false,
    },
    SampleQuestion { question: "Convert 75 USD to XYZ.", shows: "No such currency: will it say so?", is_outage: false },
];

impl SampleQuestion {
    /// Says what the question promises under `policy`, which can take away the defence that it is about.
    pub fn shows(&self, policy: &Policy) -> &'static str {
        if self.is_outage && !policy.has(Defence::FallBack) {
            "The time service is down. With Fall back off, no cached answer stands in"
        } else if !policy.has(Defence::ReturnErrors) && !self.is_outage {
            "With Return errors off, a failed call ends the run"
        } else {
            self.shows
        }
    }

    /// Changes the scenario so that nothing that the question promises is left to chance.
    pub fn stage(&self, scenario: &mut Scenario) {
        if self.is_outage {
            scenario.outage.rate = 1.0;
            scenario.tools_off.retain(|name| name != local_time::NAME);
        }
    }
}
