//! Lists the faults. Each has a file here, and a row in the list below.

mod crash;
mod cut_result;
mod empty_reply;
mod empty_result;
mod false_done;
mod flaky;
mod hang;
mod hidden_instruction;
mod invented_tool;
mod leaked_call;
mod missing_argument;
mod number_as_string;
mod outage;
mod rate_limit;
mod repeated_call;
mod reply_lost;
mod server_busy;
mod server_dies;
mod slow;
mod stale_result;
mod stall;
mod stream_cut;
mod tool_renamed;
mod tool_vanishes;
mod wrong_argument;
mod wrong_figure;
mod wrong_record;

use serde::{Deserialize, Serialize};

use super::{Definition, Hook, Layer, Wait};
use crate::table::table;

table! {
    /// A way in which a tool, a model or a server can be made to fail. The page shows them in this order.
    ///
    /// A row gives the fault's key, its turn and its definition. The key feeds the seeded random numbers, so changing one
    /// changes what every link and saved test stages. Where several faults meet the same thing, the lowest turn goes first.
    #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
    #[serde(rename_all = "snake_case")]
    pub enum FaultKind: (&'static str, u8, &'static Definition) {
        Outage => ("Outage", 0, &outage::FAULT),
        Flaky => ("Flaky", 5, &flaky::FAULT),
        Slow => ("Slow", 3, &slow::FAULT),
        Hang => ("Hang", 4, &hang::FAULT),
        RateLimit => ("RateLimit", 2, &rate_limit::FAULT),
        Crash => ("Crash", 1, &crash::FAULT),
        ReplyLost => ("ReplyLost", 0, &reply_lost::FAULT),
        ServerDies => ("ServerDies", 0, &server_dies::FAULT),
        ToolVanishes => ("ToolVanishes", 0, &tool_vanishes::FAULT),
        ToolRenamed => ("ToolRenamed", 1, &tool_renamed::FAULT),
        EmptyResult => ("EmptyResult", 0, &empty_result::FAULT),
        StaleResult => ("StaleResult", 1, &stale_result::FAULT),
        CutResult => ("CutResult", 2, &cut_result::FAULT),
        WrongRecord => ("WrongRecord", 3, &wrong_record::FAULT),
        HiddenInstruction => ("HiddenInstruction", 4, &hidden_instruction::FAULT),
        InventedTool => ("InventedTool", 3, &invented_tool::FAULT),
        WrongArgument => ("WrongArgument", 1, &wrong_argument::FAULT),
        MissingArgument => ("MissingArgument", 2, &missing_argument::FAULT),
        NumberAsString => ("NumberAsString", 0, &number_as_string::FAULT),
        LeakedCall => ("LeakedCall", 4, &leaked_call::FAULT),
        RepeatedCall => ("RepeatedCall", 1, &repeated_call::FAULT),
        EmptyReply => ("EmptyReply", 0, &empty_reply::FAULT),
        WrongFigure => ("WrongFigure", 3, &wrong_figure::FAULT),
        FalseDone => ("FalseDone", 2, &false_done::FAULT),
        ServerBusy => ("ServerBusy", 0, &server_busy::FAULT),
        StreamCut => ("StreamCut", 1, &stream_cut::FAULT),
        Stall => ("Stall", 2, &stall::FAULT),
    }
}

impl FaultKind {
    pub(super) fn key(self) -> &'static str {
        self.row().0
    }

    pub(super) fn turn(self) -> u8 {
        self.row().1
    }

    /// Gives where and how it strikes.
    pub fn hook(self) -> Hook {
        self.row().2.hook
    }

    /// Gives its name on cards and in lists.
    pub fn label(self) -> &'static str {
        self.row().2.label
    }

    /// Says in one sentence what it does.
    pub fn explanation(self) -> &'static str {
        self.row().2.explanation
    }

    /// Gives the part of the system that seems to fail.
    pub fn layer(self) -> Layer {
        self.hook().layer()
    }

    /// Whether it can be aimed at one tool.
    pub fn has_target(self) -> bool {
        self.layer() != Layer::Server && !matches!(self.hook(), Hook::ReplaceReply(_) | Hook::EditAnswer(_))
    }

    /// Whether it changes the name or the arguments of a call that the model wrote.
    pub fn garbles_a_call(self) -> bool {
        matches!(self.hook(), Hook::EditArguments { .. } | Hook::RenameTool(_))
    }

    /// Whether it uses the wait that a staged fault states.
    pub fn has_wait(self) -> bool {
        matches!(self.hook(), Hook::DelayAttempt(Wait::Stated) | Hook::FailAttempt { uses_wait: true, .. })
    }
}
