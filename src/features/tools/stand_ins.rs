//! Draws the stand-ins that the user has accepted, and those that Rebound proposes.

use std::sync::Arc;

use leptos::prelude::*;
use rebound_core::config::{Scenario, StandIn, ToolCatalogue, ToolRules, ToolSpec};
use rebound_core::defences::Defence;
use rebound_core::trace::Run;
use rebound_demo::sample::catalogue;
use rebound_eval::stand_ins::{Proposal, mapping, propose};

use crate::components::{self, Button, Icon, all, hint, maybe, row, tag, text_tag, watch};
use crate::features::chat::Chat;
use crate::features::lab::RunSetup;
use crate::features::runs::Pane;

/// The most proposals that are shown at once.
const MAX_PROPOSED: usize = 8;

/// What the Tools page's section shows.
#[derive(Clone, PartialEq)]
struct Listing {
    /// The name of each tool that has stand-ins, with those.
    chosen: Vec<(String, Vec<StandIn>)>,
    proposals: Vec<Proposal>,
    /// Whether Switch tools is on.
    is_on: bool,
}

/// Proposes stand-ins among these tools, apart from those that `scenario` has already.
fn proposals(mut tools: Vec<ToolSpec>, scenario: &Scenario, runs: &[Arc<Run>]) -> Vec<Proposal> {
    tools.iter_mut().for_each(|tool| scenario.apply_rules(tool));
    let backups: Vec<ToolSpec> = catalogue().backup_specs().filter(|_| scenario.world.is_empty()).collect();
    propose(&tools, &backups, runs)
}

/// Describes the tools that a run would be offered now.
fn offered(setup: &RunSetup, scenario: &Scenario) -> Vec<ToolSpec> {
    let (names, own) = (setup.tool_names(), scenario.own_tools.iter().map(|tool| tool.spec()));
    let remote = setup.offered_by_servers().into_iter().flat_map(|server| server.tools).map(|(spec, _)| spec);
    let built_in =
        catalogue().specs().to_vec().into_iter().filter(|it| scenario.own_tools.iter().all(|own| own.name != it.name));
    built_in.chain(own).chain(remote).filter(|tool| names.contains(&tool.name)).collect()
}

fn accept_button(setup: &'static RunSetup, Proposal { tool, stand_in, .. }: Proposal) -> AnyView {
    let button = Button::new(&format!("Let {} stand in for {tool}", stand_in.tool)).icon(Icon::Fork).class("small");
    button.on_click(move || {
        setup.edit_lab(|lab| {
            let stand_ins = &mut lab.scenario.tools.entry(tool.clone()).or_default().stand_ins;
            stand_ins.retain(|it| it.tool != stand_in.tool);
            stand_ins.push(stand_in.clone());
        });
    })
}

fn proposed(setup: &'static RunSetup, proposal: Proposal) -> AnyView {
    let words =
        [Some(proposal.reason()), mapping(&proposal.stand_in)].into_iter().flatten().collect::<Vec<_>>().join(" ");
    row([accept_button(setup, proposal), hint(&words)])
}

fn accepted(setup: &'static RunSetup, tool: String, stand_in: StandIn) -> AnyView {
    let words =
        [text_tag("code", "", &stand_in.tool), " stands in for ".to_owned().into_any(), text_tag("code", "", &tool)];
    let about = tag("div", "", [all(words), maybe(mapping(&stand_in).map(|it| hint(&it)))]);
    let remove =
        Button::icon_only(Icon::Trash, &format!("Stop using {} for {tool}", stand_in.tool)).on_click(move || {
            setup.edit_lab(|lab| {
                lab.scenario.tools.entry(tool.clone()).or_default().stand_ins.retain(|it| *it != stand_in);
                lab.scenario.tools.retain(|_, rules| *rules != ToolRules::default());
            });
        });
    tag("div", "tool", [about, remove])
}

fn switch_is_off(is_off: bool) -> AnyView {
    maybe(is_off.then(|| hint("The defence Switch tools is off, so no stand-in is used. Guarded has it.")))
}

/// Draws the Tools page's section.
pub fn section(chat: &'static Chat) -> AnyView {
    let (setup, pane) = (chat.setup, chat.history.pane);
    let listed = move || {
        let scenario = setup.scenario();
        let tools = offered(setup, &scenario);
        let of_tool = |tool: &ToolSpec| Some((tool.name.clone(), scenario.tools.get(&tool.name)?.stand_ins.clone()));
        let chosen: Vec<_> = tools.iter().filter_map(of_tool).collect();
        let proposals = pane.read(|conversation| proposals(tools, &scenario, conversation.runs()));
        Listing { chosen, proposals, is_on: scenario.policy.has(Defence::SwitchTools) }
    };
    let draw = move |Listing { chosen, proposals, is_on }| {
        let chosen: Vec<AnyView> = chosen
            .into_iter()
            .flat_map(|(tool, all)| all.into_iter().map(move |it| accepted(setup, tool.clone(), it)))
            .collect();
        let none =
            (chosen.is_empty() && proposals.is_empty()).then(|| hint("No two of your tools seem to do the same job."));
        let off = switch_is_off(!is_on && !chosen.is_empty());
        all([
            all(chosen),
            all(proposals.into_iter().take(MAX_PROPOSED).map(|it| proposed(setup, it))),
            maybe(none),
            off,
        ])
    };
    let about = hint("While a tool that reads is down, a stand-in does its job. A write is never switched.");
    components::section("Stand-ins", [about, watch(listed, draw)])
}

/// Draws what could have stood in for the tools that were down in the run at this position.
pub fn for_run(setup: &'static RunSetup, pane: Pane, position: usize) -> AnyView {
    let Some(run) = pane.run_at(position) else { return all([]) };
    let was_down =
        |proposal: &Proposal| run.calls().any(|call| call.was_left_down() && call.invocation().name == proposal.tool);
    let mut found = proposals(run.start.tools.clone(), &run.start.scenario, std::slice::from_ref(&run));
    found.retain(was_down);
    all(found.into_iter().take(2).map(|proposal| {
        let (tool, other) = (proposal.tool.clone(), proposal.stand_in.tool.clone());
        let words = format!("From the next run on, {other} stands in while {tool} is down.");
        let standing = move || {
            setup.lab(|lab| {
                let is_accepted = lab
                    .scenario
                    .tools
                    .get(&tool)
                    .is_some_and(|rules| rules.stand_ins.iter().any(|it| it.tool == other));
                is_accepted.then(|| lab.scenario.policy.has(Defence::SwitchTools))
            })
        };
        watch(standing, move |standing| match standing {
            None => proposed(setup, proposal.clone()),
            Some(true) => hint(&words),
            Some(false) => switch_is_off(true),
        })
    }))
}
