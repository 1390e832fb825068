//! Turns `index.html`, which is written for Trunk, into a finished page with its styles and its security policy.

use std::fs;
use std::path::Path;

use anyhow::Result;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use regex_lite::Regex;
use sha2::{Digest, Sha256};

/// Gives the page. `loader` is the HTML that starts it, and `inline_script` is the script in that, if it has one.
pub fn page(checkout: &Path, loader: &str, inline_script: Option<&str>) -> Result<String> {
    let read = |name: &str| fs::read_to_string(checkout.join(name));
    let (source, trunk_link) =
        (read("index.html")?, Regex::new(r#"\s*<link\s+data-trunk\s+rel="\w+"(?: href="([^"]+)")?[^>]*>"#)?);
    let sheets = trunk_link.captures_iter(&source).filter_map(|link| link.get(1));
    let style = sheets.map(|sheet| read(sheet.as_str())).collect::<Result<String, _>>()?;
    // The sandbox's frame inherits this policy, so its script and worker must be allowed here too.
    let scripts =
        format!("{} {}", inline_script.map(hash).unwrap_or_default(), hash(&read("src/platform/sandbox.js")?));
    let policy = [
        "default-src 'none'",
        &format!("script-src 'self' 'wasm-unsafe-eval' {scripts}"),
        "worker-src blob:",
        &format!("style-src {}", hash(&style)),
        "img-src data:",
        // The model server's address is the user's to choose.
        "connect-src 'self' http: https:",
        "base-uri 'none'",
        "form-action 'none'",
    ]
    .join("; ");
    let head =
        format!("<meta http-equiv=\"Content-Security-Policy\" content=\"{policy}\">\n<style>{style}</style>\n<title>");
    // The loader comes last, so that the shell is drawn while the rest is on its way.
    let end = format!("{loader}\n</body>");
    Ok(trunk_link.replace_all(&source, "").replacen("<title>", &head, 1).replacen("</body>", &end, 1))
}

/// Names an inline script or style for the policy. A browser reads every line end as LF before it hashes.
fn hash(text: &str) -> String {
    format!("'sha256-{}'", STANDARD.encode(Sha256::digest(text.replace("\r\n", "\n"))))
}
