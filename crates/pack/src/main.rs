//! Writes `dist/` from the folder that wasm-bindgen wrote. `scripts/build` runs this at the top of the repository.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

fn main() -> Result<()> {
    let built = PathBuf::from(std::env::args_os().nth(1).context("Give the folder that wasm-bindgen wrote.")?);
    let (checkout, dist) = (Path::new("."), Path::new("dist"));
    rebound_pack::write_site(checkout, &built, dist)?;
    let (file, page) = (dist.join("rebound.html"), rebound_pack::one_file(checkout, &built)?);
    // The program carries this file, and is built again whenever it is written.
    if !std::fs::read(&file).is_ok_and(|old| old == page.as_bytes()) {
        std::fs::write(file, page)?;
    }
    println!("Wrote dist/index.html and dist/rebound.html.");
    Ok(())
}
