//! Puts the page together from `index.html` and the built WebAssembly: for a static host, or as one file.
//!
//! `scripts/build` uses this for `dist/`, and the program's build script for the page that the program carries.

mod html;
mod script;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use sha2::{Digest, Sha256};

/// Turns a WebAssembly file that is packed into the page back into a response, as `fetch` would give it.
const UNPACK: &str = r#"async function unpack(packed) {
  const bytes = new Blob([Uint8Array.from(atob(packed), (c) => c.charCodeAt(0))]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(bytes, { headers: { "Content-Type": "application/wasm" } });
}
"#;

/// Gives the whole app as one file, since a page on disk may load no module and fetch no file. `checkout` is the top of
/// the repository, and `built` is the folder that wasm-bindgen wrote.
pub fn one_file(checkout: &Path, built: &Path) -> Result<String> {
    let packed = |name: &str| {
        let bytes = compress_to_vec_zlib(&read(&built.join(name))?, 9);
        Ok(format!("unpack(\"{}\")", STANDARD.encode(bytes)))
    };
    let script = UNPACK.to_owned() + &script::module(built, packed)?.replace("</script", "<\\/script");
    html::page(checkout, &format!("<script type=\"module\">{script}</script>"), Some(&script))
}

/// Writes the page for a static host into `dist`, in place of the last one.
pub fn write_site(checkout: &Path, built: &Path, dist: &Path) -> Result<()> {
    fs::create_dir_all(dist)?;
    for entry in fs::read_dir(dist)? {
        let path = entry?.path();
        if path.extension().is_some_and(|it| it == "css" || it == "js" || it == "wasm") {
            fs::remove_file(path)?;
        }
    }
    // A file's name changes with its content, so that no cache can mix two builds.
    let publish = |name: &str, content: &[u8]| -> Result<String> {
        let published = format!("{:.16x}-{name}", Sha256::digest(content));
        fs::write(dist.join(&published), content)?;
        Ok(format!("./{published}"))
    };
    let publish_built = |name: &str| publish(name, &read(&built.join(name))?);
    let module = script::module(built, |name| Ok(format!("fetch(\"{}\")", publish_built(name)?)))?;
    let (module, first) = (publish(script::GLUE, module.as_bytes())?, publish_built(script::FIRST_PART)?);
    let loader = format!(
        "<script type=\"module\" src=\"{module}\"></script>\n<link rel=\"preload\" href=\"{first}\" as=\"fetch\" crossorigin>"
    );
    Ok(fs::write(dist.join("index.html"), html::page(checkout, &loader, None)?)?)
}

fn read(path: &Path) -> Result<Vec<u8>> {
    fs::read(path).with_context(|| format!("{} could not be read", path.display()))
}
