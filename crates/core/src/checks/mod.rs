//! Looks for what is wrong with a reply, an answer or a call.
//!
//! A check only observes. The verdict consults the checks under every policy, and a defence decides whether to act on
//! what one finds. Those that read wording know English alone, and can only lower a verdict.

pub(crate) mod admissions;
pub mod answer_problems;
pub(crate) mod change_requests;
pub(crate) mod change_verbs;
pub mod claimed_changes;
mod contradictions;
pub(crate) mod guessed_ids;
pub(crate) mod hidden_instructions;
pub(crate) mod ignored_results;
pub mod non_answers;
pub(crate) mod promises;
pub(crate) mod repetition;
pub(crate) mod reply_defects;
mod text_calls;
pub(crate) mod written_calls;
