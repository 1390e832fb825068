//! This prints a line for each run that passes through the proxy, and words the summary.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;

use rebound_base::secrets::Masker;
use rebound_base::text::{clip, count, list};
use rebound_core::verdict::{Verdict, VerdictReasons};
use rebound_core::wording::verdict::VerdictText;
use rebound_proxy::{Notices, Session};

use crate::terminal;

/// Counts the verdicts of the runs that it has printed.
#[derive(Default)]
pub struct Log {
    verdicts: RefCell<HashMap<Verdict, usize>>,
    notices_printed: Cell<usize>,
}

impl Log {
    /// Prints the notices that are new since the last call.
    pub fn report_notices(&self, notices: &Notices) {
        let all = notices.all();
        all.iter().skip(self.notices_printed.replace(all.len())).for_each(|notice| terminal::eprint(notice));
    }

    /// Prints a line for each run that has ended since the last call.
    pub fn report(&self, session: &Session) {
        let conversation = session.conversation();
        for (position, run) in conversation.runs().iter().enumerate().skip(session.reported.get()) {
            let Some(reasons) = conversation.runs().get(..=position).and_then(VerdictReasons::of) else { break };
            session.reported.set(position + 1);
            if session.is_history(position) {
                continue;
            }
            *self.verdicts.borrow_mut().entry(reasons.verdict()).or_default() += 1;
            // The question is masked before it is clipped, which could leave half of a secret that no pattern knows.
            let mut masker = Masker::default();
            let question = clip(&masker.text(run.question()), 60);
            let (verdict, words) = (reasons.verdict().name(), masker.text(&VerdictText::of(run, &reasons).line()));
            let line = format!("{}. “{question}” {verdict}: {words}", session.number);
            terminal::print([line]).ok();
        }
    }

    /// Returns the lines that sum up those counts when the proxy stops.
    pub fn summary(&self, notices: &Notices) -> impl Iterator<Item = String> {
        let (verdicts, unread) = (self.verdicts.borrow(), notices.unread_requests());
        let counted = Verdict::ALL.into_iter().filter_map(|it| Some(format!("{} {}", verdicts.get(&it)?, it.name())));
        let runs = count(verdicts.values().sum(), "run");
        let runs = if verdicts.is_empty() { format!("{runs}.") } else { format!("{runs}: {}.", list(counted)) };
        [runs].into_iter().chain((unread > 0).then(|| format!("Passed on unread: {}.", count(unread, "request"))))
    }
}
