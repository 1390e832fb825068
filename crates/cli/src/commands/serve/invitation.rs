//! This works out the address at which a room is reached, and draws it as a QR code.

use std::net::{IpAddr, SocketAddr};

use anyhow::Result;
use qrcode::render::unicode::Dense1x2;
use qrcode::{Color, QrCode};
use rebound_base::text::list;
use rebound_proxy::room::Invitation;

use super::admission::PARAMETER;

/// Reads the value of `--name`.
pub fn host_name(typed: &str) -> Result<String, &'static str> {
    let is_plain = !typed.is_empty() && typed.chars().all(|c| c.is_ascii_alphanumeric() || ".-".contains(c));
    is_plain.then(|| typed.into()).ok_or("give only a host's name, such as laptop.local")
}

/// Gives the invitation to the room that listens at `address`, and the same as lines for the terminal.
pub fn make(code: &str, address: SocketAddr, name: Option<&str>) -> Result<(Invitation, Vec<String>)> {
    let (port, is_everywhere) = (address.port(), address.ip().is_unspecified());
    let own = if is_everywhere { own_addresses()? } else { vec![address.ip()] };
    let mut hosts = own.into_iter().map(|ip| SocketAddr::new(ip, port).to_string());
    let host =
        name.map(|name| format!("{name}:{port}")).or_else(|| hosts.next()).unwrap_or(format!("127.0.0.1:{port}"));
    let link = |host: &str| format!("http://{host}/?{PARAMETER}={code}");
    let qr_code = QrCode::new(link(&host))?;
    // Most terminals draw light on dark.
    let drawn = qr_code.render().dark_color(Dense1x2::Light).light_color(Dense1x2::Dark).build();
    let mut lines: Vec<String> = drawn.lines().map(String::from).collect();
    lines.extend([format!("The room joins at {}", link(&host)), format!("The join code is {code}.")]);
    let others = list(hosts);
    lines
        .extend((name.is_none() && !others.is_empty()).then(|| {
            format!("If that is the wrong network, choose with --listen. This computer is also at {others}.")
        }));
    lines.extend(is_everywhere.then(|| format!("On this computer, open {}", link(&format!("127.0.0.1:{port}")))));
    let is_dark: Vec<bool> = qr_code.to_colors().into_iter().map(|color| color == Color::Dark).collect();
    let qr_code = is_dark.chunks(qr_code.width()).map(Vec::from).collect();
    Ok((Invitation { address: format!("http://{host}"), code: code.into(), qr_code }, lines))
}

/// Lists this computer's IPv4 addresses, with the likeliest for a room first. Containers tend to have 172, and VPNs 100.
fn own_addresses() -> Result<Vec<IpAddr>> {
    let interfaces = if_addrs::get_if_addrs()?.into_iter().filter(|it| !it.is_loopback() && !it.is_link_local());
    let mut addresses: Vec<IpAddr> = interfaces.map(|it| it.ip()).filter(IpAddr::is_ipv4).collect();
    addresses.sort_by_key(|address| ["192.168.", "10."].map(|start| !address.to_string().starts_with(start)));
    Ok(addresses)
}
