//! Does what `wasm-bindgen --target web` does.
//!
//! That command compiles C, and must be of exactly the version in `Cargo.lock`. This always is.

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let arguments = Vec::from_iter(std::env::args_os().skip(1));
    let [module, folder] = &arguments[..] else {
        return Err("usage: gixedit-wasm-glue MODULE FOLDER".into());
    };
    let mut bindgen = Bindgen::new();
    bindgen.input_path(module).out_name("module").web(true)?.omit_default_module_path(false);
    Ok(bindgen.typescript(false).demangle(false).remove_name_section(true).generate(folder)?)
}
