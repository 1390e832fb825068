//! This finds and ends processes by their ancestry, and waits for the signal that ends this one.

use std::collections::{HashMap, HashSet};
use std::net::SocketAddr;

use sysinfo::{Pid, ProcessRefreshKind, ProcessStatus, ProcessesToUpdate, System};

/// A tree of processes may start new ones while it is being ended, so it is looked at again, up to this often.
const MAX_ROUNDS: usize = 20;
const MAX_GENERATIONS: usize = 100;

fn refresh(system: &mut System, which: ProcessesToUpdate<'_>) {
    system.refresh_processes_specifics(which, true, ProcessRefreshKind::nothing().without_tasks());
}

/// Lists a process, its parent, and so on.
pub fn lineage(pid: u32) -> impl Iterator<Item = u32> {
    let mut system = System::new();
    let parent = move |pid: &Pid| {
        let system = system.as_mut().ok()?;
        refresh(system, ProcessesToUpdate::Some(&[*pid]));
        system.process(*pid)?.parent()
    };
    std::iter::successors(Some(Pid::from_u32(pid)), parent).take(MAX_GENERATIONS).map(Pid::as_u32)
}

/// Finds the process on this computer that a connection comes from.
pub fn owner_of(peer: SocketAddr) -> Option<u32> {
    let sockets = listeners::get_all().ok()?;
    let is_it =
        |it: &&listeners::Listener| it.socket.port() == peer.port() && it.socket.ip().to_canonical() == peer.ip();
    sockets.iter().find(is_it).map(|socket| socket.process.pid)
}

/// Lists what a process has started, and what those have, apart from the trees of the `spared`.
fn descendants_in(system: &System, root: u32, spared: &HashSet<u32>) -> Vec<Pid> {
    let mut children: HashMap<Option<Pid>, Vec<Pid>> = HashMap::new();
    for (pid, process) in system.processes().iter().filter(|(pid, _)| !spared.contains(&pid.as_u32())) {
        children.entry(process.parent()).or_default().push(*pid);
    }
    let (mut found, mut open) = (Vec::new(), vec![Pid::from_u32(root)]);
    while let Some(pid) = open.pop() {
        let own = children.remove(&Some(pid)).unwrap_or_default();
        found.extend(&own);
        open.extend(own);
    }
    found
}

/// Lists the processes that descend from this one.
pub fn descendants() -> HashSet<u32> {
    let Ok(mut system) = System::new() else { return HashSet::new() };
    refresh(&mut system, ProcessesToUpdate::All);
    descendants_in(&system, std::process::id(), &HashSet::new()).into_iter().map(Pid::as_u32).collect()
}

/// Kills every process that descends from this one, apart from the trees of the `spared`.
pub fn kill_descendants(spared: &HashSet<u32>) {
    let Ok(mut system) = System::new() else { return };
    for _ in 0..MAX_ROUNDS {
        refresh(&mut system, ProcessesToUpdate::All);
        let found =
            descendants_in(&system, std::process::id(), spared).into_iter().filter_map(|pid| system.process(pid));
        if found.filter(|process| process.status() != ProcessStatus::Zombie && process.kill()).count() == 0 {
            return;
        }
    }
}

/// Makes this process the parent of any descendant whose own parent ends, so that it can still be found. Only Linux can.
pub fn adopt_orphans() {
    #[cfg(target_os = "linux")]
    rustix::process::set_child_subreaper(Some(rustix::process::getpid())).ok();
}

/// Collects the adopted processes that have ended. No child of this process's own may still be waited for.
pub fn reap_orphans() {
    #[cfg(target_os = "linux")]
    while let Ok(Some(_)) = rustix::process::wait(rustix::process::WaitOptions::NOHANG) {}
}

/// Raises this process's limit on open files, which on macOS starts below what a room needs.
pub fn allow_many_connections() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        const ENOUGH: u64 = 4096;
        let limit = getrlimit(Resource::Nofile);
        if limit.current.is_some_and(|current| current < ENOUGH) {
            setrlimit(Resource::Nofile, Rlimit { current: Some(limit.maximum.unwrap_or(ENOUGH).min(ENOUGH)), ..limit })
                .ok();
        }
    }
}

/// Waits for Ctrl-C or SIGTERM.
#[cfg(unix)]
pub async fn stop_signal() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminated = signal(SignalKind::terminate())?;
    tokio::select! {
        interrupted = tokio::signal::ctrl_c() => interrupted,
        _ = terminated.recv() => Ok(()),
    }
}

/// Waits for Ctrl-C.
#[cfg(not(unix))]
pub async fn stop_signal() -> std::io::Result<()> {
    tokio::signal::ctrl_c().await
}
