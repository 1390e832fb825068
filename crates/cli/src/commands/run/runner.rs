//! This makes one run of the agent: it resets the world, sets the stage, waits for the end, and judges what happened.

use std::collections::HashSet;
use std::process::ExitStatus;
use std::rc::Rc;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rebound_core::config::{Fault, Scenario};
use rebound_core::trace::{Conversation, Event, Run};
use rebound_proxy::agent_run::{faults_for, find_loop, findings};
use tokio::time::{sleep, timeout};

use super::cases::Case;
use super::command::{Started, in_shell};
use super::flags::Flags;
use super::model_side::DEMO;
use super::outcome::RunOutcome;
use super::stage::{Current, Defences, Stage};
use super::tape::Tape;
use super::watch::Board;
use crate::processes;
use crate::trace_folder::{self, TraceFolder};

/// A run's trace is shown, and searched for a loop, this often.
const TICK: Duration = Duration::from_millis(200);
/// A call that has reached its server when the agent ends gets this long to show what came of it.
const LAST_REPLIES: Duration = Duration::from_secs(2);

/// Holds what all the runs of a batch share.
pub struct Runner<'a> {
    /// These name the commands and their time limit.
    pub flags: &'a Flags,
    /// The proxies and the relays find each run's stage here.
    pub current: Current,
    /// These point the agent at the model's side.
    pub variables: Vec<(String, String)>,
    /// This records or replays the model.
    pub tape: Option<Rc<Tape>>,
    /// This shows the runs to a page.
    pub board: Rc<Board>,
    /// Each run's trace is saved here.
    pub traces: TraceFolder,
    /// These are the agent's runs with no faults, once it has made them.
    pub baseline: Vec<Arc<Run>>,
}

/// A run that has ended.
pub struct Finished {
    /// This came of it.
    pub outcome: RunOutcome,
    /// These faults fit the calls that it made.
    pub fitting_faults: Vec<Fault>,
    /// These lines show a request that the recording lacks.
    pub mismatch: Option<Vec<String>>,
}

/// How the agent's process has ended.
enum Ending {
    Exited(ExitStatus),
    TimedOut,
    /// It was ended, since it was in a loop or had asked for something that was never recorded.
    CutShort,
}

impl Runner<'_> {
    /// Runs the agent once. `title` names the run on the page and in a recording.
    pub async fn run(&self, case: &Case, seed: u32, defences: Defences, title: String) -> Result<Finished> {
        let mut variables = vec![("REBOUND_SEED".to_owned(), seed.to_string())];
        variables.extend(
            Some(case.scenario.question.clone()).filter(|it| !it.is_empty()).map(|it| ("REBOUND_QUESTION".into(), it)),
        );
        self.reset_world(&variables).await?;
        self.tape.iter().for_each(|tape| tape.begin_run(title.clone()));
        let number = self.board.begin_run(title, case.scenario.faults.clone());
        let stage = Rc::new(Stage::new(Scenario { seed, ..case.scenario.clone() }, defences)?);
        let (ending, time, output) =
            self.run_agent(&stage, &[variables.clone(), self.variables.clone()].concat()).await?;

        let mut outcome = RunOutcome {
            seed,
            trace: self.marked(stage.trace()),
            faults: [case.scenario.faults.clone(), stage.relays_faults.take()].concat(),
            output,
            time,
            saw_model: !stage.proxy.conversations().is_empty(),
            relays_defended: stage.relays_are_defended(),
            ..RunOutcome::default()
        };
        self.judge(&mut outcome, case, &ending);
        self.check_world(&mut outcome, &variables).await?;
        if stage.proxy.notices.unread_requests() > 0 {
            outcome.doubts.extend(stage.proxy.notices.all());
        }
        if !outcome.trace.runs().is_empty() {
            trace_folder::write(outcome.trace_file.insert(self.traces.file(number)), &outcome.trace)?;
        }
        let failures = outcome.failures.iter().map(|failure| format!("This run fails: {failure}."));
        self.board.show(outcome.trace.clone(), Some(failures.chain(outcome.doubts.clone()).collect()));
        let (fitting_faults, mismatch) = (
            faults_for(outcome.trace.runs(), &stage.proxy.tool_side),
            self.tape.as_ref().and_then(|it| it.mismatch.take()),
        );
        Ok(Finished { outcome, fitting_faults, mismatch })
    }

    fn limit(&self) -> Duration {
        Duration::from_secs(self.flags.timeout.into())
    }

    /// Runs a line in the shell, and gives its status, or `None` if it took too long, and its output.
    async fn run_in_shell(&self, line: &str, variables: &[(String, String)]) -> Result<(Option<ExitStatus>, String)> {
        let mut command = Started::new(&in_shell(line), variables)?;
        // The limit may be short in order to end hangs quickly, which says nothing of how long a reset takes.
        let status = timeout(self.limit().max(Duration::from_secs(600)), command.wait()).await.ok().transpose()?;
        Ok((status, command.finish().await))
    }

    async fn reset_world(&self, variables: &[(String, String)]) -> Result<()> {
        let Some(line) = &self.flags.before else { return Ok(()) };
        match self.run_in_shell(line, variables).await? {
            (Some(status), _) if status.success() => Ok(()),
            (Some(status), output) => bail!("--before failed ({status}), so the agent was not run. {output}"),
            (None, _) => bail!("--before did not end, so the agent was not run."),
        }
    }

    async fn check_world(&self, outcome: &mut RunOutcome, variables: &[(String, String)]) -> Result<()> {
        let Some(line) = &self.flags.check else { return Ok(()) };
        let (status, output) = self.run_in_shell(line, variables).await?;
        match status.and_then(|status| status.code()) {
            Some(0) => {}
            // A shell exits with these if it could not start the command.
            Some(126 | 127) | None => bail!("--check could not be run to its end. {output}"),
            Some(_) => outcome.failures.push("fails its --check".into()),
        }
        if !output.is_empty() {
            outcome.output += &format!("\n\n--check printed:\n{output}");
        }
        Ok(())
    }

    /// Runs the agent to its end, and then ends whatever it has started. What `--before` has left running stays.
    async fn run_agent(&self, stage: &Rc<Stage>, variables: &[(String, String)]) -> Result<(Ending, Duration, String)> {
        let spared = if self.flags.before.is_some() { processes::descendants() } else { HashSet::new() };
        self.current.replace(Some(stage.clone()));
        let (started, mut agent) = (Instant::now(), Started::new(&self.flags.command, variables)?);
        let ending = tokio::select! {
            status = agent.wait() => Ending::Exited(status?),
            () = sleep(self.limit()) => Ending::TimedOut,
            () = self.follow(stage) => Ending::CutShort,
        };
        let (time, output) = (started.elapsed(), agent.finish().await);
        let last_replies = async {
            while stage.proxy.tool_side.awaits_a_reply() {
                sleep(Duration::from_millis(10)).await;
            }
        };
        timeout(LAST_REPLIES, last_replies).await.ok();
        processes::kill_descendants(&spared);
        processes::reap_orphans();
        self.current.take();
        stage.proxy.close_abandoned(true);
        Ok((ending, time, output))
    }

    /// Shows the run as it grows, and returns if there is no point in letting it go on.
    async fn follow(&self, stage: &Stage) {
        let mut shown = stage.revision();
        while self.tape.as_ref().is_none_or(|tape| tape.mismatch.borrow().is_none()) {
            sleep(TICK).await;
            if std::mem::replace(&mut shown, stage.revision()) != shown {
                let trace = self.marked(stage.trace());
                if find_loop(trace.runs()).is_some() {
                    return;
                }
                self.board.show(trace, None);
            }
        }
    }

    /// Notes on each run that its model was a script or a recording, if it was.
    fn marked(&self, trace: Conversation) -> Conversation {
        let note = match self.flags.upstream.as_deref() {
            _ if self.flags.replay.is_some() => "The model's replies come from a recording.",
            Some(DEMO) => "The model is Rebound's demo model: a script, not a language model.",
            _ => return trace,
        };
        let mut entries = trace.entries().to_vec();
        for entry in &mut entries {
            if let Event::RunStarted(start) = &mut entry.event {
                Arc::make_mut(start).notes.push(note.into());
            }
        }
        Conversation::from_entries(entries).unwrap_or(trace)
    }

    fn judge(&self, outcome: &mut RunOutcome, case: &Case, ending: &Ending) {
        let found = findings(outcome.trace.runs(), &self.baseline);
        outcome.failures = found.iter().map(|finding| finding.words(&case.target)).collect();
        if let Some(failure) = outcome.failure_of_the_model() {
            outcome.doubts.push(failure);
            return;
        }
        let breakdown = match ending {
            Ending::Exited(status) if !status.success() => Some(format!("crashes ({status})")),
            Ending::TimedOut => Some(format!("still waiting after {} s", self.flags.timeout)),
            Ending::Exited(_) | Ending::CutShort => None,
        };
        outcome.has_broken_down = breakdown.is_some();
        outcome.failures.extend(breakdown);
        case.test.iter().for_each(|test| outcome.apply_rules(test));
    }
}
