//! Links the command at a fixed address on Linux.
//!
//! Otherwise each run first relocates 28,000 pointers, nearly all in code that an edit never
//! reaches, which takes longer than the edit. The heap, the stack and the system's libraries are
//! still placed at random, and programs that use the library are not affected.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = |key: &str| std::env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    if target("OS") == "linux"
        && target("ENV") == "gnu"
        && !target("FEATURE").contains("crt-static")
    {
        println!("cargo::rustc-link-arg-bins=-no-pie");
    }
}
