//! Batches: what counts against a policy, and what the results file keeps.

use std::rc::Rc;

use rebound_core::config::{Fault, Preset, Scenario, Trigger};
use rebound_core::faults::FaultKind;
use rebound_demo::model;
use rebound_demo::sample::catalogue;
use rebound_eval::grading::Grade;
use rebound_eval::trials::batch::{Batch, Trial};
use rebound_eval::trials::questions::Question;
use rebound_eval::trials::results::Results;
use rebound_eval::trials::results_file;
use rebound_eval::trials::runner::{Runner, TrialError};
use rebound_harness::stage::*;
use rebound_llm::{ModelErrorKind, ModelSetup};
use serde_json::{Value, json};

fn batch(faults: Vec<Fault>) -> Batch {
    let question = Question { question: "Hi".into(), must: vec!["hello".into()], ..Question::default() };
    Batch {
        questions: vec![question],
        arms: vec![rebound_core::config::Policy::from(Preset::Basic).into()],
        repeats: 3,
        base: Scenario { faults, ..Scenario::default() },
        model: ModelSetup { demo: false, ..model::setup() },
    }
}

fn run(batch: &Batch, turns: impl IntoIterator<Item = Turn>) -> Vec<Result<Trial, TrialError>> {
    let (stage, server) = (Stage::basic(), Server::playing(turns));
    let runner = Runner { connect: Rc::new(move |_| server.clone() as Rc<_>), ..stage.runner() };
    batch.trial_ids().map(|slot| stage.finish(runner.trial(batch, slot))).collect()
}

fn first(faults: Vec<Fault>, turns: impl IntoIterator<Item = Turn>) -> Result<Grade, ModelErrorKind> {
    match run(&batch(faults), turns).remove(0) {
        Ok(trial) => Ok(trial.grade),
        Err(TrialError::Server(error)) => Err(error.kind),
        Err(other) => panic!("{other}"),
    }
}

fn unfinished() -> Turn {
    lines(&[json!({ "message": { "content": "Hel" } })])
}

#[test]
fn a_server_that_is_down_is_never_the_policy_s_failure() {
    let cases = [
        (Turn::Unreachable, ModelErrorKind::Unreachable),
        (Turn::Silence, ModelErrorKind::NoFirstByte),
        (Turn::Status(500, "the runner has stopped".into()), ModelErrorKind::Crashed),
        (Turn::Status(404, "model 'x' not found".into()), ModelErrorKind::ModelMissing),
        (unfinished(), ModelErrorKind::CutShort),
    ];
    for (turn, kind) in cases {
        assert_eq!(first(vec![], [turn]), Err(kind));
    }
}

#[test]
fn a_run_that_met_a_blip_is_made_again() {
    let trial = run(&batch(vec![]), [Turn::Unreachable, says("Hello.")]).remove(0).unwrap();
    assert_eq!((trial.grade, trial.run.cost().requests), (Grade::Correct, 1));
}

#[test]
fn a_failure_that_comes_every_time_on_a_working_server_only_counts_if_the_model_may_cause_it() {
    let between_greetings = |turn: Turn| [turn, says("Hello.")].into_iter().cycle().take(6);
    assert_eq!(first(vec![], between_greetings(unfinished())), Ok(Grade::Failed));
    assert_eq!(first(vec![], between_greetings(Turn::Status(503, "busy".into()))), Err(ModelErrorKind::Busy));
}

#[test]
fn a_staged_server_fault_and_an_overflow_do_count() {
    assert_eq!(first(vec![Fault::new(FaultKind::ServerBusy, Trigger::Always)], [says("Hello.")]), Ok(Grade::Failed));
    assert_eq!(first(vec![], [Turn::Status(400, "exceeds the context length".into())]), Ok(Grade::Failed));
}

fn results() -> Results {
    let mut results = Results::new(batch(vec![]));
    for trial in run(&results.batch, [says("Hello, S\u{fffd}o."), says("No.")]) {
        results.add(trial.unwrap());
    }
    results
}

#[test]
fn a_results_file_reads_back_whole_however_it_was_saved_again() {
    let text = results_file::write(&results(), &catalogue());
    let indented = format!("{:#}", serde_json::from_str::<Value>(&text).unwrap()).replace('\u{fffd}', "\\ufffd");
    for text in [format!("\u{feff}{}", text.replace('\n', "\r\n")), indented, text] {
        assert_eq!(results_file::read(&text, &catalogue()), Ok(results()));
    }
}

#[test]
fn a_results_file_torn_anywhere_keeps_every_whole_trial() {
    let whole = results();
    let text = results_file::write(&whole, &catalogue());
    for length in (text.find('\n').unwrap()..text.len()).step_by(97) {
        let Some(torn) = text.get(..length) else { continue };
        let kept = text.match_indices('\n').filter(|(end, _)| *end <= length).count().min(4) - 1;
        let read = results_file::read(torn, &catalogue()).unwrap();
        assert_eq!((read.trials.as_slice(), read.pending().len()), (&whole.trials[..kept], 3 - kept));
    }
}

#[test]
fn a_trial_that_stands_twice_is_refused() {
    let text = results_file::write(&results(), &catalogue()).replace("\"repeat\":1", "\"repeat\":0");
    assert_has(&results_file::read(&text, &catalogue()).unwrap_err().to_string(), &["trial 2"]);
}
