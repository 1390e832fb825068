//! Knows the English verbs with which people ask for a change, tools are named, and answers report one.

use rebound_base::text::name_words;

/// Verbs with one meaning share a row. Each is written as its base form, its past participle, and then any nouns for it.
/// A row with `true` cannot mean anything but a change in the world. A model can "add" numbers or "write" a poem.
const FAMILIES: &[(bool, &[&str])] = &[
    (true, &["refund refunded refund", "reimburse reimbursed reimbursement", "repay repaid"]),
    (true, &["pay paid payment", "charge charged charge", "bill billed"]),
    (true, &["transfer transferred transfer", "wire wired", "deposit deposited", "withdraw withdrawn withdrawal"]),
    (true, &["cancel cancelled cancellation", "cancel canceled", "unsubscribe unsubscribed", "void voided"]),
    (true, &["delete deleted deletion", "erase erased", "purge purged", "wipe wiped", "destroy destroyed"]),
    (true, &["send sent", "mail mailed", "email emailed", "notify notified", "forward forwarded", "message messaged"]),
    (true, &["book booked booking", "reserve reserved reservation", "schedule scheduled", "rebook rebooked"]),
    (true, &["buy bought purchase", "purchase purchased", "sell sold"]),
    (true, &["publish published", "post posted", "upload uploaded", "deploy deployed deployment", "submit submitted"]),
    (true, &["restart restarted", "reboot rebooted", "install installed", "uninstall uninstalled"]),
    (true, &["reschedule rescheduled", "renew renewed renewal", "upgrade upgraded", "downgrade downgraded"]),
    (false, &["remove removed removal", "drop dropped", "clear cleared", "forget forgotten"]),
    (
        false,
        &["update updated update", "change changed change", "modify modified", "edit edited", "set set", "reset reset"],
    ),
    (false, &["create created", "add added", "insert inserted", "register registered", "place placed", "open opened"]),
    (false, &["save saved", "write written", "store stored", "record recorded", "remember remembered"]),
    (false, &["move moved", "rename renamed", "copy copied", "archive archived", "assign assigned", "merge merged"]),
    (false, &["close closed", "lock locked", "unlock unlocked", "block blocked", "disable disabled", "enable enabled"]),
    (false, &["approve approved", "reject rejected", "grant granted", "revoke revoked", "apply applied"]),
];

/// One verb of change.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verb {
    /// The row of the verbs that mean much the same.
    pub family: usize,
    /// Whether it can only mean a change in the world.
    pub is_strong: bool,
    /// Its past participle, such as "sent".
    pub participle: &'static str,
}

impl Verb {
    /// Finds the verb that has `word` as its form number `form`: 0 for the base, 1 for the participle, 2 for the noun.
    fn find(word: &str, form: usize) -> Option<Self> {
        FAMILIES.iter().enumerate().find_map(|(family, &(is_strong, verbs))| {
            let forms = verbs.iter().find(|forms| forms.split(' ').nth(form) == Some(word))?;
            Some(Self { family, is_strong, participle: forms.split(' ').nth(1)? })
        })
    }

    /// Finds the verb whose base form this is, as in "cancel".
    pub fn of_base(word: &str) -> Option<Self> {
        Self::find(word, 0)
    }

    /// Finds the verb whose past participle this is, as in "cancelled".
    pub fn of_participle(word: &str) -> Option<Self> {
        Self::find(word, 1)
    }

    /// Finds the verb whose noun this is, as in "cancellation".
    pub fn of_noun(word: &str) -> Option<Self> {
        Self::find(word, 2)
    }

    /// Lists the verbs in a tool's name, also those that stand there as nouns.
    pub fn in_name(tool: &str) -> Vec<Self> {
        name_words(tool).iter().filter_map(|word| Self::of_base(word).or_else(|| Self::of_noun(word))).collect()
    }

    /// Gives the verb that a tool's name starts with, which says what the tool does.
    pub fn of_tool(tool: &str) -> Option<Self> {
        Self::of_base(name_words(tool.rsplit("__").next()?).first()?)
    }
}
