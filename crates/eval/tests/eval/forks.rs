use std::sync::Arc;

use rebound_core::config::{Effect, Preset, Trigger};
use rebound_core::defences::Defence;
use rebound_core::faults::FaultKind;
use rebound_core::trace::FailureKind::{Declined, TimedOut};
use rebound_core::trace::{CallState, Conversation, Fork, ForkEdit, Run, StepIndex, file, world_state};
use rebound_core::verdict::Verdict;
use rebound_demo::sample::catalogue;
use rebound_eval::fork::{self, ForkPair};
use rebound_harness::stage::*;
use serde_json::json;

pub const SECOND_CALL: StepIndex = StepIndex::Call { iteration: 1, call: 0 };

pub fn versions(stage: &Stage, at: StepIndex, edited: ForkEdit, text: &str) -> Result<ForkPair, String> {
    fork::versions(&stage.conversation.borrow(), Fork { parent: "Rent".into(), at, edited }, text)
}

fn last(conversation: &Conversation) -> &Arc<Run> {
    conversation.runs().last().unwrap()
}

/// It pays Ada, and then Bo, whose reply is lost once.
pub fn payments() -> Stage {
    let pay = |to| calls("pay", json!({ "to": to }));
    let stage =
        Stage::basic().tool("pay", strings(&["to"]), "+paid").that(Effect::Writes).defence(Defence::Retry, true);
    let stage = stage.fault(FaultKind::ReplyLost, Trigger::Nth(2)).model([pay("Ada"), pay("Bo"), says("Paid.")]);
    stage.ask("Pay Ada and Bo.");
    stage
}

#[test]
fn a_fork_starts_from_the_state_at_its_card_and_meets_the_same_fault() {
    let stage = payments();
    assert_eq!(stage.conversation.borrow().verdict(), Some(Verdict::Doubtful));
    let fork = stage.resume(versions(&stage, SECOND_CALL, ForkEdit::Defence(Defence::SafeWrites), "").unwrap().changed);
    assert_eq!(world_state::after(fork.runs())["log"], json!([{ "to": "Ada" }, { "to": "Bo" }]));
    assert_eq!(states(last(&fork)), [CallState::Ok, failed(TimedOut)]);
    let edited = ForkEdit::Defence(Defence::SafeWrites);
    assert_eq!(last(&fork).start.fork, Some(Fork { parent: "Rent".into(), at: SECOND_CALL, edited }));
    assert!(last(&fork).policy().has(Defence::SafeWrites));
    assert_eq!(file::read(&file::write("Fork", &fork), &catalogue()).unwrap().1, fork);
}

#[test]
fn the_model_reads_the_edited_text_and_what_the_call_did_stays_done() {
    for (edited, state) in [(ForkEdit::Result, CallState::Ok), (ForkEdit::Error, failed(Declined))] {
        let stage = payments();
        let fork = stage.resume(versions(&stage, SECOND_CALL, edited, "Bo has moved.").unwrap().changed);
        assert_eq!(last_message(stage.requests().last().unwrap()), "Bo has moved.");
        assert_eq!((states(last(&fork))[1], last(&fork).effect_count("pay")), (state, 3));
    }
}

#[test]
fn a_fault_whose_result_is_edited_does_not_strike_again() {
    let turns =
        || [city("get_weather", "Paris"), city("get_weather", "Tokyo"), says("Paris has 16 °C, and Tokyo 22 °C.")];
    let stage = Stage::basic().fault(FaultKind::EmptyResult, Trigger::First(1)).model(turns());
    stage.ask("Weather in Paris and Tokyo?");
    let changed =
        versions(&stage, StepIndex::Call { iteration: 0, call: 0 }, ForkEdit::Result, "16 °C").unwrap().changed;
    let fork = stage.model(turns().into_iter().skip(1)).resume(changed);
    assert_eq!(last(&fork).call_at(SECOND_CALL).unwrap().injected(), []);
    assert_eq!(fork.verdict(), Some(Verdict::Clean));
}

#[test]
fn a_prompt_or_a_description_reaches_the_next_request() {
    for (edited, place) in [
        (ForkEdit::System, "/messages/0/content"),
        (ForkEdit::Description("pay".into()), "/tools/4/function/description"),
    ] {
        let stage = payments();
        let fork = stage.resume(versions(&stage, SECOND_CALL, edited, "Pay once.").unwrap().changed);
        assert_eq!(stage.requests().last().unwrap().pointer(place).unwrap(), "Pay once.");
        assert_eq!(last(&fork).effect_count("pay"), 1);
    }
}

#[test]
fn an_edited_prompt_keeps_memory_for_the_model_and_out_of_the_scenario() {
    let stage = payments();
    let parent = stage.conversation.borrow().restarted(|start| start.system += "\n\nThe user lives in Oslo.");
    assert!(!fork::current_text(last(&parent), SECOND_CALL, &ForkEdit::System).contains("Oslo"));
    let fork = Fork { parent: "Rent".into(), at: SECOND_CALL, edited: ForkEdit::System };
    let changed = fork::versions(&parent, fork, "Pay once.").unwrap().changed;
    let start = &last(&changed).start;
    assert_eq!([&start.scenario.system, &start.system], ["Pay once.", "Pay once.\n\nThe user lives in Oslo."]);
}

#[test]
fn an_edited_reply_is_run_as_the_model_s_own() {
    let stage = payments();
    let reply = |text| versions(&stage, StepIndex::Iteration(0), ForkEdit::Reply, text);
    let fork = stage.resume(reply(r#"{"name": "pay", "arguments": {"to": "Cy"}}"#).unwrap().changed);
    assert_eq!(world_state::after(fork.runs())["log"], json!([{ "to": "Cy" }]));
    assert_eq!(last(&stage.resume(reply("No.").unwrap().changed)).answer().unwrap(), "No.");
    assert_has(&reply("{\n\"name\": }").unwrap_err(), &["line 2"]);
}

#[test]
fn a_reply_that_is_put_back_as_it_was_is_not_made_again() {
    let stage = Stage::guarded();
    let run = stage.ask("Weather in Paris?");
    let text = fork::current_text(&run, StepIndex::Iteration(0), &ForkEdit::Reply);
    let fork = stage.resume(versions(&stage, StepIndex::Iteration(0), ForkEdit::Reply, &text).unwrap().changed);
    assert_eq!((states(last(&fork)), last(&fork).answer()), (states(&run), run.answer()));
}

#[test]
fn a_fork_that_changes_nothing_goes_as_its_parent_did_from_every_card() {
    for (seed, kind) in (0..).zip(FaultKind::ALL) {
        for trigger in [Trigger::First(2), Trigger::Rate(0.5), Trigger::Nth(2)] {
            // Those dice are keyed by the call as the model wrote it, which the trace no longer holds.
            if kind.garbles_a_call() && matches!(trigger, Trigger::Rate(_)) {
                continue;
            }
            let stage = Stage::guarded().fault(kind, trigger).with(|it| it.scenario.seed = seed);
            let run = stage.ask("Weather in Paris and Tokyo? And convert 50 GBP to JPY.");
            let story = |run: &Run| (states(run), run.annotations().injected, run.cost().requests);
            for (iteration, it) in run.iterations.iter().enumerate() {
                for at in (0..it.calls.len())
                    .map(|call| StepIndex::Call { iteration, call })
                    .chain([StepIndex::Iteration(iteration)])
                {
                    let fork = stage.resume(
                        versions(&stage, at, ForkEdit::Defence(Defence::LearnFromFailures), "").unwrap().changed,
                    );
                    assert_eq!(story(last(&fork)), story(&run), "{kind:?} {trigger:?} {at:?}");
                }
            }
        }
    }
}

#[test]
fn repeats_give_both_versions_one_new_seed() {
    let versions = versions(&payments(), SECOND_CALL, ForkEdit::Result, "ok").unwrap();
    let seeds = |repeat| versions.reseeded(repeat).map(|it| last(&it).start.scenario.seed);
    assert_eq!(seeds(0)[0], seeds(0)[1]);
    assert_ne!(seeds(0), seeds(1));
}

#[test]
fn an_error_that_the_model_would_never_read_is_not_offered_to_it() {
    let stage = Stage::new(Preset::Fragile);
    stage.ask("Weather in Atlantis?");
    assert_has(
        &versions(&stage, StepIndex::Call { iteration: 0, call: 0 }, ForkEdit::Error, "x").unwrap_err(),
        &["Return errors is off"],
    );
}
