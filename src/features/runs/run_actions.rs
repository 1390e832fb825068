//! What can be done with a run that has ended.

use super::Launcher;
use crate::features::compare::Comparison;
use crate::features::fault_search::Searching;
use crate::features::history::Library;
use crate::features::save_as_test::NewTest;
use crate::features::shell::Navigation;
use crate::features::tools::Shelf;
use crate::features::what_if::WhatIf;

pub struct Workbench {
    pub comparison: Comparison,
    pub what_if: WhatIf,
    pub searching: Searching,
    pub new_test: NewTest,
}

impl Workbench {
    pub fn new(
        library: &'static Library,
        shelf: &'static Shelf,
        launcher: &'static Launcher,
        navigation: &'static Navigation,
    ) -> Self {
        Self {
            comparison: Comparison::new(launcher, navigation),
            what_if: WhatIf::new(library, launcher, navigation),
            searching: Searching::new(launcher, navigation),
            new_test: NewTest::new(shelf, navigation),
        }
    }
}
