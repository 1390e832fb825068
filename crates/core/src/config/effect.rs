//! Says what calling a tool does to the world, and how far that can be told from the tool's definition.

use rebound_base::text::name_words;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// The verbs with which the name of a tool that only reads may start.
pub(crate) const READING_VERBS: &[&str] = &[
    "calculate", "check", "compute", "count", "describe", "fetch", "find", "get", "list", "look", "lookup", "read",
    "retrieve", "search", "show", "view",
];
/// Words that join two actions, as in `find_or_create`, or that turn a reading verb into another, as in `check_out`.
const JOINING_WORDS: &[&str] = &["and", "n", "off", "or", "out", "plus", "then"];
/// Verbs that rule a guess out wherever they stand in a name.
const CHANGING_VERBS: &[&str] = &[
    "ack", "acknowledge", "acquire", "activate", "add", "allocate", "append", "apply", "approve", "archive", "assign",
    "ban", "buy", "cancel", "charge", "claim", "clean", "clear", "close", "consume", "copy", "create", "deactivate",
    "decrement", "delete", "deploy", "dequeue", "destroy", "disable", "dispatch", "drop", "edit", "enable", "erase",
    "eval", "exec", "execute", "fix", "flush", "generate", "grant", "import", "increment", "insert", "install",
    "invoke", "kill", "lock", "mark", "merge", "modify", "move", "notify", "overwrite", "patch", "pay", "pop", "prune",
    "publish", "purchase", "purge", "push", "put", "rebuild", "refresh", "refund", "register", "reject", "remove",
    "rename", "renew", "replace", "reserve", "reset", "restart", "restore", "revoke", "rotate", "run", "save", "sell",
    "send", "set", "start", "stop", "submit", "sync", "terminate", "transfer", "trigger", "truncate", "unlock",
    "update", "upload", "upsert", "wipe", "withdraw", "write",
];
/// Before one of these, a verb is part of a noun, as in `get_refund_status`.
const THINGS_TO_READ: &[&str] = &["date", "details", "history", "info", "policy", "status"];

/// What a call to a tool does to the world.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    /// It changes nothing.
    Reads,
    /// It changes something, but twice is the same as once.
    Repeatable,
    /// It changes something each time.
    Writes,
    /// Nobody has said, so it is handled as a write.
    #[default]
    Unknown,
}

impl Effect {
    /// The effects that a user can state.
    pub const STATED: [Self; 3] = [Self::Reads, Self::Repeatable, Self::Writes];

    /// Whether a second call could do a second time what the first did.
    pub fn may_write(self) -> bool {
        matches!(self, Self::Writes | Self::Unknown)
    }

    /// Reads the effect from an MCP definition's annotations, if it has any.
    pub fn annotated(definition: &Value) -> Option<Self> {
        let annotations = definition.get("annotations")?;
        let says = |hint: &str| annotations.get(hint) == Some(&Value::Bool(true));
        Some(match (says("readOnlyHint"), says("idempotentHint")) {
            (true, _) => Self::Reads,
            (false, true) => Self::Repeatable,
            (false, false) => Self::Writes,
        })
    }

    /// Gives `Reads` for a name that plainly reads, and `Unknown` for any other. The reading verb must come first, after
    /// any namespace, because no list could hold every verb that might stand before it, as in `rebuild_search_index`.
    pub(crate) fn guessed_from(name: &str) -> Self {
        let own_name = name.rsplit("__").next().and_then(|it| it.rsplit(['.', '/', ':']).next()).unwrap_or(name);
        let (own_words, all_words) = (name_words(own_name), name_words(name));
        let starts_by_reading = match own_words.as_slice() {
            [verb, particle, ..] if verb == "check" && particle == "in" => false,
            words => words.first().is_some_and(|verb| READING_VERBS.contains(&verb.as_str())),
        };
        let is_another_action = |(position, word): (usize, &String)| {
            let is_noun = all_words.get(position + 1).is_some_and(|next| THINGS_TO_READ.contains(&next.as_str()));
            JOINING_WORDS.contains(&word.as_str()) || (CHANGING_VERBS.contains(&word.as_str()) && !is_noun)
        };
        if starts_by_reading && !all_words.iter().enumerate().any(is_another_action) {
            Self::Reads
        } else {
            Self::Unknown
        }
    }

    /// Gives the word for it in files and on the page.
    pub fn name(self) -> &'static str {
        match self {
            Self::Reads => "reads",
            Self::Repeatable => "repeatable",
            Self::Writes => "writes",
            Self::Unknown => "unknown",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_that_plainly_reads_is_guessed_to() {
        let names = "get_order listInvoices search read_file mcp__files__read_file crm.find_contact check_stock \
                     get_refund_status list_refunds look_up_member get_exchange_rate";
        for name in names.split_whitespace() {
            assert_eq!(Effect::guessed_from(name), Effect::Reads, "{name}");
        }
    }

    #[test]
    fn any_other_name_is_unknown() {
        let names = "drop_table run_command edit_file execute_sql reimburse_customer weather mark_read query \
                     rebuild_search_index find_or_create_user getAndIncrement get_then_frobnicate check_in check_out \
                     search_replace read_write_file purge.list get_refund überweisen";
        for name in names.split_whitespace().chain([""]) {
            assert_eq!(Effect::guessed_from(name), Effect::Unknown, "{name}");
        }
    }
}
