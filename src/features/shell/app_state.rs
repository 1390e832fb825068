//! Makes each area of the state, and hands it the others that it works with.

use super::Navigation;
use crate::features::chat::Chat;
use crate::features::connection::Connection;
use crate::features::fault_search::FaultSearchState;
use crate::features::history::ChatHistory;
use crate::features::lab::RunSetup;
use crate::features::notices::{Notices, Topic};
use crate::features::present::Presenter;
use crate::features::runs::Launcher;
use crate::features::storage::Stored;
use crate::features::tools::ToolStore;
use crate::features::what_if::WhatIf;
use crate::platform::pending_work;
use crate::settings;

/// What the chat needs. `ui::rest` adds the other areas. Only for the few views that put the page together. Every other takes the areas that it draws.
pub struct App {
    pub chat: &'static Chat,
    pub what_if: &'static WhatIf,
    pub fault_search: &'static FaultSearchState,
    pub connection: &'static Connection,
    pub launcher: &'static Launcher,
    pub history: &'static ChatHistory,
    pub navigation: &'static Navigation,
    pub notices: &'static Notices,
    pub presenter: &'static Presenter,
    pub setup: &'static RunSetup,
}

/// An area lasts as long as the page, and hundreds of closures each hold it by one pointer.
pub fn leak<T>(state: T) -> &'static T {
    Box::leak(Box::new(state))
}

impl App {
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
