//! Makes the state of each feature that the first screen needs, and hands it the others that it works with.

use super::Navigation;
use crate::features::chat::Chat;
use crate::features::fault_search::FaultSearchState;
use crate::features::history::ChatHistory;
use crate::features::lab::RunSetup;
use crate::features::model_server::Connection;
use crate::features::notices::{Notices, Topic};
use crate::features::present::Presenter;
use crate::features::runs::Launcher;
use crate::features::storage::Stored;
use crate::features::tools::ToolStore;
use crate::features::what_if::WhatIf;
use crate::platform::pending_work;
use crate::settings;

/// The state that the first screen needs. The lazy bundle makes that of the other features.
///
/// A page, a dialog or a card takes the whole of it. A smaller view takes only the parts that it draws.
pub struct App {
    /// The message box, and the asking of questions.
    pub chat: &'static Chat,
    /// The fork that is being made. It is here because the chat's cards lead back to it.
    pub what_if: &'static WhatIf,
    /// The search for what breaks a run. It is here because cards ask whether they are one of its cases.
    pub fault_search: &'static FaultSearchState,
    /// The model server.
    pub connection: &'static Connection,
    /// The starter of runs.
    pub launcher: &'static Launcher,
    /// The saved conversations, with the one that is open.
    pub history: &'static ChatHistory,
    /// The page, panels and dialog that are shown.
    pub navigation: &'static Navigation,
    /// The messages to the user.
    pub notices: &'static Notices,
    /// The state of Present mode.
    pub presenter: &'static Presenter,
    /// The set-up that the next run gets.
    pub setup: &'static RunSetup,
}

/// Makes a feature's state last as long as the page, so that hundreds of closures can each hold it by one pointer.
pub fn leak<T>(state: T) -> &'static T {
    Box::leak(Box::new(state))
}

impl App {
    /// Loads the saved settings, and makes the state of each feature.
    pub fn start() -> &'static Self {
        let notices = Notices::default();
        if let Some(work) = pending_work::take_cut_short() {
            notices.tell(Topic::CutShort, format!("The page was left while it was {work}, so that may be missing."));
        }
        pending_work::guard();
        let settings = Stored::load(&settings::SETTINGS, notices);
        let navigation = leak(Navigation::default());
        let connection = leak(Connection::new(settings, notices));
        let history = leak(ChatHistory::new(notices));
        let setup = leak(RunSetup::new(settings, leak(ToolStore::new(notices)), history, notices));
        let launcher = leak(Launcher::new(connection, setup, notices));
        let presenter = leak(Presenter::new(history, navigation));
        leak(Self {
            chat: leak(Chat::new(history, setup, connection, presenter, launcher, notices)),
            what_if: leak(WhatIf::new(history, launcher, navigation)),
            fault_search: leak(FaultSearchState::new(launcher)),
            connection,
            launcher,
            history,
            navigation,
            notices: leak(notices),
            presenter,
            setup,
        })
    }
}
