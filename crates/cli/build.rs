//! Builds the page that the program carries, so that `cargo install` is all that a user needs.
//!
//! `REBOUND_PAGE` names a finished one-file build to carry instead, or with an empty value asks for none. A debug build
//! has none either, since building the page takes minutes.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use wasm_bindgen_cli_support::Bindgen;

const TARGET: &str = "wasm32-unknown-unknown";
const CHECKOUT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

fn main() -> Result<()> {
    println!("cargo::rerun-if-env-changed=REBOUND_PAGE");
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let page = match env::var_os("REBOUND_PAGE") {
        Some(file) if !file.is_empty() => {
            depend_on(Path::new(&file));
            fs::read_to_string(&file).with_context(|| format!("REBOUND_PAGE names {file:?}, which cannot be read"))?
        }
        None if env::var("PROFILE")? == "release" => page_if_possible(&out)?,
        _ => String::new(),
    };
    Ok(fs::write(out.join("page.html"), page)?)
}

fn depend_on(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

fn page_if_possible(out: &Path) -> Result<String> {
    let printed = Command::new(env::var("RUSTC")?).args(["--print", "target-libdir", "--target", TARGET]).output()?;
    let standard_library = PathBuf::from(String::from_utf8(printed.stdout)?.trim());
    depend_on(&standard_library);
    if !standard_library.is_dir() {
        println!("cargo::warning=The program will have no page. For one, first run: rustup target add {TARGET}");
        println!("cargo::rustc-env=REBOUND_MISSING_TARGET={TARGET}");
        return Ok(String::new());
    }
    build_page(out)
        .context("The page could not be built. To install the program without it, set REBOUND_PAGE to nothing")
}

fn build_page(out: &Path) -> Result<String> {
    let checkout = Path::new(CHECKOUT);
    for source in ["src", "crates", "style", "data", "index.html", "Cargo.toml", "Cargo.lock"] {
        depend_on(&checkout.join(source));
    }
    let mut cargo = Command::new(env::var("CARGO")?);
    cargo.current_dir(checkout).args(["build", "--locked", "--package", "rebound", "--profile", "page"]);
    // The outer build holds the lock on its own folder, and its flags are meant for this machine's processor.
    cargo.args(["--target", TARGET, "--target-dir"]).arg(out.join("target"));
    cargo.env("CARGO_BUILD_BUILD_DIR", out.join("target"));
    for variable in ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER"] {
        cargo.env_remove(variable);
    }
    ensure!(cargo.status()?.success(), "cargo failed");
    let (wasm, built) = (out.join("target").join(TARGET).join("page/rebound-page.wasm"), out.join("built"));
    Bindgen::new().input_path(wasm).out_name("rebound").web(true)?.remove_name_section(true).generate(&built)?;
    rebound_pack::one_file(checkout, &built)
}
