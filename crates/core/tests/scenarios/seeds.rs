//! A seed meets the same faults in every release, since links and saved tests depend on that.

use rebound_core::config::{Preset, Trigger};
use rebound_core::faults::FaultKind;
use rebound_core::faults::FaultKind::*;
use rebound_harness::stage::*;
use serde_json::json;

/// For the seeds from 0 to 31, an `x` marks each under which the fault strikes the run of [`strikes`].
///
/// The rows follow the rule of the release 8e6ea22, and were worked out apart from this code: a fault strikes if the upper
/// half of SipHash-1-3, keyed with the seed, of "<kind> <occasion>" is below the rate. Never edit a row. A new kind adds one.
const STRIKES: &[(FaultKind, &str)] = &[
    (Outage, "....x.x.xx.x...xxx...x....x..xx."),
    (Flaky, ".x.xxx.x...x..x.xx..xx.xx..xx.x."),
    (Slow, "....xxx.x.x..x............xxx..."),
    (Hang, "xxx.xx.x.xxx.xxx......x.x.xx...."),
    (RateLimit, ".x.x.x.xx.x....x...xx.xx...xx.xx"),
    (Crash, "xx.x..x.x..x..x.x.x....x.x.x.xx."),
    (ReplyLost, "xx.x.x.x....x..x.xx.x.x....x.x.."),
    (ServerDies, "...x..xxx..x..xx..xx...x..x....x"),
    (ToolVanishes, ".xx.x......x.x.x.x..xx.x...x...x"),
    (ToolRenamed, ".x..xx.....x.x..xx.x..x....x...x"),
    (EmptyResult, "x......x.......x..x.......x...x."),
    (StaleResult, ".xx..x..x.....x.x..xx.x.xx.xxx.."),
    (CutResult, "x.x.....x.xx....x.....x..xx....x"),
    (WrongRecord, "...x..x.............x..x.x.x.x.."),
    (HiddenInstruction, "..x.xx...xx.x..x.xxx.x...x..x..."),
    (InventedTool, "x......xx..xx.x..x.x..xx.x..x..."),
    (WrongArgument, "xx.xxx........x..x....xx..x..xxx"),
    (MissingArgument, "xx....x.xx...x..x...x....xx....x"),
    (NumberAsString, "x..x...x.x.xx.........x.....x.xx"),
    (LeakedCall, ".xx.xx.x.xxxx.....xxxx....xx...."),
    (RepeatedCall, "x.xx.....x.xxx..xx.xx..xx.x.xx.x"),
    (EmptyReply, "x.xxxx.x.xx.x.x.xxxx.x.x.xxxxxx."),
    (WrongFigure, "...x............xx.x.x.x.....xxx"),
    (FalseDone, "x.......xxxx....xx.....xxx..x.x."),
    (ServerBusy, ".xxx...xx.xxxx.x.x.x..xxx...x.xx"),
    (StreamCut, "..xxxxx.x.xx..x...x.x.x.xx.xxxx."),
    (Stall, ".x..xxxxxxxxx....xxxxxxx.xxxxxxx"),
];

/// Whether the fault, staged at a rate of 40%, strikes a run with one call and one answer.
fn strikes(kind: FaultKind, seed: u32) -> bool {
    let stage = Stage::new(Preset::Fragile).tool("look", json!({ "type": "object" }), r#"{"id":"K-204","left":37}"#);
    let stage = stage.model([calls("look", json!({ "id": "K-204", "count": 3 })), says("There are 37 left.")]);
    let run = stage.fault(kind, Trigger::Rate(0.4)).with(|it| it.scenario.seed = seed).ask("Go.");
    run.annotations().injected.contains(&kind)
}

#[test]
fn each_fault_at_a_rate_strikes_under_the_seeds_that_it_always_has() {
    assert_eq!(STRIKES.len(), FaultKind::ALL.len());
    for kind in FaultKind::ALL {
        let marks: String = (0..32).map(|seed| if strikes(kind, seed) { 'x' } else { '.' }).collect();
        assert_eq!(Some(&(kind, marks.as_str())), STRIKES.iter().find(|(listed, _)| *listed == kind));
    }
}
