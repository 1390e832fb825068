//! Makes each area of the state, and hands it the others that it works with.

use super::{
    Chat, Connection, Importer, Launcher, Lessons, Library, Logbook, Navigation, Notices, Presenter, Setup, Shelf,
    Stored, Trials, Watcher, Workbench,
};
use crate::settings;

/// Only for the few views that put the page together. Every other takes the areas that it draws.
pub struct App {
    pub chat: &'static Chat,
    pub workbench: &'static Workbench,
    pub connection: &'static Connection,
    pub importer: &'static Importer,
    pub lessons: &'static Lessons,
    pub library: &'static Library,
    pub navigation: &'static Navigation,
    pub notices: &'static Notices,
    pub presenter: &'static Presenter,
    pub setup: &'static Setup,
    pub trials: &'static Trials,
    pub watcher: &'static Watcher,
}

/// An area lasts as long as the page, and hundreds of closures each hold it by one pointer.
fn keep<T>(area: T) -> &'static T {
    Box::leak(Box::new(area))
}

impl App {
    pub fn start() -> &'static Self {
        let notices = Notices::default();
        let settings = Stored::load(&settings::SETTINGS, notices);
        let logbook = Logbook::new(notices);
        let navigation = keep(Navigation::default());
        let connection = keep(Connection::new(settings, notices));
        let library = keep(Library::new(notices));
        let setup = keep(Setup::new(settings, keep(Shelf::new(notices)), library.chat, notices));
        let launcher = keep(Launcher::new(connection, setup, notices));
        let presenter = keep(Presenter::new(library, navigation));
        keep(Self {
            chat: keep(Chat::new(library, setup, connection, presenter, launcher, notices)),
            workbench: keep(Workbench::new(library, setup.shelf, launcher, navigation)),
            connection,
            importer: keep(Importer::new(library, navigation)),
            lessons: keep(Lessons::new(launcher, logbook, notices)),
            library,
            navigation,
            notices: keep(notices),
            presenter,
            setup,
            trials: keep(Trials::new(setup, logbook, notices)),
            watcher: keep(Watcher::new(setup)),
        })
    }
}
