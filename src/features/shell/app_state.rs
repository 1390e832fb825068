//! Makes each area of the state, and hands it the others that it works with.

use super::Navigation;
use crate::features::chat::Chat;
use crate::features::connection::Connection;
use crate::features::fault_search::Searching;
use crate::features::history::Library;
use crate::features::lab::Setup;
use crate::features::notices::{Notices, Topic};
use crate::features::present::Presenter;
use crate::features::runs::Launcher;
use crate::features::storage::Stored;
use crate::features::tools::Shelf;
use crate::features::what_if::WhatIf;
use crate::platform::pending_work;
use crate::settings;

/// What the chat needs. `ui::rest` adds the other areas. Only for the few views that put the page together. Every other takes the areas that it draws.
pub struct App {
    pub chat: &'static Chat,
    pub what_if: &'static WhatIf,
    pub searching: &'static Searching,
    pub connection: &'static Connection,
    pub launcher: &'static Launcher,
    pub library: &'static Library,
    pub navigation: &'static Navigation,
    pub notices: &'static Notices,
    pub presenter: &'static Presenter,
    pub setup: &'static Setup,
}

/// An area lasts as long as the page, and hundreds of closures each hold it by one pointer.
pub fn keep<T>(area: T) -> &'static T {
    Box::leak(Box::new(area))
}

impl App {
    pub fn start() -> &'static Self {
        let notices = Notices::default();
        if let Some(work) = pending_work::take_cut_short() {
            notices.tell(Topic::CutShort, format!("The page was left while it was {work}, so that may be missing."));
        }
        pending_work::guard();
        let settings = Stored::load(&settings::SETTINGS, notices);
        let navigation = keep(Navigation::default());
        let connection = keep(Connection::new(settings, notices));
        let library = keep(Library::new(notices));
        let setup = keep(Setup::new(settings, keep(Shelf::new(notices)), library, notices));
        let launcher = keep(Launcher::new(connection, setup, notices));
        let presenter = keep(Presenter::new(library, navigation));
        keep(Self {
            chat: keep(Chat::new(library, setup, connection, presenter, launcher, notices)),
            what_if: keep(WhatIf::new(library, launcher, navigation)),
            searching: keep(Searching::new(launcher)),
            connection,
            launcher,
            library,
            navigation,
            notices: keep(notices),
            presenter,
            setup,
        })
    }
}
