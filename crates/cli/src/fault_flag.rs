//! This reads and writes the values of `--fault`, such as `reply_lost:refund_order`.

use rebound_base::text::{list, quote};
use rebound_core::config::{Fault, Trigger};
use rebound_core::faults::FaultKind;

/// This explains the flag in `--help`.
pub const HELP: &str = "Stage a fault, as KIND[=SECONDS][:TOOL[:WHEN]], such as reply_lost:refund_order. WHEN is a call's number, \
                        a rate such as 30%, or always. By default it strikes once. It may be given more than once";

fn name(kind: FaultKind) -> String {
    serde_json::json!(kind).as_str().unwrap_or_default().to_owned()
}

/// Reads one fault.
pub fn read(text: &str) -> Result<Fault, String> {
    let mut parts = text.splitn(3, ':');
    let first = parts.next().unwrap_or_default();
    let (named, wait) = first.split_once('=').map_or((first, None), |(kind, wait)| (kind, Some(wait)));
    let unknown = || format!("There is no fault {}. The faults are {}.", quote(named), list(FaultKind::ALL.map(name)));
    let kind = FaultKind::ALL.into_iter().find(|kind| name(*kind) == named.replace('-', "_")).ok_or_else(unknown)?;
    let tool = parts.next().filter(|tool| !tool.is_empty()).map(str::to_owned);
    let trigger = match parts.next() {
        None => Some(Trigger::First(1)),
        Some("always") => Some(Trigger::Always),
        Some(when) => match when.strip_suffix('%') {
            Some(percent) => percent.parse::<f64>().ok().map(|percent| Trigger::Rate(percent / 100.0)),
            None => when.parse().ok().map(Trigger::Nth),
        },
    };
    let mut fault =
        Fault::new(kind, trigger.ok_or("After the tool comes a call's number, a rate such as 30%, or always.")?);
    fault.tool = tool;
    if let Some(wait) = wait {
        fault.wait_s = wait.parse().map_err(|_| format!("{} is not a whole number of seconds.", quote(wait)))?;
    }
    fault.validate().map(|()| fault)
}

/// Writes a fault that the flag can hold.
pub fn write(fault: &Fault) -> String {
    let is_usual = fault.wait_s == Fault::new(fault.kind, fault.trigger).wait_s;
    let wait = if is_usual { String::new() } else { format!("={}", fault.wait_s) };
    let when = match fault.trigger {
        Trigger::First(_) => String::new(),
        Trigger::Always => ":always".into(),
        Trigger::Nth(number) => format!(":{number}"),
        Trigger::Rate(rate) => format!(":{}%", rate * 100.0),
    };
    format!("{}{wait}:{}{when}", name(fault.kind), fault.tool.as_deref().unwrap_or_default())
        .trim_end_matches(':')
        .into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_is_written_as_it_was_read_and_a_wrong_one_is_refused() {
        for text in ["hang", "reply_lost:pay", "slow=6:pay:2", "outage:look:always", "flaky::25%"] {
            assert_eq!(write(&read(text).unwrap()), text);
        }
        assert!(
            ["lost", "hang:pay:0", "hang:pay:often", "slow=soon", "flaky::200%"].iter().all(|text| read(text).is_err())
        );
    }
}
